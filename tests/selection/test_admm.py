import numpy as np
import pytest
from hypothesis import given, settings
from scipy.optimize import minimize

from benchmarks.selection_programs import Programme
from supfl_core.selection import admm_iterates, distances, lam_path, select, select_many
from supfl_core.selection.checks import as_instance
from supfl_core.selection.search import greedy, improve, quick_picks, spread
from tests.selection.cases import (
    CYCLE,
    KINDS,
    assert_valid,
    brute_force,
    matrix,
    nearest_cost,
    problems,
)


def assert_brackets(selection, optimum, slack=1e-7):
    assert selection.converged
    assert selection.lower_bound <= optimum * (1 + slack) + 1e-12
    assert selection.relaxed_cost >= optimum * (1 - slack) - 1e-12
    assert selection.relaxed_cost - selection.lower_bound <= 1e-4 * selection.relaxed_cost


@settings(max_examples=250)
@given(problems())
def test_finds_the_brute_force_optimum_and_never_bounds_above_it(problem):
    D, options = problem
    before = D.copy()
    selection, optimum = select(D, **options), brute_force(D, **options)
    assert_valid(selection, D, options)
    assert selection.converged
    assert selection.lower_bound <= optimum * (1 + 1e-12)
    assert selection.cost <= optimum * (1 + 1e-4)
    assert np.array_equal(D, before)
    assert D.flags.writeable


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("goal", [{"lam": 0.3}, {"lam": 2.5}, {"k": 3}, {"k": 9}])
@pytest.mark.parametrize("constrained", [False, True])
def test_bounds_bracket_the_linear_programme(kind, goal, constrained):
    D, options = matrix(kind, 30, seed=1), dict(goal)
    if constrained:
        options |= {"opening": np.linspace(0, 1, 30), "pinned": [4], "forbidden": [0, 7, 8]}
    assert_brackets(select(D, **options), Programme(D, **options).relaxed())


@pytest.mark.parametrize("goal", [{"lam": 1.5}, {"k": 5}])
def test_the_duals_prove_the_bound_on_the_callers_matrix(goal):
    D = matrix("asymmetric", 40) + 1e7  # float32 would lose every difference.
    selection = select(D, tolerance=1e-12, **goal)
    gains = np.maximum(selection.duals - D, 0).sum(axis=1)
    opened = np.sort(gains)[-5:] if "k" in goal else np.maximum(gains - 1.5, 0)
    assert selection.lower_bound == pytest.approx(selection.duals.sum() - opened.sum(), abs=1e-5)
    assert selection.lower_bound - 4e8 == pytest.approx(
        Programme(D - 1e7, **goal).relaxed(), abs=1e-3
    )


@pytest.mark.parametrize("solver", ["admm", "reference"])
def test_a_fractional_relaxation_is_reported_with_its_gap(solver):
    selection = select(CYCLE, lam=5, solver=solver)
    assert (selection.cost, selection.k, selection.integral) == (11, 2, False)
    assert_brackets(selection, 9)
    assert selection.gap == pytest.approx(2 / 11, abs=1e-3)


def test_an_integral_relaxation_costs_what_the_picks_cost():
    selection = select([[0, 1, 2, 9], [1, 0, 1, 9], [2, 1, 0, 9], [9, 9, 9, 0]], lam=3)
    assert selection.representatives.tolist() == [1, 3]
    assert selection.assignment.tolist() == [1, 1, 1, 3]
    assert (selection.cost, selection.relaxed_cost, selection.integral) == (8, 8, True)


@pytest.mark.parametrize("goal", [{"lam": 1.0}, {"k": 4}])
def test_the_iteration_limit_gives_an_answer_and_a_true_gap(goal):
    D = matrix("asymmetric", 30)
    selection = select(D, max_iterations=3, **goal)
    assert_valid(selection, D, goal)
    assert (selection.iterations, selection.converged, selection.integral) == (3, False, False)
    assert selection.lower_bound <= Programme(D, **goal).relaxed() <= selection.relaxed_cost
    assert selection.gap == pytest.approx(1 - selection.lower_bound / selection.cost)


@pytest.mark.parametrize("lam", [1.3, 4.5, 22])
def test_converges_where_every_row_ties(lam):
    angles = np.arange(34) * 2 * np.pi / 34
    D = distances(np.column_stack([np.cos(angles), np.sin(angles)]))
    assert_brackets(select(D, lam=lam), Programme(D, lam).relaxed())


@pytest.mark.parametrize("n", [40, 700])
def test_a_huge_lam_gives_the_best_single_medoid(n):
    D = matrix("plane", n)
    for lam in (1e9, 1e30):
        assert select(D, lam).representatives.tolist() == [D.sum(axis=1, dtype=float).argmin()]


