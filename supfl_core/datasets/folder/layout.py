"""Sorting a task folder's files by what they are for. No file is opened here."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from supfl_core.base.annotations import Step
from supfl_core.base.errors import AmbiguousError, InputError
from supfl_core.base.notes import Notes, listed
from supfl_core.base.signals import Signal
from supfl_core.datasets.arrays import ARRAY_SUFFIXES, BINARY_SUFFIXES, GENERAL_SUFFIXES
from supfl_core.datasets.arrays.stored import StoredArray
from supfl_core.datasets.folder.files import Files, is_paperwork
from supfl_core.datasets.folder.video_names import breakfast_name, video_name, without_extractor
from supfl_core.video import VIDEO_SUFFIXES

_FOLDERS = {
    "features": re.compile(r"(.*[_ -])?features?", re.I),
    "videos": re.compile(r"videos?", re.I),
    "annotations": re.compile(
        r"ground[_ -]?truth|((phase|step|action)[_ -])?(annotations?|labels?)|chapters"
        r"|segmentation_coarse",
        re.I,
    ),
    "signals": re.compile(r"signals", re.I),
    "mapping": re.compile(r"mappings?", re.I),
    "splits": re.compile(r"splits?", re.I),
    "keyframes": re.compile(r"keyframes|marks|users|user_?summar(y|ies)", re.I),
}
_ANNOTATION_SUFFIXES = {"", ".txt", ".csv", ".tsv", ".tab", ".xlsx", ".xlsm", ".xls", ".ods"}
_ANNOTATION_SUFFIXES |= {".vtt", ".srt", ".eaf", ".xml", ".json", ".jsonl", ".labels", ".coarse"}
_NAME_LISTS = re.compile(r"(mapping|tasks_primary|tasks_related)(\.(txt|csv|tsv))?", re.I)
_TASK_WIDE = re.compile(r"(steps|marks)(\.[a-z]+){1,2}|data\.mat", re.I)
_ABOUT_FEATURES = re.compile(r"(.+)_(fps|timestamps(_ms)?)")
_BREAKFAST_PERSON = re.compile(r"P\d\d")
_BREAKFAST_CAMERA = re.compile(r"(web)?cam\d\d|stereo\d*")
_DEEPEST_TASK = 4
_UNREAD = (
    "Files of a kind that SupFL does not read (if one holds steps, have its program export them "
    "as a CSV table)"
)
LEROBOT_INFO = Path("meta", "info.json")
STREAMS = ("rgb", "flow")
_STREAM = re.compile(r"(.+)_(rgb|flow)", re.I | re.S)
_SIGNAL_SUFFIXES = (*ARRAY_SUFFIXES, ".parquet", *VIDEO_SUFFIXES)


@dataclass(frozen=True)
class RecordingFiles:
    """One video's files. `array` is set once the feature file's header is read.

    `shares_file` says that the feature file holds other videos too.
    """

    name: str
    group: str = ""
    features: Path | None = None
    video: Path | None = None
    array: StoredArray | None = None
    shares_file: bool = False
    signals: Mapping[str, Path | Signal] = field(default_factory=dict, hash=False)
    """Its named signals, each as a file or opened already."""
    steps: tuple[Step, ...] = ()
    """Those that its data set brings along."""


@dataclass
class Layout:
    """`single` says that one file was opened, so that most of what lies near it is not ours."""

    root: Path
    single: bool = False
    chosen_as: str = ""
    """The name by which `activity` picked this folder among several."""
    settings: Path | None = None
    attributes: Path | None = None
    recordings: list[RecordingFiles] = field(default_factory=list)
    annotations: list[Path] = field(default_factory=list)
    name_lists: list[Path] = field(default_factory=list)
    splits: list[Path] = field(default_factory=list)
    others: list[Path] = field(default_factory=list)
    """The folders that may hold keyframes, and are otherwise not read."""
    unread: list[Path] = field(default_factory=list)


def role_of(folder: Path) -> str | None:
    return next((role for role, names in _FOLDERS.items() if names.fullmatch(folder.name)), None)


def is_task_wide(path: Path) -> bool:
    """Whether the name is one that annotations for a whole task have, such as steps.csv."""
    return bool(_TASK_WIDE.fullmatch(path.name))


def find_root(folder: Path, activity: str | None, files: Files) -> tuple[Path, str]:
    """Go down from a folder that only holds tasks, as a zip's top often does, to the task.

    Where there are several, `activity` starts with the name of one, which is returned too.
    """
    tasks = _tasks_under(folder, files, _DEEPEST_TASK)
    if len(tasks) <= 1:
        return (tasks[0] if tasks else folder), ""
    names = [task.name for task in tasks]
    if len(set(names)) < len(names):
        names = [task.relative_to(folder).as_posix() for task in tasks]
    for name, task in zip(names, tasks, strict=True):
        if f"{activity}/".startswith(f"{name}/") and activity:
            return task, name
    raise AmbiguousError(
        f"{folder} holds several tasks: {listed(names)}. Set `activity` to one of them.",
        "activity",
        names,
    )


def _tasks_under(folder: Path, files: Files, depth: int) -> list[Path]:
    loose, folders = files.children(folder)
    known = any(role_of(inner) in ("features", "videos") for inner in folders)
    known = known or (folder / LEROBOT_INFO).is_file()
    if known or any(_is_video(path) or _is_array(path) for path in loose):
        return [folder]
    # Videos in folders of any name, with steps.csv above them, are one task.
    if any(map(is_task_wide, loose)) or any(role_of(inner) for inner in folders):
        return [folder]
    people = [inner for inner in folders if _BREAKFAST_PERSON.fullmatch(inner.name)]
    if people and any(
        _BREAKFAST_CAMERA.fullmatch(one.name) for one in files.children(people[0])[1]
    ):
        return [folder]
    found: list[Path] = []
    for inner in folders if depth else ():
        if not inner.is_symlink() or depth == _DEEPEST_TASK:
            found += _tasks_under(inner, files, depth - 1)
    return found


def _children(root: Path, files: Files) -> tuple[list[Path], list[Path]]:
    """The files and folders at a task's top. CrossTask's lie one folder further down."""
    loose, folders = files.children(root)
    for release in [folder for folder in folders if folder.name == "crosstask_release"]:
        inner_loose, inner_folders = files.children(release)
        loose += inner_loose
        folders = [*(folder for folder in folders if folder != release), *inner_folders]
    if any(path.name == "tasks_primary.txt" for path in loose):
        loose = [path for path in loose if path.name not in ("videos.csv", "videos_val.csv")]
    return loose, folders


def scan_folder(root: Path, files: Files, notes: Notes) -> Layout:
    loose, folders = _children(root, files)
    layout = Layout(root)
    features, videos = _sort_folders(layout, folders, files)
    videos += [(path, "") for path in loose if _is_video(path)]
    for path in filter(_is_array, loose):
        if path.stem.lower() == "features" or not (videos or "features" in map(role_of, folders)):
            features.append((path, ""))
        else:
            notes.add("Arrays outside features/ were not read", path.name)
    _sort_loose(layout, loose)
    if not features and not videos:
        nested = [path for folder in layout.others for path in files.walk(folder)]
        videos = [(path, "") for path in nested if _is_video(path)]
        layout.annotations += filter(_may_annotate, nested)
        layout.others = []
    if not features and not videos:
        features = [(path, "") for path in loose if path.suffix.lower() in GENERAL_SUFFIXES]
        layout.unread = [path for path in layout.unread if (path, "") not in features]
    for path in layout.unread:
        notes.add(_UNREAD, path.name)
    layout.recordings = _recordings(features, videos, notes)
    return layout


def scan_top(root: Path, files: Files) -> Layout:
    """The settings, annotations and splits beside a data set that has a layout of its own."""
    loose, folders = files.children(root)
    layout = Layout(root)
    _sort_folders(layout, [one for one in folders if role_of(one) not in (None, "videos")], files)
    _sort_loose(layout, loose)
    return layout


def scan_file(path: Path, files: Files, notes: Notes) -> Layout:
    """One video or feature file, with the files of its name and those of the task it lies in."""
    if is_task_wide(path) or not (_is_video(path) or path.suffix.lower() in ARRAY_SUFFIXES):
        raise InputError(
            f"{path} is not a video ({', '.join(VIDEO_SUFFIXES)}), a feature file "
            f"({', '.join(ARRAY_SUFFIXES)}) or a .zip. Open the task's folder."
        )
    homes = (home for home in path.parents[:2] if role_of(home) in ("features", "videos"))
    root = next(homes, path).parent
    layout = Layout(root if files.allows(root) else path.parent, single=True)
    features: list[tuple[Path, str]] = []
    videos: list[tuple[Path, str]] = []
    if files.allows(layout.root):
        loose, folders = _children(layout.root, files)
        features, videos = _sort_folders(layout, folders, files)
        _sort_loose(layout, [other for other in loose if other != path])
    name = video_name(path)
    features = [found for found in features if video_name(found[0]) == name][:1]
    videos = [found for found in videos if video_name(found[0]) == name][:1]
    (videos if _is_video(path) else features)[:] = [(path, "")]
    layout.recordings = [replace(one, group="") for one in _recordings(features, videos, notes)]
    layout.splits = []
    return layout


def _sort_folders(
    layout: Layout, folders: list[Path], files: Files
) -> tuple[list[tuple[Path, str]], list[tuple[Path, str]]]:
    """File the content of the known folders. Return features and videos, each with its group."""
    features, videos = [], []
    for folder in folders:
        role = role_of(folder)
        if role == "signals":
            continue
        if role in (None, "keyframes"):
            layout.others.append(folder)
            continue
        for path in files.walk(folder):
            group = path.parts[len(folder.parts)] if len(path.parts) > len(folder.parts) + 1 else ""
            if is_paperwork(path):
                continue
            if role == "mapping" or _NAME_LISTS.fullmatch(path.name):
                layout.name_lists.append(path)
            elif role == "splits":
                layout.splits.append(path)
            elif role == "features" and path.suffix.lower() in ARRAY_SUFFIXES:
                features.append((path, group))
            elif role != "annotations" and _is_video(path):
                videos.append((path, group))
            elif role == "annotations" or _may_annotate(path):
                layout.annotations.append(path)
            else:
                layout.unread.append(path)
    return features, videos


def _sort_loose(layout: Layout, loose: list[Path]) -> None:
    for path in loose:
        if path.name.lower() in ("task.toml", "task.toml.txt"):
            layout.settings = layout.settings or path
        elif re.fullmatch(r"recordings(\.(csv|tsv|xlsx)){1,2}", path.name, re.I):
            layout.attributes = layout.attributes or path
        elif _NAME_LISTS.fullmatch(path.name):
            layout.name_lists.append(path)
        elif _may_annotate(path) or path.name.lower() == "data.mat":
            layout.annotations.append(path)
        elif not (_is_video(path) or _is_array(path) or is_paperwork(path)):
            layout.unread.append(path)


def _recordings(
    features: list[tuple[Path, str]], videos: list[tuple[Path, str]], notes: Notes
) -> list[RecordingFiles]:
    proper = [path for path, _ in features if not _described_video(path)]
    owners = {(p.parent, name) for p in proper for name in (p.stem, p.stem.rpartition("_")[0])}
    described = owners & {(path.parent, _described_video(path)) for path, _ in features}
    found: dict[tuple[str, str], RecordingFiles] = {}
    for key, (path, group) in _by_name(features, ARRAY_SUFFIXES, notes).items():
        if (path.parent, _described_video(path)) in described:
            notes.add("Files with the features' rate or times were not read", path.name)
        else:
            found[key] = RecordingFiles(key[0], group, features=path)
    # An extractor that writes NAME_fps.npy puts its own name after NAME too.
    stems = Counter(name.rpartition("_")[0] for name, _ in found)
    for key, one in found.items():
        stem = one.name.rpartition("_")[0]
        if one.features and (one.features.parent, stem) in described and stems[stem] == 1:
            found[key] = replace(one, name=stem)
    by_name = {without_extractor(one.name): key for key, one in found.items()}
    by_name |= {one.name: key for key, one in found.items()}
    for key, (path, group) in _by_name(videos, tuple(VIDEO_SUFFIXES), notes).items():
        names = [name for name in (breakfast_name(path), key[0]) if name in by_name]
        twin = by_name[names[0]] if names and key not in found else key
        found[twin] = replace(found.get(twin, RecordingFiles(key[0], group)), video=path)
    return sorted(found.values(), key=lambda recording: recording.name)


def _described_video(path: Path) -> str | None:
    """NAME for NAME_fps.npy and NAME_timestamps_ms.npy, which hold no features."""
    found = _ABOUT_FEATURES.fullmatch(path.stem)
    return found and found[1]


def _by_name(
    found: list[tuple[Path, str]], preferred: tuple[str, ...], notes: Notes
) -> dict[tuple[str, str], tuple[Path, str]]:
    """One file for each name and folder. The key is the name, with the folder if it repeats."""
    kept: dict[tuple[str, Path], tuple[Path, str]] = {}
    for path, group in sorted(found, key=lambda one: preferred.index(one[0].suffix.lower())):
        first, _ = kept.setdefault((video_name(path), path.parent), (path, group))
        if first != path:
            notes.add("Of files with one name, one was read", f"{first.name} and not {path.name}")
    counts = Counter(name for name, _ in kept)
    return {
        (name, "/".join(folder.parts[-2:]) if counts[name] > 1 else ""): one
        for (name, folder), one in kept.items()
    }


def _is_video(path: Path) -> bool:
    return path.suffix.lower() in VIDEO_SUFFIXES


def _is_array(path: Path) -> bool:
    return path.suffix.lower() in BINARY_SUFFIXES and path.name.lower() != "data.mat"


def _may_annotate(path: Path) -> bool:
    return path.suffix.lower() in _ANNOTATION_SUFFIXES and not is_paperwork(path)


def task_of_signal_file(path: Path) -> Path | None:
    """The task's folder, if `path` is signals/SIGNAL/NAME in one."""
    inside = len(path.parents) > 2 and role_of(path.parents[1]) == "signals"
    return path.parents[2] if inside and role_of(path.parent) is None else None


