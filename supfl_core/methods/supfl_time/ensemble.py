"""From a video's features to its facility location problem, through the trained networks."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, softmax

from supfl_core.base.arrays import Floats
from supfl_core.learning.pointwise import unit_radius
from supfl_core.methods.decoding import Evidence, Habits, StepProblem, coarsened
from supfl_core.methods.supfl_time.inputs import Inputs, discriminant_chances
from supfl_core.methods.supfl_time.network import forward, network_inputs

USUAL_PACE = 1.45  # Training varies the pace about this much, so the networks need no help.
MOST_PACE = 4.5
SEVERAL_RUNS = 2.5  # A video this many times as long as usual shows the procedure more than once.


@dataclass(frozen=True)
class CostWeights:
    """How much each source counts in the distances, and in the opening costs."""

    raw: float = 0.6
    learned: float = 0.7
    steps: float = 1.2
    boundaries: float = 0.9
    time: float = 0.1
    off_middle: float = 0.1
    idle: float = 0.35
    doubt: float = 0.22

    @classmethod
    def default_for(cls, n_videos: int) -> "CostWeights":
        """The default for networks trained on this many videos: with few, raw counts more."""
        return cls(raw=cls.raw * (1 + 4 / n_videos**2))


@dataclass(frozen=True, eq=False)
class Prediction:
    """What the networks predict for n segments.

    Attributes:
        length: Of a typical step, in segments.
        raw: (n, d) the features, on at most 64 principal axes of each signal.
        learned: (n, e) the networks' embeddings, side by side.
        middle: (n,) the chance that a segment lies near the middle of a step.
        boundary: (n,) the chance that a step starts or ends just before it.
        steps: (n, steps + 1) the chance that it shows each step; the last column is idle time.
        one_run: Whether the video was taken to show the procedure once.
    """

    length: float
    raw: Floats
    learned: Floats
    middle: Floats
    boundary: Floats
    steps: Floats
    one_run: bool = True

    def between(self, own: Floats, other: Floats) -> "Prediction":
        """The same for other segments. Both are given by their (n + 1,) edges."""
        old, new = ((edges[:-1] + edges[1:]) / 2 for edges in (own, other))
        place, finer = np.interp(new, old, np.arange(len(old))), len(new) / len(old)
        values = self.raw, self.learned, self.middle, self.boundary / finer, self.steps
        raw, learned, middle, boundary, steps = (_at(each, place) for each in values)
        return Prediction(self.length * finer, raw, learned, middle, boundary, steps, self.one_run)

    def evidence(self, weights: CostWeights) -> Evidence:
        """What the decoder needs."""
        costs = self.embedding(weights), self.opening(weights)
        return Evidence(self.length, *costs, self.steps, self.boundary, self.one_run)

    def appearance(self, weights: CostWeights) -> Floats:
        """(n, e) what each segment shows, whenever it comes."""
        parts = (
            weights.raw * self.raw,
            weights.learned * self.learned,
            weights.steps * self.steps**0.5,
        )
        return np.hstack(parts, dtype=np.float32)

    def embedding(self, weights: CostWeights) -> Floats:
        """The appearance and a clock, which runs slowly inside a step and jumps at a boundary."""
        # Squaring moves weight from faint chances everywhere to the few clear boundaries.
        jumps = self.boundary**2 * self.boundary.sum() / (np.square(self.boundary).sum() + 1e-12)
        clock = np.cumsum(weights.boundaries * jumps + weights.time / self.length)
        return np.column_stack(
            [self.appearance(weights), (clock - clock.mean()).astype(np.float32)]
        )

    def opening(self, weights: CostWeights) -> Floats:
        """(n,) low in the middle of a step, and where the video shows that step most clearly."""
        shown, idle = self.steps[:, :-1], self.steps[:, -1]
        clarity = (shown / (shown.max(axis=0) + 0.1)).max(axis=1)
        costs = (
            -weights.off_middle * np.log(self.middle + 0.01)
            + weights.idle * idle
            + weights.doubt * (1 - clarity)
        )
        # A step's encoding cost grows with its length, so the opening costs must too.
        return np.asarray((costs - costs.min()) * self.length, dtype=np.float64)


@dataclass(frozen=True, eq=False)
class Ensemble:
    """Networks that vote. They see `stride` segments as one, so that their reach spans steps.

    `length` is that of a typical step, and `usual_size` that of a wholly marked video, both in
    segments. The latter is 0 if there was none. The networks take the inputs' views in turn.
    `own_looks` is the weight of what the steps look like in the video itself.
    """

    inputs: Inputs
    length: float
    stride: float
    context: bool
    networks: tuple[Mapping[str, Floats], ...] = ()
    usual_size: float = 0
    own_looks: float = 0.45

    def at_pace(self, pace: float) -> "Ensemble":
        """The same networks, for a video in which everything takes `pace` times as long."""
        usual = self.usual_size * pace
        return replace(self, length=self.length * pace, stride=self.stride * pace, usual_size=usual)

    def is_one_run(self, n: int) -> bool:
        """Whether n segments are about one run, in which a segment's place says something."""
        return n < SEVERAL_RUNS * self.usual_size

    def coarse(self, points: Floats) -> Floats:
        """What `inputs` gave, at the networks' pace."""
        return coarsened(points, self.stride)

    def read(self, points: Floats, habits: Habits, weights: CostWeights) -> Prediction:
        """The prediction for what `inputs` gave, at the pace that suits the video.

        A video of twice the usual length is a slow run, or else two runs or one with more steps.
        It is read both ways, and the reading whose steps have their usual lengths wins.
        """
        ratio = len(points) / (self.usual_size or len(points))
        if not USUAL_PACE < max(ratio, 1 / ratio) <= MOST_PACE:
            return self.predict(points)

        def misfit(prediction: Prediction) -> float:
            steps = StepProblem(
                replace(prediction.evidence(weights), one_run=False), habits
            ).steps()
            return abs(habits.log_pace(steps, prediction.length))

        return min(self.predict(points), self.at_pace(ratio).predict(points), key=misfit)

    def predict(self, points: Floats) -> Prediction:
        """The prediction for what `inputs` gave."""
        seen = self.predict_coarse(self.coarse(points), self.is_one_run(len(points)))
        outputs = seen.learned, seen.middle, seen.boundary / self.stride, seen.steps
        learned, middle, boundary, steps = (self._fine(values, len(points)) for values in outputs)
        raw = unit_radius(points)
        return Prediction(self.length, raw, learned, middle, boundary, steps, seen.one_run)

    def predict_coarse(self, points: Floats, one_run: bool = True) -> Prediction:
        """The prediction for what `coarse` returned, at the same pace."""
        views, votes, logs = self.inputs.views, [], []
        shares: list[float] = []
        for i, view in enumerate(views):
            # A view whose signals are all silent has nothing to say, unless none has.
            if (seen := self.inputs.in_view(points, view)).any() or not points.any():
                inputs = network_inputs(seen, self.context, one_run)
                networks = self.networks[i :: len(views)]
                own = [forward(net, inputs, [len(inputs)], self.context) for net in networks]
                mean = np.mean([softmax(vote.steps, axis=1) for vote in own], axis=0)
                votes += own
                shares += [view.share] * len(own)
                logs += [np.log(mean + 1e-30)] * len(own)
        # Within a view the votes are averaged, and the views' are multiplied.
        chances = softmax(np.average(logs, 0, shares), axis=1)
        if self.own_looks:
            # A new person or scene gives each step a look of its own, which the votes point to.
            ((looks, _),) = discriminant_chances([points], [chances])
            chances = softmax(np.log(chances) + self.own_looks * np.log(looks + 0.05), axis=1)
        return Prediction(
            self.length / self.stride,
            unit_radius(points),
            np.hstack([unit_radius(vote.embedding) for vote in votes]) / len(votes) ** 0.5,
            np.average([expit(vote.middle) for vote in votes], 0, shares),
            np.average([expit(vote.boundary) for vote in votes], 0, shares),
            chances,
            one_run,
        )

    def _fine(self, values: Floats, n: int) -> Floats:
        if self.stride == 1:
            return values
        return _at(values, ((np.arange(n) + 0.5) / self.stride - 0.5).clip(0, len(values) - 1))


def _at(values: Floats, place: Floats) -> Floats:
    """The rows at these places, on the line between two where a place is no whole number."""
    below, above = np.floor(place).astype(int), np.ceil(place).astype(int)
    return np.asarray((values[below].T * (1 - place % 1) + values[above].T * (place % 1)).T)
