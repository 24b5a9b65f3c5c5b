"""What solvers are given and what they return."""

from dataclasses import dataclass, field
from typing import Literal, get_args

from supfl_core.base.arrays import Floats, Ints

Solver = Literal["admm", "reference", "greedy", "double-greedy", "intervals"]
SOLVERS: tuple[Solver, ...] = get_args(Solver)


@dataclass(frozen=True)
class Effort:
    """When a solver stops. Without `max_iterations` it sets a limit that suits the problem."""

    tolerance: float = 1e-4
    max_iterations: int | None = None


@dataclass(frozen=True, eq=False)
class Start:
    """Picks to begin from. With duals, they obey the problem's pins and prohibitions already."""

    picks: Ints
    duals: Floats | None = None


@dataclass(frozen=True, eq=False)
class Solution:
    """A solver's answer, with fields as in `Selection`.

    `binary_cost` is what a 0/1 matrix Z with these picks costs in (3). For p = ∞ that is their
    cost in (1). `relaxed_cost` is no higher.
    """

    picks: Ints
    binary_cost: float
    relaxed_cost: float
    lower_bound: float
    duals: Floats | None = None
    iterations: int = 0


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
        lam: The λ that was given, or else the one that comes nearest to giving k.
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
