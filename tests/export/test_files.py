import errno
import os
import zipfile

import pytest

import supfl_core as sf
from supfl_core.base.errors import InputError, StorageError
from supfl_core.export import FORMATS, Item, export, export_archive, format_of
from tests.export.summaries import OF_ANY_SUMMARY, item
from tests.video.clips import write_clip


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    return write_clip(tmp_path_factory.mktemp("videos") / "clip.mp4", seconds=12)


def test_the_name_tells_the_format():
    names = {"a.MP4": "mp4", "a.reel.mp4": "reel", "reel.mp4": "reel", "showreel.mp4": "mp4"}
    assert all(format_of(name) is FORMATS[key] for name, key in names.items())
    assert format_of("a.mp4", "reel") is FORMATS["reel"]
    with pytest.raises(InputError, match=r"\.vtt"):
        format_of("a.docx")
    with pytest.raises(InputError, match="storyboard"):
        format_of("a.csv", "word")


def test_each_video_gets_its_own_file_inside_the_folder(tmp_path):
    items = [item("../up"), item("Up"), item("a b"), item("a_b")]
    paths = export(items, tmp_path / "new" / "v1.0.vtt")
    names = ["v1.0-up.vtt", "v1.0-Up-2.vtt", "v1.0-a_b.vtt", "v1.0-a_b-2.vtt"]
    assert paths == [tmp_path / "new" / name for name in names]
    assert set(tmp_path.rglob("*.vtt")) == set(paths)
    assert export([item("one")], tmp_path, format="chapters") == [tmp_path / "one.txt"]


@pytest.mark.parametrize("key", OF_ANY_SUMMARY)
def test_every_format_gives_one_file_to_download(tmp_path, clip, key):
    kind, reports = FORMATS[key], []
    one = export_archive([item("a", clip)], tmp_path, key)
    many = export_archive(
        [item("a", clip), item("b", clip)],
        tmp_path,
        key,
        title="Tea time",
        progress=lambda done, total, _: reports.append(done / total),
    )
    assert set(tmp_path.iterdir()) == {one, many}
    assert one.name == f"a{kind.suffix}"
    assert reports == sorted(reports) and reports[-1] == 1
    if kind.holds_many:
        assert many.name == f"Tea_time{kind.suffix}"
    else:
        with zipfile.ZipFile(many) as archive:
            assert archive.namelist() == [f"a{kind.suffix}", f"b{kind.suffix}"]
            assert archive.getinfo(one.name).file_size == one.stat().st_size


@pytest.mark.parametrize("key", OF_ANY_SUMMARY)
def test_a_failed_write_leaves_the_old_file(tmp_path, clip, monkeypatch, key):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    path = tmp_path / f"out{FORMATS[key].suffix}"
    path.write_text("before")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(StorageError, match="No space left"):
        export([item(path=clip)], path, format=key, force=True)
    assert list(tmp_path.iterdir()) == [path] and path.read_text() == "before"


def test_a_recording_is_never_overwritten(tmp_path, clip):
    before = clip.read_bytes()
    (tmp_path / "link.mp4").symlink_to(clip)
    for path, key in [
        (clip, None),
        (clip, "csv"),
        (clip.parent, "mp4"),
        (tmp_path / "link.mp4", None),
    ]:
        with pytest.raises(InputError, match="was read from"):
            export([item("clip", clip)], path, format=key)
    with pytest.raises(InputError, match="not an earlier output"):
        export([item(path=clip)], write_clip(tmp_path / "other.mp4"))
    assert clip.read_bytes() == before
    for _ in range(2):
        assert export([item(path=clip)], tmp_path / "out.mp4") == [tmp_path / "out.mp4"]


def test_what_cannot_be_exported_is_refused_before_any_file_is_written(tmp_path, clip):
    with pytest.raises(InputError, match="'b' has only features"):
        export([item("a", clip), item("b")], tmp_path / "out.mp4")
    with pytest.raises(InputError, match="nothing to export"):
        export([], tmp_path / "out.csv")
    assert not list(tmp_path.iterdir())


def test_an_array_in_place_of_a_video_is_refused():
    video = sf.load_task("demo").videos[0]
    with pytest.raises(InputError, match="Expected one Video"):
        Item(video.features, sf.make_method("even").summarize(video, k=3))


@pytest.mark.parametrize("name", ["out.mp4", "out.reel.mp4"])
def test_a_file_that_is_saved_while_its_video_is_encoded_is_kept(name, tmp_path):
    video = sf.load_task("demo").videos[0]
    item, path = Item(video, sf.make_method("even").summarize(video, k=2)), tmp_path / "to" / name
    with pytest.raises(sf.InputError, match="not an earlier output"):
        export([item], path, progress=lambda *_: path.write_text("mine"))
    assert [(file.name, file.read_text()) for file in path.parent.iterdir()] == [(name, "mine")]
