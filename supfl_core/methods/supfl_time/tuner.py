"""How `supfl-time` sets its cost weights and its λ, on videos that a network has not seen."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from supfl_core.base.arrays import Ints
from supfl_core.base.video import Video
from supfl_core.learning.validation import Scores, headline, proven_gain
from supfl_core.methods.protocol import Problem, problem_on
from supfl_core.methods.supfl_time.ensemble import CostWeights, Prediction
from supfl_core.methods.supfl_time.settings import TimeSettings
from supfl_core.scores.tally import available_scores

CHANGES = (
    (("raw",), (0.3, 2.5)),
    (("off_middle", "idle", "doubt"), (0.4, 2.5)),
    (("time",), (5.0, 25.0)),
)
"""Weights that change together, and the factors tried on them."""
WORTHWHILE = 0.01
FEWEST_VIDEOS = 3
MOST_SEGMENTS = 1000  # Selection takes quadratic time, so longer videos are judged on a sample.


def problem_of(
    prediction: Prediction, weights: CostWeights, settings: TimeSettings, every: int = 1
) -> Problem:
    """The problem on all segments, or on one in `every`, where all costs are that much smaller."""
    opening = prediction.opening(weights)[::every] / every if settings.opening else None
    if settings.intervals:
        return problem_on(prediction.embedding(weights)[::every], "intervals", opening)
    return problem_on(prediction.appearance(weights)[::every], "admm", opening)


@dataclass(frozen=True)
class Tuner:
    """Scores predictions by the summaries of `k` picks that they lead to."""

    settings: TimeSettings
    k: int

    def scores(self, video: Video, prediction: Prediction, weights: CostWeights) -> Scores:
        assignment, _ = self._solve(prediction, weights, self.k)
        return available_scores(video, assignment)

    def best_weights(
        self, held_out: Sequence[tuple[Video, Prediction]], weights: CostWeights
    ) -> CostWeights:
        """`weights`, with each change that gains clearly more than chance would."""
        if len(held_out) < FEWEST_VIDEOS:
            return weights
        headlines = self._headlines(held_out, weights)
        for names, factors in CHANGES:
            options = [
                replace(weights, **{name: factor * getattr(weights, name) for name in names})
                for factor in factors
            ]
            results = [self._headlines(held_out, option) for option in options]
            gains = [proven_gain(result, headlines) for result in results]
            if max(gains) > WORTHWHILE:
                best = int(np.argmax(gains))
                weights, headlines = options[best], results[best]
        return weights

    def calibrated_lam(
        self, held_out: Sequence[tuple[Video, Prediction]], weights: CostWeights
    ) -> float:
        """The λ that best gives each video its marked number of steps (Remark 3)."""
        lams = [
            self._solve(prediction, weights, len(v.representatives))[1]
            for v, prediction in held_out
        ]
        return float(np.median(lams))

    def _headlines(
        self, held_out: Sequence[tuple[Video, Prediction]], weights: CostWeights
    ) -> list[float]:
        return [headline(self.scores(video, prediction, weights)) for video, prediction in held_out]

    def _solve(self, prediction: Prediction, weights: CostWeights, k: int) -> tuple[Ints, float]:
        """The assignment to k picks, and the λ that gives them."""
        n = len(prediction.raw)
        every = -(-n // MOST_SEGMENTS)
        problem = problem_of(prediction, weights, self.settings, every)
        if not self.settings.intervals:
            # Local search nearly always finds ADMM's answer, and spares it the proof.
            problem = replace(problem, solver="greedy")
        selection = problem.solve(min(k, len(problem.D)))
        return np.repeat(selection.assignment * every, every)[:n], selection.lam * every
