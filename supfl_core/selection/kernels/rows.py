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
    # Four rows share each read of v, which halves the time of a pass over a large matrix.
    in_fours = 0 if squared else len(rows) // 4 * 4
    for place in range(0, in_fours, 4):
        a, b, c, d = D[rows[place]], D[rows[place + 1]], D[rows[place + 2]], D[rows[place + 3]]
        of_a = of_b = of_c = of_d = 0.0
        for j in range(len(v)):
            of_a += max(v[j] - a[j], 0.0)
            of_b += max(v[j] - b[j], 0.0)
            of_c += max(v[j] - c[j], 0.0)
            of_d += max(v[j] - d[j], 0.0)
        out[place], out[place + 1], out[place + 2], out[place + 3] = of_a, of_b, of_c, of_d
    for place in range(in_fours, len(rows)):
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
def fill_columns(D: Floats, rows: Ints, levels: Floats) -> float:
    """What all columns pay, if each takes from its nearest `rows` up to their `levels`."""
    total, costs = 0.0, np.empty(len(rows), np.float64)
    for j in range(D.shape[1]):
        for place in range(len(rows)):
            costs[place] = D[rows[place], j]
        missing = 1.0
        for _ in range(len(rows)):
            nearest, least = 0, np.inf
            for place in range(len(rows)):
                if costs[place] < least:
                    nearest, least = place, costs[place]
            share = levels[nearest] if levels[nearest] < missing else missing
            total, missing, costs[nearest] = total + share * least, missing - share, np.inf
            if missing <= 0:
                break
    return total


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
