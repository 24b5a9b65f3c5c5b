"""Many values of λ on one matrix, each solve starting from those before it.

The best k picks cost cost(k) + λk, which is a line in λ. The lower envelope of the lines found so
far says which picks to start from, and at which λ a further solve may find a new line. It also
tells which λ comes nearest to giving exactly k picks.
"""

import math
from bisect import bisect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from supfl_core.base.arrays import Floats, Ints
from supfl_core.selection.bounds import gains
from supfl_core.selection.intervals import Cuts
from supfl_core.selection.problem import Effort, Instance, Solution, Solver, Start
from supfl_core.selection.search import admissible, improve, spread
from supfl_core.selection.solvers import solve

MAX_PROVEN = 1500
"""Past this many points, which λ gives which k is found by local search, and is not proven."""
_MAX_CHECKS = 8

# Steps of the table of cuts beyond which a search on λ is tried first, and the k that repays it.
_LARGE_TABLE, _MANY_PICKS = 10**9, 50
_SAMPLE = 500


@dataclass(frozen=True)
class LamRange:
    """The line of `k` picks is the lowest for λ from `low` to `high`."""

    k: int
    low: float
    high: float


def envelope(costs: Mapping[int, float]) -> list[LamRange]:
    """The ranges that cover all λ ≥ 0, by rising k. A line that only ties has none."""
    sizes: list[int] = []
    highs: list[float] = []
    for k in sorted(costs):
        crossing = math.inf
        while sizes:
            crossing = (costs[sizes[-1]] - costs[k]) / (k - sizes[-1])
            if crossing < highs[-1] * (1 - 1e-9):
                break
            del sizes[-1], highs[-1]
        # Savings as small as rounding errors would give ranges that mean nothing.
        if crossing > 1e-12 * costs[k]:
            sizes.append(k)
            highs.append(crossing)
    return [LamRange(*fields) for fields in zip(sizes, [*highs[1:], 0.0], highs, strict=True)]


def finite(held: LamRange, scale: float) -> LamRange:
    """The range with an open end cut off at a factor of two. `scale` serves if both are open."""
    high = held.high if held.high < math.inf else 2 * held.low or scale or 1.0
    return LamRange(held.k, held.low or high / 2, high)


def lam_nearest(costs: Mapping[int, float], k: int, scale: float) -> float:
    """The middle of the range for k. If there is none, the near end of the nearest one."""
    held = finite(min(envelope(costs), key=lambda other: abs(other.k - k)), scale)
    position = 0.5 if held.k == k else 0.1 if held.k < k else 0.9
    return float(held.low * (held.high / held.low) ** position)


class WarmStarts:
    """The cheapest picks seen for each k, their costs without λk, and the duals seen at each λ."""

    def __init__(self, instance: Instance, solver: Solver, effort: Effort) -> None:
        self.instance, self._solver, self._effort = instance, solver, effort
        self.picks: dict[int, Ints] = {}
        self.costs: dict[int, float] = {}
        self._lams: list[float] = []
        self._duals: list[Floats] = []

    def record(self, picks: Ints, cost: float) -> None:
        if cost < self.costs.get(len(picks), np.inf):
            self.picks[len(picks)], self.costs[len(picks)] = picks, cost

    def solve(self, lam: float) -> Solution:
        solution = solve(self.instance.with_lam(lam), self._solver, self._effort, self._start(lam))
        self.record(solution.picks, solution.binary_cost - lam * len(solution.picks))
        if solution.duals is not None:
            place = bisect(self._lams, lam)
            self._lams.insert(place, lam)
            self._duals.insert(place, solution.duals)
        return solution

    def solve_all(self, lams: list[float]) -> dict[float, Solution]:
        """Solve at each of the rising, distinct `lams`, first where the picks are likely to change.

        That leaves as many as possible between two solves with the same picks, where they are free.
        """
        solutions = {lam: self.solve(lam) for lam in lams[:1] + lams[1:][-1:]}
        spans = [lams]
        while spans:
            if len(span := spans.pop()) > 2:
                more, fewer = self._best_size(span[0]), self._best_size(span[-1])
                change = (self.costs[fewer] - self.costs[more]) / max(more - fewer, 1)
                place = 1 + int(np.abs(np.array(span[1:-1]) - change).argmin())
                solutions[span[place]] = self.solve(span[place])
                spans += [span[: place + 1], span[place:]]
        return solutions

    def refine(self, wanted: Callable[[int, int], bool]) -> None:
        """Find the lines between neighbours on the envelope, where `wanted(fewer, more)` picks.

        If a line lies below two neighbours anywhere, it does so where they cross (Eisner and
        Severance, JACM 1976). So one solve there finds it, or shows that there is none.
        """
        seen: set[tuple[int, int]] = set()
        while crossings := {
            (fewer.k, more.k): fewer.low
            for fewer, more in pairwise(envelope(self.costs))
            if more.k > fewer.k + 1 and wanted(fewer.k, more.k) and (fewer.k, more.k) not in seen
        }:
            seen.update(crossings)
            for lam in crossings.values():
                self.solve(lam)

    def lam_for(self, k: int) -> float:
        """The λ that comes nearest to giving k picks, checked by solving at it."""
        lam = lam_nearest(self.costs, k, self.instance.ceiling)
        at_zero = False
        for _ in range(_MAX_CHECKS):
            expected = self._best_size(lam)
            self.solve(lam)
            if self.instance.opening.any() and envelope(self.costs)[-1].k < k and not at_zero:
                # Opening costs limit the picks that any λ gives, and only λ = 0 shows that limit.
                self.solve(0.0)
                at_zero = True
            elif self._best_size(lam) == expected:
                break
            lam = lam_nearest(self.costs, k, self.instance.ceiling)
        return lam

    def _best_size(self, lam: float) -> int:
        return min(self.costs, key=lambda k: (self.costs[k] + lam * k, k))

    def _start(self, lam: float) -> Start | None:
        if not self.costs:
            return None
        picks, place = self.picks[self._best_size(lam)], bisect(self._lams, lam)
        if not 0 < place < len(self._lams) or self._lams[place] > 4 * self._lams[place - 1]:
            return Start(picks)
        # The bound is concave in (v, λ). So where the same picks are optimal at both neighbours,
        # the duals in between prove them optimal with no iteration at all.
        low, high = self._lams[place - 1 : place + 1]
        below, above = self._duals[place - 1 : place + 1]
        return Start(picks, below + (above - below) * ((lam - low) / (high - low)))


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
    candidates, large = spread(instance.free, _SAMPLE), instance.n > MAX_PROVEN
    if large and solution.duals is not None:
        # The rows that the proof for k found nearly worth their price suit k ± 1 best.
        offers = gains(instance, solution.duals, instance.free) - instance.opening[instance.free]
        candidates = instance.free[np.argsort(-offers, kind="stable")[: max(_SAMPLE, 8 * k)]]
    for size in set(sizes) - {k}:
        sized = instance.with_k(size)
        picks = improve(sized, admissible(sized, solution.picks), candidates)
        warm.record(picks, sized.clusters(picks).cost)
    # Checking λ takes whole solves, which would double the time of a large problem.
    return solution, lam_nearest(warm.costs, k, instance.ceiling) if large else warm.lam_for(k)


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
