"""Choosing among a task's signals, and opening their files."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeAlias

from supfl_core.base.errors import (
    AmbiguousError,
    FormatError,
    InputError,
    ModelError,
    RolesError,
    SupFLError,
)
from supfl_core.base.notes import Notes, listed
from supfl_core.base.signals import FEATURES, MOTION, VIDEO, Signal
from supfl_core.datasets.arrays import choose_array, list_arrays
from supfl_core.datasets.arrays.stored import StoredArray
from supfl_core.datasets.folder.layout import STREAMS, RecordingFiles
from supfl_core.datasets.folder.video_names import VideoNames
from supfl_core.datasets.request import LoadRequest
from supfl_core.datasets.signals.measurements import Measurements, read_measurements
from supfl_core.datasets.signals.tables import is_table, read_table
from supfl_core.signals.cameras import motion_names, note_broken
from supfl_core.signals.sources import missing_signals, stand_in
from supfl_core.video import VIDEO_SUFFIXES, probe

Found: TypeAlias = Path | StoredArray | Signal
Opened: TypeAlias = StoredArray | Measurements | Signal


@dataclass(frozen=True)
class TaskSignals:
    """A task's signals, before they have their rates.

    Attributes:
        opened: Those that could be opened, by signal and then by recording.
        chosen: The names of those in use. It is empty where signals do not go by name: each
            recording then has its array, or else its video.
        usual: The ones that are used unless others are asked for.
        recordings: Those that have all the signals in use.
        motions: Each camera by the name of its motion. The fields above know only the camera.
        used: The names that make the features, those of motion among them.
    """

    opened: Mapping[str, Mapping[str, Opened]]
    chosen: Sequence[str]
    usual: Sequence[str]
    recordings: Sequence[RecordingFiles]
    motions: Mapping[str, str]
    used: Sequence[str]


def uses_names(recordings: Sequence[RecordingFiles], request: LoadRequest) -> bool:
    """Whether files go by a signal's name. A model that knows none reads features/ or videos/."""
    model = request.model
    only_videos = not any(one.features or one.signals for one in recordings)
    if only_videos and {*(request.signals or ())} <= {VIDEO, MOTION}:
        return False
    if request.given.signals or (model and model.signals):
        return True
    if model and any(one.features or (one.video and model.backbone) for one in recordings):
        return False
    return bool(request.stated.signals) or any(one.signals for one in recordings)


def choose_features(
    recordings: Sequence[RecordingFiles], request: LoadRequest
) -> tuple[list[RecordingFiles], LoadRequest]:
    """Use the arrays, unless other features are asked for and there are videos to make them from.

    task.toml describes the arrays where there are any. Returns the recordings to use, and the
    request with what of task.toml still applies.
    """
    stated, given, model, notes = request.stated, request.given, request.model, request.notes
    recordings = [one for one in recordings if one.features or one.video]
    with_video = [one for one in recordings if one.video]
    if not any(one.features for one in recordings):
        if model is not None and not (model.backbone or given.backbone or stated.backbone):
            raise ModelError(
                "The model was trained on features that came as arrays, so it cannot read video "
                "files. Compute the same features for them, and put those in features/."
            )
        return with_video, request
    backbone = given.backbone or (model.backbone if model else None)
    fps = given.fps or (model.fps if model and model.backbone else None)
    other_rate = stated.backbone and stated.fps and fps not in (None, stated.fps)
    if with_video and (backbone not in (None, stated.backbone) or other_rate or given.weights):
        notes.add("Other features were asked for, so they come from the videos, not the arrays")
        if lacking := [one.name for one in recordings if not one.video]:
            notes.add("Videos that have features but no video file were left out", *lacking)
        stated = replace(stated, fps=None, segment_frames=None, stride_frames=None, weights=None)
        with_video = [replace(one, features=None, array=None) for one in with_video]
        return with_video, replace(request, stated=stated)
    lacking = [one.name for one in recordings if not one.features]
    if lacking and not stated.backbone:
        for name in lacking:
            decision = "Videos with no features were left out, since the others have them"
            notes.skip(decision, name, "It has no features, and the others have.")
        return [one for one in recordings if one.features], request
    return list(recordings), request


