"""Models that version 2 of the format wrote, with the answers they gave. Never rewrite them."""

import json
from pathlib import Path

import numpy as np
import pytest

import supfl_core as sf

FIXTURES = Path(__file__).parents[1] / "fixtures" / "v2" / "models"
ANSWERS = json.loads((FIXTURES / "answers.json").read_text())


@pytest.mark.parametrize("name", ANSWERS)
def test_a_model_opens_and_finds_the_steps_that_it_did(name):
    video = sf.Task.from_arrays({"v": np.load(FIXTURES / "frames.npy")}, fps=1).videos[0]
    summary = sf.load_method(FIXTURES / f"{name}.supfl").summarize(video)
    steps = [[s.name, s.start, s.end, s.confidence] for s in summary.steps]
    assert summary.familiar
    assert steps == [pytest.approx(step, abs=1e-3) for step in ANSWERS[name]]


@pytest.mark.parametrize("name", ANSWERS)
def test_a_model_still_notices_a_frozen_video_and_one_in_other_units(name):
    frames, method = np.load(FIXTURES / "frames.npy"), sf.load_method(FIXTURES / f"{name}.supfl")
    task = sf.Task.from_arrays({"frozen": 0 * frames + frames[9], "loud": 100 * frames}, fps=1)
    assert not any(method.summarize(video).familiar for video in task.videos)


def test_discovered_steps_keep_their_boundaries_where_those_are_hard_to_see():
    rng = np.random.default_rng(0)
    looks, frames = rng.normal(size=(5, 6)), {}
    for name in "abcdef":
        steps = np.repeat([*rng.permutation(4), 4], 2 * rng.integers(4, 25, 5))
        frames[name] = looks[steps] + rng.normal(0, 0.8, (len(steps), 6))
    method = sf.load_method(FIXTURES / "blurred.supfl")
    summaries = map(method.summarize, sf.Task.from_arrays(frames, fps=1).videos)
    ends = [[[step.name, step.end] for step in summary.steps] for summary in summaries]
    assert ends == json.loads((FIXTURES / "blurred.json").read_text())
