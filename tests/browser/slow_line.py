"""Holds back what the server says to a page, to stop a rerun halfway."""

import time
from collections import deque


class SlowLine:
    """Make one before the page is opened."""

    def __init__(self, page):
        self.page = page
        self.held = deque()
        self.holding = False
        page.route_web_socket("**/stream", self._connect)

    def _connect(self, socket):
        self.socket = socket
        socket.connect_to_server().on_message(self._relay)

    def _relay(self, message):
        (self.held.append if self.holding else self.socket.send)(message)

    def hold(self):
        self.holding = True

    def wait_for(self, text):
        """Wait until a held message has `text`, and return how many there are up to that one."""
        deadline = time.monotonic() + 90
        while not any(found := [text.encode() in message for message in self.held]):
            assert time.monotonic() < deadline, f"The server never said {text!r}."
            self.page.wait_for_timeout(50)
        return found.index(True) + 1

    def pass_up_to(self, text):
        for _ in range(self.wait_for(text)):
            self.socket.send(self.held.popleft())

    def release(self):
        while self.held:
            self.socket.send(self.held.popleft())
        self.holding = False
