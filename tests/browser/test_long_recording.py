import numpy as np
from playwright.sync_api import expect

from tests.browser.driver import running_app
from tests.browser.explorer import Explorer

N = 25_000


def test_a_long_recording_is_sampled_for_admm_and_whole_for_the_model(page, tmp_path):
    folder = tmp_path / "days"
    folder.mkdir()
    rng = np.random.default_rng(0)
    steps = np.repeat(rng.normal(size=(N // 250, 4)), 250, axis=0)
    np.save(folder / "day.npy", (steps + rng.normal(0, 0.1, steps.shape)).astype(np.float32))
    (folder / "task.toml").write_text("fps = 1\nsegment_frames = 1\nstride_frames = 1\n")
    with running_app(tmp_path / "workspace") as (app, _):
        page.goto(f"{app}/explore?task={folder}&model=chapters&video=day&k={N // 250}")
        explorer = Explorer(page).ready()
        expect(page.locator("#status")).to_contain_text("one segment in 10")
        assert [pick // 250 for pick in explorer.picks] == list(range(N // 250))

        explorer.zoom(0.6, 0.7)
        explorer.click_timeline(0.5)
        segment = int(page.locator("#map .ring").get_attribute("data-segment"))
        assert abs(segment - 0.65 * N) < 50
        page.get_by_role("button", name="Model's steps").click()
        expect(page.locator("#status")).to_contain_text("not proven")
        assert len(explorer.ready().drag_to(0.1).picks) > len(explorer.drag_to(0.9).picks)
