"""Theorem 1: when the relaxation (3) is sure to recover given representatives."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from supfl_core.base.arrays import Bools, Floats, Ints, as_indices
from supfl_core.base.errors import InputError
from supfl_core.base.text import html_table, rounded_inwards
from supfl_core.selection.checks import as_instance, as_number

Condition: TypeAlias = Literal["medoid", "inter", "intra"]
CONDITIONS: Mapping[Condition, str] = {
    "medoid": "Medoid",
    "inter": "Inter-cluster",
    "intra": "Intra-cluster",
}
"""The three conditions in the paper's order, with their names for people."""

# Rows are taken a few at a time, so that the float64 work stays in the processor's cache.
_BLOCK_ENTRIES = 2**16


@dataclass(frozen=True)
class Cluster:
    """The points G that a representative i serves. It needs radius ≤ margin < gap.

    Radius and gap are extremes of d(i′, j) − d(i, j), the extra cost of serving a member j from i′.

    Attributes:
        representative: The index i.
        size: |G|, with i itself.
        margin: λ/|G|.
        radius: The largest extra cost for i′ in G. For a metric, the distance to the farthest
            member.
        gap: The smallest extra cost for i′ outside G. Infinite if there is no such point.
    """

    representative: int
    size: int
    margin: float
    radius: float
    gap: float


@dataclass(frozen=True)
class Witness:
    """The inequality of one condition that comes nearest to failing, or fails worst.

    Attributes:
        representative: The theorem's i.
        rival: Its i′, which would serve in place of i.
        point: Its j. None for the medoid condition, which sums over the cluster.
        own: d(i, j), or that sum.
        other: d(i′, j), or that sum.
        margin: λ/|G| for the cluster G of i.
    """

    representative: int
    rival: int
    point: int | None
    own: float
    other: float
    margin: float


@dataclass(frozen=True, eq=False)
class Conditions:
    """Theorem 1 for given representatives and λ. `holds` is the verdict.

    The slacks have the unit of distance, and are negative where a condition is violated.

    Attributes:
        lam: The λ that was checked.
        assignment: (n,) each point's representative.
        clusters: One for each representative, in the order of their indices.
        medoid_slack: (n,) what each member would pay more, on average, if this point were their
            representative. A representative has the slack of its best rival, infinite if alone.
        inter_slack: (n,) by how much every outsider is farther from this point than its
            representative is, less the margin. The condition is strict, so 0 fails too. Infinite
            for one cluster.
        intra_slack: (n,) how far inside its cluster's margin this point lies.
        violated: The share of each condition's inequalities that fail.
        witnesses: The tightest inequality of each condition that has any.
        ties: The pairs (representative, rival) that serve their cluster equally well, so that
            either is optimal.
        lam_bounds: The least λ for condition 3, and the limit on λ for condition 2.
    """

    lam: float
    assignment: Ints
    clusters: tuple[Cluster, ...]
    medoid_slack: Floats
    inter_slack: Floats
    intra_slack: Floats
    violated: Mapping[Condition, float]
    witnesses: Mapping[Condition, Witness]
    ties: tuple[tuple[int, int], ...]
    lam_bounds: tuple[float, float]

    @property
    def medoid(self) -> bool:
        """Condition 1: no member serves the cluster more cheaply than its representative."""
        return self.violated["medoid"] == 0

    @property
    def inter(self) -> bool:
        """Condition 2: λ/|G| + d(i, j) < d(i′, j) for every i′ outside the cluster."""
        return self.violated["inter"] == 0

    @property
    def intra(self) -> bool:
        """Condition 3: d(i′, j) ≤ λ/|G| + d(i, j) for every i′ in the cluster."""
        return self.violated["intra"] == 0

    @property
    def holds(self) -> bool:
        """Whether the representatives are guaranteed to be an optimum of eq. (1) and (3)."""
        return self.medoid and self.inter and self.intra

    @property
    def lam_window(self) -> tuple[float, float] | None:
        """Conditions 2 and 3 hold exactly for low ≤ λ < high. None if they hold for no λ."""
        low, high = self.lam_bounds
        return (low, high) if low < high else None

    @property
    def slack(self) -> Floats:
        """(n,) the least of each point's three slacks, which is always finite."""
        return np.asarray(np.min(list(self.slacks.values()), axis=0))

    @property
    def slacks(self) -> Mapping[Condition, Floats]:
        """The three slacks, each (n,), by the name of their condition."""
        return {"medoid": self.medoid_slack, "inter": self.inter_slack, "intra": self.intra_slack}

    def broken(self, condition: Condition) -> Bools:
        """Find the points that break a condition.

        Args:
            condition: "medoid", "inter" or "intra".

        Returns:
            (n,) True for each point that breaks it.
        """
        slack = self.slacks[condition]
        return slack <= 0 if condition == "inter" else slack < 0

    def offenders(self, condition: Condition, count: int = 3) -> list[int]:
        """Find the points that break a condition worst.

        Each cluster gives only its worst, since neighbours in a video would fill the list.

        Args:
            condition: "medoid", "inter" or "intra".
            count: The most points to return.

        Returns:
            Their indices, the worst first.
        """
        points = np.flatnonzero(self.broken(condition))
        if condition == "medoid":
            # A beaten representative has the slack of the rival that beats it.
            points = points[self.assignment[points] != points]
        ranked = points[np.argsort(self.slacks[condition][points], kind="stable")]
        _, firsts = np.unique(self.assignment[ranked], return_index=True)
        return [int(point) for point in ranked[np.sort(firsts)[:count]]]

    def _repr_html_(self) -> str:
        verdicts = [
            f"{CONDITIONS[name]} " + (f"fails in {share:.1%} of cases" if share else "holds")
            for name, share in self.violated.items()
        ]
        rows = [
            (c.representative, c.size, f"{c.radius:.3g}", f"{c.margin:.3g}", f"{c.gap:.3g}")
            for c in self.clusters
        ]
        window = "No λ satisfies both conditions 2 and 3."
        if self.lam_window:
            window = f"Conditions 2 and 3 hold for {window_words(*self.lam_window)}."
        ties = ", ".join(f"{i} with {rival}" for i, rival in self.ties[:10])
        return html_table(
            f"Theorem 1 at λ = {self.lam:.4g}. {'. '.join(verdicts)}.",
            ("Representative", "Size", "Radius", "Margin λ/|G|", "Gap"),
            rows,
            footnotes=(window, ties and f"Ties: {ties}."),
        )


