"""Where each marked step starts and ends: as the person said, or else as the features suggest.

A recording is a chain: idle time, a step that holds the first mark, idle time (often none), a step
that holds the second mark, and so on. Forward-backward sums over all such chains. Four things speak
for a step's stretch:

- The recording changes where it starts and where it ends.
- It is about as long as that step usually is.
- It holds what the other recordings show at their marks of that step. Marks fall all over a step,
  so together they outline it, and tell it from idle time.
- In the second round: a classifier, fitted on the other recordings, finds that step in it.

Each is a likelihood ratio, so the chains' total also says how the marks were placed, and whether
the steps fill only a small part of the time.

A step that the person forgot would be taught as its neighbours. It seems forgotten where the other
recordings have it between the same two steps, and its look shows there, and then it gets a mark. On
training recordings that finds half of those left out, with 1% of false marks.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np
from scipy.ndimage import uniform_filter1d

from supfl_core.base.arrays import Bools, Floats, Ints, Names
from supfl_core.base.video import Video
from supfl_core.methods.decoding import Habits
from supfl_core.methods.supfl_time.network import discriminant_chances, sides

# One set for all tasks, chosen on training recordings. Reaches are shares of a typical step.
CHANGE, CHANGE_REACH = 1.5, 0.2
LIKENESS, CONTEXT_REACH = 2.0, 0.5
UNLIKE = 0.15  # The chance that another recording's mark looks like nothing in this step.
OTHER_MARKS, OTHER_MARKS_WORTH = 8, 5.0
CLASSIFIER = 2.0  # Independent samples in a step: its segments mostly repeat each other.
LENGTH_SPREAD = 0.55  # Of a step's log-length.
# The chance of idle time at a recording's ends, and between two steps: if it is rare, or usual.
AT_ENDS, RARE, USUAL = 0.7, 0.03, 0.6
PAUSE_LENGTH = 0.5
SPARSE = (3, 9)  # How many times as long as a step the time from mark to mark may be as well.
SPARSE_BIAS = 0.6  # Nats for each mark that this must earn.
CLEARLY = 0.01  # The share of the features' scatter that pauses must explain.
# Where in their steps a person puts the marks, as a density on each third: anywhere, late or in the
# middle. The last two must earn this many nats for each mark, since some boundaries suit any.
PLACINGS, PLACING_BIAS = np.array([[1, 1, 1], [0.1, 0.2, 2.7], [0.15, 2.7, 0.15]]), (0, 0.3, 0.75)
FORGOTTEN = 0.5  # Nats that a mark must earn to be added.
_SAID = 30.0  # Nats, for going along with what the person said.


@dataclass(frozen=True, eq=False)
class Outline:
    """Where the k marked steps of one recording lie, in n cells of time.

    Attributes:
        membership: (k, n) the chance that a cell lies in each mark's step. The rest is idle time.
        steps: (k,) the number of each mark's step in the task.
    """

    membership: Floats
    steps: Ints

    @property
    def owners(self) -> Ints:
        """(n,) the likeliest mark of each cell, or -1 for idle time."""
        return np.vstack([1 - self.membership.sum(axis=0), self.membership]).argmax(axis=0) - 1

    @property
    def labels(self) -> Ints:
        """(n,) the likeliest step of each cell, or -1 for idle time."""
        return np.append(self.steps, -1)[self.owners]

    def chances(self, n_steps: int) -> Floats:
        """(n, n_steps + 1) the chance of each step, and last of idle time."""
        shown = self.membership.T @ np.eye(n_steps, dtype=np.float32)[self.steps]
        return np.column_stack([shown, (1 - self.membership.sum(axis=0)).clip(min=0)])


@dataclass(frozen=True, eq=False)
class Marked(Outline):
    """An outline, with what the person said of the recording.

    Attributes:
        marks: (k,) the cell of each mark, rising.
        names: (k,) of each mark; empty where it has none.
        spans: (k, 2) where each mark's step starts and ends, in cells; NaN if nobody said.
        idle: (n,) the cells that are known to lie in no step.
        boundaries: The edges between cells at which some step is known to start or end.
    """

    marks: Ints
    names: Names
    spans: Floats
    idle: Bools
    boundaries: Ints

    @classmethod
    def of(cls, video: Video, stride: int, reach: float = np.inf) -> Self:
        """In cells of `stride` segments, without a look at the features, and all of one step.

        A step whose ends nobody gave takes the cells that are nearest to its mark, up to `reach`.
        Of loose marks that share a cell, the first counts.
        """
        edges = np.append(video.edges[:-1:stride], video.duration)
        n, given = len(edges) - 1, video.marked_steps

        def in_cells(seconds: object) -> Floats:
            return np.interp(np.asarray(seconds, float), edges, np.arange(n + 1))

        spans = in_cells([(step.start, step.end) for _, step in given]).reshape(-1, 2)
        marks = in_cells([mark.time for mark, _ in given]).astype(np.int64).clip(max=n - 1)
        names = np.array([mark.name for mark, _ in given], object)
        if np.isnan(spans).any():
            marks, kept = np.unique(marks, return_index=True)
            names, spans = names[kept], spans[kept]
        idle = np.zeros(n, bool)
        for first, end in np.rint(in_cells(video.idle)).astype(int).reshape(-1, 2):
            idle[first:end] = True
        boundaries = np.rint(in_cells(video.boundaries)).astype(np.int64)

        middles = marks + 0.5
        cuts = np.array([0, *(middles[:-1] + middles[1:]) / 2, n])
        near = np.maximum(cuts[:-1], middles - reach), np.minimum(cuts[1:], middles + reach)
        starts, ends = np.where(np.isnan(spans.T), near, spans.T)[..., None]
        shares = (np.minimum(ends, np.arange(n) + 1) - np.maximum(starts, np.arange(n))).clip(0, 1)
        membership = np.asarray(shares / shares.sum(axis=0).clip(min=1), np.float32)
        return cls(membership, np.zeros_like(marks), marks, names, spans, idle, boundaries)

    @property
    def is_exact(self) -> bool:
        return not np.isnan(self.spans).any()


class Pauses(NamedTuple):
    """The chance of idle time between two steps, and its usual length in cells."""

    chance: float
    length: float


class _Belief(NamedTuple):
    """The last round's lengths of the steps, and (n, K) their log-odds against idle time."""

    length: float
    log_lengths: Floats
    log_odds: Sequence[Floats] = ()


