"""What a caller asks of a summary, and solving its steps around a person's marks."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from supfl_core.base.annotations import Mark, Step, mark_fields
from supfl_core.base.arrays import Floats
from supfl_core.base.errors import InputError
from supfl_core.base.summary import FoundStep, Summary, unnamed_steps
from supfl_core.base.video import Video
from supfl_core.learning.pointwise import unit_radius
from supfl_core.methods.decoding import (
    UNNAMED,
    Evidence,
    Habits,
    Label,
    StepProblem,
    by_name,
    identities_of,
)
from supfl_core.methods.verdict import Validation
from supfl_core.selection import distances, select
from supfl_core.selection.checks import as_number
from supfl_core.selection.labelled import Interval

_UNMARKED = 20.0  # Nats against a step without a mark, of a name that the model never learned.
_INSTANT = 1e-6  # Seconds.
_NEARLY = 1 - 1e-9  # Lets a sum of segments' lengths pass for the seconds that were asked for.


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

    def vouching_for(self, step: FoundStep) -> FoundStep:
        """A step that holds a mark is the person's, and is certain if they named it."""
        names = [x.name for x in self.moments if step.start <= x.time < step.end]
        names += [x.name for x in self.steps if step.start < x.end and x.start < step.end]
        sure = 1.0 if any(names) else step.confidence
        return replace(step, source="person", confidence=sure) if names else step


@dataclass(frozen=True)
class Goal:
    """The number of steps or their price, if either is given, their least seconds, and marks."""

    k: int | None
    lam: float | None
    least: float
    marks: Marks

    @classmethod
    def of(
        cls, video: Video, k: int | None, lam: float | None, min_length: float, marks: Marks
    ) -> "Goal":
        """A known order gives k. More steps of the least length than fit are refused."""
        least = min(as_number(min_length, "min_length"), float(np.ptp(video.edges)))
        if k is None and lam is None and video.order and not marks:
            k = min(len(video.order), video.n_segments)
        ends = video.edges.searchsorted(video.edges + least * _NEARLY)
        most, end = 0, ends[0]
        while most < (k or 0) and end < len(ends):
            most, end = most + 1, ends[end]
        if most < (k or 0):
            raise InputError(
                f"Video {video.name!r} lasts {video.duration:g} s, which holds at most {most} "
                f"steps of {least:g} s, not {k}. Ask for fewer steps or a shorter least length."
            )
        return cls(k, lam, least, marks)

    def met_by(self, own: Summary) -> bool:
        """Whether a summary that was found from k and λ alone will do."""
        return not self.marks and all(x.end - x.start >= self.least * _NEARLY for x in own.steps)

    def lengths(self, edges: Floats) -> dict[str, Any]:
        """The least length, as the solvers take it for cells with these edges."""
        return {"min_size": self.least, "sizes": np.diff(edges)}

    def named(self, video: Video, steps: Sequence[FoundStep]) -> tuple[FoundStep, ...]:
        """The steps with what a person said of them, by their marks or by the video's order."""
        if self.marks:
            return tuple(map(self.marks.vouching_for, steps))
        if self.k != min(len(video.order), video.n_segments):
            return tuple(steps)
        pairs = zip(steps, video.order, strict=False)
        return tuple(replace(step, name=name, naming="named") for step, name in pairs)


