import numpy as np
import pytest
from hypothesis import given, settings

from supfl_core.selection import select
from tests.selection.cases import assert_valid, brute_force, cost_of, matrix, problems


def neighbours(picks, n, resize):
    """The sets one swap away, and with `resize` one addition or removal away."""
    outside = set(range(n)) - picks
    found = [picks - {old} | {new} for old in picks for new in outside]
    if resize:
        found += [picks | {new} for new in outside] + [picks - {old} for old in picks]
    return [each for each in found if each]


@settings(max_examples=150)
@given(problems())
def test_greedy_ends_where_no_move_helps_and_its_bound_holds(problem):
    D, options = problem
    selection = select(D, solver="greedy", **options)
    assert_valid(selection, D, options)
    assert selection.lower_bound <= brute_force(D, **options) * (1 + 1e-12)
    assert selection.relaxed_cost == selection.cost
    for other in neighbours(set(selection.representatives.tolist()), len(D), "lam" in options):
        if set(options["pinned"]) <= other and other.isdisjoint(options["forbidden"]):
            assert cost_of(D, other, **options) >= selection.cost * (1 - 1e-9)


@pytest.mark.parametrize("goal", [{"lam": 0.5}, {"k": 6}])
def test_greedy_is_greedy_picks_and_then_the_best_move_each_time(goal):
    D, picks = matrix("asymmetric", 30), set()

    def cost(candidate):
        return cost_of(D, candidate, **goal) if candidate else np.inf

    while len(picks) < goal.get("k", 30):
        grown = min((picks | {i} for i in range(30) if i not in picks), key=cost)
        if cost(grown) >= cost(picks):
            break
        picks = grown
    while cost(moved := min(neighbours(picks, 30, "lam" in goal), key=cost)) < cost(picks):
        picks = moved
    assert set(select(D, solver="greedy", **goal).representatives) == picks


@pytest.mark.parametrize("n", [1, 12, 150])
def test_double_greedy_follows_its_definition(n):
    D = matrix("asymmetric", n)

    def cost(picks):
        return cost_of(D, picks, lam=0.4) if picks else n * D.max()

    small, large = set(), set(range(n))
    for i in range(n):
        if cost(small) - cost(small | {i}) >= cost(large) - cost(large - {i}):
            small.add(i)
        else:
            large.remove(i)
    assert set(select(D, lam=0.4, solver="double-greedy").representatives) == (small or {0})


@given(problems().filter(lambda problem: "lam" in problem[1]))
def test_double_greedy_is_valid_on_any_problem(problem):
    D, options = problem
    assert_valid(select(D, solver="double-greedy", **options), D, options)
