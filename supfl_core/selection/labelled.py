"""Eq. (1) on intervals, where each interval also takes a label and a point may be an outlier.

An outlier goes unrepresented at a price, as in DS3 (Elhamifar, Sapiro and Sastry, TPAMI 2016).
λ is the price of a step, which is one interval, or several in a row if it is very long. Time and
memory grow linearly with the number of points.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, pairwise
from typing import Any, NamedTuple

import numpy as np

from supfl_core.base.arrays import Floats, Ints
from supfl_core.base.errors import InputError
from supfl_core.selection import kernels
from supfl_core.selection.intervals import spans

_ENDED, _IDLE, _RESUMED = range(3)  # As in the kernel, which is only imported on first use.
# Each label whose return is charged doubles the table.
_MOST_TRACKED, _MOST_WORK = 5, 3e8
_BREAK = 1e4  # The reward for a cut that must be, which is more than any step costs.
_NO_ROOM = (
    "The video is too short to hold these steps at the least length given, with any pinned "
    "segments in steps of their own. Ask for fewer or shorter ones."
)


class Interval(NamedTuple):
    """The points from `first` up to but not including `end`."""

    label: int
    first: int
    end: int


class Labelling(NamedTuple):
    """Steps in order of time, their cost without λ, and the λ that comes nearest to giving them."""

    steps: list[Interval]
    cost: float
    lam: float

    @property
    def k(self) -> int:
        return len(self.steps)


def break_even(fewer: Labelling, more: Labelling) -> float:
    """The λ at which both cost the same."""
    return (fewer.cost - more.cost) / (more.k - fewer.k)


@dataclass(frozen=True, eq=False)
class LabelledProblem:
    """Cut n points, in their order, into steps with one of K labels each, and outliers.

    Attributes:
        points: (n, e). An interval pays its points' distances to the best representative in it.
        opening: (n,) what it pays on top for that representative. ∞ forbids it.
        labels: (n, K) what each point pays for being in an interval with each label. Finite.
        outliers: (n,) what each point pays for being in none.
        cuts: (n + 1,) the cost of a boundary just before each point, and after the last.
        lengths: (longest + 1, K) the cost of an interval by its size and label. ∞ forbids it.
        follows: (K + 1, K + 1) the cost of the column's label after the row's, outliers aside.
            The last row is the start, and the last column the end. ∞ forbids it.
        gap: The cost of a run of outliers after an interval.
        returns: (K,) the cost, from 0 up, of a label that comes back after another.
        resume: What an interval pays in place of λ if it goes on with the step just before it.
        pinned: Points that must each represent a step.
        pauses: (K,) what a run of outliers costs on top, after each label and before another step.
        breaks: Points just before which a step must start or end, unless outliers lie all round.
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
    resume: float = np.inf
    pinned: Sequence[int] = ()
    pauses: Floats | float = 0.0
    breaks: Sequence[int] = ()

    def solve(self, lam: float = 0.0, tracked: int = _MOST_TRACKED) -> Labelling:
        """Find the cheapest steps at a price of `lam` each. There is at least one."""
        if found := self._with_returns(lam, None, tracked):
            return found
        raise InputError(_NO_ROOM)

    def solve_for(self, k: int, lam: float = 0.0) -> Labelling:
        """Find the cheapest k steps, by a search for their price that starts at `lam`.

        Where no price gives k, the programme counts the steps. In a long video it then follows
        only the counts near those of the two answers around k.
        """
        fewer = more = self.solve(lam)
        for reach in 4.0 ** np.arange(16):
            if fewer.k > k:
                more, fewer = fewer, self.solve(lam + reach)
            elif more.k < k:
                fewer, more = more, self.solve(lam - reach)
        while fewer.k < k < more.k:
            between = self.solve(break_even(fewer, more))
            if not fewer.k < between.k < more.k:
                return self._counted(k, fewer, more)
            fewer, more = (between, more) if between.k < k else (fewer, between)
        if k not in (fewer.k, more.k):
            raise InputError(_NO_ROOM)
        return fewer if fewer.k == k else more

    def along(self, lam: float, most: int, solves: int) -> list[Labelling]:
        """Answers by rising k, for prices from 0 up, `lam` among them, and at most `most` steps.

        The widest gap in k is searched first, by one solve at the price where its two ends break
        even (Eisner and Severance, 1976), until none is left or `solves` are spent. These are
        previews: except at `lam`, only one label's returns steer them.
        """
        found = {x.k: x for x in (self.solve(1e3 * lam, 1), self.solve(0, 1), self.solve(lam))}
        settled: set[tuple[int, int]] = set()
        for _ in range(solves):
            gaps = {(a, b) for a, b in pairwise(sorted(found)) if a < most and b > a + 1} - settled
            if not gaps:
                break
            a, b = max(gaps, key=lambda gap: (min(gap[1], most + 1) - gap[0], gap))
            between = self.solve(break_even(found[a], found[b]), 1)
            found.setdefault(between.k, between)
            settled.add((a, b))
        return [found[k] for k in sorted(found) if k <= most or found[k].lam >= lam]

    def _counted(self, k: int, fewer: Labelling, more: Labelling) -> Labelling:
        """The cheapest k steps, in a band of counts that widens until it holds an answer."""
        times = np.arange(len(self.points) + 1)
        low, high = (np.searchsorted([s.first for s in x.steps], times) for x in (fewer, more))
        usual = np.rint(low + (high - low) * (k - fewer.k) / (more.k - fewer.k)).astype(np.int64)
        margin = max(int(_MOST_WORK / (8 * self._intervals.size * len(self.returns))), 2)
        while True:
            band = np.column_stack([usual - margin, usual + margin]).clip(0, k)
            if found := self._with_returns(break_even(fewer, more), band, _MOST_TRACKED):
                return found
            if margin >= k:
                raise InputError(_NO_ROOM)
            margin *= 2

    def _with_returns(self, lam: float, band: Ints | None, tracked: int) -> Labelling | None:
        """Returns are charged label by label, as they occur.

        The problem is solved, the label with the dearest uncharged returns is tracked, and it is
        solved again. The answer is exact once no untracked label returns. Past `tracked` labels,
        it is exact with the others' returns free.
        """
        bits, sets = np.zeros(len(self.returns), np.int64), 1
        work = self._intervals.size * len(bits) * (1 if band is None else np.diff(band).max() / 4)
        while found := self._cheapest(lam, band, bits, sets):
            visits = [label for label, _ in groupby(step.label for step in found.steps)]
            repeats = (np.bincount(visits, minlength=len(bits)) - 1).clip(min=0)
            unpaid = repeats * self.returns * (bits == 0)
            if sets == 2**tracked or 2 * sets * work > _MOST_WORK or not unpaid.any():
                return found._replace(cost=found.cost + float(unpaid.sum()))
            bits[unpaid.argmax()], sets = sets, 2 * sets
        return None

    @cached_property
    def _intervals(self) -> Floats:
        """(n + 1, longest) the cost of each interval by its end and its size, the longest first."""
        n, longest = len(self.points), len(self.lengths) - 1
        firsts, ends = spans(np.arange(n), np.array(sorted(self.pinned), np.int64), n)
        costs, scratch = np.full((n + 1, longest), np.inf), np.zeros((2, longest))
        points = np.ascontiguousarray(self.points, np.float32)
        kernels.fill_interval_costs(
            points, self.opening.astype(float), firsts, ends, costs, scratch
        )
        # An interval pays for its end. One that follows outliers pays for its start as well.
        costs += self._cuts[:, None]
        return costs

    @property
    def _cuts(self) -> Floats:
        return np.asarray(self.cuts - _BREAK * np.isin(np.arange(len(self.cuts)), self.breaks))

    @cached_property
    def _tables(self) -> list[Any]:
        """The first arguments of `kernels.fill_paths`."""
        n, longest = len(self.points), len(self.lengths) - 1
        # Summed over a run of outliers, these terms leave the cost of the cut at its end.
        outliers, resumes = self.outliers + np.diff(self._cuts), np.full(n, self.resume)
        resumes[list(self.breaks)] = np.inf
        pauses = np.append(np.broadcast_to(self.pauses, len(self.returns)), 0)
        for pin in self.pinned:
            # Only a step's first interval may hold a pin, so that no step holds two.
            outliers[pin] = resumes[max(pin - longest + 1, 0) : pin + 1] = np.inf
        gaps = self._cuts[:-1] + self.gap * (np.arange(n) > 0)
        label_sums = np.pad(self.labels.cumsum(axis=0, dtype=float), ((1, 0), (0, 0)))
        costs = self.lengths[:0:-1].T, label_sums, outliers, gaps, self.follows, self.returns
        return [
            np.ascontiguousarray(table, float)
            for table in (self._intervals, *costs, resumes, pauses)
        ]

    def _cheapest(self, lam: float, band: Ints | None, bits: Ints, sets: int) -> Labelling | None:
        (n, k), longest = self.labels.shape, len(self.lengths) - 1
        counts = int(band is not None)
        band = np.zeros((n + 1, 2), np.int64) if band is None else band
        width = int((band[:, 1] - band[(np.arange(n + 1) - longest).clip(min=0), 0]).max()) + 1
        best = np.full((2, n + 1, width, sets, k + 1), np.inf)
        opened = np.full((width, sets, k, n), np.inf)
        came_from = np.zeros(opened.shape, np.int32)
        best[_ENDED, 0, 0, 0, k] = 0
        search = float(lam), bits, band, counts, best, opened, came_from, np.empty(longest)
        arguments: list[Any] = [*self._tables, *search]
        kernels.fill_paths(*arguments)

        intervals, lengths, _, _, gaps = self._tables[:5]
        count, end = int(band[n, 1]), n
        totals = best[:, n, count % width, :, :k] + self.follows[:k, k]
        if totals.min() == np.inf:
            return None
        steps: list[Interval] = []
        before, used, label = np.unravel_index(totals.argmin(), totals.shape)
        while label != k:
            while before == _IDLE:
                end -= 1
                ended, idle = best[:, end, count % width, used, label]
                before = np.intp(_IDLE if idle < ended + gaps[end] else _ENDED)
            place, sizes = (count % width, used, label), min(end, longest)
            costs = intervals[end, -sizes:] + lengths[label, -sizes:]
            first = end - sizes + int((opened[place][end - sizes : end] + costs).argmin())
            steps.append(
                Interval(int(label), first, steps.pop().end if before == _RESUMED else end)
            )
            before, used, label = np.unravel_index(came_from[place][first], (3, sets, k + 1))
            count, end = count - counts * (before != _RESUMED), first
        return Labelling(steps[::-1], float(totals.min() - lam * len(steps)), lam)
