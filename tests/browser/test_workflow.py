"""Home's ways to open a task, and Summaries' downloads."""

import csv
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import av
from playwright.sync_api import expect

import supfl_core as sf
from supfl_core.base.text import timestamp
from supfl_core.system.bundled import DEMO_FOLDER, DEMO_MODEL
from tests.browser.driver import open_list, pick, running_app


def test_choices_stay_across_pages_and_are_in_the_url(page, app):
    video = sf.load_task("demo").videos[4].name
    page.goto(f"{app}/summaries")
    pick(page, "Model", "even (no training)")
    open_list(page.get_by_test_id("stSidebar").get_by_role("combobox", name="Video"))
    page.get_by_role("option", name=video).click()
    expect(page.get_by_role("heading", name=video)).to_be_visible()
    page.get_by_role("link", name="Train").click()
    expect(page.get_by_role("heading", name="Saved models")).to_be_visible()
    assert f"video={video}" in page.url and "model=even" in page.url


def test_summaries_exports_a_table_and_a_video(page, app):
    video = sf.load_task("demo").videos[0]
    steps = sf.load_method(DEMO_MODEL).summarize(video).steps
    page.goto(f"{app}/summaries?task=demo&model=demo&video={video.name}")
    expect(page.locator(".storyboard img")).to_have_count(len(steps))
    with page.expect_download() as download:
        page.get_by_role("button", name="Download .csv").click()
    rows = list(csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines()))
    in_file = [
        f"{row['step']}\n{timestamp(float(row['start']))} to {timestamp(float(row['end']))}"
        for row in rows
    ]
    on_screen = page.locator(".storyboard figcaption").all_inner_texts()
    assert in_file == [card.rpartition("\n")[0] for card in on_screen]

    pick(page, "Export as", "Video with chapters")
    page.get_by_role("button", name="Make the file").click()
    with page.expect_download() as download:
        page.get_by_role("link", name=f"Download {video.name}.mp4").click()
    with av.open(download.value.path()) as movie:
        assert len(movie.chapters()) == len(steps)


def test_uploaded_videos_open_as_a_task(page, app):
    files = sorted((DEMO_FOLDER / "videos").iterdir())[:2]
    page.goto(app)
    page.get_by_role("tab", name="Upload").click()
    page.locator("input[type=file]").set_input_files(files)
    expect(page.get_by_role("button", name=f"Remove {files[1].name}")).to_be_visible()
    page.get_by_role("button", name="Upload and open").click()
    expect(page.get_by_text("yet to look at 2 videos")).to_be_visible()


def test_a_public_task_is_one_click_away(page, data, tmp_path):
    files = partial(SimpleHTTPRequestHandler, directory=data)
    with ThreadingHTTPServer(("127.0.0.1", 0), files) as mirror:
        threading.Thread(target=mirror.serve_forever, daemon=True).start()
        with running_app(tmp_path, SUPFL_MIRROR=f"http://127.0.0.1:{mirror.server_port}") as (
            app,
            _,
        ):
            page.goto(app)
            page.get_by_role("tab", name="Public data sets").click()
            expect(page.get_by_text("CC BY 4.0").first).to_be_visible()
            page.locator(".st-key-fetch-breakfast-coffee button").click()
            expect(page.get_by_text("5 videos", exact=True)).to_be_visible()
        mirror.shutdown()
