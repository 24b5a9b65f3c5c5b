"""How fast a drag of λ repaints in JupyterLab, against the app, on the same salad video.

SUPFL_DATA=... python -m benchmarks.notebook [ROUNDS]
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlencode

import numpy as np
from playwright.sync_api import Browser

import supfl_core as sf
from benchmarks.app import PAUSE, ROUNDS, SALADS, press, report, there_and_back
from tests.browser.driver import new_page, running_app, running_browser
from tests.browser.explorer import Explorer
from tests.browser.lab import Notebook, running_lab

CELL = """import supfl_core as sf
task = sf.load_task({folder!r})
sf.explore(task.video({name!r}), sf.make_method("ufl"), steps=task.steps)"""


def compare(browser: Browser, scratch: Path, rounds: int) -> None:
    task = sf.load_task(SALADS)
    video = task.split()[2][0]
    with running_app(scratch / "app") as (app, _), running_lab(scratch / "lab") as address_of:
        app_page, lab_page = new_page(browser), new_page(browser)
        query = {"task": SALADS, "model": "ufl", "video": video.name}
        app_page.goto(f"{app}/explore?{urlencode(query)}")
        cell = CELL.format(folder=str(SALADS.resolve()), name=video.name)
        Notebook(lab_page, address_of("drag.ipynb", [cell])).run(0)
        explorers = [Explorer(page).ready().drag_to(0.05) for page in (lab_page, app_page)]
        for explorer in explorers:
            explorer.slider.focus()
        # The pages take turns, so that a change in the machine's speed touches both.
        keys = there_and_back("PageUp", "PageDown")
        times = [
            [press(each.page, key, each.box.element_handle(), PAUSE) for each in explorers]
            for key in keys * (1 + rounds)
        ]
        for page in (app_page, lab_page):
            page.context.close()
    drag, confirmed = np.median(times[len(keys) :], axis=0).T
    report(f"During the drag, {video.n_segments:,} segments", *drag)
    report(f"Confirmed answer, {video.n_segments:,} segments", *confirmed)


if __name__ == "__main__":
    print("| Measure | JupyterLab | App | Ratio |\n|---|---|---|---|")
    with running_browser() as chromium, TemporaryDirectory() as temporary:
        compare(chromium, Path(temporary), int(sys.argv[1]) if sys.argv[1:] else ROUNDS)
