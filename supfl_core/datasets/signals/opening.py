"""Choosing among a task's signals, and opening their files."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeAlias

from supfl_core.base.errors import AmbiguousError, FormatError, InputError, RolesError, SupFLError
from supfl_core.base.notes import Notes, listed
from supfl_core.base.signals import FEATURES, MOTION, VIDEO, Signal
from supfl_core.base.text import timestamp
from supfl_core.datasets.arrays import StoredArray, choose_array, is_tcn, list_arrays
from supfl_core.datasets.extraction import note_broken
from supfl_core.datasets.folder.layout import RecordingFiles
from supfl_core.datasets.folder.names import VideoNames
from supfl_core.datasets.formats.data_sets import read_tcn_labels
from supfl_core.datasets.formats.source import Annotation
from supfl_core.datasets.request import LoadRequest
from supfl_core.datasets.signals.measurements import Measurements, read_measurements
from supfl_core.datasets.signals.tables import is_table, read_table
from supfl_core.signals.sources import missing_signals, stand_in
from supfl_core.video import VIDEO_SUFFIXES, probe

Opened: TypeAlias = StoredArray | Measurements | Signal
_Files: TypeAlias = dict[str, Path | StoredArray | Signal]
"""One signal's files, by recording."""
_STREAMS = {"rgb", "flow"}


@dataclass(frozen=True)
class TaskSignals:
    """A task's signals, before they have their rates.

    Attributes:
        request: What the load asks for.
        recordings: Those that have all the signals in use.
        opened: The signals that could be opened, by name and then by recording.
        chosen: The names of those in use. A camera is in use if its motion is.
        used: The names that make the features, as `FeatureSpec.signals`. It is empty where signals
            do not go by name: each recording then has its array, or else its video.
        motions: Each camera by the name of its motion.
        cameras: Those that set the segments. A video that features stand for does not.
        labels: What the feature files and the data set say of the steps.
    """

    request: LoadRequest
    recordings: Sequence[RecordingFiles]
    opened: Mapping[str, Mapping[str, Opened]]
    chosen: Sequence[str]
    used: Sequence[str]
    motions: Mapping[str, str]
    cameras: Collection[str]
    labels: Sequence[Annotation]


def open_signals(
    recordings: list[RecordingFiles], names_by_id: Mapping[str, str], request: LoadRequest
) -> TaskSignals:
    """A signal that is switched off is opened too, so that it can be shown, unless it is faulty."""
    model, notes = request.model, request.notes
    # A model that knows no names reads features/ or videos/ alone, as a task does with no others.
    fits = model and any(one.features or (one.video and model.backbone) for one in recordings)
    is_alone = not request.signals and (fits or not any(one.signals for one in recordings))
    if is_alone:
        recordings = _features_or_videos(recordings, request)
    recordings, labels = _open_headers(recordings, names_by_id, request)
    found = _by_signal(recordings, notes)
    cameras = [name for name, files in found.items() if any(map(is_camera, files.values()))]
    motions = _motion_names(cameras, taken=found)
    usual = _usual(found, recordings, request)
    if is_alone and (model or FEATURES in found):
        used, chosen, motions = [], [FEATURES if FEATURES in found else VIDEO], {}
        if request.settings.fps:  # A video beside an array would only tell its rate.
            found[VIDEO] = {
                one.name: one.video for one in recordings if one.video and not one.array
            }
    else:
        for name in request.stated.signal_settings.keys() - found.keys():
            notes.add("task.toml has settings for signals that are not there", name)
        used = _asked(list(found), cameras, list(motions), request)
        used = used or [*usual, *(name for name, camera in motions.items() if camera in usual)]
        chosen = list(dict.fromkeys(motions.get(name, name) for name in used))

    filmed = {one.name for one in recordings if one.video or one.features}
    opened = {}
    for name, files in found.items():
        if name not in chosen:
            with suppress(SupFLError, OSError):
                opened[name] = _open(name, files, filmed, request.unnoted)
            continue
        try:
            opened[name] = _open(name, files, filmed, request)
        except RolesError as question:
            if request.signals or len(chosen) == 1 or "channel" in question.table.roles.values():
                raise
            notes.add("Signals whose columns only count or name the rows were left out", name)
            chosen.remove(name)
            used.remove(name)
    if used:
        recordings = _complete(recordings, {name: opened[name] for name in chosen}, filmed, notes)
    cameras = [name for name in cameras if name in opened and name in (*chosen, *usual)]
    return TaskSignals(request, recordings, opened, chosen, used, motions, cameras, labels)


