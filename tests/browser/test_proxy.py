"""The app under a path and behind a named proxy, as on JupyterHub. All of it is on loopback."""

import os
import subprocess
import sys

import pytest
from playwright.sync_api import expect

from tests.browser.driver import free_port, settle, wait_for_server
from tests.browser.explorer import Explorer
from tests.browser.test_shared_app import status_of

PREFIX = "/user/ada%40lab/proxy/8501"


@pytest.fixture
def address(tmp_path):
    port = free_port()
    command = [sys.executable, "-m", "supfl_core.cli", "app", "--no-browser", f"--port={port}"]
    command.append(f"--url=https://hub.example{PREFIX}/")
    env = os.environ | {"SUPFL_HOME": str(tmp_path), "SUPFL_NO_UMAP": "1"}
    with subprocess.Popen(command, env=env) as server:
        try:
            wait_for_server(server, port)
            yield f"http://127.0.0.1:{port}"
        finally:
            server.kill()


def test_nothing_is_asked_for_outside_the_prefix_and_only_the_named_proxy_gets_in(page, address):
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    page.goto(f"{address}{PREFIX}/?model=ufl")
    settle(page)
    page.get_by_test_id("stSidebar").get_by_role("link", name="Explore").click()
    Explorer(page).ready().drag_to(0.3)
    page.reload()
    Explorer(page).ready()
    expect(page.locator("video")).not_to_have_js_property("readyState", 0)
    paths = [url.removeprefix(address) for url in asked if url.startswith("http")]
    assert [path for path in paths if not path.startswith(f"{PREFIX}/")] == []

    for path in ("/", "/_stcore/health", "/supfl/ui/static/mount.js"):
        for prefix in (PREFIX, ""):  # A proxy may pass the prefix on, or cut it off.
            assert status_of(address, prefix + path, Host="hub.example") == 200
            assert status_of(address, prefix + path, Host="elsewhere.example") == 400
