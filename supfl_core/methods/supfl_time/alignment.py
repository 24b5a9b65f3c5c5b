"""Where each marked step starts and ends, inferred from the marks and the features.

A video is a chain: idle time, a step that holds the first mark, idle time (often none), a step
that holds the second mark, and so on. Each link is scored by how alike its segments are, by its
length, and by where in it the mark lies. Forward-backward sums over all such chains.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise, product

import numpy as np

from supfl_core.base.arrays import Bools, Floats, Ints
from supfl_core.selection import distances

EVIDENCE = 10.0  # Nats that the scatter of one typical step is worth.
# A scene that drifts is cut most cheaply into equal parts, whatever the steps are. So features
# count less where they would overrule the marks: in choosing the prior, and least where it
# `fixes_boundaries`.
REDUCED_EVIDENCE, LEAST_EVIDENCE = 5.0, 2.0
STATISTICS_WEIGHT = 3.0  # Independent samples in a step: its segments mostly repeat each other.
LENGTH_SPREAD = 0.7  # Of a step's log-length.
IDLE_AT_ENDS = (0.6, 0.5)  # Chance, and mean length in steps.
VIDEOS_FOR_PRIOR = 10
IN_IDLE_TIME = -20.0  # Nats, for a step's segment that the user marked as idle.


@dataclass(frozen=True)
class Prior:
    """How a task's marks were placed, and how much idle time lies between its steps."""

    spread: float | None
    """Of a mark around its step's middle, as a share of the step; None for anywhere in it."""
    idle_chance: float
    idle_length: float
    """In typical steps."""

    @property
    def idle_share(self) -> float:
        return self.idle_chance * self.idle_length

    @property
    def fixes_boundaries(self) -> bool:
        """Exact middles of steps that mostly touch leave little for the features to decide."""
        return self.spread == 0 and self.idle_chance < MUCH[0]


RARE, SOME, MUCH = (0.05, 0.25), (0.25, 0.25), (0.5, 0.6)
ALWAYS = (0.9, 0.3)  # One video cannot tell this from no idle time at all. See `misfit`.
# Marks that may lie anywhere cannot tell much idle time from steps with several phases.
PRIORS = (
    *(Prior(spread, *idle) for spread, idle in product((0.0, 0.12), (RARE, SOME, MUCH))),
    Prior(None, *RARE),
    Prior(None, *SOME),
)


@dataclass(frozen=True, eq=False)
class StepStatistics:
    """What the task's other videos say about the step of each of k marks."""

    log_odds: Floats
    """(k, n) that a segment shows this step rather than idle time."""
    log_lengths: Floats
    """(k,) the mean log of its length in segments."""


@dataclass(frozen=True, eq=False)
class Alignment:
    """The chance that segment j lies in the step of mark i, as `membership` (k, n).

    What a column lacks to 1 is idle time. `evidence` is the log-probability of the chain.
    """

    membership: Floats
    evidence: float = 0.0

    @classmethod
    def of(cls, owners: Ints, k: int) -> "Alignment":
        """A certain alignment from each segment's mark, (n,), with -1 for idle time."""
        return cls((owners == np.arange(k)[:, None]).astype(np.float32))

    @property
    def idle(self) -> Floats:
        return np.asarray((1 - self.membership.sum(axis=0)).clip(min=0))

    def chances(self, steps: Ints, n_steps: int) -> Floats:
        """(n, n_steps + 1) the chance of each step, given each mark's, and last of idle time."""
        return np.column_stack([self.membership.T @ np.eye(n_steps)[steps], self.idle])

    @property
    def boundaries(self) -> Floats:
        """(n,) the chance that a step starts or ends just before each segment."""
        change = np.diff(self.membership, axis=1, prepend=self.membership[:, :1])
        return np.maximum(change.clip(min=0).sum(axis=0), -change.clip(max=0).sum(axis=0))


