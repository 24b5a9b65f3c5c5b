import json
import os
import subprocess
import sys
import time
import zipfile

import numpy as np
import pytest
from typer.testing import CliRunner

import supfl_core as sf
from supfl_core.base.errors import InputError
from supfl_core.cli.main import app
from supfl_core.video import playable, thumbnails
from tests.video.clips import write_clip

ARRAY = np.zeros(25_000, np.float32)  # 100 kB.


@pytest.fixture
def workspace(tmp_path, monkeypatch):
    monkeypatch.setenv("SUPFL_HOME", str(tmp_path / "home"))
    return sf.Workspace.default()


def two_hours_pass(workspace):
    for path in workspace.cache.folder.rglob("*"):
        os.utime(path, (time.time(), path.stat().st_mtime - 7200))


def kept(workspace):
    return sorted(path.stem for path in workspace.cache.folder.glob("umap/*"))


def test_the_least_recently_used_goes_first(workspace, monkeypatch):
    monkeypatch.setenv("SUPFL_CACHE_GB", "0.00035")
    for key in "abc":
        workspace.cache.write("umap", key, ARRAY)
        two_hours_pass(workspace)
    workspace.cache.read("umap", "a")
    two_hours_pass(workspace)
    workspace.cache.write("umap", "d", ARRAY)
    assert kept(workspace) == ["a", "c", "d"]


def test_what_is_in_use_stays_even_past_the_limit(workspace, tmp_path, monkeypatch):
    monkeypatch.setenv("SUPFL_CACHE_GB", "0")
    with zipfile.ZipFile(tmp_path / "t.zip", "w") as archive, archive.open("a.npy", "w") as file:
        np.save(file, np.ones((80, 3)))
    task = sf.load_task(tmp_path / "t.zip")
    clip = write_clip(tmp_path / "clip.mkv", seconds=1)
    proxy = playable(clip)
    thumbnails(clip, [0])
    workspace.cache.write("umap", "a", ARRAY)
    assert proxy.exists() and kept(workspace) == ["a"]
    assert list(workspace.cache.folder.glob("thumbnails/*"))
    two_hours_pass(workspace)
    workspace.cache.write("umap", "b", ARRAY)
    assert not proxy.exists() and kept(workspace) == ["b"]
    assert not list(workspace.cache.folder.glob("thumbnails/*"))
    assert task.videos[0].features.shape[1] == 3


def test_the_command_shows_and_clears_the_cache_and_nothing_else(workspace):
    work = sf.make_method("even").save(workspace.root / "tasks" / "t" / "models" / "m.supfl")
    workspace.cache.write("umap", "ours", ARRAY)
    code = "import supfl_core as sf; sf.Workspace.default().cache.write('umap', 'ended', [0] * 99)"
    subprocess.run([sys.executable, "-c", code], check=True)
    (workspace.cache.folder / "umap" / "link").symlink_to(work.parent)
    shown = json.loads(CliRunner().invoke(app, ["cache", "--json"]).stdout)
    assert shown["bytes"] == sum(f.stat().st_size for f in workspace.root.glob("cache/umap/*.npz"))
    assert shown["limit"] == 20 * 10**9
    assert "of at most 20.0 GB" in CliRunner().invoke(app, ["cache", "--clear"]).stdout
    assert kept(workspace) == ["ours"] and work.exists()


def test_a_limit_that_is_no_number_is_named(workspace, monkeypatch):
    monkeypatch.setenv("SUPFL_CACHE_GB", "lots")
    with pytest.raises(InputError, match=r"SUPFL_CACHE_GB.*'lots'"):
        workspace.cache.write("umap", "a", ARRAY)
