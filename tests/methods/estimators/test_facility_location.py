from itertools import combinations

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import supfl_core as sf

X = np.random.default_rng(0).normal(size=(12, 3))
WEIGHTS = np.random.default_rng(1).uniform(0.1, 5, 12)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("options", [{}, {"k": 3}, {"lam": 4.0}], ids=str)
def test_passes_all_of_scikit_learns_checks(options):
    check_estimator(sf.FacilityLocation(**options))


@pytest.mark.filterwarnings("ignore")
def test_passes_them_on_precomputed_distances():
    excused = {"check_clustering": "It passes points, whatever the metric."}
    check_estimator(sf.FacilityLocation(3, metric="precomputed"), expected_failed_checks=excused)


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "chebyshev", "precomputed"])
@pytest.mark.parametrize("goal", [{"k": 3}, {"lam": 2.0}])
def test_weighted_choice_is_the_cheapest_of_all(metric, goal):
    # costs[i, j] is that of j representing i. The precomputed ones are not symmetric.
    costs = cdist(X, X[::-1] + 1) if metric == "precomputed" else cdist(X, X, metric)
    model = sf.FacilityLocation(metric=metric, **goal)
    model.fit(costs if metric == "precomputed" else X, sample_weight=WEIGHTS)

    def cost(picks):
        return costs[:, picks].min(axis=1) @ WEIGHTS + goal.get("lam", 0) * len(picks)

    sizes = [3] if "k" in goal else range(1, 13)
    best = min(cost(list(picks)) for k in sizes for picks in combinations(range(12), k))
    assert [cost(model.representatives_), model.cost_] == pytest.approx([best, best], rel=1e-4)
    assert 0.9 * best < model.lower_bound_ <= best * (1 + 1e-6)
    assert model.labels_.tolist() == costs[:, model.representatives_].argmin(axis=1).tolist()
    assert np.all(np.diff(np.bincount(model.labels_, WEIGHTS)) <= 0)


def test_works_in_a_pipeline_and_in_cross_validation():
    pipeline = make_pipeline(StandardScaler(), sf.FacilityLocation(k=2))
    pipeline.set_output(transform="pandas").fit(X, facilitylocation__sample_weight=WEIGHTS)
    scaled = (X - X.mean(axis=0)) / X.std(axis=0)
    expected = cdist(scaled, scaled[pipeline[-1].representatives_])
    assert pipeline.transform(X).to_numpy() == pytest.approx(expected, abs=1e-6)
    assert pipeline.predict(X).tolist() == expected.argmin(axis=1).tolist()
    on_points = cross_val_score(sf.FacilityLocation(1), X, cv=3)
    on_costs = cross_val_score(sf.FacilityLocation(1, metric="precomputed"), cdist(X, X), cv=3)
    assert on_points == pytest.approx(on_costs) and on_points.max() < 0


def test_copies_count_as_one_point_however_many_there_are():
    many = np.repeat([[0.0], [1.0], [5.0]], [9_000, 7_000, 8_000], axis=0)
    with pytest.warns(ConvergenceWarning, match="only 3 distinct points"):
        model = sf.FacilityLocation(k=4).fit(many)
    assert model.representatives_.tolist() == [0, 16_000, 9_000]
    assert np.bincount(model.labels_).tolist() == [9_000, 8_000, 7_000]


@pytest.mark.parametrize(
    ("options", "data", "weights", "message"),
    [
        ({"k": 13}, X, None, "more than the points"),
        ({"k": 2.5}, X, None, "whole number"),
        ({"k": 2, "lam": 1}, X, None, "not both"),
        ({"lam": -1}, X, None, "lam must be"),
        ({"metric": "nearness"}, X, None, "nearness"),
        ({"metric": "precomputed"}, abs(X), None, "square"),
        ({}, X, -WEIGHTS, "0 or more"),
        ({}, np.arange(20_001.0)[:, None], None, "20,001 points"),
    ],
)
def test_refusals_name_the_cause_and_speak_of_points(options, data, weights, message):
    with pytest.raises(ValueError, match=message) as error:
        sf.FacilityLocation(**options).fit(data, sample_weight=weights)
    assert not any(word in str(error.value).lower() for word in ("video", "segment", "stride"))
