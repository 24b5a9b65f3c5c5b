"""Good selections without a proof: greedy picks and local search."""

from collections.abc import Iterator
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from supfl_core.base.arrays import Floats, Ints
from supfl_core.selection import kernels
from supfl_core.selection.problem import Instance

Scalar = TypeVar("Scalar", bound=np.generic)
_BLOCK = 128
_SAMPLE, _NEIGHBOURS = 500, 25


def greedy(instance: Instance, start: Ints | None = None, candidates: Ints | None = None) -> Ints:
    """Add the most profitable candidate until there are k picks, or until none pays its price.

    Without `start`, begin from the pinned segments or else from the best single one.
    """
    picks = instance.pins if start is None else start
    candidates = instance.free if candidates is None else candidates
    if not len(picks):
        totals = [instance.D[rows].sum(axis=1, dtype=np.float64) for rows in _blocks(candidates)]
        picks = candidates[[(np.concatenate(totals) + instance.opening[candidates]).argmin()]]
    profit = np.where(np.isin(candidates, picks, kind="table"), -np.inf, np.inf)
    added = np.empty((instance.k or instance.m) - len(picks), np.int64)
    least = -np.inf if instance.k else instance.lam
    offer = (instance.D, instance.opening, candidates, profit)
    count = kernels.add_greedily(*offer, instance.clusters(picks).first.copy(), least, added)
    return np.sort(np.concatenate([picks, added[:count]]))


def admissible(instance: Instance, picks: Ints) -> Ints:
    """`picks` with the pins, without the forbidden, and grown or cut to k if that is set."""
    chosen = instance.pinned.copy()
    chosen[picks] = instance.allowed[picks]
    picks = np.flatnonzero(chosen)
    while instance.k and len(picks) > instance.k:
        losses = instance.clusters(picks).losses - instance.opening[picks]
        losses[instance.pinned[picks]] = np.inf
        # Several at a time while there are far too many, which keeps the number of rounds small.
        picks = np.delete(picks, losses.argsort()[: max((len(picks) - instance.k) // 4, 1)])
    return greedy(instance, picks) if len(picks) < (instance.k or 1) else picks


def quick_picks(instance: Instance, start: Ints | None = None) -> Ints:
    """Local search from `start` or greedy picks. In a long video it looks at a sample of rows."""
    candidates = spread(instance.free, max(_SAMPLE, 4 * (instance.k or 0)))
    first = (
        greedy(instance, candidates=candidates) if start is None else admissible(instance, start)
    )
    picks = improve(instance, first, candidates)
    if len(candidates) < min(4 * len(picks), len(instance.free)):
        return improve(instance, picks)
    if 4 * len(candidates) < len(instance.free):
        # The sample misses each pick's neighbours, and the right one spares ADMM many iterations.
        costs = instance.D[np.ix_(instance.free, instance.D[picks].argmin(axis=1))]
        nearest = np.unique(costs.argpartition(_NEIGHBOURS, axis=0)[:_NEIGHBOURS])
        return improve(instance, picks, instance.free[nearest])
    return picks


def spread(rows: NDArray[Scalar], count: int) -> NDArray[Scalar]:
    """At most `count` of `rows`, evenly spaced."""
    return rows if len(rows) <= count else rows[np.linspace(0, len(rows) - 1, count, dtype=int)]


def improve(
    instance: Instance, picks: Ints, candidates: Ints | None = None, *, eager: bool = True
) -> Ints:
    """Swap, and unless k is set add and remove, until no move among `candidates` helps.

    An eager search takes each good move at once. Otherwise it takes the best move each time.
    """
    slots = np.empty(instance.m, np.int64)
    slots[: len(picks)] = picks
    count = kernels.local_search(
        instance.D,
        instance.opening,
        instance.lam,
        instance.pinned,
        instance.free if candidates is None else candidates,
        slots,
        len(picks),
        instance.ceiling,
        instance.k is None,
        eager,
    )
    return np.sort(slots[:count])


def double_greedy(instance: Instance) -> Ints:
    """The deterministic double greedy of Buchbinder, Feldman, Naor and Schwartz (FOCS 2012).

    One set grows from the pins and one shrinks from everything. Each segment in turn joins the
    first or leaves the second, whichever saves more. An empty set pays the largest entry of D.
    """
    picks = instance.pins.tolist()
    served = np.minimum(instance.clusters(instance.pins).first, instance.ceiling)
    for i, later in zip(instance.free, _later_minima(instance), strict=True):
        row, price = instance.D[i], instance.prices[i]
        by_adding = np.maximum(served - row, 0).sum() - price
        by_dropping = price - np.maximum(np.minimum(served, later) - row, 0).sum()
        if by_adding >= by_dropping:
            picks.append(i)
            served = np.minimum(served, row)
    return np.sort(picks) if picks else greedy(instance.with_k(1))


def _later_minima(instance: Instance) -> Iterator[Floats]:
    """For each free row, the column minima of the free rows after it, without an n × n table."""
    groups = _blocks(instance.free)
    beyond = [np.full(instance.n, instance.ceiling)]
    for group in groups[:0:-1]:
        beyond.append(np.minimum(beyond[-1], instance.clusters(group).first))
    for group in groups:
        backwards = np.vstack([beyond.pop(), instance.D[group[:0:-1]]])
        yield from np.minimum.accumulate(backwards)[::-1]


def _blocks(rows: Ints) -> list[Ints]:
    """A few at a time, so that no large part of D is copied."""
    return [rows[i : i + _BLOCK] for i in range(0, len(rows), _BLOCK)]
