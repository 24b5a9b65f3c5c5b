"""Jobs belong to the task, and show on every page."""

import psutil
import pytest
from playwright.sync_api import expect

import supfl_core as sf
from supfl_core.project import targets
from supfl_core.project.jobs import start_job
from supfl_core.project.project import Project
from supfl_core.project.training import train
from tests.browser.driver import running_app, settle

# With frequent ticks on a slow line, some are sure to be on their way while the page changes.
LATE_TICKS = """{
  const [every, send] = [setInterval, WebSocket.prototype.send];
  window.setInterval = (tick, ms) => every(tick, ms === 1000 ? 100 : ms);
  WebSocket.prototype.send = function (message) {
    const copy = message.slice();
    setTimeout(() => send.call(this, copy), 1500);
  };
}"""


@pytest.fixture
def jobs(tmp_path, monkeypatch):
    """An endless training and a job behind it, both from before the app was started."""
    monkeypatch.setenv("SUPFL_JOBS", "1")
    workspace = sf.Workspace(tmp_path)
    request = {"method": "dpp-mle", "seed": 0, "settings": {"epochs": 10**6, "patience": 0}}
    kind = Project(sf.load_task("demo"), workspace).job_kind("train")
    training = start_job(workspace, kind, train, source={"path": "demo"}, plan={}, **request)
    return training, start_job(workspace, "dpp-study", targets.dpp_study, seeds=1)


@pytest.fixture
def app(jobs, tmp_path):
    with running_app(tmp_path) as (address, _):
        yield address


def check_that_a_late_tick_blanks_no_page(page, app):
    page.add_init_script(LATE_TICKS)
    page.goto(f"{app}/?task=demo")
    page.get_by_role("button", name="Train a model").wait_for()
    page.wait_for_timeout(1500)
    page.get_by_role("button", name="Train a model").click(force=True)
    heading = page.get_by_role("heading", name="Saved models")
    heading.wait_for()
    page.wait_for_timeout(3000)
    assert heading.is_visible()
    page.close()


def test_jobs_follow_the_user_and_their_end_is_announced(page, app, jobs):
    listed, main = page.locator(".st-key-jobs"), page.get_by_test_id("stMain")
    while jobs[0].running and not jobs[0].status().done:
        page.wait_for_timeout(100)
    worker = psutil.Process(jobs[0].request["pid"])
    worker.suspend()  # It has learned a little. The browser needs the processor more.
    stop = listed.get_by_role("button", name="Stop")
    page.set_viewport_size({"width": 1280, "height": 800})
    page.goto(f"{app}/train?task=demo&model=even&segment_frames=8")
    expect(listed).to_contain_text("DPP study · waiting")
    expect(main.get_by_role("button", name="Train")).to_be_disabled()
    expect(stop.last).to_be_in_viewport()
    stop.last.click()
    expect(listed).to_contain_text("DPP study was stopped")
    listed.get_by_role("button", name="Dismiss").click()
    expect(listed).not_to_contain_text("DPP study")
    assert jobs[1].request["pid"] is None

    check_that_a_late_tick_blanks_no_page(page.context.new_page(), app)

    page.get_by_role("link", name="Home").click()
    expect(main.get_by_role("heading", name="Open your own task")).to_be_visible()
    stop.click()
    expect(listed).to_contain_text("Stopping")
    worker.resume()
    expect(listed).to_contain_text("Its model, dpp-mle-12-videos, is not in use yet")
    page.get_by_role("link", name="Summaries").click()
    expect(main.get_by_role("heading", name="Summaries")).to_be_visible()
    listed.get_by_role("button", name="Use it").click()
    expect(page.get_by_role("combobox", name="Model")).to_have_value("dpp-mle-12-videos")
    expect(page.get_by_text("is not in use yet")).to_have_count(0)
    settle(page)
