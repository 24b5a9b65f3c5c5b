import numpy as np
import pytest
from hypothesis import given, settings

from supfl_core.methods.problems import LongProblem
from supfl_core.selection import assign, assign_intervals, distances, select, solvers, suggest_k
from tests.selection.cases import assert_valid, brute_force, interval_cost, matrix, problems


@settings(max_examples=200)
@given(problems(max_n=7))
def test_intervals_are_exact(problem):
    D, options = problem
    selection = select(D, solver="intervals", **options)
    assert_valid(selection, D, options, interval_cost)
    assert selection.cost == pytest.approx(brute_force(D, interval_cost, **options), 1e-12, 0)
    assert (selection.lower_bound, selection.integral) == (selection.cost, True)
    assert np.all(np.diff(selection.assignment) >= 0)
    picks = selection.representatives
    assert np.array_equal(selection.assignment[picks], picks)


def test_one_huge_cost_does_not_swamp_the_others():
    D = matrix("asymmetric", 7)
    D[1:, 0] = 1e30
    assert select(D, k=3, solver="intervals").cost == pytest.approx(
        brute_force(D, interval_cost, k=3)
    )


def test_the_shortcut_for_large_tables_is_exact_too(monkeypatch):
    D, sizes = matrix("walk", 60), range(1, 61, 3)
    by_table = [select(D, k=k, solver="intervals").cost for k in sizes]
    monkeypatch.setattr(solvers, "_LARGE_TABLE", 0)
    monkeypatch.setattr(solvers, "_MANY_PICKS", 0)
    assert [select(D, k=k, solver="intervals").cost for k in sizes] == pytest.approx(by_table)


def test_a_step_that_recurs_is_one_cluster_and_two_chapters():
    D = distances([[0], [0], [5], [5], [0], [0]])
    assert select(D, lam=1).assignment.tolist() == [0, 0, 2, 2, 0, 0]
    assert select(D, lam=1, solver="intervals").assignment.tolist() == [0, 0, 2, 2, 4, 4]


def test_in_a_tie_a_pick_keeps_itself_and_the_rest_go_to_the_first():
    assert assign(np.zeros((2, 5)), [1, 3]).tolist() == [1, 1, 1, 3, 1]
    assert assign_intervals(np.zeros((2, 5)), [0, 3]).tolist() == [0, 0, 0, 3, 3]


def test_a_pick_that_another_represents_better_goes_to_that_one():
    assert assign([[0, 1], [5, 2]], [0, 1]).tolist() == [0, 0]
    assert assign_intervals([[0, 1], [5, 2]], [0, 1]).tolist() == [0, 1]


@pytest.mark.parametrize("lengths", [[30], [12, 25, 9], [15] * 7, [400, 250, 500, 300]])
@pytest.mark.parametrize("scale", [1e-6, 1, 1e6])
def test_suggests_the_number_of_clear_steps_at_any_scale(lengths, scale):
    steps = np.repeat(np.eye(8)[: len(lengths)], lengths, axis=0)
    noise = np.random.default_rng(0).normal(0, 0.05, steps.shape)
    assert suggest_k(distances(scale * (steps + noise))) == len(lengths)


def test_the_count_of_a_long_day_follows_its_changes():
    rng = np.random.default_rng(0)
    day = np.repeat(np.eye(8)[np.arange(150) % 8], 16, axis=0) + rng.normal(0, 0.05, (2400, 8))
    assert suggest_k(distances(day)) == LongProblem(day).suggest_k() == pytest.approx(150, rel=0.1)
    assert suggest_k(distances(rng.normal(size=(2400, 8)))) == 1


@pytest.mark.parametrize("n", [1, 50])
def test_suggests_one_chapter_where_nothing_happens(n):
    assert suggest_k(np.zeros((n, n))) == 1
