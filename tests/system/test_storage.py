import errno
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import supfl_core as sf
from supfl_core.system import storage
from supfl_core.system.storage import read_document, write_atomically, write_document
from tests.toy import toy_task

DIES_WHILE_WRITING = """
import os, signal, sys
from supfl_core.system.storage import atomic_path
with atomic_path(sys.argv[1]) as draft:
    draft.write_text("half of the new")
    os.kill(os.getpid(), signal.SIGKILL)
"""


@pytest.fixture
def full_disk(monkeypatch):
    def refuse(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    return lambda: monkeypatch.setattr(os, "fsync", refuse)


def test_a_kill_in_the_middle_of_a_write_leaves_the_old_file(tmp_path):
    path = write_atomically(tmp_path / "model.supfl", "old")
    assert subprocess.run([sys.executable, "-c", DIES_WHILE_WRITING, path]).returncode == -9
    assert path.read_text() == "old"
    assert list(tmp_path.glob("[!.]*")) == [path]


def test_a_full_disk_is_named_and_leaves_the_old_model(tmp_path, full_disk):
    path = sf.make_method("even", seed=1).save(tmp_path / "m.supfl")
    full_disk()
    with pytest.raises(sf.StorageError, match="No space left"):
        sf.make_method("even", seed=2).save(path)
    assert sf.load_method(path).seed == 1
    assert list(tmp_path.iterdir()) == [path]


def test_a_cache_damaged_anywhere_counts_as_absent_or_is_still_right():
    workspace, right = sf.Workspace.default(), np.arange(6.0)
    workspace.cache.write("kind", "key", right)
    path = workspace.cache.path("kind", "key", ".npz")
    whole = path.read_bytes()
    flipped = (whole[:i] + bytes([whole[i] ^ 0x55]) + whole[i + 1 :] for i in range(len(whole)))
    for damaged in (b"", whole[:100], *flipped):
        path.write_bytes(damaged)
        read = workspace.cache.read("kind", "key")
        assert read is None or read.tolist() == right.tolist()
    path.write_bytes(whole)
    assert workspace.cache.read("kind", "key").tolist() == right.tolist()


def test_documents_of_a_newer_version_or_another_kind_are_refused(tmp_path):
    path = write_document(tmp_path / "a.json", "marks", 2, {})
    with pytest.raises(sf.FormatError, match="version 2, from a newer SupFL"):
        read_document(path, "marks", 1)
    with pytest.raises(sf.FormatError, match="not a SupFL job file"):
        read_document(path, "job", 2)


def test_visitors_share_caches_and_nothing_else():
    one, other = (sf.Workspace.default().for_visitor(key) for key in ("a", "b"))
    task = toy_task(1)
    assert one.cache.path("k", "x") == other.cache.path("k", "x")
    for place in (lambda w: w.work(task).folder, lambda w: w.models(task), lambda w: w.jobs):
        assert not place(one).is_relative_to(other.own)
    with pytest.raises(sf.InputError):
        one.for_visitor("../b")


@pytest.mark.parametrize("action", ["replace", "read_bytes"])
def test_on_windows_a_file_that_is_in_use_is_waited_for(tmp_path, monkeypatch, action):
    path, real = write_document(tmp_path / "a.json", "job", 1, {"n": 1}), getattr(Path, action)

    def in_use(*arguments):
        if next(refusals, False):
            raise PermissionError(errno.EACCES, "Access is denied")
        return real(*arguments)

    monkeypatch.setattr(storage, "_WINDOWS", True)
    monkeypatch.setattr(storage, "_PAUSES", (0, 0, 0))
    monkeypatch.setattr(Path, action, in_use)
    refusals = iter([True] * 3)
    assert read_document(write_document(path, "job", 1, {"n": 2}), "job", 1)["n"] == 2
    refusals = iter([True] * 4)
    with pytest.raises(sf.SupFLError, match="Access is denied"):
        read_document(write_document(path, "job", 1, {"n": 2}), "job", 1)
    assert list(tmp_path.iterdir()) == [path]
