"""How `supfl-time` sets its cost weights, on videos that a network has not seen."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from supfl_core.base.video import Video
from supfl_core.learning.validation import Scores, headline, proven_gain
from supfl_core.methods.problems import problem_on
from supfl_core.methods.supfl_time.ensemble import CostWeights, Prediction
from supfl_core.methods.supfl_time.settings import TimeSettings
from supfl_core.scores.picks import available_scores

CHANGES = (
    (("raw",), (0.3, 2.5)),
    (("off_middle", "idle", "doubt"), (0.4, 2.5)),
    (("time",), (5.0, 25.0)),
)
"""Weights that change together, and the factors tried on them."""
WORTHWHILE = 0.01
FEWEST_VIDEOS = 3
MOST_SEGMENTS = 1000  # Selection takes quadratic time, so longer videos are judged on a sample.


@dataclass(frozen=True)
class Tuner:
    """Scores predictions by the summaries of `k` picks that they lead to."""

    settings: TimeSettings
    k: int

    def scores(self, video: Video, prediction: Prediction, weights: CostWeights) -> Scores:
        """Those of eq. (1) alone, which are quick enough to have after every epoch."""
        n, intervals = len(prediction.raw), self.settings.intervals
        every = -(-n // MOST_SEGMENTS)
        points = (prediction.embedding if intervals else prediction.appearance)(weights)[::every]
        opening = prediction.opening(weights)[::every] / every if self.settings.opening else None
        # Local search nearly always finds ADMM's answer, and spares it the proof.
        problem = problem_on(points, "intervals" if intervals else "greedy", opening)
        assignment = problem.solve(min(self.k, len(points))).assignment
        return available_scores(video, np.repeat(assignment * every, every)[:n])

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

    def _headlines(
        self, held_out: Sequence[tuple[Video, Prediction]], weights: CostWeights
    ) -> list[float]:
        return [headline(self.scores(video, prediction, weights)) for video, prediction in held_out]
