"""Models that version 1 of the format wrote, with the answers they gave. Never rewrite them."""

import json
from pathlib import Path

import numpy as np
import pytest

import supfl_core as sf
from supfl_core.project.jobs import Job

FIXTURES = Path(__file__).parents[1] / "fixtures" / "v1"
ANSWERS = json.loads((FIXTURES / "models" / "answers.json").read_text())


@pytest.mark.parametrize("name", ANSWERS)
def test_a_model_opens_and_picks_as_it_did(name):
    frames = np.load(FIXTURES / "models" / "frames.npy")
    video = sf.Task.from_arrays({"v": frames}, fps=1).videos[0]
    method = sf.load_method(FIXTURES / "models" / f"{name}.supfl")
    summary = method.summarize(video, k=4)
    assert method.name == name
    # Version 1 picked in `supfl-time` before it named. The decoder does both at once.
    within = 1 if name == "supfl-time" else 0
    np.testing.assert_allclose(summary.representatives, ANSWERS[name]["representatives"], 0, within)
    assert [chapter.name for chapter in summary.chapters] == ANSWERS[name]["names"]
    np.testing.assert_allclose(method.embed(video)[0], ANSWERS[name]["first_row"], atol=1e-4)


def test_the_default_method_names_the_steps_that_it_did_with_no_k():
    video = sf.Task.from_arrays({"v": np.load(FIXTURES / "models" / "frames.npy")}, fps=1).videos[0]
    steps = sf.load_method(FIXTURES / "models" / "supfl-time.supfl").summarize(video).steps
    assert [step.name for step in steps] == ["crack", "whisk", "pour", "flip"]
    np.testing.assert_allclose([step.end for step in steps], [10, 24, 34, 44], atol=1)
    assert {step.confidence for step in steps} == {None}


@pytest.mark.parametrize("file", ["v1/models/supfl-time", "v2/models/from-version-1"])
def test_it_keeps_its_steps_at_an_uneven_pace_also_when_saved_again(file, tmp_path):
    method = sf.load_method(FIXTURES.parent / f"{file}.supfl")
    method = sf.load_method(method.save(tmp_path / "again.supfl"))
    frames = np.load(FIXTURES / "models" / "frames.npy")
    for seed, steps in enumerate(json.loads((FIXTURES / "models" / "uneven.json").read_text())):
        rng = np.random.default_rng(seed)
        rows = frames.repeat(rng.geometric(0.4, len(frames) // 4 + 1).repeat(4)[: len(frames)], 0)
        video = sf.Task.from_arrays({"v": rows + rng.normal(0, 0.5, rows.shape)}, fps=1).videos[0]
        assert [[x.name, x.start, x.end] for x in method.summarize(video).steps] == steps
    edited = method.with_names({"crack": None, "pour": "tip"}).summarize(video)
    assert [step.name for step in edited.steps] == ["whisk", "tip", "flip"]


def test_a_finished_job_opens():
    job = Job(FIXTURES / "job")
    assert (job.status().state, job.status().result) == ("done", "supfl-time.supfl")
    assert job.arguments["method"] == "supfl-time"
