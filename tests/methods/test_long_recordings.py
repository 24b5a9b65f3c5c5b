"""Recordings of more segments than a matrix of distances can hold."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import supfl_core as sf
from supfl_core.base.annotations import Mark
from supfl_core.base.limits import MAX_RECORDING_SEGMENTS, MAX_SEGMENTS
from supfl_core.system.bundled import DEMO_MODEL

RELEASED = Path(__file__).parents[1] / "fixtures/v1/models"
EDGES = [0, 9000, 9010, 15_000, MAX_SEGMENTS + 1]


def video_of(features):
    return sf.Task.from_arrays({"day": features}, fps=1, segment_frames=1, stride_frames=1).videos[
        0
    ]


def repeated(rows):
    return video_of(rows[np.arange(MAX_SEGMENTS + 1) % len(rows)])


@pytest.fixture(scope="module")
def day():
    noise = np.random.default_rng(0).normal(0, 0.05, (EDGES[-1], 4))
    return video_of(np.repeat(np.eye(4) * [1, 9, 1, 1], np.diff(EDGES), axis=0) + noise)


def test_chapters_keep_a_short_step_unless_told_not_to(day):
    method = sf.make_method("chapters")
    summary = method.summarize(day, k=4)
    assert [chapter.start for chapter in summary.chapters] == EDGES[:-1]
    assert method.summarize(day, lam=summary.lam).chapters == summary.chapters
    assert method.summarize(day).k == 3
    chapters = method.summarize(day, k=4, min_length=60).chapters
    assert len(chapters) == 4
    assert min(chapter.end - chapter.start for chapter in chapters) >= 60


def test_a_model_finds_the_steps_of_every_run():
    method, run = sf.load_method(DEMO_MODEL), sf.load_task("demo").videos[0]
    day = repeated(run.features)
    names = run.labels[np.arange(day.n_segments) % run.n_segments]
    steps = method.summarize(day).steps
    assert len(steps) == pytest.approx(len(run.steps) * day.n_segments / run.n_segments, rel=0.2)
    assert np.mean([step.name == names[step.representative] for step in steps]) > 0.8
    steps = method.summarize(day, min_length=1000).steps
    assert min(step.end - step.start for step in steps) >= 1000


def test_a_released_model_summarizes():
    method = sf.load_method(RELEASED / "supfl-time.supfl")
    day = repeated(np.load(RELEASED / "frames.npy").reshape(-1, method.n_features))
    assert method.summarize(day).chapters[-1].end == day.duration
    assert method.summarize(day, k=30).k == 30


def test_what_needs_the_matrix_is_refused(day):
    marked = replace(day, marks=(Mark(5.0, "a"), Mark(19_000.0, "b")))
    for refused in (
        lambda: sf.make_method("ufl").summarize(day),
        lambda: sf.make_method("chapters").problem(day).D,
        lambda: sf.make_method("supfl-time").fit([marked]),
    ):
        with pytest.raises(sf.LimitError, match=r"20,001 segments.*supfl-time and chapters"):
            refused()
    with pytest.raises(sf.LimitError, match="the limit is 200,000"):
        video_of(np.zeros((MAX_RECORDING_SEGMENTS + 1, 1)))
