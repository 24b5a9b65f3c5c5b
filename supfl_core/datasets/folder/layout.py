"""From a folder, a .zip, one file or a name to a task's files, sorted by what they are for."""

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from supfl_core.base.annotations import Step
from supfl_core.base.errors import AmbiguousError, InputError
from supfl_core.base.notes import listed
from supfl_core.base.signals import Signal
from supfl_core.datasets.arrays import ARRAY_SUFFIXES, BINARY_SUFFIXES, StoredArray
from supfl_core.datasets.files import Files, is_paperwork, unpack
from supfl_core.datasets.folder.names import pose_of, video_name
from supfl_core.datasets.parsing.text import read_bytes
from supfl_core.datasets.published import DOWNLOADS, is_fetched
from supfl_core.system.bundled import DEMO_FOLDER
from supfl_core.system.workspace import Workspace
from supfl_core.video import VIDEO_SUFFIXES

NAMED_ZIPS = ".named"
"""The folder, among the uploads, of the .zip files whose task the user gave a name."""

_FOLDERS = {
    "features": r"(.*[_ -])?features?",
    "videos": r"videos?",
    "annotations": r"ground[_ -]?truth|((phase|step|action)[_ -])?(annotations?|labels?)|chapters"
    r"|segmentation_coarse",
    "signals": r"signals",
    "name_lists": r"mappings?",
    "splits": r"splits?",
    "keyframes": r"keyframes|marks|users|user_?summar(y|ies)",
}
_OWN_FILES = {
    "settings": r"task\.toml(\.txt)?",
    "orders": r"order\.txt(\.txt)?",
    "attributes": r"recordings(\.(csv|tsv|xlsx)){1,2}",
    "name_lists": r"(mapping|tasks_primary|tasks_related|activity_labels)(\.(txt|csv|tsv))?",
}
_ANNOTATION_SUFFIXES = {"", ".txt", ".csv", ".tsv", ".tab", ".xlsx", ".xlsm", ".xls", ".ods"}
_ANNOTATION_SUFFIXES |= {".vtt", ".srt", ".eaf", ".xml", ".json", ".jsonl", ".labels", ".coarse"}
_TASK_WIDE = re.compile(r"(steps|marks)(\.[a-z]+){1,2}|data\.mat", re.I)
_BREAKFAST_PERSON = re.compile(r"P\d\d")
_BREAKFAST_CAMERA = re.compile(r"(web)?cam\d\d|stereo\d*")
_DEEPEST_TASK = 4
LEROBOT_INFO = Path("meta", "info.json")


@dataclass(eq=False)
class RecordingFiles:
    """One recording's files, which loading gathers and then opens.

    Attributes:
        home: The file that it is named after, whose folder may tell its activity.
        array: Its features, once the file's header is read.
        shares_file: Whether the feature file holds other recordings too.
        signals: Its named signals, each as a file or opened already.
        steps: Those that its data set brings along.
    """

    name: str
    home: Path | None = None
    features: Path | None = None
    video: Path | None = None
    array: StoredArray | None = None
    shares_file: bool = False
    signals: dict[str, Path | StoredArray | Signal] = field(default_factory=dict)
    steps: tuple[Step, ...] = ()


@dataclass
class Layout:
    """A task's files by their kind, the shallow ones first.

    Attributes:
        single: The one file that was opened, so that most of what lies near it is not ours.
        chosen_as: The name by which `activity` picked this folder among several.
        arrays: Those outside features/.
        poses: Trackers' files outside signals/.
        others: The folders that may hold keyframes, and are otherwise not read.
    """

    root: Path
    single: Path | None = None
    chosen_as: str = ""
    is_lerobot: bool = False
    recordings: list[RecordingFiles] = field(default_factory=list)
    videos: list[Path] = field(default_factory=list)
    features: list[Path] = field(default_factory=list)
    arrays: list[Path] = field(default_factory=list)
    signals: list[Path] = field(default_factory=list)
    poses: list[Path] = field(default_factory=list)
    annotations: list[Path] = field(default_factory=list)
    settings: list[Path] = field(default_factory=list)
    orders: list[Path] = field(default_factory=list)
    attributes: list[Path] = field(default_factory=list)
    name_lists: list[Path] = field(default_factory=list)
    splits: list[Path] = field(default_factory=list)
    others: list[Path] = field(default_factory=list)
    unread: list[Path] = field(default_factory=list)

    def add(self, paths: Iterable[Path], role: str | None = None) -> None:
        """File the content of a folder that has this `role`."""
        for path in paths:
            if kind := _kind(path, role):
                getattr(self, kind).append(path)

    def place(self, path: Path | None) -> tuple[str, ...]:
        """The folders between features/ or videos/ and a file."""
        parts = path.parent.relative_to(self.root).parts if path else ()
        return parts[1:] if parts and role_of(Path(parts[0])) else ()


def locate(path: str | Path, files: Files, workspace: Workspace) -> Path:
    """The file or folder that `path` means. One that exists goes before a data set's name."""
    if not isinstance(path, str | os.PathLike) or not str(path).strip() or "\0" in str(path):
        raise InputError(f"{path!r} is not a path. Give a folder, a .zip, a video or 'demo'.")
    text = os.fspath(path)
    # Windows' "Copy as path" adds quotation marks. A ".." is resolved by the system, not by us.
    found = Path(text if Path(text).exists() else text.strip().strip("\"'"))
    found = Path(os.path.expanduser(found)).absolute()  # noqa: PTH111 (it never raises)
    found = found.resolve() if ".." in found.parts else found
    if not (files.allows(found) and found.exists()):
        if text == "demo":
            return DEMO_FOLDER
        if text in DOWNLOADS:
            if not is_fetched(text, workspace):
                raise InputError(f"{text} has not been downloaded yet. Run: supfl fetch {text}")
            return workspace.downloads / text
    if not files.check(found).exists():
        raise InputError(
            f"{found} does not exist. Give a task's folder, a .zip, a video, a feature file, "
            "or 'demo'."
        )
    return found


