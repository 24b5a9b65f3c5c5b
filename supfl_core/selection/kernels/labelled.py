"""The dynamic programme that cuts time into labelled intervals, with outliers between them.

Tables of intervals have a column for each size, the longest first. Along a row of them the start
then rises, as it does in `opened`, and the search for the best start is one vectorised minimum.
"""

import numpy as np

from supfl_core.base.arrays import Floats, Ints
from supfl_core.selection.kernels.jit import inner, kernel

ENDED, IDLE, RESUMED = range(3)
"""What an interval comes after: another step, an outlier, or an interval of its own step."""


@inner
def distance(a: Floats, b: Floats) -> float:
    total = np.float32(0)
    for d in range(len(a)):
        total += (a[d] - b[d]) * (a[d] - b[d])
    return float(np.sqrt(total))


@inner
def least_sum(a: Floats, b: Floats) -> float:
    least = np.inf
    for j in range(len(a)):
        total = a[j] + b[j]
        least = total if total < least else least
    return least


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
            sums[0, longest - 1 - a] = sums[0, longest - a] + distance(points[i], points[i - a])
        for b in range(1, after):
            sums[1, b] = sums[1, b - 1] + distance(points[i], points[i + b])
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
                        cost = least_sum(starts, own[longest - (t - first) :])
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
