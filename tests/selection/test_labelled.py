from itertools import pairwise

import numpy as np
import pytest

from supfl_core.base.errors import InputError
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
        total += min(problem.opening[j] + D[j, a:b].sum() for j in range(a, b))
        total += problem.labels[a:b, label].sum() + problem.lengths[b - a, label]
        total += problem.returns[label] * (label in labels[:i] and labels[i - 1] != label)
    total += sum(problem.gap for _, _, b in intervals if b < n and not covered[b])
    total += sum(problem.follows[a, b] for a, b in pairwise([k, *labels, k]))
    cuts = {t for _, a, b in intervals for t in (a, b)} | ({n} if not covered[-1] else set())
    return total + problem.outliers[~covered].sum() + problem.cuts[list(cuts)].sum()


def every_answer(n, k, longest, start=0):
    yield []
    for a in range(start, n):
        for b in range(a + 1, min(a + longest, n) + 1):
            for rest in every_answer(n, k, longest, b):
                yield from ([(label, a, b), *rest] for label in range(k))


@pytest.mark.parametrize("seed", range(12))
def test_it_finds_the_brute_force_optimum(seed):
    problem = random_problem(seed, n=5)
    problem.cuts[[0, -1]] = 0
    best = min(cost(problem, answer) for answer in every_answer(5, 3, 4) if answer)
    assert cost(problem, problem.solve()) == pytest.approx(best, abs=1e-5)


def test_an_impossible_problem_is_refused():
    problem = random_problem(0)
    problem.lengths[:] = np.inf
    with pytest.raises(InputError, match="too short"):
        problem.solve()
