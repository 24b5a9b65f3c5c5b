from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from supfl_core.selection import SOLVERS, lam_path, select
from supfl_core.selection import path as path_module
from tests.selection.cases import (
    brute_force,
    cost_of,
    interval_cost,
    matrix,
    nearest_cost,
    problems,
)


def assert_is_an_envelope(path):
    assert 0 < path.low < path.high < np.inf
    assert all(piece.low < piece.high for piece in path.pieces)
    for fewer, more in pairwise(path.pieces):
        assert fewer.k < more.k
        assert fewer.low == more.high
        assert fewer.encoding_cost - more.encoding_cost == pytest.approx(
            fewer.low * (more.k - fewer.k)
        )


@given(problems(max_n=7), st.sampled_from(["admm", "intervals"]))
def test_each_piece_is_optimal_over_its_range(problem, solver):
    D, options = problem
    options = {name: value for name, value in options.items() if name not in ("lam", "k")}
    encode = interval_cost if solver == "intervals" else nearest_cost
    path = lam_path(D, solver=solver, **options)
    assert_is_an_envelope(path)
    for piece in path.pieces:
        picks = piece.representatives
        assert piece.encoding_cost == pytest.approx(cost_of(D, picks, encode, **options))
        for lam in (piece.low, piece.high):
            optimum = brute_force(D, encode, lam=lam, **options)
            assert piece.encoding_cost + lam * piece.k == pytest.approx(optimum, 1e-4, 0)


@pytest.mark.parametrize("solver", ["admm", "intervals"])
def test_the_path_agrees_with_single_solves_and_stops_at_max_k(solver):
    D = matrix("walk", 150)
    path = lam_path(D, solver=solver, max_k=25)
    assert (path.pieces[0].k, path.pieces[-1].k >= 22, path.pieces[-1].k <= 25) == (1, True, True)
    for lam in np.geomspace(path.low, path.high, 40):
        piece = path.at(lam)
        single = select(D, lam, solver=solver)
        assert piece.encoding_cost + lam * piece.k == pytest.approx(single.cost, rel=1e-4)


@pytest.mark.parametrize("solver", SOLVERS)
def test_every_solver_has_a_path(solver):
    assert_is_an_envelope(lam_path(matrix("walk", 40), solver=solver))


def test_the_path_from_sampled_rows_is_near_the_best(monkeypatch):
    monkeypatch.setattr(path_module, "MAX_PROVEN", 0)
    monkeypatch.setattr(path_module, "_SAMPLE", 100)
    D = matrix("walk", 300)
    path = lam_path(D, max_k=12, pinned=[7])
    assert_is_an_envelope(path)
    for piece in path.pieces:
        assert 7 in piece.representatives
        assert piece.encoding_cost <= 1.05 * select(D, k=piece.k, pinned=[7]).cost


def test_a_path_worked_on_paper():
    # Points at 0, 1, 3 and 10. The best 1, 2, 3 and 4 picks cost 12, 3, 1 and 0.
    places = np.array([0, 1, 3, 10])
    path = lam_path(np.abs(places[:, None] - places))
    ranges = [(piece.k, piece.high, piece.low) for piece in path.pieces]
    assert ranges == [(1, 18, 9), (2, 9, 2), (3, 2, 1), (4, 1, 0.5)]
    assert [path.at(lam).k for lam in (1e9, 9, 5, 1.5, 0)] == [1, 1, 2, 3, 4]
    assert path.at(5).assignment.tolist() == [1, 1, 1, 3]
