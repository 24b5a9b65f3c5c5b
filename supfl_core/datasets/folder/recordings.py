"""From a task's files to its recordings, each with its features, video and signals."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import cast

from supfl_core.base.errors import FormatError, InputError
from supfl_core.base.notes import Notes, listed
from supfl_core.base.segments import check_fps
from supfl_core.base.signals import Signal
from supfl_core.datasets.arrays import (
    ARRAY_SUFFIXES,
    GENERAL_SUFFIXES,
    choose_array,
    is_tcn,
    list_arrays,
)
from supfl_core.datasets.arrays.binary import hdf5_datasets
from supfl_core.datasets.arrays.stored import StoredArray
from supfl_core.datasets.folder.files import is_clutter
from supfl_core.datasets.folder.layout import (
    STREAMS,
    Layout,
    RecordingFiles,
    is_task_wide,
    is_video,
    role_of,
)
from supfl_core.datasets.folder.lists import StepNames
from supfl_core.datasets.folder.signal_files import (
    SignalFile,
    as_they_come,
    in_signals_folder,
    is_measured,
    pose_of,
)
from supfl_core.datasets.folder.video_names import breakfast_name, video_name, without_extractor
from supfl_core.datasets.formats.data_sets import read_tcn_labels
from supfl_core.datasets.formats.source import Annotation
from supfl_core.datasets.request import LoadRequest
from supfl_core.signals.cameras import note_broken
from supfl_core.video import VIDEO_SUFFIXES, probe

_ABOUT_FEATURES = re.compile(r"(.+)_(fps|timestamps(_ms)?)")
_STREAM = re.compile(r"(.+)_(rgb|flow)", re.I | re.S)
_GOPRO = re.compile(r"(?:G[XHP]\d\d|GOPR)(\d{4})")  # The part, and then the recording.
_WITH_POSE_DRAWN = re.compile(r".+(DLC|DeepCut)_.+_(labeled|full)")
_ROBOMIMIC = re.compile(r"data/(demo_\d+)/(actions|states|obs/.+)")
_ONE_WAS_READ = "Of files with one name, one was read"
_IN_PARTS = (
    "Recordings that a GoPro split into parts were left out (join each one's parts with ffmpeg's "
    "concat or LosslessCut, or rename them to use them apart)"
)
_UNREAD = (
    "Files of a kind that SupFL does not read (if one holds steps, have its program export them "
    "as a CSV table)"
)
# Names for the arrays of one video, as opposed to the names of videos.
_KIND_OF_ARRAY = re.compile(
    r"(rgb|flow|audio|depth|pose|layer|block|conv|pool|fc|arr|feat(ure)?s?|embeddings?|labels?"
    r"|logits|data|train|val|test|clip|[ics]3d|resnet|dino(v\d)?|[xyz])[\d_]*",
    re.I,
)


def find_recordings(layout: Layout, request: LoadRequest) -> list[RecordingFiles]:
    """The recordings that the layout has already, or else those of its files, with their signals.

    Tables that turn out to be signals leave the layout's `annotations`.
    """
    notes, single = request.notes, layout.single
    if single and single not in layout.signals:
        _keep_to(single, layout, bool(request.signals))
    recordings = layout.recordings or _paired(_recordings(layout, notes))
    found = [_pose(path, layout.root) for path in layout.poses]
    found += in_signals_folder(layout.signals, layout.root, request.settings.folders)
    if not (recordings or layout.signals):
        found += _loose_tables(layout, request.settings.folders)
    recordings = _with_signals(recordings, found, single, notes)
    if single:
        own = (r for r in recordings if single in (r.features, r.video, *r.signals.values()))
        recordings = [replace(one, group="") for one in own]
    if not recordings:
        raise _nothing_in(layout)
    for path in layout.unread:
        notes.add(_UNREAD, path.name)
    return recordings


def _keep_to(path: Path, layout: Layout, wants_signals: bool) -> None:
    """Leave only the video and the features that belong to the one file that was opened."""
    name = pose_of(path) or video_name(path)
    layout.features = [other for other in layout.features if video_name(other) == name][:1]
    layout.videos = [other for other in layout.videos if video_name(other) == name][:1]
    if is_video(path):
        layout.videos = [path]
    elif path in layout.features or layout.videos:
        layout.features = layout.features if path in layout.poses else [path]
    elif pose_of(path):
        layout.poses = [path]
    elif not is_measured(path, timed=not wants_signals):
        layout.features = [path]


def _pose(path: Path, root: Path) -> SignalFile:
    return SignalFile(path, pose_of(path) or "", "pose", path.parent.relative_to(root).parts)


def _loose_tables(layout: Layout, folders: str | None) -> list[SignalFile]:
    """The measurements of a task that has nothing else."""
    paths = [layout.single] if layout.single else [*layout.annotations, *layout.unread]
    paths = [path for path in paths if not (is_task_wide(path) or path in layout.poses)]
    tables = {path for path in paths if role_of(path.parent) is None and is_measured(path)}
    found = as_they_come(sorted(tables), folders) if tables else []
    layout.annotations = [path for path in layout.annotations if path not in tables]
    layout.unread = sorted({*layout.unread, *tables} - {one.path for one in found})
    return found


def _nothing_in(layout: Layout) -> InputError:
    others = [path.name for path in (*layout.annotations, *layout.unread)]
    problem = "has no videos and no features" + (f", only {listed(others)}" if others else "")
    if all(is_clutter(path.name) for path in layout.root.iterdir()):
        problem = "is empty"
    remedy = (
        f"A task needs video files ({', '.join(VIDEO_SUFFIXES)}), an array per video in features/ "
        f"({', '.join(ARRAY_SUFFIXES)}), or sensors' tables, as in signals/SIGNAL/NAME.csv."
    )
    if sum(name.lower().endswith((".jpg", ".jpeg", ".png")) for name in others) > len(others) / 2:
        remedy = (
            "Numbered pictures are not read. Make a video of each recording's, as with ffmpeg "
            "-framerate 30 -i img_%05d.jpg NAME.mp4."
        )
    return InputError(f"{layout.root} {problem}. {remedy}")


def _recordings(layout: Layout, notes: Notes) -> list[RecordingFiles]:
    """Pair the features with the videos."""
    features, videos = list(layout.features), _whole_videos(layout, notes)
    for path in layout.arrays:
        if path.stem.lower() == "features" or not (videos or layout.features):
            features.append(path)
        else:
            notes.add("Arrays outside features/ were not read", path.name)
    if not (features or videos):
        loose = [path for path in layout.unread if path.parent == layout.root]
        features = [path for path in loose if path.suffix.lower() in GENERAL_SUFFIXES]
        layout.unread = [path for path in layout.unread if path not in features]

    def group(path: Path) -> str:
        parts = path.relative_to(layout.root).parts
        return parts[1] if len(parts) > 2 and role_of(Path(parts[0])) else ""

    # An extractor that writes NAME_fps.npy may put its own name after NAME in the features' file.
    about = {path: m[1] for path in features if (m := _ABOUT_FEATURES.fullmatch(path.stem))}
    proper = [path for path in features if path not in about]
    stems = Counter((path.parent, path.stem.rpartition("_")[0]) for path in proper)
    owners = {*stems, *((path.parent, path.stem) for path in proper)}
    described = owners & {(path.parent, name) for path, name in about.items()}
    found: dict[tuple[str, str], RecordingFiles] = {}
    for key, path in _by_name(features, ARRAY_SUFFIXES, notes).items():
        bare = (path.parent, path.stem.rpartition("_")[0])
        if (path.parent, about.get(path)) in described:
            notes.add("Files with the features' rate or times were not read", path.name)
        else:
            name = bare[1] if bare in described and stems[bare] == 1 else key[0]
            found[key] = RecordingFiles(name, group(path), features=path)
    by_name = {without_extractor(one.name): key for key, one in found.items()}
    by_name |= {one.name: key for key, one in found.items()}
    for key, path in _by_name(videos, tuple(VIDEO_SUFFIXES), notes).items():
        names = [name for name in (breakfast_name(path), key[0]) if name in by_name]
        twin = by_name[names[0]] if names and key not in found else key
        found[twin] = replace(found.get(twin, RecordingFiles(key[0], group(path))), video=path)
    return sorted(found.values(), key=lambda recording: recording.name)


def _whole_videos(layout: Layout, notes: Notes) -> list[Path]:
    """The videos that are neither a part of a recording nor a tracker's copy of one."""
    by_recording = defaultdict(list)
    for path in layout.videos:
        if _WITH_POSE_DRAWN.fullmatch(path.stem) and not layout.single:
            notes.add(
                "DeepLabCut's copies of videos, with points drawn in, were left out", path.name
            )
        else:
            part = _GOPRO.fullmatch(path.stem)
            by_recording[(path.parent, part[1]) if part else path].append(path)
    split = [path for parts in by_recording.values() if len(parts) > 1 for path in parts]
    if split and len(split) == len(layout.videos):
        raise InputError(f"{_IN_PARTS}, and no other is there: {listed(p.name for p in split)}.")
    for path in split:
        notes.skip(_IN_PARTS, path.stem, f"{_IN_PARTS}.", path.name)
    return [parts[0] for parts in by_recording.values() if len(parts) == 1]