def align(
    points: Sequence[Floats], marked: list[Marked], has_idle: bool | None
) -> tuple[list[Marked], bool]:
    """Outline the loosely marked steps by the features, and add those that were forgotten.

    Args:
        points: (n, d) features of each recording.
        marked: What was said of each. Some mark is loose.
        has_idle: Whether there are pauses between the steps, if the person said.

    Returns:
        The recordings, and whether their marks fit pauses between the steps about as well as none.
    """
    # A recording's mean holds its light and its person, but also what it shows.
    task = _Task([x - x.mean(axis=0) / 2 for x in points], marked)
    aligned, unclear = task.aligned(has_idle)
    completed = task.with_forgotten(task.belief(aligned))
    if sum(len(own.marks) for own in completed) > sum(len(own.marks) for own in marked):
        return _Task(task.points, completed).aligned(has_idle)
    return aligned, unclear


def typical_gap(marks: Sequence[Ints], otherwise: float) -> float:
    """From one mark to the next. With a single mark in each recording, it is `otherwise`."""
    gaps = np.concatenate([np.diff(own) for own in marks])
    return max(float(np.median(gaps)), 1.0) if len(gaps) else otherwise


def sizes(outlines: Sequence[Outline]) -> Floats:
    """The length of each marked step of these recordings, in cells."""
    return np.concatenate([own.membership.sum(axis=1) for own in outlines])


