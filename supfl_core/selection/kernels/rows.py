"""Passes over whole rows of D, and local search by additions, removals and swaps.

Knowing each column's two nearest picks, one pass over a row prices swapping it for every pick at
once (Whitaker, INFOR 1983). In the search, picks sit in the first `count` slots of one array.
"""

import numpy as np

from supfl_core.base.arrays import Bools, Floats, Ints
from supfl_core.selection.kernels.jit import inner, kernel

_NONE = -1
# Far more passes than a descent needs: a guard against cycling on rounding errors.
_MAX_PASSES = 500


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
    # Four rows share each read of v, which saves a sixth of the time of a large solve.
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


@inner
def _offer(slots: Ints, costs: Floats, j: int, slot: int, cost: float) -> None:
    """Let `slot` take the first or second place of column j, if it is near enough."""
    if cost < costs[0, j]:
        slots[1, j], costs[1, j] = slots[0, j], costs[0, j]
        slots[0, j], costs[0, j] = slot, cost
    elif cost < costs[1, j]:
        slots[1, j], costs[1, j] = slot, cost


@inner
def _replace(
    D: Floats, picks: Ints, count: int, slot: int, slots: Ints, costs: Floats, ceiling: float
) -> None:
    """Update the two nearest picks of each column, after `slot` got a new row or was given up."""
    for j in range(D.shape[1]):
        if slots[0, j] == slot or slots[1, j] == slot:
            slots[0, j], slots[1, j] = _NONE, _NONE
            costs[0, j], costs[1, j] = np.inf, ceiling
            for other in range(count):
                _offer(slots, costs, j, other, D[picks[other], j])
            if costs[1, j] > ceiling:
                costs[1, j] = ceiling
        elif slot < count:
            _offer(slots, costs, j, slot, D[picks[slot], j])


@inner
def _removal_losses(slots: Ints, costs: Floats, count: int, losses: Floats) -> None:
    for slot in range(count):
        losses[slot] = 0.0
    for j in range(costs.shape[1]):
        losses[slots[0, j]] += costs[1, j] - costs[0, j]


@inner
def _price(row: Floats, slots: Ints, costs: Floats, refunds: Floats) -> float:
    """What adding `row` saves. `refunds` gains how much less each pick would then be missed."""
    gain = 0.0
    for j in range(len(row)):
        if row[j] < costs[1, j]:
            if row[j] < costs[0, j]:
                gain += costs[0, j] - row[j]
                refunds[slots[0, j]] += costs[1, j] - costs[0, j]
            else:
                refunds[slots[0, j]] += costs[1, j] - row[j]
    return gain


@kernel
def local_search(
    D: Floats,
    opening: Floats,
    lam: float,
    pinned: Bools,
    candidates: Ints,
    picks: Ints,
    count: int,
    ceiling: float,
    resize: bool,
    eager: bool,
) -> int:
    """Improve `picks[:count]` in place until no move helps, and return the new count.

    `picks` has length m. `ceiling` is at least the largest entry of D. Only with `resize` may the
    count change, at `lam` a pick. An `eager` search takes each good move as it meets it; the other
    kind takes the best move of a whole pass over `candidates`.
    """
    m, n = D.shape
    slots, costs = np.empty((2, n), np.int64), np.empty((2, n), np.float64)
    losses, refunds = np.empty(m, np.float64), np.empty(m, np.float64)
    taken = np.empty(m, np.int64)
    for i in range(m):
        taken[i] = 0
    for j in range(n):
        slots[0, j], slots[1, j], costs[0, j], costs[1, j] = 0, _NONE, D[picks[0], j], ceiling
    for slot in range(count):
        taken[picks[slot]] = 1
        if slot > 0:
            for j in range(n):
                _offer(slots, costs, j, slot, D[picks[slot], j])
    _removal_losses(slots, costs, count, losses)

    # Each round visits the candidates, and then one place more, which stands for removals.
    places = len(candidates) + 1
    best, row_in, slot_out, since_move = 0.0, _NONE, _NONE, 0
    for visit in range(places * (_MAX_PASSES + m)):
        place = visit % places
        i = candidates[place] if place < places - 1 else _NONE
        if (resize and count > 1) if i == _NONE else not taken[i]:
            for slot in range(count):
                refunds[slot] = 0.0
            gain, price = 0.0, -lam
            if i != _NONE:
                gain, price = _price(D[i], slots, costs, refunds), opening[i]
                if resize and gain * (1 - 1e-12) - price - lam > best:
                    best, row_in, slot_out = gain * (1 - 1e-12) - price - lam, i, count
            for slot in range(count):
                saved = (opening[picks[slot]] - price) + gain - (losses[slot] - refunds[slot])
                saved -= 1e-12 * (gain + losses[slot])
                if saved > best and not pinned[picks[slot]]:
                    best, row_in, slot_out = saved, i, slot
        since_move += 1
        if best == 0 and since_move >= places:
            break
        if best == 0 or not (eager or since_move >= places):
            continue

        if slot_out == count:
            count += 1
        else:
            taken[picks[slot_out]] = 0
        if row_in == _NONE:
            # The last pick moves into the freed slot.
            count -= 1
            picks[slot_out] = picks[count]
            _replace(D, picks, count, slot_out, slots, costs, ceiling)
            _replace(D, picks, count, count, slots, costs, ceiling)
        else:
            picks[slot_out], taken[row_in] = row_in, 1
            _replace(D, picks, count, slot_out, slots, costs, ceiling)
        _removal_losses(slots, costs, count, losses)
        best, since_move = 0.0, 0
    return count
