"""One recording, as a sequence of segments."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from types import MappingProxyType

import numpy as np
from numpy.typing import ArrayLike

from supfl_core.base.annotations import BOUNDARY, IDLE, IDLE_ENDS, NOT_MARKED, Mark, MarksAt, Step
from supfl_core.base.arrays import Floats, Ints, Names
from supfl_core.base.content import Content
from supfl_core.base.errors import InputError
from supfl_core.base.segments import FeatureSpec
from supfl_core.base.signals import Signal, Stretch


class FeatureSource:
    """A video's (n, d) rows, in hand. `signals.sources.SignalSource` reads them on first use.

    `signals` has those of each named signal, and `raw` describes these as they were recorded.
    """

    raw: Mapping[str, Signal] = MappingProxyType({})

    def __init__(
        self,
        features: Floats,
        signals: Mapping[str, Floats] | None = None,
        unrest: Mapping[str, Floats] | None = None,
    ) -> None:
        self._features, self._signals, self._unrest = features, signals or {}, unrest or {}

    def content(self) -> Content:
        """What the recording is known by, so that its marks follow it. If empty, by its name."""
        return {}

    def get(self) -> Floats:
        return self._features

    def signals(self) -> Mapping[str, Floats]:
        return self._signals

    def unrest(self) -> Mapping[str, Floats]:
        """(n, d) each channel's mean absolute change from row to row, within each segment.

        It has the sensors by name, or under "" an unnamed array of at most 64 channels.
        """
        return self._unrest


@dataclass(frozen=True, eq=False, repr=False)
class Video:
    """A recording cut into n segments, with whatever is known about its key-steps.

    `dataclasses.replace` makes a changed copy that shares the features.

    Attributes:
        name: Identifies the video in its task.
        times: (n, 2) the start and end of each segment, in seconds. Segments may overlap.
        source: Holds the features, or reads them when `features` is first used.
        spec: How the features are made.
        steps: The ground truth, which `score` needs. None where there is none.
        marks: Single moments of key-steps. They suffice for training, and take precedence over
            `steps` there.
        marks_at: Whether a mark lies in the "middle" of its step or at its "start".
        user_marks: Each person's marks, where several people marked the video.
        path: The video file, if there is one, or its `Stretch` if recordings share the file.
        marked_until: How far the video was marked, in seconds. Training leaves out the rest. With
            None, it takes a long tail without marks to be unmarked, and else the video as whole.
        idle: The start and end, in seconds, of stretches that the user marked as idle time.
        boundaries: Moments at which the user said that some step starts or ends, in seconds.
        fixed: Marked steps whose start and end the user gave too. Each holds one of `marks`.
        exhaustive: Whether every step has a mark. If not, the marks are true and others may be
            missing, as in a recording of which only a few moments were reviewed.
        has_idle: Whether there are pauses between the steps. None if nobody said.
        many_runs: Whether the recording is known to repeat the procedure.
        attributes: Its row of recordings.csv, such as who did it.
        order: Steps that the video is known to show in this order, once each. Usually empty.
        idle_labels: What the task's files call idle time before, between and after the steps.
            Empty where they have no name for it.
        label_frames: If its file has a label per frame, how many, and how many make a second.
        read_from: The files that its task was read from, which no export may replace.
    """

    name: str
    times: Floats
    source: FeatureSource
    spec: FeatureSpec = field(default_factory=FeatureSpec)
    steps: tuple[Step, ...] | None = None
    marks: tuple[Mark, ...] = ()
    marks_at: MarksAt = "middle"
    user_marks: Mapping[str, tuple[Mark, ...]] = field(default_factory=dict)
    path: Path | Stretch | None = None
    marked_until: float | None = None
    idle: tuple[tuple[float, float], ...] = ()
    order: tuple[str, ...] = ()
    idle_labels: tuple[str, str, str] = ("", "", "")
    read_from: frozenset[Path] = frozenset()
    boundaries: tuple[float, ...] = ()
    fixed: tuple[Step, ...] = ()
    exhaustive: bool = True
    has_idle: bool | None = None
    many_runs: bool = False
    attributes: Mapping[str, str | float] = field(default_factory=dict)
    label_frames: tuple[int, float] | None = None

    @property
    def features(self) -> Floats:
        """(n, d) the features of each segment, as float32. They are read on first use.

        Raises:
            InputError: Their file cannot be read, or has changed length since it was opened.
        """
        features = self.source.get()
        if len(features) != self.n_segments:
            raise InputError(
                f"Video {self.name!r} had {self.n_segments} segments when it was opened and now "
                f"has {len(features)}. Open the task again."
            )
        return features

    @property
    def signals(self) -> Mapping[str, Floats]:
        """(n, d) features of each named signal, in its own units. Empty if none has a name."""
        return self.source.signals()

    @property
    def raw_signals(self) -> Mapping[str, Signal]:
        """Each named signal as it was recorded, whether in use or not. Nothing is extracted."""
        return self.source.raw

    @property
    def n_segments(self) -> int:
        """The number of segments, n."""
        return len(self.times)

    @property
    def duration(self) -> float:
        """The end of the last segment, in seconds."""
        return float(self.times[-1, 1])

    @cached_property
    def centres(self) -> Floats:
        """(n,) the middle of each segment, in seconds."""
        return np.asarray(self.times.mean(axis=1))

    @cached_property
    def edges(self) -> Floats:
        """(n + 1,) times that share the video out among its segments with no overlap."""
        between = (self.times[:-1, 1] + self.times[1:, 0]) / 2
        return np.concatenate([self.times[:1, 0], between, self.times[-1:, 1]])

    def segment_at(self, time: ArrayLike) -> Ints:
        """Find the segment that holds each moment, going by `edges`.

        Args:
            time: Seconds, as a number or an array.

        Returns:
            Segment indices in the shape of `time`. Outside the video, the first or the last.
        """
        return np.asarray(np.searchsorted(self.edges[1:-1], np.asarray(time), side="right"))

    @cached_property
    def background(self) -> str:
        """The label of segments outside every step."""
        taken = any(step.name == "background" for step in self.steps or ())
        return "(no step)" if taken else "background"

    @cached_property
    def occurrences(self) -> Ints | None:
        """(n,) each segment's index into `steps`, or -1 for background."""
        return None if self.steps is None else segment_occurrences(self.times, self.steps)

    @cached_property
    def labels(self) -> Names | None:
        """(n,) the name of the step that covers most of each segment, or `background`."""
        if self.steps is None:
            return None
        names = np.array([step.name for step in self.steps] + [self.background])
        return np.asarray(names[self.occurrences])

    @cached_property
    def representatives(self) -> Ints:
        """The true representatives, sorted: one segment per mark, or else per step's middle."""
        return np.array(list(self._named_representatives), dtype=np.int64)

    @property
    def representative_names(self) -> tuple[str, ...]:
        """The step name of each true representative; empty for an unnamed mark."""
        return tuple(self._named_representatives.values())

    @property
    def annotated(self) -> bool:
        """Whether the video has true steps, or a mark in each of its steps."""
        return self.exhaustive and len(self.representatives) > 0

    @cached_property
    def marked_steps(self) -> tuple[tuple[Mark, Step], ...]:
        """Each step that trains, as a mark inside it and as a stretch, in order of time.

        The stretch is NaN where nobody gave it. True steps and marks of step starts give all.
        """
        if self.marks and self.marks_at == "middle":
            pairs = []
            for mark in sorted(self.marks, key=lambda mark: mark.time):
                holding = (step for step in self.fixed if step.start <= mark.time < step.end)
                pairs.append((mark, next(holding, Step(mark.name, np.nan, np.nan))))
            return tuple(pairs)
        steps = self._steps_from_starts() if self.marks else self.steps or ()
        pairs = [(Mark((s.start + s.end) / 2, s.name), s) for s in steps if s.start < s.end]
        inside = (pair for pair in pairs if pair[1].start < self.duration)
        return tuple(sorted(inside, key=lambda pair: pair[0].time))

    @cached_property
    def _named_representatives(self) -> dict[int, str]:
        named: dict[int, str] = {}
        if self.marks:
            for mark, _ in self.marked_steps:
                segment = int(self.segment_at(mark.time))
                named[segment] = named.get(segment) or mark.name
        else:
            for index, step in enumerate(self.steps or ()):
                own = np.flatnonzero(self.occurrences == index)
                if own.size:
                    named[int(own[own.size // 2])] = step.name
        return dict(sorted(named.items()))

    def _steps_from_starts(self) -> list[Step]:
        """A step ends where the next one starts, or idle time does, or the marking stops."""
        stops = [self.marked_until or 0.0, *(start for start, _ in self.idle), *self.boundaries]
        ends = sorted([*stops, *(mark.time for mark in self.marks)])
        return [
            Step(
                mark.name, mark.time, next((end for end in ends if end > mark.time), self.duration)
            )
            for mark in self.marks
        ]

    def __repr__(self) -> str:
        return (
            f"Video({self.name!r}, {self.n_segments} segments, {self.duration:.1f} s, "
            f"{len(self.representatives)} key-steps)"
        )


_FROM_ARRAYS = (
    "To use arrays, make videos of them: Task.from_arrays({name: features}, {name: labels}, "
    "fps=...).videos. For points with no order in time, use FacilityLocation, or SupFL to learn."
)


def as_video(value: object) -> Video:
    """Return `value` if it is a video, and otherwise say how to get one."""
    if not isinstance(value, Video):
        raise InputError(
            f"Expected one Video, such as task.videos[0], not {type(value).__name__}. "
            f"{_FROM_ARRAYS}"
        )
    return value


def as_videos(values: object, name: str = "videos") -> list[Video]:
    """Return the videos in `values` as a list. `name` is that of the argument, for the error."""
    found = type(values).__name__
    if isinstance(values, Iterable) and getattr(values, "ndim", None) != 0:
        videos = list(values)
        others = [type(item).__name__ for item in videos if not isinstance(item, Video)]
        if not others:
            return videos
        found += f" of {others[0]}" if isinstance(values, list | tuple) else ""
    raise InputError(
        f"{name} must be a list of videos, such as task.videos, not {found}. {_FROM_ARRAYS}"
    )


def all_marks(video: Video) -> tuple[Mark, ...]:
    """The video's marks and the special ones, in order of time: the reverse of `mark_fields`."""
    marks = [*video.marks, *(Mark(start, IDLE) for start, _ in video.idle)]
    marks += [Mark(time, BOUNDARY) for time in video.boundaries]
    if video.marked_until is not None:
        marks.append(Mark(video.marked_until, NOT_MARKED))
    ends = {video.duration, *(mark.time for mark in marks)}
    marks += [Mark(end, IDLE_ENDS) for _, end in video.idle if end not in ends]
    return tuple(sorted(marks, key=lambda mark: mark.time))


def segment_occurrences(times: Floats, steps: Sequence[Step]) -> Ints:
    """Give each segment the index of the step that covers most of it, or -1 for background.

    Where steps overlap, the one that starts later holds the shared time, so a step nested in
    another stays visible. A step needs a strict majority over background, and of two steps that
    share a segment evenly, the earlier has it.

    Args:
        times: (n, 2) the start and end of each segment, in seconds, in order of time.
        steps: The video's steps.

    Returns:
        (n,) indices into `steps`, or -1.
    """
    cuts = np.unique([time for step in steps for time in (step.start, step.end)])
    holder = np.full(max(len(cuts) - 1, 0), -1)
    order = sorted(range(len(steps)), key=lambda i: (steps[i].start, -steps[i].end))
    pieces = np.searchsorted(cuts, [(step.start, step.end) for step in steps])
    for i in order:
        holder[pieces[i, 0] : pieces[i, 1]] = i

    starts, ends = np.ascontiguousarray(times.T)
    slack = 1e-6 * (ends - starts)
    owner, longest, uncovered = np.full(len(times), -1), np.zeros(len(times)), ends - starts
    for i in order:
        first, last = pieces[i]
        held = np.append(0, np.cumsum(np.diff(cuts[first : last + 1]) * (holder[first:last] == i)))
        near = slice(
            np.searchsorted(ends, steps[i].start, "right"), np.searchsorted(starts, steps[i].end)
        )
        span = cuts[first : last + 1]
        covered = np.interp(ends[near], span, held) - np.interp(starts[near], span, held)
        wins = covered > longest[near] + slack[near]
        owner[near][wins], longest[near][wins] = i, covered[wins]
        uncovered[near] -= covered
    return np.where(longest > uncovered + slack, owner, -1)
