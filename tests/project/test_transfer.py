import zipfile
from pathlib import Path

import pytest

import supfl_core as sf
from supfl_core.marking import Add, Undo, lost_marks, reattach
from supfl_core.project.opening import keep_options, kept_options
from supfl_core.project.project import Project
from tests.marking.folders import mark, marked, record, recordings

FIXTURE = Path(__file__).parents[1] / "fixtures/v2/work.zip"


@pytest.fixture
def download(tmp_path):
    """The work of another computer: "a" and "b" finished, "c" begun, a model and a choice."""
    workspace, folder = sf.Workspace(tmp_path / "their home"), recordings(tmp_path / "theirs")
    store = mark(folder, workspace, a=1, b=2)
    store.apply("c", Add({"x": sf.Mark(3.0)}))
    Project(store.task, workspace).add_model(sf.make_method("even"), "mine")
    keep_options(folder, None, workspace, {"stride_frames": 1})
    (tmp_path / "work.zip").write_bytes(sf.pack_work(store.task, workspace))
    return tmp_path / "work.zip"


@pytest.fixture
def ours(tmp_path):
    """The same recordings under other names."""
    return recordings(tmp_path / "ours", "xyz")


def stored(home):
    files = (path for path in home.glob("tasks/*/*/[!.]*") if path.is_file())
    return {path: path.read_bytes() for path in files}


def test_all_work_arrives_once(download, ours, home, tmp_path):
    task, workspace = sf.load_task(ours), sf.Workspace.default()
    assert str(sf.load_work(task, download)) == "Added the marks of 3 videos, and 1 model."
    assert marked(ours) == {"x": 1, "y": 2}
    assert sf.MarkStore(task).sheet("z").marks == (sf.Mark(3.0),)
    assert Project(task).cautions(Project(task).model, sf.with_marks(task)) == []
    assert kept_options(ours, None, workspace) == {"stride_frames": 1}
    before = stored(home)
    assert "here already" in str(sf.load_work(task, download)) and stored(home) == before
    with zipfile.ZipFile(download) as archive:
        assert not any(str(tmp_path).encode() in archive.read(name) for name in archive.namelist())


def test_neither_side_loses_anything(download, ours):
    (ours / "features/y.npy").unlink()
    store, workspace = mark(ours, x=9), sf.Workspace.default()
    Project(store.task, workspace).add_model(sf.make_method("uniform"), "mine")
    transfer = sf.load_work(store.task, download)
    assert (transfer.videos, transfer.kept_aside, transfer.models) == (
        ("z",),
        ("a", "b"),
        ("mine-2",),
    )
    assert not sf.load_work(store.task, download).kept_aside
    assert marked(ours) == {"x": 9}
    assert Project(store.task, workspace).models["mine.supfl"].read().name == "uniform"
    reattach(store, lost_marks(store)[0], "x")
    record(ours, "late", 1)
    assert marked(ours) == {"late": 2, "x": 1}


def rewritten(path, change):
    with zipfile.ZipFile(path) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in files.items():
            archive.writestr(*change(name, content))
    return path


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda name, data: (name, data[:-9] if name.endswith(".supfl") else data), "damaged"),
        (lambda name, data: (name, data[:-9] if name.startswith("marks/c") else data), "damaged"),
        (lambda name, data: (name, b"[]" if name == "recordings.json" else data), "not a SupFL"),
        (
            lambda name, data: (name, data.replace(b'work", "version": 2', b'work", "version": 9')),
            "newer",
        ),
        (lambda name, data: (name, data.replace(b'frames": 1}', b'frames": "x"}')), "damaged"),
        (lambda name, data: (f"inner/{name}", data), "not a download of a task's work"),
    ],
)
def test_a_bad_file_adds_nothing(download, ours, home, change, cause):
    with pytest.raises(sf.SupFLError, match=cause) as error:
        sf.load_work(sf.load_task(ours), rewritten(download, change))
    assert "work.zip" in str(error.value) and not stored(home)


def test_work_that_does_not_fit_adds_nothing(download, ours, home, tmp_path):
    with pytest.raises(sf.InputError, match="other recordings"):
        sf.load_work(sf.load_task(recordings(tmp_path / "salad", "pq", seed=10)), download)
    assert not stored(home)


def test_a_stored_download_loads(ours):
    """It has one file of each format that work is kept in, and pins how content keys are made."""
    task, workspace = sf.load_task(ours), sf.Workspace.default()
    sf.load_work(task, FIXTURE)
    video = sf.with_marks(task).video("x")
    assert (video.marks, video.marks_at) == ((sf.Mark(1, "fill"),), "start")
    assert (video.idle, video.marked_until) == (((4, 9),), 9)
    assert sf.MarkStore(task).steps().labels == {"whisk": "stir"}
    assert not sf.MarkStore(task).apply("x", Undo()).finished
    model = Project(task, workspace).models["mine.supfl"]
    assert Project(task).cautions(model, sf.with_marks(task)) == [
        "stopped early",
        "older than the marks",
    ]