def scan(
    opened: Path, activity: str | None, files: Files, workspace: Workspace
) -> tuple[Layout, str, Files]:
    """The task's files, its name, and the access that reading them needs."""
    top = opened
    if not opened.is_dir():
        if not opened.is_file():
            raise InputError(f"{opened} is neither a folder nor a regular file.")
        if opened.suffix.lower() != ".zip":
            return scan_file(opened, files), video_name(opened), files
        top = unpack(opened, workspace)
        files = Files.within(None if files.roots is None else top)
    layout = scan_folder(top, activity, files)
    is_named = opened.parent == workspace.uploads / NAMED_ZIPS and not layout.chosen_as
    name = opened.stem if is_named or layout.root == top != opened else layout.root.name
    return layout, name, files


def _kind(path: Path, role: str | None) -> str | None:
    suffix = path.suffix.lower()
    if is_video(path) and role in (None, "videos", "features"):
        return "videos"
    if is_paperwork(path):
        return None
    if role == "signals":
        is_read = suffix in (*ARRAY_SUFFIXES, *VIDEO_SUFFIXES) or pose_of(path)
        return role if is_read else "unread"
    if kind := _named(path, _OWN_FILES) or (role in ("name_lists", "splits") and role):
        return kind
    if role == "annotations" or (role == "features" and suffix in ARRAY_SUFFIXES):
        return role
    if pose_of(path):
        return "poses"
    if role is None and _is_array(path):
        return "arrays"
    return "annotations" if suffix in _ANNOTATION_SUFFIXES or is_task_wide(path) else "unread"


def _named(path: Path, patterns: Mapping[str, str]) -> str | None:
    return next((k for k, names in patterns.items() if re.fullmatch(names, path.name, re.I)), None)


def role_of(folder: Path) -> str | None:
    return _named(folder, _FOLDERS)


def is_task_wide(path: Path) -> bool:
    """Whether the name is one that annotations for a whole task have, such as steps.csv."""
    return bool(_TASK_WIDE.fullmatch(path.name))


def is_video(path: Path) -> bool:
    return path.suffix.lower() in VIDEO_SUFFIXES


def _is_array(path: Path) -> bool:
    return path.suffix.lower() in BINARY_SUFFIXES and path.name.lower() != "data.mat"


def scan_folder(top: Path, activity: str | None, files: Files) -> Layout:
    """The files of the task in a folder. The folders above it, up to `top`, may give settings."""
    root, chosen_as = _find_root(top, activity, files)
    info = root / LEROBOT_INFO
    is_lerobot = info.is_file() and b"codebase_version" in read_bytes(files.check(info))
    layout = _filled(Layout(root, None, chosen_as, is_lerobot), files)
    for folder in (folder for folder in root.parents if folder.is_relative_to(top)):
        for path in files.children(folder)[0]:
            if (kind := _named(path, _OWN_FILES)) and not getattr(layout, kind):
                getattr(layout, kind).append(path)
    return layout


def _find_root(folder: Path, activity: str | None, files: Files) -> tuple[Path, str]:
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
    # Videos in folders of any name, with steps.csv above them, are one task.
    is_task = any(is_video(path) or _is_array(path) or is_task_wide(path) for path in loose)
    if is_task or any(map(role_of, folders)) or (folder / LEROBOT_INFO).is_file():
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


def _filled(layout: Layout, files: Files) -> Layout:
    loose, folders = files.children(layout.root)
    for release in [folder for folder in folders if folder.name == "crosstask_release"]:
        folders.remove(release)
        loose, folders = loose + files.children(release)[0], folders + files.children(release)[1]
    if any(path.name == "tasks_primary.txt" for path in loose):
        loose = [path for path in loose if path.name not in ("videos.csv", "videos_val.csv")]
    layout.add(loose)
    for folder in folders:
        if (role := role_of(folder)) in (None, "keyframes"):
            layout.others += [folder] if role or not layout.is_lerobot else []
        elif not (layout.is_lerobot and role == "videos"):
            layout.add(files.walk(folder), role)
    if layout.is_lerobot:
        layout.unread = []
    elif not (layout.videos or layout.features or layout.arrays or layout.single):
        layout.add(path for folder in layout.others for path in files.walk(folder))
        layout.unread, layout.arrays, layout.others = layout.unread + layout.arrays, [], []
    return layout


def scan_file(path: Path, files: Files) -> Layout:
    """One file of a recording, with the files of the task that it lies in."""
    is_known = is_video(path) or path.suffix.lower() in ARRAY_SUFFIXES or pose_of(path)
    if is_task_wide(path) or not is_known:
        raise InputError(
            f"{path} is not a video ({', '.join(VIDEO_SUFFIXES)}), a feature file or table "
            f"({', '.join(ARRAY_SUFFIXES)}) or a .zip. Open the task's folder."
        )
    homes = [home for home in path.parents[:2] if role_of(home) in ("features", "videos")]
    homes += [home for home in path.parents[:3] if role_of(home) == "signals"]
    if not files.allows(root := [*homes, path][0].parent):
        return Layout(path.parent, path)
    layout = _filled(Layout(root, path), files)
    layout.annotations = [other for other in layout.annotations if other != path]
    layout.splits, layout.unread, layout.arrays = [], [], []
    return layout
