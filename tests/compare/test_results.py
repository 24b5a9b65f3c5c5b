"""The figures in the tables, against direct computation, SciPy and known scores."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

import supfl_core as sf
from supfl_core.compare.estimates import paired_difference
from supfl_core.compare.experiment import Experiment
from supfl_core.compare.results import finding
from tests.toy import toy_task

SWING = np.tile([1, -1], 4)


def f1(method, videos, seed=0, **settings):
    made = sf.make_method(method, seed, **settings)
    made.provenance = replace(made.provenance, n_features=12)
    return np.array([sf.score(video, made.summarize(video, k=4)).f1 for video in videos])


def test_mean_spread_and_difference_are_those_of_the_methods_run_by_hand(probe):
    task = toy_task(noise=2)
    results = Experiment(task, seeds=2, tuning=1, workers=1).benchmark(["probe", "uniform"])
    assert results.methods == ["uniform", "even", "ufl", "chapters", "probe"]
    tests = [[task.video(name) for name in fold.test] for fold in results.record.folds]
    trials = [f1("probe", videos, seed).mean() for videos in tests for seed in (0, 1)]
    gains = (f1("probe", task.videos) + f1("probe", task.videos, 1)) / 2 - f1("ufl", task.videos)
    found = results.row("probe").scores["f1"]
    assert found.mean == pytest.approx(np.mean(trials))
    assert found.spread == pytest.approx(np.std(trials, ddof=1))
    assert found.difference == pytest.approx(gains.mean())
    student = stats.ttest_1samp(gains, 0).confidence_interval()
    assert (found.low, found.high) == pytest.approx(student, abs=0.15 * np.ptp(student))
    back = results.versus("ufl", "probe")["f1"]
    assert (back.difference, back.low) == pytest.approx((-found.difference, -found.high))
    draws = [f1("uniform", task.videos, seed) for seed in range(20)]
    assert results.row("uniform").scores["f1"].mean == pytest.approx(np.mean(draws))
    assert results.row("ufl").scores["f1"].difference is None


def test_tasks_weigh_equally_in_the_average_and_may_share_a_name():
    small, large = toy_task(4, noise=2), toy_task(12, noise=2, seed=1)
    results = Experiment([small, large]).benchmark([])
    assert list(results.record.credits) == ["toy", "toy (2)"]
    means = {m: np.mean([f1(m, t.videos).mean() for t in (small, large)]) for m in ("even", "ufl")}
    found = results.row("even").scores["f1"]
    assert found.mean == pytest.approx(means["even"])
    assert found.low < found.difference == pytest.approx(means["even"] - means["ufl"])
    assert results.tables()[0].header[:4] == ["Method", "toy", "toy (2)", "Average F1@50"]


@pytest.mark.parametrize("sizes", [(4,), (10,), (5, 20)])
def test_the_interval_covers_the_truth_as_often_as_it_says(sizes, monkeypatch):
    monkeypatch.setattr("supfl_core.compare.estimates._RESAMPLES", 500)
    rng = np.random.default_rng(0)
    intervals = [paired_difference([rng.normal(1, 3, n) for n in sizes]) for _ in range(600)]
    assert 0.92 < np.mean([low < 1 < high for _, low, high in intervals]) < 0.975


def test_too_few_videos_give_no_interval_and_no_claim():
    results = Experiment(toy_task(noise=3), fractions=(50, 10, 40)).benchmark([])
    found = results.row("chapters").scores["f1"]
    assert found.difference is not None
    assert (found.spread, found.low, found.high) == (None, None, None)
    assert "clear lead" not in finding(results, "f1")
    layout = sf.plots.differences(results).layout
    assert "interval" not in layout.xaxis.title.text and not layout.showlegend
    legend = results.tables()[0].notes[1]
    assert "±" not in legend and "Brackets" not in legend and "needs 4" in legend


@pytest.mark.parametrize(
    ("even", "chapters", "ending"),
    [
        (0.10 * SWING - 0.01, -0.5, "runner-up, even, but on these videos that could be chance."),
        (0.01 * SWING - 0.05, -0.5, "5.0 points above the runner-up, even, a clear lead."),
        (-0.01, 0.2 * SWING - 0.05, "its lead over chapters could be chance."),
        (0.1 * SWING - 0.0001, -0.5, "uniform and even tie for the highest F1, 70.0%."),
    ],
)
def test_a_lead_is_clear_only_over_every_rival(even, chapters, ending):
    results = Experiment(toy_task(8), workers=1).benchmark(["uniform"])
    behind = {"uniform": 0, "even": even, "chapters": chapters, "ufl": -0.6}
    names, outcomes = sorted(results.tested()), {}
    for cell in results.record.cells:
        scores = dict(zip(names, np.full(8, 0.7) + behind[cell.method], strict=True))
        test = {video: {"f1": scores[video]} for video in results.outcomes[cell.key].test}
        outcomes[cell.key] = replace(results.outcomes[cell.key], test=test)
    said = finding(replace(results, outcomes=outcomes), "f1")
    assert said.startswith("uniform") and "the highest F1, 70.0%" in said and said.endswith(ending)


def test_marks_alone_are_scored_under_their_own_name():
    task = toy_task()
    marked = [
        replace(v, steps=None, marks=tuple(sf.Mark(t) for t in v.centres[v.representatives]))
        for v in task.videos
    ]
    results = Experiment(replace(task, videos=tuple(marked))).benchmark([])
    by_hand = [sf.score_marks(v, sf.make_method("even").summarize(v, k=4)).mark_f1 for v in marked]
    row = results.as_json()["rows"][0]
    assert (row["method"], row["f1"], row["overlap_f1"]) == ("even", None, None)
    assert row["mark_f1"] == pytest.approx(np.mean(by_hand))
    assert results.tables()[0].header == ["Method", "Mark F1", "Less ufl's", "Supervision"]


@pytest.mark.parametrize(
    ("name", "known"),
    [
        ("salads-video-1", {"uniform": 59.0, "even": 72.7, "ufl": 78.2}),
        ("salads-video-2", {"uniform": 57.4, "even": 71.0, "ufl": 78.4}),
        ("salads-video-3", {"uniform": 59.6, "even": 71.4, "ufl": 78.7}),
        ("salads-sensors", {"uniform": 47.0, "even": 72.0, "ufl": 58.4}),
    ],
)
def test_the_untrained_methods_score_as_an_independent_implementation_did(data, name, known):
    results = Experiment(sf.load_task(data / name), workers=1).benchmark(["uniform"])
    found = {method: 100 * results.row(method).scores["f1"].mean for method in known}
    assert found == pytest.approx(known, abs=1.5)
    assert {fold.k for fold in results.record.folds} == {17}
