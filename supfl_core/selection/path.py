"""The λ path: the ranges of λ over which the selection stays the same."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import accumulate

import numpy as np
from numpy.typing import ArrayLike

from supfl_core.base.arrays import Ints
from supfl_core.selection.checks import as_count, as_instance, as_number, with_solver
from supfl_core.selection.intervals import Cuts
from supfl_core.selection.problem import Instance, Solver
from supfl_core.selection.search import greedy, improve, spread
from supfl_core.selection.solvers import MAX_PROVEN, Lines, WarmStarts

DEFAULT_MAX_K = 60
_SAMPLE = 600
# Lines past max_k that are found only to tell where the last piece ends.
_BEYOND = 4


@dataclass(frozen=True, eq=False)
class Piece:
    """The selection over one range of λ, where it costs `encoding_cost` + λk.

    Attributes:
        low: The least λ of the range.
        high: The largest λ of the range.
        representatives: (k,) the picked segments, sorted.
        assignment: (n,) the pick that represents each segment.
        encoding_cost: The distances to the picks, and their opening costs.
    """

    low: float
    high: float
    representatives: Ints
    assignment: Ints = field(repr=False)
    encoding_cost: float

    @property
    def k(self) -> int:
        """The number of picks."""
        return len(self.representatives)


@dataclass(frozen=True, eq=False, repr=False)
class LamPath:
    """The selections for all values of λ, as `lam_path` finds them.

    The first piece holds for every larger λ as well. The range is positive and finite, so that it
    suits a logarithmic axis.

    Attributes:
        pieces: By falling λ and rising k, each beginning where the one before ends.
    """

    pieces: tuple[Piece, ...]

    @property
    def low(self) -> float:
        """The least λ of the path, where it has the most picks."""
        return self.pieces[-1].low

    @property
    def high(self) -> float:
        """The largest λ of the path, where it has the fewest picks."""
        return self.pieces[0].high

    def at(self, lam: float) -> Piece:
        """Look up the selection at one λ.

        Args:
            lam: The price of a pick.

        Returns:
            The piece that holds `lam`, or the nearest. At a boundary, the one with fewer picks.

        Raises:
            InputError: `lam` is no finite number from 0 up.
        """
        lam = as_number(lam, "lam")
        return next((piece for piece in self.pieces if lam >= piece.low), self.pieces[-1])

    def __repr__(self) -> str:
        return (
            f"LamPath({len(self.pieces)} pieces, λ from {self.high:.3g} to {self.low:.3g}, "
            f"k from {self.pieces[0].k} to {self.pieces[-1].k})"
        )


def lam_path(
    D: ArrayLike,
    *,
    opening: ArrayLike | None = None,
    pinned: Iterable[int] = (),
    forbidden: Iterable[int] = (),
    solver: Solver = "admm",
    max_k: int | None = None,
) -> LamPath:
    """Find the best selection for every λ, from the fewest picks up to `max_k`.

    The pieces are the lower envelope of all the selections that were found. Past 1,500 segments
    those are near the best and not proven, except with intervals: confirm one by
    `select(D, lam, start=path.at(lam))`.

    Args:
        D: (n, n) finite, non-negative costs. D[i, j] is the cost of i representing j.
        opening: (n,) a further cost of picking each segment.
        pinned: Segments that are always picked.
        forbidden: Segments that are never picked.
        solver: One of `SOLVERS`. See `select`.
        max_k: The most picks on the path, 60 by default.

    Returns:
        The path. A number of picks that is best at no λ has no piece.

    Raises:
        InputError: `max_k` is no whole number from 1 up, or `select` would refuse the rest.

    Examples:
        >>> path = lam_path([[0, 1, 9], [1, 0, 9], [9, 9, 0]])
        >>> piece = path.at(2)
        >>> piece.k, piece.low, piece.high
        (2, 1.0, 9.0)
    """
    instance = as_instance(D, opening, pinned, forbidden)
    instance = with_solver(instance, "admm" if solver == "reference" else solver)
    fewest, most = instance.sizes[0], instance.sizes[-1]
    last = max(DEFAULT_MAX_K if max_k is None else as_count(max_k, "max_k"), fewest)
    sizes = range(fewest, min(last + _BEYOND, most) + 1)
    if solver == "intervals":
        found = Cuts.of(instance).counted(sizes, fewest)
    else:
        picks = _grown(instance, sizes) if instance.n > MAX_PROVEN else _traced(instance, last)
        found = [instance.selection(each) for each in picks]
    return path_along(Lines(instance.ceiling, found), last)


def path_along(lines: Lines, max_k: int) -> LamPath:
    """The lower envelope of `lines`, up to `max_k` picks."""
    pieces = (
        Piece(low, high, lines.found[k].representatives, lines.found[k].assignment, lines.costs[k])
        for k, (low, high) in lines.envelope().items()
    )
    return LamPath(tuple(piece for piece in pieces if piece.k <= max_k))


def _traced(instance: Instance, last: int) -> list[Ints]:
    """Selections from solving at the crossings, between the two ends of the path."""
    warm = WarmStarts(instance)
    for picks in (greedy(instance.with_k(instance.sizes[0])), instance.everything):
        warm.record(instance.selection(picks))
    if instance.opening.any():
        warm.solve(0.0)
    warm.refine(lambda fewer, _: fewer <= last)
    found = [warm.found[k].representatives for k in warm.envelope()]
    shown = sum(len(picks) <= last for picks in found)
    steady = accumulate(found[:shown], lambda before, picks: _steadied(instance, before, picks))
    return [*steady, *found[shown:]]


def _steadied(instance: Instance, before: Ints, picks: Ints) -> Ints:
    """Keep the picks from `before` wherever that costs nothing, so that ties do not flicker."""
    clusters = instance.clusters(picks)
    for old in np.setdiff1d(before, picks, assume_unique=True):
        new = clusters.picks[clusters.slots[old]]
        if new not in before:
            trial = instance.clusters(np.sort(np.where(clusters.picks == new, old, clusters.picks)))
            clusters = trial if trial.cost <= clusters.cost * (1 + 1e-14) else clusters
    return clusters.picks


def _grown(instance: Instance, sizes: range) -> list[Ints]:
    """A selection of each size, each from the one before by an addition and local search."""
    candidates = spread(instance.free, max(_SAMPLE, 4 * sizes[-1]))
    found = [greedy(instance.with_k(sizes[0]))]
    for k in sizes[1:]:
        sized = instance.with_k(k)
        found.append(improve(sized, greedy(sized, found[-1], candidates), candidates))
    return found
