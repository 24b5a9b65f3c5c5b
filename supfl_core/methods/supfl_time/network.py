"""Small residual networks of dilated convolutions, and how their votes become evidence.

They are plain functions of their weights, so a trained model needs no PyTorch.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Generic, NamedTuple

import numpy as np
from pydantic import NonNegativeFloat, NonNegativeInt, PositiveFloat
from scipy.special import expit, softmax

from supfl_core.base.arrays import Bools, Floats, Ints
from supfl_core.learning.pointwise import Array, unit_radius
from supfl_core.learning.settings import check_settings
from supfl_core.methods.decoding import Evidence, Habits, StepProblem, coarsened, interpolated
from supfl_core.methods.supfl_time.inputs import Inputs

CHANNELS = 48
DILATIONS = (1, 2, 4, 8, 16)
EMBEDDING_SIZE = 16
CHANGE_WINDOWS = (1, 3, 8)
OWN_MEAN = 0.5  # Share of a video's mean that is taken out: light and scenery, but also content.
USUAL_PACE = 1.45  # Training varies the pace about this much, so the networks need no help.
MOST_PACE = 4.5
SEVERAL_RUNS = 2.5  # A video this many times as long as usual shows the procedure more than once.
_LAYERS = ("input", "output", *(f"layer{i}" for i in range(len(DILATIONS))))
WEIGHT_NAMES = (*_LAYERS, *(f"{layer}_bias" for layer in _LAYERS))


@dataclass(frozen=True)
class TimeSettings:
    """The settings of `supfl-time`. The first four switch its four parts on and off.

    Attributes:
        time_clusters: Training clusters are stretches of time around the marks, rather than those
            of eq. (5).
        context: The network sees a segment's neighbours and its place in the video.
        opening: Each segment has its own, learned cost of being a representative.
        intervals: Each representative covers one stretch of time, and distances have a time term.
        use_names: Marks with one name are one step. Otherwise all are grouped by appearance.
        refit: The model learns from the validation videos too, beside being scored on them.
        epochs: How many each network is trained for.
        learning_rate: The peak of AdamW's step size.
        rho_medoid: The weight in eq. (7) of the medoid loss.
        rho_inter: The weight of the inter-cluster loss.
        rho_intra: The weight of the intra-cluster loss.
        loss_weight: Multiplies all three. None stands for 1.
    """

    time_clusters: bool = True
    context: bool = True
    opening: bool = True
    intervals: bool = True
    use_names: bool = True
    refit: bool = True
    epochs: NonNegativeInt = 20
    learning_rate: PositiveFloat = 6e-3
    rho_medoid: NonNegativeFloat = 1.0
    rho_inter: NonNegativeFloat = 0.1
    rho_intra: NonNegativeFloat = 0.1
    loss_weight: NonNegativeFloat | None = None

    def __post_init__(self) -> None:
        check_settings(self)


class Heads(NamedTuple, Generic[Array]):
    """The outputs for n segments. A network gives logits, and a vote chances."""

    embedding: Array
    middle: Array
    """(n,) that the segment lies near the middle of a step."""
    boundary: Array
    """(n,) that a step starts or ends just before it."""
    steps: Array
    """(n, steps + 1) which step it shows; the last column is idle time."""


def network_inputs(points: Floats, context: bool, one_run: bool = True) -> Floats:
    """Projected features (n, d); with `context`, then each segment's place and local change.

    The place is 0 throughout unless the video is one whole run of the procedure.
    """
    n, size = points.shape
    inputs = points * size**0.5
    if not context:
        return inputs
    inputs = inputs - OWN_MEAN * inputs.mean(axis=0)
    index = np.arange(n)
    nearness = 2 * np.exp(-index / 4)
    columns = [3 * one_run * ((index + 0.5) / n - 0.5), nearness, nearness[::-1]]
    for window in CHANGE_WINDOWS:
        before, after = sides(inputs, window)
        change = np.linalg.norm(after - before, axis=1)
        columns.append(2 * (change / (change.mean() + 1e-6) - 1))
    return np.column_stack([inputs, *columns]).astype(np.float32)


def sides(points: Floats, reach: int) -> tuple[Floats, Floats]:
    """(n, d) the means of the `reach` rows before each row, and of as many from that row on."""
    n, sums = len(points), np.pad(points.cumsum(axis=0), ((1, 0), (0, 0)))
    cut = np.arange(n).clip(min=min(1, n - 1))
    first, last = (cut - reach).clip(min=0), (cut + reach).clip(max=n)
    before = (sums[cut] - sums[first]) / np.maximum(cut - first, 1, dtype=np.float32)[:, None]
    return before, (sums[last] - sums[cut]) / (last - cut).astype(np.float32)[:, None]


def initial_weights(n_inputs: int, n_steps: int, rng: np.random.Generator) -> dict[str, Floats]:
    outputs = EMBEDDING_SIZE + 2 + n_steps + 1
    layers = {"input": (n_inputs, CHANNELS, 0.7), "output": (CHANNELS, outputs, 0.3)}
    layers |= {f"layer{i}": (3 * CHANNELS, CHANNELS, 0.5) for i in range(len(DILATIONS))}
    weights = {}
    for name, (rows, columns, gain) in layers.items():
        weights[name] = rng.normal(0, gain * rows**-0.5, (rows, columns)).astype(np.float32)
        weights[f"{name}_bias"] = np.zeros(columns, np.float32)
    # Middles and boundaries are rare, so their logits start near their base rates.
    weights["output_bias"][EMBEDDING_SIZE : EMBEDDING_SIZE + 2] = -1, -2.5
    return weights


def forward(
    weights: Mapping[str, Array],
    inputs: Array,
    lengths: Sequence[int],
    context: bool,
    take: Callable[[Array, Ints], Array] = lambda rows, index: rows[index],
    dropout: Callable[[Array], Array] = lambda values: values,
) -> Heads[Array]:
    """Read videos of these `lengths`, laid end to end in `inputs`. None sees into another."""
    ends = np.cumsum(lengths)
    first, last = np.repeat(ends - lengths, lengths), np.repeat(ends - 1, lengths)
    index = np.arange(len(inputs))
    hidden = inputs @ weights["input"] + weights["input_bias"]
    for i, dilation in enumerate(DILATIONS):
        reach = dilation if context else 0
        taps = np.column_stack(
            [np.maximum(index - reach, first), index, np.minimum(index + reach, last)]
        )
        window = take(hidden, taps.ravel()).reshape(len(inputs), -1)
        update = window @ weights[f"layer{i}"] + weights[f"layer{i}_bias"]
        hidden = hidden + dropout(update.clip(min=0))
    outputs = hidden @ weights["output"] + weights["output_bias"]
    size = EMBEDDING_SIZE
    return Heads(outputs[:, :size], outputs[:, size], outputs[:, size + 1], outputs[:, size + 2 :])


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


@dataclass(frozen=True, eq=False)
class Prediction(Evidence):
    """The networks' evidence. Its points are each segment's appearance, and last a clock.

    Attributes:
        middle: (n,) the chance that a segment lies near the middle of a step.
    """

    middle: Floats = field(kw_only=True)

    @property
    def steps(self) -> Floats:
        """(n, steps + 1) the chance that a segment shows each step, and last idle time."""
        return self.chances

    @property
    def appearance(self) -> Floats:
        """(n, e) what each segment shows, whenever it comes."""
        return self.points[:, :-1]


@dataclass(frozen=True, eq=False)
class Ensemble:
    """Networks that vote.

    Attributes:
        length: Of a typical step, in segments.
        stride: The networks see so many segments as one, so that their reach spans steps.
        usual_size: The segments of a wholly marked video, or 0 if there was none.
        own_looks: The weight of what the steps look like in the video itself.
        networks: Their weights. They take the inputs' views in turn.
    """

    inputs: Inputs
    settings: TimeSettings
    weights: CostWeights
    length: float
    stride: float
    usual_size: float
    own_looks: float = 0.45
    networks: tuple[Mapping[str, Floats], ...] = ()

    def is_one_run(self, n: float) -> bool:
        """Whether n segments are about one run, in which a segment's place says something."""
        return n < SEVERAL_RUNS * self.usual_size

    def read(self, points: Floats, habits: Habits) -> Prediction:
        """The prediction for what `inputs` gave, at the pace that suits the video.

        A video of twice the usual length is a slow run, or else two runs or one with more steps.
        It is read both ways, and the reading whose steps have their usual lengths wins.
        """
        ratio = len(points) / (self.usual_size or len(points))
        if not USUAL_PACE < max(ratio, 1 / ratio) <= MOST_PACE:
            return self.predict(points)

        def misfit(prediction: Prediction) -> float:
            steps = StepProblem(replace(prediction, one_run=False), habits).steps()
            return abs(habits.log_pace(steps, prediction.length))

        return min(self.predict(points), self.predict(points, ratio), key=misfit)

    def predict(self, points: Floats, pace: float = 1) -> Prediction:
        """The prediction for what `inputs` gave, if everything takes `pace` times as long."""
        n, length, stride = len(points), self.length * pace, self.stride * pace
        one_run, weights = self.is_one_run(n / pace), self.weights
        learned, middle, boundary, steps = self._vote(coarsened(points, stride), one_run)
        if stride != 1:
            places = ((np.arange(n) + 0.5) / stride - 0.5).clip(0, len(steps) - 1)
            votes = learned, middle, boundary / stride, steps
            learned, middle, boundary, steps = (interpolated(each, places) for each in votes)

        # The clock runs slowly inside a step and jumps at a boundary. Squaring moves weight from
        # faint chances everywhere to the few clear boundaries.
        jumps = boundary**2 * boundary.sum() / (np.square(boundary).sum() + 1e-12)
        clock = np.cumsum(weights.boundaries * jumps + weights.time / length)
        parts = (
            weights.raw * unit_radius(points),
            weights.learned * learned,
            weights.steps * steps**0.5,
            (clock - clock.mean())[:, None],
        )
        embedding = np.hstack(parts, dtype=np.float32)

        # A pick is cheap in the middle of a step, and where the video shows that step most clearly.
        shown, idle = steps[:, :-1], steps[:, -1]
        clarity = (shown / (shown.max(axis=0) + 0.1)).max(axis=1)
        costs = (
            -weights.off_middle * np.log(middle + 0.01)
            + weights.idle * idle
            + weights.doubt * (1 - clarity)
        )
        # A step's encoding cost grows with its length, so the opening costs must too.
        opening = np.asarray((costs - costs.min()) * length * self.settings.opening, np.float64)
        return Prediction(length, embedding, opening, steps, boundary, one_run, middle=middle)

    def _vote(self, points: Floats, one_run: bool) -> Heads[Floats]:
        """For points at the networks' pace, all embeddings side by side, and the mean chances."""
        views, context, votes, logs = self.inputs.views, self.settings.context, [], []
        shares: list[float] = []
        for i, view in enumerate(views):
            # A view whose signals are all silent has nothing to say, unless none has.
            if (seen := self.inputs.only(points, view.signals)).any() or not points.any():
                inputs = network_inputs(seen, context, one_run)
                networks = self.networks[i :: len(views)]
                own = [forward(net, inputs, [len(inputs)], context) for net in networks]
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
        return Heads(
            np.hstack([unit_radius(vote.embedding) for vote in votes]) / len(votes) ** 0.5,
            np.average([expit(vote.middle) for vote in votes], 0, shares),
            np.average([expit(vote.boundary) for vote in votes], 0, shares),
            chances,
        )


def discriminant_chances(
    points: Sequence[Floats], shown: Sequence[Floats]
) -> list[tuple[Floats, Bools]]:
    """For each recording, (n, K) chances by a linear discriminant from the others, and its classes.

    `shown` has the (n, K) chances to learn from. A lone recording is held against itself.
    """
    mean = np.concatenate(points).mean(axis=0)
    points = [x - mean for x in points]
    moments = [(x.T @ x, y.T @ x, y.sum(axis=0)) for x, y in zip(points, shown, strict=True)]
    totals, results = [np.sum(each, axis=0, dtype=float) for each in zip(*moments, strict=True)], []
    for x, own in zip(points, moments, strict=True):
        squares, sums, counts = (
            a - b * (len(points) > 1) for a, b in zip(totals, own, strict=True)
        )
        means = sums / (counts[:, None] + 1)
        scatter = (squares - (means.T * counts) @ means) / counts.sum()
        shrunk = scatter + (np.diag(scatter).mean() / 2 + 1e-6) * np.eye(len(scatter))
        slopes = np.linalg.solve(shrunk, means.T)
        results.append(
            (softmax(x @ slopes - (means * slopes.T).sum(axis=1) / 2, axis=1), counts > 0.5)
        )
    return results
