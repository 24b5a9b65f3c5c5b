"""Bounds on the relaxation (3), in float64 from the caller's D.

Duals bound it from below. ADMM's approximate Z bounds it from above once it is made feasible, and
is rounded to picks.
"""

from dataclasses import dataclass

import numpy as np

from supfl_core.base.arrays import Floats, Ints
from supfl_core.selection import kernels
from supfl_core.selection.problem import Clusters, Instance
from supfl_core.selection.search import admissible, spread


@dataclass(frozen=True, eq=False)
class Certificate:
    """Duals v (n,), the bound that they prove, and each row's excess of gain over price (m,).

    The excess of a pinned or forbidden row is −∞, since there is nothing to decide about it.
    """

    duals: Floats
    bound: float
    excess: Floats


def gains(instance: Instance, v: Floats, rows: Ints, p: float = np.inf) -> Floats:
    """What each of `rows` collects if segment j offers vⱼ: the dual norm of (v − dᵢ)₊."""
    totals = np.empty(len(rows))
    kernels.row_gains(instance.D, rows, v, bool(p == 2), totals)
    return np.sqrt(totals) if p == 2 else totals


def certify(instance: Instance, v: Floats) -> Certificate:
    """The bound from any v. With Σᵢ zᵢⱼ = 1 priced at vⱼ, each row opens or not on its own."""
    free, pins = instance.free, instance.pins
    surplus = gains(instance, v, free, instance.p) - instance.prices[free]
    if instance.k:
        opened = np.sort(surplus)[::-1][: instance.k - len(pins)].sum()
    else:
        longest_row = np.sqrt(instance.n) if instance.p == 2 else 1
        opened = longest_row * np.maximum(surplus, 0).sum()
    if len(pins):
        opened += (gains(instance, v, pins) - instance.prices[pins]).sum()
    excess = np.full(instance.m, -np.inf)
    excess[free] = surplus
    return Certificate(v, float(v.sum() - opened), excess)


def guess_duals(instance: Instance, clusters: Clusters) -> Floats:
    """Duals that have each cluster pay for its pick, like the certificate of Theorem 1.

    The theorem shares the price out evenly. Here a segment pays in proportion to how much it would
    miss its pick, which proves more on real features.
    """
    prices = np.where(instance.pinned, 0, instance.prices)[clusters.picks]
    if instance.p == 2:
        sizes = np.bincount(clusters.slots)[clusters.slots]
        return clusters.first + prices[clusters.slots] / np.sqrt(sizes)
    losses, margins = clusters.losses, clusters.second - clusters.first
    if instance.k:
        prices = np.maximum(prices + _marginal_price(instance, clusters), 0)
    if len(clusters.picks) == 1:
        return clusters.first + prices[0] / instance.n
    paid = np.minimum(prices, losses) / np.where(losses > 0, losses, 1)
    return clusters.first + margins * paid[clusters.slots]


def _marginal_price(instance: Instance, clusters: Clusters) -> float:
    """Roughly the λ at which these picks would be chosen: a little over the next one's profit."""
    rows = spread(instance.free, 500)
    if not len(rows):
        return 0.0
    profits = 1.3 * gains(instance, clusters.first, rows) - instance.opening[rows]
    return float(profits.max())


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
    return float(instance.prices[rows] @ levels + kernels.fill_columns(instance.D, rows, levels))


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
