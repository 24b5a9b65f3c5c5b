"""Work follows the recordings, whatever becomes of their names and places."""

import hashlib
import os
import shutil
from pathlib import Path

import numpy as np
import pytest

import supfl_core as sf
from supfl_core.marking import Add, Clear, Finish, MarkStore, lost_marks, reattach
from supfl_core.project.opening import keep_options, kept_options
from supfl_core.project.project import Project
from supfl_core.system.bundled import DEMO_FOLDER
from supfl_core.system.work import CATALOGUE
from tests.marking.folders import mark, marked, record, recordings, work_notes

FIXTURES = Path(__file__).parents[1] / "fixtures"


@pytest.fixture
def folder(tmp_path):
    folder = recordings(tmp_path / "my eggs")
    mark(folder, a=1, b=2)
    return folder


def rename(folder, old, new):
    (folder / "features" / f"{old}.npy").rename(folder / "features" / f"{new}.npy")


def test_a_folder_is_renamed_moved_and_renamed_back(folder, tmp_path):
    workspace, open_all_along = sf.Workspace.default(), MarkStore(sf.load_task(folder))
    Project(open_all_along.task, workspace).add_model(sf.make_method("even"), "mine")
    keep_options(folder, None, workspace, {"tier": "kept"})
    (tmp_path / "deep").mkdir()
    moved = folder.rename(tmp_path / "deep" / "omelette")
    record(moved, "new", 9)
    (moved / "features" / "c.npy").unlink()

    assert kept_options(moved, None, workspace) == {"tier": "kept"}
    assert marked(moved, stride_frames=1) == {"a": 1, "b": 2}
    assert Project(sf.load_task(moved)).newest_saved().name == "mine.supfl"
    mark(moved, new=3)
    open_all_along.apply("b", Finish(False))
    assert marked(moved.rename(folder)) == {"a": 1, "new": 3}
    assert not work_notes(folder)


def files_in(home):
    return {path: path.read_bytes() for path in home.rglob("[!.]*") if path.is_file()}


def test_opening_writes_nothing(folder, tmp_path, home):
    before = files_in(home)
    rename(folder, "a", "z")
    for path in (folder.rename(tmp_path / "omelette"), recordings(tmp_path / "new", seed=10)):
        project = Project(sf.load_task(path))
        project.roles(project.marked()), project.notes, project.jobs("train")
        kept_options(path, None, project.workspace)
    assert files_in(home) == before


@pytest.mark.parametrize(("names", "seen"), [("a", {}), ("abc", {"a": 1, "b": 2})])
def test_a_copy_leaves_the_work_of_an_unplugged_drive_alone(folder, tmp_path, home, names, seen):
    before, copy = files_in(home), recordings(tmp_path / "copy", names)
    unplugged = folder.rename(tmp_path / ".away")
    assert marked(copy) == seen
    MarkStore(sf.load_task(copy)).apply("a", Clear())
    mark(copy, a=7)
    assert before.items() <= files_in(home).items()
    assert marked(unplugged.rename(folder)) == {"a": 1, "b": 2}
    assert marked(copy) == seen | {"a": 7}


def test_a_renamed_folder_keeps_its_work_when_another_takes_its_name(folder, tmp_path):
    renamed = folder.rename(tmp_path / "last year")
    assert marked(recordings(folder, seed=10)) == {}
    mark(folder, a=9)
    assert (marked(renamed), marked(folder)) == ({"a": 1, "b": 2}, {"a": 9})
    mark(renamed, c=3)
    assert (marked(renamed), marked(folder)) == ({"a": 1, "b": 2, "c": 3}, {"a": 9})


def test_work_follows_a_folder_from_drive_to_drive(folder, tmp_path):
    for time, name in enumerate(("second", "third"), 3):
        moved = shutil.copytree(folder, tmp_path / name)
        shutil.rmtree(folder)
        folder = moved
        MarkStore(sf.load_task(folder)).apply("c", Clear())
        mark(folder, c=time)
    moved = shutil.copytree(folder, tmp_path / "fourth")
    shutil.rmtree(folder)
    assert marked(moved) == {"a": 1, "b": 2, "c": 4}


def test_other_recordings_of_the_same_names_get_nothing(folder, tmp_path):
    shutil.rmtree(folder)
    others = recordings(tmp_path / "salad", seed=10)
    record(others, "c", 2)  # One video in common does not make it the same task.
    assert marked(others) == {}
    assert "my eggs" in work_notes(others)


def test_a_copy_is_offered_the_work_and_then_has_its_own(folder, tmp_path):
    copy = shutil.copytree(folder, tmp_path / "copy")
    assert marked(copy) == {} and str(folder) in work_notes(copy)
    assert sf.take_over(sf.load_task(copy)).videos == ("a", "b")
    mark(copy, c=3)
    assert (marked(folder), marked(copy)) == ({"a": 1, "b": 2}, {"a": 1, "b": 2, "c": 3})
    for either in (folder, copy):
        assert not Project(sf.load_task(either)).work.others()


