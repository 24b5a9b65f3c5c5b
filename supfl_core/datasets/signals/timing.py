"""Giving a task's signals their rates and offsets, and its arrays their axis of frames."""

import statistics
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np

from supfl_core.base.errors import AmbiguousError, InputError, LimitError, SupFLError
from supfl_core.base.limits import MAX_FEATURE_SIZE
from supfl_core.base.notes import Notes, listed
from supfl_core.base.segments import FeatureSpec
from supfl_core.base.signals import FEATURES, VIDEO, Signal, numbers
from supfl_core.datasets.arrays import StoredArray
from supfl_core.datasets.formats.source import Annotation
from supfl_core.datasets.options import ORIENTATIONS
from supfl_core.datasets.request import LoadRequest
from supfl_core.datasets.signals.measurements import Measurements
from supfl_core.datasets.signals.opening import Opened, TaskSignals, is_camera
from supfl_core.signals.grid import note_gaps
from supfl_core.system.storage import FileStamp
from supfl_core.video.files import frame_times, probe

Signals: TypeAlias = dict[str, Signal]

_SEARCHED_VALUES = 2**26  # Reading more than these for gaps would make opening slow.
_LATEST_START = 60.0  # Seconds.

_FEW_FRAMES = 5
_FEW_IN_A_LONG_VIDEO = 0.005
_LARGEST_RATIO = 120
_USUAL_WINDOWS = (8, 16, 32, 64)
_USUAL_SIZES = {64, 128, 256, 384, 512, 768, 1024, 1280, 1536, 2048, 4096}
_OVERRUN = 1.1


def timed_signals(task: TaskSignals, annotations: Sequence[Annotation]) -> dict[str, Signals]:
    """Each recording's signals. A rate that nothing states follows from the others' lengths."""
    videos, request = [one.name for one in task.recordings], task.request
    timed: dict[str, Signals] = {}
    lengths: dict[str, float] = {}

    def doubt(name: str) -> tuple[bool, bool]:
        stated = request.settings.of_signal(name).fps
        return not all(map(_has_rate, task.opened[name].values())), not stated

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
        fps = fps or _unstated_fps(what, rows, lengths, known, request)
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
    """The axis of frames, 0 or 1, for each video: that whose length varies.

    If none varies, a named signal has a row per frame, and for another the annotations help.
    """
    settings, notes = request.settings, request.notes
    stated = settings.of_signal(name).orientation if named else settings.orientation
    shapes = {video: array.table_shape for video, array in arrays.items()}
    if any(len(shape) == 1 for shape in shapes.values()):
        return dict.fromkeys(arrays, 0)
    if named and len({*shapes.values()}) == 1:
        return dict.fromkeys(arrays, ORIENTATIONS.index(stated or settings.orientation or "rows"))
    fps, known = settings.fps or _usual_fps(known, request.model), [] if named else known
    sizes = set.intersection(*map(set, shapes.values()))
    if stated:
        axes = dict.fromkeys(shapes, ORIENTATIONS.index(stated))
    elif len(sizes) == 2 or all(rows == columns for rows, columns in shapes.values()):
        frames = _frames_of_equals(next(iter(arrays.values())), known, fps, notes)
        axes = {video: shape.index(frames) for video, shape in shapes.items()}
    elif sizes:
        # The feature size is the length that all videos share. A square array goes with the rest.
        axes = {video: int(n in sizes) for video, (n, other) in shapes.items() if n != other}
        axes = dict.fromkeys(shapes, statistics.mode(axes.values())) | axes
    else:  # They are refused below, where the axis that varies less shows which array is odd.
        rows, columns = zip(*shapes.values(), strict=True)
        axes = dict.fromkeys(shapes, int(len(set(rows)) < len(set(columns))))
    _check_sizes({array.table_shape[1 - axes[video]]: array for video, array in arrays.items()})
    turned = [video for video, axis in axes.items() if axis and not stated]
    if turned and len(turned) < len(axes):
        notes.add("These arrays have a column per frame, and were transposed", *turned)
    elif turned and not any(one.n_labels or one.segments for one in known):
        notes.add("The arrays have a column per frame, and were transposed")
    return axes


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


@dataclass(frozen=True)
class LabelFit:
    """How labels lie on frames, and how many of the frames are kept.

    Where the frames are the rows of a sliding `window`, `n_frames` also counts those that are
    missing at both ends, and the first row is frame `first_row`.
    """

    frames_per_label: float
    n_frames: int
    window: int | None = None
    first_row: int = 0


