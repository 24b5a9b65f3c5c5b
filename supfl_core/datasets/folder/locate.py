"""From what the user typed to a task's files: a folder, a .zip, one file, or a name."""

import os
from dataclasses import replace
from pathlib import Path

from supfl_core.base.errors import InputError
from supfl_core.base.notes import Notes, listed
from supfl_core.datasets.archives import unpack
from supfl_core.datasets.arrays import ARRAY_SUFFIXES
from supfl_core.datasets.folder.files import Files, is_clutter
from supfl_core.datasets.folder.layout import (
    LEROBOT_INFO,
    Layout,
    find_root,
    scan_file,
    scan_folder,
    scan_top,
)
from supfl_core.datasets.folder.video_names import video_name
from supfl_core.datasets.parsing.text import read_bytes
from supfl_core.datasets.published import DOWNLOADS
from supfl_core.datasets.published.fetching import is_fetched
from supfl_core.datasets.signals.files import task_of_signal_file, with_signals
from supfl_core.datasets.signals.lerobot import lerobot_recordings
from supfl_core.system.bundled import DEMO_FOLDER
from supfl_core.system.workspace import Workspace
from supfl_core.video import VIDEO_SUFFIXES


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
    opened: Path, activity: str | None, files: Files, workspace: Workspace, notes: Notes
) -> tuple[Layout, str, Files]:
    """The task's files, its name, and the access that reading them needs."""
    top = opened
    if not opened.is_dir():
        if not opened.is_file():
            raise InputError(f"{opened} is neither a folder nor a regular file.")
        if opened.suffix.lower() != ".zip":
            return _one_recording(opened, files, notes), video_name(opened), files
        top = unpack(opened, workspace)
        files = Files.within(None if files.roots is None else top)
    root, chosen_as = find_root(top, activity, files)
    info = root / LEROBOT_INFO
    if info.is_file() and b"codebase_version" in read_bytes(files.check(info)):
        layout = replace(scan_top(root, files), recordings=lerobot_recordings(root, files, notes))
    else:
        layout = scan_folder(root, files, notes)
    layout = replace(with_signals(layout, files, notes), chosen_as=chosen_as)
    if not layout.recordings:
        raise _nothing_in(opened, layout)
    return layout, root.name if root != top or top == opened else opened.stem, files


def _one_recording(path: Path, files: Files, notes: Notes) -> Layout:
    """The recording that one file belongs to, with all its signals."""
    root = task_of_signal_file(path)
    if root is None or not files.allows(root):
        return with_signals(scan_file(path, files, notes), files, notes)
    layout = with_signals(scan_folder(root, files, Notes()), files, Notes())
    if not (own := [one for one in layout.recordings if path in one.signals.values()]):
        raise InputError(f"{path} is not one of the task's signals. Open the folder {root}.")
    return replace(layout, recordings=own, single=True, splits=[])


def _nothing_in(opened: Path, layout: Layout) -> InputError:
    others = [path.name for path in (*layout.annotations, *layout.unread)]
    problem = "has no videos and no features" + (f", only {listed(others)}" if others else "")
    if all(is_clutter(path.name) for path in layout.root.iterdir()):
        problem = "is empty"
    return InputError(
        f"{opened} {problem}. A task needs video files ({', '.join(VIDEO_SUFFIXES)}), or an array "
        f"per video in features/ ({', '.join(ARRAY_SUFFIXES)})."
    )
