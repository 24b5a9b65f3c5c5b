"""The methods that select by facility location, and so have a λ."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from supfl_core.base.progress import OnEpoch
from supfl_core.base.summary import Summary
from supfl_core.base.video import Video, as_videos
from supfl_core.methods.constraints import Goal
from supfl_core.methods.problems import LongProblem, Problem, problem_on
from supfl_core.methods.protocol import Method, SettingsT
from supfl_core.selection import Solver

# The exact cut into k chapters takes k n² steps. A k that nobody asked for is not worth minutes.
_LARGEST_TABLE = 2 * 10**9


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

    def _fit(self, train: list[Video], validation: list[Video], on_epoch: OnEpoch) -> None:
        self.calibrate(train + validation)

    def _summarize(self, video: Video, k: int | None, lam: float | None) -> Summary:
        problem = self.problem(video)
        if k is None and lam is None:
            lam = self.lam
            k = problem.suggest_k() if lam is None else None
            if k and problem.solver == "intervals" and k * video.n_segments**2 > _LARGEST_TABLE:
                problem = LongProblem(self.embed(video), problem.opening)
        selection = problem.solve(k, lam)
        return self.summary_of(video, selection, lam=selection.lam)

    def _meet_goal(self, video: Video, goal: Goal) -> Summary:
        if goal.marks or self.solver != "intervals":
            return super()._meet_goal(video, goal)
        own = self._summarize(video, goal.k, goal.lam)
        if goal.met_by(own):
            return own
        lam = None if goal.k else own.lam
        cut = self.problem(video).solve(goal.k, lam, **goal.lengths(video.edges))
        return self.summary_of(video, cut, lam=own.lam)
