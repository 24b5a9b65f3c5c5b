"""What ADMM really does with given representatives, to set beside what Theorem 1 promises.

`recovery_phases` does both for two clusters that are moved apart.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from supfl_core.base.arrays import Floats, Ints
from supfl_core.selection import Selection, distances, select
from supfl_core.selection.bounds import gains
from supfl_core.selection.checks import as_count, as_instance
from supfl_core.theory.conditions import as_representatives, check_conditions

TOLERANCE = 2e-5
"""Costs that differ by less than this share count as equal."""
_ROUNDS = 14

_GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))


@dataclass(frozen=True, eq=False)
class Recovery:
    """ADMM's answer at one λ, beside the representatives that it should recover.

    Attributes:
        representatives: (k,) the given representatives, sorted.
        cost: Their cost in eq. (1), with λk.
        selection: What ADMM found.
    """

    representatives: Ints
    cost: float
    selection: Selection

    @property
    def excess(self) -> float:
        """How much more the given representatives cost than the optimum of the relaxation (3)."""
        return self.cost - self.selection.relaxed_cost

    @property
    def recovered(self) -> bool:
        """Whether they are an optimum of (3): ADMM returns them, or others that tie with them."""
        return self.excess <= TOLERANCE * self.cost

    @property
    def same(self) -> bool:
        """Whether ADMM's picks, rounded if need be, are the given ones."""
        return np.array_equal(self.representatives, self.selection.representatives)

    @property
    def fractional(self) -> bool:
        """Whether the relaxation is cheaper than the best picks that were found."""
        return self.selection.cost - self.selection.relaxed_cost > TOLERANCE * self.cost


def check_recovery(D: ArrayLike, representatives: ArrayLike, lam: float) -> Recovery:
    """Solve (3) by ADMM, and compare its answer with the given representatives.

    Args:
        D: (n, n) finite, non-negative costs. D[i, j] is the cost of i representing j.
        representatives: The indices of the points that should be recovered, at least one.
        lam: The price of a pick, in the unit of D.

    Returns:
        Both selections. `recovered` is the verdict.

    Raises:
        InputError: D is no such matrix, `lam` is negative, or the indices do not fit D.

    Examples:
        >>> D = abs(np.subtract.outer([0, 1, 2, 9, 10, 11], [0, 1, 2, 9, 10, 11]))
        >>> check_recovery(D, [1, 4], lam=6).recovered, check_recovery(D, [0, 4], lam=6).recovered
        (True, False)
    """
    costs = as_instance(D).D
    picks = as_representatives(representatives, len(costs))
    selection = select(costs, lam=lam, tolerance=TOLERANCE / 2)
    encoding = costs[picks].min(axis=0).sum(dtype=np.float64)
    return Recovery(picks, float(encoding + selection.lam * len(picks)), selection)


def recovery_range(D: ArrayLike, representatives: ArrayLike) -> tuple[float, float] | None:
    """Find the λ at which ADMM recovers the representatives, in up to some tens of solves.

    They form one interval, because the excess over the relaxation is convex in λ. It contains
    the window of Theorem 1 whenever the medoid condition holds.

    Args:
        D: (n, n) finite, non-negative costs. D[i, j] is the cost of i representing j.
        representatives: The indices of the points that should be recovered, at least one.

    Returns:
        The lowest and highest λ, or None if none was found. For one representative the highest is
        infinite.

    Raises:
        InputError: D is no such matrix, or the indices do not fit it.
    """
    instance = as_instance(D)
    picks = as_representatives(representatives, instance.n)
    attempt, clusters = partial(check_recovery, instance.D, picks), instance.clusters(picks)
    # Below `low` it pays to add a representative, and above `high` to drop one.
    low = float(gains(instance, clusters.first, instance.free).max())
    high = float(clusters.losses.min())
    if len(picks) == 1:
        # From this λ on, conditions 2 and 3 hold for a single cluster, and the medoid decides.
        ample = instance.n * instance.ceiling
        return (_edge(attempt, ample, low), np.inf) if attempt(ample).recovered else None
    inside = _find_inside(attempt, low, high) if low <= high else None
    return None if inside is None else (_edge(attempt, inside, low), _edge(attempt, inside, high))


def _find_inside(attempt: Callable[[float], Recovery], low: float, high: float) -> float | None:
    """Close in on the least excess by thirds, until it is none."""
    for _ in range(_ROUNDS):
        lams = (2 * low + high) / 3, (low + 2 * high) / 3
        excesses = []
        for lam in lams:
            found = attempt(lam)
            if found.recovered:
                return lam
            cheaper = found.cost - found.selection.cost > TOLERANCE * found.cost
            if cheaper and found.selection.k == len(found.representatives):
                return None  # As many other picks cost less, and will at every λ.
            excesses.append(found.excess)
        low, high = (low, lams[1]) if excesses[0] < excesses[1] else (lams[0], high)
    return None


def _edge(attempt: Callable[[float], Recovery], inside: float, limit: float) -> float:
    """The last λ of recovery on the way from `inside` to `limit`, which it usually is."""
    if attempt(limit).recovered:
        return limit
    for _ in range(_ROUNDS):
        middle = (inside + limit) / 2
        inside, limit = (middle, limit) if attempt(middle).recovered else (inside, middle)
    return inside


@dataclass(frozen=True, eq=False)
class Phases:
    """Two ranges of λ at each of m separations. A row is NaN where there is no range.

    Attributes:
        separations: (m,) the distances between the clusters' centres, in cluster radii.
        guaranteed: (m, 2) the lowest and highest λ at which Theorem 1 promises recovery.
        recovered: (m, 2) the lowest and highest λ at which ADMM recovers the centres.
    """

    separations: Floats
    guaranteed: Floats
    recovered: Floats


def two_clusters(sizes: tuple[int, int], separation: float) -> Floats:
    """Two discs of radius 1, `separation` apart. Their centres are points 0 and `sizes[0]`."""
    left, right = (_disc(as_count(size, "A cluster's size")) for size in sizes)
    return np.concatenate([left, np.array([separation, 0]) - right])


def recovery_phases(
    sizes: tuple[int, int] = (8, 8), separations: ArrayLike | None = None
) -> Phases:
    """Move two discs of points apart, and find at which λ their centres are recovered.

    Args:
        sizes: The number of points in each disc. Both have radius 1.
        separations: (m,) the distances between their centres. By default 26, from 1 to 6.

    Returns:
        The window of Theorem 1 and ADMM's range of recovery, at each separation.

    Raises:
        InputError: A size is no whole number from 1 up.
    """
    apart = np.linspace(1, 6, 26) if separations is None else np.array(separations, float, ndmin=1)
    centres, nowhere = (0, sizes[0]), (np.nan, np.nan)
    guaranteed, recovered = [], []
    for separation in apart:
        D = distances(two_clusters(sizes, separation))
        conditions = check_conditions(D, centres, lam=0)
        guaranteed.append((conditions.medoid and conditions.lam_window) or nowhere)
        recovered.append(recovery_range(D, centres) or nowhere)
    return Phases(apart, np.array(guaranteed), np.array(recovered))


def _disc(size: int) -> Floats:
    """Points spread as evenly as a sunflower's seeds, from the centre out to radius 1."""
    seeds = np.arange(size)
    spots = np.sqrt(seeds / max(size - 1, 1)) * np.exp(1j * _GOLDEN_ANGLE * seeds)
    return np.column_stack([spots.real, spots.imag])
