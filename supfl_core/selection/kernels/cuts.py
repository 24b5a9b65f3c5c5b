"""The dynamic programme that cuts time into intervals, each around its representative.

Costs lie in one flat `table`. A row of D has a first, an end and a zero, and holds the cost of each
segment j from its first up to but not including its end at `table[zero + j]`.
"""

import numpy as np

from supfl_core.base.arrays import Floats, Ints
from supfl_core.selection.kernels.jit import inner, kernel
from supfl_core.selection.kernels.labelled import distance, least_sum


@inner
def _relax(best: Floats, last: Ints, reach: Floats, opened: float, i: int) -> None:
    for b in range(len(best)):
        total = opened + reach[b]
        better = total < best[b]
        last[b] = i if better else last[b]
        best[b] = total if better else best[b]


@kernel
def fill_cuts(
    table: Floats,
    rows: Ints,
    latest: Ints,
    prices: Floats,
    outliers: Floats,
    fewest: int,
    best: Floats,
    last: Ints,
) -> None:
    """Fill `best[m, b]`, the least cost of the first b segments in m intervals, and `last[m, b]`,
    the representative of segment b − 1, or −1 if that is an outlier.

    A table with one line does not count the intervals. States that cannot end in at least `fewest`
    intervals are skipped. A price of ∞ forbids a pick or an outlier. An interval that ends before
    b starts at `latest[b]` or earlier.
    """
    n, lines = len(rows), len(best)
    step, reach = 1 if lines > 1 else 0, np.empty(n + 1, np.float64)
    for i in range(n + 1):
        for m in range(lines if i else 0):
            if best[m, i - 1] + outliers[i - 1] < best[m, i]:
                best[m, i], last[m, i] = best[m, i - 1] + outliers[i - 1], -1
        if i == n or prices[i] == np.inf:
            continue
        # Sums run outwards from i, so one huge entry cannot swamp the others as it would in
        # prefix sums. Unsigned indices spare a test for negative ones.
        first, end, zero = rows[i, 0], rows[i, 1], rows[i, 2]
        reach[i] = leftwards = rightwards = 0.0
        for away in range(1, max(i - first, end - i) + 1):
            if i - away >= first:
                leftwards += table[np.uint64(zero + i - away)]
                reach[np.uint64(i - away)] = leftwards
            if i + away <= end:
                rightwards += table[np.uint64(zero + i + away - 1)]
                reach[np.uint64(i + away)] = rightwards
        for m in range(max(fewest - n + i, 0), min(lines - step, i + 1)):
            # Each later end allows more starts, until all up to i are allowed.
            a, b, least, to = first, i + 1, np.inf, m + step
            while b <= end and latest[b] < i:
                while a <= latest[b]:
                    a, least = a + 1, min(least, best[m, a] + reach[a])
                if prices[i] + least + reach[b] < best[to, b]:
                    best[to, b], last[to, b] = prices[i] + least + reach[b], i
                b += 1
            least = min(least, least_sum(best[m, a : i + 1], reach[a : i + 1]))
            ends = slice(b, end + 1)
            _relax(best[to, ends], last[to, ends], reach[ends], prices[i] + least, i)


@kernel
def trace_cut(
    table: Floats, rows: Ints, latest: Ints, best: Floats, last: Ints, m: int, assignment: Ints
) -> None:
    """Write the cut that ends in line m of `best` to `assignment`, passing over its outliers."""
    end = len(assignment)
    while end > 0:
        i, start = last[m, end], end - 1
        if i >= 0:
            m, least, total = max(m - 1, 0), np.inf, 0.0
            for a in range(i, rows[i, 0] - 1, -1):
                total += table[rows[i, 2] + a] if a < i else 0.0
                if a <= latest[end] and best[m, a] + total < least:
                    start, least = a, best[m, a] + total
            for j in range(start, end):
                assignment[j] = i
        end = start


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
