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
from dataclasses import dataclass
from heapq import heappop, heappush
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from supfl_core.base.arrays import Bools, Floats, Ints, as_features
from supfl_core.base.errors import InputError
from supfl_core.selection import kernels
from supfl_core.selection.checks import as_constraints, as_count, as_number, latest_starts
from supfl_core.selection.path import LamPath, Piece
from supfl_core.selection.problem import Selection
from supfl_core.selection.warm_starts import envelope, finite, lam_nearest

REACH = 32
_GROUP = 4
_PATH_STEP = 1.5  # From one λ of the path to the next.


@dataclass(frozen=True, eq=False)
class _Cut:
    """k picks, the k + 1 edges of their chapters, and each chapter's cost without λ."""

    picks: Ints
    edges: Ints
    costs: Floats

    @property
    def assignment(self) -> Ints:
        return np.repeat(self.picks, np.diff(self.edges))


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
        self._opening, self._pinned, allowed = as_constraints(n, opening, pinned, forbidden)
        latest = latest_starts(n, min_size, sizes)
        self._latest = np.arange(-1, n) if latest is None else latest
        self._table, self._rows = _candidates(self._points, self._opening, self._pinned, allowed)
        ceiling = float(self._table.max())
        if not np.isfinite(ceiling):
            raise InputError("Some distances are too large for float32. Scale the embeddings down.")
        self._zeros = np.zeros(n, np.int64)
        self._zeros[self._rows[:, 0]] = self._rows[:, 3]
        self._dearest = n * ceiling + float(self._opening.sum()) + 1  # No pick saves this much.

    def select(self, lam: float | None = None, k: int | None = None) -> Selection:
        """The best cut found at the price `lam` for each pick, or with exactly `k` picks.

        Nothing is proven of it, so its `lower_bound` is 0.
        """
        if (lam is None) == (k is None):
            raise InputError("Give either lam, the price of a pick, or k, their number.")
        if k is None:
            lam = as_number(lam, "lam")
            cut = self._at(lam)
            cost = float(cut.costs.sum()) + lam * len(cut.picks)
        else:
            cut, lam = self._into(as_count(k, "k"))
            cost = float(cut.costs.sum())
        gap, free = float(cost > 0), cost == 0
        return Selection(
            cut.picks, cut.assignment, cost, cost, 0.0, free, lam, gap, free, 0, "intervals"
        )

    def path(self, max_k: int) -> LamPath:
        """The cuts at falling values of λ, up to `max_k` picks. Those in between are left out."""
        cut = self._at(self._dearest)
        cuts, lam = {len(cut.picks): cut}, float(cut.costs.sum())
        least, max_k = lam / len(self._points) / 100, max(max_k, len(cut.picks))
        while len(cut.picks) <= max_k and (lam := lam / _PATH_STEP) > least:
            cut = self._at(lam)
            cuts[len(cut.picks)] = cut
        costs = _costs(cuts)
        ranges = [finite(each, self._dearest) for each in envelope(costs) if each.k <= max_k]
        return LamPath(
            tuple(
                Piece(r.low, r.high, cuts[r.k].picks, cuts[r.k].assignment, costs[r.k])
                for r in ranges
            )
        )

    def _at(self, lam: float) -> _Cut:
        n = len(self._points)
        best, last = np.append(0, np.full(n, np.inf)), np.zeros((n + 1, 2), np.int64)
        prices = self._opening + lam
        kernels.fill_long_cuts(self._table, self._rows, prices, self._latest, best, last)
        if best[n] == np.inf:
            raise InputError("No cut meets min_size and the pinned and forbidden segments.")
        backwards = [n]
        while backwards[-1]:
            backwards.append(last.item(backwards[-1], 1))
        edges = np.array(backwards[::-1])
        picks = last[edges[1:], 0]
        costs = self._opening[picks]
        kernels.sum_rows(self._table, edges[:-1], edges[1:], self._zeros[picks], costs)
        return _Cut(picks, edges, costs)

    def _into(self, k: int) -> tuple[_Cut, float]:
        """Search for a λ that gives k picks. One below 0 pays for picks that save nothing."""
        fewer, more = self._at(self._dearest), self._at(0.0)
        if len(more.picks) < k:
            more = self._at(-self._dearest)
        if not len(fewer.picks) <= k <= len(more.picks):
            raise InputError(
                f"k = {k} is outside the {len(fewer.picks)} to {len(more.picks):,} chapters that "
                "min_size and the pinned and forbidden segments leave possible."
            )
        cuts = {len(cut.picks): cut for cut in (fewer, more)}
        while k not in cuts:
            # A cut with a size in between is best, if anywhere, where these two cost the same.
            lam = (fewer.costs.sum() - more.costs.sum()) / (len(more.picks) - len(fewer.picks))
            cut = self._at(lam)
            if not len(fewer.picks) < len(cut.picks) < len(more.picks):
                return self._merged(more, k), max(float(lam), 0.0)
            if len(cut.picks) == k:
                return cut, max(float(lam), 0.0)
            fewer, more = (cut, more) if len(cut.picks) < k else (fewer, cut)
        return cuts[k], lam_nearest(_costs(cuts), k, self._dearest)

    def _merged(self, cut: _Cut, k: int) -> _Cut:
        """Join the neighbours that it costs least to join, until k chapters are left."""
        bounds = cut.edges.tolist()
        ends, starts = dict(pairwise(bounds)), dict(pairwise(bounds[::-1]))
        chapters = dict(zip(bounds, zip(cut.costs, cut.picks, strict=True), strict=False))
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
        return _Cut(picks, np.array([*chapters, bounds[-1]]), costs)