def _features_or_videos(
    recordings: Sequence[RecordingFiles], request: LoadRequest
) -> list[RecordingFiles]:
    """Use the arrays, unless other features are asked for and there are videos to make them from.

    task.toml describes the arrays where there are any, so `request` then loses that part of it.
    """
    stated, given, model, notes = request.stated, request.given, request.model, request.notes
    recordings = [replace(one, signals={}) for one in recordings if one.features or one.video]
    with_video = [one for one in recordings if one.video]
    with_features = [one for one in recordings if one.features]
    if not (with_video and with_features):
        return recordings
    backbone = given.backbone or (model.backbone if model else None)
    fps = given.fps or (model.fps if model and model.backbone else None)
    other_rate = stated.backbone and stated.fps and fps not in (None, stated.fps)
    if backbone not in (None, stated.backbone) or other_rate or given.weights:
        notes.add("Other features were asked for, so they come from the videos, not the arrays")
        if lacking := [one.name for one in recordings if not one.video]:
            notes.add("Videos that have features but no video file were left out", *lacking)
        request.stated = replace(
            stated, fps=None, segment_frames=None, stride_frames=None, weights=None
        )
        return [replace(one, features=None, array=None) for one in with_video]
    if stated.backbone:
        return recordings
    for one in (one for one in recordings if not one.features):
        decision = "Videos with no features were left out, since the others have them"
        notes.skip(decision, one.name, "It has no features, and the others have.")
    return with_features


def _open_headers(
    recordings: Sequence[RecordingFiles], names_by_id: Mapping[str, str], request: LoadRequest
) -> tuple[list[RecordingFiles], list[Annotation]]:
    """The recordings whose features or video open, and the labels that come with them."""
    usable, labels, faults, notes = [], [], [], request.notes
    for one in recordings:
        if one.features and not one.array:
            try:
                arrays = list_arrays(one.features, notes)
                one.array = choose_array(one.features, arrays, request.settings.array, notes)
            except InputError as error:
                faults.append(error)
                request.skip(one.name, error)
                continue
            if is_tcn(arrays):
                found = read_tcn_labels(arrays, names_by_id)
                labels.append(replace(found, video=one.name, path=one.features))
        elif one.video and not one.features:
            try:
                _note_footage(notes, one.video)
            except FormatError as error:
                faults.append(error)
                note_broken(notes, one.video, error, one.name)
                continue
        if one.steps and one.home:
            labels.append(Annotation(one.name, one.steps, path=one.home))
        usable.append(one)
    if not usable:
        raise faults[0]
    return usable, labels


def _note_footage(notes: Notes, path: Path) -> None:
    """Open a video file, and record what was decided about its length."""
    info = probe(path)
    if info.parts:
        decision = "Recordings that were joined into one file were read one after the other"
        joins = ", ".join(timestamp(part.end - info.origin) for part in info.parts[:-1])
        notes.add(decision, f"{path.name} (joined at {joins})")
    if info.held:
        decision = "Where the sound outlasts the pictures, the last picture stays up to the end"
        notes.add(decision, f"{path.name} (from {timestamp(info.duration - info.held)})")


def _by_signal(recordings: Sequence[RecordingFiles], notes: Notes) -> dict[str, _Files]:
    """By signal, and then by recording. The videos/ and features/ come first."""
    found: dict[str, _Files] = {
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


def _motion_names(cameras: Sequence[str], taken: Collection[str]) -> dict[str, str]:
    """Each camera by the name of its motion: "motion" for the first, and else "CAMERA.motion"."""
    names = {
        f"{camera}.{MOTION}" if i or MOTION in taken else MOTION: camera
        for i, camera in enumerate(cameras)
    }
    return {name: camera for name, camera in names.items() if name not in taken}


def _usual(
    found: Collection[str], recordings: Sequence[RecordingFiles], request: LoadRequest
) -> list[str]:
    """All signals, but features that were made from the videos stand for them."""
    made = {FEATURES} if FEATURES in found else _STREAMS if _STREAMS.issubset(found) else set()
    if not (made and any(one.video for one in recordings)):
        return list(found)
    return [name for name in found if name not in (made if request.given.backbone else {VIDEO})]


def _asked(
    found: list[str], cameras: list[str], motions: list[str], request: LoadRequest
) -> list[str]:
    """The signals that the user or the model asks for, if any."""
    model, asked, every = request.model, request.signals, found + motions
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


def _complete(
    recordings: list[RecordingFiles],
    in_use: Mapping[str, Collection[str]],
    filmed: Collection[str],
    notes: Notes,
) -> list[RecordingFiles]:
    """The recordings that have every signal `in_use`. Those that a table holds take its place."""
    present = {video for videos in in_use.values() for video in videos}
    if parts := present - {one.name for one in recordings}:
        recordings = [one for one in recordings if one.name in present or one.name in filmed]
        recordings += map(RecordingFiles, sorted(parts))
    for name, videos in in_use.items():
        decision = (
            f"Recordings without the signal {name!r} were left out (`signals` switches it off)"
        )
        for one in (one for one in recordings if one.name not in videos):
            notes.skip(decision, one.name, f"It lacks the signal {name!r}.")
    if complete := [one for one in recordings if all(one.name in own for own in in_use.values())]:
        return complete
    examples = (f"{name} has {min(videos, default='none')}" for name, videos in in_use.items())
    raise InputError(
        f"No recording has all of the signals: {listed(examples)}. Give a recording's files "
        "the same name in every signal's folder, or set `signals` to fewer."
    )


def is_camera(source: Path | Opened) -> bool:
    if isinstance(source, Signal):
        return source.kind == "camera"
    return isinstance(source, Path) and source.suffix.lower() in VIDEO_SUFFIXES


def _open(
    name: str, sources: _Files, filmed: Collection[str], request: LoadRequest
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