def fit_window(n_rows: int, n_labels: int, stated: int | None = None) -> LabelFit | None:
    """The fit of rows that each describe a window of frames, and so fall short of the labels."""
    if not 0 < n_rows < n_labels:
        return None
    for window in (stated,) if stated else _USUAL_WINDOWS:
        stride = (n_labels - window) // max(n_rows - 1, 1)
        if stride < 1 or (not stated and 3 * window > n_labels):
            continue
        # Some extractors leave the last window out.
        whole = (n_labels - window) // stride + 1
        if stride < window and (n_rows == whole or (stride == 1 and n_rows == whole - 1)):
            first_row = (window + stride - 1) // (2 * stride)
            return LabelFit(1 / stride, -(-n_labels // stride), window, first_row)
    return None


def fit_lengths(n_frames: int, n_labels: int) -> LabelFit | None:
    """Trim a difference of a few frames, or resample by a whole ratio. None if neither fits."""
    shorter, longer = sorted((n_frames, n_labels))
    if shorter == 0:
        return None
    few = min(max(_FEW_FRAMES, _FEW_IN_A_LONG_VIDEO * longer), shorter / 3)
    if longer - shorter <= few:
        return LabelFit(1.0, shorter)
    ratio = round(longer / shorter)
    # Taking every r-th frame leaves a remainder of less than r.
    if 2 <= ratio <= _LARGEST_RATIO and abs(longer - ratio * shorter) <= min(ratio, shorter / 4):
        return LabelFit(ratio if n_frames > n_labels else 1 / ratio, n_frames)
    return None


def _frames_of_equals(
    array: StoredArray, known: Sequence[Annotation], fps: float, notes: Notes
) -> int:
    """All videos have the same two lengths, as a lone video does. Which one counts frames?"""
    rows, columns = array.table_shape
    counts = [one.n_labels for one in known if one.n_labels]
    for own in (one.segments for one in known if one.segments):
        counts.append(len(own.times) if len(own.times) in (rows, columns) else own.frames[-1, 1])
    frames = _frames_by_labels(rows, columns, int(counts[0])) if counts else None
    if frames is None:
        last = _last_time(known)
        frames = _frames_by_times(rows, columns, last and last * fps)
        if frames == rows != columns:
            notes.add(f"The {rows} × {columns} features were read as a row per frame")
    if frames is None or rows == columns:
        raise AmbiguousError(
            f"{array.path} has shape {array.table_shape}, and neither labels nor other videos "
            'tell which axis counts frames. Set `orientation` to "rows" if each row is a frame, '
            'or to "columns".',
            "orientation",
            ORIENTATIONS,
        )
    return frames


def _frames_by_labels(rows: int, columns: int, count: int) -> int | None:
    fits = {n: fit for n in (rows, columns) if (fit := fit_lengths(n, count))}
    close = [n for n, fit in fits.items() if fit.frames_per_label == 1]
    windows = {n: fit for n in (rows, columns) if (fit := fit_window(n, count))}
    close = close or [n for n, fit in windows.items() if fit.frames_per_label == 1]
    if close:
        return min(close, key=lambda n: abs(n - count))
    # Some length divides the labels by chance, so a whole ratio never turns an array.
    if [*(fits or windows)] == [rows] and rows not in _USUAL_SIZES:
        return rows
    # With no fit at all, the nearer length gives the refusal its most telling figures.
    return None if fits or windows else min(rows, columns, key=lambda n: abs(n - count))


def _frames_by_times(rows: int, columns: int, last_frame: float | None) -> int | None:
    """Our own layout has a row per frame, which holds unless something speaks against it."""
    if last_frame is not None:
        long_enough = [n for n in (rows, columns) if last_frame <= 1.02 * n + 1]
        filled = [n for n in long_enough if last_frame >= 0.9 * n]
        if len(fitting := filled or long_enough) == 1:
            return fitting[0]
        if long_enough and rows < columns and last_frame > rows / 2:
            return rows
    if rows not in _USUAL_SIZES and (rows > columns or columns in _USUAL_SIZES):
        return rows
    return rows if rows > 4 * columns and columns < min(_USUAL_SIZES) else None


def _check_sizes(by_size: Mapping[int, StoredArray]) -> None:
    if len(by_size) > 1:
        found = listed(f"{array.table_shape} in {array.path.name}" for array in by_size.values())
        raise InputError(
            f"The videos differ in feature size: {found}. Compute them all with one network, "
            "and check `orientation` if it is set."
        )
    if (size := max(by_size)) > MAX_FEATURE_SIZE:
        raise LimitError(
            f"{by_size[size].path} has a feature size of {size:,}, and the limit is "
            f"{MAX_FEATURE_SIZE:,}. Reduce the features, by pooling or PCA."
        )


def _last_time(known: Iterable[Annotation]) -> float | None:
    """The latest moment that annotations in seconds speak of."""
    timed = (one for one in known if one.n_labels is None and not one.in_frames)
    return max((time for one in timed for time in one.times), default=None)


def _usual_fps(annotations: Iterable[Annotation], model: FeatureSpec | None) -> float:
    """The rate to assume: the model's, or that of the features that come with these annotations."""
    of_format = next((one.fps for one in annotations if one.fps), FeatureSpec().fps)
    return model.fps if model else of_format


def _unstated_fps(
    what: str,
    n_frames: Mapping[str, int],
    durations: Mapping[str, float],
    known: Sequence[Annotation],
    request: LoadRequest,
) -> float:
    """Work the rate out from `durations`, or else take the model's or the data set's usual one.

    Any other guess would move annotations that count seconds, so then the user is asked.
    `what` starts each message, where the signal has a name.
    """
    model, notes = request.model, request.notes
    # Arrays with a row for each of the data set's own segments say nothing of a rate.
    rows = n_frames.keys() - {one.video for one in known if one.segments}
    rates = [n_frames[name] / durations[name] for name in rows & durations.keys()]
    if rates and max(rates) <= _OVERRUN * min(rates):
        rate = statistics.median(rates)
        rate = round(rate) if abs(rate - round(rate)) < 0.02 * rate else float(f"{rate:.4g}")
        notes.add(f"{what}No fps is set; the videos' lengths give {rate:g} feature frames a second")
        return rate
    usual = _usual_fps(known, model)
    is_known = model or any(one.fps for one in known)
    for one in known:
        last = _last_time([one]) if (name := one.video) in rows else None
        if last is not None and (not is_known or last > _OVERRUN * n_frames[name] / usual + 1):
            raise AmbiguousError(
                f"{what}The annotations count seconds, so how many of the {n_frames[name]:,} rows "
                f"of {name!r} make a second? Set `fps` to that rate.",
                "fps",
            )
    decision = f"No fps is set, so {usual:g} frames a second was assumed; set `fps` if it is not"
    notes.add(what + decision)
    return usual
