import base64
import json
from dataclasses import replace
from html.parser import HTMLParser

import av
import cv2
import numpy as np
import pandas as pd
import pytest

from supfl_core.base.errors import InputError
from supfl_core.export import as_json, export
from tests.export.summaries import CUTS, NAMES, PICKS, SHOWN, item
from tests.video.clips import beep_in, number_in, shown, write_clip


def chapters_in(path):
    with av.open(str(path)) as container:
        chapters = container.chapters()
    times = [float(c[edge] * c["time_base"]) for c in chapters for edge in ("start", "end")]
    return times, tuple(chapter["metadata"]["title"] for chapter in chapters)


def packets_in(path):
    with av.open(str(path)) as container:
        return [bytes(packet) for packet in container.demux(video=0) if packet.size]


def test_json(tmp_path):
    (path,) = export([item("a"), item("b")], tmp_path / "out.json", credit="By us")
    document = json.loads(path.read_text())
    assert document == {"credit": "By us"} | as_json([item("a"), item("b")])
    video = document["videos"][1]
    assert video["name"] == "b" and video["segments"][3] == [1.5, 2.0]
    assert video["representatives"] == [1, 8, 23] and video["assignment"][2:4] == [1, 8]
    assert video["chapters"][2] == {"start": 6.5, "end": 12, "name": NAMES[2], "representative": 23}


def test_csv(tmp_path):
    (path,) = export([item("@a"), item("b")], tmp_path / "out.csv")
    table = pd.read_csv(path)
    assert table.video.tolist() == ["'@a"] * 3 + ["b"] * 3
    assert table.step.tolist()[:3] == [f"'{SHOWN[0]}", *SHOWN[1:]]
    assert table.iloc[4].dropna().tolist() == ["b", 1.25, 6.5, SHOWN[1], 8, 4.25, "model"]


def test_embeddings_take_any_name(tmp_path):
    items = [item("file"), item("allow_pickle"), item("take 1.é")]
    with np.load(export(items, tmp_path / "out.npz")[0]) as arrays:
        assert arrays.files == [each.video.name for each in items]
        assert all(np.array_equal(arrays[each.video.name], each.embedding) for each in items)
    with pytest.raises(InputError, match="without its embedding"):
        export([replace(item(), embedding=None)], tmp_path / "none.npz")


def test_webvtt_times_round_as_a_whole(tmp_path):
    late = item(names=("One", " ", "a<b"), cuts=(0, 59.9996, 3599.9999, 36_000.5))
    assert export([late], tmp_path / "out.vtt")[0].read_text() == (
        "WEBVTT\n\nNOTE Steps\n\n1\n00:00:00.000 --> 00:01:00.000\nOne\n\n"
        "2\n00:01:00.000 --> 01:00:00.000\nChapter 2\n\n"
        "3\n01:00:00.000 --> 10:00:00.500\na&lt;b\n"
    )


@pytest.mark.parametrize(
    ("cuts", "starts"),
    [
        ((0, 42.2, 3725, 4000), ("0:00", "0:42", "1:02:05")),
        ((0, 0.3, 2, 4), ("0:00.0", "0:00.3", "0:02.0")),
    ],
)
def test_a_chapter_list_has_one_line_and_one_time_per_chapter(tmp_path, cuts, starts):
    (path,) = export([item(cuts=cuts)], tmp_path / "out.txt")
    lines = path.read_text(encoding="utf-8").splitlines()
    assert lines == [f"{start} {name}" for start, name in zip(starts, SHOWN, strict=True)]


@pytest.mark.parametrize(
    ("name", "start", "codec", "sound", "copied"),
    [
        ("a.mp4", 0, "libx264", "aac", True),
        ("a.mov", 0, "libx265", "aac", True),
        ("a.mp4", 0, "libsvtav1", "aac", True),
        ("a.mp4", 4, "libx264", "aac", False),
        ("a.avi", 0, "mpeg4", "pcm_s16le", False),
    ],
)
def test_mp4_with_chapters(tmp_path, name, start, codec, sound, copied):
    times = start + np.arange(120) / 10
    source = write_clip(
        tmp_path / name, times, seconds=12, codec=codec, sound=sound, beep=start + 3
    )
    (path,) = export([item(path=source)], tmp_path / "out.mp4")
    assert chapters_in(path) == (np.repeat(CUTS, 2)[1:-1].tolist(), SHOWN)
    assert np.array(shown(path)) == pytest.approx(np.arange(120)[:, None] * [0.1, 1], abs=0.03)
    assert beep_in(path) == pytest.approx((3, 3.5), abs=0.03)
    assert (packets_in(path) == packets_in(source)) == copied


def test_hevc_is_tagged_as_apples_players_need_it(tmp_path):
    source = write_clip(tmp_path / "a.mov", codec="libx265")
    (path,) = export([item(path=source)], tmp_path / "out.mp4")
    assert b"hvc1" in path.read_bytes() and b"hev1" not in path.read_bytes()


def test_a_copied_video_keeps_its_rotation(tmp_path):
    source = write_clip(tmp_path / "a.mp4", seconds=12, setup=lambda s: s.set_display_rotation(90))
    with av.open(str(export([item(path=source)], tmp_path / "out.mp4")[0])) as container:
        assert next(container.decode(video=0)).rotation == 90


def test_the_reel_shows_each_pick_within_its_step(tmp_path):
    source = write_clip(tmp_path / "a.mkv", seconds=12, sound="libopus", beep=4)
    (path,) = export([item(path=source)], tmp_path / "out.reel.mp4")
    # The clips are 0 to 1.25 s, 3.25 to 5.25 s and 10 to 12 s.
    assert chapters_in(path) == ([0, 1.25, 1.25, 3.25, 3.25, 5.25], SHOWN)
    times, numbers = zip(*shown(path), strict=True)
    assert numbers == (*range(13), *range(32, 53), *range(100, 120))
    assert [times[numbers.index(n)] for n in (32, 40, 100)] == pytest.approx([1.25, 2, 3.25])
    assert beep_in(path) == pytest.approx((2, 2.5), abs=0.03)


def test_the_storyboard_has_a_picture_of_each_pick_and_keeps_names_as_text(tmp_path):
    tags, texts, images = set(), [], []

    class Reader(HTMLParser):
        def handle_starttag(self, tag, attributes):
            tags.add(tag)
            images.extend(value for name, value in attributes if name == "src")

        def handle_data(self, data):
            texts.append(data.strip())

    items = [item("<b>one", write_clip(tmp_path / "a.mp4", seconds=12)), item("features only")]
    (path,) = export(items, tmp_path / "out.html", title="<i>Tea", credit="<u>By us")
    Reader().feed(path.read_text(encoding="utf-8"))
    assert not tags & {"script", "link", "b", "i", "u"}
    assert {*SHOWN, "<b>one", "features only", "<i>Tea", "<u>By us"} <= set(texts)
    jpegs = [base64.b64decode(image.removeprefix("data:image/jpeg;base64,")) for image in images]
    pictures = [cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR) for jpeg in jpegs]
    assert [number_in(picture) for picture in pictures] == [5 * pick + 2 for pick in PICKS]
