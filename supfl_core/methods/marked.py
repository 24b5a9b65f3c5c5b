"""Solving a recording's steps around what a person has marked in it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from supfl_core.base.annotations import Mark, Step
from supfl_core.base.arrays import Floats
from supfl_core.base.errors import InputError
from supfl_core.base.special_marks import mark_fields
from supfl_core.base.summary import FoundStep, Summary, numbered
from supfl_core.base.video import Video
from supfl_core.learning.pointwise import unit_radius
from supfl_core.methods.decoding import (
    FREE,
    IDLE,
    SOME_STEP,
    Evidence,
    Habits,
    Label,
    Said,
    StepProblem,
    identities_of,
)
from supfl_core.selection.labelled import Interval

# A mark lends its name to the segments near it that look alike, within about so many of its steps.
REACH, LIKENESS, TRUST = 1.0, 2.0, 1.0
_UNMARKED = 20.0  # Nats against a step without a mark, of a name that the model never learned.
_INSTANT = 1e-6  # Seconds.


@dataclass(frozen=True)
class Marks:
    """What a person said of one recording, in seconds. See `Method.summarize`."""

    moments: tuple[Mark, ...]
    steps: tuple[Step, ...]
    idle: tuple[tuple[float, float], ...]
    boundaries: tuple[float, ...]
    exhaustive: bool

    @classmethod
    def checked(cls, marks: Iterable[Mark | Step], video: Video, exhaustive: bool) -> "Marks":
        """Sort the kinds apart. A player's clock may run a little past the last segment."""
        given, last = list(marks), video.duration - 2 * _INSTANT
        for each in given:
            if not isinstance(each, Mark | Step):
                raise InputError(f"marks must be Marks, as in Mark(41.0, 'Whisk'), not {each!r}.")
            time = each.time if isinstance(each, Mark) else each.start
            if not 0 <= time <= video.duration + 1:
                raise InputError(
                    f"Video {video.name!r} lasts {video.duration:g} s, but has {each}."
                )
        points = (replace(x, time=min(x.time, last)) for x in given if isinstance(x, Mark))
        fields = mark_fields(points, video.duration)
        steps = [replace(x, end=min(x.end, video.duration)) for x in given if isinstance(x, Step)]
        steps = sorted((x for x in steps if x.end - x.start > 2 * _INSTANT), key=lambda x: x.start)
        moments = {
            x.time: x for x in fields["marks"] if not any(s.start <= x.time < s.end for s in steps)
        }
        return cls(
            tuple(moments.values()),
            tuple(steps),
            fields["idle"],
            tuple(time for time in fields["boundaries"] if time < last),
            exhaustive,
        )

    def __bool__(self) -> bool:
        return bool(self.moments or self.steps or self.idle or self.boundaries)

    @property
    def cuts(self) -> list[float]:
        """The moments at which a step starts or ends."""
        return [*self.boundaries, *(time for step in self.steps for time in (step.start, step.end))]

    def edges(self, video: Video) -> Floats:
        """The video's edges, moved to where the person cut, with a cell for each mark."""
        exact = [*self.cuts, *(time for stretch in self.idle for time in stretch)]
        fixed = np.unique(np.clip([*exact, *video.edges[[0, -1]]], *video.edges[[0, -1]]))
        inner, after = video.edges[1:-1], np.searchsorted(fixed, video.edges[1:-1])
        clear = (
            np.minimum(inner - fixed[after - 1], fixed[after] - inner)
            > np.diff(video.edges)[1:] / 2
        )
        edges, times = np.union1d(inner[clear], fixed), np.array([x.time for x in self.moments])
        crowded = np.flatnonzero(np.diff(np.searchsorted(edges, times, "right")) == 0)
        return np.union1d(edges, (times[crowded] + times[crowded + 1]) / 2)


