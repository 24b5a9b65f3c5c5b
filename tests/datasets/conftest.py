import shutil

import pytest

from tests.datasets.folders import write
from tests.video.clips import write_clip


@pytest.fixture(scope="module")
def clips(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clips")
    write_clip(folder / "a.mp4", seconds=10)
    write_clip(folder / "b.MOV", seconds=3)
    return folder


@pytest.fixture
def folder(clips, tmp_path):
    shutil.copytree(clips, tmp_path / "videos")
    return write(tmp_path, {"task.toml": 'backbone = "quick"\nfps = 2'})