def _by_name(
    paths: list[Path], preferred: tuple[str, ...], notes: Notes
) -> dict[tuple[str, str], Path]:
    """One file for each name and folder. The key is the name, with the folder if it repeats."""
    kept: dict[tuple[str, Path], Path] = {}
    for path in sorted(paths, key=lambda path: preferred.index(path.suffix.lower())):
        if (first := kept.setdefault((video_name(path), path.parent), path)) != path:
            notes.add(_ONE_WAS_READ, f"{first.name} and not {path.name}")
    counts = Counter(name for name, _ in kept)
    return {
        (name, "/".join(folder.parts[-2:]) if counts[name] > 1 else ""): path
        for (name, folder), path in kept.items()
    }


def _paired(recordings: Sequence[RecordingFiles]) -> list[RecordingFiles]:
    """Join NAME_rgb and NAME_flow, if all features are named so and some video has both."""
    streams: dict[tuple[str, str], dict[str, Path]] = defaultdict(dict)
    for one in recordings:
        if one.features:
            if not (named := _STREAM.fullmatch(one.name)):
                return list(recordings)
            streams[named[1], one.group][named[2].lower()] = one.features
    if not any(len(own) == len(STREAMS) for own in streams.values()):
        return list(recordings)
    videos = {one.name: one for one in recordings if not one.features}
    joined = [
        replace(videos.pop(name, RecordingFiles(name)), group=group, signals=own)
        for (name, group), own in streams.items()
    ]
    return sorted([*joined, *videos.values()], key=lambda one: one.name)


