"""Starts the real app and a real browser, on loopback."""

import os
import re
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

from supfl_core.project.jobs import Job

ROOT = Path(__file__).resolve().parents[2]
QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
    "--enable-unsafe-swiftshader",
    "--autoplay-policy=no-user-gesture-required",
]


def chromium_path():
    """The headless shell comes first: it draws no window, which saves a quarter of the work."""
    first = os.environ.get("SUPFL_CHROMIUM", "chromium-headless-shell")
    names = (first, "chromium", "chromium-browser", "google-chrome")
    return next(filter(None, map(shutil.which, names)), None)


@contextmanager
def running_app(home, script="app.py", umap=False, **environment):
    """Yield the address and the process of a Streamlit server that stores things in `home`.

    UMAP may compile for half a minute in each server, so it is off unless a test asks for it.
    """
    environment["SUPFL_NO_UMAP"] = "" if umap else "1"
    port = free_port()
    command = [sys.executable, "-m", "streamlit", "run", str(script), f"--server.port={port}"]
    command += ["--server.address=127.0.0.1", "--server.headless=true"]
    command += ["--browser.gatherUsageStats=false", "--server.fileWatcherType=none"]
    Path(home).mkdir(parents=True, exist_ok=True)
    log = Path(home) / "server.log"
    with log.open("w") as output:
        env = {**os.environ, "SUPFL_HOME": str(home), **environment}
        server = subprocess.Popen(command, cwd=ROOT, env=env, stdout=output, stderr=output)
    try:
        wait_for_server(server, port, log)
        yield f"http://127.0.0.1:{port}", server
    finally:
        for request in Path(home).rglob("job.json"):  # Jobs are made to outlive the app.
            Job(request.parent).kill()
        server.terminate()
        try:
            server.wait(10)
        except subprocess.TimeoutExpired:
            server.kill()
            server.wait()


@contextmanager
def running_browser():
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=90_000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium_path(), args=QUIET)
        yield browser
        browser.close()


def new_page(browser, theme="light", height=1000):
    context = browser.new_context(viewport={"width": 1400, "height": height}, color_scheme=theme)
    context.set_default_timeout(90_000)
    return context.new_page()


def settle(page):
    """Wait until the page's script has run to its end, and check that it raised nothing."""
    page.wait_for_selector('[data-testid="stMain"] h1')
    page.wait_for_selector('[data-testid="stApp"][data-test-script-state="notRunning"]')
    failures = page.get_by_test_id("stException").all_inner_texts()
    failures += page.get_by_text("an error that it did not expect").all_inner_texts()
    assert not failures, failures[0]


def open_list(box):
    """A scroll closes the list, and its event comes a frame late. So let that pass first."""
    box.hover()  # Which scrolls to it, and finds it again if a rerun replaces it.
    box.page.evaluate("new Promise((go) => requestAnimationFrame(() => requestAnimationFrame(go)))")
    box.click()


def pick(page, label, option):
    """Choose an option of a select box. The rerun may not have begun: wait for what it shows."""
    from playwright.sync_api import expect

    open_list(page.get_by_role("combobox", name=label))
    page.get_by_role("option", name=option).click()
    with_role = re.compile(f"^{re.escape(option)}( · training| · test)?$")
    expect(page.get_by_role("combobox", name=label)).to_have_value(with_role)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_for_server(server, port, log=None):
    deadline = time.monotonic() + 120
    while not _listening(port):
        assert server.poll() is None and time.monotonic() < deadline, log and log.read_text()
        time.sleep(0.02)


def _listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
