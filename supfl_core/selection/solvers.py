"""Every solver behind one call, at one λ, at many, or for a given k.

The best k picks cost cost(k) + λk, which is a line in λ. The lower envelope of the lines found so
far says which picks to start from, and at which λ a further solve may find a new line. It also
tells which λ comes nearest to giving exactly k picks.
"""

import math
from bisect import bisect
from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import pairwise

import numpy as np

from supfl_core.base.arrays import Floats, Ints
from supfl_core.selection.admm import solve_admm
from supfl_core.selection.bounds import certify, gains, guess_duals
from supfl_core.selection.intervals import Cuts
from supfl_core.selection.problem import Instance, Selection
from supfl_core.selection.reference import solve_reference
from supfl_core.selection.search import admissible, double_greedy, greedy, improve, spread

MAX_PROVEN = 1500
"""Past this many points, which λ gives which k is found by local search, and is not proven."""
_MAX_CHECKS = 8

# Steps of the table of cuts beyond which a search on λ is tried first, and the k that repays it.
_LARGE_TABLE, _MANY_PICKS = 10**9, 50
_SAMPLE = 500


def solve(instance: Instance, start: Ints | None = None, duals: Floats | None = None) -> Selection:
    """Run the solver from the picks `start`. With `duals`, they must be admissible already."""
    if instance.solver == "admm":
        return solve_admm(instance, start, duals)
    if instance.solver == "reference":
        return solve_reference(instance)
    if instance.solver == "intervals":
        return Cuts.of(instance).at(instance.lam)
    if instance.solver == "double-greedy":
        picks = double_greedy(instance)
    else:
        first = greedy(instance) if start is None else admissible(instance, start)
        picks = improve(instance, first, eager=False)
    guessed = guess_duals(instance, instance.clusters(picks))
    # Each segment at its cheapest allowed row is tight where picks cost nothing.
    plain = instance.clusters(instance.everything).first
    proof = max((certify(instance, v) for v in (guessed, plain)), key=lambda each: each.bound)
    return instance.selection(picks, proof.bound, proof.duals)


class Lines:
    """The cheapest selection seen for each k, and its cost without λk.

    `scale` is a λ to stand for all, while only one line is known.
    """

    def __init__(self, scale: float, selections: Iterable[Selection] = ()) -> None:
        self._scale = scale or 1.0
        self.found: dict[int, Selection] = {}
        self.costs: dict[int, float] = {}
        for selection in selections:
            self.record(selection)

    def record(self, selection: Selection) -> Selection:
        k = selection.k
        if (cost := selection.cost - selection.lam * k) < self.costs.get(k, math.inf):
            self.found[k], self.costs[k] = selection, cost
        return selection

    def crossing(self, fewer: int, more: int) -> float:
        """The λ at which these two numbers of picks cost the same."""
        return (self.costs[fewer] - self.costs[more]) / (more - fewer)

    def envelope(self) -> dict[int, tuple[float, float]]:
        """By rising k, the least and the largest λ at which its line is the lowest.

        A line that only ties has no range. The two open ends are cut off at a factor of two.
        """
        sizes, highs = [min(self.costs)], [math.inf]
        for k in sorted(self.costs)[1:]:
            while (crossing := self.crossing(sizes[-1], k)) >= highs[-1] * (1 - 1e-9):
                del sizes[-1], highs[-1]
            # Savings as small as rounding errors would give ranges that mean nothing.
            if crossing > 1e-12 * self.costs[k]:
                sizes.append(k)
                highs.append(crossing)
        highs[0] = 2 * highs[1] if len(highs) > 1 else self._scale
        return dict(zip(sizes, zip([*highs[1:], highs[-1] / 2], highs, strict=True), strict=True))

    def lam_near(self, k: int) -> float:
        """The middle of the range for k. If there is none, the near end of the nearest one."""
        size, (low, high) = min(self.envelope().items(), key=lambda item: abs(item[0] - k))
        position = 0.5 if size == k else 0.1 if size < k else 0.9
        return float(low * (high / low) ** position)

    def best_size(self, lam: float) -> int:
        return min(self.costs, key=lambda k: (self.costs[k] + lam * k, k))


