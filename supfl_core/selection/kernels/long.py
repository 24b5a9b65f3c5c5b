"""The dynamic programme of `cuts`, on rows of D that each span only a part of the recording.

Row r belongs to the segment `picks[r]`, and spans `firsts[r]` up to but not including `ends[r]`.
"""

import numpy as np

from supfl_core.base.arrays import Floats, Ints
from supfl_core.selection.kernels.jit import kernel
from supfl_core.selection.kernels.labelled import distance


@kernel
def fill_rows(
    points: Floats, picks: Ints, firsts: Ints, ends: Ints, zeros: Ints, table: Floats
) -> None:
    """Set `table[zeros[r] + j]` to D[picks[r], j]. Neither `firsts` nor `ends` may fall.

    Segments are the outer loop, so that the points are read from memory only once.
    """
    low, high = 0, 0
    for j in range(len(points)):
        while high < len(picks) and firsts[high] <= j:
            high += 1
        while low < high and ends[low] <= j:
            low += 1
        for r in range(low, high):
            table[zeros[r] + j] = distance(points[picks[r]], points[j])


@kernel
def sum_rows(table: Floats, firsts: Ints, ends: Ints, zeros: Ints, sums: Floats) -> None:
    """Add each row's entries from `firsts[r]` up to `ends[r]` to `sums[r]`."""
    for r in range(len(sums)):
        for j in range(firsts[r], ends[r]):
            sums[r] += table[zeros[r] + j]


@kernel
def fill_long_cuts(
    table: Floats, rows: Ints, prices: Floats, latest: Ints, best: Floats, last: Ints
) -> None:
    """Lower `best[b]`, the least cost of the first b segments, and set `last[b]` to the pick and
    the start of the last interval.

    `rows` holds the pick, first, end and zero of each row, by rising pick. An interval that ends
    before b starts at `latest[b]` or earlier.
    """
    for r in range(len(rows)):
        i, first, end, zero = rows[r, 0], rows[r, 1], rows[r, 2], rows[r, 3]
        before, after, row = 0.0, prices[i], table[zero + first : zero + end]
        for j in range(i - first):
            before += row[j]
        a, start, least = first, first, np.inf
        for b in range(i + 1, end + 1):
            # Each later end allows more starts, until all up to i are allowed.
            while a <= i and a <= latest[b]:
                if best[a] + before < least:
                    start, least = a, best[a] + before
                before -= row[a - first]
                a += 1
            after += row[b - 1 - first]
            if least + after < best[b]:
                best[b], last[b, 0], last[b, 1] = least + after, i, start
