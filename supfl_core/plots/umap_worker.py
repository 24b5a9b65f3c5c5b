"""UMAP in a process that stays alive, so that nobody waits for it to import and compile."""

import os
import signal
import subprocess
import sys
import threading
from collections import OrderedDict

import numpy as np

from supfl_core.base.arrays import Floats
from supfl_core.base.content import fingerprint
from supfl_core.base.errors import StorageError, SupFLError
from supfl_core.plots.projection import demo_map, project
from supfl_core.system.launch import end_with, start_process
from supfl_core.system.workspace import Workspace

_MOST_WAITING = 16


class UmapWorker:
    """Computes maps in the background, the latest request first, and caches them on disk."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._waiting: OrderedDict[str, Floats] = OrderedDict()
        self._failed: set[str] = set()
        self._current: str | None = None
        self._changed = threading.Condition()
        self._process: subprocess.Popen[bytes] | None = None
        threading.Thread(target=self._serve, daemon=True).start()

    def request(self, embedding: Floats) -> Floats | None:
        """The map if it is ready. Otherwise None, and it is queued: ask again later."""
        if (shipped := demo_map(embedding)) is not None:
            return shipped
        key = fingerprint(embedding)
        with self._changed:
            if key in self._failed:
                self._failed.remove(key)
                raise SupFLError("UMAP failed on this video, so the map stays with PCA.")
            points = self._workspace.read_array("umap", key)
            if points is None and key != self._current:
                self._waiting[key] = embedding
                self._waiting.move_to_end(key)
                if len(self._waiting) > _MOST_WAITING:
                    self._waiting.popitem(last=False)
                self._changed.notify()
        return points

    def _serve(self) -> None:
        while True:
            with self._changed:
                self._current = None
                self._changed.wait_for(lambda: self._waiting)
                key, embedding = self._waiting.popitem()
                self._current = key
            try:
                self._workspace.write_array("umap", key, self._ask(embedding))
            except (OSError, ValueError, StorageError):
                self._failed.add(key)

    def _ask(self, embedding: Floats) -> Floats:
        if self._process is None or self._process.poll() is not None:
            self._process = start_process(
                _answer_requests,
                str(os.getpid()),
                niceness=19,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
            )
        requests, replies = self._process.stdin, self._process.stdout
        assert requests and replies
        requests.write(b"%d %d\n" % embedding.shape + embedding.astype(np.float32).tobytes())
        requests.flush()
        points = np.frombuffer(replies.read(8 * len(embedding)), np.float32)
        return points.reshape(len(embedding), 2)


def _answer_requests(parent: str) -> None:
    end_with(int(parent))
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C ends the parent, and so this process.
    requests, replies = sys.stdin.buffer, sys.stdout.buffer
    sys.stdout = sys.stderr
    while header := requests.readline():
        n, e = map(int, header.split())
        embedding = np.frombuffer(requests.read(4 * n * e), np.float32).reshape(n, e).copy()
        replies.write(project(embedding, "umap").tobytes())
        replies.flush()