class WarmStarts(Lines):
    """Solves one instance at many values of λ, each time starting from what was found before."""

    def __init__(self, instance: Instance) -> None:
        super().__init__(instance.ceiling)
        self._instance = instance
        self._duals: list[tuple[float, Floats]] = []  # With their λ, by which they are sorted.

    def solve(self, lam: float) -> Selection:
        start = self.found[self.best_size(lam)].representatives if self.found else None
        place, duals = bisect(self._duals, lam, key=lambda each: each[0]), None
        if 0 < place < len(self._duals):
            # The bound is concave in (v, λ). So where the same picks are optimal at both
            # neighbours, the duals in between prove them optimal with no iteration at all.
            (low, below), (high, above) = self._duals[place - 1 : place + 1]
            if high <= 4 * low:
                duals = below + (above - below) * ((lam - low) / (high - low))
        selection = solve(self._instance.with_lam(lam), start, duals)
        if selection.duals is not None:
            self._duals.insert(place, (lam, selection.duals))
        return self.record(selection)

    def refine(self, wanted: Callable[[int, int], bool]) -> None:
        """Find the lines between neighbours on the envelope, where `wanted(fewer, more)` picks.

        If a line lies below two neighbours anywhere, it does so where they cross (Eisner and
        Severance, JACM 1976). So one solve there finds it, or shows that there is none.
        """
        seen: set[tuple[int, int]] = set()
        while crossings := {
            (fewer, more): self.crossing(fewer, more)
            for fewer, more in pairwise(self.envelope())
            if more > fewer + 1 and wanted(fewer, more) and (fewer, more) not in seen
        }:
            seen.update(crossings)
            for lam in crossings.values():
                self.solve(lam)

    def lam_for(self, k: int) -> float:
        """The λ that comes nearest to giving k picks, checked by solving at it."""
        lam, at_zero = self.lam_near(k), False
        for _ in range(_MAX_CHECKS):
            expected = self.best_size(lam)
            self.solve(lam)
            if self._instance.opening.any() and max(self.envelope()) < k and not at_zero:
                # Opening costs limit the picks that any λ gives, and only λ = 0 shows that limit.
                self.solve(0.0)
                at_zero = True
            elif self.best_size(lam) == expected:
                break
            lam = self.lam_near(k)
        return lam


def solve_for_k(instance: Instance, k: int, start: Ints | None) -> Selection:
    """The selection with k picks, and its λ. The best k − 1 and k + 1 picks bound that λ."""
    warm = WarmStarts(instance)
    sizes = range(max(k - 1, instance.sizes[0]), min(k + 1, instance.sizes[-1]) + 1)
    if instance.solver == "intervals":
        cuts = Cuts.of(instance)
        if k > _MANY_PICKS and k * (instance.n - k) ** 2 > _LARGE_TABLE:
            # A cut that is best at some λ is the best of its size, and costs O(n²) to find.
            warm.solve(instance.n * instance.ceiling + instance.opening.max())
            warm.solve(0.0)
            warm.refine(lambda fewer, more: fewer < k < more)
        if k not in warm.found:
            for cut in cuts.counted(sizes, k):
                warm.record(cut)
        return replace(cuts.selection(warm.found[k].assignment), lam=warm.lam_for(k))
    found = warm.record(solve(instance, start))
    candidates, large = spread(instance.free, _SAMPLE), instance.n > MAX_PROVEN
    if large and found.duals is not None:
        # The rows that the proof for k found nearly worth their price suit k ± 1 best.
        offers = gains(instance, found.duals, instance.free) - instance.opening[instance.free]
        candidates = instance.free[np.argsort(-offers, kind="stable")[: max(_SAMPLE, 8 * k)]]
    for size in set(sizes) - {k}:
        sized = instance.with_k(size)
        picks = improve(sized, admissible(sized, found.representatives), candidates)
        warm.record(sized.selection(picks))
    # Checking λ takes whole solves, which would double the time of a large problem.
    return replace(found, lam=warm.lam_near(k) if large else warm.lam_for(k))
