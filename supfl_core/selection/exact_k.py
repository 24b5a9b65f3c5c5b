"""Exactly k picks, and the λ that comes nearest to giving them."""

from supfl_core.selection.instance import Instance
from supfl_core.selection.intervals import Cuts
from supfl_core.selection.result import Effort, Solution, Solver, Start
from supfl_core.selection.search import admissible, improve, spread
from supfl_core.selection.solvers import solve
from supfl_core.selection.trail import Trail

# Steps of the table of cuts beyond which a search on λ is tried first, and the k that repays it.
_LARGE_TABLE, _MANY_PICKS = 10**9, 50
_SAMPLE = 500


def solve_for_k(
    instance: Instance, k: int, solver: Solver, effort: Effort, start: Start | None
) -> tuple[Solution, float]:
    """The solution with k picks, and its λ. The best k − 1 and k + 1 picks bound that λ."""
    trail = Trail(instance, solver, effort)
    sizes = range(max(k - 1, instance.sizes[0]), min(k + 1, instance.sizes[-1]) + 1)
    if solver == "intervals":
        return _cut_into(k, sizes, trail), trail.lam_for(k)
    solution = solve(instance, solver, effort, start)
    trail.record(solution.picks, solution.binary_cost)
    candidates = spread(instance.free, _SAMPLE)
    for size in set(sizes) - {k}:
        sized = instance.with_k(size)
        picks = improve(sized, admissible(sized, solution.picks), candidates)
        trail.record(picks, sized.clusters(picks).cost)
    return solution, trail.lam_for(k)


def _cut_into(k: int, sizes: range, trail: Trail) -> Solution:
    """The best cut into k intervals. `trail` learns of the cuts near it."""
    instance = trail.instance
    if k > _MANY_PICKS and k * (instance.n - k) ** 2 > _LARGE_TABLE:
        # A cut that is best at some λ is the best of its size, and costs O(n²) to find.
        trail.solve(instance.n * instance.ceiling + instance.opening.max())
        trail.solve(0.0)
        trail.refine(lambda fewer, more: fewer < k < more)
    if k not in trail.picks:
        cuts = Cuts(instance, sizes)
        for size in sizes:
            cut = cuts.solution(size)
            trail.record(cut.picks, cut.binary_cost)
    return Solution(trail.picks[k], trail.costs[k], trail.costs[k], trail.costs[k])
