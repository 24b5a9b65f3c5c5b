"""`select`: one call for every solver."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from supfl_core.base.errors import InputError
from supfl_core.selection.checks import (
    as_instance,
    as_number,
    latest_starts,
    with_goal,
    with_outliers,
    with_solver,
)
from supfl_core.selection.labelled import LabelledProblem
from supfl_core.selection.long import LongCuts
from supfl_core.selection.path import Piece
from supfl_core.selection.problem import Selection, Solver
from supfl_core.selection.solvers import WarmStarts, solve, solve_for_k


def select(
    D: ArrayLike,
    lam: float | None = None,
    k: int | None = None,
    *,
    p: float = np.inf,
    opening: ArrayLike | None = None,
    pinned: Iterable[int] = (),
    forbidden: Iterable[int] = (),
    solver: Solver = "admm",
    tolerance: float = 1e-4,
    max_iterations: int | None = None,
    start: Selection | Piece | None = None,
    outliers: ArrayLike | None = None,
    min_size: float = 0,
    sizes: ArrayLike = 1,
) -> Selection:
    """Choose representatives by eq. (1), at the price `lam` each or exactly `k` of them.

    Args:
        D: (m, n) finite, non-negative costs. D[i, j] is the cost of candidate i representing point
            j. In a square matrix both are the same n points, such as a video's segments.
        lam: λ, the price of a pick, in the unit of D. A higher price gives fewer picks.
        k: The number of picks, in place of `lam`.
        p: The norm of the relaxation (3), ∞ or 2. With 2, give `lam` and an ADMM solver.
        opening: (m,) a further cost of picking each candidate, or one for all. It may stand without
            `lam` and `k`, for λ = 0.
        pinned: Candidates that are always picked.
        forbidden: Candidates that are never picked.
        solver: "admm" solves (3) and rounds. "reference" is the same in plain and slow form.
            "greedy" and "double-greedy" are heuristics. "intervals" is exact, for picks that each
            cover one stretch of time, and needs a square D. "reference" and "double-greedy" take
            no `k`.
        tolerance: ADMM stops once its bounds are within this share of each other.
        max_iterations: ADMM then returns the best it has, with `converged` false and a true `gap`.
            The default suits the size of the problem.
        start: An earlier answer on these points, or a piece of their λ path, for "admm" and
            "greedy" to begin from.
        outliers: (n,) the price at which each point may go unrepresented, or one for all. It is
            then assigned -1. With "intervals", outliers lie between the stretches. At least one
            candidate is still picked. Not for p = 2.
        min_size: For "intervals", the fewest segments in a pick's stretch.
        sizes: (n,) how much each segment counts towards `min_size`, such as its seconds.

    Returns:
        The picks, their clusters and their cost, with a proven lower bound.

    Raises:
        InputError: D is no such matrix, or the other arguments cannot be met together.
        LimitError: D has more entries than a square of `limits.MAX_SEGMENTS` rows.

    Examples:
        >>> from supfl_core import distances
        >>> D = distances([[0], [1], [2], [10], [11], [12]])
        >>> selection = select(D, lam=3)
        >>> selection.representatives.tolist(), selection.cost
        ([1, 4], 10.0)
        >>> select(D, k=2).assignment.tolist()
        [1, 1, 1, 4, 4, 4]
        >>> select(D, k=1, outliers=[5, 5, 5, 4, 4, 4]).assignment.tolist()
        [1, 1, 1, -1, -1, -1]

        Three candidates, which need not be among the points:

        >>> select(distances([[1], [6], [11]], to=[[0], [2], [10], [12]]), k=2).assignment.tolist()
        [0, 0, 2, 2]
    """
    if lam is None and k is None and opening is None:
        raise InputError("Give lam, the price of a pick, or k, their number.")
    instance = with_goal(as_instance(D, opening, pinned, forbidden, square=False), lam, k, p)
    instance = with_solver(instance, solver, tolerance, max_iterations)
    if solver == "intervals":
        instance = replace(instance, latest=latest_starts(instance.n, min_size, sizes))
    elif as_number(min_size, "min_size"):
        raise InputError(f"The solver {solver!r} has no min_size. Use 'intervals'.")
    if outliers is not None:
        instance = with_outliers(instance, outliers)
    if start is not None:
        fits = isinstance(start, Selection | Piece) and len(start.assignment) == instance.n
        if not fits or start.representatives.max() >= instance.m:
            shape = instance.D.shape
            raise InputError(f"start must be a Selection or a Piece on costs of shape {shape}.")
    # Duals from another λ are a worse guess than fresh ones for the same picks.
    picks = None if start is None else start.representatives
    return solve_for_k(instance, instance.k, picks) if instance.k else solve(instance, picks)


def select_many(
    D: ArrayLike,
    lams: Iterable[float],
    *,
    opening: ArrayLike | None = None,
    pinned: Iterable[int] = (),
    forbidden: Iterable[int] = (),
    solver: Solver = "admm",
    tolerance: float = 1e-4,
) -> tuple[Selection, ...]:
    """`select` at several values of λ. Each solve starts from its neighbours', which saves time.

    Args:
        D: (m, n) finite, non-negative costs. D[i, j] is the cost of i representing j.
        lams: Prices of a pick, in the unit of D, in any order.
        opening: (m,) a further cost of picking each candidate.
        pinned: Candidates that are always picked.
        forbidden: Candidates that are never picked.
        solver: One of `SOLVERS`. See `select`.
        tolerance: ADMM stops once its bounds are within this share of each other.

    Returns:
        A selection for each of `lams`, in their order.

    Raises:
        InputError: `lams` is no list of numbers from 0 up, or `select` would refuse the rest.

    Examples:
        >>> [each.k for each in select_many([[0, 1, 9], [1, 0, 9], [9, 9, 0]], [0.5, 2, 20])]
        [3, 2, 1]
    """
    instance = as_instance(D, opening, pinned, forbidden, square=False)
    warm = WarmStarts(with_solver(instance, solver, tolerance))
    if not isinstance(lams, Iterable):
        raise InputError(f"lams is a list of values of λ, not {lams!r}. For one, use `select`.")
    values = [as_number(lam, "Each of lams") for lam in lams]
    # The two ends come first, and then the multiples of ever smaller powers of two. So most are
    # solved between two with the same picks, where they are free.
    rising = sorted(set(values))
    order = sorted(range(len(rising)), key=lambda i: (0 < i < len(rising) - 1, -(i & -i)))
    found = {rising[i]: warm.solve(rising[i]) for i in order}
    return tuple(found[lam] for lam in values)


def warm_up() -> None:
    """Compile the kernels for float32 matrices, or load them from disk. Any thread may call it."""
    # Each segment is near the next one only. The relaxation is fractional, so every stage runs.
    D = np.array([[0, 1, 9], [9, 0, 1], [1, 9, 0]], np.float32)
    select(D, k=2, solver="intervals")
    select(D, lam=5.0)
    LongCuts(D).select(lam=5.0)
    one, two = np.zeros(1), np.zeros((2, 2))
    LabelledProblem(one[None], one, one[None], one, two[0], two[:, :1], two, 0, one).solve()