def _with_signals(
    recordings: list[RecordingFiles], found: list[SignalFile], opened: Path | None, notes: Notes
) -> list[RecordingFiles]:
    """Give the recordings their signals, and add those that have nothing else.

    Where a name repeats, a signal follows the folders: day2/take.csv is for day2/take.mp4.
    """
    places = Counter(key[:2] for key in {(one.recording, one.signal, one.place) for one in found})
    repeated = {name for (name, _), count in places.items() if count > 1}
    recordings = [replace(one, signals=dict(one.signals)) for one in recordings]
    by_name: dict[str, list[tuple[Path, RecordingFiles]]] = defaultdict(list)
    for one in recordings:
        folder = (one.features or one.video or Path()).parent
        by_name[one.name].append((folder, one))
        by_name[f"{folder.name}_{one.name}"].append((folder, one))
    alone: dict[str, RecordingFiles] = {}
    for file in sorted(found, key=lambda f: (f.path != opened, "_filtered" not in f.path.name)):
        owners, name, place = by_name[file.recording], file.recording, file.place
        if len(owners) > 1 or name in repeated:
            owners = [
                (folder, one)
                for folder, one in owners
                if folder == file.path.parent or folder.parts[-len(place) :] == place
            ]
            name = "_".join((*place, name))
        owner = owners[0][1] if len(owners) == 1 else alone.setdefault(name, RecordingFiles(name))
        first = cast(dict[str, object], owner.signals).setdefault(file.signal, file.path)
        # OpenPose writes a file for each frame, and DeepLabCut writes the same table twice.
        if isinstance(first, Path) and first.stem != file.path.stem and first.suffix != ".json":
            notes.add(_ONE_WAS_READ, f"{first.name} and not {file.path.name}")
    return sorted([*recordings, *alone.values()], key=lambda one: one.name)


