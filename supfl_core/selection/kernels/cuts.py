"""The two dynamic programmes that cut time into intervals, each around its representative.

For chapters, costs lie in one flat `table`. A row of D has a first, an end and a zero, and holds
the cost of each segment j from its first up to but not including its end at `table[zero + j]`.

For labelled intervals, tables have a column for each size, the longest first. Along a row the start
then rises, as it does in `opened`, and the search for the best start is one vectorised minimum.
"""

import numpy as np

from supfl_core.base.arrays import Floats, Ints
from supfl_core.selection.kernels.jit import inner, kernel

ENDED, IDLE, RESUMED = range(3)
"""What a labelled interval comes after: another step, an outlier, or a part of its own step."""


@inner
def _distance(a: Floats, b: Floats) -> float:
    total = np.float32(0)
    for d in range(len(a)):
        total += (a[d] - b[d]) * (a[d] - b[d])
    return float(np.sqrt(total))


@inner
def _least_sum(a: Floats, b: Floats) -> float:
    least = np.inf
    for j in range(len(a)):
        total = a[j] + b[j]
        least = total if total < least else least
    return least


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
            least = min(least, _least_sum(best[m, a : i + 1], reach[a : i + 1]))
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
            table[zeros[r] + j] = _distance(points[picks[r]], points[j])


@kernel
def sum_rows(table: Floats, firsts: Ints, ends: Ints, zeros: Ints, sums: Floats) -> None:
    """Add each row's entries from `firsts[r]` up to `ends[r]` to `sums[r]`."""
    for r in range(len(sums)):
        for j in range(firsts[r], ends[r]):
            sums[r] += table[zeros[r] + j]


@kernel
def fill_interval_costs(
    points: Floats, opening: Floats, firsts: Ints, ends: Ints, costs: Floats, sums: Floats
) -> None:
    """Lower `costs[end, -size]` to what that interval costs with its best representative.

    Point i may represent those from `firsts[i]` up to `ends[i]`. `sums` (2, longest) is scratch
    space for its summed distances leftwards and rightwards.
    """
    longest = costs.shape[1]
    for i in range(len(points)):
        before, after = min(longest, i + 1 - firsts[i]), min(longest, ends[i] - i)
        sums[0, longest - 1] = 0
        for a in range(1, before):
            sums[0, longest - 1 - a] = sums[0, longest - a] + _distance(points[i], points[i - a])
        for b in range(1, after):
            sums[1, b] = sums[1, b - 1] + _distance(points[i], points[i + b])
        for b in range(after):
            count, opened = min(before, longest - b), opening[i] + sums[1, b]
            row, left = costs[i + 1 + b, longest - b - count :], sums[0, longest - count :]
            for a in range(count):
                row[a] = min(row[a], opened + left[a])


@kernel
def fill_paths(
    intervals: Floats,
    lengths: Floats,
    label_sums: Floats,
    outliers: Floats,
    gaps: Floats,
    follows: Floats,
    returns: Floats,
    resumes: Floats,
    pauses: Floats,
    lam: float,
    bits: Ints,
    band: Ints,
    counts: int,
    best: Floats,
    opened: Floats,
    came_from: Ints,
    own: Floats,
) -> None:
    """Fill the least costs of the first t points, by their steps' count, labels and last label.

    `best[ENDED, t, count, used, label]` ends with an interval, and `best[IDLE]` with an outlier.
    `used` is a set of `bits`, and the last label stands for the start. `opened[count, used, label,
    t]` is about to open an interval, after what `came_from` gives as a flat index of (ENDED, IDLE
    or RESUMED; used; label). `own` is scratch space for one row of `intervals`.

    Each step adds `counts`, 1 or 0, to the count. Only counts from `band[t, 0]` to `band[t, 1]` are
    followed, and they are stored modulo the tables' width.
    """
    _, ends, width, sets, labels = best.shape
    k, longest = labels - 1, intervals.shape[1]
    for t in range(ends):
        first, low, high = max(t - longest, 0), band[t, 0], band[t, 1]
        for label in range(k):
            for j in range(longest):
                own[j] = intervals[t, j] + lengths[label, j]
            for count in range(low, high + 1):
                for used in range(sets):
                    if used & bits[label] == bits[label]:
                        starts = opened[count % width, used, label, first:t]
                        cost = _least_sum(starts, own[longest - (t - first) :])
                        best[ENDED, t, count % width, used, label] = cost + label_sums[t, label]
        for count in range(low, high + 1 if t < ends - 1 else low):
            here, next_step = count % width, (count + counts) % width
            for used in range(sets):
                for last in range(labels):
                    ended, idle = best[ENDED, t, here, used, last], best[IDLE, t, here, used, last]
                    paused = idle + pauses[last]
                    cost, kind = min(ended, paused), IDLE if paused < ended else ENDED
                    if cost == np.inf:
                        continue
                    best[IDLE, t + 1, here, used, last] = min(idle, ended + gaps[t]) + outliers[t]
                    if last < k:
                        total = ended + follows[last, last] + resumes[t] - label_sums[t, last]
                        if total < opened[here, used, last, t]:
                            opened[here, used, last, t] = total
                            came_from[here, used, last, t] = (RESUMED * sets + used) * labels + last
                    for label in range(k if count + counts <= band[t + 1, 1] else 0):
                        total = cost + follows[last, label] + lam - label_sums[t, label]
                        if used & bits[label] and label != last:
                            total += returns[label]
                        place = next_step, used | bits[label], label, t
                        if total < opened[place]:
                            opened[place] = total
                            came_from[place] = (kind * sets + used) * labels + last
