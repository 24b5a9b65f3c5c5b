"""A task's named signals: choosing among them, opening their files, and timing them."""

import statistics
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TypeAlias

import numpy as np

from supfl_core.base.errors import AmbiguousError, FormatError, InputError, SupFLError
from supfl_core.base.notes import Notes, listed
from supfl_core.base.options import ORIENTATIONS
from supfl_core.base.segments import FeatureSpec
from supfl_core.base.signals import FEATURES, VIDEO, Signal, numbers
from supfl_core.datasets.align import frames
from supfl_core.datasets.align.videos import TimedSignals, shown
from supfl_core.datasets.arrays import choose_array, list_arrays
from supfl_core.datasets.arrays.stored import StoredArray
from supfl_core.datasets.folder.annotation_files import Annotations
from supfl_core.datasets.folder.layout import STREAMS, RecordingFiles
from supfl_core.datasets.folder.task_file import SignalSettings, TaskFile
from supfl_core.datasets.formats.source import Annotation
from supfl_core.datasets.request import LoadRequest
from supfl_core.datasets.signals.tables import TABLE_SUFFIXES, SensorTable, read_table
from supfl_core.signals.cameras import note_broken
from supfl_core.signals.grid import durations_of, note_gaps
from supfl_core.signals.sources import missing_signals, stand_in
from supfl_core.video import VIDEO_SUFFIXES, probe

Found: TypeAlias = Path | StoredArray | Signal
Signals: TypeAlias = dict[str, Signal]

_SEARCHED_VALUES = 2**26  # Reading more than these for gaps would make opening slow.
_LATEST_START = 60.0  # Seconds.


@dataclass
class OpenedSignal:
    """One signal in each recording that has it. Those in `without_rate` count a row as a second."""

    by_video: dict[str, Signal] = field(default_factory=dict)
    without_rate: set[str] = field(default_factory=set)

    @property
    def is_camera(self) -> bool:
        return any(signal.kind == "camera" for signal in self.by_video.values())


@dataclass(frozen=True)
class TaskSignals:
    """The signals that could be opened, those `chosen` for use, and the recordings with all these.

    `usual` are the ones that are used unless others are asked for.
    """

    opened: Mapping[str, OpenedSignal]
    chosen: Sequence[str]
    usual: Sequence[str]
    recordings: list[RecordingFiles]


def uses_names(recordings: Sequence[RecordingFiles], request: LoadRequest) -> bool:
    """Whether signals go by name. A model that knows none reads features/ or videos/ alone."""
    model = request.model
    if request.given.signals or (model and model.signals):
        return True
    if model and any(one.features or (one.video and model.backbone) for one in recordings):
        return False
    return bool(request.stated.signals) or any(one.signals for one in recordings)


def open_signals(recordings: Sequence[RecordingFiles], request: LoadRequest) -> TaskSignals:
    """A signal that is switched off is opened too, so that it can be shown, unless it is faulty."""
    settings, given, model, notes = request.settings, request.given, request.model, request.notes
    found = _by_signal(recordings, notes)
    for name in settings.signal_settings.keys() - found.keys():
        notes.add("task.toml has settings for signals that are not there", name)
    usual = list(found)
    if VIDEO in found and any(one.video for one in recordings):
        # Features that were made from the videos stand for them, as they do without other signals.
        made = [FEATURES] if FEATURES in found else STREAMS if found.keys() >= {*STREAMS} else []
        spare = made if given.backbone or not made else [VIDEO]
        usual = [name for name in usual if name not in spare]
    chosen = _chosen(found, usual, given.signals or (None if model else settings.signals), model)
    opened = {name: _open(name, found[name], settings, notes) for name in chosen}
    for name in found.keys() - set(chosen):
        with suppress(SupFLError, OSError):
            opened[name] = _open(name, found[name], settings, Notes())
    complete = []
    for one in recordings:
        lacking = [name for name in chosen if one.name not in opened[name].by_video]
        for name in lacking:
            decision = f"Recordings without the signal {name!r} were left out"
            notes.add(f"{decision} (`signals` switches it off)", one.name)
        complete += [] if lacking else [one]
    if not complete:
        examples = (f"{name} has {min(opened[name].by_video, default='none')}" for name in chosen)
        raise InputError(
            f"No recording has all of the signals: {listed(examples)}. Give a recording's files "
            "the same name in every signal's folder, or set `signals` to fewer."
        )
    return TaskSignals({n: opened[n] for n in found if n in opened}, chosen, usual, complete)


