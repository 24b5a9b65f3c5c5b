"""Eq. (1) on intervals, where each interval also takes a label and a point may be an outlier.

An outlier goes unrepresented at a price, as in DS3 (Elhamifar, Sapiro and Sastry, TPAMI 2016).
Time and memory grow linearly with the number of points.
"""

from dataclasses import dataclass
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from supfl_core.base.arrays import Floats, Ints
from supfl_core.base.errors import InputError
from supfl_core.selection import kernels

# Each label whose return is charged doubles the table.
_MOST_TRACKED, _MOST_WORK = 5, 3e8


class Interval(NamedTuple):
    """The points from `first` up to but not including `end`."""

    label: int
    first: int
    end: int


@dataclass(frozen=True, eq=False)
class LabelledProblem:
    """Cut n points, in their order, into intervals with one of K labels each, and outliers.

    Attributes:
        points: (n, e). An interval pays its points' distances to the best representative in it.
        opening: (n,) what it pays on top for that representative.
        labels: (n, K) what each point pays for being in an interval with each label.
        outliers: (n,) what each point pays for being in none.
        cuts: (n + 1,) the cost of a boundary just before each point, and after the last.
        lengths: (longest + 1, K) the cost of an interval by its size and label. ∞ forbids it.
        follows: (K + 1, K + 1) the cost of the column's label after the row's, outliers aside.
            The last row is the start, and the last column the end. ∞ forbids it.
        gap: The cost of a run of outliers after an interval.
        returns: (K,) the cost, from 0 up, of a label that comes back after another.
    """

    points: Floats
    opening: Floats
    labels: Floats
    outliers: Floats
    cuts: Floats
    lengths: Floats
    follows: Floats
    gap: float
    returns: Floats

    def solve(self) -> list[Interval]:
        """Find the cheapest intervals, of which there is at least one.

        Returns are charged label by label, as they occur: the problem is solved, the label with
        the dearest uncharged returns is tracked, and it is solved again. The answer is exact once
        no untracked label returns. Past five labels, it is exact with the others' returns free.
        """
        n, longest = len(self.points), len(self.lengths) - 1
        intervals = np.full((n, longest + 1), np.inf)
        points = np.ascontiguousarray(self.points, np.float32)
        kernels.fill_interval_costs(
            points, self.opening.astype(float), intervals, np.zeros((2, longest))
        )
        # An interval pays for its end. One that follows outliers pays for its start as well.
        ends = np.append(self.cuts, np.zeros(longest))
        intervals += np.lib.stride_tricks.sliding_window_view(ends, longest + 1)[:n]
        bits, sets = np.zeros(len(self.returns), np.int64), 1
        while True:
            found = self._cheapest(intervals, bits, sets)
            visits = [label for label, _ in groupby(interval.label for interval in found)]
            repeats = (np.bincount(visits, minlength=len(bits)) - 1).clip(min=0)
            unpaid = repeats * self.returns * (bits == 0)
            spent = sets == 2**_MOST_TRACKED or 2 * sets * intervals.size * len(bits) > _MOST_WORK
            if spent or not unpaid.any():
                return found
            bits[unpaid.argmax()], sets = sets, 2 * sets

    def _cheapest(self, intervals: Floats, bits: Ints, sets: int) -> list[Interval]:
        n, k = self.labels.shape
        shape = (n + 1, sets, k + 1)
        best, waited = np.full((3, *shape), np.inf), np.zeros(shape, bool)
        first, came_from = np.zeros(shape, np.int32), np.zeros(shape, np.int32)
        best[0, 0, 0, k] = 0
        # Summed over a run of outliers, these terms leave the cost of the cut at its end.
        outliers = self.outliers + np.diff(self.cuts)
        gaps = self.cuts[:-1] + self.gap * (np.arange(n) > 0)
        label_sums = np.pad(self.labels.cumsum(axis=0, dtype=float), ((1, 0), (0, 0)))
        costs = (label_sums, self.lengths, outliers, gaps, self.follows, self.returns)
        tables: list[Any] = [np.ascontiguousarray(table, float) for table in costs]
        tables += [bits, best, first, waited, came_from]
        kernels.fill_paths(intervals, *tables)

        totals = best[:2, n, :, :k] + self.follows[:k, k]
        if totals.min() == np.inf:
            raise InputError("The video is too short to hold its steps at the least length given.")
        idle, used, label = np.unravel_index(totals.argmin(), totals.shape)
        found, end = [], n
        while label != k:
            while idle:
                idle, end = waited[end, used, label], end - 1
            start = int(first[end, used, label])
            found.append(Interval(int(label), start, end))
            idle, used, label = np.unravel_index(came_from[start, used, label], (2, sets, k + 1))
            end = start
        return found[::-1]
