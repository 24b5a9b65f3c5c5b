from collections import Counter
from itertools import chain, combinations

import numpy as np
import pytest
from scipy.stats import chisquare

from supfl_core import dpp
from supfl_core.base.errors import InputError, LimitError


def random_kernel(n, rank, seed=0):
    B = np.random.default_rng(seed).normal(size=(n, rank))
    return B @ B.T


def determinant(L, items):
    return np.linalg.det(L[np.ix_(items, items)]) if items else 1.0


def enumerated(L):
    subsets = chain.from_iterable(combinations(range(len(L)), k) for k in range(len(L) + 1))
    weights = {items: determinant(L, items) for items in subsets}
    return {items: weight / sum(weights.values()) for items, weight in weights.items()}


def test_probabilities_and_marginals_equal_enumeration():
    L = random_kernel(5, 5)
    P = enumerated(L)
    assert [np.exp(dpp.log_probability(L, items)) for items in P] == pytest.approx(list(P.values()))
    expected = [sum(p for items, p in P.items() if i in items) for i in range(5)]
    assert dpp.marginals(L) == pytest.approx(expected)
    assert dpp.log_probability(np.ones((2, 2)), [0, 1]) == -np.inf


@pytest.mark.parametrize("rank", [2, 8])
def test_samples_follow_the_enumerated_probabilities(rank):
    L = random_kernel(4, rank) / rank
    P = {items: p for items, p in enumerated(L).items() if len(items) <= rank}
    counts = Counter(tuple(items.tolist()) for items in dpp.sample(L, 8000))
    assert counts.keys() <= P.keys()
    assert chisquare([counts[items] for items in P], [8000 * p for p in P.values()]).pvalue > 0.01


@pytest.mark.parametrize("seed", range(6))
def test_map_equals_brute_force(seed):
    L = random_kernel(7, 3 + seed, seed)
    P = enumerated(L)
    assert tuple(dpp.exhaustive_map(L)) == max(P, key=P.get)
    chosen, rising = [], []
    for k in range(1, 4):
        others = set(range(7)) - set(chosen)
        chosen.append(max(others, key=lambda i: determinant(L, [*chosen, i])))
        assert dpp.greedy_map(L, k).tolist() == sorted(chosen)
        rising.append(determinant(L, chosen))
    assert determinant(L, dpp.greedy_map(L).tolist()) >= max(rising) * (1 - 1e-9)


def test_greedy_without_k_stops_when_no_item_helps():
    assert dpp.greedy_map(np.diag([0.9, 3, 1.1])).tolist() == [1, 2]
    assert dpp.greedy_map(np.eye(3) / 2).size == 0


@pytest.mark.parametrize("L", [random_kernel(12, 2), np.ones((12, 12)), np.zeros((12, 12))])
def test_greedy_gives_exactly_k_on_a_deficient_kernel(L):
    assert [len(set(dpp.greedy_map(L, k))) for k in range(1, 13)] == list(range(1, 13))


def test_minimum_bayes_risk_finds_the_best_expected_f_score():
    L = random_kernel(5, 5, seed=3)
    P = enumerated(L)

    def expected_f(y):
        return sum(p * 2 * len(set(y) & set(z)) / (len(y) + len(z)) for z, p in P.items() if z)

    best = max(expected_f(y) for y in P)
    assert expected_f(tuple(dpp.minimum_bayes_risk(L, 1000))) == pytest.approx(best, abs=0.005)


def test_inference_is_stable_at_2000_near_duplicates():
    time = np.linspace(0, 1, 2000)[:, None]
    L = 5 * dpp.base_similarities(time, [0.03], linear=False)[0]
    size = dpp.marginals(L).sum()
    assert np.mean([len(items) for items in dpp.sample(L, 50)]) == pytest.approx(size, abs=1)
    assert np.diff(dpp.greedy_map(L, 17)).min() > 50
    assert len(set(dpp.greedy_map(L, 500))) == 500


def test_bad_input_is_refused():
    for function in (dpp.sample, dpp.marginals):
        with pytest.raises(InputError, match="semidefinite"):
            function([[1, 5], [5, 1]])
    with pytest.raises(InputError, match="from 1 to 3"):
        dpp.greedy_map(np.eye(3), 4)
    with pytest.raises(LimitError, match="greedy_map"):
        dpp.exhaustive_map(np.eye(21))