def _by_signal(recordings: Sequence[RecordingFiles], notes: Notes) -> dict[str, dict[str, Found]]:
    """By signal, and then by recording. The videos/ and features/ come first."""
    found: dict[str, dict[str, Found]] = {
        VIDEO: {one.name: one.video for one in recordings if one.video},
        FEATURES: {one.name: one.array for one in recordings if one.array},
    }
    for name in found.keys() & {name for one in recordings for name in one.signals}:
        if found[name]:
            notes.add(f"signals/{name} takes the name of the task's own {name}, which is no signal")
        found[name] = {}
    for one in recordings:
        for name, source in one.signals.items():
            found.setdefault(name, {})[one.name] = source
    return {name: own for name, own in found.items() if own}


def _chosen(
    found: Mapping[str, Mapping[str, Found]],
    usual: list[str],
    asked: str | None,
    model: FeatureSpec | None,
) -> list[str]:
    if asked:
        return list(dict.fromkeys(_full_name(name, list(found)) for name in asked.split(",")))
    if model is None:
        return usual
    if missing := [name for name in model.signals if name not in found]:
        raise missing_signals(model, missing, "the task", found)
    cameras = [name for name, own in found.items() if _is_camera(next(iter(own.values())))]
    fitting = cameras[:1] if model.backbone else [name for name in found if name not in cameras]
    return list(model.signals) or [stand_in(fitting or found, model)]


def _full_name(name: str, names: list[str]) -> str:
    """The end of a dotted name is enough, as "state" for "observation.state"."""
    fitting = [name] if name in names else [full for full in names if full.endswith(f".{name}")]
    if len(fitting) != 1:
        raise AmbiguousError(
            f"The task has no signal {name!r}, only {listed(names)}. Set `signals` to those.",
            "signals",
            names,
        )
    return fitting[0]


def _is_camera(source: Found) -> bool:
    if isinstance(source, Signal):
        return source.kind == "camera"
    return isinstance(source, Path) and source.suffix.lower() in VIDEO_SUFFIXES


def _open(
    name: str, sources: Mapping[str, Found], settings: TaskFile, notes: Notes
) -> OpenedSignal:
    opened, arrays = OpenedSignal(), {}
    order: tuple[str, ...] = ()
    for video, source in sources.items():
        if isinstance(source, Signal):
            opened.by_video[video] = source
        elif isinstance(source, StoredArray):
            arrays[video] = source
        elif _is_camera(source):
            try:
                info = probe(source)
                opened.by_video[video] = Signal(name, info.fps, info.duration, file=source)
            except FormatError as error:
                note_broken(notes, source, error)
        elif source.suffix.lower() in TABLE_SUFFIXES:
            table = read_table(source, notes)
            order = order or table.channels
            opened.by_video[video] = _of_table(name, _in_order(table, order), source)
            opened.without_rate |= {video} if table.times is None else set()
        else:
            arrays[video] = _array_in(source, settings.array, notes)
    files = Counter(array.path for array in arrays.values())
    for video, axis in _frame_axes(name, arrays, settings, notes).items():
        signal = arrays[video].signal(name, axis, fps=1.0)
        opened.by_video[video] = replace(signal, shares_file=files[arrays[video].path] > 1)
        opened.without_rate.add(video)
    _check_channels(list(opened.by_video.values()))
    return opened


def _in_order(table: SensorTable, order: tuple[str, ...]) -> SensorTable:
    if table.channels == order or sorted(table.channels) != sorted(set(order)):
        return table
    columns = [table.channels.index(channel) for channel in order]
    return replace(table, channels=order, values=table.values[:, columns])


def _of_table(name: str, table: SensorTable, path: Path) -> Signal:
    signal = Signal(name, 1.0, len(table.values), 0.0, table.channels, path, reader=table.rows)
    if table.times is None:
        return signal
    steps = np.diff(table.times)
    if not steps.any():
        raise FormatError(f"{path} has only one time. Give it more rows.")
    step = steps[steps <= 1.6 * np.median(steps[steps > 0])].mean()  # Without the gaps.
    first, last = table.times[[0, -1]].tolist()
    fps = float(f"{1 / step:.4g}")
    return replace(signal, fps=fps, duration=last - first + 1 / fps, offset=first)


def _array_in(path: Path, wanted: str | None, notes: Notes) -> StoredArray:
    arrays = list_arrays(path, notes)
    if len(arrays) == 1 and len(arrays[0].shape) == 1 and arrays[0].shape[0]:
        return arrays[0]
    return choose_array(path, arrays, wanted if len(arrays) > 1 else None, notes)


