"""No part of a recording goes missing in silence: it is read, or the file is refused."""

import numpy as np
import pytest

import supfl_core as sf
from supfl_core.base.errors import FormatError
from supfl_core.export import export
from supfl_core.video import default_spec, files, probe, segment_features
from supfl_core.video.decode import pictures_at
from supfl_core.video.files import open_video
from tests.export.summaries import item
from tests.video.clips import beep_in, number_in, shown, write_clip


def numbers_at(path, times):
    return [number_in(picture) for picture in pictures_at(path, times, (64, 32))]


def with_its_middle_zeroed(path):
    content = bytearray(path.read_bytes())
    third = len(content) // 3
    content[third : 2 * third] = bytes(third)
    path.write_bytes(content)
    return path


@pytest.mark.parametrize(
    ("suffix", "codec"),
    [
        ("mkv", "libx264"),
        ("webm", "libvpx-vp9"),
        ("mts", "libx264"),
        ("avi", "mpeg4"),
        ("flv", "libx264"),
        ("wmv", "wmv2"),
        ("mpg", "mpeg2video"),
    ],
)
def test_a_hole_is_refused(tmp_path, suffix, codec):
    fps = 25 if suffix in ("mpg", "wmv") else 10
    size = (640, 320) if suffix == "wmv" else (128, 64)  # Its padding could hide a tiny hole.
    path = write_clip(tmp_path / f"a.{suffix}", seconds=24, fps=fps, codec=codec, size=size)
    assert len(numbers_at(path, np.arange(24) + 0.5)) == 24
    with_its_middle_zeroed(path)
    with pytest.raises(FormatError, match=rf"a\.{suffix} is damaged"):
        numbers_at(path, np.arange(24) + 0.5)


def test_a_task_skips_a_video_with_a_hole_and_says_so(tmp_path):
    write_clip(tmp_path / "whole.mkv")
    with_its_middle_zeroed(write_clip(tmp_path / "holed.mkv", seconds=24))
    task = sf.load_task(tmp_path, backbone="quick", fps=1)
    task = sf.prepare(task)
    assert [video.name for video in task.videos] == ["whole"]
    assert "holed.mkv is damaged" in task.notes[-1]


@pytest.mark.parametrize("sound", [None, "mp2"])
@pytest.mark.parametrize("suffix", ["mkv", "mts"])
def test_a_still_screen_is_no_hole(tmp_path, suffix, sound):
    times = [0, 0.1, 0.2, 4, 4.1, 8.9]
    path = write_clip(tmp_path / f"a.{suffix}", times, sound=sound, seconds=9)
    assert numbers_at(path, [0.15, 3, 6, 8.97]) == [1, 2, 4, 5]


def joined(folder, starts, lengths):
    """Each recording counts its pictures from 0. Only the second beeps, after one second."""
    parts = [
        write_clip(
            folder / "part.m2ts",
            start + np.arange(10 * seconds) / 10,
            seconds=seconds,
            sound="ac3",
            beep=start + 1 if number == 1 else -5,
        ).read_bytes()
        for number, (start, seconds) in enumerate(zip(starts, lengths, strict=True))
    ]
    (folder / "part.m2ts").unlink()
    (folder / "joined.mts").write_bytes(b"".join(parts))
    return folder / "joined.mts"


@pytest.mark.parametrize(
    ("starts", "lengths"),
    [((1, 1), (8, 4)), ((1, 1), (4, 8)), ((100, 1), (4, 8)), ((1, 500, 2), (4, 5, 3))],
)
def test_joined_recordings_are_read_and_exported_whole(tmp_path, starts, lengths):
    path = joined(tmp_path, starts, lengths)
    numbers = [number for seconds in lengths for number in range(10 * seconds)]
    assert probe(path).duration == pytest.approx(12, abs=0.05)
    assert numbers_at(path, np.arange(120) / 10 + 0.07) == numbers
    for number in (35, 45, 85, 115):  # Each of these starts with a seek.
        assert numbers_at(path, [number / 10 + 0.07]) == [numbers[number]]
    (copy,) = export([item(path=path)], tmp_path / "out.mp4")
    assert [number for _, number in shown(copy)] == numbers
    assert beep_in(copy) == pytest.approx((lengths[0] + 1, lengths[0] + 1.5), abs=0.05)


@pytest.mark.parametrize("lengths", [(20,), (10, 10), (3, 20), (20, 3)])
def test_a_large_file_is_read_through_only_if_samples_show_a_join(tmp_path, monkeypatch, lengths):
    monkeypatch.setattr(files, "_SMALL_FILE", 0)
    with open_video(joined(tmp_path, [1] * len(lengths), lengths)) as video:
        assert files._may_be_joined(video) == (len(lengths) > 1)


@pytest.mark.parametrize("suffix", ["mkv", "mp4"])
def test_the_last_picture_stays_up_while_the_sound_goes_on(tmp_path, suffix):
    path = write_clip(tmp_path / f"a.{suffix}", seconds=3, sound="aac", sound_seconds=12, beep=11)
    assert probe(path).duration == pytest.approx(12, abs=0.05)
    assert numbers_at(path, [11.5]) == [29]
    assert len(segment_features(path, default_spec([12], "quick", fps=1))) >= 11
    (copy,) = export([item(path=path)], tmp_path / "out.mp4")
    assert beep_in(copy) == pytest.approx((11, 11.5), abs=0.05)


def test_loading_says_what_it_decided_about_the_length(tmp_path):
    joined(tmp_path, (1, 1), (4, 3))
    write_clip(tmp_path / "screen.mkv", seconds=3, sound="aac", sound_seconds=6)
    (tmp_path / "groundTruth").mkdir()
    (tmp_path / "groundTruth" / "screen.txt").write_text("cut\n" * 10 + "mix\n" * 20)
    task = sf.load_task(tmp_path, backbone="quick")
    assert [round(video.duration) for video in task.videos] == [7, 6]
    assert [step.end for step in task.video("screen").steps] == pytest.approx([1, 3])
    notes = " ".join(task.notes)
    assert "joined.mts (joined at 0:04.0)" in notes and "screen.mkv (from 0:03.0)" in notes
