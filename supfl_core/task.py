"""A set of videos of one procedure: how it is split, and how one is made from arrays in memory."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from supfl_core.base.annotations import (
    DEFAULT_BACKGROUND,
    Mark,
    MarksAt,
    Step,
    mark_fields,
    steps_from_labels,
)
from supfl_core.base.arrays import as_features, as_float32, as_whole
from supfl_core.base.content import array_key
from supfl_core.base.errors import InputError, TablePreview
from supfl_core.base.notes import Notes, listed
from supfl_core.base.segments import FeatureSpec, check_fps
from supfl_core.base.signals import FEATURES, Signal, held, numbers
from supfl_core.base.text import brief, html_table, timestamp
from supfl_core.base.video import Video
from supfl_core.signals.grid import durations_of, grid_for, note_gaps, segments_of
from supfl_core.signals.marked_parts import note_tails
from supfl_core.signals.sources import SignalSource, content_of

DEFAULT_FRACTIONS = (0.70, 0.15, 0.15)


@dataclass(frozen=True)
class Split:
    """Video names by role."""

    train: tuple[str, ...]
    validation: tuple[str, ...] = ()
    test: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False, repr=False)
class Task:
    """Videos of one procedure, with the published splits if there are any.

    `load_task` reads one from files, and `Task.from_arrays` makes one from features in memory.

    Attributes:
        name: What the task is called in pages, tables and exports.
        videos: All of them, with or without annotations.
        splits: The published splits, by number. Empty if there are none.
        notes: Every decision that loading made on the user's behalf.
        credit: Where the data and its labels come from. It is shown wherever they are.
        path: What was opened.
        folder: The task's own folder, which may lie above or below `path`. A .zip has none.
        order: The steps' names in their usual order, from order.txt. Empty if there is none.
        step_names: What `steps` gives, if set. `with_marks` sets it to the user's steps in the
            order of their number keys, so that a new step changes no other's colour.
        tables: For each signal that came as tables, the first one's top and its columns' roles.
    """

    name: str
    videos: tuple[Video, ...]
    splits: Mapping[int, Split] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    credit: str = ""
    path: Path | None = None
    folder: Path | None = None
    order: tuple[str, ...] = ()
    step_names: tuple[str, ...] = ()
    tables: tuple[TablePreview, ...] = ()

    @classmethod
    def from_arrays(
        cls,
        features: Mapping[str, ArrayLike | Mapping[str, ArrayLike]],
        labels: Mapping[str, Iterable[object]] | None = None,
        *,
        fps: float | Mapping[str, float] = 15.0,
        marks: Mapping[str, Iterable[float | Mark]] | None = None,
        marks_at: MarksAt = "middle",
        segment_frames: int | None = None,
        stride_frames: int | None = None,
        background: Collection[str] = DEFAULT_BACKGROUND,
        name: str = "task",
    ) -> Task:
        """Make a task from features in memory.

        Args:
            features: A (frames, d) array for each video's name, with the same d in all. Or, for
                each video, such an array for each of its signals by name. Those may hold NaN.
            labels: A label per frame (of any one signal), for the videos whose steps are known.
            fps: Frames per second, as one number or for each signal by name.
            marks: Moments of key-steps, as seconds or as `Mark`s, for the videos that have any.
            marks_at: Whether a mark lies in the "middle" of its step or at its "start".
            segment_frames: Frames per segment, of the slowest signal if there are several. See
                `FeatureSpec.for_frames` for the default.
            stride_frames: Frames between segments. By default half a segment.
            background: The labels that mean no step.
            name: The task's name.

        Returns:
            The task, with its videos in the order of `features`. Its `notes` name the gaps and
            the differences in length that signals have.

        Raises:
            InputError: There is no video, an array is no finite table, or the labels, marks or
                feature sizes do not fit the arrays.

        Examples:
            >>> import numpy as np
            >>> labels = ["cut"] * 40 + ["mix"] * 40
            >>> task = Task.from_arrays({"monday": np.ones((80, 3))}, {"monday": labels})
            >>> task.steps, task.video("monday").n_segments
            (('cut', 'mix'), 9)
            >>> signals = {"video": np.ones((30, 8)), "joints": np.ones((300, 2))}
            >>> task = Task.from_arrays({"a": signals}, fps={"video": 3, "joints": 30})
            >>> {name: rows.shape for name, rows in task.video("a").signals.items()}
            {'joints': (28, 2), 'video': (28, 8)}
        """
        labels, marks, notes = labels or {}, marks or {}, Notes()
        if not features:
            raise InputError("A task needs at least one video, and `features` is empty.")
        if strays := sorted((labels.keys() | marks.keys()) - features.keys()):
            raise InputError(f"There are labels or marks but no features for {strays}.")
        if marks_at not in ("middle", "start"):
            raise InputError(f"marks_at is 'middle' or 'start', not {marks_at!r}.")
        is_named = any(isinstance(values, Mapping) for values in features.values())
        signals = _signals(features, fps, is_named)
        rates = {one.name: one.fps for one in next(iter(signals.values())).values()}
        spec = FeatureSpec.for_frames(min(rates.values()), segment_frames, stride_frames)
        if is_named:
            spec = replace(
                grid_for(rates.values(), segment_frames, stride_frames), signals=(*rates,)
            )
        durations = durations_of({key: own.values() for key, own in signals.items()}, notes)
        videos = []
        for key, own in signals.items():
            times = segments_of(durations[key], spec, key)
            known_by = partial(content_of, own) if is_named else partial(_frames_key, own[FEATURES])
            source = SignalSource(own, spec, times, known_by)
            for signal in source.raw.values():
                note_gaps(signal, key, notes)
            source.get(), source.unrest(), source.content()  # The caller may yet change its arrays.
            duration = float(times[-1, 1])
            steps = _as_steps(key, labels[key], own.values(), background) if key in labels else None
            fields = mark_fields(_as_marks(key, marks.get(key, ()), duration), duration)
            videos.append(Video(key, times, source, spec, steps, marks_at=marks_at, **fields))
        note_tails(videos, notes)
        return cls(name, tuple(videos), notes=notes.sentences())

    @cached_property
    def steps(self) -> tuple[str, ...]:
        """The names of the key-steps, as `order` lists them, or else as they usually come."""
        if self.step_names:
            return self.step_names
        places: dict[str, list[float]] = {}
        for video in self.videos:
            named = [(step.name, step.start) for step in video.steps or ()]
            for name, time in named or [(mark.name, mark.time) for mark in video.marks]:
                places.setdefault(name, []).append(time / video.duration)
        places.pop("", None)
        usual = sorted(places, key=lambda name: sum(places[name]) / len(places[name]))
        listed = [name.casefold() for name in self.order]
        in_order = sorted(usual, key=lambda name: [*listed, name.casefold()].index(name.casefold()))
        return tuple(in_order or dict.fromkeys(self.order))

    @property
    def annotated(self) -> list[Video]:
        """The videos that have steps or marks."""
        return [video for video in self.videos if video.annotated]

    @property
    def spec(self) -> FeatureSpec:
        """How the segment features are made, as the first video has it."""
        return self.videos[0].spec

    def video(self, name: str) -> Video:
        """Look a video up by name.

        Args:
            name: The video's `name`.

        Returns:
            The video.

        Raises:
            InputError: The task has no such video.
        """
        if name not in self._by_name:
            raise InputError(f"Task {self.name!r} has no video named {name!r}.")
        return self._by_name[name]

    def split(
        self, split: int | None = None, *, seed: int = 0, fractions: Sequence[float] | None = None
    ) -> tuple[list[Video], list[Video], list[Video]]:
        """Divide the videos into those for training, validation and test.

        A task with published splits uses one of them, and takes validation videos out of its
        training videos if it names none. Otherwise the annotated videos are divided at random.

        Args:
            split: The number of a published split, by default the first. Without those, each
                number from 1 up gives another random division.
            seed: Decides everything that is random here.
            fractions: Three shares that add up to 1 or 100, such as (60, 20, 20); 70/15/15 by
                default. Giving them sets the published splits aside.

        Returns:
            The training, validation and test videos. With few videos the last two may be empty.

        Raises:
            InputError: There is no such split, no video is annotated, or `fractions` or `seed`
                cannot be used.
        """
        if self.splits and fractions is None:
            number = min(self.splits) if split is None else split
            if number not in self.splits:
                raise InputError(
                    f"Task {self.name!r} has no split {number}; it has {sorted(self.splits)}."
                )
            names = with_validation(self.splits[number], seed)
        else:
            if not self.annotated:
                raise InputError(
                    f"No video of task {self.name!r} has steps or marks. Mark a few in the app, "
                    "or add steps.csv or marks.csv to the folder."
                )
            if split is not None and split < 1:
                raise InputError(f"Splits are numbered from 1, so there is no split {split}.")
            deal = seed + 1000 * ((split or 1) - 1)
            annotated = [video.name for video in self.annotated]
            names = _seeded_split(annotated, fractions or DEFAULT_FRACTIONS, deal)
        return self._find(names.train), self._find(names.validation), self._find(names.test)

    def _find(self, names: Iterable[str]) -> list[Video]:
        # A published split may list a video that was skipped, which `notes` reports.
        return [self._by_name[name] for name in names if name in self._by_name]

    @cached_property
    def _by_name(self) -> dict[str, Video]:
        return {video.name: video for video in self.videos}

    def __repr__(self) -> str:
        return f"Task({self.name!r}, {len(self.videos)} videos, {len(self.steps)} steps)"

    def _repr_html_(self) -> str:
        rows = [
            (video.name, timestamp(video.duration), video.n_segments, len(video.representatives))
            for video in self.videos
        ]
        steps = ", ".join(self.steps) or "none"
        caption = f"{self.name}: {len(self.videos)} videos. Steps: {steps}."
        header = ("Video", "Length", "Segments", "Key-steps")
        return html_table(caption, header, rows, footnotes=(self.credit, *map(brief, self.notes)))


def _seeded_split(names: Sequence[str], fractions: Sequence[float], seed: int) -> Split:
    """Deal the names out at random. Training is served first, then test, then validation."""
    _, for_validation, for_test = _shares(fractions)
    ordered, rng = sorted(names), np.random.default_rng(as_whole(seed, "A seed", 0))
    shuffled = [ordered[i] for i in rng.permutation(len(ordered))]
    n_test = _count(for_test, len(names), available=len(names) - 1)
    n_held = n_test + _count(for_validation, len(names), available=len(names) - 1 - n_test)
    parts = shuffled[n_held:], shuffled[n_test:n_held], shuffled[:n_test]
    return Split(*(tuple(sorted(part)) for part in parts))


def with_validation(split: Split, seed: int) -> Split:
    """Published splits have no validation set: take one from the training videos."""
    if split.validation:
        return split
    share = DEFAULT_FRACTIONS[1]
    held = _seeded_split(split.train, (1 - share, share, 0), seed).validation
    return Split(tuple(name for name in split.train if name not in held), held, split.test)


def _shares(fractions: Sequence[float]) -> list[float]:
    total = sum(fractions)
    whole = math.isclose(total, 1) or math.isclose(total, 100)
    if len(fractions) != 3 or not whole or min(fractions) < 0 or fractions[0] == 0:
        raise InputError(
            f"A split takes three shares that add up to 1 or 100, as in (60, 20, 20), "
            f"with some for training; got {tuple(fractions)}."
        )
    return [fraction / total for fraction in fractions]


def _count(share: float, n: int, available: int) -> int:
    return max(0, min(max(1, round(share * n)), available)) if share else 0


def _signals(
    features: Mapping[str, Any], fps: float | Mapping[str, float], is_named: bool
) -> dict[str, dict[str, Signal]]:
    """Each video's signals, which must be the same in all."""
    if isinstance(fps, Mapping) and not is_named:
        raise InputError(
            "fps names signals, and the videos have none. Give one number, or give each video its "
            'signals by name, as in {"a": {"video": x, "joints": q}}.'
        )
    features = features if is_named else {key: {FEATURES: rows} for key, rows in features.items()}
    names = {name: None for own in features.values() if isinstance(own, Mapping) for name in own}
    if not names or not all(isinstance(name, str) and name for name in names):
        raise InputError(f"Each signal needs a name as text, and these are {list(names)}.")
    rates = fps if isinstance(fps, Mapping) else dict.fromkeys(names, fps)
    if unknown := [name for name in names if name not in rates]:
        raise InputError(f"fps has no rate for the signal {listed(map(repr, unknown))}.")
    signals = {}
    for key, own in features.items():
        if lacking := [name for name in names if not isinstance(own, Mapping) or name not in own]:
            raise InputError(
                f"Video {key!r} lacks the signal {listed(map(repr, lacking))}, which others have."
            )
        signals[key] = {n: _signal(n, own[n], check_fps(rates[n]), key, is_named) for n in names}
    for name in names:
        sizes = {len(own[name].channels): key for key, own in signals.items()}
        if len(sizes) > 1:
            what = f"the channels of signal {name!r}" if is_named else "feature size"
            found = ", ".join(f"{size} in {key!r}" for size, key in sizes.items())
            raise InputError(f"The videos differ in {what}: {found}. Rows must be frames.")
    return signals


