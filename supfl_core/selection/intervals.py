"""The exact solver for chapters: each representative covers one stretch that contains it.

It also suggests a number of chapters for a video about which nothing else is known.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from supfl_core.base.arrays import Floats, Ints
from supfl_core.base.errors import InputError
from supfl_core.selection import kernels
from supfl_core.selection.assignment import cut_between
from supfl_core.selection.checks import as_instance, as_number
from supfl_core.selection.problem import Instance, Solution
from supfl_core.selection.search import spread

# Fitted on the training videos of the real tasks. See `python -m benchmarks.selection_count`.
SEGMENTS_SAVED = 3.7
# A longer video is thinned to this many segments, so that the count does not grow with its rate.
MAX_SAMPLES = 400
# Thinning has passed over changes if neighbours then differ by this share of what any two do.
_MOST_CHANGE = 0.25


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
        outliers = np.inf if instance.outliers is None else instance.outliers
        self._latest = np.arange(-1, instance.n) if instance.latest is None else instance.latest
        rules = (instance.pinned, np.where(instance.pinned, np.inf, outliers), self._latest)
        fewest, scratch = sizes.start if sizes else 0, np.empty(instance.n + 1)
        kernels.fill_cuts(instance.D, prices, *rules, fewest, self._best, self._last, scratch)

    @property
    def costs(self) -> Floats:
        """The least cost, by number of picks. It is ∞ where no cut is possible."""
        return self._best[:, -1]

    def solution(self, k: int = 0) -> Solution:
        """The best cut into k intervals, or the best cut at λ. It is its own bound."""
        cost = float(self.costs[k])
        if cost == np.inf:
            raise InputError(
                f"No cut into {k or 'any'} stretches gives each of them min_size, with any pinned "
                "segments in stretches of their own. Ask for fewer or shorter ones."
            )
        picks = np.array([pick for pick, _, _ in self.stretches(k)], np.int64)
        if not len(picks):
            # No stretch pays its price, so the best that has a pick has only one.
            return Cuts(self._instance, range(1, 2)).solution(1)
        return Solution(picks, cost, cost, cost)

    def stretches(self, k: int = 0) -> list[tuple[int, int, int]]:
        """Each pick of that cut, with the first and the past-the-last segment that it covers."""
        D, pins = self._instance.D, self._instance.pins
        found, end = [], self._instance.n
        while end > 0:
            pick = int(self._last[k, end])
            if pick < 0:
                end -= 1
                continue
            k = max(k - 1, 0)
            first = pins[pins < pick].max(initial=-1) + 1
            # The cost of starting at pick, pick − 1, ... first.
            starts = self._best[k, first : pick + 1][::-1].copy()
            starts[1:] += np.cumsum(D[pick, first:pick][::-1], dtype=np.float64)
            starts[: max(pick - self._latest[end], 0)] = np.inf
            found.append((pick, pick - int(starts.argmin()), end))
            end = found[-1][1]
        return found[::-1]


def cut_around(instance: Instance, picks: Ints) -> Ints:
    """(n,) the cheapest assignment to one stretch for each of `picks`, with -1 for outliers."""
    if instance.outliers is None and instance.latest is None:
        return cut_between(instance.D, picks, picks)
    chosen, assignment = np.isin(np.arange(instance.n), picks), np.full(instance.n, -1)
    fixed = replace(instance, pinned=chosen, allowed=chosen, pins=picks, free=picks[:0])
    for pick, first, end in Cuts(fixed).stretches():
        assignment[first:end] = pick
    return assignment


def suggest_k(D: ArrayLike, *, segments_saved: float = SEGMENTS_SAVED) -> int:
    """Suggest a number of chapters from the distances alone, whatever their scale.

    Args:
        D: (n, n) finite, non-negative costs between segments in order of time.
        segments_saved: Each chapter must save as much as this many average segments cost when one
            pick represents the whole video. A higher value gives fewer chapters.

    Returns:
        A number from 1 up. It is a rule of thumb, fitted on a few tasks.

    Raises:
        InputError: D is no such matrix, or `segments_saved` no finite number from 0 up.
    """
    matrix = as_instance(D).D
    saved = as_number(segments_saved, "segments_saved")
    return count_chapters(matrix.diagonal(1), lambda rows: matrix[np.ix_(rows, rows)], saved)


def count_chapters(
    moves: Floats, between: Callable[[Ints], Floats], segments_saved: float = SEGMENTS_SAVED
) -> int:
    """`suggest_k` without the whole matrix. A stretch that is too eventful is counted by halves.

    Args:
        moves: (n − 1,) the cost from each segment to the next, which is mostly noise.
        between: Gives the (m, m) costs between m segments.
        segments_saved: As for `suggest_k`.
    """

    def count(first: int, end: int) -> int:
        sample = as_instance(between(spread(np.arange(first, end), MAX_SAMPLES)))
        if end - first > MAX_SAMPLES:
            noise = moves[first : end - 1].mean()
            if sample.D.diagonal(1).mean() - noise > _MOST_CHANGE * (sample.D.mean() - noise):
                middle = (first + end) // 2
                return count(first, middle) + count(middle, end) - 1  # One lies in both halves.
        lam = segments_saved * sample.D.mean(axis=1, dtype=np.float64).min()
        return len(Cuts(sample.with_lam(lam)).solution().picks)

    return count(0, len(moves) + 1)
