"""Finished cells are kept, and nothing else is taken for one."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

import supfl_core as sf
from supfl_core.base.video import FeatureSource
from supfl_core.compare.experiment import Experiment
from supfl_core.compare.results import Results
from tests.toy import toy_task

FIXTURES = Path(__file__).parents[1] / "fixtures" / "v1"


def benchmark(task=None, **options):
    return Experiment(task or toy_task(), **{"workers": 1, "tuning": 1, **options}).benchmark(
        "probe"
    )


def with_first_video(**changes):
    task = toy_task()
    return replace(task, videos=(replace(task.videos[0], **changes), *task.videos[1:]))


def test_an_interrupted_run_goes_on_where_it_was(probe, tmp_path):
    def interrupt(done, total, what):
        if len(probe.fits) == 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        benchmark(progress=interrupt)
    resumed = benchmark()
    assert len(probe.fits) == 4
    assert resumed.render(".csv") == benchmark(workspace=sf.Workspace(tmp_path)).render(".csv")


def test_a_stopped_run_says_what_it_lacks_and_pairs_only_what_it_has(probe):
    partial = benchmark(stop=lambda: len(probe.fits) == 1)
    row, reference = partial.row("probe"), partial.row("ufl").trials[0].outcome.test
    assert (partial.pending, row.complete, row.n_videos) == (3, False, 2)
    base = sum(scores["f1"] for scores in reference.values()) / 2
    assert row.scores["f1"].difference == pytest.approx(row.scores["f1"].mean - base)
    assert partial.tables("f1")[0].rows[-1][1].endswith("*")
    assert "3 fits to go" in partial.render(".md")


def test_a_stored_run_is_finished_only_on_the_videos_that_it_was_planned_for(probe):
    stopped = Results.load(benchmark(seeds=[4], stop=lambda: len(probe.fits) == 1).path)
    arguments = stopped.record.design.arguments() | {"workers": 1}
    with pytest.raises(sf.InputError, match="cannot be finished"):
        Experiment(toy_task(seed=1), **arguments).run(stopped)
    assert Experiment(toy_task(), **arguments).run(stopped).row("probe").complete
    assert [fit[0] for fit in probe.fits] == [4] * 4


def test_a_trial_waits_for_all_its_candidates(probe):
    partial = benchmark(tuning=2, stop=lambda: len(probe.fits) == 3)
    assert len(partial.row("probe").trials) == 1


@pytest.mark.parametrize(
    "options",
    [
        {"task": with_first_video(source=FeatureSource(toy_task().videos[0].features + 1e-3))},
        {"task": with_first_video(steps=toy_task().videos[0].steps[:-1])},
        {"task": with_first_video(marks=(sf.Mark(3.0),))},
        {"settings": {"probe": {"squeeze": 0.3}}},
        {"seeds": [1]},
        {"loose_marks": True},
        {"code": "edited"},
    ],
    ids=["features", "steps", "marks", "setting", "seed", "loose", "source"],
)
def test_a_change_is_not_mistaken_for_finished_work(probe, options):
    benchmark()
    benchmark(**options)
    assert len(probe.fits) == 8


def test_another_version_of_supfl_starts_afresh(probe, monkeypatch):
    benchmark()
    monkeypatch.setattr(sf, "__version__", "99")
    assert benchmark().record.versions["supfl"] == "99"
    assert len(probe.fits) == 8


def test_more_seeds_or_another_name_reuse_what_is_there(probe):
    benchmark()
    benchmark(replace(toy_task(), name="renamed"), seeds=2)
    assert [fit[0] for fit in probe.fits] == [0] * 4 + [1] * 4


@pytest.mark.parametrize(
    "damage",
    [lambda t: t[:50], lambda t: "", lambda t: "[]", lambda t: t.replace('"f1": 0.', '"f1": 0.9')],
)
def test_a_damaged_cell_is_computed_again(probe, damage):
    first = benchmark()
    path = first.record.cells[-1].path(first.path.parent)
    path.write_text(damage(path.read_text()))
    assert benchmark().render(".csv") == first.render(".csv")
    assert len(probe.fits) == 5


def test_a_failing_method_is_reported_and_tried_again_and_the_rest_stand(probe, monkeypatch):
    failing = {"settings": {"probe": {"fail": True}}}
    results = benchmark(**failing)
    assert [row.method for row in results.rows] == ["even", "ufl", "chapters"]
    assert results.as_json()["failures"] == ["probe failed on toy: ZeroDivisionError: on purpose"]
    assert len(Results.load(results.path).failures) == 4
    monkeypatch.setattr(probe, "_fit", lambda *_: None)
    assert benchmark(**failing).row("probe").complete


def test_a_run_records_how_it_was_made(probe):
    results = benchmark(seeds=[3, 5])
    record = json.loads(results.path.read_text())
    assert record["design"]["seeds"] == [3, 5]
    assert record["cells"][-1]["settings"] == {"squeeze": 0.2, "fail": False}
    assert len({fold["fingerprint"] for fold in record["folds"]}) == 4
    assert record["versions"].keys() >= {"supfl", "code", "python", "numpy", "torch"}
    assert Results.load(results.path).as_json() == results.as_json()


def test_a_damaged_record_is_named(probe):
    path = benchmark().path
    path.write_text(path.read_text().replace('"folds": [', '"folds": [3, '))
    with pytest.raises(sf.FormatError, match=path.name):
        Results.load(path)


def test_a_run_of_format_version_1_opens():
    results = Results.load(next((FIXTURES / "runs").glob("*.json")))
    assert (results.methods, results.pending) == (["even", "ufl", "chapters"], 0)
    assert results.row("even").scores["f1"].mean == pytest.approx(0.9275, abs=1e-3)


def test_a_run_with_the_fields_scores_from_the_last_release_opens():
    results = Results.load(next((FIXTURES.parent / "v2" / "runs").glob("*.json")))
    gain = results.row("even").scores["f1_50"]
    assert (results.pending, gain.mean, gain.difference) == pytest.approx((0, 2 / 3, -1 / 3))
    assert results.row("ufl").scores["f1"].mean == pytest.approx(0.9437, abs=1e-3)
    assert results.tables()[0].rows[0][-1] == "not recorded"
    with pytest.raises(sf.InputError, match="no scores by step"):
        results.by_step("even")