def _frame_axes(
    name: str, arrays: Mapping[str, StoredArray], settings: TaskFile, notes: Notes
) -> dict[str, int]:
    """The axis whose length varies counts frames. If none varies, rows do unless that is stated."""
    own = settings.signal_settings.get(name)
    stated = own.orientation if own else None
    shapes = {array.table_shape for array in arrays.values()}
    if any(len(shape) == 1 for shape in shapes):
        return dict.fromkeys(arrays, 0)
    if len(shapes) > 1:
        return frames.frame_axes(arrays, stated, {}, {}, notes)
    return dict.fromkeys(arrays, ORIENTATIONS.index(stated or settings.orientation or "rows"))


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


def timed_signals(
    signals: TaskSignals, annotations: Annotations, request: LoadRequest
) -> TimedSignals:
    """Settle the signals' rates and offsets, each recording's length, and the one grid."""
    chosen, notes = signals.chosen, request.notes
    at_rates = _at_their_rates(signals, annotations, request)
    raw = {video: _shifted(own, chosen, request) for video, own in at_rates.items()}
    # A camera keeps the clock when it is switched off, since it is still played.
    timing = {
        video: [one for one in own.values() if one.name in chosen or one is shown(own)]
        for video, own in raw.items()
    }
    durations = durations_of(timing, notes)
    cameras = [name for name, opened in signals.opened.items() if opened.is_camera]
    filmed = set(cameras) & {*chosen, *signals.usual}
    rates = [] if filmed else [statistics.median(raw[v][n].fps for v in raw) for n in chosen]
    spec = request.for_signals(durations.values(), rates, [n for n in cameras if n in chosen])
    for name in (name for name in chosen if name not in cameras):
        if (
            sum(own[name].n_rows * len(own[name].channels) for own in raw.values())
            < _SEARCHED_VALUES
        ):
            for video, own in raw.items():
                note_gaps(own[name], video, notes)
        else:
            notes.add("Large signals were not searched for gaps; any are filled", name)
    return TimedSignals(raw, durations, replace(spec, signals=tuple(chosen)))


def _stated(name: str, request: LoadRequest) -> SignalSettings:
    return request.settings.signal_settings.get(name, SignalSettings())


def _at_their_rates(
    signals: TaskSignals, annotations: Annotations, request: LoadRequest
) -> dict[str, Signals]:
    """Each recording's signals. A rate that nothing states follows from the others' lengths."""
    opened = signals.opened
    raw = {
        one.name: {n: o.by_video[one.name] for n, o in opened.items() if one.name in o.by_video}
        for one in signals.recordings
    }
    rates = {name: _stated(name, request).fps or request.settings.fps for name in opened}
    lengths: dict[str, float] = {}
    for name in sorted(opened, key=lambda n: (bool(opened[n].without_rate), not rates[n])):
        in_use = name in signals.chosen
        if rows := {v: raw[v][name].n_rows for v in raw if v in opened[name].without_rate}:
            # Nothing is asked or reported about a signal that is switched off.
            known = [(video, one) for video, one in annotations if video in rows and in_use]
            asked = request if in_use else replace(request, notes=Notes())
            fps = rates[name] or _unstated_fps(name, rows, lengths, known, asked)
            for video, count in rows.items():
                raw[video][name] = replace(raw[video][name], fps=fps, duration=count / fps)
        if in_use or opened[name].is_camera:
            lengths = {v: own[name].duration for v, own in raw.items() if name in own} | lengths
    return raw


def _unstated_fps(
    name: str,
    rows: Mapping[str, int],
    lengths: Mapping[str, float],
    known: Sequence[tuple[str, Annotation]],
    request: LoadRequest,
) -> float:
    others, said = {video: lengths[video] for video in rows if video in lengths}, Notes()
    usual = frames.usual_fps(known, request.model)
    try:
        fps = frames.unstated_fps(rows, others, frames.last_times(known), usual, said)
    except SupFLError as error:
        raise AmbiguousError(f"Signal {name!r}: {error}", "fps") from error
    for sentence in said.sentences():
        request.notes.add(f"Signal {name!r}: {sentence.removesuffix('.')}")
    return fps


def _shifted(signals: Signals, chosen: Sequence[str], request: LoadRequest) -> Signals:
    """Add the offsets, and count times of day from the earliest of them."""
    longest = max(_LATEST_START, *(one.duration for one in signals.values()))
    clocks = {
        name: one.offset
        for name, one in signals.items()
        if min(one.offset, one.offset + _stated(name, request).offset) > longest
    }
    shifted = {}
    for name, one in signals.items():
        start = min((t for t in clocks.values() if 0 <= one.offset - t < longest), default=0.0)
        start = start if name in clocks else 0.0
        if start and name in chosen:
            decision = "Times that do not start near 0 were counted from the earliest"
            request.notes.add(f"{decision} in their recording; `offset` moves a signal", name)
        shifted[name] = replace(one, offset=one.offset - start + _stated(name, request).offset)
    return shifted
