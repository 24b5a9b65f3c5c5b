"""Exactly k picks, and the λ that comes nearest to giving them."""

import math

from supfl_core.selection.instance import Instance
from supfl_core.selection.intervals import Cuts
from supfl_core.selection.result import Effort, Solution, Solver, Start
from supfl_core.selection.search import admissible, improve, spread
from supfl_core.selection.solvers import solve
from supfl_core.selection.warm_starts import WarmStarts

# Steps of the table of cuts beyond which a search on λ is tried first, and the k that repays it.
_LARGE_TABLE, _MANY_PICKS = 10**9, 50
_SAMPLE = 500


def solve_for_k(
    instance: Instance, k: int, solver: Solver, effort: Effort, start: Start | None
) -> tuple[Solution, float]:
    """The solution with k picks, and its λ. The best k − 1 and k + 1 picks bound that λ."""
    warm = WarmStarts(instance, solver, effort)
    sizes = range(max(k - 1, instance.sizes[0]), min(k + 1, instance.sizes[-1]) + 1)
    if solver == "intervals":
        return _cut_into(k, sizes, warm), warm.lam_for(k)
    solution = solve(instance, solver, effort, start)
    warm.record(solution.picks, solution.binary_cost)
    candidates = spread(instance.free, _SAMPLE)
    for size in set(sizes) - {k}:
        sized = instance.with_k(size)
        picks = improve(sized, admissible(sized, solution.picks), candidates)
        warm.record(picks, sized.clusters(picks).cost)
    return solution, warm.lam_for(k)


def _cut_into(k: int, sizes: range, warm: WarmStarts) -> Solution:
    """The best cut into k intervals. The cuts near it are recorded in `warm`."""
    instance = warm.instance
    if k > _MANY_PICKS and k * (instance.n - k) ** 2 > _LARGE_TABLE:
        # A cut that is best at some λ is the best of its size, and costs O(n²) to find.
        warm.solve(instance.n * instance.ceiling + instance.opening.max())
        warm.solve(0.0)
        warm.refine(lambda fewer, more: fewer < k < more)
    if k not in warm.picks:
        cuts = Cuts(instance, sizes)
        for size in sizes:
            if size == k or math.isfinite(cuts.costs[size]):
                cut = cuts.solution(size)
                warm.record(cut.picks, cut.binary_cost)
    return Solution(warm.picks[k], warm.costs[k], warm.costs[k], warm.costs[k])