def _signal(name: str, values: ArrayLike, fps: float, video: str, is_named: bool) -> Signal:
    """A named signal may have gaps, or one axis. A DataFrame's columns name its channels."""
    if is_named:
        what = f"Signal {name!r} of video {video!r}"
        table = as_float32(values, f"{what} is not a table of real numbers").copy(order="K")
        if table.ndim not in (1, 2) or not table.size:
            raise InputError(f"{what} must have shape (rows, channels), not {table.shape}.")
        table, titles = table.reshape(len(table), -1), getattr(values, "columns", ())
    else:
        as_features(values, f"The features of video {video!r}")
        # The caller's own array is kept, since a copy in float32 may take gigabytes.
        table, titles = np.asarray(values), ()
    channels = tuple(map(str, titles)) or numbers(table.shape[1])
    return Signal(name, fps, len(table) / fps, channels=channels, reader=partial(held, None, table))


def _frames_key(signal: Signal) -> dict[str, str]:
    return {"frames": array_key(signal.read(copy=False)[1])}


def _as_steps(
    name: str, labels: Iterable[object], signals: Iterable[Signal], background: Collection[str]
) -> tuple[Step, ...]:
    every, rates = list(labels), {signal.n_rows: signal.fps for signal in signals}
    if len(every) not in rates:
        n_frames = " or ".join(map(str, rates))
        raise InputError(
            f"Video {name!r} has {n_frames} rows of features but {len(every)} labels. "
            "Give one row and one label per frame."
        )
    return steps_from_labels(every, rates[len(every)], background)


def _as_marks(name: str, moments: Iterable[float | Mark], duration: float) -> list[Mark]:
    marks = [m if isinstance(m, Mark) else Mark(float(m)) for m in moments]
    for mark in marks:
        if not 0 <= mark.time <= duration:
            raise InputError(
                f"Video {name!r} lasts {duration:g} s but has a mark at {mark.time} s."
            )
    return marks