class _Task:
    """The recordings, each of which is aligned by what the others show."""

    def __init__(self, points: Sequence[Floats], marked: Sequence[Marked]) -> None:
        self.points, self.marked = points, marked
        self.steps = np.concatenate([own.steps for own in marked])
        self.n_steps = int(self.steps.max()) + 1

    def aligned(self, has_idle: bool | None) -> tuple[list[Marked], bool]:
        """Find how the marks were placed and how much time is idle, and align by that."""

        def neutral(length: float) -> _Belief:
            return _Belief(length, np.full(self.n_steps, np.log(length) - 0.1))

        gap = typical_gap([own.marks for own in self.marked], len(self.points[0]))
        dense = self.chains(neutral(gap), PLACINGS)
        rare, usual = (Pauses(chance, PAUSE_LENGTH * gap) for chance in (RARE, USUAL))
        merits = [_evidence(dense, rare, i) - bias for i, bias in enumerate(PLACING_BIAS)]
        placing = int(np.argmax(merits))
        if has_idle is False:
            return self.settled(dense, rare._replace(chance=1e-9), placing), False

        sparse = None
        for scale in (scale for scale in SPARSE if gap / scale >= 3):
            chains = self.chains(neutral(gap / scale), PLACINGS[:1])
            pauses = Pauses(USUAL, gap - gap / scale)
            if (merit := _evidence(chains, pauses, 0) - SPARSE_BIAS) > max(merits):
                sparse, merits = (chains, pauses, 0), [merit]
        if sparse or has_idle:
            return self.settled(*sparse or (dense, usual, placing)), False

        # Real pauses have a look of their own. False ones are a mixture of the steps' ends.
        touching, pausing = (self.settled(dense, pauses, placing) for pauses in (rare, usual))
        gain = 1 - self.scatter(pausing) / (self.scatter(touching) + 1e-9)
        unclear = abs(gain) < CLEARLY and sizes(pausing).mean() < 0.9 * sizes(touching).mean()
        return pausing if gain > CLEARLY else touching, bool(unclear)

    def chains(self, belief: _Belief, placings: Floats) -> dict[int, "_Chain"]:
        """Of the recordings that have loose marks, by their place."""
        looks = [_directions(_in_context(x, belief.length)) for x in self.points]
        at_marks = np.concatenate([x[m.marks] for x, m in zip(looks, self.marked, strict=True)])
        recording = np.repeat(np.arange(len(looks)), [len(own.marks) for own in self.marked])
        chains = {}
        for i, marked in enumerate(self.marked):
            if not marked.is_exact:
                others = np.where(recording == i, -1, self.steps)
                likeness = np.exp(LIKENESS * _standard(looks[i] @ at_marks.T))
                odds = belief.log_odds[i] if belief.log_odds else None
                chains[i] = _Chain(marked, self.points[i], belief, odds, likeness, others, placings)
        return chains

    def settled(self, chains: dict[int, "_Chain"], pauses: Pauses, placing: int) -> list[Marked]:
        """Align, learn from all recordings what the steps are like, and align again."""

        def outlined(chains: dict[int, _Chain], placing: int) -> list[Marked]:
            return [
                replace(own, membership=chains[i].membership(pauses, placing))
                if i in chains
                else own
                for i, own in enumerate(self.marked)
            ]

        return outlined(self.chains(self.belief(outlined(chains, placing)), PLACINGS[[placing]]), 0)

    def scatter(self, outlines: Sequence[Outline]) -> float:
        """How far the cells lie from the mean of their step, or of idle time."""
        rows = np.concatenate([x - x.mean(axis=0) for x in self.points])
        shown = np.concatenate([own.chances(self.n_steps) for own in outlines])
        shown = shown == shown.max(axis=1, keepdims=True)
        explained = np.square(shown.T @ rows).sum(axis=1) / (shown.sum(axis=0) + 1e-6)
        return float(np.square(rows).sum() - explained.sum())

    def belief(self, outlines: Sequence[Outline]) -> _Belief:
        """Each step's usual length, and a linear discriminant for each recording from the others.

        The discriminant cannot learn a wrong boundary by heart, which the network would.
        """
        length, logs = max(float(sizes(outlines).mean()), 2), np.log(sizes(outlines).clip(min=0.5))
        log_lengths = (np.bincount(self.steps, logs) + logs.mean()) / (np.bincount(self.steps) + 1)
        points = [_in_context(x, length) for x in self.points]
        shown, odds = [own.chances(self.n_steps) for own in outlines], []
        for chances, seen in discriminant_chances(points, shown):
            # Idle time has no one appearance, so it never becomes very unlikely.
            chances[:, -1] = (chances[:, -1] + 1 / chances.shape[1]) / 2
            logs = np.log(chances + 0.02)
            odds.append((logs[:, :-1] - logs[:, -1:]) * seen[:-1])
        return _Belief(length, log_lengths, odds)

    def with_forgotten(self, belief: _Belief) -> list[Marked]:
        """The recordings, with the marks that seem forgotten. They must be aligned again."""
        names = np.full(self.n_steps, "", object)
        names[self.steps] = np.concatenate([own.names for own in self.marked])
        completed = list(self.marked)
        for i, own in enumerate(self.marked):
            others = [other.steps for other in self.marked if other is not own]
            if others and not own.is_exact:
                habits = Habits.fit(others, [np.ones(len(run)) for run in others], self.n_steps)
                found = _forgotten(own, belief.log_odds[i], np.exp(belief.log_lengths), habits)
                cells, steps = np.array(list(found), np.int64).reshape(-1, 2).T
                at = np.searchsorted(own.marks, cells)
                completed[i] = replace(
                    own,
                    steps=np.insert(own.steps, at, steps),
                    marks=np.insert(own.marks, at, cells),
                    names=np.insert(own.names, at, names[steps]),
                    spans=np.insert(own.spans, at, np.nan, axis=0),
                )
        return completed


