from collections import Counter
from itertools import pairwise

import numpy as np
import pytest

from supfl_core.datasets import demo, load_task
from supfl_core.datasets.demo import build_demo, draw, write_script
from supfl_core.system.bundled import DEMO_FOLDER
from supfl_core.video import probe, ready_playable, segment_features
from supfl_core.video.decode import pictures_at


def test_the_bundled_demo_is_what_the_generator_draws():
    task = load_task("demo")
    assert len(task.videos) == 12 and "Synthetic" in task.credit
    for number, video in enumerate(task.videos, 1):
        script = write_script(number, seed=0)
        assert video.steps == script.steps
        assert probe(video.path).duration == video.duration == script.duration
        assert ready_playable(video.path) == video.path
        (picture,) = pictures_at(video.path, [5], (480, 270))
        assert np.abs(picture - draw(script, 5).astype(int)).mean() < 3
    assert sum(file.stat().st_size for file in DEMO_FOLDER.rglob("*.*")) < 4e6


def test_the_bundled_features_come_from_the_pixels():
    video = load_task("demo").videos[0]
    assert segment_features(video.path, video.spec) == pytest.approx(video.features, abs=0.02)


def test_the_procedure_varies():
    scripts = [write_script(number, seed=0) for number in range(1, 13)]
    orders = Counter(tuple(step.name for step in script.steps) for script in scripts)
    assert len(orders) >= 3 and {len(order) for order in orders} == {5, 6}
    assert any(b.start > a.end for script in scripts for a, b in pairwise(script.steps))
    assert write_script(1, seed=0) == scripts[0] != write_script(1, seed=1)


def test_building_writes_an_ordinary_task_folder(tmp_path, monkeypatch):
    monkeypatch.setattr(demo, "_FPS", 2)
    task = load_task(build_demo(tmp_path, seed=3, videos=1))
    (video,) = task.videos
    assert video.steps == write_script(1, seed=3).steps
    assert video.spec == demo.SPEC and video.features.shape[1] == 288
    assert (tmp_path / "task.toml").read_text() == (DEMO_FOLDER / "task.toml").read_text()
