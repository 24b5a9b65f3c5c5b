"""Theorem 1: when the relaxation (3) is sure to recover given representatives."""

from __future__ import annotations

from collections.abc import Mapping, Set
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from supfl_core.base.arrays import Floats, Ints
from supfl_core.base.errors import InputError
from supfl_core.selection.checks import as_instance, as_number
from supfl_core.theory.report import Cluster, Condition, Conditions, Witness

# Rows are taken a few at a time, so that the float64 work stays in the processor's cache.
_BLOCK_ENTRIES = 2**16


@dataclass
class _Extremes:
    """What one pass over D finds of the extra costs d(i′, j) − d(i, j), where i serves j."""

    total: Floats  # Per i′: their sum over the j of its own cluster.
    largest: Floats  # Per i′: the largest of those.
    smallest: Floats  # Per j: the smallest over the i′ of other clusters.
    inter_failures: int = 0
    intra_failures: int = 0


def check_conditions(
    D: ArrayLike, representatives: ArrayLike, lam: float, *, assignment: ArrayLike | None = None
) -> Conditions:
    """Check the three conditions of Theorem 1.

    Args:
        D: (n, n) finite, non-negative costs. D[i, j] is the cost of i representing j.
        representatives: The indices of the points that should be recovered, at least one.
        lam: The price of a pick, in the unit of D.
        assignment: (n,) each point's representative. By default the nearest, as in eq. (5).

    Returns:
        Which conditions hold, by how much at each point, and for which λ.

    Raises:
        InputError: D is no such matrix, `lam` is negative, or the indices do not fit D.

    Examples:
        >>> D = abs(np.subtract.outer([0, 1, 2, 9, 10, 11], [0, 1, 2, 9, 10, 11]))
        >>> conditions = check_conditions(D, [1, 4], lam=6.0)
        >>> conditions.holds, conditions.lam_window
        (True, (3.0, 18.0))
    """
    costs = as_instance(D).D
    n = len(costs)
    picks = as_representatives(representatives, n)
    lam = as_number(lam, "lam")
    owner = _owners(costs, picks, assignment)
    groups = {int(i): np.flatnonzero(owner == i) for i in picks}
    size = np.bincount(owner)[owner].astype(np.float64)
    own = costs[owner, np.arange(n)].astype(np.float64)
    found = _scan(costs, groups, own, size, lam)

    # Sums that are equal on paper differ by the rounding of their terms, and are still a tie.
    rounding = 2 * np.finfo(costs.dtype).eps * np.bincount(owner, own)[owner]
    is_rival = owner != np.arange(n)
    tied = is_rival & (np.abs(found.total) <= rounding)
    rival_slack = np.where(is_rival, np.where(tied, 0, found.total / size), np.inf)
    medoid_slack = rival_slack.copy()
    medoid_slack[picks] = [rival_slack[members].min() for members in groups.values()]
    # Verdicts, slacks and window all compare λ with the same products, and so agree to the bit.
    needed, allowed = size * found.largest, size * found.smallest
    inter_slack, intra_slack = (allowed - lam) / size, (lam - needed) / size

    clusters = tuple(
        Cluster(
            i, len(G), lam / len(G), float(found.largest[G].max()), float(found.smallest[G].min())
        )
        for i, G in groups.items()
    )
    violated: dict[Condition, float] = {
        "medoid": _share((rival_slack < 0).sum(), n - len(picks)),
        "inter": _share(found.inter_failures, (n - size).sum()),
        "intra": _share(found.intra_failures, (size - 1).sum()),
    }
    return Conditions(
        lam=lam,
        assignment=owner,
        clusters=clusters,
        medoid_slack=medoid_slack,
        inter_slack=inter_slack,
        intra_slack=intra_slack,
        violated=violated,
        witnesses=_witnesses(costs, owner, lam / size, rival_slack, inter_slack, intra_slack),
        ties=tuple((int(owner[rival]), int(rival)) for rival in np.flatnonzero(tied)),
        lam_bounds=(float(needed.max()), float(allowed.min())),
    )


