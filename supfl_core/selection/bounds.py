"""Lower bounds on the relaxation (3), in float64 from the caller's D."""

from dataclasses import dataclass

import numpy as np

from supfl_core.base.arrays import Floats, Ints
from supfl_core.selection import kernels
from supfl_core.selection.instance import Clusters, Instance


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


def plain_certificate(instance: Instance) -> Certificate:
    """Each segment at its cheapest allowed row. This is tight where picks cost nothing."""
    return certify(instance, instance.clusters(instance.everything).first)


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
    rows = instance.free[:: len(instance.free) // 500 + 1]
    if not len(rows):
        return 0.0
    profits = 1.3 * gains(instance, clusters.first, rows) - instance.opening[rows]
    return float(profits.max())


def relative_gap(upper: float, lower: float) -> float:
    return max(upper - lower, 0) / upper if upper > 0 else 0.0
