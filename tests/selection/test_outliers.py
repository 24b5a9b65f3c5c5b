"""Outliers and a least size of stretch, against brute force and a linear programme."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linprog

from supfl_core import InputError, select
from tests.selection.cases import CYCLE, brute_force, matrix, problems


def prices_for(D, seed):
    rng = np.random.default_rng(seed)
    return np.quantile(D, rng.random()) * (rng.random(len(D)) * 2 if seed % 2 else np.ones(len(D)))


def paid(selection, D, prices, lam=0, opening=None, **_):
    picks, assignment = selection.representatives, selection.assignment
    served = [prices[j] if i < 0 else D[i, j] for j, i in enumerate(assignment)]
    return sum(served) + lam * len(picks) + (0 if opening is None else opening[picks].sum())


@given(problems(), st.integers(0, 99), st.sampled_from(["admm", "greedy", "double-greedy"]))
def test_the_bounds_enclose_the_best_selection(problem, seed, solver):
    D, options = problem
    prices = prices_for(D, seed)
    solver = "admm" if "k" in options and solver == "double-greedy" else solver
    found = select(D, outliers=prices, solver=solver, **options)
    best = brute_force(
        D, lambda D, picks: np.vstack([D[list(picks)], prices]).min(axis=0).sum(), **options
    )
    assert found.cost == pytest.approx(paid(found, D, prices, **options), rel=1e-6)
    assert set(found.assignment) <= {-1, *found.representatives}
    assert found.lower_bound <= best * (1 + 1e-9)
    assert best * (1 - 1e-9) <= found.cost
    if solver == "admm":
        assert found.cost == pytest.approx(best, rel=1e-3)


@pytest.mark.parametrize("solver", ["admm", "reference"])
@pytest.mark.parametrize("kind", ["plane", "asymmetric", "walk"])
def test_the_relaxation_is_that_of_ds3(kind, solver):
    n, D = 12, matrix(kind, 12).astype(float)
    prices, lam = prices_for(D, 1) / 2, 0.5 * D.mean()
    # The variables are Z by rows, how far each row is open, and how far each column is an outlier.
    eye, ones, zeros = np.eye(n), np.ones((1, n)), np.zeros((n * n, n))
    within = np.hstack([np.eye(n * n), -np.kron(eye, ones.T), zeros])
    covered = np.hstack([np.kron(ones, eye), 0 * eye, eye])
    costs = np.concatenate([D.ravel(), np.full(n, lam), prices])
    optimum = linprog(costs, within, np.zeros(n * n), covered, np.ones(n)).fun
    found = select(D, lam=lam, outliers=prices, solver=solver)
    assert found.lower_bound <= optimum * (1 + 1e-9)
    assert found.lower_bound == pytest.approx(optimum, rel=1e-3)
    assert optimum < select(D, lam=lam).lower_bound


def cuts(first, n, gaps):
    """Every list of stretches (first, end) that covers first..n, or with `gaps` a part of it."""
    if first == n:
        yield []
    for end in range(first + 1, n + 1):
        yield from ([(first, end), *rest] for rest in cuts(end, n, gaps))
    if gaps and first < n:
        yield from cuts(first + 1, n, gaps)


def best_cut(D, prices, least, sizes, pinned, forbidden, k=None, lam=0, opening=None):
    n, best = len(D), np.inf
    for cut in cuts(0, n, prices is not None):
        if not cut or len(cut) != (k or len(cut)) or any(sizes[a:b].sum() < least for a, b in cut):
            continue
        left_out = sum(prices[j] for j in range(n) if not any(a <= j < b for a, b in cut))
        for picks in product(*(range(a, b) for a, b in cut)):
            if set(pinned) <= set(picks) and not set(forbidden) & set(picks):
                served = sum(D[i, a:b].sum() for i, (a, b) in zip(picks, cut, strict=True))
                opened = 0 if opening is None else opening[list(picks)].sum()
                best = min(best, served + left_out + opened + lam * len(cut))
    return best


@given(problems(max_n=7), st.integers(0, 99), st.booleans(), st.integers(0, 4))
def test_the_interval_solver_is_exact(problem, seed, gaps, least):
    D, options = np.asarray(problem[0], float), problem[1]
    prices = prices_for(D, seed) if gaps else None
    sizes = np.random.default_rng(seed).integers(1, 2 if seed % 3 else 4, len(D))
    best = best_cut(D, prices, least, sizes, **options)
    rules = {"solver": "intervals", "outliers": prices, "min_size": least, "sizes": sizes}
    if best == np.inf:
        with pytest.raises(InputError, match="min_size"):
            select(D, **rules, **options)
        return
    found = select(D, **rules, **options)
    assert found.cost == pytest.approx(best, rel=1e-9)
    assert found.cost == pytest.approx(paid(found, D, prices, **options), rel=1e-9)
    for pick in found.representatives:
        own = np.flatnonzero(found.assignment == pick)
        assert pick in own
        assert np.ptp(own) + 1 == len(own)
        assert sizes[own].sum() >= least


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"outliers": -1}, "outliers holds negative"),
        ({"outliers": [1, 2]}, "each of 3"),
        ({"outliers": np.nan}, "finite"),
        ({"outliers": 1, "p": 2}, "no outliers"),
        ({"min_size": 2}, "'intervals'"),
        ({"min_size": -1, "solver": "intervals"}, "min_size must"),
    ],
)
def test_bad_arguments_are_named(options, words):
    with pytest.raises(InputError, match=words):
        select(CYCLE, lam=1, **options)
