"""Every instance of a step, as clips or as one reel."""

import zipfile

import pytest

from supfl_core.base.errors import InputError
from supfl_core.export import export, export_archive
from supfl_core.video import probe
from tests.cli.test_main_commands import supfl
from tests.export.summaries import item
from tests.export.test_formats import chapters_in
from tests.video.clips import beep_in, shown, write_clip

CUTS = (0, 1, 2.5, 3)


@pytest.fixture(scope="module")
def items(tmp_path_factory):
    folder = tmp_path_factory.mktemp("videos")
    mute = write_clip(folder / "a.mp4", seconds=3, fps=10)
    loud = write_clip(folder / "b.mp4", seconds=3, fps=10, sound="aac", beep=1.5)
    return [
        item("a", mute, ("Mix", "cut", "Mix"), CUTS),
        item("none", mute, ("x", "y", "z"), CUTS),
        item("b", loud, ("cut", "Mix", "cut"), CUTS),
    ]


def test_each_instance_is_a_clip_of_its_own_frames(tmp_path, items):
    files = export(items, tmp_path / "new", format="clips", step="mix")
    assert [file.name for file in files] == ["a-mix-1.mp4", "a-mix-2.mp4", "b-mix-1.mp4"]
    frames = [[number for _, number in shown(file)] for file in files]
    assert frames == [[*range(10)], [*range(25, 30)], [*range(10, 25)]]
    with zipfile.ZipFile(export_archive(items[2:], tmp_path, "clips", step="Mix")) as archive:
        assert archive.namelist() == ["b-Mix-1.mp4"]
    files[1].write_text("Mine")
    with pytest.raises(InputError, match="not an earlier output"):
        export(items, tmp_path / "new", format="clips", step="mix")


def test_one_reel_has_the_instances_of_all_videos_with_their_sound(tmp_path, items):
    reel = export_archive(items, tmp_path, "reel", step="Mix")
    assert reel.name == "Mix.reel.mp4"
    assert [number for _, number in shown(reel)] == [*range(10), *range(25, 30), *range(10, 25)]
    times, names = chapters_in(reel)
    assert times == [0, 1, 1, 1.5, 1.5, 3] and [name[:4] for name in names] == ["a at"] * 2 + [
        "b at"
    ]
    assert beep_in(reel) == pytest.approx((2.0, 2.5), abs=0.05)


def test_a_reel_takes_videos_of_another_shape(tmp_path, items):
    upright = write_clip(tmp_path / "c.mp4", seconds=3, fps=10, size=(64, 128))
    (reel,) = export([items[0], item("c", upright, ("Mix",), CUTS)], tmp_path / "r.mp4", step="Mix")
    first, whole = probe(items[0].video.path), probe(reel)
    assert probe(upright).width == first.height != first.width
    assert (whole.width, whole.height, whole.duration) == (first.width, first.height, 2.5)


def test_a_step_that_is_lacking_unknown_or_useless_is_refused(tmp_path, items):
    for format, step, words in [
        ("clips", None, "--step"),
        ("clips", "fry", "They have Mix, cut"),
        ("csv", "Mix", "goes with"),
    ]:
        with pytest.raises(InputError, match=words):
            export(items, tmp_path, format=format, step=step)
    assert not list(tmp_path.iterdir())


def test_the_command_writes_clips_once(tmp_path):
    write_clip(tmp_path / "a.mp4", seconds=3)
    command = ("summarize", tmp_path / "a.mp4", "--backbone", "quick", "-k", 2, "--new")
    options = ("--format", "clips", "--step", "Chapter 2", "--out", tmp_path / "clips")
    assert "a-Chapter_2-1.mp4" in supfl(*command, *options).stderr
    assert "Wrote" not in supfl(*command, *options).stderr
