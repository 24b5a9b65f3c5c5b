"""What ADMM really does with given representatives, to set beside what Theorem 1 promises."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from supfl_core.base.arrays import Floats, Ints
from supfl_core.selection import Selection, select
from supfl_core.selection.checks import as_instance
from supfl_core.theory.conditions import as_representatives

TOLERANCE = 2e-5
"""Costs that differ by less than this share count as equal."""
_ROUNDS = 14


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
    costs = as_instance(D).D
    picks = as_representatives(representatives, len(costs))
    low, high = _stable_range(costs, picks)

    def attempt(lam: float) -> Recovery:
        return check_recovery(costs, picks, lam)

    if len(picks) == 1:
        # From this λ on, conditions 2 and 3 hold for a single cluster, and the medoid decides.
        ample = len(costs) * float(costs.max())
        return (_edge(attempt, ample, low), np.inf) if attempt(ample).recovered else None
    inside = _find_inside(attempt, low, high) if low <= high else None
    return None if inside is None else (_edge(attempt, inside, low), _edge(attempt, inside, high))


def _stable_range(D: Floats, picks: Ints) -> tuple[float, float]:
    """The λ at which it pays neither to add one representative nor to drop one."""
    ranked = np.sort(D[picks].astype(np.float64), axis=0)
    best_addition = float(np.maximum(ranked[0] - D, 0).sum(axis=1).max())
    if len(picks) == 1:
        return best_addition, np.inf
    removals = np.bincount(D[picks].argmin(axis=0), ranked[1] - ranked[0], minlength=len(picks))
    return best_addition, float(removals.min())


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
