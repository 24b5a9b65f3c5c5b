import io

import pytest

import supfl_core as sf
from supfl_core.base.errors import LimitError
from supfl_core.project.project import Project
from supfl_core.project.uploads import store_uploads
from supfl_core.system.bundled import DEMO_MODEL


def test_each_visitor_has_a_share_of_the_disk(monkeypatch):
    def upload(workspace, name):
        return store_uploads([(name, io.BytesIO(bytes(2**20)))], "task", workspace)

    monkeypatch.setattr("supfl_core.base.limits.MAX_VISITOR_BYTES", 2 * 2**20)
    owner = sf.Workspace.default()
    folder = upload(owner.for_visitor("ann"), "a.mp4")
    with pytest.raises(LimitError, match="the limit is 2 MiB"):
        upload(owner.for_visitor("ann"), "b.mp4")
    assert [(path.name, path.stat().st_size) for path in folder.iterdir()] == [("a.mp4", 2**20)]
    for workspace in (owner.for_visitor("bob"), owner, owner):
        upload(workspace, "b.mp4")


def test_a_file_of_work_counts_towards_a_visitors_share(monkeypatch, tmp_path):
    task, owner = sf.load_task("demo"), sf.Workspace.default()
    Project(task).add_model(sf.load_method(DEMO_MODEL))
    (file := tmp_path / "work.zip").write_bytes(sf.pack_work(task))
    monkeypatch.setattr("supfl_core.base.limits.MAX_VISITOR_BYTES", DEMO_MODEL.stat().st_size // 2)
    with pytest.raises(LimitError, match="your work here"):
        sf.load_work(task, file, owner.for_visitor("ann"))
    assert not list(owner.for_visitor("ann").own.rglob("*.supfl"))
    assert sf.load_work(task, file, sf.Workspace(tmp_path / "alone")).models
