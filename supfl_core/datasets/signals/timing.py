"""Giving a task's signals their rates and offsets."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TypeAlias

import numpy as np

from supfl_core.base.errors import InputError, SupFLError
from supfl_core.base.notes import listed
from supfl_core.base.options import ORIENTATIONS
from supfl_core.base.signals import FEATURES, VIDEO, Signal, numbers
from supfl_core.datasets.align import frames
from supfl_core.datasets.arrays.stored import StoredArray
from supfl_core.datasets.formats.source import Annotation
from supfl_core.datasets.request import LoadRequest
from supfl_core.datasets.signals.measurements import Measurements
from supfl_core.datasets.signals.opening import Opened, TaskSignals, is_camera
from supfl_core.signals.grid import note_gaps
from supfl_core.system.storage import FileStamp
from supfl_core.video.files import frame_times, probe

Signals: TypeAlias = dict[str, Signal]

_SEARCHED_VALUES = 2**26  # Reading more than these for gaps would make opening slow.
_LATEST_START = 60.0  # Seconds.


def timed_signals(
    task: TaskSignals, annotations: Sequence[Annotation], request: LoadRequest
) -> dict[str, Signals]:
    """Each recording's signals. A rate that nothing states follows from the others' lengths."""
    videos, settings = [one.name for one in task.recordings], request.settings
    timed: dict[str, Signals] = {}
    lengths: dict[str, float] = {}

    def doubt(name: str) -> tuple[bool, bool]:
        return not all(map(_has_rate, task.opened[name].values())), not settings.of_signal(name).fps

    for name in sorted(task.opened, key=doubt):
        own = {video: task.opened[name][video] for video in videos if video in task.opened[name]}
        if name in task.chosen:
            known = [one for one in annotations if one.video in own]
            timed[name] = _at_its_rate(name, own, task, lengths, known, request)
        else:  # Nothing is asked or reported about a signal that is switched off.
            with suppress(SupFLError):
                timed[name] = _at_its_rate(name, own, task, lengths, [], request.unnoted)
        if name in task.chosen or any(map(is_camera, own.values())):
            lengths = {video: pictured(one) for video, one in timed.get(name, {}).items()} | lengths
    raw = {v: {n: timed[n][v] for n in task.opened if v in timed.get(n, ())} for v in videos}
    if not task.used:
        return {v: {FEATURES: own[FEATURES]} if FEATURES in own else own for v, own in raw.items()}
    raw = {video: _shifted(own, task.chosen, request) for video, own in raw.items()}
    for name in (name for name in task.chosen if name not in task.cameras):
        if sum(one.n_rows * len(one.channels) for one in timed[name].values()) < _SEARCHED_VALUES:
            for video, signals in raw.items():
                note_gaps(signals[name], video, request.notes)
        else:
            request.notes.add("Large signals were not searched for gaps; any are filled", name)
    return raw


def _has_rate(one: Opened) -> bool:
    if isinstance(one, Measurements):
        return one.seconds is not None or one.fps is not None
    return isinstance(one, Signal)


def pictured(signal: Signal) -> float:
    """A signal's seconds, without those for which a video's sound outlasts its pictures."""
    is_own_video = signal.name == VIDEO and signal.kind == "camera"
    return signal.duration - (probe(signal.file).held if is_own_video and signal.file else 0)


def _at_its_rate(
    name: str,
    opened: Mapping[str, Opened],
    task: TaskSignals,
    lengths: Mapping[str, float],
    known: Sequence[Annotation],
    request: LoadRequest,
) -> Signals:
    """One signal in each recording."""
    named, stated = bool(task.used), request.settings.of_signal(name).fps
    arrays = {video: one for video, one in opened.items() if isinstance(one, StoredArray)}
    axes = _frame_axes(name, arrays, known, request, named) if arrays else {}
    rows = {video: array.table_shape[axes[video]] for video, array in arrays.items()}
    signals = {video: one for video, one in opened.items() if isinstance(one, Signal)}
    tables = {video: one for video, one in opened.items() if isinstance(one, Measurements)}
    for video, table in tables.items():
        if stated or _has_rate(table):
            signals[video] = table.signal(name, stated or table.fps or 1.0)
        elif tracked := _tracked(name, table, (own.get(video) for own in task.opened.values())):
            signals[video] = tracked
        else:
            rows[video] = table.n_frames
    if rows:
        fps, what = stated or request.settings.fps, f"Signal {name!r}: " if named else ""
        fps = fps or frames.unstated_fps(what, rows, lengths, known, request.model, request.notes)
        signals |= {video: tables[video].signal(name, fps) for video in rows.keys() & tables.keys()}
        files = Counter(array.path for array in arrays.values())
        for video, array in arrays.items():
            signal = array.signal(name, axes[video], fps, gaps=named)
            signals[video] = replace(signal, shares_file=files[array.path] > 1)
    _check_channels([signals[video] for video in opened])
    return signals


def _tracked(name: str, table: Measurements, others: Iterable[Opened | None]) -> Signal | None:
    """A table on the clock of its recording's first camera, if it counts that one's frames."""
    camera = next((one for one in others if isinstance(one, Signal) and is_camera(one)), None)
    if camera is None:
        return None
    share = table.n_frames / max(camera.n_rows, 1)
    if share > 2 and not table.is_pose:  # A sensor, for which the video need not be read through.
        return None
    fits = abs(table.n_frames - pictured(camera) * camera.fps) <= 2 + 0.01 * camera.n_rows
    whole = camera.file if camera.path == camera.file else None
    times = frame_times(FileStamp.of(whole)) if whole else np.empty(0)
    fits = fits or table.n_frames == len(times)
    if table.frames is None and table.is_pose and not fits:
        raise InputError(
            f"{table.path} has {table.n_frames:,} rows and its video {camera.n_rows:,} frames, so "
            "it is unclear which frame each row is for. Add a column `frame`, or if no frame was "
            f"skipped, set fps under [signals.{name}] in task.toml."
        )
    # A tracker writes no row where it sees nothing. A full table of far fewer has its own rate.
    is_tracked = table.is_pose or len(table.values) < table.n_frames or share > 0.6
    if not (fits or (table.frames is not None and is_tracked and share < 1)):
        return None
    if table.n_frames <= len(times):
        at = np.arange(table.n_frames) if table.frames is None else table.frames.astype(int)
        if np.abs(times[at] * camera.fps - at).max() > 1:  # The video's rate varies.
            table = replace(table, seconds=times[at], frames=None)
    signal = table.signal(name, camera.fps)
    return replace(signal, duration=max(signal.duration, camera.duration - signal.offset))


def _frame_axes(
    name: str,
    arrays: Mapping[str, StoredArray],
    known: Sequence[Annotation],
    request: LoadRequest,
    named: bool,
) -> dict[str, int]:
    """The axis whose length varies counts frames. If none varies, a named signal's rows do."""
    stated, settings = request.settings.of_signal(name).orientation, request.settings
    shapes = {array.table_shape for array in arrays.values()}
    if any(len(shape) == 1 for shape in shapes):
        return dict.fromkeys(arrays, 0)
    if named and len(shapes) == 1:
        return dict.fromkeys(arrays, ORIENTATIONS.index(stated or settings.orientation or "rows"))
    fps = settings.fps or frames.usual_fps(known, request.model)
    stated = stated if named else settings.orientation
    return frames.frame_axes(arrays, stated, [] if named else known, fps, request.notes)


