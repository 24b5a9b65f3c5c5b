"""The methods that select by facility location, and so have a λ."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from supfl_core.base.arrays import Floats
from supfl_core.base.progress import OnEpoch
from supfl_core.base.summary import Summary
from supfl_core.base.video import Video
from supfl_core.methods.protocol import Method, SettingsT
from supfl_core.selection import Selection, Solver, distances, select, suggest_k


@dataclass(frozen=True, eq=False)
class Problem:
    """One video as a facility location problem: costs D (n, n), opening costs and a solver."""

    D: Floats
    solver: Solver = "admm"
    opening: Floats | None = None

    def solve(self, k: int | None = None, lam: float | None = None, **options: Any) -> Selection:
        """`options` are further keywords of `select`, such as `pinned`."""
        return select(self.D, lam=lam, k=k, opening=self.opening, solver=self.solver, **options)


class FacilityMethod(Method[SettingsT]):
    """Embeds the segments, then solves eq. (1) on their distances."""

    has_lam = True
    solver: ClassVar[Solver] = "admm"

    def problem(self, video: Video) -> Problem:
        """What `summarize` solves for this video."""
        return Problem(distances(self.embed(video)), self.solver)

    def calibrate(self, videos: Sequence[Video]) -> None:
        """Store the λ that best gives each video its marked number of steps (Remark 3)."""
        lams = [self.problem(video).solve(k=len(video.representatives)).lam for video in videos]
        self.lam = float(np.median(lams))

    def _fit(self, train: list[Video], validation: list[Video], on_epoch: OnEpoch) -> None:
        self.calibrate(train + validation)

    def _summarize(self, video: Video, k: int | None, lam: float | None) -> Summary:
        problem = self.problem(video)
        if k is None and lam is None:
            lam = self.lam
            k = suggest_k(problem.D) if lam is None else None
        selection = problem.solve(k, lam)
        return self.summary_of(
            video, selection.representatives, selection.assignment, selection.lam
        )