class _Chain:
    """One recording's links. Step i starts at one of `cuts[i]` and ends at one of `cuts[i + 1]`.

    `likeness` is (n, m): how much each cell looks like each of the task's marks. `others` (m,) has
    those marks' steps, with -1 for this recording's own.
    """

    def __init__(
        self,
        marked: Marked,
        points: Floats,
        belief: _Belief,
        log_odds: Floats | None,
        likeness: Floats,
        others: Ints,
        placings: Floats,
    ) -> None:
        self._n, self._length = n, length = len(points), belief.length
        self._cuts = [np.arange(a + 1, b + 1) for a, b in pairwise([-1, *marked.marks, n])]
        self._reach = max(round(CHANGE_REACH * length), 1)
        before, after = sides(points, self._reach)
        change = np.exp(CHANGE * _standard(np.log(np.linalg.norm(after - before, axis=1) + 1e-3)))
        # Held against the changes around it, or a busy stretch would be cut into many parts.
        around = uniform_filter1d(change, max(round(2 * length), 3), output=float)
        self._change = np.pad(np.log(change / around.clip(min=1e-9))[1:], 1)
        self._said = _SAID * np.isin(np.arange(n + 1), marked.boundaries)
        self.steps = []
        for i, (mark, step) in enumerate(zip(marked.marks, marked.steps, strict=True)):
            start, end = self._cuts[i][:, None], self._cuts[i + 1]
            first, size = start[0, 0], end - start
            near = slice(first, end[-1])
            support = -_SAID * marked.idle[near]
            if log_odds is not None:
                support += CLASSIFIER / length * log_odds[near, step]
            sums = np.append(0, support.cumsum())
            link = _log_normal(size, belief.log_lengths[step], LENGTH_SPREAD)
            link += sums[end - first] - sums[start - first] + self._change[end] + self._said[end]
            if not np.isnan(span := marked.spans[i]).any():
                link -= _SAID * (abs(start - span[0]) + abs(end - span[1]))
            same = np.flatnonzero(others == step)
            same = same[:: -(-len(same) // OTHER_MARKS) or 1]
            self.steps.append(
                link
                + _holding(mark - first, likeness[near][:, same], start - first, size, placings)
            )

    def forward(self, pauses: Pauses, placing: int) -> tuple[list[Floats], list[Floats]]:
        """The log-probability of each cut given all before it, and the links between the cuts."""
        cuts, links = self._cuts, []
        at_ends = AT_ENDS, max(pauses.length, self._length), 1.5
        for i, step in enumerate(self.steps):
            pause = (*pauses, 0.8) if i else at_ends
            links += [self._idle(cuts[i] if i else cuts[0][:1], cuts[i], *pause), step[placing]]
        links.append(self._idle(cuts[-1], cuts[-1][-1:], *at_ends))
        forward: list[Floats] = [np.zeros(1)]
        for link in links:
            forward.append(_log_sum(forward[-1][:, None] + link, 0))
        return forward, links

    def membership(self, pauses: Pauses, placing: int) -> Floats:
        forward, links = self.forward(pauses, placing)
        backward: Floats = np.zeros(1)
        changes = np.zeros((len(self.steps), self._n + 1), np.float32)
        for place in range(len(links) - 1, 0, -1):
            backward = _log_sum(links[place] + backward, 1)
            step, is_end = divmod(place - 1, 2)
            chances = np.exp(forward[place] + backward - forward[-1][0])
            changes[step, self._cuts[step + is_end]] = -chances if is_end else chances
        return np.asarray(changes.cumsum(axis=1)[:, :-1].clip(0, 1))

    def _idle(
        self, starts: Ints, ends: Ints, chance: float, length: float, spread: float
    ) -> Floats:
        size = ends - starts[:, None]
        lengths = np.log(chance) + _log_normal(
            np.arange(size.max() + 1).clip(min=1), np.log(length), spread
        )
        # The two ends of a short pause would otherwise both be paid for one change.
        some = lengths[size.clip(min=0)] + self._change[ends] * (size / self._reach).clip(max=1)
        return np.where(size > 0, some + self._said[ends], np.where(size, -1e9, np.log(1 - chance)))


def _forgotten(
    marked: Marked, log_odds: Floats, lengths: Floats, habits: Habits
) -> Iterator[tuple[int, int]]:
    """The cell and the step of at most one new mark between each two."""
    (n, k), widths = log_odds.shape, lengths.round().clip(min=1).astype(int)
    shown = np.column_stack(list(map(uniform_filter1d, log_odds.T, widths)))
    follows = np.pad(habits.follows, ((0, 0), (0, 1)), constant_values=-np.log(k))
    returns = habits.returns * np.isin(np.arange(k), marked.steps)
    starts, ends = marked.spans.T
    for (first, end), pair in zip(
        pairwise([-1, *marked.marks, n]), pairwise([-1, *marked.steps, -1]), strict=True
    ):
        (before, after), cells = pair, np.arange(first + 1, end)
        rivals = shown[cells][:, [step for step in pair if step >= 0]].max(axis=1, initial=0)
        order = follows[before, :-1] + follows[:-1, after] - follows[before, after]
        merits = shown[cells] - rivals[:, None] + order + returns
        taken = marked.idle[cells] | ((starts <= cells[:, None]) & (cells[:, None] < ends)).any(1)
        room = np.minimum(cells - first, end - cells)[:, None] >= lengths / 2
        merits[~room | taken[:, None] | np.isin(np.arange(k), pair)] = -np.inf
        if merits.max(initial=-np.inf) > FORGOTTEN:
            row, step = np.unravel_index(merits.argmax(), merits.shape)
            yield int(cells[row]), int(step)


def _evidence(chains: dict[int, _Chain], pauses: Pauses, placing: int) -> float:
    """The log-probability for each mark. A few recordings are enough to choose by."""
    sample = list(chains.values())[:8]
    total = sum(chain.forward(pauses, placing)[0][-1][0] for chain in sample)
    return float(total / sum(len(chain.steps) for chain in sample))


def _holding(mark: int, likeness: Floats, start: Ints, size: Ints, placings: Floats) -> Floats:
    """For each of `placings`, the log-chance that each stretch gave this mark and the other ones.

    `likeness` is (cells, m), and `start` and `size` count from its first cell.
    """
    own = np.log(placings[:, (3 * (mark + 0.5 - start) / size).astype(int)] / size)
    sums = np.pad((likeness / likeness.mean(axis=0)).cumsum(axis=0), ((1, 0), (0, 0)))
    thirds = np.diff(
        sums[np.rint(start + size * np.arange(4)[:, None, None] / 3).astype(int)], axis=0
    )
    means = np.tensordot(placings.astype(np.float32), thirds, 1) / size[..., None].astype(
        np.float32
    )
    worth = min(OTHER_MARKS_WORTH / max(likeness.shape[1], 1), 1)
    return np.asarray(own + worth * np.log(UNLIKE + (1 - UNLIKE) * means).sum(axis=-1))


def _in_context(points: Floats, length: float) -> Floats:
    """Each cell beside what comes just before it and just after it."""
    reach = max(round(CONTEXT_REACH * length), 1)
    before, after = sides(points, reach)
    smooth = uniform_filter1d(points, 2 * (reach // 6) + 1, axis=0, mode="nearest")
    return np.hstack([smooth, before, np.vstack([after[1:], after[-1:]])])


def _directions(points: Floats) -> Floats:
    return np.asarray(points / (np.linalg.norm(points, axis=1, keepdims=True) + 1e-6))


def _standard(values: Floats) -> Floats:
    """Each column at mean 0 and variance 1, within bounds that keep its exponential finite."""
    return np.asarray(((values - values.mean(axis=0)) / (values.std(axis=0) + 1e-6)).clip(-8, 8))


def _log_normal(size: Ints, log_mean: float, spread: float) -> Floats:
    surprise = (np.log(size) - log_mean) / spread
    return np.asarray(-(surprise**2) / 2 - np.log(size * spread * np.sqrt(2 * np.pi)))


def _log_sum(logs: Floats, axis: int) -> Floats:
    """SciPy's `logsumexp` takes ten times as long on tables this small."""
    peak = logs.max(axis=axis, keepdims=True)
    return np.asarray(peak.squeeze(axis) + np.log(np.exp(logs - peak).sum(axis=axis)))
