"""The field's scores in a comparison."""

import numpy as np
import pytest

import supfl_core as sf
from supfl_core.scores.segmentation import STEP_SCORE_TITLES, contributions, pooled
from tests.toy import toy_task


def test_a_row_has_the_pooled_scores_of_summaries_made_with_no_k():
    task = toy_task(noise=1.5)
    results = sf.Experiment(task, fractions=(50, 0, 50)).benchmark([])
    test = [task.video(name) for name in results.tested()]
    expected = {}
    for row in results.as_json()["rows"]:
        method = sf.make_method(row["method"])
        scores = sf.score_steps(test, [method.summarize(video) for video in test], method)
        expected[method.name] = scores.as_dict()
        assert {name: row[name] for name in STEP_SCORE_TITLES} == pytest.approx(scores.as_dict())
    gain = sf.Results.load(results.path).row("even").scores["f1_50"]
    assert gain.difference == pytest.approx(expected["even"]["f1_50"] - expected["ufl"]["f1_50"])
    assert gain.low < gain.difference < gain.high

    lead, everything = results.tables()
    assert lead.header[1] == "F1@50" and lead.notes[0].startswith("F1@50, the field's score")
    assert [line[0] for line in lead.rows] == sorted(expected, key=lambda m: -expected[m]["f1_50"])
    assert any(note.startswith("even, ufl, chapters: Chapters without") for note in lead.notes)
    assert everything.header[1:6] == ["Accuracy", "Edit", "F1@10", "F1@25", "F1@50"]
    assert "F1@50" in sf.plots.differences(results).layout.xaxis.title.text
    assert "| Overlap F1 |" in results.render(".md", "overlap_f1").partition("All scores")[0]
    with pytest.raises(sf.InputError, match="but not 'mark_f1'"):
        results.tables("mark_f1")


def test_scores_by_step_are_those_of_the_folds_added_up():
    task, method = toy_task(noise=1.5), sf.make_method("chapters")
    results = sf.Results.load(sf.Experiment(task, folds=2).benchmark([]).path)
    tests = [[task.video(name) for name in fold.test] for fold in results.record.folds]
    one, other = (sf.score_steps(own, list(map(method.summarize, own)), method) for own in tests)
    expected = one.confusion.add(other.confusion, fill_value=0).fillna(0)
    found = results.confusion("chapters")
    names = [*task.steps, "(idle)"]
    np.testing.assert_allclose(found.loc[names, names], expected.loc[names, names])
    assert found.to_numpy().sum() == pytest.approx(expected.to_numpy().sum())
    assert list(results.by_step("even").index[len(task.steps) :]) == ["(unmatched)"]
    assert results.by_step("chapters").loc["pour", "true"] == len(task.videos)


def test_contributions_vary_as_the_pooled_score_does_when_videos_are_resampled():
    rng = np.random.default_rng(0)
    totals = rng.integers(5, 200, 30)
    pairs = zip(rng.binomial(totals, rng.uniform(0.3, 0.9, 30)), totals, strict=True)
    videos = [dict.fromkeys(STEP_SCORE_TITLES, pair) for pair in pairs]
    values = [own["f1_50"] for own in contributions(dict(enumerate(videos))).values()]
    resampled = [pooled(rng.choice(videos, 30))["f1_50"] for _ in range(1000)]
    assert np.mean(values) == pytest.approx(pooled(videos)["f1_50"])
    assert np.std(values) / 30**0.5 == pytest.approx(np.std(resampled), rel=0.1)


def test_a_method_that_needs_a_k_keeps_the_papers_scores(probe):
    results = sf.Experiment(toy_task(), folds=2, tuning=1, workers=1).benchmark("probe")
    assert not results.failures
    assert "f1" in results.row("probe").scores and "f1_50" not in results.row("probe").scores
    assert results.versus("ufl", "probe")["f1_50"].difference is None
    assert "probe: No scores, since it fails with no k given" in results.render(".md")