@pytest.mark.parametrize("lam", [0, 0.01, 100])
def test_a_start_from_sampled_rows_still_ends_in_a_proof(lam):
    D = matrix("walk", 1100)
    selection = select(D, lam)
    assert selection.converged
    assert selection.cost <= select(D, lam, solver="greedy").cost * (1 + 1e-4)


def test_a_warm_start_gives_the_cold_answer():
    D = matrix("walk", 120)
    path, other = lam_path(D), select(D, lam=300.0)
    for options in ({"lam": 20.0}, {"k": 6}, {"k": 1}, {"lam": 20.0, "forbidden": range(60)}):
        for start in (path.at(20.0), other):
            warm = select(D, start=start, **options)
            assert_valid(warm, D, options)
            assert warm.cost == pytest.approx(select(D, **options).cost, rel=1e-4)


def test_many_values_of_lam_match_cold_solves_in_fewer_iterations():
    D, lams = matrix("walk", 120), [*np.geomspace(40, 10, 20), 40.0, 0.0]
    warm, cold = select_many(D, lams), [select(D, lam) for lam in lams]
    assert [each.lam for each in warm] == lams
    assert all(each.converged for each in warm)
    assert [each.cost for each in warm] == pytest.approx([each.cost for each in cold], rel=1e-4)
    assert sum(each.iterations for each in warm) < sum(each.iterations for each in cold)
    assert select_many(D, []) == ()


def euclidean_optimum(D, prices, pinned=()):
    """By SLSQP on the dual: the largest Σv with ‖(v − dᵢ)₊‖₂ ≤ priceᵢ, and v ≤ dᵢ for a pin."""
    D = np.asarray(D, float)
    caps = D[list(pinned)].min(axis=0, initial=np.inf)
    room = {
        "type": "ineq",
        "fun": lambda v: prices**2 - (np.maximum(v - D, 0) ** 2).sum(axis=1),
        "jac": lambda v: -2 * np.maximum(v - D, 0),
    }
    result = minimize(
        lambda v: -v.sum(),
        D.min(axis=0),
        jac=lambda v: -np.ones_like(v),
        bounds=[(0, min(cap, D.max() + prices.max())) for cap in caps],
        constraints=room,
        method="SLSQP",
        options={"ftol": 1e-11, "maxiter": 500},
    )
    return -result.fun + prices[list(pinned)].sum()


@pytest.mark.parametrize("solver", ["admm", "reference"])
@pytest.mark.parametrize("kind", ["plane", "asymmetric", "duplicates"])
@pytest.mark.parametrize("lam", [0.2, 1.0, 8.0])
@pytest.mark.parametrize("pinned", [[], [3]])
def test_p_2_agrees_with_a_general_solver(solver, kind, lam, pinned):
    D = matrix(kind, 14)
    options = {"lam": lam, "opening": np.linspace(0, 0.3, 14), "pinned": pinned}
    selection = select(D, p=2, solver=solver, **options)
    assert_valid(selection, D, options)
    assert_brackets(selection, euclidean_optimum(D, lam + options["opening"], pinned), 1e-6)
    assert selection.gap <= 1e-4


@given(problems())
def test_p_2_is_valid_on_any_problem(problem):
    D, options = problem
    options = {"lam": 1.0} | {name: value for name, value in options.items() if name != "k"}
    selection = select(D, p=2, **options)
    assert_valid(selection, D, options)
    assert selection.converged


@pytest.mark.parametrize("kind", ["plane", "asymmetric", "constant"])
def test_the_reference_solver_brackets_the_linear_programme(kind):
    D, options = matrix(kind, 20), {"lam": 1.0, "pinned": [2], "forbidden": [5, 6]}
    selection = select(D, solver="reference", **options)
    assert_valid(selection, D, options)
    assert_brackets(selection, Programme(D, **options).relaxed())


def test_each_iterate_is_feasible_and_brackets_the_optimum():
    D = matrix("plane", 20)
    iterates, optimum = list(admm_iterates(D, 2.0)), Programme(D, 2.0).relaxed()
    assert [each.number for each in iterates] == list(range(1, len(iterates) + 1))
    for each in iterates:
        assert each.Z.min() >= 0
        assert np.allclose(each.Z.sum(axis=0), 1)
        assert each.upper == pytest.approx((D * each.Z).sum() + 2 * each.Z.max(axis=1).sum())
        assert each.lower - 1e-7 <= optimum <= each.upper + 1e-7
    picks = np.flatnonzero(iterates[-1].Z.max(axis=1) > 0.5)
    assert nearest_cost(D, picks) + 2 * len(picks) == pytest.approx(optimum, rel=1e-4)


def test_a_start_from_the_picks_neighbours_beats_the_sample_alone():
    instance = as_instance(matrix("plane", 2100)).with_k(12)
    sample = spread(instance.free, 500)
    alone = improve(instance, greedy(instance, candidates=sample), sample)
    assert nearest_cost(instance.D, quick_picks(instance)) < nearest_cost(instance.D, alone)
