"""Candidates that are not the points, against brute force and a linear programme."""

from itertools import combinations

import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import linprog

from supfl_core import InputError, LimitError, distances, select, select_many

SHAPES = [(1, 6), (6, 1), (3, 40), (9, 4), (8, 25), (9, 2)]


def costs(shape, seed=0):
    """Unrelated costs, whose relaxation is often fractional."""
    return np.random.default_rng(seed).random(shape).astype(np.float32)


def cheapest(D, prices, sizes, pinned=(), forbidden=()):
    rows = [i for i in range(len(D)) if i not in forbidden]
    subsets = [list(s) for k in sizes for s in combinations(rows, k) if set(pinned) <= set(s)]
    return min(D[s].min(axis=0).sum(dtype=float) + prices[s].sum() for s in subsets)


def relaxation(D, lam=0.0, k=None):
    """The optimum of (3), over Z by rows and then how far each row is open."""
    m, n = D.shape
    covered = sparse.hstack([sparse.kron(np.ones((1, m)), sparse.eye(n)), sparse.csr_array((n, m))])
    within = sparse.hstack([sparse.eye(m * n), -sparse.kron(sparse.eye(m), np.ones((n, 1)))])
    sums = np.ones(n)
    if k:
        covered = sparse.vstack([covered, np.append(np.zeros(m * n), np.ones(m))[None]])
        sums = np.append(sums, k)
    prices = np.append(D, np.full(m, lam))
    return linprog(prices, within, np.zeros(m * n), covered, sums, bounds=(0, 1)).fun


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("seed", range(3))
def test_every_k_and_lam_gives_the_cheapest_subset(shape, seed):
    D, m = costs(shape, seed), shape[0]
    for k in range(1, m + 1):
        found = select(D, k=k)
        assert found.k == k and found.cost == pytest.approx(cheapest(D, np.zeros(m), [k]))
        picks = found.representatives
        assert found.assignment.tolist() == picks[D[picks].argmin(axis=0)].tolist()
    for found in select_many(D, [0, 0.05, 0.5, 50]):
        best = cheapest(D, np.full(m, found.lam), range(1, m + 1))
        assert found.cost == pytest.approx(best, rel=1e-4)


@pytest.mark.parametrize("shape", [(15, 60), (60, 15)])
@pytest.mark.parametrize("goal", [{"lam": 0.3}, {"lam": 1.5}, {"k": 4}])
def test_the_bound_is_the_optimum_of_the_linear_programme(shape, goal):
    D = costs(shape)
    found, optimum = select(D, **goal), relaxation(D, **goal)
    assert found.converged and optimum * (1 - 2e-4) <= found.lower_bound <= optimum * (1 + 1e-7)


@pytest.mark.parametrize("shape", [(7, 20), (9, 4)])
@pytest.mark.parametrize("solver", ["admm", "reference", "greedy", "double-greedy"])
def test_prices_and_pins_go_by_rows_and_outliers_by_columns(shape, solver):
    D, (m, n) = costs(shape), shape
    opening, outliers = np.linspace(0, 0.3, m), np.linspace(0.1, 0.6, n, dtype=np.float32)
    rules = {"pinned": [m - 1], "forbidden": [0]}
    found = select(D, 0.1, opening=opening, outliers=outliers, solver=solver, **rules)
    best = cheapest(np.minimum(D, outliers), opening + 0.1, range(1, m), **rules)
    assert m - 1 in found.representatives and 0 not in found.representatives
    assert found.lower_bound - 1e-9 <= best <= found.cost + 1e-9
    assert solver != "admm" or found.cost == pytest.approx(best)


@pytest.mark.parametrize("shape", [(7, 20), (20, 7)])
def test_the_euclidean_relaxation_agrees_with_the_plain_admm(shape):
    fast, plain = (select(costs(shape), 0.5, p=2, solver=s) for s in ("admm", "reference"))
    assert fast.converged and fast.relaxed_cost == pytest.approx(plain.relaxed_cost, rel=3e-4)


def test_a_few_candidates_may_serve_more_points_than_a_square_could_hold():
    points = np.repeat([0.0, 10.0], 15_000)
    D = np.abs(np.array([[1.0], [5.0], [9.0]], np.float32) - points.astype(np.float32))
    assert select(D, k=2).representatives.tolist() == [0, 2]
    assert select(D.T, k=1).cost == 15


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"k": 3}, "are 2 candidates"),
        ({"k": 1, "pinned": [2]}, "from 0 to 1"),
        ({"opening": [1, 1, 1]}, "each of 2 candidates"),
        ({"k": 1, "outliers": [1, 1]}, "each of 3 points"),
    ],
)
def test_messages_speak_of_candidates_and_points(options, message):
    with pytest.raises(InputError, match=message):
        select(costs((2, 3)), **options)


def test_a_start_from_other_candidates_and_too_many_costs_are_refused():
    D = distances([[9], [9], [0]], to=[[0], [1], [2], [3]])
    with pytest.raises(InputError, match=r"shape \(2, 4\)"):
        select(D[:2], k=1, start=select(D, k=1))
    with pytest.raises(LimitError, match="1,000 candidates for 500,000 points"):
        select(np.broadcast_to(np.float32(1), (1000, 500_000)), k=1)