def _check_channels(signals: Sequence[Signal]) -> None:
    named = [one for one in signals if one.channels != numbers(len(one.channels))]
    for group, key in ((signals, len), (named, tuple)):
        for one in group:
            if key(one.channels) != key(group[0].channels):
                found = " and ".join(
                    f"{each.file} has {len(each.channels)} ({listed(each.channels) or 'a video'})"
                    for each in (group[0], one)
                )
                raise InputError(
                    f"The recordings differ in the channels of signal {one.name!r}: {found}. "
                    "Give them all the same columns."
                )


def _shifted(signals: Signals, chosen: Sequence[str], request: LoadRequest) -> Signals:
    """Add the offsets, and count times of day from the earliest of them."""
    longest = max(_LATEST_START, *(one.duration for one in signals.values()))
    clocks = {
        name: one.offset
        for name, one in signals.items()
        if min(one.offset, one.offset + request.settings.of_signal(name).offset) > longest
    }
    # A slow sensor's first reading may be a cached one, from before the recording.
    starts = [time for name, time in clocks.items() if signals[name].fps >= 2] or clocks.values()
    shifted = {}
    for name, one in signals.items():
        start = min((t for t in starts if abs(one.offset - t) < longest), default=one.offset)
        start = start if name in clocks else 0.0
        if start and name in chosen:
            decision = "Times that do not start near 0 were counted from the earliest"
            request.notes.add(f"{decision} in their recording; `offset` moves a signal", name)
        shifted[name] = replace(
            one, offset=one.offset - start + request.settings.of_signal(name).offset
        )
    return shifted
