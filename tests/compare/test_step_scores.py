"""The field's scores in a comparison."""

import numpy as np
import pytest

import supfl_core as sf
from supfl_core.compare import studies
from supfl_core.compare.design import Design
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

    fields, papers = results.tables()
    assert fields.header[1:6] == ["Accuracy", "Edit", "F1@10", "F1@25", "F1@50"]
    assert "even, ufl, chapters: Chapters without names were grouped" in fields.notes[-1]
    assert "F1" in papers.header
    assert "F1@50" in sf.plots.differences(results, "f1_50").layout.xaxis.title.text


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
    assert "probe: No scores, since it fails with no k given" in results.tables()[0].notes[-1]


def test_validation_cannot_switch_off_the_losses_that_an_ablation_is_about():
    _, *variants = studies.ablation_variants("supfl-time", Design())
    assert {variant.candidates[0]["loss_weight"] for variant in variants} == {1}
