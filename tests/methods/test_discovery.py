import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import supfl_core as sf
from tests.cli.test_main_commands import supfl
from tests.procedure.scripted import scripted

SCRIPTS = ["abbcd", "aabcd", "abccd", "acbd", "abcdd", "abd"]
VIDEOS = scripted(*SCRIPTS)
STORED_ON = scripted(*["abcde"] * 3)


@pytest.fixture(scope="module")
def found():
    return sf.discover_steps(VIDEOS, 4, order="abcd")


def script(method, video):
    """The name of the step in every tenth second, as `scripted` takes it."""
    steps = method.summarize(video).steps
    times = np.arange(5, video.duration, 10)
    return "".join(next((s.name for s in steps if s.start < t < s.end), "_") for t in times)


def test_the_steps_are_found_and_take_the_proposed_names(found):
    assert [script(found, video) for video in VIDEOS] == SCRIPTS
    assert script(found, scripted("aacbbbd")[0]) == "aacbbbd"
    assert found.proposed == ("a", "b", "c", "d")
    assert sf.discover_steps(VIDEOS, 3, order="abcd").steps == ("Step 1", "Step 2", "Step 3")
    assert 3 <= sf.suggest_steps(VIDEOS) <= 5


def test_edits_reach_every_summary_and_the_saved_model(found, tmp_path):
    edited = found.renamed("a", "A").renamed("b", "b").merged("c", "b").dropped("d")
    edited = sf.load_method(edited.save(tmp_path / "model.supfl"))
    assert (edited.steps, edited.proposed) == (("A", "b"), ())
    summary = edited.summarize(VIDEOS[0])
    assert [(s.name, s.start, s.end) for s in summary.steps] == [("A", 0, 10), ("b", 10, 40)]
    assert [(c.name, c.end) for c in summary.chapters] == [("A", 10), ("b", 50)]
    at_four = [step.name for step in edited.summarize(VIDEOS[0], k=4).steps]
    assert len(at_four) == 4 and set(at_four) == {"A", "b"}
    assert script(edited.split("b", VIDEOS).renamed("Step 3", "c"), VIDEOS[0]) == "Abbc_"
    assert script(found, VIDEOS[0]) == SCRIPTS[0]


def test_a_step_that_holds_two_is_split():
    few = sf.discover_steps(VIDEOS, 3)
    (double,) = {s.name for s in few.summarize(VIDEOS[3]).steps if s.end - s.start > 15}
    mended = few.split(double, VIDEOS)
    for step, name in zip(mended.steps, "abcd", strict=True):
        mended = mended.renamed(step, name)
    assert [script(mended, video) for video in VIDEOS] == SCRIPTS


def test_a_proposal_gives_way_and_a_given_name_does_not(found):
    assert found.renamed("a", "b").steps == ("b", "Step 2", "c", "d")
    with pytest.raises(sf.InputError, match="merge them"):
        found.renamed("a", "Cut").renamed("b", "cut")
    with pytest.raises(sf.InputError, match="no step 'z'"):
        found.dropped("z")


def test_only_a_name_that_a_person_gave_counts_as_one():
    found = sf.discover_steps(VIDEOS, 4).merged("Step 2", "Step 1").renamed("Step 3", "Step 9")
    steps = found.summarize(VIDEOS[0]).steps
    assert [(step.name, step.naming) for step in steps] == [
        ("Step 1", "numbered"),
        ("Step 9", "named"),
        ("Step 4", "numbered"),
    ]


def test_it_answers_to_k_and_lam_like_any_method_and_leaves_no_idle_time(found):
    own = found.summarize(VIDEOS[0])
    assert not own.idle
    assert found.summarize(VIDEOS[0], k=own.k).steps == own.steps
    assert found.summarize(VIDEOS[0], lam=found.lam).steps == own.steps
    assert [found.summarize(VIDEOS[0], k=k).k for k in (1, 2, 7)] == [1, 2, 7]
    assert found.summarize(VIDEOS[0], lam=100 * found.lam).k == 1


def test_fitting_finds_as_many_steps_as_are_marked():
    marks = tuple(sf.Mark(time) for time in (5, 15, 25, 35))
    method = sf.discover_steps(VIDEOS, 2).fit([replace(video, marks=marks) for video in VIDEOS])
    named = method.with_names(dict(zip(method.steps, "abcd", strict=True)))
    assert [script(named, video) for video in VIDEOS] == SCRIPTS


def test_a_stored_model_keeps_the_edits_that_the_last_release_made():
    method = sf.load_method(Path(__file__).parents[1] / "fixtures/v2/models/edited.supfl")
    assert (method.steps, method.proposed) == (("A", "Step 2", "c"), ("c",))
    steps = [(s.name, s.naming, s.start, s.end) for s in method.summarize(STORED_ON[0]).steps]
    assert steps == [
        ("A", "named", 0, 10),
        ("Step 2", "numbered", 10, 20),
        ("c", "numbered", 20, 40),
    ]


def test_a_least_length_and_a_fixed_order(found):
    assert all(s.end - s.start >= 15 for s in found.summarize(VIDEOS[0], min_length=15).steps)
    ordered = found.summarize(replace(VIDEOS[0], order=("x", "y")))
    assert [step.name for step in ordered.steps] == ["x", "y"]
    one_known = replace(scripted("abcd")[0], order=("a", "x", "y", "z"))
    assert script(found, one_known) == "axyz"


@pytest.mark.parametrize("shape", [(1, 1), (3, 2), (40, 5)])
def test_tiny_and_constant_videos(shape):
    videos = sf.Task.from_arrays({"a": np.ones(shape)}, fps=1).videos
    assert sf.discover_steps(videos, 5).summarize(videos[0]).steps


def test_confirmed_names_become_marks_and_no_marks_are_replaced(found, tmp_path):
    task, workspace = sf.Task("t", VIDEOS), sf.Workspace(tmp_path)
    assert sf.keep_as_marks(task, found.renamed("b", "b"), VIDEOS[:1], workspace) == ["v0"]
    assert sf.keep_as_marks(task, found, VIDEOS[:2], workspace) == ["v1"]
    marks = sf.with_marks(task, workspace).videos[0].marks
    assert [(mark.time, mark.name) for mark in marks] == [(5, ""), (20, "b"), (35, ""), (45, "")]


def test_from_a_folder_without_labels_to_a_report(tmp_path):
    (tmp_path / "features").mkdir()
    for video in VIDEOS:
        np.save(tmp_path / "features" / f"{video.name}.npy", video.features)
    (tmp_path / "task.toml").write_text("fps = 1")
    (tmp_path / "order.txt").write_text("wash\ncut\nmix\nserve\n")
    model = tmp_path / "model.supfl"
    assert "proposal" in supfl("train", tmp_path, "--steps", 4, "--out", model).stderr
    steps = json.loads(supfl("report", tmp_path, "--model", model, "--json").stdout)["steps"]
    assert [(s["name"], s["runs"]) for s in steps] == [
        ("wash", 6),
        ("cut", 6),
        ("mix", 5),
        ("serve", 6),
    ]