def _demonstrations(
    path: Path, arrays: Sequence[StoredArray], notes: Notes
) -> list[RecordingFiles]:
    """robomimic's recordings. The simulator's `states` serve where nothing else does."""
    named = [(found, array) for array in arrays if (found := _ROBOMIMIC.fullmatch(array.key))]
    observed, fps = any(found[2].startswith("obs/") for found, _ in named), None
    with hdf5_datasets(path) as datasets, suppress(KeyError, TypeError, ValueError):
        settings = json.loads(datasets[named[0][1].key].file["data"].attrs["env_args"])
        fps = check_fps(settings["env_kwargs"]["control_freq"])
    signals: dict[str, dict[str, Path | StoredArray | Signal]] = defaultdict(dict)
    for found, array in named:
        name = found[2].replace("/", ".")
        if len(array.table_shape) > 2 or (observed and name == "states"):
            notes.add("Pictures and the simulator's states in robomimic's file were not read", name)
        else:
            signal = fps and replace(array.signal(name, 0, fps), shares_file=True)
            signals[found[1]][name] = signal or array
    return [RecordingFiles(name, signals=own) for name, own in sorted(signals.items())]


def unpack_collections(
    recordings: Sequence[RecordingFiles], wanted: str | None, notes: Notes
) -> list[RecordingFiles]:
    """Replace a file with an array or a group for each video by its videos.

    That is features.npz or features.h5, or an HDF5 file of any name that has all the features.
    """
    arrayed = [one for one in recordings if one.features]
    path = next((one.features for one in arrayed if one.name.lower() == "features"), None)
    lone = arrayed[0].features if len(arrayed) == 1 and not arrayed[0].video else None
    named_so = path is not None
    path = path or (lone if lone and lone.suffix.lower() in (".h5", ".hdf5") else None)
    arrays = list_arrays(path, notes) if path else []
    if path and any(_ROBOMIMIC.fullmatch(array.key) for array in arrays):
        return _demonstrations(path, arrays, notes)
    if not named_so:
        arrays = _tables_of_videos(arrays, wanted)
    if path is None or not any(array.key for array in arrays) or is_tcn(arrays):
        return list(recordings)
    if not named_so:
        notes.add("This file was read as the features of several videos", path.name)
    by_name = {one.name: one for one in recordings if one.features != path}
    for name, array in arrays_by_video(path, arrays, wanted, notes).items():
        one = by_name.get(name, RecordingFiles(name))
        by_name[name] = replace(one, features=path, array=array, shares_file=True)
    return [by_name[name] for name in sorted(by_name)]


def _tables_of_videos(arrays: Sequence[StoredArray], wanted: str | None) -> list[StoredArray]:
    """The file's two-dimensional arrays if they are several videos', with one feature size."""
    tables = [array for array in arrays if len(array.table_shape) == 2]
    sizes: dict[str, set[int]] = defaultdict(set)
    for array in tables:
        sizes[array.key.removeprefix("features/").partition("/")[0]].update(array.table_shape)
    picked = wanted is not None and wanted.strip("/") in {array.key for array in tables}
    if len(sizes) < 2 or picked or is_tcn(arrays) or any(map(_KIND_OF_ARRAY.fullmatch, sizes)):
        return []
    return tables if set.intersection(*sizes.values()) else []


def arrays_by_video(
    path: Path, arrays: Sequence[StoredArray], wanted: str | None, notes: Notes
) -> dict[str, StoredArray]:
    """Arrays named NAME, or NAME/anything as in the HDF5 files of video summarization."""
    groups = defaultdict(list)
    tops = {array.key.partition("/")[0] for array in arrays}
    for array in arrays:
        parts = array.key.split("/")
        groups[parts[-1] if len(tops) == 1 and parts[0] == "features" else parts[0]].append(array)
    return {
        name: choose_array(path, own, wanted if len(own) > 1 else None, notes)
        for name, own in groups.items()
    }


def open_headers(
    recordings: Sequence[RecordingFiles], step_names: StepNames, request: LoadRequest
) -> tuple[list[RecordingFiles], list[tuple[Path, Annotation]]]:
    """The usable recordings with their arrays, and the labels that lie in the feature files."""
    wanted, notes = request.settings.array, request.notes
    usable, labels, faults = [], [], []
    for one in recordings:
        if one.features and not one.array:
            try:
                arrays = list_arrays(one.features, notes)
                one = replace(one, array=choose_array(one.features, arrays, wanted, notes))
            except InputError as error:
                faults.append(error)
                request.skip(one.name, error)
                continue
            if one.features and is_tcn(arrays):
                found = read_tcn_labels(arrays, step_names.shared)
                labels.append((one.features, replace(found, video=one.name)))
        elif one.video and not one.features:
            try:
                probe(one.video)
            except FormatError as error:
                faults.append(error)
                note_broken(notes, one.video, error, one.name)
                continue
        usable.append(one)
    if not usable:
        raise faults[0]
    return usable, labels
