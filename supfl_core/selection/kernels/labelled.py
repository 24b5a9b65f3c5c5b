"""The dynamic programme that cuts time into labelled intervals, with outliers between them."""

import numpy as np

from supfl_core.base.arrays import Bools, Floats, Ints
from supfl_core.selection.kernels.jit import inner, kernel


@inner
def distance(a: Floats, b: Floats) -> float:
    total = np.float32(0)
    for d in range(len(a)):
        total += (a[d] - b[d]) * (a[d] - b[d])
    return float(np.sqrt(total))


@kernel
def fill_interval_costs(points: Floats, opening: Floats, costs: Floats, sums: Floats) -> None:
    """Lower `costs[a, size]` to what that interval costs with its best representative.

    `sums` (2, longest) is scratch space for the summed distances leftwards and rightwards.
    """
    n, longest = len(points), costs.shape[1] - 1
    for i in range(n):
        before, after = min(longest, i + 1), min(longest, n - i)
        for a in range(1, before):
            sums[0, a] = sums[0, a - 1] + distance(points[i], points[i - a])
        for b in range(1, after):
            sums[1, b] = sums[1, b - 1] + distance(points[i], points[i + b])
        for a in range(before):
            opened, row = opening[i] + sums[0, a], costs[i - a, a + 1 :]
            for b in range(min(after, longest - a)):
                row[b] = min(row[b], opened + sums[1, b])


@kernel
def fill_paths(
    intervals: Floats,
    label_sums: Floats,
    lengths: Floats,
    outliers: Floats,
    gaps: Floats,
    follows: Floats,
    returns: Floats,
    bits: Ints,
    best: Floats,
    first: Ints,
    waited: Bools,
    came_from: Ints,
) -> None:
    """Fill the least costs of the first t points, by the labels used so far and the last label.

    `best[0, t, used, label]` ends with an interval, which begins at `first` of the same place.
    `best[1]` ends with an outlier, after another one where `waited`. `best[2]` is about to open an
    interval, and `came_from` is its flat index into `best[:2, t]`. `used` is a set of `bits`. The
    last label stands for the start.
    """
    _, ends, sets, labels = best.shape
    k, longest = labels - 1, intervals.shape[1] - 1
    for t in range(ends - 1):
        for used in range(sets):
            for last in range(labels):
                ended, idle = best[0, t, used, last], best[1, t, used, last]
                waited[t + 1, used, last] = idle < ended + gaps[t]
                best[1, t + 1, used, last] = min(idle, ended + gaps[t]) + outliers[t]
                cost, place = min(ended, idle), ((idle < ended) * sets + used) * labels + last
                for label in range(k if cost < np.inf else 0):
                    total = cost + follows[last, label]
                    if used & bits[label] and label != last:
                        total += returns[label]
                    if total < best[2, t, used | bits[label], label]:
                        best[2, t, used | bits[label], label] = total
                        came_from[t, used | bits[label], label] = place
        for used in range(sets):
            for size in range(1, min(longest, ends - 1 - t) + 1):
                for label in range(k):
                    total = best[2, t, used, label] + intervals[t, size] + lengths[size, label]
                    total += label_sums[t + size, label] - label_sums[t, label]
                    if total < best[0, t + size, used, label]:
                        best[0, t + size, used, label] = total
                        first[t + size, used, label] = t
