"""Files that are past a limit, would run code, or would reach outside their folder."""

import os
import pickle
import tracemalloc
import zipfile

import h5py
import numpy as np
import pytest

from supfl_core.base import limits
from supfl_core.base.errors import FormatError, InputError, LimitError
from supfl_core.base.segments import FeatureSpec
from supfl_core.datasets import load_task, read_embeddings
from supfl_core.system.workspace import Workspace
from tests.datasets import hostile
from tests.datasets.folders import frames, load, task_folder, write


@pytest.mark.parametrize("case", hostile.CASES)
def test_a_claim_is_refused_on_listing_before_memory_is_taken(tmp_path, case):
    path = hostile.make(case, tmp_path)
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match=hostile.CASES[case][2]):
            load_task(path)
        assert tracemalloc.get_traced_memory()[1] < 100 * 2**20
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    "files", [{"marks.csv": "a,1\na,2\na,3"}, {"a.txt": "0:01 x\n0:02 y\n0:03 z"}]
)
def test_one_video_has_a_limit_on_steps_and_marks(tmp_path, monkeypatch, files):
    monkeypatch.setattr(limits, "MAX_STEPS", 2)
    with pytest.raises(LimitError, match="more than 2 steps and marks"):
        load(tmp_path, files)


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (str(self.path),)


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("a.npy", np.save),
        ("a.npz", np.savez),
        ("a.npy", lambda p, x: p.write_bytes(pickle.dumps(x))),
    ],
)
def test_a_pickle_is_never_loaded(tmp_path, name, save):
    save(tmp_path / name, np.array([[Trap(tmp_path / "ran")] * 2] * 3))
    with pytest.raises(FormatError):
        load_task(tmp_path).videos[0].features.sum()
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("kind", ["link", "storage", "virtual"])
def test_hdf5_cannot_point_to_another_file(tmp_path, kind):
    other = str(tmp_path / "other.h5")
    with h5py.File(other, "w") as file:
        file["x"] = frames(50)
    with h5py.File(write(tmp_path / "task", {}) / "a.h5", "w") as file:
        if kind == "link":
            file["x"] = h5py.ExternalLink(other, "x")
        elif kind == "storage":
            file.create_dataset("x", (50, 4), "u1", external=[(other, 0, 200)])
        else:
            layout = h5py.VirtualLayout((50, 4), "f4")
            layout[:] = h5py.VirtualSource(other, "x", (50, 4))
            file.create_virtual_dataset("x", layout)
    with pytest.raises(FormatError, match="points to another file"):
        load_task(tmp_path / "task")


@pytest.mark.parametrize("entity", ['"ha"', 'SYSTEM "task.toml"'])
@pytest.mark.parametrize("root", ["ANNOTATION_DOCUMENT", "MotionLabeling", "workbook"])
def test_xml_entities_are_not_expanded(tmp_path, root, entity):
    doctype = f"<!DOCTYPE x [<!ENTITY e {entity}>]>"
    if root == "workbook":
        hostile.workbook(tmp_path / "marks.xlsx", lambda xml: doctype.encode() + xml)
    else:
        write(tmp_path, {"a.xml": f"{doctype}<{root}>&e;</{root}>"})
    with pytest.raises(FormatError, match="declares XML entities"):
        load(tmp_path)


@pytest.mark.parametrize("name", ["../x.npy", "a/../../x.npy", "..\\x.npy", "C:/x.npy", "{}/x.npy"])
def test_an_archive_cannot_write_outside_its_folder(tmp_path, home, name):
    path = hostile.write_zip(tmp_path / "t.zip", {"a.npy": b"0", name.format(tmp_path): b"0"})
    with pytest.raises(FormatError, match="outside the archive's folder"):
        load_task(path)
    assert not [*tmp_path.rglob("*.npy"), *home.rglob("*.npy")]


def test_an_archive_cannot_hold_a_link(tmp_path):
    link = zipfile.ZipInfo("features")
    link.external_attr = 0o120777 << 16
    with pytest.raises(FormatError, match="symbolic link"):
        load_task(hostile.write_zip(tmp_path / "t.zip", {link: str(tmp_path)}))


@pytest.fixture
def served(tmp_path):
    """A root with one task, and a private task beside it."""
    task_folder(tmp_path / "root-private", {"steps.csv": "video,start,end,step\na,1,9,secret"})
    task_folder(tmp_path / "root/task")
    return tmp_path / "root"


@pytest.mark.parametrize("path", ["../root-private", "task/../../root-private", "../none", "link"])
def test_within_refuses_paths_outside_whether_or_not_they_exist(served, path):
    (served / "link").symlink_to(served.parent / "root-private")
    for read in (load_task, read_embeddings):
        with pytest.raises(InputError, match="leads outside"):
            read(served / path, within=[served])


@pytest.mark.parametrize("name", ["steps.csv", "features/b.npy", "task.toml"])
@pytest.mark.parametrize("opened", ["task", "task/features/a.npy", ""])
def test_within_refuses_links_that_lead_outside(served, name, opened):
    assert load_task(served / opened, within=served).videos
    (served / "task" / name).unlink(missing_ok=True)
    (served / "task" / name).symlink_to(served.parent / "root-private" / name)
    assert load_task(served / opened).videos
    with pytest.raises(InputError, match="leads outside"):
        load_task(served / opened, within=served)


def test_within_covers_weights_from_every_source(served):
    write(served / "clips", {"a.mp4": next(load_task("demo").path.glob("videos/*")).read_bytes()})
    (served / "hub").mkdir()
    (served / "hub/model.safetensors").symlink_to(served.parent / "root-private/task.toml")
    outside = str(served.parent / "root-private")
    model = FeatureSpec(backbone="c3d", weights=outside)
    for options in ({"weights": outside}, {"weights": served / "hub"}, {"spec": model}):
        with pytest.raises(InputError, match="leads outside"):
            load_task(served / "clips", within=served, **options)
    write(served / "clips", {"task.toml": 'weights = "../../root-private"'})
    with pytest.raises(InputError, match="leads outside"):
        load_task(served / "clips", within=served)


def test_within_allows_the_demo_and_archives_under_the_root(served):
    members = {"features/a.npy": (served / "task/features/a.npy").read_bytes()}
    assert load_task(hostile.write_zip(served / "t.zip", members), within=served).videos
    assert "Synthetic" in load_task("demo", within=served).credit


def test_pipes_and_loops_of_links_do_not_hang(tmp_path):
    task_folder(tmp_path)
    os.mkfifo(tmp_path / "steps.csv")
    (tmp_path / "features/again").symlink_to(tmp_path / "features")
    assert len(load_task(tmp_path).videos) == 2


def test_a_workspace_under_the_allowed_folder_stays_closed(tmp_path):
    workspace = Workspace(tmp_path / "home")
    uploads = task_folder(workspace.for_visitor("ann").uploads)
    for path in (tmp_path, uploads):
        with pytest.raises(InputError, match=r"no videos and no features|leads outside"):
            load_task(path, workspace=workspace, within=tmp_path)
    assert len(load_task(uploads, workspace=workspace, within=[tmp_path, uploads]).videos) == 2
