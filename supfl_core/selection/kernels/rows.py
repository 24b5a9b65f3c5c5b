"""Passes over whole rows of D."""

import numpy as np

from supfl_core.base.arrays import Floats, Ints
from supfl_core.selection.kernels.jit import inner, kernel


@inner
def _gain(row: Floats, v: Floats, squared: bool | np.bool_) -> float:
    total = 0.0
    for j in range(len(row)):
        saved = v[j] - row[j]
        saved = saved if saved > 0 else 0.0
        total += saved * saved if squared else saved
    return total


@kernel
def row_gains(D: Floats, rows: Ints, v: Floats, squared: bool, out: Floats) -> None:
    """Write Σⱼ (vⱼ − dᵢⱼ)₊, or the sum of its squared terms, to `out` for each of `rows`."""
    for place in range(len(rows)):
        out[place] = _gain(D[rows[place]], v, squared)


@kernel
def two_nearest(D: Floats, picks: Ints, slots: Ints, first: Floats, second: Floats) -> None:
    """Lower `first` and `second` to the costs of each column's two nearest picks.

    `slots` receives the position of the nearest among `picks`.
    """
    for slot in range(len(picks)):
        row = D[picks[slot]]
        for j in range(len(row)):
            nearer = row[j] < first[j]
            runner_up = first[j] if nearer else row[j]
            second[j] = runner_up if runner_up < second[j] else second[j]
            slots[j] = slot if nearer else slots[j]
            first[j] = row[j] if nearer else first[j]


@kernel
def add_greedily(
    D: Floats,
    opening: Floats,
    candidates: Ints,
    profit: Floats,
    nearest: Floats,
    least: float,
    added: Ints,
) -> int:
    """Fill `added` with the most profitable candidates, one by one, while a profit exceeds `least`.

    `nearest` (n,) holds each column's cost so far. `profit` starts at ∞, or at −∞ for a candidate
    that is picked already. Profits only fall, so a stale one is a bound and few need refreshing.
    """
    count, refreshed = 0, -1
    while count < len(added):
        best, most = -1, least
        for place in range(len(profit)):
            if profit[place] > most:
                best, most = place, profit[place]
        if best < 0:
            break
        i = candidates[best]
        if best != refreshed:
            profit[best], refreshed = _gain(D[i], nearest, np.bool_(False)) - opening[i], best
            continue
        for j in range(len(nearest)):
            nearest[j] = D[i, j] if D[i, j] < nearest[j] else nearest[j]
        profit[best], added[count] = -np.inf, i
        count += 1
    return count
