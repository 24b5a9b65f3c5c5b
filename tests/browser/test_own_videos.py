"""A practitioner's first hour: from a folder of unlabelled videos through a review to a file."""

import re
import shutil

import pytest
from playwright.sync_api import expect

import supfl_core as sf
from supfl_core.marking import IDLE
from tests.browser.driver import pick, settle
from tests.browser.editor import Editor

# The browser's own WebVTT parser is the independent reader.
READ_CUES = """(text) => new Promise((resolve, reject) => {
  const track = document.createElement("track");
  track.src = URL.createObjectURL(new Blob([text], { type: "text/vtt" }));
  document.createElement("video").append(track);
  track.track.mode = "hidden";
  track.onerror = () => reject(new Error("not WebVTT"));
  track.onload = () => resolve(
    [...track.track.cues].map((cue) => [cue.startTime, cue.endTime, cue.getCueAsHTML().textContent])
  );
})"""
MARKED, REVIEWED = ["D004", "D005"], ["C003", "F001"]  # Four of the shortest.
CORRECTION = "<b>salt</b> & pepper"


def follow(page, link):
    page.get_by_test_id("stSidebar").get_by_role("link", name=link).click()
    expect(page.get_by_role("heading", name=link, exact=True)).to_be_visible()


def test_from_unlabelled_videos_through_marks_a_verdict_and_the_review_to_webvtt(
    page, app, app_home, data, tmp_path
):
    truth, workspace = sf.load_task(data / "knots"), sf.Workspace(app_home)
    for name in MARKED + REVIEWED:
        shutil.copyfile(data / f"knots/videos/{name}.avi", tmp_path / f"{name}.avi")
    (tmp_path / "task.toml").write_text('backbone = "quick"\n')
    store = sf.MarkStore(sf.load_task(tmp_path, workspace=workspace), workspace)
    editor = Editor.open(page, app, tmp_path, video=MARKED[0])
    page.get_by_role("button", name="Extract features").click()

    def name_here(name):
        known = editor.part("chips").locator("span").all_inner_texts()
        if name in known:
            return editor.press("0" if name == IDLE else str(known.index(name) + 1))
        return editor.press("m").type_name(name)

    for i, video in enumerate(map(truth.video, MARKED)):
        if i:
            pick(page, "Video to mark", f"{video.name} · not marked")
            expect(editor.rows).to_have_count(0)
        for step in video.steps:
            editor.seek((step.start + 2 * step.end) / 3 / video.duration)
            name_here(step.name)
        page.get_by_text("Finished: every step is marked").click()
        expect(page.get_by_text(f"{i + 1} of 4 videos finished")).to_be_visible()
        assert [step[0] for step in editor.shown()] == [step.name for step in video.steps]

    expect(editor.part("advice")).to_contain_text("Pale is from", timeout=180_000)
    follow(page, "Train")
    settle(page)
    page.get_by_text("Settings", exact=True).click()
    page.get_by_label("Epochs").fill("3")
    page.get_by_role("button", name="Train").click()
    expect(page.get_by_text(re.compile("in new recordings")).first).to_be_visible(timeout=180_000)

    follow(page, "Mark")
    page.get_by_test_id("stCheckbox").get_by_text("Review").click()
    first_model, answers = re.search("model=([^&]+)", page.url)[1], []
    for _ in range(4):
        expect(editor.part("question")).to_contain_text("Which step is at")
        asked = editor.part("question").inner_text()
        video = truth.video(re.search("video=([^&]+)", page.url)[1])
        minutes, seconds = re.search(r"(\d+):([\d.]+)", asked).groups()
        time = 60 * int(minutes) + float(seconds)
        answers.append(
            (video.name, time, editor.part("answers").locator("span").first.inner_text())
        )
        editor.press("Enter")
        expect(editor.part("question")).not_to_have_text(asked)
    expect(editor.part("question")).to_contain_text("Which step is at")
    expect(editor.part("progress")).to_contain_text("probably still wrong")
    assert {name for name, _, _ in answers} <= set(REVIEWED)
    for name, time, answer in answers:
        near = [mark.name for mark in store.sheet(name).marks if abs(mark.time - time) < 0.6]
        assert answer.replace("No step: idle", IDLE) in near

    page.get_by_test_id("stCheckbox").get_by_text("Review").click()
    expect(editor.part("review")).to_be_hidden()
    editor.saved().seek(0.6).press("m").type_name(CORRECTION)
    shown = editor.shown()
    page.get_by_text("Finished: every step is right").click()
    expect(page).not_to_have_url(
        re.compile(f"model={re.escape(first_model)}(&|$)"), timeout=180_000
    )
    settle(page)
    assert editor.shown() == shown and CORRECTION in [name for name, _, _ in shown]

    follow(page, "Summaries")
    pick(page, "Export as", "WebVTT")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download .vtt").click()
    duration = store.task.video(download.value.suggested_filename.removesuffix(".vtt")).duration
    cues = page.evaluate(READ_CUES, download.value.path().read_text())
    assert [name for _, _, name in cues] == [name for name, _, _ in shown]
    times = [time / duration for cue in cues for time in cue[:2]]
    assert times == pytest.approx([share for step in shown for share in step[1:]], abs=0.005)
