"""What a check of Theorem 1 finds."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from supfl_core.base.arrays import Bools, Floats, Ints
from supfl_core.base.text import html_table, rounded_inwards

Condition: TypeAlias = Literal["medoid", "inter", "intra"]
CONDITIONS: Mapping[Condition, str] = {
    "medoid": "Medoid",
    "inter": "Inter-cluster",
    "intra": "Intra-cluster",
}
"""The three conditions in the paper's order, with their names for people."""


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