def window_words(low: float, high: float) -> str:
    """A window of λ to about three digits, rounded so that every λ that it names is inside."""
    scale = low or (high if math.isfinite(high) else 1)
    first, last = rounded_inwards(low, high, 2 - math.floor(math.log10(scale)))
    return f"{first} ≤ λ ≤ {last}" if math.isfinite(high) else f"λ ≥ {first}"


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
    if assignment is None:
        owner = picks[costs[picks].argmin(axis=0)]
        owner[picks] = picks
    else:
        owner = as_owners(assignment, picks, n)
    groups = {int(i): np.flatnonzero(owner == i) for i in picks}
    size = np.bincount(owner)[owner].astype(np.float64)
    own = costs[owner, np.arange(n)].astype(np.float64)
    total, largest, smallest, failures = _scan(costs, groups, own, size, lam)

    # Sums that are equal on paper differ by the rounding of their terms, and are still a tie.
    rounding = 2 * np.finfo(costs.dtype).eps * np.bincount(owner, own)[owner]
    is_rival = owner != np.arange(n)
    tied = is_rival & (np.abs(total) <= rounding)
    rival_slack = np.where(is_rival, np.where(tied, 0, total / size), np.inf)
    medoid_slack = rival_slack.copy()
    medoid_slack[picks] = [rival_slack[members].min() for members in groups.values()]
    # Verdicts, slacks and window all compare λ with the same products, and so agree to the bit.
    needed, allowed = size * largest, size * smallest
    inter_slack, intra_slack = (allowed - lam) / size, (lam - needed) / size

    clusters = tuple(
        Cluster(i, len(G), lam / len(G), float(largest[G].max()), float(smallest[G].min()))
        for i, G in groups.items()
    )
    failures["medoid"] = (rival_slack < 0).sum()
    cases = {"medoid": n - len(picks), "inter": (n - size).sum(), "intra": (size - 1).sum()}
    return Conditions(
        lam=lam,
        assignment=owner,
        clusters=clusters,
        medoid_slack=medoid_slack,
        inter_slack=inter_slack,
        intra_slack=intra_slack,
        violated={name: float(failures[name] / max(cases[name], 1)) for name in CONDITIONS},
        witnesses=_witnesses(costs, owner, lam / size, rival_slack, inter_slack, intra_slack),
        ties=tuple((int(owner[rival]), int(rival)) for rival in np.flatnonzero(tied)),
        lam_bounds=(float(needed.max()), float(allowed.min())),
    )


def as_representatives(values: ArrayLike, n: int, what: str = "The representatives") -> Ints:
    """Sorted, distinct indices of at least one of n points."""
    if not len(indices := as_indices(values, n, what)):
        raise InputError(f"{what} are missing. Give at least one.")
    return np.unique(indices)


def as_owners(assignment: ArrayLike, picks: Ints, n: int) -> Ints:
    """The representative of each of n points, checked against the representatives `picks`."""
    owner = as_indices(assignment, n, "The assignment")
    if len(owner) != n or not np.isin(owner, picks).all() or (owner[picks] != picks).any():
        raise InputError(
            f"The assignment must give each of the {n} points one of the representatives, "
            "and each representative itself."
        )
    return owner


def _scan(
    D: Floats, groups: Mapping[int, Ints], own: Floats, size: Floats, lam: float
) -> tuple[Floats, Floats, Floats, dict[str, int]]:
    """One pass over the extra costs d(i′, j) − d(i, j), where i serves j.

    Returns:
        For each i′, their sum and their largest over the j of its own cluster. For each j, their
        smallest over the i′ of other clusters. And how often conditions 2 and 3 fail.
    """
    n, failures = len(D), {"inter": 0, "intra": 0}
    total, largest, smallest = np.empty(n), np.empty(n), np.full(n, np.inf)
    height = max(1, _BLOCK_ENTRIES // n)
    for members in groups.values():
        for start in range(0, len(members), height):
            rivals = members[start : start + height]
            extra = D[rivals] - own
            inside = extra.take(members, axis=1)
            total[rivals] = inside.sum(axis=1)
            largest[rivals] = inside.max(axis=1)
            failures["intra"] += int(np.count_nonzero(inside * len(members) > lam))
            extra[:, members] = np.inf
            np.minimum(smallest, extra.min(axis=0), out=smallest)
            extra *= size
            failures["inter"] += int(np.count_nonzero(extra <= lam))
    return total, largest, smallest, failures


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