def steps_around(
    video: Video, goal: Goal, own: StepProblem, validation: Validation
) -> tuple[FoundStep, ...]:
    """The cheapest steps that meet a goal with marks. `own` is the model's problem without them."""
    marks = goal.marks
    edges, known = marks.edges(video), len(own.labels)
    rows = video.segment_at((edges[:-1] + edges[1:]) / 2)

    def cell(time: float) -> int:
        return int(np.searchsorted(edges, time, "right") - 1)

    spans = [(cell(x.start), cell(x.end), x.name) for x in marks.steps]
    spans += [(cell(x.time), cell(x.time) + 1, x.name) for x in marks.moments]
    names = {name.casefold(): name for *_, name in spans if name}
    new = [Label(name) for key, name in names.items() if key not in by_name(own.labels)]
    labels, habits = [*own.labels, *new], own.habits.with_more_steps(len(new), -_UNMARKED)
    numbers, identities = by_name(labels), np.append(identities_of(labels), -1)

    allowed = np.ones((len(rows), len(labels) + 1), bool)
    for start, end in marks.idle:
        allowed[cell(start) : cell(end), :-1] = False
    for first, end, name in spans:
        allowed[first:end] = identities == numbers[name.casefold()] if name else identities >= 0
    # A model that knows no steps has nothing against a new name either.
    seen, unknown = own.evidence.at(rows), float(labels[0] == UNNAMED)
    chances = np.insert(seen.chances, [known] * len(new), unknown, axis=1)
    named = [((first + end) // 2, numbers[name.casefold()]) for first, end, name in spans if name]
    lengths = seen.length * np.exp(habits.log_lengths)
    seen = replace(seen, chances=_persuaded(chances, named, lengths))
    breaks = sorted({cell(time) for time in marks.cuts} - {-1, 0, len(rows)})
    # A mark is the representative of a step of its own where each stands for one step.
    pins = {cell(x.time) for x in marks.moments if marks.exhaustive or not x.name}
    unmarked = np.flatnonzero(allowed[:, -1]) if marks.exhaustive and spans else ()
    solved = StepProblem(seen, habits, labels, (), allowed, breaks).solve(
        goal.k, goal.lam, pinned=sorted(pins), forbidden=unmarked, **goal.lengths(edges)
    )

    inner = {at for first, end, _ in spans for at in range(first + 1, end)} - set(breaks)
    found: list[tuple[int, int, int, int]] = []
    for (label, first, end), pick in zip(solved.steps, rows[solved.representatives], strict=False):
        if first in inner:  # A step that the person gave whole may be longer than any interval.
            label, first, _, pick = found.pop()
        if not labels[label].dropped:
            found.append((label, first, end, pick))
    in_video = [Interval(min(x, known - 1), rows[a], rows[b - 1] + 1) for x, a, b, _ in found]
    sure = validation.confidences(own.evidence, own.habits, in_video)
    return tuple(
        labels[label].found(i + 1, edges[[first, end]], sure[i], pick)
        for i, (label, first, end, pick) in enumerate(found)
    )


def cut_anew(video: Video, goal: Goal, own: Summary, embedding: Floats) -> tuple[FoundStep, ...]:
    """Steps that meet a goal, for a method that has said all that it can in its `own` summary.

    Its picks stay where they can. A mark takes the place of its step's pick.
    """
    if not (marks := goal.marks):
        D, lengths = distances(embedding), goal.lengths(video.edges)
        # No saving in distance is worth a pick beside the summary's.
        opening = np.full(len(D), len(D) * float(D.max()) + 1)
        opening[own.representatives] = 0
        cut = select(D, k=goal.k, opening=opening, solver="intervals", **lengths)
        return unnamed_steps(video.edges, cut.assignment)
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
    points = unit_radius(embedding) / 20
    cuts = np.isin(video.edges[:-1], [step.start for step in own.steps])
    evidence = Evidence(length, points, np.zeros(n), chances, 1.0 * cuts, one_run=False, idle=False)
    habits = Habits(np.zeros((2, 1)), zero, np.log([widest * own.k]), np.full(1, 99.0), zero)
    goal = Goal(None, None, goal.least, replace(marks, moments=tuple(moments), exhaustive=True))
    return steps_around(video, goal, StepProblem(evidence, habits, [UNNAMED]), Validation())


def _persuaded(chances: Floats, named: Sequence[tuple[int, int]], lengths: Floats) -> Floats:
    """Let each (cell, label) speak for the cells that the model sees alike, within about a step.

    Otherwise a mark inside a wrong step would carve a sliver out of it, and not rename it.
    """
    roots, persuaded = np.sqrt(chances), chances.copy()
    for cell, label in named:
        reach = lengths[label]
        near = np.arange(max(cell - int(3 * reach), 0), min(cell + int(3 * reach) + 1, len(roots)))
        share = (roots[near] @ roots[cell]) ** 2 * np.exp(-(((near - cell) / reach) ** 2) / 2)
        share = share.clip(max=1) * (1 - chances[cell, label] / chances[cell].max())
        persuaded[near] *= 1 - share[:, None]
        persuaded[near, label] += share
    return persuaded
