"""One video as a problem of facility location, with or without its matrix of distances."""

from collections.abc import Callable, Iterable
from functools import cached_property, lru_cache, partial
from typing import Any

import numpy as np

from supfl_core.base.arrays import Floats
from supfl_core.base.limits import MAX_SEGMENTS
from supfl_core.selection import LamPath, Selection, Solver, distances, lam_path, select, suggest_k
from supfl_core.selection.intervals import count_chapters
from supfl_core.selection.long import LongCuts


class Problem:
    """One video as a facility location problem, eq. (1).

    Args:
        D: The matrix of costs, or a function that makes it when it is first needed.
        solver: The solver of `select` to use.
        opening: (n,) each segment's cost of being a representative, on top of λ.
    """

    def __init__(
        self,
        D: Floats | Callable[[], Floats],
        solver: Solver = "admm",
        opening: Floats | None = None,
    ) -> None:
        self._D, self.solver, self.opening = D, solver, opening

    @cached_property
    def D(self) -> Floats:
        """(n, n) the cost of segment i representing segment j. See `limits.MAX_SEGMENTS`."""
        return self._D() if callable(self._D) else self._D

    def solve(self, k: int | None = None, lam: float | None = None, **options: Any) -> Selection:
        """Select representatives. Give `k` or `lam`.

        Args:
            k: The exact number of representatives.
            lam: The cost λ of each representative, in the unit of `D`.
            **options: Further keywords of `select`, such as `pinned`.

        Returns:
            The representatives, the assignment to them, and bounds on the cost.

        Raises:
            InputError: If `select` refuses the arguments.
        """
        return select(self.D, lam=lam, k=k, opening=self.opening, solver=self.solver, **options)

    def path(self, max_k: int, **constraints: Any) -> LamPath:
        """Select for every λ.

        Args:
            max_k: The most picks on the path.
            **constraints: `pinned` and `forbidden`, as for `select`.

        Returns:
            The path, as from `lam_path`.
        """
        return lam_path(
            self.D, opening=self.opening, solver=self.solver, max_k=max_k, **constraints
        )

    def suggest_k(self) -> int:
        """The number of chapters that `selection.suggest_k` gives for these costs."""
        return suggest_k(self.D)


class LongProblem(Problem):
    """The problem with intervals on more segments than `D` can hold. Its answers are not proven.

    Of `select`'s further keywords, it takes `pinned`, `forbidden`, `min_size` and `sizes`.

    Args:
        points: (n, e) the embedding, whose Euclidean distances are the costs.
        opening: (n,) each segment's cost of being a representative, on top of λ.
    """

    def __init__(self, points: Floats, opening: Floats | None = None) -> None:
        super().__init__(partial(distances, points), "intervals", opening)
        self._points = points
        # Explore solves again and again under the same constraints.
        self._cuts = lru_cache(maxsize=1)(partial(LongCuts, points, opening))

    def solve(self, k: int | None = None, lam: float | None = None, **options: Any) -> Selection:
        options.pop("start", None)
        return self._under(**options).select(lam, k)

    def path(self, max_k: int, **constraints: Any) -> LamPath:
        return self._under(**constraints).path(max_k)

    def suggest_k(self) -> int:
        moves = np.linalg.norm(np.diff(self._points, axis=0), axis=1)
        return count_chapters(moves, lambda rows: distances(self._points[rows]))

    def _under(
        self, pinned: Iterable[int] = (), forbidden: Iterable[int] = (), **sizes: Any
    ) -> LongCuts:
        if sizes:
            return LongCuts(self._points, self.opening, pinned, forbidden, **sizes)
        return self._cuts(tuple(pinned), tuple(forbidden))


def problem_on(points: Floats, solver: Solver, opening: Floats | None = None) -> Problem:
    """The problem on the distances between (n, e) `points`. Only long chapters go without D."""
    if solver == "intervals" and len(points) > MAX_SEGMENTS:
        return LongProblem(points, opening)
    return Problem(distances(points), solver, opening)
