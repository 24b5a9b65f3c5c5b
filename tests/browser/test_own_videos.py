"""A practitioner's first hour: from a folder of unlabelled videos to chapters in a file."""

import pytest
from playwright.sync_api import expect

from supfl_core.base.special_marks import IDLE
from supfl_core.datasets import load_task
from tests.browser.driver import pick
from tests.browser.editor import Editor, unlabelled_folder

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
CORRECTION = "<b>salt</b> & pepper"


def follow(page, link):
    page.get_by_test_id("stSidebar").get_by_role("link", name=link).click()
    expect(page.get_by_role("heading", name=link, exact=True)).to_be_visible()


def test_from_unlabelled_videos_to_webvtt(page, app, tmp_path):
    folder, truths = unlabelled_folder(tmp_path, 4), load_task("demo").videos
    editor = Editor.open(page, app, folder)

    for i, truth in enumerate(truths[:3]):
        if i:
            pick(page, "Video to mark", f"take{i + 1} · not marked")
            expect(editor.rows).to_have_count(0)
        known = editor.part("chips").locator("span").all_inner_texts()
        for step in truth.steps:
            editor.seek((step.start + step.end) / 2 / truth.duration)
            if step.name in known:
                editor.press(str(known.index(step.name) + 1))
            else:
                editor.press("m").type_name(step.name)
        page.get_by_text("Finished: every step is marked").click()
        expect(page.get_by_text(f"{i + 1} of 4 videos finished")).to_be_visible()
        assert editor.names() == [step.name for step in truth.steps]

    page.get_by_role("button", name="Extract features").click()
    expect(editor.part("map").locator(".ring")).to_be_visible()
    page.get_by_role("button", name="Train").click()
    expect(page.get_by_text("It learns from 3 videos")).to_be_visible()
    expect(page.get_by_text("videos finished")).to_have_count(0)  # Mark has a Train button too.
    page.get_by_role("button", name="Train").click()
    expect(page.get_by_text("Training is done")).to_be_visible(timeout=300_000)

    follow(page, "Mark")
    page.get_by_role("button", name="Next: take4").click()
    expect(page.get_by_role("button", name="Next")).to_have_count(0)
    page.get_by_text("Chapters", exact=True).click()
    expect(editor.part("finish")).to_have_text("Train on these chapters")
    expect(editor.rows.nth(1)).to_be_visible()
    n_proposed = sum(name != IDLE for name in editor.names())
    editor.seek(0.99).press("m").type_name(CORRECTION).saved()

    follow(page, "Summaries")
    pick(page, "Export as", "WebVTT")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download .vtt").click()
    assert download.value.suggested_filename == "take4.vtt"
    starts, ends, names = zip(
        *page.evaluate(READ_CUES, download.value.path().read_text()), strict=True
    )

    duration = truths[3].duration
    assert len(names) == n_proposed + 1 and names[-1] == CORRECTION
    assert all(end <= start for start, end in zip(starts[1:], ends, strict=False))
    assert (starts[-1], ends[-1]) == pytest.approx((0.99 * duration, duration), abs=0.1)
    assert len(set(names) & {step.name for step in truths[0].steps}) >= 3  # Names carried over.
