"""Steps that are solved around a person's marks."""

from dataclasses import replace

import numpy as np
import pytest

import supfl_core as sf
from supfl_core.system.bundled import DEMO_MODEL


@pytest.fixture(scope="module")
def video():
    return sf.load_task("demo").videos[0]


@pytest.fixture(params=["demo", "chapters", "even"])
def method(request):
    return sf.load_method(DEMO_MODEL) if request.param == "demo" else sf.make_method(request.param)


def at(summary, time):
    return next((step for step in summary.steps if step.start <= time < step.end), None)


@pytest.mark.parametrize("exhaustive", [False, True])
@pytest.mark.parametrize("seed", range(5))
def test_every_mark_holds(method, video, seed, exhaustive):
    rng = np.random.default_rng(seed)
    times = [*rng.uniform(0, 14, 5), 7.01, 7.02]
    marks = [sf.Mark(time, str(rng.choice(["Fry", "whisk", "New"]))) for time in times]
    cut, whole = rng.uniform(1, 13), sf.Step("Pour milk", 19.03, 27.5)
    special = [sf.Mark(cut, "(boundary)"), sf.Mark(15.1, "(idle)"), sf.Mark(17.2, "(end of idle)")]
    summary = method.summarize(video, marks=[*marks, *special, whole], exhaustive=exhaustive)
    for mark in marks:
        step = at(summary, mark.time)
        assert (step.name.casefold(), step.source) == (mark.name.casefold(), "person")
    assert cut in [time for step in summary.steps for time in (step.start, step.end)]
    assert not any(step.start < 17.2 and step.end > 15.1 for step in summary.steps)
    assert (at(summary, 20).name, at(summary, 20).start, at(summary, 20).end) == tuple(
        vars(whole).values()
    )
    assert not exhaustive or len(summary.steps) == len(marks) + 1


@pytest.mark.parametrize("name", ["Pour milk", "A name that the model never saw"])
def test_a_mark_inside_a_step_renames_it_and_vouches_for_no_other(method, video, name):
    before = method.summarize(video)
    wrong = before.steps[-1]
    after = method.summarize(video, marks=[sf.Mark((wrong.start + wrong.end) / 2, name)])
    (mine,) = (step for step in after.steps if step.source == "person")
    assert mine.name == name and mine.end - mine.start > 0.6 * (wrong.end - wrong.start)
    assert [step.name for step in after.steps[:3]] == [step.name for step in before.steps[:3]]


def test_a_dropped_step_stays_away_beside_a_boundary(video):
    model = sf.load_method(DEMO_MODEL).with_names({"Whisk": None})
    steps = model.summarize(video, marks=[sf.Mark(3.0, "(boundary)")]).steps
    assert len(steps) >= 5 and "Whisk" not in [step.name for step in steps]


def test_a_boundary_at_either_end_changes_nothing(method, video):
    marks = [sf.Mark(time, "(boundary)") for time in (0, video.duration)]
    assert min(step.end - step.start for step in method.summarize(video, marks=marks).steps) > 0.1


def test_the_videos_own_marks_are_not_looked_at(method, video):
    marked = replace(video, marks=(sf.Mark(3, "New"),), boundaries=(1.0,))
    assert method.summarize(marked).steps == method.summarize(video).steps


def test_an_answer_takes_the_doubt_away(video):
    model = sf.load_method(DEMO_MODEL)
    worst = model.doubt(video).argmax()
    assert model.doubt(video, [sf.Mark(video.centres[worst], "Fry")])[worst] == 0


@pytest.mark.parametrize("marks", [[3.0], [sf.Mark(999, "Fry")], [sf.Mark(float("nan"), "Fry")]])
def test_bad_marks_are_refused(method, video, marks):
    with pytest.raises(sf.InputError, match=r"must be Marks|lasts"):
        method.summarize(video, marks=marks)


def test_a_summary_around_marks_reports_the_price_that_gave_it(video):
    model, marks = sf.load_method(DEMO_MODEL), [sf.Mark(3.0, "Fry")]
    prices = [model.summarize(video, lam=lam, marks=marks).lam for lam in (0, 5, None)]
    assert prices == [0, 5, model.lam]


def test_both_parts_of_a_whole_step_that_a_boundary_splits_are_the_persons(method, video):
    summary = method.summarize(video, marks=[sf.Step("Fry", 10, 20), sf.Mark(15, "(boundary)")])
    assert [step.start for step in summary.steps if step.source == "person"] == [10, 15]