def steps_around(
    video: Video,
    marks: Marks,
    evidence: Evidence,
    habits: Habits,
    labels: Sequence[Label],
    confidences: Callable[[Sequence[Interval]], Sequence[float | None]],
    k: int | None,
    lam: float | None,
    least: float,
) -> tuple[FoundStep, ...]:
    """The cheapest steps that agree with `marks`.

    Args:
        video: The video.
        marks: What the person said of it.
        evidence: What the model sees in it.
        habits: The order and the lengths of the model's steps.
        labels: What those are called.
        confidences: Judges steps of the model's own, given in the video's segments.
        k: The number of steps, if it is given.
        lam: Their price, if it is given.
        least: Their least length, in seconds.
    """
    edges, known = marks.edges(video), len(labels)
    rows = video.segment_at((edges[:-1] + edges[1:]) / 2)
    taken = {x.name.casefold() for x in labels if not x.dropped}
    given = [mark.name for mark in marks.moments] + [step.name for step in marks.steps]
    names = {name.casefold(): name for name in given if name}
    labels = [*labels, *(Label(name) for key, name in names.items() if key not in taken)]
    numbers = {x.name.casefold(): i for i, x in enumerate(labels) if not x.dropped}

    def cell(time: float) -> int:
        return int(np.searchsorted(edges, time, "right") - 1)

    said = np.full(len(rows), FREE)
    for start, end in marks.idle:
        said[cell(start) : cell(end)] = IDLE
    spans = [(cell(x.start), cell(x.end), x.name) for x in marks.steps]
    spans += [(cell(x.time), cell(x.time) + 1, x.name) for x in marks.moments]
    for first, end, name in spans:
        said[first:end] = numbers[name.casefold()] if name else SOME_STEP
    held = [((first + end) // 2, said[(first + end) // 2]) for first, end, _ in spans]

    habits = _with_more_steps(habits, len(labels) - known)
    # A model that knows no steps has nothing against a new name either.
    unknown = float(labels[0].naming == "unnamed")
    chances = np.insert(evidence.chances[rows], [known] * (len(labels) - known), unknown, axis=1)
    lengths = evidence.length * np.exp(habits.log_lengths)
    seen = replace(evidence.at(rows), chances=_persuaded(chances, held, lengths))
    breaks = sorted({cell(time) for time in marks.cuts} - {-1, 0, len(rows)})
    # A mark is the representative of a step of its own where each stands for one step.
    pins = {cell(x.time) for x in marks.moments if marks.exhaustive or not x.name}
    possible = (said >= 0) | (said == SOME_STEP) | (not (marks.exhaustive and spans))
    problem = StepProblem(seen, habits, (), identities_of(labels), Said(said, breaks))
    constraints = {"pinned": sorted(pins), "forbidden": np.flatnonzero(~possible)}
    solved = problem.solve(k, lam, min_size=least, sizes=np.diff(edges), **constraints)

    inner = {at for first, end, _ in spans for at in range(first + 1, end)}
    found: list[tuple[Interval, int]] = []
    for interval, pick in zip(solved.steps, solved.representatives.tolist(), strict=False):
        if interval.first in inner and interval.first not in breaks:
            found[-1] = found[-1][0]._replace(end=interval.end), found[-1][1]
        elif not labels[interval.label].dropped:
            found.append((interval, pick))
    own = [Interval(min(x, known - 1), rows[a], rows[b - 1] + 1) for (x, a, b), _ in found]
    steps: list[FoundStep] = []
    for ((label, first, end), pick), sure in zip(found, confidences(own), strict=True):
        (start, stop), called = edges[[first, end]].tolist(), labels[label]
        name = numbered(len(steps) + 1) if called.naming == "unnamed" else called.name
        step = FoundStep(name, start, stop, sure, int(rows[pick]), naming=called.naming)
        if (said[first:end] >= 0).any():
            step = replace(step, source="person", confidence=1.0)
        elif (said[first:end] == SOME_STEP).any():
            step = replace(step, source="person")
        steps.append(step)
    return tuple(steps)


def unnamed_around(
    video: Video, marks: Marks, own: Summary, embedding: Floats, least: float
) -> tuple[FoundStep, ...]:
    """The same for a method that knows no steps. A mark takes the place of its step's pick."""
    n, length = video.n_segments, video.n_segments / own.k
    said = [*marks.idle, *((step.start, step.end) for step in marks.steps)]
    picks = [
        Mark(time)
        for step, time in ((step, video.centres[step.representative]) for step in own.steps)
        if not marks.exhaustive
        and not any(step.start <= mark.time < step.end for mark in marks.moments)
        and not any(start <= time < end for start, end in said)
    ]
    moments = sorted([*marks.moments, *picks], key=lambda mark: mark.time)
    widest = np.diff([0, *(mark.time for mark in moments), video.duration]).max() / video.duration
    chances, zero = np.tile([1.0, 0.0], (n, 1)), np.zeros(1)
    # The method's own cuts stay where they can. The distances only place new ones.
    cuts, points = (
        np.isin(video.edges[:-1], [x.start for x in own.steps]),
        unit_radius(embedding) / 20,
    )
    evidence = Evidence(length, points, np.zeros(n), chances, 1.0 * cuts, one_run=False, idle=False)
    habits = Habits(np.zeros((2, 1)), zero, np.log([widest * own.k]), np.full(1, 99.0), zero)
    steps = steps_around(
        video,
        replace(marks, moments=tuple(moments), exhaustive=True),
        evidence,
        habits,
        [Label("", "unnamed")],
        lambda steps: [None] * len(steps),
        None,
        None,
        least,
    )
    theirs = [*(mark.time for mark in marks.moments), *(step.start for step in marks.steps)]
    return tuple(
        step if any(step.start <= t < step.end for t in theirs) else replace(step, source="model")
        for step in steps
    )


def _with_more_steps(habits: Habits, count: int) -> Habits:
    """New steps are like the average one, and come only where they are marked."""
    follows = np.insert(habits.follows, [-1] * count, habits.follows.mean(axis=0), axis=0)
    rest = habits.returns, habits.log_lengths, habits.log_spreads, habits.pauses, habits.ends
    return Habits(
        np.pad(follows, ((0, 0), (0, count)), constant_values=-_UNMARKED),
        *(
            np.pad(np.broadcast_to(values, len(habits.returns)), (0, count), "mean")
            for values in rest
        ),
    )


def _persuaded(chances: Floats, held: Sequence[tuple[int, int]], lengths: Floats) -> Floats:
    """Let each (cell, label) speak for the cells around it that the model sees alike.

    Otherwise a mark inside a wrong step would carve a sliver out of it, and not rename it.
    """
    roots, persuaded = np.sqrt(chances), chances.copy()
    for cell, label in (pair for pair in held if pair[1] >= 0):
        reach = REACH * lengths[label]
        near = np.arange(max(cell - int(3 * reach), 0), min(cell + int(3 * reach) + 1, len(roots)))
        share = (
            TRUST
            * (roots[near] @ roots[cell]) ** LIKENESS
            * np.exp(-(((near - cell) / reach) ** 2) / 2)
        )
        share = share.clip(max=1) * (1 - chances[cell, label] / chances[cell].max())
        persuaded[near] *= 1 - share[:, None]
        persuaded[near, label] += share
    return persuaded
