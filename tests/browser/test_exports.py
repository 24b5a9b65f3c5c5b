"""Chromium as an independent reader of exports and proxies, from files on disk."""

import numpy as np
import pytest
from playwright.sync_api import expect

from supfl_core.export import export
from supfl_core.video import playable
from tests.export.summaries import CUTS, SHOWN, item
from tests.video.clips import write_clip

READ_CUES = """async (text) => {
  const track = document.querySelector("video").appendChild(document.createElement("track"));
  track.kind = "chapters";
  track.src = URL.createObjectURL(new Blob([text], { type: "text/vtt" }));
  track.track.mode = "hidden";
  await new Promise((loaded, failed) => { track.onload = loaded; track.onerror = failed; });
  return [...track.track.cues].map((c) => [c.startTime, c.endTime, c.getCueAsHTML().textContent]);
}"""

# Whether the picture's stripes spell this number. It is polled, for a picture lags its seek.
SHOWS = """(number) => {
  const video = document.querySelector("video");
  const canvas = new OffscreenCanvas(128, 64).getContext("2d");
  canvas.drawImage(video, 0, 0, 128, 64);
  const bit = (i) => canvas.getImageData(16 * i + 8, 48, 1, 1).data[1] > 127;
  const shown = [0, 1, 2, 3, 4, 5, 6, 7].reduce((sum, i) => sum + (bit(i) << i), 0);
  return !video.seeking && shown === number;
}"""


def test_the_browser_reads_webvtt(page, tmp_path):
    (path,) = export([item()], tmp_path / "out.vtt", credit="0:01.000 --> 0:02.000\n\nBy us")
    page.set_content("<video></video>")
    cues = page.evaluate(READ_CUES, path.read_text(encoding="utf-8"))
    assert cues == [list(cue) for cue in zip(CUTS, CUTS[1:], SHOWN, strict=False)]


def test_the_storyboard_needs_no_other_file(page, tmp_path):
    clip = write_clip(tmp_path / "clip.mp4", seconds=12)
    (path,) = export([item(path=clip)], tmp_path / "out.html", title="Tea")
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(path.as_uri())
    assert page.title() == "Tea"
    assert page.locator("h3").all_inner_texts() == list(SHOWN)
    assert page.evaluate("[...document.images].map((image) => image.naturalHeight)") == [240] * 3
    assert [url for url in requests if not url.startswith("data:")] == [path.as_uri()]


@pytest.mark.parametrize(
    ("name", "codec", "start", "gaps"),
    [
        ("plain.mp4", "libx264", 0, [0.1] * 50),
        ("late-and-uneven.mkv", "libx265", 5, [*[0.05] * 20, 1.0, *[0.1] * 30]),
    ],
)
def test_seeking_lands_on_the_picture_of_that_moment(page, tmp_path, name, codec, start, gaps):
    times = np.cumsum([0, *gaps])
    clip = write_clip(tmp_path / name, start + times, codec=codec, sound="aac", seconds=5)
    page.set_content('<video muted></video><input type="file">')
    page.set_input_files("input", playable(clip))
    video = page.locator("video")
    video.evaluate("video => video.src = URL.createObjectURL(video.nextSibling.files[0])")
    expect(video).to_have_js_property("readyState", 4)
    for moment in (4.35, 0.53, 1.55, 2.15):
        video.evaluate("(video, moment) => video.currentTime = moment", moment)
        page.wait_for_function(SHOWS, arg=int(np.searchsorted(times, moment)) - 1)