def open_signals(
    recordings: Sequence[RecordingFiles], request: LoadRequest, named: bool
) -> TaskSignals:
    """A signal that is switched off is opened too, so that it can be shown, unless it is faulty."""
    settings, given, notes = request.settings, request.given, request.notes
    found, unnoted = _by_signal(recordings, notes), replace(request, notes=Notes())
    if not named:
        if settings.fps and VIDEO in found:  # A video beside an array would only tell its rate.
            found[VIDEO] = {r.name: r.video for r in recordings if r.video and not r.array}
        every = {name: _open(name, own, (), unnoted) for name, own in found.items() if own}
        if FEATURES in found:
            return TaskSignals(every, (), (), recordings, {}, ())
        used = (VIDEO, MOTION) if request.signals is None else request.signals
        return TaskSignals(every, (), (), recordings, {MOTION: VIDEO}, used)
    for name in settings.signal_settings.keys() - found.keys():
        notes.add("task.toml has settings for signals that are not there", name)
    usual = list(found)
    if VIDEO in found and any(one.video for one in recordings):
        # Features that were made from the videos stand for them, as they do without other signals.
        made = [FEATURES] if FEATURES in found else STREAMS if found.keys() >= {*STREAMS} else []
        spare = made if given.backbone or not made else [VIDEO]
        usual = [name for name in usual if name not in spare]
    cameras = [name for name, own in found.items() if any(map(is_camera, own.values()))]
    motions = motion_names(cameras, taken=found)
    by_default = [*usual, *(name for name, camera in motions.items() if camera in usual)]
    used = _used(list(found), cameras, list(motions), request) or by_default
    chosen = list(dict.fromkeys(motions.get(name, name) for name in used))
    filmed = {one.name for one in recordings if one.video or one.features}
    opened = {}
    for name in list(chosen):
        try:
            opened[name] = _open(name, found[name], filmed, request)
        except RolesError as question:
            if request.signals or len(chosen) == 1 or "channel" in question.table.roles.values():
                raise
            notes.add("Signals whose columns only count or name the rows were left out", name)
            chosen.remove(name)
            used.remove(name)
    for name in found.keys() - set(chosen):
        with suppress(SupFLError, OSError):
            opened[name] = _open(name, found[name], filmed, unnoted)
    present = {video for name in chosen for video in opened[name]}
    if parts := present - {one.name for one in recordings}:  # They take their table's place.
        recordings = [one for one in recordings if one.name in present or one.name in filmed]
        recordings += map(RecordingFiles, sorted(parts))
    complete = []
    for one in recordings:
        lacking = [name for name in chosen if one.name not in opened[name]]
        for name in lacking:
            decision = f"Recordings without the signal {name!r} were left out"
            notes.skip(
                f"{decision} (`signals` switches it off)",
                one.name,
                f"It lacks the signal {name!r}.",
            )
        complete += [] if lacking else [one]
    if not complete:
        examples = (f"{name} has {min(opened[name], default='none')}" for name in chosen)
        raise InputError(
            f"No recording has all of the signals: {listed(examples)}. Give a recording's files "
            "the same name in every signal's folder, or set `signals` to fewer."
        )
    in_order = {name: opened[name] for name in found if name in opened}
    return TaskSignals(in_order, chosen, usual, complete, motions, used)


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


def _used(
    found: list[str], cameras: list[str], motions: list[str], request: LoadRequest
) -> list[str]:
    """The signals that the user or the model asks for, if any."""
    model, asked, every = request.model, request.signals or (), found + motions
    if request.given.signals or model is None:
        return list(dict.fromkeys(_full_name(name, every) for name in asked))
    if missing := [name for name in asked if name not in every]:
        raise missing_signals(model, missing, "the task", found)
    fitting = cameras[:1] if model.backbone else [name for name in found if name not in cameras]
    return list(asked) or [stand_in(fitting or found, model)]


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


def is_camera(source: Found | Opened) -> bool:
    if isinstance(source, Signal):
        return source.kind == "camera"
    return isinstance(source, Path) and source.suffix.lower() in VIDEO_SUFFIXES


def _open(
    name: str,
    sources: Mapping[str, Found],
    filmed: Collection[str],
    request: LoadRequest,
) -> dict[str, Opened]:
    """One signal by recording. `filmed` are the recordings that have a video or features."""
    opened: dict[str, Opened] = {}
    settings, notes = request.settings, request.notes
    tables, faults = {}, list[InputError]()
    for video, source in sources.items():
        if not isinstance(source, Path):
            opened[video] = source
        elif is_camera(source):
            try:
                opened[video] = Signal(name, probe(source).fps, probe(source).duration, file=source)
            except FormatError as error:
                note_broken(notes, source, error, video)
        elif is_table(source):
            try:
                tables[video] = read_table(source, notes)
            except FormatError as error:
                faults.append(error)
                notes.skip("Faulty tables were skipped", video, error, str(error).rstrip("."))
        else:
            try:
                opened[video] = _array_in(source, settings.array, notes)
            except InputError as error:
                faults.append(error)
                request.skip(video, error)
    if tables:
        names, own = VideoNames(filmed), settings.of_signal(name)
        for part, one in read_measurements(name, tables, filmed, own, notes).items():
            opened[part if part in tables else names.of_cell(part) or part] = one
    elif faults and not opened:
        raise faults[0]
    return opened


def _array_in(path: Path, wanted: str | None, notes: Notes) -> StoredArray:
    arrays = list_arrays(path, notes)
    if len(arrays) == 1 and len(arrays[0].shape) == 1 and arrays[0].shape[0]:
        return arrays[0]
    return choose_array(path, arrays, wanted if len(arrays) > 1 else None, notes)
