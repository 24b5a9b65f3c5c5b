"""From a task's files to its recordings, each with its features, video and signals.

A file may hold many recordings, as features.npz and robomimic's do. A folder may hold those of
several procedures, of which `choose_activity` picks one.
"""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from supfl_core.base.errors import AmbiguousError, InputError
from supfl_core.base.notes import Notes, listed
from supfl_core.base.segments import check_fps
from supfl_core.datasets.arrays import (
    ARRAY_SUFFIXES,
    GENERAL_SUFFIXES,
    StoredArray,
    arrays_by_video,
    hdf5_datasets,
    is_tcn,
    list_arrays,
)
from supfl_core.datasets.files import Files, is_clutter
from supfl_core.datasets.folder.layout import (
    Layout,
    RecordingFiles,
    is_task_wide,
    is_video,
    role_of,
)
from supfl_core.datasets.folder.lists import crosstask_id
from supfl_core.datasets.folder.names import (
    SignalFile,
    VideoNames,
    as_they_come,
    breakfast_name,
    in_signals_folder,
    is_measured,
    pose_of,
    video_name,
    without_extractor,
)
from supfl_core.datasets.parsing.text import folded
from supfl_core.datasets.request import LoadRequest
from supfl_core.datasets.signals.lerobot import lerobot_recordings
from supfl_core.video import VIDEO_SUFFIXES

_ABOUT_FEATURES = re.compile(r"(.+)_(fps|timestamps(_ms)?)")
_STREAM = re.compile(r"(.+)_(rgb|flow)", re.I | re.S)
_GOPRO = re.compile(r"(?:G[XHP]\d\d|GOPR)(\d{4})")  # The part, and then the recording.
_WITH_POSE_DRAWN = re.compile(r".+(DLC|DeepCut)_.+_(labeled|full)")
_ONE_WAS_READ = "Of files with one name, one was read"
_IN_PARTS = (
    "Recordings that a GoPro split into parts were left out (join each one's parts with ffmpeg's "
    "concat or LosslessCut, or rename them to use them apart)"
)
_UNREAD = (
    "Files of a kind that SupFL does not read (if one holds steps, have its program export them "
    "as a CSV table)"
)

_ROBOMIMIC = re.compile(r"data/(demo_\d+)/(actions|states|obs/.+)")
# Names for the arrays of one video, as opposed to the names of videos.
_KIND_OF_ARRAY = re.compile(
    r"(rgb|flow|audio|depth|pose|layer|block|conv|pool|fc|arr|feat(ure)?s?|embeddings?|labels?"
    r"|logits|data|train|val|test|clip|[ics]3d|resnet|dino(v\d)?|[xyz])[\d_]*",
    re.I,
)

T = TypeVar("T")
_BREAKFAST_NAME = re.compile(r"P\d+_(?:.+_)?([a-z]+)(?:_ch\d)?")
_BREAKFAST = "cereals coffee friedegg juice milk pancake salat sandwich scrambledegg tea"
_SPLIT_FOLDERS = {"train", "training", "val", "validation", "test"}


def find_recordings(layout: Layout, request: LoadRequest, files: Files) -> list[RecordingFiles]:
    """The task's recordings, by name. Tables that are signals leave the layout's `annotations`."""
    notes, single, folders = request.notes, layout.single, request.settings.folders
    if single and single not in layout.signals:
        _keep_to(single, layout, bool(request.signals))
    if layout.is_lerobot:
        recordings = lerobot_recordings(layout.root, files, notes)
    else:
        recordings = _of_features_and_videos(layout, notes)
    found = [
        SignalFile(path, pose_of(path) or "", "pose", path.parent.relative_to(layout.root).parts)
        for path in layout.poses
    ]
    found += in_signals_folder(layout.signals, layout.root, folders)
    if not (recordings or layout.signals):
        found += _loose_tables(layout, folders)
    recordings += _hand_out(found, recordings, single, notes)
    if single:
        recordings = [r for r in recordings if single in (r.features, r.video, *r.signals.values())]
    if not recordings:
        raise _nothing_in(layout)
    for path in layout.unread:
        notes.add(_UNREAD, path.name)
    return sorted(unpack_collections(recordings, request), key=lambda one: one.name)


def with_distinct_names(recordings: Sequence[RecordingFiles], notes: Notes) -> list[RecordingFiles]:
    """Put the folder's name before the names that several videos share."""
    named = list(recordings)
    for depth in range(1, 64):
        counts = Counter(one.name for one in named)
        if len(counts) == len(named):
            break
        for i, one in enumerate(named):
            if counts[one.name] > 1 and one.home:
                named[i] = replace(one, name=f"{one.home.parts[-depth - 1 :][0]}_{one.name}")
    if renamed := [new.name for old, new in zip(recordings, named, strict=True) if new is not old]:
        notes.add("Videos that share a name were named after their folders too", *renamed)
    return named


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


