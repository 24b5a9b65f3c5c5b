"""The exact solver for chapters: each representative covers one stretch that contains it.

It also suggests a number of chapters for a video about which nothing else is known.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from supfl_core.base.arrays import Floats, Ints
from supfl_core.base.errors import InputError
from supfl_core.selection import kernels
from supfl_core.selection.checks import as_instance, as_number
from supfl_core.selection.problem import Instance, Selection
from supfl_core.selection.search import spread

# Fitted on the training videos of the real tasks. See `python -m benchmarks.selection_count`.
SEGMENTS_SAVED = 3.7
# A longer video is thinned to this many segments, so that the count does not grow with its rate.
MAX_SAMPLES = 400
# Thinning has passed over changes if neighbours then differ by this share of what any two do.
_MOST_CHANGE = 0.25


@dataclass(frozen=True, eq=False)
class Cuts:
    """The dynamic programme, on rows of D that may each span only a part of the n segments.

    Attributes:
        table: The costs, flat and read-only.
        rows: (n, 3) first, end and zero. Segment i may represent each j from its first up to but
            not including its end, at the cost `table[zero + j]`.
        opening: (n,) the cost of picking each segment. ∞ forbids it.
        outliers: (n,) the price of leaving each segment out. ∞ forbids it.
        latest: (n + 1,) as `Instance.latest`.
    """

    table: Floats
    rows: Ints
    opening: Floats
    outliers: Floats
    latest: Ints

    @classmethod
    def of(cls, instance: Instance) -> Cuts:
        n, segments = instance.n, np.arange(instance.n)
        rows = np.column_stack([*spans(segments, instance.pins, n), n * segments])
        opening = np.where(instance.allowed, instance.opening, np.inf)
        outliers = np.inf if instance.outliers is None else instance.outliers
        latest = np.arange(n + 1) if instance.latest is None else instance.latest
        outliers = np.where(instance.pinned, np.inf, outliers)
        return cls(instance.D.ravel(), rows, opening, outliers, latest)

    def at(self, lam: float) -> Selection:
        """The best cut at the price `lam` for each pick, in one pass over the table."""
        (cut,) = self.counted(range(1), 0, lam)
        # If no stretch pays its price, the best cut that has a pick has only one.
        return cut if cut.k else self.counted(range(1, 2), 1, lam)[0]

    def counted(self, sizes: range, needed: int, lam: float = 0.0) -> list[Selection]:
        """The best cut with each number of picks in `sizes` that is possible, in a pass for each.

        The number `needed` must be possible. The sizes `range(1)` leave the picks uncounted.
        """
        n, costs = len(self.rows), (self.table, self.rows, self.latest)
        best, last = np.full((sizes.stop, n + 1), np.inf), np.zeros((sizes.stop, n + 1), np.int32)
        best[0, 0] = 0
        kernels.fill_cuts(*costs, self.opening + lam, self.outliers, sizes.start, best, last)
        if best[needed, n] == np.inf:
            raise InputError(
                f"No cut into {needed or 'any'} stretches gives each of them min_size, with any "
                "pinned segments in stretches of their own. Ask for fewer or shorter ones."
            )
        cuts = []
        for size in sizes:
            if best[size, n] < np.inf:
                assignment = np.full(n, -1)
                kernels.trace_cut(*costs, best, last, size, assignment)
                cuts.append(self.selection(assignment, lam))
        return cuts

    def paid(self, assignment: Ints) -> Floats:
        """(n,) what each segment pays to its pick, or as an outlier."""
        served = self.table[self.rows[assignment, 2] + np.arange(len(assignment))]
        return np.where(assignment < 0, self.outliers, served)

    def selection(self, assignment: Ints, lam: float = 0.0) -> Selection:
        """The cut with this assignment, which must be the best: it is its own bound."""
        picks = np.flatnonzero(assignment == np.arange(len(assignment)))
        cost = float(self.paid(assignment).sum() + self.opening[picks].sum()) + lam * len(picks)
        return Selection(picks, assignment, cost, cost, cost, True, lam, 0.0, True, 0, "intervals")


def spans(picks: Ints, pins: Ints, n: int) -> tuple[Ints, Ints]:
    """The first and the end of what each pick may cover: no pinned segment but itself."""
    walls = np.concatenate([[-1], pins, [n]])
    return walls[pins.searchsorted(picks)] + 1, walls[pins.searchsorted(picks, "right") + 1]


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
        return Cuts.of(sample).at(float(lam)).k

    return count(0, len(moves) + 1)
