"""From a prediction to steps: their names, their boundaries and the idle time, chosen together.

This states the problem that `selection.labelled` solves. Costs are in nats, and what is summed
over segments is divided by a typical step's length, so that the frame rate does not matter.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from supfl_core.base.arrays import Floats, Ints
from supfl_core.base.limits import MAX_SEGMENTS
from supfl_core.methods.supfl_time.ensemble import CostWeights, Prediction, coarsened
from supfl_core.methods.supfl_time.naming import Grammar
from supfl_core.methods.supfl_time.targets import AlignedVideo
from supfl_core.selection.labelled import Interval, LabelledProblem

# One set for all tasks, chosen on training videos that were held out.
DISTANCES = 5.0
CHANCES = 5.0
BOUNDARIES = 0.25
LENGTHS = 0.75
ORDER = 0.7
STEP = -0.4  # λ. It is negative, since the terms for order and length charge each step as well.
GAP = -0.7
LEAST_CHANCE = 0.03

LENGTH_SPREAD = 0.5  # Of a step's log-length, until several occurrences show its own.
LONGEST = 7  # Typical steps in one interval. A longer step is several intervals in a row.
FINEST = 28  # Blocks in a typical step.


@dataclass(frozen=True, eq=False)
class Durations:
    """Of each of K steps, the mean and standard deviation of its log-length in typical steps."""

    log_lengths: Floats
    log_spreads: Floats

    @classmethod
    def fit(cls, aligned: Sequence[AlignedVideo], n_steps: int, length: float) -> "Durations":
        """Each estimate is drawn towards that of all steps."""
        steps = np.concatenate([video.steps for video in aligned])
        sizes = np.concatenate([video.alignment.membership.sum(axis=1) for video in aligned])
        logs, counts = np.log(sizes.clip(min=0.5) / length), np.bincount(steps, minlength=n_steps)
        means = (np.bincount(steps, logs, n_steps) + logs.mean() / 2) / (counts + 0.5)
        squares = np.bincount(steps, (logs - means[steps]) ** 2, n_steps)
        return cls(means, np.sqrt((squares + 5 * LENGTH_SPREAD**2) / (counts + 4)))

    def log_pace(self, steps: Sequence[Interval], length: float) -> float:
        """How much longer than usual these steps take, as a logarithm; `length` is the typical."""
        labels, firsts, ends = np.transpose(steps)
        usual = length * np.exp(self.log_lengths + self.log_spreads**2 / 2)
        return float(np.log((ends - firsts).sum() / usual[labels].sum()))


@dataclass(frozen=True, eq=False)
class Decoder:
    """What the marked videos say about the steps' order and lengths, and the distances' weights."""

    grammar: Grammar
    durations: Durations
    weights: CostWeights

    def steps(
        self,
        prediction: Prediction,
        *,
        order: Sequence[int] = (),
        least: int = 1,
        one_run: bool = True,
    ) -> list[Interval]:
        """Find the steps, in segments.

        Args:
            prediction: Of one video.
            order: Steps that come in this order, once each, with -1 for one that the model does
                not know. The intervals then stand in this order.
            least: The fewest segments in a step.
            one_run: Whether the video shows the procedure once, so that a step rarely comes back.
        """
        n = len(prediction.raw)
        block = max(min(int(np.ceil(prediction.length / FINEST)), n // (4 * len(order) + 4)), 1)
        if n > MAX_SEGMENTS:
            # The table has a column for each size of a step, up to twice the least.
            block = max(block, least // (2 * FINEST))
        problem = self._problem(prediction, block, least)
        if order:
            problem = _in_order(problem, np.array(order))
        elif not one_run:
            problem = _repeated(problem)
        steps: list[Interval] = []
        for label, first, end in problem.solve():
            if steps and (steps[-1].label, steps[-1].end) == (label, first * block):
                first = steps.pop().first // block
            steps.append(Interval(label, first * block, n if end == n // block else end * block))
        return [step._replace(label=order[step.label]) for step in steps] if order else steps

    def _problem(self, prediction: Prediction, block: int, least: int) -> LabelledProblem:
        """The problem on blocks of segments. The last block takes in those left over."""
        n, length = len(prediction.raw) // block, prediction.length / block

        def blocks(values: Floats) -> Floats:
            return coarsened(values.reshape(len(values), -1), block)[:n]

        points = blocks(prediction.embedding(self.weights)) * np.float32(DISTANCES / length)
        surprise = -CHANCES / length * np.log(blocks(prediction.steps) + LEAST_CHANCE)
        # An outlier pays about as much as a segment of a step pays in distance.
        lag = min(max(round(length / 5), 1), n - 1)
        price = np.median(np.linalg.norm(points[lag:] - points[: n - lag], axis=1))
        boundary = (block * blocks(prediction.boundary)[1:, 0]).clip(0.01, 0.9)
        cuts = -BOUNDARIES * (np.log(boundary / (1 - boundary)) + 1.5)

        shortest = min(-(-least // block), n)
        usual = np.exp(self.durations.log_lengths.max()) * length
        sizes = np.arange(min(max(int(max(LONGEST * length, 2 * usual)), 2 * shortest), n) + 1)
        logs = np.log(sizes.clip(min=1) / length)[:, None]
        lengths = LENGTHS * ((logs - self.durations.log_lengths) / self.durations.log_spreads) ** 2
        follows = np.pad(-ORDER * self.grammar.follows + STEP, ((0, 0), (0, 1)))
        return LabelledProblem(
            points=points,
            opening=blocks(prediction.opening(self.weights))[:, 0] * DISTANCES / prediction.length,
            labels=surprise[:, :-1],
            outliers=surprise[:, -1] + price,
            cuts=np.pad(cuts, 1),
            lengths=np.where(sizes[:, None] < shortest, np.inf, lengths / 2),
            follows=follows,
            gap=GAP,
            returns=(-self.grammar.returns).clip(min=0),
        )


def _in_order(problem: LabelledProblem, order: Ints) -> LabelledProblem:
    """A label for each place in the order, which only the next may follow."""
    k = len(order)
    follows = np.full((k + 1, k + 1), np.inf)
    for before, after in pairwise([k, *range(k), k]):
        follows[before, after] = 0
    # A step that the model does not know looks half like idle time, and has no usual length.
    unknown = (problem.labels.mean(axis=1) + problem.outliers) / 2
    labels = np.column_stack([problem.labels, unknown])[:, order]
    lengths = np.column_stack([problem.lengths, problem.lengths.min(axis=1)])[:, order]
    return replace(problem, labels=labels, lengths=lengths, follows=follows, returns=np.zeros(k))


def _repeated(problem: LabelledProblem) -> LabelledProblem:
    """Steps come back freely, and the procedure may start again after any of them."""
    follows = np.minimum(problem.follows, problem.follows[-1] + 2 * ORDER)
    return replace(problem, follows=follows, returns=np.zeros_like(problem.returns))


def trimmed(chances: Floats, chapter: Interval, pick: int) -> Interval:
    """The part of a chapter around its pick that shows its step rather than idle time."""
    idle = chances[chapter.first : chapter.end, -1]
    odds = np.log(chances[chapter.first : chapter.end, chapter.label] + LEAST_CHANCE)
    sums = np.append(0, np.cumsum(odds - np.log(idle + LEAST_CHANCE)))
    inside = pick - chapter.first + 1
    first, end = sums[:inside].argmin(), inside + sums[inside:].argmax()
    return Interval(chapter.label, chapter.first + int(first), chapter.first + int(end))
