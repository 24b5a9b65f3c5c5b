"""The one decoder: from what a method sees in a video to its steps, idle time and boundaries.

This states the problem that `selection.labelled` solves. λ is its price of a step, and k, pins,
forbidden segments, a least length and a known order are constraints on it. Costs are in nats, and
what is summed over segments is divided by a typical step's length, so that the frame rate does not
matter.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache, partial
from itertools import pairwise
from typing import Any, Self

import numpy as np

from supfl_core.base.arrays import Bools, Floats, Ints
from supfl_core.base.limits import MAX_SEGMENTS
from supfl_core.base.summary import FoundStep, NameKind, nearest_step, numbered
from supfl_core.methods.problems import Problem, problem_on
from supfl_core.scores.picks import runs
from supfl_core.selection import LamPath, Piece, Selection, distances
from supfl_core.selection.checks import as_constraints, as_k, as_number
from supfl_core.selection.labelled import Interval, LabelledProblem, Labelling, break_even
from supfl_core.selection.search import spread

LAM = 12.0
"""The usual price of a step."""
# The terms for order and length charge each step too, and alone would give too few. With this much
# paid back, prices from 0 up run from far too many steps down to one.
REBATE = 12.4

# One set for all tasks, chosen on training videos that were held out.
DISTANCES = 5.0
CHANCES = 5.0
BOUNDARIES = 0.25
LENGTHS = 0.75
ORDER = 0.7
GAP = -0.7
LEAST_CHANCE = 0.03

LENGTH_SPREAD = 0.5  # Of a step's log-length, until several occurrences show its own.
LONGEST = 7  # Typical steps in one interval. A longer step is several intervals in a row.
FINEST = 28  # Blocks in a typical step.
PATH_SOLVES = 48
# Nats. Idle time that is ruled out gives way to a person's cut, and that to a person's mark.
_NO_IDLE, _NEVER = 100.0, 1e6


@dataclass(frozen=True)
class Label:
    """One of the things that a model tells apart. Labels with one name are one step."""

    name: str
    naming: NameKind = "named"
    dropped: bool = False

    def found(self, place: int, span: Floats, confidence: float | None, pick: int) -> FoundStep:
        """An occurrence of it, from one time in `span` to the other. Its `place` counts from 1."""
        start, end = span.tolist()
        if self.dropped or self.naming == "unnamed":
            return FoundStep(numbered(place), start, end, None, int(pick), naming="unnamed")
        return FoundStep(self.name, start, end, confidence, int(pick), naming=self.naming)


UNNAMED = Label("", "unnamed")


def by_name(labels: Sequence[Label]) -> dict[str, int]:
    """For each step, by its name in lower case, the label that stands for all of that name."""
    return {label.name.casefold(): i for i, label in enumerate(labels) if not label.dropped}


def identities_of(labels: Sequence[Label]) -> Ints:
    """(K,) for each label the one that stands for it, or -1 if it was dropped."""
    kept = by_name(labels)
    return np.array([-1 if label.dropped else kept[label.name.casefold()] for label in labels])


@dataclass(frozen=True, eq=False)
class Evidence:
    """What a method sees in the n segments of one video, of a task with K steps.

    Attributes:
        length: Of a typical step, in segments.
        points: (n, e) the embedding, at a radius of about 1.
        opening: (n,) each segment's cost of being a representative, in the embedding's unit.
        chances: (n, K + 1) that a segment shows each step; the last column is idle time.
        boundary: (n,) the chance that a step starts or ends just before it.
        one_run: Whether the video shows the procedure once, so that a step rarely comes back.
        idle: Whether there may be idle time. If not, every segment lies in a step.
        least_chance: Is added to each of `chances`, so that no segment rules a step out.
        finest: Segments are joined into blocks, of which a typical step has at most so many.
    """

    length: float
    points: Floats
    opening: Floats
    chances: Floats
    boundary: Floats
    one_run: bool = True
    idle: bool = True
    least_chance: float = LEAST_CHANCE
    finest: float = FINEST

    def at(self, places: Floats | Ints, finer: float = 1) -> Self:
        """The same for segments that lie at these places among ours, `finer` times as densely."""
        rows: dict[str, Any] = {
            name: interpolated(values, places).astype(values.dtype, copy=False)
            for name, values in vars(self).items()
            if isinstance(values, np.ndarray)
        }
        rows |= {"opening": rows["opening"] * finer, "boundary": rows["boundary"] / finer}
        return replace(self, length=self.length * finer, **rows)


@dataclass(frozen=True, eq=False)
class Habits:
    """How the recordings of a task go through its K steps: in what order, and how long each takes.

    Attributes:
        follows: (K + 1, K) the log-chance of each step after each other; the last row is the start.
        returns: (K,) the log-chance that a step which has been left comes again.
        log_lengths: (K,) the mean of each step's log-length, in typical steps.
        log_spreads: (K,) its standard deviation.
        pauses: (K,) what it costs that idle time parts each step from the next.
        ends: (K,) what it costs that each step is the last.
    """

    follows: Floats
    returns: Floats
    log_lengths: Floats
    log_spreads: Floats
    pauses: Floats
    ends: Floats | float = 0.0

    @classmethod
    def fit(
        cls,
        runs: Sequence[Ints],
        lengths: Sequence[Floats],
        n_steps: int,
        pauses: Sequence[Floats] | None = None,
    ) -> Self:
        """Each estimate is drawn towards that of all steps, as a few videos say little about one.

        Args:
            runs: For each video, its steps in order of time.
            lengths: For each video, how long those take, in typical steps.
            n_steps: K.
            pauses: For each video, whether it paused after each step but the last, as 1 or 0.
        """
        follows = np.full((n_steps + 1, n_steps), 2 / n_steps)
        for run in runs:
            for before, after in pairwise([n_steps, *run]):
                follows[before, after] += 1
        uses = np.array([np.bincount(run, minlength=n_steps) for run in runs])
        repeats, counts = (uses - 1).clip(min=0).sum(axis=0), uses.sum(axis=0)
        usual = (repeats.sum() + 0.5) / (counts.sum() + 1)
        steps, logs = np.concatenate(runs), np.log(np.concatenate(lengths))
        means = (np.bincount(steps, logs, n_steps) + logs.mean() / 2) / (counts + 0.5)
        squares = np.bincount(steps, (logs - means[steps]) ** 2, n_steps)
        dearness = np.zeros(n_steps)
        if pauses is not None:
            before, paused = np.concatenate([run[:-1] for run in runs]), np.concatenate(pauses)
            often = (paused.sum() + 0.1) / (len(paused) + 1)
            chance = (np.bincount(before, paused, n_steps) + 3 * often) / (
                np.bincount(before, minlength=n_steps) + 3
            )
            dearness = ORDER * np.log((1 - chance) / chance).clip(min=0)
        return cls(
            np.log(follows / follows.sum(axis=1, keepdims=True)),
            np.log((repeats + 3 * usual) / (counts + 3)),
            means,
            np.sqrt((squares + 5 * LENGTH_SPREAD**2) / (counts + 4)),
            dearness,
        )

    def with_more_steps(self, count: int, log_chance: float) -> "Habits":
        """New steps are like the average one, but for their `log_chance` after any other."""
        follows = np.insert(self.follows, [-1] * count, self.follows.mean(axis=0), axis=0)
        rest = self.returns, self.log_lengths, self.log_spreads, self.pauses, self.ends
        return Habits(
            np.pad(follows, ((0, 0), (0, count)), constant_values=log_chance),
            *(np.pad(values, (0, count), "mean") for values in np.broadcast_arrays(*rest)),
        )

    def without_pauses(self) -> Self:
        """The same, with idle time only before the first step and after the last."""
        return replace(self, pauses=np.full(len(self.pauses), _NO_IDLE))

    def usual_order(self) -> list[int]:
        """The steps from the start, each time the likeliest that has not come yet."""
        waiting, order = list(range(len(self.returns))), [-1]
        while waiting:
            order.append(waiting.pop(int(self.follows[order[-1], waiting].argmax())))
        return order[1:]

    def log_pace(self, steps: Sequence[Interval], length: float) -> float:
        """How much longer than usual these steps take, as a logarithm; `length` is the typical."""
        labels, firsts, ends = np.transpose(steps)
        usual = length * np.exp(self.log_lengths + self.log_spreads**2 / 2)
        # A slow step may have been found as several of the usual length.
        visits = labels[np.diff(labels, prepend=-1) != 0]
        return float(np.log((ends - firsts).sum() / usual[visits].sum()))


@dataclass(frozen=True, eq=False)
class StepSelection(Selection):
    """A selection with the step of each pick. A label of -1 is a step that the model never saw."""

    steps: Sequence[Interval] = field(default=(), repr=False)


@dataclass(frozen=True, eq=False)
class StepPiece(Piece):
    """A piece of the λ path with the step of each pick."""

    steps: Sequence[Interval] = field(default=(), repr=False)


class StepProblem(Problem):
    """One video's labelled programme. `D` and `opening` are its terms from eq. (1).

    Args:
        evidence: What the method sees in the video.
        habits: The order and the lengths of the task's steps.
        labels: What those are called. By default each is a step of its own.
        order: Labels that are known to come in this order, once each, with -1 for a step that the
            model does not know. It holds when exactly that many are asked for.
        allowed: (n, K + 1) the labels that a person has left open to each segment, and idle time.
        breaks: Segments just before which, by a person's word, a step starts or ends.
    """

    def __init__(
        self,
        evidence: Evidence,
        habits: Habits,
        labels: Sequence[Label] = (),
        order: Sequence[int] = (),
        allowed: Bools | bool = True,
        breaks: Sequence[int] = (),
    ) -> None:
        super().__init__(partial(distances, evidence.points), "intervals", evidence.opening)
        self.evidence, self.habits, self.labels = evidence, habits, labels
        self.identities = identities_of(labels) if labels else np.arange(len(habits.returns))
        self.allowed, self.breaks = np.broadcast_to(allowed, evidence.chances.shape), breaks
        # Explore solves again and again under the same constraints.
        self._order, self._programme = tuple(order), lru_cache(maxsize=2)(partial(_Programme, self))

    def steps(self) -> list[Interval]:
        """The steps at the usual price, without their representatives."""
        programme = self._under()
        return programme.in_segments(programme.problem.solve(LAM))

    def solve(
        self, k: int | None = None, lam: float | None = None, **options: Any
    ) -> StepSelection:
        """Of `select`'s further keywords, this takes `pinned`, `forbidden`, `min_size`, `sizes`."""
        options.pop("start", None)
        programme, price = self._under(k, **options), LAM if lam is None else as_number(lam, "lam")
        steps = programme.reported(found := programme.problem.solve(price))
        if k is not None and len(steps) != k:
            steps = programme.in_segments(found := programme.without_dropped.solve_for(k, price))
        cost = found.cost + (0 if k else price * len(steps))
        return StepSelection(
            *programme.picks(steps),
            cost=cost,
            relaxed_cost=cost,
            lower_bound=-np.inf,  # Past five steps that return, the programme proves nothing.
            integral=True,
            lam=max(found.lam, 0.0),
            gap=np.inf,
            converged=False,
            iterations=0,
            solver="intervals",
            steps=steps,
        )

    def path(self, max_k: int, **constraints: Any) -> LamPath:
        programme = self._under(**constraints)
        answers = programme.problem.along(LAM, max_k, PATH_SOLVES)
        # An answer holds at the price that gave it, and from there to where the next takes over.
        inner = [np.clip(break_even(a, b), b.lam, a.lam) for a, b in pairwise(answers)] or [LAM]
        low = min(inner[-1] / 1.25, answers[-1].lam or np.inf)
        limits = [max(1.25 * inner[0], 2 * LAM), *inner[: len(answers) - 1], low]
        limits = np.minimum.accumulate(limits).clip(min=LAM / 100).tolist()
        pieces = []
        for answer, (high, low) in zip(answers, pairwise(limits), strict=True):
            if low < high:
                steps = programme.reported(answer)
                pieces.append(StepPiece(low, high, *programme.picks(steps), answer.cost, steps))
        return LamPath(tuple(pieces))

    def _under(
        self,
        k: int | None = None,
        pinned: Iterable[int] = (),
        forbidden: Iterable[int] = (),
        min_size: float = 0,
        sizes: Floats | None = None,
    ) -> "_Programme":
        n = len(self.evidence.points)
        _, is_pinned, allowed = as_constraints(n, None, pinned, forbidden)
        pins, barred = np.flatnonzero(is_pinned), np.flatnonzero(~allowed)
        k = None if k is None else as_k(k, is_pinned, allowed)
        least = max(int(np.ceil(min_size / (1 if sizes is None else np.median(sizes)) - 1e-6)), 1)
        block = int(np.ceil(self.evidence.length / self.evidence.finest))
        if n > MAX_SEGMENTS:
            # The table has a column for each size of a step, up to twice the least.
            block = max(block, least // (2 * FINEST))
        # Blocks shrink only to leave room for k steps, so that k and its λ give the same ones.
        block = max(min(block, n // 4, (n - len(barred)) // k - least + 1 if k else n), 1)
        order = self._order if k == len(self._order) else ()
        return self._programme(block, least, tuple(pins.tolist()), tuple(barred.tolist()), order)


class _Programme:
    """A `StepProblem` under constraints, on cells that all count as a block of so many segments.

    The last block takes in the segments left over. Blocks are cut again at pins, and wherever what
    a person said changes. `least` is a step's least number of segments.
    """

    def __init__(
        self,
        source: StepProblem,
        block: int,
        least: int,
        pinned: Sequence[int],
        forbidden: Sequence[int],
        order: Sequence[int],
    ) -> None:
        self._source, self._pinned, self._forbidden, self._order = source, pinned, forbidden, order
        self._representative = lru_cache(maxsize=4096)(self._cheapest_in)  # Most steps stay.
        seen, habits, end = source.evidence, source.habits, len(source.allowed)
        changes = np.flatnonzero(np.diff(source.allowed, axis=0).any(axis=1)) + 1
        edges = [*range(0, end // block * block, block), end, *changes, *source.breaks, *pinned]
        self._cells = cells = np.unique(edges)
        n, length = len(cells) - 1, seen.length / block

        def blocks(values: Floats) -> Floats:
            sums = np.add.reduceat(values.reshape(len(values), -1), cells[:-1])
            return np.asarray(sums / np.diff(cells).astype(np.float32)[:, None])

        points = blocks(seen.points) * np.float32(DISTANCES / length)
        surprise = -CHANCES / length * np.log(blocks(seen.chances) + seen.least_chance)
        # An outlier pays about as much as a segment of a step pays in distance.
        lag = min(max(round(length / 5), 1), n - 1)
        price = np.median(np.linalg.norm(points[lag:] - points[: n - lag], axis=1))
        outliers = surprise[:, -1] + price if seen.idle else _NO_IDLE / length
        cuts = cut_costs(block * blocks(seen.boundary)[1:, 0])
        opening = blocks(seen.opening)[:, 0] * DISTANCES / seen.length
        barred = blocks(np.isin(np.arange(len(seen.points)), forbidden) * 1.0)[:, 0] == 1

        shortest = min(-(-least // block), n)
        usual = np.exp(habits.log_lengths.max()) * length
        sizes = np.arange(min(max(int(max(LONGEST * length, 2 * usual)), 2 * shortest), n) + 1)
        logs = np.log(sizes.clip(min=1) / length)[:, None]
        lengths = LENGTHS * ((logs - habits.log_lengths) / habits.log_spreads) ** 2 / 2
        lengths[:shortest] = np.inf
        follows = np.pad(-ORDER * habits.follows - REBATE, ((0, 0), (0, 1)))
        follows[:-1, -1], follows[-1, -1] = habits.ends, np.inf
        allowed = source.allowed[cells[:-1]]
        problem = LabelledProblem(
            points=points,
            opening=np.where(barred, np.inf, opening),
            labels=np.where(allowed[:, :-1], surprise[:, :-1], _NEVER),
            outliers=np.where(allowed[:, -1], outliers, _NEVER),
            cuts=np.pad(cuts, 1),
            lengths=lengths,
            follows=follows,
            gap=GAP,
            returns=(-habits.returns).clip(min=0),
            resume=LAM - 1e-6,  # At the usual price, one long step wins over two of one name.
            pinned=np.searchsorted(cells, pinned).tolist(),
            pauses=habits.pauses,
            breaks=np.searchsorted(cells, source.breaks).tolist(),
        )
        if order:
            problem = _in_order(problem, np.array(order))
        self.problem: LabelledProblem = problem if order or seen.one_run else _repeated(problem)

    @cached_property
    def without_dropped(self) -> LabelledProblem:
        """The problem in which no step is of a label that was dropped, so that all count."""
        dropped, problem = np.append(self._source.identities < 0, False), self.problem
        follows = np.where(dropped, np.inf, problem.follows)
        return replace(problem, follows=follows) if dropped.any() else problem

    def in_segments(self, found: Labelling) -> list[Interval]:
        cells, labels = self._cells.tolist(), self._order or range(len(self._source.identities))
        return [Interval(labels[label], cells[a], cells[b]) for label, a, b in found.steps]

    def reported(self, found: Labelling) -> list[Interval]:
        """Leave out dropped steps, and join merged ones that touch. Nothing else moves."""
        if self._order or self._pinned or self._source.breaks:
            return self.in_segments(found)
        steps: list[Interval] = []
        identities = self._source.identities
        for before, step in pairwise([Interval(-1, 0, 0), *self.in_segments(found)]):
            same = identities[before.label] == identities[step.label]
            if identities[step.label] < 0:
                continue
            if steps and same and before.label != step.label and before.end == step.first:
                step = steps.pop()._replace(end=step.end)
            steps.append(step)
        return steps

    def picks(self, steps: Sequence[Interval]) -> tuple[Ints, Ints]:
        """Each step's representative, and each segment's. With no step, that is the middle."""
        n = int(self._cells[-1])
        spans = [(step.first, step.end) for step in steps] or [(n // 2, n // 2 + 1)]
        picks = np.array([self._representative(*span) for span in spans], np.int64)
        return picks, picks[nearest_step(np.arange(n + 1.0), spans)]

    def _cheapest_in(self, first: int, end: int) -> int:
        """A step's pin, or else its cheapest representative. Of a long step, one of a sample."""
        for pin in (pin for pin in self._pinned if first <= pin < end):
            return pin
        seen, every = self._source.evidence, np.arange(first, end)
        allowed = spread(np.setdiff1d(every, self._forbidden), 256)
        rows = distances(seen.points[allowed], to=seen.points[spread(every, 256)])
        return int(allowed[(rows.mean(axis=1) * len(every) + seen.opening[allowed]).argmin()])


def cut_costs(chances: Floats) -> Floats:
    """What a boundary costs, from the chance that a step starts or ends there."""
    chances = np.clip(chances, 0.01, 0.9)
    return np.asarray(-BOUNDARIES * (np.log(chances / (1 - chances)) + 1.5))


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
    pauses = np.append(problem.pauses, 0)[order]
    return replace(
        problem, labels=labels, lengths=lengths, follows=follows, returns=np.zeros(k), pauses=pauses
    )


def _repeated(problem: LabelledProblem) -> LabelledProblem:
    """Steps come back freely, and the procedure may start again after any of them."""
    follows = np.minimum(problem.follows, problem.follows[-1] + 2 * ORDER)
    return replace(problem, follows=follows, returns=np.zeros_like(problem.returns))


def named_chapters(seen: Evidence, habits: Habits, price: float) -> Ints:
    """Rows of a label, a first, an end and a pick: the best chapters at `price`, named afterwards.

    The models of the first release were calibrated for this, and no costs of a `StepProblem` give
    their steps. The programme takes each chapter that is not idle as one point, and only names it.
    """
    cut = problem_on(seen.points, "intervals", seen.opening).solve(lam=price)
    spans = runs(cut.assignment)
    shown = np.add.reduceat(seen.chances, spans[:, 0]) / np.diff(spans)
    active = shown[:, -1] < 0.8
    n, k = active.sum(), len(habits.returns)
    if not n:
        return np.zeros((0, 4), np.int64)
    follows = np.pad(-habits.follows / 2, ((0, 0), (0, 1)))
    # Two chapters in a row may well show one step.
    np.fill_diagonal(follows, [*np.minimum(follows.diagonal()[:k] - habits.returns, 2), np.inf])
    naming = LabelledProblem(
        points=np.zeros((n, 1)),
        opening=np.zeros(n),
        labels=-2 * np.log(shown[active, :-1] + 1e-3),
        outliers=np.full(n, _NEVER),
        cuts=np.zeros(n + 1),
        lengths=np.repeat([[np.inf], [0]], k, axis=1),
        follows=follows,
        gap=0,
        returns=-habits.returns,
    )
    # Each step whose returns are tracked doubles the table, which few chapters can afford.
    labels = [step.label for step in naming.solve(tracked=10 if n < 100 else 5).steps]
    return np.column_stack([labels, spans[active], cut.representatives[active]])


def coarsened(points: Floats, stride: float) -> Floats:
    """The mean of each run of `stride` rows. A stride below 1 repeats rows."""
    if stride == 1:
        return points
    firsts = np.arange(0, len(points), stride).astype(int).clip(max=len(points) - 1)
    sizes = np.diff(firsts, append=len(points)).clip(min=1).astype(np.float32)
    return np.asarray(np.add.reduceat(points, firsts) / sizes[:, None])


def interpolated(values: Floats, places: Floats | Ints) -> Floats:
    """The rows at these places, on the line between two where a place is no whole number."""
    below, above, share = np.floor(places).astype(int), np.ceil(places).astype(int), places % 1
    if np.issubdtype(places.dtype, np.integer):
        return values[below]
    return np.asarray((values[below].T * (1 - share) + values[above].T * share).T)
