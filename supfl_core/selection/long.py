"""Chapters of a recording that is too long for the n × n matrix, in O(n log n) time and memory.

Every segment may represent those within `REACH` of it. Of each four neighbours, the one that
represents its surroundings best reaches four times as far, and so on until one spans the whole.
Only those distances are computed. So a short chapter may have any pick, a long one has a choice
among several, and a cut may fall anywhere.

The dynamic programme is exact for these candidates. That makes it exact for the whole problem if
no chapter of the best cut reaches farther than `REACH` from its pick, which is not checked.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from heapq import heappop, heappush
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from supfl_core.base.arrays import Bools, Floats, Ints, as_features
from supfl_core.base.errors import InputError
from supfl_core.selection import kernels
from supfl_core.selection.checks import as_constraints, as_count, as_number, latest_starts
from supfl_core.selection.intervals import Cuts, spans
from supfl_core.selection.path import LamPath, path_along
from supfl_core.selection.problem import Selection
from supfl_core.selection.solvers import Lines

REACH = 32
_GROUP = 4
_PATH_STEP = 1.5  # From one λ of the path to the next.


class LongCuts:
    """Cuts points into chapters as the solver "intervals" does, on their Euclidean distances.

    Args:
        points: (n, e) one for each segment, in order of time.
        opening: (n,) a further cost of picking each segment.
        pinned: Segments that are always picked.
        forbidden: Segments that are never picked.
        min_size: The least sum of `sizes` in a chapter.
        sizes: (n,) how much each segment counts towards `min_size`.

    Raises:
        InputError: `select` would refuse these arguments.

    Examples:
        >>> LongCuts([[0], [1], [2], [10], [11], [12]]).select(k=2).assignment.tolist()
        [1, 1, 1, 4, 4, 4]
    """

    def __init__(
        self,
        points: ArrayLike,
        opening: ArrayLike | None = None,
        pinned: Iterable[int] = (),
        forbidden: Iterable[int] = (),
        min_size: float = 0,
        sizes: ArrayLike = 1,
    ) -> None:
        self._points = np.require(as_features(points, "The embeddings"), None, ["C", "W"])
        n = len(self._points)
        prices, self._pinned, allowed = as_constraints(n, opening, pinned, forbidden)
        latest = latest_starts(n, min_size, sizes)
        table, rows = _candidates(self._points, prices, self._pinned, allowed)
        ceiling = float(table.max())
        if not np.isfinite(ceiling):
            raise InputError("Some distances are too large for float32. Scale the embeddings down.")
        never = np.full(n, np.inf)
        self._cuts = Cuts(table, rows, np.where(allowed, prices, never), never, latest)
        self._dearest = n * ceiling + float(prices.sum()) + 1  # No pick saves this much.

    def select(self, lam: float | None = None, k: int | None = None) -> Selection:
        """The best cut found at the price `lam` for each pick, or with exactly `k` picks.

        Nothing is proven of it, so its `lower_bound` is 0.
        """
        if (lam is None) == (k is None):
            raise InputError("Give either lam, the price of a pick, or k, their number.")
        cut = self._cuts.at(as_number(lam, "lam")) if k is None else self._into(as_count(k, "k"))
        free = cut.cost == 0
        return replace(cut, lower_bound=0.0, integral=free, gap=float(not free), converged=free)

    def path(self, max_k: int) -> LamPath:
        """The cuts at falling values of λ, up to `max_k` picks. Those in between are left out."""
        lines = Lines(self._dearest)
        cut = lines.record(self._cuts.at(self._dearest))
        lam, max_k = lines.costs[cut.k], max(max_k, cut.k)
        least = lam / len(self._points) / 100
        while cut.k <= max_k and (lam := lam / _PATH_STEP) > least:
            cut = lines.record(self._cuts.at(lam))
        return path_along(lines, max_k)

    def _into(self, k: int) -> Selection:
        """Search for a λ that gives k picks. One below 0 pays for picks that save nothing."""
        fewer, more = self._cuts.at(self._dearest), self._cuts.at(0.0)
        if more.k < k:
            more = self._cuts.at(-self._dearest)
        if not fewer.k <= k <= more.k:
            raise InputError(
                f"k = {k} is outside the {fewer.k} to {more.k:,} chapters that min_size and the "
                "pinned and forbidden segments leave possible."
            )
        lines = Lines(self._dearest, [fewer, more])
        lam = lines.lam_near(k)
        while k not in lines.found:
            # A cut with a size in between is best, if anywhere, where these two cost the same.
            cut = self._cuts.at(lam := lines.crossing(fewer.k, more.k))
            if not fewer.k < cut.k < more.k:
                return replace(self._merged(more, k), lam=max(lam, 0.0))
            lines.record(cut)
            fewer, more = (cut, more) if cut.k < k else (fewer, cut)
        return replace(self._cuts.selection(lines.found[k].assignment), lam=max(lam, 0.0))

    def _merged(self, cut: Selection, k: int) -> Selection:
        """Join the neighbours that it costs least to join, until k chapters are left."""
        picks = cut.representatives
        bounds = [*cut.assignment.searchsorted(picks).tolist(), len(self._points)]
        paid = self._cuts.paid(cut.assignment)
        costs = np.add.reduceat(paid, bounds[:-1]) + self._cuts.opening[picks]
        ends, starts = dict(pairwise(bounds)), dict(pairwise(bounds[::-1]))
        chapters = dict(zip(bounds, zip(costs, picks, strict=True), strict=False))
        offers: list[tuple[float, int, int, int, int, float, int]] = []

        def offer(middle: int) -> None:
            if middle not in starts or middle not in ends:
                return
            first, end = starts[middle], ends[middle]
            costs, picks = zip(chapters[first], chapters[middle], strict=True)
            for own, other in ((0, 1), (1, 0)):
                if not self._pinned[picks[other]]:
                    taken = self._points[middle:end] if other else self._points[first:middle]
                    added = np.linalg.norm(taken - self._points[picks[own]], axis=1).sum(
                        dtype=float
                    )
                    # In a tie the shortest go first, which keeps the work near-linear.
                    rank = added - costs[other], end - first
                    heappush(offers, (*rank, first, middle, end, costs[own] + added, picks[own]))

        for middle in bounds:
            offer(middle)
        while len(chapters) > k:
            _, _, first, middle, end, cost, pick = heappop(offers)
            if ends.get(first) == middle and ends.get(middle) == end:
                del chapters[middle], starts[middle], ends[middle]
                chapters[first], ends[first], starts[end] = (cost, pick), end, first
                offer(first)
                offer(end)
        costs, picks = map(np.array, zip(*chapters.values(), strict=True))
        assignment, cost = np.repeat(picks, np.diff([*chapters, bounds[-1]])), float(costs.sum())
        return replace(
            cut, representatives=picks, assignment=assignment, cost=cost, relaxed_cost=cost
        )


def _candidates(
    points: Floats, opening: Floats, pinned: Bools, allowed: Bools
) -> tuple[Floats, Ints]:
    """The distances that are needed, and each segment's row among them, as `Cuts` takes them."""
    n, pins = len(points), np.flatnonzero(pinned)
    spacings = [1]
    while REACH * spacings[-1] < n:
        spacings.append(spacings[-1] * _GROUP)
    room = 2 * n + sum(-(-n // spacing) * min(2 * REACH * spacing + 1, n) for spacing in spacings)
    table, rows, used = np.empty(room, np.float32), np.zeros((n, 3), np.int64), 0

    def add_rows(picks: Ints, reach: int) -> None:
        nonlocal used
        firsts, ends = spans(picks, pins, n)
        firsts, ends = np.maximum(firsts, picks - reach), np.minimum(ends, picks + reach + 1)
        zeros = used + np.cumsum(ends - firsts) - ends
        kernels.fill_rows(points, picks, firsts, ends, zeros, table)
        rows[picks] = np.column_stack([firsts, ends, zeros])
        used += int((ends - firsts).sum())

    add_rows(pins, n)
    picks = np.flatnonzero(allowed & ~pinned)
    for spacing in spacings:
        add_rows(picks, REACH * spacing)
        # The rivals of a group are judged on the same segments: theirs, and as many on each side.
        size = spacing * _GROUP
        groups = picks // size
        firsts, ends, zeros = rows[picks].T
        firsts = np.maximum(firsts, (groups - 1) * size)
        ends = np.minimum(ends, (groups + 2) * size)
        costs = opening[picks]
        kernels.sum_rows(table, firsts, ends, zeros.copy(), costs)
        order = np.lexsort((costs / (ends - firsts), groups))
        picks = picks[order[np.unique(groups, return_index=True)[1]]]
    table.flags.writeable = False
    return table[:used], rows
