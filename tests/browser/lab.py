"""Starts a real JupyterLab on loopback, and works a notebook in it as a person would."""

import json
import os
import secrets
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import nbformat
from playwright.sync_api import expect

from tests.browser.driver import ROOT, free_port, wait_for_server
from tests.browser.explorer import Explorer

NOTIFICATIONS = "config/lab/user-settings/@jupyterlab/apputils-extension/notification"


@contextmanager
def running_lab(folder, python=sys.executable, python_path=ROOT):
    """Yield a function that gives the address of a new notebook with the cells that it is given.

    The kernel is `python`. All that the server and the kernel store goes into `folder`.
    """
    folder, port, token = Path(folder), free_port(), secrets.token_hex(16)
    kernel = {"argv": [str(python), "-m", "ipykernel_launcher", "-f", "{connection_file}"]}
    files = {"data/kernels/supfl/kernel.json": kernel | {"display_name": "SupFL", "language": ""}}
    files["config/labconfig/page_config.json"] = {"buildCheck": False}
    files[f"{NOTIFICATIONS}.jupyterlab-settings"] = {"fetchNews": "false", "checkForUpdates": False}
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(json.dumps(content))
    environment = {
        "SUPFL_HOME": folder / "home",
        "SUPFL_NO_UMAP": "1",
        "PYTHONPATH": python_path,
        "IPYTHONDIR": folder / "ipython",
        **{f"JUPYTER_{name.upper()}_DIR": folder / name for name in ("config", "data", "runtime")},
    }
    command = [sys.executable, "-m", "jupyterlab", "--no-browser", "--allow-root", "--ip=127.0.0.1"]
    command += [f"--port={port}", "--port-retries=0", f"--IdentityProvider.token={token}"]
    # By default the extension manager asks a package registry what there is to install.
    command += ["--LabApp.extension_manager=readonly", "--LabApp.expose_app_in_browser=True"]
    command += ["--LanguageServerManager.autodetect=False"]
    log = folder / "server.log"
    with log.open("w") as output:
        env = os.environ | {name: str(value) for name, value in environment.items()}
        server = subprocess.Popen(command, cwd=folder, env=env, stdout=output, stderr=output)

    def address_of(name, cells):
        notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))
        notebook.metadata.kernelspec = {"name": "supfl", "display_name": "SupFL"}
        nbformat.write(notebook, folder / name)
        return f"http://127.0.0.1:{port}/doc/tree/{name}?token={token}"

    try:
        wait_for_server(server, port, log)
        yield address_of
    finally:
        server.terminate()
        try:
            server.wait(10)
        except subprocess.TimeoutExpired:
            server.kill()
            server.wait()


class Notebook:
    def __init__(self, page, address):
        self.page, self.cells, self.runs = page, page.locator(".jp-CodeCell"), 0
        page.goto(address)
        page.wait_for_function(
            "window.jupyterapp?.shell.currentWidget?.sessionContext?.kernelDisplayStatus == 'idle'"
        )

    def run(self, number):
        """Run a cell to its end, and return its outputs."""
        cell = self.cells.nth(number)
        cell.locator(".cm-content").click()
        self.page.keyboard.press("Control+Enter")
        self.runs += 1
        expect(cell.locator(".jp-InputPrompt")).to_have_text(f"[{self.runs}]:")
        assert not cell.locator('[data-mime-type$="stderr"]').all_inner_texts()
        return cell.locator(".jp-OutputArea")

    def read(self, number):
        """What a cell prints as JSON."""
        return json.loads(self.run(number).locator("pre").inner_text())

    def command(self, name, **arguments):
        self.page.evaluate(
            "async (command) => void (await jupyterapp.commands.execute(...command))",
            [name, arguments],
        )


EXPLORING = [
    """import json, sys
import supfl_core as sf
task = sf.load_task("demo")
view = sf.explore(task.videos[0], k=6)
view""",
    """picks = view.summary.representatives.tolist()
print(json.dumps({"lam": view.lam, "picks": picks, "segment": view.segment,
    "streamlit": "streamlit" in sys.modules, "package": sf.__file__}))""",
]


def drag_read_and_play(notebook):
    """With `EXPLORING` as its first cells: drag λ, play and seek, and read the view in Python."""
    explorer = Explorer(notebook.page, notebook.run(0)).ready()
    before = explorer.picks
    explorer.drag_to(0.1)
    assert len(before) == 6 < len(explorer.picks)

    video = explorer.box.locator("video").element_handle()

    def until(holds):
        notebook.page.wait_for_function(f"(v) => {holds}", arg=video)

    until("v.readyState >= 2 && v.videoWidth > 0")
    assert video.evaluate("(v) => v.buffered.end(0) < v.duration / 3")
    # Into the second piece.
    video.evaluate("(v) => v.addEventListener('timeupdate', () => v.currentTime > 5 && v.pause())")
    video.evaluate("(v) => { v.playbackRate = 3; return v.play(); }")
    until("v.currentTime > 5 && v.paused")
    time = explorer.click_timeline(0.95) * video.evaluate("(v) => v.duration")
    until(f"!v.seeking && v.readyState >= 2 && Math.abs(v.currentTime - {time}) < 0.5")
    assert video.evaluate("(v) => v.buffered.length") == 2  # What lies between was never sent.

    state = notebook.read(1)
    assert state["lam"] == explorer.lam and state["picks"] == explorer.picks
    expect(explorer.box.locator("#segment")).to_contain_text(f"Segment {state['segment']} ")
    assert not state["streamlit"]
    return explorer, state
