"""For the wheel check: `python -m tests.browser.installed ENVIRONMENT FOLDER`.

It uses the SupFL of that environment: its app, and its explorer in JupyterLab.
"""

import os
import subprocess
import sys
from pathlib import Path

from playwright.sync_api import expect

from tests.browser.driver import free_port, new_page, running_browser, settle, wait_for_server
from tests.browser.lab import EXPLORING, Notebook, drag_read_and_play, running_lab


def use_the_app(page, environment, folder):
    port = free_port()
    command = [environment / "bin/supfl", "app", "--port", str(port), "--no-browser"]
    with subprocess.Popen(command, cwd=folder, env=os.environ | {"SUPFL_NO_UMAP": "1"}) as server:
        try:
            wait_for_server(server, port)
            page.goto(f"http://127.0.0.1:{port}")
            expect(page.locator(".storyboard img").first).to_be_visible()
            settle(page)
            page.get_by_role("button", name="Explore this video").click()
            expect(page.locator(".explorer")).to_have_attribute("data-state", "confirmed")
            page.close()
        finally:
            server.terminate()


def use_a_widget(page, environment, folder):
    with running_lab(folder / "lab", environment / "bin/python", "") as address_of:
        _, state = drag_read_and_play(Notebook(page, address_of("wheel.ipynb", EXPLORING)))
    assert Path(state["package"]).is_relative_to(environment), state["package"]


with running_browser() as browser:
    for use in (use_the_app, use_a_widget):
        use(new_page(browser), *map(Path, sys.argv[1:]))
