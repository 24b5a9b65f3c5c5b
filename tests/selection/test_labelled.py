from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

from supfl_core.base.errors import InputError
from supfl_core.selection import labelled
from supfl_core.selection.labelled import LabelledProblem


def random_problem(seed, n=7, k=3, longest=4):
    rng = np.random.default_rng(seed)
    return LabelledProblem(
        points=rng.normal(0, 0.3, (n, 2)),
        opening=rng.random(n) / 2,
        labels=3 * rng.random((n, k)),
        outliers=2 * rng.random(n),
        cuts=rng.normal(0, 0.5, n + 1),
        lengths=np.where(rng.random((longest + 1, k)) < 0.15, np.inf, rng.random((longest + 1, k))),
        follows=rng.normal(-0.7, 0.5, (k + 1, k + 1)),
        gap=rng.normal(0, 0.5),
        returns=2 * rng.random(k),
    )


def cost(problem, intervals):
    n, k = problem.labels.shape
    D = np.linalg.norm(problem.points[:, None] - problem.points, axis=2)
    labels, covered, total = [label for label, _, _ in intervals], np.zeros(n, bool), 0
    for i, (label, a, b) in enumerate(intervals):
        covered[a:b] = True
        pins = [pin for pin in problem.pinned if a <= pin < b]
        total += min(problem.opening[j] + D[j, a:b].sum() for j in pins or range(a, b))
        total += np.inf if len(pins) > 1 else 0
        total += problem.labels[a:b, label].sum() + problem.lengths[b - a, label]
        total += problem.returns[label] * (label in labels[:i] and labels[i - 1] != label)
    total += sum(problem.gap for _, _, b in intervals if b < n and not covered[b])
    total += sum(problem.follows[a, b] for a, b in pairwise([k, *labels, k]))
    cuts = {t for _, a, b in intervals for t in (a, b)} | ({n} if not covered[-1] else set())
    total += 0 if covered[list(problem.pinned)].all() else np.inf
    return total + problem.outliers[~covered].sum() + problem.cuts[list(cuts)].sum()


def every_answer(n, k, longest, start=0):
    yield []
    for a in range(start, n):
        for b in range(a + 1, min(a + longest, n) + 1):
            for rest in every_answer(n, k, longest, b):
                yield from ([(label, a, b), *rest] for label in range(k))


ANSWERS = [answer for answer in every_answer(5, 3, 4) if answer]


@pytest.mark.parametrize("seed", range(12))
def test_it_finds_the_brute_force_optimum_at_any_price_and_count(seed):
    problem = replace(random_problem(seed, n=5), pinned=[(), (2,), (0, 3)][seed % 3])
    problem.cuts[[0, -1]] = 0
    problem.opening[1] = np.inf if seed % 2 else 0.1
    costs, counts = np.array([(cost(problem, answer), len(answer)) for answer in ANSWERS]).T
    for lam in (-1, 0, 2):
        found = problem.solve(lam)
        assert found.cost == pytest.approx(cost(problem, found.steps), abs=1e-5)
        assert found.cost + lam * found.k == pytest.approx(min(costs + lam * counts), abs=1e-5)
    for k in range(1, 6):
        if (best := costs[counts == k].min()) < np.inf:
            found = problem.solve_for(k)
            assert (found.k, cost(problem, found.steps)) == (k, pytest.approx(best, abs=1e-5))
        else:
            with pytest.raises(InputError, match="too short"):
                problem.solve_for(k)


def test_a_narrow_band_finds_a_count_that_no_price_gives(monkeypatch):
    """With nothing to tell them apart, all counts from 50 to 200 cost the same at one price."""
    monkeypatch.setattr(labelled, "_MOST_WORK", 1)
    n, zeros = 200, np.zeros
    costs = zeros((n, 1)), zeros(n), zeros((n, 1)), np.ones(n), zeros(n + 1), zeros((5, 1))
    found = LabelledProblem(*costs, zeros((2, 2)), 0, zeros(1)).solve_for(123)
    assert (found.k, found.cost, sum(end - first for _, first, end in found.steps)) == (123, 0, n)


def test_a_step_that_goes_on_is_one_step_with_one_price():
    problem = replace(random_problem(0, n=12, k=1), resume=0.0, outliers=np.full(12, 99.0))
    problem.lengths[:] = 0
    assert problem.solve(50).steps == problem.solve_for(1).steps == [(0, 0, 12)]


def test_an_impossible_problem_is_refused():
    problem = random_problem(0)
    problem.lengths[:] = np.inf
    with pytest.raises(InputError, match="too short"):
        problem.solve()
