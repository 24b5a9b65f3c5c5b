"""Videos from arrays in memory, for `Task.from_arrays`, which describes the arguments."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from supfl_core.base.annotations import Mark, MarksAt, Step, steps_from_labels
from supfl_core.base.arrays import Floats, as_features, as_float32
from supfl_core.base.content import array_key
from supfl_core.base.errors import InputError
from supfl_core.base.notes import Notes, listed
from supfl_core.base.segments import FeatureSpec, check_fps
from supfl_core.base.signals import FEATURES, Signal, TimedRows, numbers
from supfl_core.base.special_marks import mark_fields
from supfl_core.base.video import Video
from supfl_core.signals.grid import durations_of, grid_for, note_gaps, segments_of
from supfl_core.signals.marked_parts import note_tails
from supfl_core.signals.sources import SignalSource


def videos_of(
    features: Mapping[str, Any],
    fps: float | Mapping[str, float],
    cut: tuple[int | None, int | None],
    labels: Mapping[str, Iterable[object]],
    marks: Mapping[str, Iterable[float | Mark]],
    marks_at: MarksAt,
    background: Collection[str],
    notes: Notes,
) -> list[Video]:
    """`cut` is the length of a segment and of the stride, in frames, where they are given."""
    if not features:
        raise InputError("A task needs at least one video, and `features` is empty.")
    if strays := sorted((labels.keys() | marks.keys()) - features.keys()):
        raise InputError(f"There are labels or marks but no features for {strays}.")
    if marks_at not in ("middle", "start"):
        raise InputError(f"marks_at is 'middle' or 'start', not {marks_at!r}.")
    is_named = any(isinstance(values, Mapping) for values in features.values())
    if isinstance(fps, Mapping) and not is_named:
        raise InputError(
            "fps names signals, and the videos have none. Give one number, or give each video its "
            'signals by name, as in {"a": {"video": x, "joints": q}}.'
        )
    by_name = features if is_named else {key: {FEATURES: rows} for key, rows in features.items()}
    signals = _signals(by_name, fps, is_named)
    rates = {name: one.fps for name, one in next(iter(signals.values())).items()}
    if is_named:
        spec = replace(grid_for(rates.values(), *cut), signals=tuple(rates))
    else:
        spec = FeatureSpec.for_frames(rates[FEATURES], *cut)
    durations = durations_of({key: own.values() for key, own in signals.items()}, notes)
    videos = []
    for key, own in signals.items():
        times = segments_of(durations[key], spec, key)
        content = None if spec.signals else {"frames": array_key(own[FEATURES].read(copy=False)[1])}
        source = SignalSource(own, spec, times, content)
        for name in spec.signals:
            note_gaps(own[name], key, notes)
        source.get(), source.unrest()  # Now, since the caller may go on to change its arrays.
        duration = float(times[-1, 1])
        steps = _as_steps(key, labels[key], own.values(), background) if key in labels else None
        fields = mark_fields(_as_marks(key, marks.get(key, ()), duration), duration)
        videos.append(Video(key, times, source, spec, steps, marks_at=marks_at, **fields))
    note_tails(videos, notes)
    return videos


def _signals(
    features: Mapping[str, Any], fps: float | Mapping[str, float], is_named: bool
) -> dict[str, dict[str, Signal]]:
    """Each video's signals, which must be the same in all."""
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
    return Signal(name, fps, len(table) / fps, channels=channels, reader=partial(_steady, table))


def _steady(table: Floats) -> TimedRows:
    return None, table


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


def _as_marks(name: str, moments: Iterable[float | Mark], duration: float) -> tuple[Mark, ...]:
    marks = [m if isinstance(m, Mark) else Mark(float(m)) for m in moments]
    for mark in marks:
        if not 0 <= mark.time <= duration:
            raise InputError(
                f"Video {name!r} lasts {duration:g} s but has a mark at {mark.time} s."
            )
    return tuple(sorted(marks, key=lambda mark: mark.time))
