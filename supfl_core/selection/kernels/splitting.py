"""ADMM on a sparse set of entries of Z, in units of the penalty μ.

The entries of row r lie from `starts[r]` to `starts[r + 1]`, in the order of their `columns`.
When the picks are `counted`, each row ends in one more entry, in column n: how far the row is
open. That column must sum to k, just as the others must sum to 1.
"""

import numpy as np

from supfl_core.base.arrays import Bools, Floats, Ints
from supfl_core.selection.kernels.jit import inner, kernel

# On a linear programme plain ADMM spirals round the answer. Steps of nearly twice the length, each
# drawn a little back to where the batch began (Halpern's iteration), cut across the spiral.
_RELAXATION, _ANCHORING = 1.95, 0.4
# A batch ends in plain steps, whose duals are nearer to feasible.
_PLAIN_STEPS = 2
# Both searches are piecewise linear, so a small Newton step is nearly always exact and can be the
# last. Where it is not, ADMM absorbs the error, and no bound relies on it.
_NEWTON_STEPS, _LEVEL_STEP, _SUMS_MISSED = 40, 1e-3, 0.2


@inner
def _level(row: Floats, price: float, pull: float, guess: float) -> float:
    """The t ≥ 0 with Σ (row − t)₊ = price + pull·t, by Newton's method from the last answer."""
    level = guess
    for _ in range(_NEWTON_STEPS):
        total, slope = 0.0, 0.0
        for e in range(len(row)):
            total += row[e] if row[e] > level else 0.0
            slope += 1.0 if row[e] > level else 0.0
        better = (total - price) / (slope + pull) if slope + pull > 0 else 0.0
        better = better if better > 0 else 0.0
        step, level = better - level, better
        if -_LEVEL_STEP < step < _LEVEL_STEP:
            break
    return level


@inner
def _clip(row: Floats, level: float) -> None:
    for e in range(len(row)):
        positive = row[e] if row[e] > 0 else 0.0
        row[e] = positive if positive < level else level


@inner
def _shrink(row: Floats, price: float) -> float:
    """The proximal step of price·‖·‖₂ on the positive part of `row`. Returns the new norm."""
    _clip(row, np.inf)
    squares = 0.0
    for e in range(len(row)):
        squares += row[e] * row[e]
    length = squares**0.5
    kept = 1 - price / length if length > price else 0.0
    for e in range(len(row)):
        row[e] *= kept
    return kept * length


@inner
def _fit_thresholds(
    targets: Floats, columns: Ints, masses: Floats, thresholds: Floats, scratch: Floats
) -> None:
    """Move each column's threshold t until Σ (targets − t)₊ is its mass, by Newton's method."""
    for _ in range(_NEWTON_STEPS):
        for j in range(len(masses)):
            scratch[j, 0], scratch[j, 1] = -masses[j], 0.0
        for e in range(len(targets)):
            over = targets[e] - thresholds[columns[e]]
            scratch[columns[e], 0] += over if over > 0 else 0.0
            scratch[columns[e], 1] += 1.0 if over > 0 else 0.0
        missed = 0.0
        for j in range(len(masses)):
            surplus, slope = scratch[j, 0], scratch[j, 1]
            thresholds[j] += surplus / slope if slope > 0 else surplus
            missed += surplus * surplus
        if missed < _SUMS_MISSED:
            break


@inner
def _distance(a: Floats, b: Floats) -> float:
    """The Euclidean distance, kept just above 0 so that it can divide."""
    squares = 1e-24
    for e in range(len(a)):
        squares += (a[e] - b[e]) * (a[e] - b[e])
    return squares**0.5


@kernel
def iterate(
    starts: Ints,
    columns: Ints,
    costs: Floats,
    C: Floats,
    U: Floats,
    prices: Floats,
    pinned: Bools,
    levels: Floats,
    masses: Floats,
    thresholds: Floats,
    pull: float,
    euclidean: bool,
    count: int,
) -> float:
    """Run `count` iterations in place, and return how far U moved relative to C.

    `levels` receives each row's norm. `pull` weighs the counting column against the others, and is
    0 where there is none.
    """
    Z, scratch = np.empty(len(C), np.float64), np.empty((len(masses), 2), np.float64)
    first_C, first_U = C.copy(), U.copy()
    for number in range(count):
        for e in range(len(Z)):
            Z[e] = C[e] - U[e]
        for r in range(len(levels)):
            first, end = starts[r], starts[r + 1] - (pull > 0)
            if pinned[r]:
                levels[r] = 1.0
            elif euclidean:
                levels[r] = _shrink(Z[first:end], prices[r])
                continue
            else:
                price = prices[r] - pull * Z[end] if pull > 0 else prices[r]
                level = _level(Z[first:end], price, pull, levels[r])
                levels[r] = level if level < 1 else 1.0
            _clip(Z[first:end], levels[r])
            if pull > 0:
                Z[end] = levels[r]
        relaxation, weight = _RELAXATION, _ANCHORING / (number + 2)
        if number >= count - _PLAIN_STEPS:
            relaxation, weight = 1.0, 0.0
        for e in range(len(Z)):
            step = U[e] + C[e] + relaxation * (Z[e] - C[e])
            U[e] = step + weight * (first_C[e] + first_U[e] - step)
            Z[e] = U[e] - costs[e]
        _fit_thresholds(Z, columns, masses, thresholds, scratch)
        for e in range(len(Z)):
            over = Z[e] - thresholds[columns[e]]
            C[e] = over if over > 0 else 0.0
            U[e] -= C[e]
    return _distance(U, first_U) / _distance(C, first_C)


@kernel
def gather_entries(
    D: Floats,
    rows: Ints,
    thresholds: Floats,
    mu: float,
    reach: float,
    spans: Ints,
    old_columns: Ints,
    old: Floats,
    starts: Ints,
    columns: Ints,
    new: Floats,
) -> bool:
    """Lay out the entries of `rows` that are in use or within `reach` of being so.

    `old` and `new` hold costs, C and U, a line each. `spans` (rows, 2) says where each row lay in
    `old`. Returns False if the entries do not fit into `new`.
    """
    n, size = D.shape[1], 0
    for r in range(len(rows)):
        if size + n + 1 > len(columns):
            return False
        row, source, end = D[rows[r]], spans[r, 0], spans[r, 1]
        for j in range(len(thresholds)):
            cost = row[j] / mu if j < n else 0.0
            slack = cost + thresholds[j]
            if source < end and old_columns[source] == j:
                share, multiplier = old[1, source], old[2, source]
                source += 1
            elif slack <= reach or j == n:
                share, multiplier = 0.0, slack if slack < 0 or j == n else 0.0
            else:
                continue
            if slack <= reach or j == n or share > 0:
                columns[size] = j
                new[0, size], new[1, size], new[2, size] = cost, share, multiplier
                size += 1
        starts[r + 1] = size
    return True