def _of_features_and_videos(layout: Layout, notes: Notes) -> list[RecordingFiles]:
    """Pair the features with the videos. Where a name repeats, the folders must agree."""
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
    recordings = _of_features(_one_of_each_name(features, ARRAY_SUFFIXES, notes), layout, notes)
    by_name, by_bare_name = defaultdict(list), defaultdict(list)
    for one in recordings:
        by_name[one.name].append(one)
        by_bare_name[without_extractor(one.name)].append(one)
    for path in _one_of_each_name(videos, tuple(VIDEO_SUFFIXES), notes):
        name = video_name(path)
        owners = by_name[breakfast_name(path) or name] or by_name[name] or by_bare_name[name]
        if len({one.home and one.home.parent for one in owners}) > 1:
            owners = [one for one in owners if layout.place(one.home) == layout.place(path)]
        if owners:
            owners[-1].video = path
        else:
            recordings.append(RecordingFiles(name, path, video=path))
    return recordings


def _of_features(paths: Sequence[Path], layout: Layout, notes: Notes) -> list[RecordingFiles]:
    """A recording for each file, or for each NAME_rgb and NAME_flow if all are named so."""
    # An extractor that writes NAME_fps.npy may put its own name after NAME in the features' file.
    about = {p: (p.parent, m[1]) for p in paths if (m := _ABOUT_FEATURES.fullmatch(p.stem))}
    proper = [path for path in paths if path not in about]
    stems = Counter((path.parent, path.stem.rpartition("_")[0]) for path in proper)
    described = {*stems, *((path.parent, path.stem) for path in proper)} & {*about.values()}
    names = {}
    for path in paths:
        bare = (path.parent, path.stem.rpartition("_")[0])
        if about.get(path) in described:
            notes.add("Files with the features' rate or times were not read", path.name)
        else:
            names[path] = bare[1] if bare in described and stems[bare] == 1 else video_name(path)
    streams = {path: found for path, name in names.items() if (found := _STREAM.fullmatch(name))}
    pairs: dict[object, RecordingFiles] = {}
    for path, found in streams.items():
        pair = pairs.setdefault((found[1], layout.place(path)), RecordingFiles(found[1], path))
        pair.signals[found[2].lower()] = path
    if len(names) == len(streams) > len(pairs):
        return list(pairs.values())
    return [RecordingFiles(name, path, features=path) for path, name in names.items()]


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


def _one_of_each_name(paths: list[Path], preferred: tuple[str, ...], notes: Notes) -> list[Path]:
    """Of a folder's files with one name, the one whose suffix is the most `preferred`."""
    kept: dict[tuple[str, Path], Path] = {}
    for path in sorted(paths, key=lambda path: preferred.index(path.suffix.lower())):
        if (first := kept.setdefault((video_name(path), path.parent), path)) != path:
            notes.add(_ONE_WAS_READ, f"{first.name} and not {path.name}")
    return list(kept.values())


def _hand_out(
    found: list[SignalFile], recordings: list[RecordingFiles], opened: Path | None, notes: Notes
) -> list[RecordingFiles]:
    """Give the recordings their signals. Returns new ones for the signals that belong to none.

    Where a name repeats, a signal follows the folders: day2/take.csv is for day2/take.mp4.
    """
    places = Counter(key[:2] for key in {(one.recording, one.signal, one.place) for one in found})
    repeated = {name for (name, _), count in places.items() if count > 1}
    by_name: dict[str, list[tuple[Path, RecordingFiles]]] = defaultdict(list)
    for one in recordings:
        folder = (one.home or Path()).parent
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
        first = owner.signals.setdefault(file.signal, file.path)
        # OpenPose writes a file for each frame, and DeepLabCut writes the same table twice.
        if isinstance(first, Path) and first.stem != file.path.stem and first.suffix != ".json":
            notes.add(_ONE_WAS_READ, f"{first.name} and not {file.path.name}")
    return list(alone.values())


