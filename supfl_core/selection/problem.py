"""One facility location problem as every solver takes it, and what a solver returns."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, get_args

import numpy as np

from supfl_core.base.arrays import Bools, Floats, Ints
from supfl_core.selection import kernels

Solver = Literal["admm", "reference", "greedy", "double-greedy", "intervals"]
SOLVERS: tuple[Solver, ...] = get_args(Solver)


@dataclass(frozen=True, eq=False)
class Selection:
    """The picks, and what is proven about them.

    Attributes:
        representatives: (k,) the picked rows of the costs, sorted and distinct.
        assignment: (n,) the pick that represents each point, or -1 for an outlier.
        cost: Distances, opening costs and outliers' prices, and λk if λ was given.
        relaxed_cost: The cost of the best feasible Z that was found for the relaxation (3).
        lower_bound: No Z costs less. For p = ∞ no selection does either.
        integral: Whether a 0/1 matrix Z is proven to solve the relaxation, to within the tolerance.
        lam: The λ that was given, or else the one that comes nearest to giving k. Past 1,500
            points that is judged by local search, so solving at it may give a pick more or less.
        gap: The share of `cost` that might still be saved; for p = 2, the share of `relaxed_cost`.
        converged: Whether `relaxed_cost` and `lower_bound` agree to within the tolerance.
        iterations: The number of ADMM's iterations. It is 0 if none was needed.
        solver: The solver that was asked for.
        duals: (n,) the vector v that proves `lower_bound`. The interval solver needs none.
    """

    representatives: Ints
    assignment: Ints = field(repr=False)
    cost: float
    relaxed_cost: float
    lower_bound: float
    integral: bool
    lam: float
    gap: float
    converged: bool
    iterations: int
    solver: Solver
    duals: Floats | None = field(default=None, repr=False)

    @property
    def k(self) -> int:
        """The number of picks."""
        return len(self.representatives)


@dataclass(frozen=True, eq=False)
class Clusters:
    """Sorted picks, and for each segment the position of its nearest and the cost of the nearest
    two. Where there is one pick, `second` is the largest entry of D.
    """

    picks: Ints
    slots: Ints
    first: Floats
    second: Floats
    cost: float

    @property
    def losses(self) -> Floats:
        """How much the distances would grow without each pick."""
        return np.asarray(np.bincount(self.slots, self.second - self.first, len(self.picks)), float)


@dataclass(frozen=True, eq=False)
class Instance:
    """Choose picks S to minimise Σⱼ min dᵢⱼ + Σ openingᵢ + lam·|S|, over i in S: eq. (1).

    `D` (m, n) has a row for each candidate and a column for each point. In a video both are its
    segments. It is read-only, in C order, and float32 or float64; `ceiling` is its largest entry.
    S holds all of `pinned` and lies within `allowed`, both masks of shape (m,). `pins` lists the
    pinned segments, and `free` the other allowed ones. If `k` is set, S has that size and `lam`
    is 0. `p`, `solver`, `tolerance`, `max_iterations` and `outliers` (n,) are as for `select`.

    Only the interval solver reads `latest` (n + 1,): the last segment at which a stretch may start
    if it is to end before each segment, or -1. It never falls.
    """

    D: Floats
    ceiling: float
    opening: Floats
    pinned: Bools
    allowed: Bools
    pins: Ints
    free: Ints
    lam: float = 0.0
    k: int | None = None
    p: float = np.inf
    solver: Solver = "admm"
    tolerance: float = 1e-4
    max_iterations: int | None = None
    outliers: Floats | None = None
    latest: Ints | None = None

    @property
    def m(self) -> int:
        """The number of candidates."""
        return len(self.D)

    @property
    def n(self) -> int:
        """The number of points to represent."""
        return int(self.D.shape[1])

    @cached_property
    def prices(self) -> Floats:
        """(m,) all that it costs to pick each candidate."""
        return self.opening + self.lam

    @property
    def everything(self) -> Ints:
        """All the segments that may be picked."""
        return np.flatnonzero(self.allowed)

    @property
    def sizes(self) -> range:
        """The numbers of picks that the pins and prohibitions leave possible."""
        return range(max(len(self.pins), 1), len(self.pins) + len(self.free) + 1)

    def with_lam(self, lam: float) -> "Instance":
        return replace(self, lam=float(lam), k=None)

    def with_k(self, k: int) -> "Instance":
        return replace(self, lam=0.0, k=k)

    def clusters(self, picks: Ints) -> Clusters:
        slots = np.zeros(self.n, np.int64)
        first, second = np.full(self.n, np.inf), np.full(self.n, self.ceiling)
        kernels.two_nearest(self.D, picks, slots, first, second)
        return Clusters(picks, slots, first, second, float(first.sum() + self.prices[picks].sum()))

    def selection(
        self,
        picks: Ints,
        bound: float = 0.0,
        duals: Floats | None = None,
        relaxed: float = np.inf,
        iterations: int = 0,
        binary: float | None = None,
    ) -> Selection:
        """A solver's answer: each point at its nearest pick, with the bounds that were found.

        For p = 2, `binary` is what a 0/1 matrix Z with these picks costs in (3).
        """
        clusters = self.clusters(picks)
        assignment = picks[clusters.slots]
        if self.m == self.n:
            tied = picks[self.D[picks, picks] == clusters.first[picks]]
            assignment[tied] = tied
        if self.outliers is not None:
            assignment[clusters.first >= self.outliers] = -1
        binary = clusters.cost if binary is None else binary
        lower = min(max(bound, 0.0), binary)
        integral = relative_gap(binary, lower) <= self.tolerance
        relaxed = binary if integral else min(max(relaxed, lower), binary)
        return Selection(
            representatives=picks,
            assignment=assignment,
            cost=clusters.cost,
            relaxed_cost=relaxed,
            lower_bound=lower,
            integral=integral,
            lam=self.lam,
            gap=relative_gap(relaxed if self.p == 2 else clusters.cost, lower),
            converged=relative_gap(relaxed, lower) <= self.tolerance,
            iterations=iterations,
            solver=self.solver,
            duals=duals,
        )


def relative_gap(upper: float, lower: float) -> float:
    return max(upper - lower, 0) / upper if upper > 0 else 0.0