def with_signals(layout: Layout, files: Files, notes: Notes) -> Layout:
    """Give the recordings their signals, and add those that have nothing else."""
    found = _signal_files(layout.root, files, notes) if files.allows(layout.root) else {}
    recordings = [
        replace(one, signals={**one.signals, **found[one.name]}) if one.name in found else one
        for one in _paired(layout.recordings)
    ]
    if not layout.single and (alone := found.keys() - {one.name for one in recordings}):
        recordings += [RecordingFiles(name, signals=found[name]) for name in alone]
        recordings.sort(key=lambda one: one.name)
    return replace(layout, recordings=recordings)


def _signal_files(root: Path, files: Files, notes: Notes) -> dict[str, dict[str, Path]]:
    """By recording, and then by signal."""
    found: dict[str, dict[str, Path]] = defaultdict(dict)
    for home in (folder for folder in files.children(root)[1] if role_of(folder) == "signals"):
        for path in (path for path in files.walk(home) if not is_paperwork(path)):
            signal, *below = path.relative_to(home).parts
            where = path.relative_to(root).as_posix()
            if not below:
                notes.add("Files in signals/ need a folder named after their signal", where)
            elif path.suffix.lower() not in _SIGNAL_SUFFIXES:
                notes.add("Files of a kind that SupFL does not read", where)
            elif (first := found[video_name(path)].setdefault(signal, path)) != path:
                notes.add("Of files with one name, one was read", f"{first.name} and not {where}")
    return found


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
