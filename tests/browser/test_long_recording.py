import numpy as np
from playwright.sync_api import expect

from tests.browser.driver import running_app
from tests.browser.explorer import Explorer

N = 25_000


def test_admm_follows_the_zoom_on_a_long_recording(page, tmp_path):
    folder = tmp_path / "days"
    folder.mkdir()
    rng = np.random.default_rng(0)
    steps = np.repeat(rng.normal(size=(N // 250, 4)), 250, axis=0)
    np.save(folder / "day.npy", (steps + rng.normal(0, 0.1, steps.shape)).astype(np.float32))
    (folder / "task.toml").write_text("fps = 1\nsegment_frames = 1\nstride_frames = 1\n")
    with running_app(tmp_path / "workspace") as (app, _):
        page.goto(f"{app}/explore?task={folder}&model=chapters&video=day&k={N // 250}")
        explorer = Explorer(page).ready()
        expect(page.locator("#status")).to_contain_text("not proven")
        expect(page.locator("#clusters tr")).to_have_count(4)
        assert explorer.trace("#timeline", "clusters")["x"][0] == 0

        box = page.locator("#timeline").bounding_box()
        page.mouse.move(box["x"] + box["width"] * 0.6, box["y"] + 30)
        page.mouse.down()
        page.mouse.move(box["x"] + box["width"] * 0.7, box["y"] + 30, steps=3)
        page.mouse.up()
        expect(page.locator("#subject")).not_to_contain_text("about 0:00")
        explorer.ready()
        start, *_, end = explorer.trace("#timeline", "clusters")["x"]
        assert N / 2 < start < end <= start + 1000

        explorer.click_timeline(start + 500)
        expect(page.locator("#main .ring")).to_be_visible()
        assert len(explorer.drag_to(0.7).pick_times) < N // 250
        assert explorer.trace("#timeline", "clusters")["x"][0] == start