def as_representatives(values: ArrayLike, n: int, what: str = "The representatives") -> Ints:
    """Sorted, distinct indices of at least one of n points."""
    return np.unique(_as_indices(values, n, what))


def _scan(
    D: Floats, groups: Mapping[int, Ints], own: Floats, size: Floats, lam: float
) -> _Extremes:
    n = len(D)
    found = _Extremes(np.empty(n), np.empty(n), np.full(n, np.inf))
    height = max(1, _BLOCK_ENTRIES // n)
    for members in groups.values():
        for start in range(0, len(members), height):
            rivals = members[start : start + height]
            extra = D[rivals] - own
            inside = extra.take(members, axis=1)
            found.total[rivals] = inside.sum(axis=1)
            found.largest[rivals] = inside.max(axis=1)
            found.intra_failures += int(np.count_nonzero(inside * len(members) > lam))
            extra[:, members] = np.inf
            np.minimum(found.smallest, extra.min(axis=0), out=found.smallest)
            extra *= size
            found.inter_failures += int(np.count_nonzero(extra <= lam))
    return found


def _witnesses(
    D: Floats, owner: Ints, margin: Floats, medoid: Floats, inter: Floats, intra: Floats
) -> dict[Condition, Witness]:
    """The tightest inequality of each condition that has any, from the points' slacks."""

    def witness(rival: int, j: int) -> Witness:
        i = int(owner[j])
        return Witness(i, rival, j, float(D[i, j]), float(D[rival, j]), float(margin[j]))

    found: dict[Condition, Witness] = {}
    if np.isfinite(medoid).any():
        rival = int(medoid.argmin())
        i = int(owner[rival])
        own, other = D[[i, rival]][:, owner == i].sum(axis=1, dtype=np.float64)
        found["medoid"] = Witness(i, rival, None, float(own), float(other), float(margin[i]))
    if np.isfinite(inter).any():
        j = int(inter.argmin())
        found["inter"] = witness(int(np.where(owner == owner[j], np.inf, D[:, j]).argmin()), j)
    if np.isfinite(medoid).any():
        rival = int(np.where(owner == np.arange(len(D)), np.inf, intra).argmin())
        i = int(owner[rival])
        extra = np.where(owner == i, D[rival].astype(np.float64) - D[i], -np.inf)
        # For a metric the representative is always a worst j, and is the easiest to picture.
        j = i if np.isclose(extra[i], extra.max(), rtol=1e-6, atol=0) else int(extra.argmax())
        found["intra"] = witness(rival, j)
    return found


def _share(count: float, total: float) -> float:
    return float(count / total) if total else 0.0


def _owners(D: Floats, picks: Ints, assignment: ArrayLike | None) -> Ints:
    if assignment is None:
        owner = picks[D[picks].argmin(axis=0)]
        owner[picks] = picks
        return np.asarray(owner)
    return as_owners(assignment, picks, len(D))


def as_owners(assignment: ArrayLike, picks: Ints, n: int) -> Ints:
    """The representative of each of n points, checked against the representatives `picks`."""
    owner = _as_indices(assignment, n, "The entries of the assignment")
    if len(owner) != n or not np.isin(owner, picks).all() or (owner[picks] != picks).any():
        raise InputError(
            f"The assignment must give each of the {n} points one of the representatives, "
            "and each representative itself."
        )
    return owner


def _as_indices(values: ArrayLike, n: int, what: str) -> Ints:
    refusal = InputError(f"{what} must be a list of at least one whole number.")
    try:
        indices = np.asarray(sorted(values) if isinstance(values, Set) else values)
    except (TypeError, ValueError) as error:
        raise refusal from error
    if indices.ndim != 1 or not indices.size or indices.dtype.kind not in "iu":
        raise refusal
    if indices.min() < 0 or indices.max() >= n:
        raise InputError(f"{what} must lie between 0 and {n - 1}.")
    return indices.astype(np.int64)
