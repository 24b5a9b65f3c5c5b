"""Table 3 and Figures 1 to 3."""

from itertools import product

import numpy as np
import pytest

import supfl_core as sf
from supfl_core.compare.experiment import Experiment
from supfl_core.compare.results import finding
from supfl_core.plots import compare as plots
from tests.toy import toy_task

METHOD = "supfl-linear"
TASK = toy_task(noise=2.5)


@pytest.fixture
def experiment():
    settings = {METHOD: {"epochs": 3, "learning_rate": 0.05}}
    return Experiment(TASK, fractions=(50, 25, 25), settings=settings, tuning=1, workers=1)


def test_the_ablation_trains_with_each_of_the_seven_combinations(experiment):
    results = experiment.ablation(METHOD)
    kept = {
        row.method: tuple(row.trials[0].cell.settings[f"rho_{loss}"] > 0 for loss in losses)
        for row in results.rows[1:]
        for losses in [("medoid", "inter", "intra")]
    }
    assert set(kept.values()) == set(product((True, False), repeat=3)) - {(False,) * 3}
    assert kept["medoid + intra"] == (True, False, True)


def test_the_curve_is_the_test_score_of_each_epochs_weights(experiment):
    results = experiment.curves(METHOD)
    train, validation, test = TASK.split(fractions=(50, 25, 25))

    def mean_f1(method):
        return np.mean([sf.score(video, method.summarize(video, k=4)).f1 for video in test])

    by_hand = []
    method = sf.make_method(METHOD, epochs=3, learning_rate=0.05)
    method.fit(train, validation, on_epoch=lambda _: by_hand.append(mean_f1(method)))
    assert len(set(by_hand)) > 1
    line = plots.gain_curves(results).data[1]
    assert list(line.x) == [0, 1, 2, 3]
    assert line.y == pytest.approx(100 * (np.array(by_hand) - mean_f1(sf.make_method("ufl"))))
    assert set(plots.gain_curves(results).data[2].y) == {line.y[0]}
    change = f"{line.y[-1] - line.y[0]:+z.1f}".replace("-", "−")
    assert finding(results, "f1").endswith(f"training has changed that by {change}.")
    unwatched = experiment.benchmark(METHOD).row(METHOD)
    assert results.row(METHOD).scores == unwatched.scores


def test_the_curve_of_an_ensemble_starts_untrained_and_is_not_credited_with_its_start():
    options = {"fractions": (50, 25, 25), "settings": {"supfl-time": {"epochs": 3}}, "workers": 1}
    results = Experiment(TASK, **options).curves("supfl-time")
    curve = results.gains().query("score == 'f1'")
    assert list(curve.epoch) == [0, 1, 2, 3] and curve.gain.nunique() > 1
    start = f"{100 * curve.gain.iloc[0]:+z.1f}".replace("-", "−")
    assert f"before any training, supfl-time is {start} points" in finding(results, "f1")


def test_algorithm_one_and_the_ceiling_gain_where_a_linear_map_can_remove_the_noise():
    brief = {"supfl-time": {"epochs": 1}}
    task = sf.separable_task()
    results = Experiment(task, fractions=(55, 15, 30), settings=brief, workers=1).ceiling()
    assert results.methods == ["ufl", "supfl-linear", "lda", "chapters", "supfl-time"]
    assert min(results.row(name).scores["f1"].low for name in ("supfl-linear", "lda")) > 0.1
    assert finding(results, "f1").startswith("Here Algorithm 1 gains clearly.")
    assert "Synthetic" in results.render(".md")
    assert [row.supervision for row in results.rows] == [
        "none",
        "exact middles, no names",
        "every frame's label",
        "none",
        "true starts and ends",
    ]


def test_a_sweep_moves_one_setting_at_a_time(experiment):
    results = experiment.sweep(METHOD, {"lam": [8, 1], "rho_inter": [0.5]})
    settings = [row.trials[0].cell.settings for row in results.rows[1:]]
    assert [(s["lam"], s["rho_inter"]) for s in settings] == [(8, 0.1), (1, 0.1), (None, 0.5)]
    validation, test, *_ = plots.sweeps(results).data
    rows = [results.row("lam = 1"), results.row("lam = 8")]
    assert list(test.x) == [1, 8]
    assert test.y == pytest.approx([100 * row.scores["f1"].mean for row in rows])
    assert validation.y == pytest.approx([100 * row.validation["f1"] for row in rows])


@pytest.mark.parametrize("method", ["supfl-linear", "supfl-net", "supfl-time"])
def test_every_study_can_be_planned_for_each_supfl_method(experiment, method):
    swept = {name.split(" = ")[0] for name in experiment.plan("sweep", method).methods}
    assert swept >= {"ufl", "rho_inter", "rho_intra"}
    assert "lam" in swept or method == "supfl-time"
    assert len({cell.key for cell in experiment.plan("ablation", method).record.cells}) == 8
    assert experiment.plan("curves", method).record.cells[-1].watched


def test_the_timelines_show_each_methods_picks_for_a_test_video(experiment):
    results = experiment.benchmark([])
    video = TASK.video(results.tested()[0])
    drawn = plots.method_timelines(results, TASK, video.name)
    picks = [trace.x for trace in drawn.data if trace.meta == "cluster-picks"]
    for method, times, title in zip(
        results.methods, picks, drawn.layout.yaxis.ticktext[1:], strict=True
    ):
        summary = sf.make_method(method).summarize(video, k=4)
        assert times == pytest.approx(video.centres[summary.representatives])
        assert title == f"{method} (F1 {sf.score(video, summary).f1:.0%})"
    with pytest.raises(sf.InputError, match="test video"):
        plots.method_timelines(results, TASK, results.record.folds[0].train[0])


def test_differences_are_called_better_or_worse_only_when_the_interval_says_so():
    results = Experiment(toy_task(8, noise=1)).benchmark(["uniform"])
    better, unsure, worse = (set(trace.y) for trace in plots.differences(results, "f1").data[:3])
    found = {row.method: row.scores["f1"] for row in results.rows if row.method != "ufl"}
    assert better == {method for method, gain in found.items() if gain.low > 0}
    assert worse == {method for method, gain in found.items() if gain.high < 0} != set()
    assert unsure == found.keys() - better - worse != set()


def test_a_study_or_figure_that_does_not_apply_says_why(experiment):
    with pytest.raises(sf.InputError, match="supfl-linear"):
        experiment.ablation("fcsn")
    with pytest.raises(sf.InputError, match="no method 'magic'"):
        experiment.benchmark(["magic"])
    for draw in (plots.sweeps, plots.gain_curves):
        with pytest.raises(sf.InputError, match="Experiment"):
            draw(experiment.benchmark([]))