def unpack_collections(
    recordings: list[RecordingFiles], request: LoadRequest
) -> list[RecordingFiles]:
    """Replace a file with an array or a group for each video by its videos.

    That is features.npz or features.h5, or an HDF5 file of any name that has all the features.
    """
    wanted, notes = request.settings.array, request.notes
    arrayed = [(one, one.features) for one in recordings if one.features]
    paths = [path for one, path in arrayed if one.name.lower() == "features"]
    if not (named_so := bool(paths)) and len(arrayed) == 1:
        paths = [p for one, p in arrayed if p.suffix.lower() in (".h5", ".hdf5") and not one.video]
    if not paths:
        return recordings
    arrays = list_arrays(path := paths[0], notes)
    if any(_ROBOMIMIC.fullmatch(array.key) for array in arrays):
        return _demonstrations(path, arrays, notes)
    if not named_so:
        arrays = _tables_of_videos(arrays, wanted)
    if not any(array.key for array in arrays) or is_tcn(arrays):
        return recordings
    if not named_so:
        notes.add("This file was read as the features of several videos", path.name)
    by_name = {one.name: one for one in recordings if one.features != path}
    for name, array in arrays_by_video(path, arrays, wanted, notes).items():
        one = by_name.get(name, RecordingFiles(name))
        by_name[name] = replace(one, features=path, array=array, shares_file=True)
    return list(by_name.values())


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


def _demonstrations(
    path: Path, arrays: Sequence[StoredArray], notes: Notes
) -> list[RecordingFiles]:
    """robomimic's recordings. The simulator's `states` serve where nothing else does."""
    named = [(found, array) for array in arrays if (found := _ROBOMIMIC.fullmatch(array.key))]
    observed, fps = any(found[2].startswith("obs/") for found, _ in named), None
    with hdf5_datasets(path) as datasets, suppress(KeyError, TypeError, ValueError):
        settings = json.loads(datasets[named[0][1].key].file["data"].attrs["env_args"])
        fps = check_fps(settings["env_kwargs"]["control_freq"])
    recordings: dict[str, RecordingFiles] = {}
    for found, array in named:
        name = found[2].replace("/", ".")
        if len(array.table_shape) > 2 or (observed and name == "states"):
            notes.add("Pictures and the simulator's states in robomimic's file were not read", name)
        else:
            signal = fps and replace(array.signal(name, 0, fps), shares_file=True)
            recordings.setdefault(found[1], RecordingFiles(found[1])).signals[name] = (
                signal or array
            )
    return list(recordings.values())


def choose_activity(layout: Layout, wanted: str | None) -> tuple[list[RecordingFiles], str | None]:
    """The recordings of one activity, and its name if there were others to choose from."""
    recordings = layout.recordings
    if layout.single:
        return recordings, None
    groupings = list(_groupings(layout, asked=wanted is not None))
    for groups in groupings if wanted is not None else ():
        pairs = zip(recordings, groups, strict=True)
        if chosen := [one for one, group in pairs if folded(group) == folded(wanted or "")]:
            return chosen, wanted if len(chosen) < len(recordings) else None
    if wanted == layout.root.name:
        return choose_activity(layout, None)
    found = next((names for groups in groupings if len(names := set(groups) - {""}) > 1), set())
    if choices := sorted(f"{layout.chosen_as}/{name}".removeprefix("/") for name in found):
        problem = "holds several activities" if wanted is None else f"has no {wanted!r}, only"
        raise AmbiguousError(
            f"{layout.root} {problem}: {listed(choices)}. Set `activity` to one of them.",
            "activity",
            choices,
        )
    if wanted is not None:
        raise InputError(f"{layout.root} has no activity {wanted!r}. Leave `activity` out.")
    return recordings, None


def each_activity(open_one: Callable[[str | None], T], activity: str | None = None) -> list[T]:
    """Call `open_one` with `activity`, or where that holds several activities, with each one."""
    try:
        return [open_one(activity)]
    except AmbiguousError as error:
        inside = f"{activity}/" if activity else ""
        if error.option != "activity" or not all(c.startswith(inside) for c in error.choices):
            raise
        return [one for name in error.choices for one in each_activity(open_one, name)]


def _groupings(layout: Layout, asked: bool) -> Iterator[list[str]]:
    """The ways to tell each recording's activity. Weak signs count only if one was asked for."""
    recordings = layout.recordings
    if layout.name_lists and (paths := list(filter(crosstask_id, layout.annotations))):
        names = VideoNames(one.name for one in recordings)
        tasks = {names.of_file(path): crosstask_id(path) for path in paths}
        yield [tasks.get(one.name, "") for one in recordings]
    folders = ["".join(layout.place(one.home)[:1]) for one in recordings]
    in_features = all(one.features for one in recordings if layout.place(one.home))
    if asked or (in_features and not _SPLIT_FOLDERS.intersection(map(str.lower, folders))):
        yield folders
    last_parts = [_last_part(one.name) for one in recordings]
    named_so = all(_BREAKFAST_NAME.fullmatch(one.name) for one in recordings)
    if asked or named_so or set(last_parts) <= set(_BREAKFAST.split()):
        yield last_parts


def _last_part(name: str) -> str:
    found = _BREAKFAST_NAME.fullmatch(name)
    return found[1] if found else name.rpartition("_")[2]
