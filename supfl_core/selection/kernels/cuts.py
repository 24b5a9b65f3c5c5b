"""The dynamic programme that cuts time into intervals, each around its representative."""

import numpy as np

from supfl_core.base.arrays import Bools, Floats, Ints
from supfl_core.selection.kernels.jit import inner, kernel


@inner
def _least_sum(before: Floats, reach: Floats) -> float:
    least = np.inf
    for a in range(len(before)):
        total = before[a] + reach[a]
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
    D: Floats,
    prices: Floats,
    pinned: Bools,
    outliers: Floats,
    latest: Ints,
    fewest: int,
    best: Floats,
    last: Ints,
    reach: Floats,
) -> None:
    """Fill `best[m, b]`, the least cost of the first b segments in m intervals, and `last[m, b]`,
    the representative of segment b − 1, or −1 if that is an outlier.

    A table with one line does not count the intervals. States that cannot end in at least `fewest`
    intervals are skipped. A price of ∞ forbids a pick or an outlier. An interval that ends before
    b starts at `latest[b]` or earlier. `reach` (n + 1,) is scratch space.
    """
    n, lines = len(D), len(best)
    step = 1 if lines > 1 else 0
    for i in range(n + 1):
        for m in range(lines if i else 0):
            if best[m, i - 1] + outliers[i - 1] < best[m, i]:
                best[m, i], last[m, i] = best[m, i - 1] + outliers[i - 1], -1
        if i == n or prices[i] == np.inf:
            continue
        # Sums run outwards from i, so one huge entry cannot swamp the others as it would in
        # prefix sums. They stop at a pinned segment, which must represent itself.
        first, total = i, 0.0
        reach[i] = 0.0
        while first > 0 and not pinned[first - 1]:
            first -= 1
            total += D[i, first]
            reach[first] = total
        end, total = i, 0.0
        while end < n and (end == i or not pinned[end]):
            total += D[i, end]
            end += 1
            reach[end] = total
        for m in range(lines - step):
            if m <= i and m + n - i >= fewest:
                # Each later end allows more starts, until all up to i are allowed.
                a, b, least = first, i + 1, np.inf
                while b <= end:
                    stop = max(min(latest[b], i) + 1, a)
                    least = min(least, _least_sum(best[m, a:stop], reach[a:stop]))
                    ends = slice(b, end + 1 if stop > i else b + 1)
                    opened = prices[i] + least
                    _relax(best[m + step, ends], last[m + step, ends], reach[ends], opened, i)
                    a, b = stop, ends.stop
