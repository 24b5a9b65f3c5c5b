"""How `supfl-time` sets its blend of costs and its λ, on videos that a network has not seen."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from supfl_core.base.arrays import Ints
from supfl_core.base.video import Video
from supfl_core.learning.time_aware.reading import Blend, Reading
from supfl_core.learning.time_aware.settings import TimeSettings
from supfl_core.learning.validation import Scores, headline, proven_gain
from supfl_core.methods.facility import Problem
from supfl_core.scores.tally import available_scores
from supfl_core.selection import distances

CHANGES = (
    (("raw",), (0.3, 2.5)),
    (("off_middle", "idle", "doubt"), (0.4, 2.5)),
    (("time",), (5.0,)),
)
"""Weights that change together, and the factors tried on them."""
WORTHWHILE = 0.01
FEWEST_VIDEOS = 3
MOST_SEGMENTS = 1000  # Selection takes quadratic time, so longer videos are judged on a sample.


def problem_of(reading: Reading, blend: Blend, settings: TimeSettings, every: int = 1) -> Problem:
    """The problem on all segments, or on one in `every`, where all costs are that much smaller."""
    opening = reading.opening(blend)[::every] / every if settings.opening else None
    if settings.intervals:
        return Problem(distances(reading.embedding(blend)[::every]), "intervals", opening)
    return Problem(distances(reading.looks(blend)[::every]), "admm", opening)


@dataclass(frozen=True)
class Judge:
    """Scores readings by the summaries of `k` picks that they lead to."""

    settings: TimeSettings
    k: int

    def scores(self, video: Video, reading: Reading, blend: Blend) -> Scores:
        assignment, _ = self._solve(reading, blend, self.k)
        return available_scores(video, assignment)

    def best_blend(self, held_out: Sequence[tuple[Video, Reading]], blend: Blend) -> Blend:
        """`blend`, with each change that gains clearly more than chance would."""
        if len(held_out) < FEWEST_VIDEOS:
            return blend
        merits = self._merits(held_out, blend)
        for names, factors in CHANGES:
            options = [
                replace(blend, **{name: factor * getattr(blend, name) for name in names})
                for factor in factors
            ]
            results = [self._merits(held_out, option) for option in options]
            gains = [proven_gain(result, merits) for result in results]
            if max(gains) > WORTHWHILE:
                best = int(np.argmax(gains))
                blend, merits = options[best], results[best]
        return blend

    def calibrated_lam(self, held_out: Sequence[tuple[Video, Reading]], blend: Blend) -> float:
        """The λ that best gives each video its marked number of steps (Remark 3)."""
        lams = [self._solve(reading, blend, len(v.representatives))[1] for v, reading in held_out]
        return float(np.median(lams))

    def _merits(self, held_out: Sequence[tuple[Video, Reading]], blend: Blend) -> list[float]:
        return [headline(self.scores(video, reading, blend)) for video, reading in held_out]

    def _solve(self, reading: Reading, blend: Blend, k: int) -> tuple[Ints, float]:
        """The assignment to k picks, and the λ that gives them."""
        n = len(reading.raw)
        every = -(-n // MOST_SEGMENTS)
        problem = problem_of(reading, blend, self.settings, every)
        if not self.settings.intervals:
            # Local search nearly always finds ADMM's answer, and spares it the proof.
            problem = replace(problem, solver="greedy")
        selection = problem.solve(min(k, len(problem.D)))
        return np.repeat(selection.assignment * every, every)[:n], selection.lam * every
