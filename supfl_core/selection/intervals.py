"""The exact solver for chapters: each representative covers one stretch that contains it."""

import numpy as np

from supfl_core.base.arrays import Floats, Ints
from supfl_core.selection import kernels
from supfl_core.selection.instance import Instance
from supfl_core.selection.result import Solution


class Cuts:
    """The filled table of the dynamic programme.

    With `sizes` it holds the best cut for each of those numbers of picks, in O(kn²). Without, it
    holds the best cut at the instance's λ, in O(n²).
    """

    def __init__(self, instance: Instance, sizes: range | None = None) -> None:
        self._instance = instance
        shape = (sizes.stop if sizes else 1, instance.n + 1)
        self._best, self._last = np.full(shape, np.inf), np.zeros(shape, np.int32)
        self._best[0, 0] = 0
        prices = np.where(instance.allowed, instance.prices, np.inf)
        fewest, scratch = sizes.start if sizes else 0, np.empty(instance.n + 1)
        kernels.fill_cuts(
            instance.D, prices, instance.pinned, fewest, self._best, self._last, scratch
        )

    @property
    def costs(self) -> Floats:
        """The least cost, by number of picks."""
        return self._best[:, -1]

    def solution(self, k: int = 0) -> Solution:
        """The best cut into k intervals, or the best cut at λ. It is its own bound."""
        cost = float(self.costs[k])
        return Solution(self._picks(k), cost, cost, cost)

    def _picks(self, k: int) -> Ints:
        D, pins = self._instance.D, self._instance.pins
        picks, end = [], self._instance.n
        while end > 0:
            pick = int(self._last[k, end])
            k = max(k - 1, 0)
            first = pins[pins < pick].max(initial=-1) + 1
            # The cost of starting at pick, pick − 1, ... first.
            starts = self._best[k, first : pick + 1][::-1].copy()
            starts[1:] += np.cumsum(D[pick, first:pick][::-1], dtype=np.float64)
            end = pick - int(starts.argmin())
            picks.append(pick)
        return np.array(picks[::-1], np.int64)