class Chain:
    """One video's features (n, d) and sorted marks, where a typical step is `length` segments.

    `idle` (n,) marks the segments that are known to lie in no step.
    """

    def __init__(
        self, features: Floats, marks: Ints, length: float, idle: Bools | None = None
    ) -> None:
        self._marks, self._length, self._n = marks, length, len(features)
        self._barred = 0 if idle is None else IN_IDLE_TIME * np.append(0, idle.cumsum())
        lag = min(max(round(length / 2), 1), self._n - 1)
        typical = np.linalg.norm(features[lag:] - features[: self._n - lag], axis=1).mean() or 1.0
        # Step i starts at one of cuts[i] and ends at one of cuts[i + 1].
        self._cuts = cuts = [np.arange(a + 1, b + 1) for a, b in pairwise([-1, *marks, self._n])]
        self._scatters = []
        for i, (starts, ends) in enumerate(pairwise(cuts)):
            # Only distances between neighbouring marks are needed, so memory stays linear.
            D = distances(features[starts[0] : ends[-1]]).astype(np.float64)
            sums = np.pad((D / typical / length).cumsum(axis=0).cumsum(axis=1), (1, 0))
            starts, ends = starts - starts[0], ends - starts[0]
            before = _scatter(sums, starts if i else starts[:1], starts)
            self._scatters += [before, _scatter(sums, starts, ends)]
        self._scatters.append(_scatter(sums, ends, ends[-1:]))

    def align(
        self, prior: Prior, statistics: StepStatistics | None = None, *, reduced: bool = False
    ) -> Alignment:
        worth = LEAST_EVIDENCE if prior.fixes_boundaries else EVIDENCE
        worth = REDUCED_EVIDENCE if reduced else worth
        links = self._links(prior, statistics or self._neutral_statistics(prior), worth)
        forward = [np.zeros(1)]
        for link in links:
            forward.append(np.logaddexp.reduce(forward[-1][:, None] + link, axis=0))
        evidence, backward = forward[-1][0], np.zeros(1)
        changes = np.zeros((len(self._marks), self._n + 1))
        for place in range(len(links) - 1, 0, -1):
            backward = np.logaddexp.reduce(links[place] + backward, axis=1)
            step, is_end = divmod(place - 1, 2)
            chances = np.exp(forward[place] + backward - evidence)
            changes[step, self._cuts[step + is_end]] = -chances if is_end else chances
        return Alignment(changes.cumsum(axis=1)[:, :-1].clip(0, 1), float(evidence))

    def _neutral_statistics(self, prior: Prior) -> StepStatistics:
        k, n = len(self._marks), self._n
        log_length = np.log(self._length * (1 - prior.idle_share)) - LENGTH_SPREAD**2 / 2
        return StepStatistics(np.zeros((k, n)), np.full(k, log_length))

    def _links(self, prior: Prior, statistics: StepStatistics, worth: float) -> list[Floats]:
        """Log-scores of each link of the chain, by its start (rows) and its end (columns)."""
        cuts, links = self._cuts, []
        support = np.pad(statistics.log_odds, ((0, 0), (1, 0))).cumsum(axis=1)
        support = support * STATISTICS_WEIGHT / self._length + self._barred
        for i, mark in enumerate(self._marks):
            before = cuts[i] if i else cuts[0][:1]
            idle = (prior.idle_chance, prior.idle_length) if i else IDLE_AT_ENDS
            links.append(self._idle(before[:, None], cuts[i], worth, *idle))
            start, end = cuts[i][:, None], cuts[i + 1]
            step = self._step(start, end, mark, prior, statistics.log_lengths[i])
            links.append(step + support[i, end] - support[i, start])
        links.append(self._idle(cuts[-1][:, None], cuts[-1][-1:], worth, *IDLE_AT_ENDS))
        return [link - worth * s for link, s in zip(links, self._scatters, strict=True)]

    def _step(self, start: Ints, end: Ints, mark: int, prior: Prior, log_length: float) -> Floats:
        size = end - start
        surprise = (np.log(size) - log_length) / LENGTH_SPREAD
        placing = 1 / size
        if prior.spread is not None:
            # Even an exact middle is rounded to a segment, and any mark may be a stray.
            width = np.hypot(0.45, prior.spread * size)
            offset = (mark + 0.25 - (start + end) / 2) / width
            placing = 0.99 * np.exp(-(offset**2) / 2) / (width * np.sqrt(2 * np.pi)) + 0.01 / size
        return np.asarray(np.log(placing / size) - surprise**2 / 2)

    def _idle(self, start: Ints, end: Ints, worth: float, chance: float, steps: float) -> Floats:
        size, mean = end - start, steps * self._length
        # Any extra cut lowers the scatter, so idle time has to save more than a cut does by luck.
        toll = 0.165 + 1 / self._length
        some = np.log(chance / mean) - size / mean - worth * toll
        return np.where(size > 0, some, np.where(size == 0, np.log(1 - chance), -np.inf))