def _costs(cuts: dict[int, _Cut]) -> dict[int, float]:
    return {k: float(cut.costs.sum()) for k, cut in cuts.items()}


def _candidates(
    points: Floats, opening: Floats, pinned: Bools, allowed: Bools
) -> tuple[Floats, Ints]:
    """The distances that are needed, and each pick's row among them, as `fill_long_cuts` reads."""
    n, pins = len(points), np.flatnonzero(pinned)
    spacings = [1]
    while REACH * spacings[-1] < n:
        spacings.append(spacings[-1] * _GROUP)
    room = 2 * n + sum(-(-n // spacing) * min(2 * REACH * spacing + 1, n) for spacing in spacings)
    table, rows, used = np.empty(room, np.float32), np.zeros((n, 4), np.int64), 0
    # No row spans a pinned segment but its own.
    walls = np.concatenate([[-1], pins, [n]])

    def add_rows(picks: Ints, reach: int) -> None:
        nonlocal used
        firsts = np.maximum(picks - reach, walls[pins.searchsorted(picks)] + 1)
        ends = np.minimum(picks + reach + 1, walls[pins.searchsorted(picks, "right") + 1])
        zeros = used + np.cumsum(ends - firsts) - ends
        kernels.fill_rows(points, picks, firsts, ends, zeros, table)
        rows[picks] = np.column_stack([picks, firsts, ends, zeros])
        used += int((ends - firsts).sum())

    add_rows(pins, n)
    picks = np.flatnonzero(allowed & ~pinned)
    for spacing in spacings:
        add_rows(picks, REACH * spacing)
        # The rivals of a group are judged on the same segments: theirs, and as many on each side.
        size = spacing * _GROUP
        groups = picks // size
        _, firsts, ends, zeros = rows[picks].T
        firsts, ends = (
            np.maximum(firsts, (groups - 1) * size),
            np.minimum(ends, (groups + 2) * size),
        )
        costs = opening[picks]
        kernels.sum_rows(table, firsts, ends, zeros.copy(), costs)
        order = np.lexsort((costs / (ends - firsts), groups))
        picks = picks[order[np.unique(groups, return_index=True)[1]]]
    return table[:used], rows[allowed]
