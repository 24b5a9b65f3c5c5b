"""For the wheel check: `python -m tests.browser.installed SUPFL_COMMAND FOLDER` uses that app."""

import subprocess
import sys

from playwright.sync_api import expect

from tests.browser.driver import free_port, new_page, running_browser, settle, wait_for_server

command, folder = sys.argv[1:]
port = free_port()
server = subprocess.Popen([command, "app", "--port", str(port), "--no-browser"], cwd=folder)
try:
    wait_for_server(server, port)
    with running_browser() as browser:
        page = new_page(browser)
        page.goto(f"http://127.0.0.1:{port}")
        expect(page.locator(".storyboard img").first).to_be_visible()
        settle(page)
        page.get_by_role("button", name="Explore this video").click()
        expect(page.locator(".explorer")).to_have_attribute("data-state", "confirmed")
finally:
    server.terminate()
    server.wait()
