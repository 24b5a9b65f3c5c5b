"""From ADMM's approximate Z to things that are feasible: an exact Z, and picks."""

import numpy as np

from supfl_core.base.arrays import Floats, Ints
from supfl_core.selection.instance import Instance
from supfl_core.selection.search import admissible

_BLOCK_ENTRIES = 2**18


def filled_cost(instance: Instance, rows: Ints, levels: Floats) -> float:
    """The cost in (3), for p = ∞, of opening `rows` as far as `levels` and filling each column
    from its nearest rows. It is ∞ if the levels are too far from feasible to be mended.
    """
    rows, levels = rows[levels > 0], levels[levels > 0]
    missing = instance.k - levels.sum() if instance.k else max(1 - levels.sum(), 0)
    # Rows that are wholly open stay so, and no level leaves [0, 1].
    room = levels * (1 - levels)
    if abs(missing) > room.sum():
        return np.inf
    if missing:
        levels = levels + room * (missing / room.sum())
    total, width = instance.prices[rows] @ levels, max(_BLOCK_ENTRIES // len(rows), 1)
    for first in range(0, instance.n, width):
        costs = instance.D[rows, first : first + width]
        split = levels[costs.argmin(axis=0)] < 1
        total += costs.min(axis=0)[~split].sum(dtype=np.float64)
        costs = costs.T[split]
        order = costs.argsort(axis=1)
        covered = np.minimum(levels[order].cumsum(axis=1), 1)
        covered[:, 1:] -= covered[:, :-1].copy()
        total += (np.take_along_axis(costs, order, axis=1) * covered).sum()
    return float(total)


def euclidean_cost(instance: Instance, rows: Ints, columns: Ints, shares: Floats) -> float:
    """The cost in (3), for p = 2, of the sparse Z with these entries and its columns rescaled."""
    sums = np.bincount(columns, shares, instance.n)
    if not sums.all():
        return np.inf
    shares = shares / sums[columns]
    norms = np.where(instance.pinned, 1, np.sqrt(np.bincount(rows, shares**2, instance.m)))
    return float(instance.D[rows, columns] @ shares + instance.prices @ norms)


def largest_rows(
    instance: Instance, rows: Ints, columns: Ints, shares: Floats
) -> tuple[Ints, float]:
    """The rounding for p = 2: each column's largest row. Returns the picks and that Z's cost."""
    order = np.lexsort((rows, -shares, columns))
    largest = order[np.diff(columns[order], prepend=-1) > 0]
    cost = euclidean_cost(instance, rows[largest], columns[largest], np.ones(len(largest)))
    return admissible(instance, rows[largest]), cost


def most_open(instance: Instance, rows: Ints, levels: Floats) -> Ints:
    """The rounding for p = ∞: as many of the most open rows as the levels add up to."""
    count = instance.k or round(levels.sum())
    return admissible(instance, rows[np.argsort(-levels, kind="stable")[:count]])
