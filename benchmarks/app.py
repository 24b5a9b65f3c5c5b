"""How fast the app answers in Chromium, against a bare Streamlit page with the same figures.

SUPFL_DATA=... python -m benchmarks.app [slider] [large] [chapters]
"""

import os
import sys
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlencode

import numpy as np
from playwright.sync_api import Browser, Page

import supfl_core as sf
from tests.browser.driver import new_page, running_app, running_browser
from tests.browser.explorer import Explorer

BARE_PAGE = Path(__file__).with_name("app_bare_page.py")
SALADS = Path(os.environ["SUPFL_DATA"]) / "salads-video-1"
POSITIONS = 4
PAUSE = 0.7
ROUNDS = 5  # After one that warms up.

# From a key press to the first painted frame in which the picks differ, and to the first in
# which the explorer also calls them confirmed.
STOPWATCH = """(box) => {
  const picks = () => {
    if (box) return box.dataset.picks;
    const traces = document.querySelector(".js-plotly-plot")?._fullData;
    return JSON.stringify(traces?.find((trace) => trace.meta === "chapter-picks")?.x);
  };
  const before = picks();
  const until = async (holds) => {
    do await new Promise(requestAnimationFrame); while (!holds());
    await new Promise((painted) => setTimeout(painted));
    return performance.now();
  };
  window.stopwatch = new Promise((done) => addEventListener("keydown", async ({ timeStamp }) => {
    const redrawn = until(() => picks() && picks() !== before);
    const confirmed = box ? until(() => box.dataset.state === "confirmed") : redrawn;
    done([(await redrawn) - timeStamp, (await confirmed) - timeStamp]);
  }, { once: true, capture: true }));
}"""


def press(page: Page, key: str, box: object, pause: float) -> list[float]:
    """Milliseconds to the redrawn and to the confirmed timeline."""
    time.sleep(pause)
    page.evaluate(STOPWATCH, box)
    page.keyboard.press(key)
    return list(page.evaluate("window.stopwatch"))


def there_and_back(forth: str, back: str) -> list[str]:
    return [forth] * (POSITIONS - 1) + [back] * (POSITIONS - 1)


def write_figures(task: sf.Task, video: sf.Video, folder: Path) -> None:
    points = sf.plots.project(video.features)
    for position in range(POSITIONS):
        summary = sf.make_method("chapters").summarize(video, k=20 - 4 * position)
        timeline = sf.plots.timeline(video, summary, steps=task.steps)
        timeline.write_json(folder / f"timeline-{position}.json")
        scatter = sf.plots.embedding_map(
            video, video.features, summary, lam=summary.lam, points=points
        )
        scatter.write_json(folder / f"map-{position}.json")


def slider(
    browser: Browser, scratch: Path, folder: Path = SALADS, pause: float = PAUSE, model: str = "ufl"
) -> None:
    task = sf.load_task(folder)
    video = task.split()[2][0] if task.splits else task.videos[0]
    write_figures(task, video, scratch)

    with (
        running_app(scratch / "bare", BARE_PAGE, SUPFL_FIGURES=str(scratch)) as (bare_address, _),
        running_app(scratch) as (address, _),
    ):
        bare_page, page = new_page(browser), new_page(browser)
        bare_page.goto(bare_address)
        bare_page.locator(".js-plotly-plot").nth(1).wait_for()
        bare_page.get_by_role("slider").focus()
        query = {"task": folder, "model": model, "video": video.name}
        query |= {"lead": "intervals"} if model == "chapters" else {}
        page.goto(f"{address}/explore?{urlencode(query)}")
        explorer = Explorer(page).ready().drag_to(0.05)
        explorer.slider.focus()
        box = explorer.box.element_handle()
        # The pages take turns, so that a change in the machine's speed touches both.
        keys = zip(
            there_and_back("ArrowRight", "ArrowLeft"),
            there_and_back("PageUp", "PageDown"),
            strict=True,
        )
        times = [
            press(bare_page, theirs, None, pause) + press(page, ours, box, pause)
            for theirs, ours in [*keys] * (1 + ROUNDS)
        ]
        for each in (bare_page, page):
            each.context.close()
    bare, _, drag, confirmed = np.median(times[len(times) // (1 + ROUNDS) :], axis=0)
    report(f"During the drag, `{model}`, {video.n_segments:,} segments", drag, bare)
    report(f"Confirmed answer, `{model}`, {video.n_segments:,} segments", confirmed, bare)


def large(browser: Browser, scratch: Path, model: str = "ufl") -> None:
    """10,000 segments: the frames of several videos, joined."""
    frames = np.concatenate([np.load(path).T for path in sorted(SALADS.glob("features/*.npy"))])
    (scratch / "long" / "features").mkdir(parents=True)
    np.save(scratch / "long" / "features" / "long.npy", frames[:10_000])
    (scratch / "long" / "task.toml").write_text("fps = 3\nsegment_frames = 1\nstride_frames = 1")
    slider(browser, scratch, scratch / "long", 2 * PAUSE, model)


def chapters(browser: Browser, scratch: Path) -> None:
    large(browser, scratch, "chapters")


def report(measure: str, ours: float, bare: float) -> None:
    print(f"| {measure} | {ours:.0f} ms | {bare:.0f} ms | {ours / bare:.2f}× |", flush=True)


if __name__ == "__main__":
    parts: dict[str, Callable[[Browser, Path], None]] = {
        f.__name__: f for f in (slider, large, chapters)
    }
    print("| Measure | SupFL | Bare page | Ratio |\n|---|---|---|---|")
    with running_browser() as chromium:
        for name in sys.argv[1:] or parts:
            with TemporaryDirectory() as temporary:
                parts[name](chromium, Path(temporary))