def test_videos_are_renamed_and_swapped(folder):
    for old, new in [("a", "spare"), ("b", "a"), ("spare", "b"), ("c", "z")]:
        rename(folder, old, new)
    assert marked(folder) == {"a": 2, "b": 1}
    rename(folder, "a", "first")
    assert marked(folder / "features" / "first.npy") == {"first": 2}
    assert not work_notes(folder) and not work_notes(folder / "features" / "first.npy")


def test_marks_of_a_replaced_or_removed_video_are_named_and_come_back(folder):
    record(folder, "a", 7)
    (folder / "features" / "b.npy").unlink()
    assert marked(folder) == {}
    assert "a (another recording has this name now), b (no longer in" in work_notes(folder)
    mark(folder, a=9)
    recordings(folder)
    record(folder, "d", 7)
    assert marked(folder) == {"a": 1, "b": 2, "d": 9} and not work_notes(folder)


def test_lost_marks_can_be_given_to_a_video_and_its_own_are_kept(folder):
    record(folder, "a", 7)
    store = mark(folder, a=9)
    for expected in (1, 9):
        (lost,) = lost_marks(store)
        reattach(store, lost, "a")
        assert marked(folder)["a"] == expected


def test_a_video_file_decides_whatever_its_features_are(tmp_path):
    shutil.copytree(DEMO_FOLDER, tmp_path, dirs_exist_ok=True, ignore=lambda *_: ["steps.csv"])
    mark(tmp_path, **{"pancakes-01": 1, "pancakes-02": 2})
    shutil.copy(tmp_path / "videos/pancakes-03.mp4", tmp_path / "videos/pancakes-02.mp4")
    assert marked(tmp_path) == marked(tmp_path, backbone="quick", fps=1) == {"pancakes-01": 1}


def test_arrays_that_share_a_file(tmp_path):
    a, b, c = np.random.default_rng(0).normal(size=(3, 80, 3))
    (tmp_path / "task.toml").write_text("fps = 4\n")
    np.savez(tmp_path / "features.npz", a=a, b=b)
    mark(tmp_path, a=1, b=2)
    np.savez(tmp_path / "features.npz", z=a, b=c)
    assert marked(tmp_path) == {"z": 1}


def test_arrays_in_memory():
    a, b = np.random.default_rng(0).normal(size=(2, 80, 3))
    store = MarkStore(sf.Task.from_arrays({"a": a}, fps=4))
    store.apply("a", Add({"x": sf.Mark(1.0)}))
    store.apply("a", Finish())
    later = sf.with_marks(sf.Task.from_arrays({"a": b, "z": a}, fps=4, segment_frames=8))
    assert [video.name for video in later.annotated] == ["z"]


def test_a_damaged_record_is_kept_and_reported(folder):
    path = sf.Workspace.default().work(sf.load_task(folder)).folder / CATALOGUE.name
    path.write_text("{")
    assert marked(folder) == {"a": 1, "b": 2} and "is damaged" in work_notes(folder)
    assert path.read_text() == "{"


@pytest.fixture
def released(tmp_path, home):
    """A folder with work as the first release stored it: under a hash of its name and path."""
    folder = recordings(tmp_path / "my eggs")
    os.utime(folder, (1e9, 1e9))
    key = hashlib.sha256(f"{folder.name!r}\0{str(folder)!r}\0".encode()).hexdigest()
    shutil.copytree(FIXTURES / "v1/marking", home / f"tasks/my_eggs-{key[:10]}/marks")
    return folder


def test_released_work_follows_once_it_has_been_edited(released, tmp_path):
    assert marked(released) == {"a": 1.5}
    MarkStore(sf.load_task(released)).apply("b", Add({"x": sf.Mark(1.0)}))
    rename(released, "a", "z")
    (tmp_path / "deep").mkdir()
    assert marked(released.rename(tmp_path / "deep/other")) == {"z": 1.5}


def test_released_work_follows_a_folder_that_was_renamed_before(released, tmp_path):
    neighbour = recordings(tmp_path / "salad", seed=10)
    renamed = released.rename(tmp_path / "omelette")
    assert marked(neighbour) == {}
    assert marked(renamed) == {"a": 1.5}
    assert "pour" in MarkStore(sf.load_task(renamed)).step_names()


def test_released_work_is_only_offered_where_a_move_cannot_be_told(released, tmp_path):
    (tmp_path / "deep").mkdir()
    moved = released.rename(tmp_path / "deep/my eggs")
    assert marked(moved) == {} and "my_eggs" in work_notes(moved)
    sf.take_over(sf.load_task(moved))
    video = sf.with_marks(sf.load_task(moved)).video("a")
    assert (video.marks[0].time, video.marks_at) == (1.5, "start")