def _scatter(sums: Floats, starts: Ints, ends: Ints) -> Floats:
    """The distances within each stretch over its size, from their sums along both axes."""
    start = starts[:, None]
    pairs = sums[start, start] + sums[ends, ends] - 2 * sums[start, ends]
    return np.asarray(pairs / np.maximum(ends - start, 1))


def likeliest_prior(features: Sequence[Floats], marks: Sequence[Ints], length: float) -> Prior:
    """The prior that explains the first few videos best."""
    evidence = np.zeros(len(PRIORS))
    for points, picks in zip(features[:VIDEOS_FOR_PRIOR], marks, strict=False):
        chain = Chain(points, picks, length)
        evidence += [chain.align(prior, reduced=True).evidence for prior in PRIORS]
    return PRIORS[int(evidence.argmax())]


def step_statistics(
    features: Sequence[Floats], steps: Sequence[Ints], alignments: Sequence[Alignment], prior: Prior
) -> list[StepStatistics]:
    """Pool the videos: each step's usual length, and a linear discriminant between the steps.

    The discriminant is too stiff to learn a wrong boundary by heart, which the network would.
    """
    numbers = np.concatenate(steps)
    n_steps = int(numbers.max()) + 1
    logs = np.log(np.concatenate([each.membership.sum(axis=1) for each in alignments]))
    log_lengths = (np.bincount(numbers, logs) + logs.mean()) / (np.bincount(numbers) + 1)

    centred = [points - points.mean(axis=0) / 2 for points in features]
    rows = np.concatenate(centred)
    shown = np.concatenate([a.chances(s, n_steps) for a, s in zip(alignments, steps, strict=True)])
    means = shown.T @ rows / (shown.sum(axis=0)[:, None] + 1e-6)
    residuals = rows - shown @ means
    scatter = residuals.T @ residuals / len(rows)
    shrunk = scatter + (np.diag(scatter).mean() / 2 + 1e-6) * np.eye(len(scatter))
    slopes = np.linalg.solve(shrunk, means.T)

    statistics = []
    for points, own in zip(centred, steps, strict=True):
        logits = points @ slopes - (means * slopes.T).sum(axis=1) / 2
        logs = (logits - np.logaddexp.reduce(logits, axis=1, keepdims=True)).clip(min=-4)
        # Idle time has no one appearance, so it stays at least as likely as it is common.
        idle = logs[:, -1].clip(min=np.log(prior.idle_share))
        statistics.append(StepStatistics(logs[:, own].T - idle, log_lengths[own]))
    return statistics


def misfit(
    features: Sequence[Floats], steps: Sequence[Ints], alignments: Sequence[Alignment]
) -> float:
    """How far segments lie from the mean of their step, or of idle time, over all videos.

    It tells whether idle time between all steps is real: then it has a look of its own, and
    otherwise it is a mixture of the steps' ends.
    """
    n_steps = int(np.concatenate(steps).max()) + 1
    rows = np.concatenate([points - points.mean(axis=0) for points in features])
    shown = np.concatenate([a.chances(s, n_steps) for a, s in zip(alignments, steps, strict=True)])
    shown = shown == shown.max(axis=1, keepdims=True)
    sums = shown.T @ rows
    explained = (np.square(sums).sum(axis=1) / (shown.sum(axis=0) + 1e-6)).sum()
    return float(np.square(rows).sum() - explained)
