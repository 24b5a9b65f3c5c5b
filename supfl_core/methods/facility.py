"""The methods that select by facility location, and so have a λ."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any, ClassVar

import numpy as np

from supfl_core.base.arrays import Floats
from supfl_core.base.limits import MAX_SEGMENTS
from supfl_core.base.progress import OnEpoch
from supfl_core.base.summary import Summary
from supfl_core.base.video import Video, as_videos
from supfl_core.methods.protocol import Method, SettingsT
from supfl_core.selection import (
    LamPath,
    Piece,
    Selection,
    Solver,
    distances,
    lam_path,
    select,
    suggest_k,
)
from supfl_core.selection.intervals import MAX_SAMPLES
from supfl_core.selection.long import LongCuts
from supfl_core.selection.search import spread


@dataclass(frozen=True, eq=False)
class Problem:
    """One video as a facility location problem, eq. (1).

    Attributes:
        D: (n, n) costs, where D[i, j] is that of segment i representing segment j.
        solver: The solver of `select` to use.
        opening: (n,) each segment's cost of being a representative, on top of λ.
    """

    D: Floats
    solver: Solver = "admm"
    opening: Floats | None = None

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
        vars(self).update(solver="intervals", opening=opening)
        self._points = points
        # Explore solves again and again under the same constraints.
        self._cuts = lru_cache(maxsize=1)(partial(LongCuts, points, opening))

    @property
    def D(self) -> Floats:
        """The matrix, which is refused past `limits.MAX_SEGMENTS`."""
        return distances(self._points)

    def solve(self, k: int | None = None, lam: float | None = None, **options: Any) -> Selection:
        options.pop("start", None)
        return self._under(**options).select(lam, k)

    def path(self, max_k: int, **constraints: Any) -> LamPath:
        return self._under(**constraints).path(max_k)

    def suggest_k(self) -> int:
        return suggest_k(distances(spread(self._points, MAX_SAMPLES)))

    def _under(
        self, pinned: Iterable[int] = (), forbidden: Iterable[int] = (), **sizes: Any
    ) -> LongCuts:
        if sizes:
            return LongCuts(self._points, self.opening, pinned, forbidden, **sizes)
        return self._cuts(tuple(pinned), tuple(forbidden))

    def __repr__(self) -> str:
        return f"<LongProblem of {len(self._points):,} segments>"


def problem_on(points: Floats, solver: Solver, opening: Floats | None = None) -> Problem:
    """The problem on the distances between (n, e) `points`. Only long chapters go without D.

    Args:
        points: The embedded segments.
        solver: The solver's name, as for `select`.
        opening: (n,) each segment's cost of being a representative, on top of λ.

    Returns:
        The problem, with a matrix of distances if that fits in memory or the solver needs it.
    """
    if solver == "intervals" and len(points) > MAX_SEGMENTS:
        return LongProblem(points, opening)
    return Problem(distances(points), solver, opening)


class FacilityMethod(Method[SettingsT]):
    """Embeds the segments, then solves eq. (1) on their distances.

    A subclass sets `name` and implements `_embed`; `Method` describes the rest. One that learns
    should end its `_fit` with `calibrate`.

    Attributes:
        solver: The solver of `select`. With "intervals", each pick covers one stretch of time.

    Examples:
        >>> import numpy as np
        >>> import supfl_core as sf
        >>> class Signs(FacilityMethod):
        ...     name = "signs"
        ...
        ...     def _embed(self, video):
        ...         return np.sign(video.features)
        >>> video = sf.Task.from_arrays({"a": [[-9], [-1], [1], [9]]}, fps=1).videos[0]
        >>> Signs().summarize(video, lam=0.5).k
        2
    """

    has_lam = True
    solver: ClassVar[Solver] = "admm"

    def problem(self, video: Video) -> Problem:
        """What `summarize` solves for this video.

        Args:
            video: A video with features like those of the training videos.

        Returns:
            The (n, n) distances, the solver and any opening costs.
        """
        return problem_on(self.embed(video), self.solver)

    def calibrate(self, videos: Sequence[Video]) -> None:
        """Store the λ that best gives each video its marked number of steps (Remark 3).

        Args:
            videos: Annotated videos. `lam` becomes the median of their own λs.
        """
        lams = [
            self.problem(video).solve(k=len(video.representatives)).lam
            for video in as_videos(videos)
        ]
        self.lam = float(np.median(lams))

    def completed(self, video: Video, solved: Selection | Piece, lam: float | None) -> Summary:
        """Make a summary of an answer to `problem`.

        Args:
            video: The video whose problem was solved.
            solved: What `solve` gave, or a piece of the `path`.
            lam: The λ that gave it.

        Returns:
            A summary with one step for each pick.
        """
        return self.summary_of(video, solved.representatives, solved.assignment, lam)

    def _fit(self, train: list[Video], validation: list[Video], on_epoch: OnEpoch) -> None:
        self.calibrate(train + validation)

    def _summarize(self, video: Video, k: int | None, lam: float | None) -> Summary:
        problem = self.problem(video)
        if k is None and lam is None:
            lam = self.lam
            k = problem.suggest_k() if lam is None else None
        selection = problem.solve(k, lam)
        return self.completed(video, selection, selection.lam)

    def _lengthened(self, video: Video, summary: Summary, k: int | None, least: float) -> Summary:
        """A method that cuts time itself solves its own problem again."""
        problem = self.problem(video)
        if problem.solver != "intervals":
            return super()._lengthened(video, summary, k, least)
        lam = None if k else summary.lam
        cut = problem.solve(k, lam, min_size=least, sizes=np.diff(video.edges))
        return self.completed(video, cut, summary.lam)
