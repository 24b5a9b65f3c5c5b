"""Opening a task, wherever it lies."""

import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from supfl_core.base.bundled import DEMO_FOLDER
from supfl_core.base.errors import InputError
from supfl_core.base.notes import Notes, listed
from supfl_core.base.segments import FeatureSpec
from supfl_core.base.task import Task
from supfl_core.base.workspace import Workspace
from supfl_core.datasets.archives import unpack
from supfl_core.datasets.arrays import ARRAY_SUFFIXES
from supfl_core.datasets.folder.files import Files, is_clutter
from supfl_core.datasets.folder.layout import Layout, find_root, scan_file, scan_folder
from supfl_core.datasets.folder.video_names import video_name
from supfl_core.datasets.options import LoadOptions
from supfl_core.datasets.published import DOWNLOADS
from supfl_core.datasets.published.credits import with_known_credit
from supfl_core.datasets.published.fetching import is_fetched
from supfl_core.datasets.reading import Reader
from supfl_core.video import VIDEO_SUFFIXES


def load_task(
    path: str | Path,
    activity: str | None = None,
    *,
    fps: float | None = None,
    segment_frames: int | None = None,
    stride_frames: int | None = None,
    backbone: str | None = None,
    weights: str | Path | None = None,
    array: str | None = None,
    tier: str | None = None,
    orientation: str | None = None,
    user: str | None = None,
    label_fps: float | None = None,
    spec: FeatureSpec | None = None,
    workspace: Workspace | None = None,
    within: str | Path | Iterable[str | Path] | None = None,
) -> Task:
    """Open a folder, a .zip, one video or feature file, "demo", or a fetched data set by name.

    Only headers and annotations are read: a video's features come on first use. What was decided
    along the way is in the task's `notes`. Where the files have several readings, an
    `AmbiguousError` names the keyword that settles it.

    The keywords from `activity` to `label_fps` are also keys of task.toml, and override it. `spec`
    is a model's, to make the features as that model's were made. With `within`, nothing that
    resolves outside those folders is opened, but for the demo and the fetched data sets, and nor
    is a workspace that lies inside them.
    """
    given = LoadOptions().updated(
        {
            "activity": activity,
            "fps": fps,
            "label_fps": label_fps,
            "segment_frames": segment_frames,
            "stride_frames": stride_frames,
            "backbone": backbone,
            "weights": weights and Path(weights).expanduser().absolute(),
            "array": array,
            "tier": tier,
            "orientation": orientation,
            "user": user,
        }
    )
    workspace = workspace or Workspace.default()
    files = Files.within(within, workspace.root).including(DEMO_FOLDER, workspace.downloads)
    notes = Notes()
    try:
        opened = _locate(path, files, workspace)
        layout, name, files = _scan(opened, given.activity, files, workspace, notes)
        if layout.chosen_as and given.activity:
            given = replace(given, activity=given.activity[len(layout.chosen_as) + 1 :] or None)
        task = Reader(given, spec, files, workspace, notes).task(layout, name)
    except OSError as error:
        cause = error.strerror or error
        raise InputError(f"Could not read {error.filename or path}: {cause}.") from error
    folder = layout.root if layout.single or opened.is_dir() else None
    credit = task.credit or _credit(layout.root, workspace)
    task = replace(task, path=opened, folder=folder, credit=credit)
    return replace(task, credit=with_known_credit(task))


def _locate(path: str | Path, files: Files, workspace: Workspace) -> Path:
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


def _scan(
    opened: Path, activity: str | None, files: Files, workspace: Workspace, notes: Notes
) -> tuple[Layout, str, Files]:
    """The task's files, its name, and the access that reading them needs."""
    top = opened
    if not opened.is_dir():
        if not opened.is_file():
            raise InputError(f"{opened} is neither a folder nor a regular file.")
        if opened.suffix.lower() != ".zip":
            return scan_file(opened, files, notes), video_name(opened), files
        top = unpack(opened, workspace)
        files = Files.within(None if files.roots is None else top)
    root, chosen_as = find_root(top, activity, files)
    layout = replace(scan_folder(root, files, notes), chosen_as=chosen_as)
    if not layout.recordings:
        raise _nothing_in(opened, layout)
    return layout, root.name if root != top or top == opened else opened.stem, files


def _nothing_in(opened: Path, layout: Layout) -> InputError:
    others = [path.name for path in (*layout.annotations, *layout.unread)]
    problem = "has no videos and no features" + (f", only {listed(others)}" if others else "")
    if all(is_clutter(path.name) for path in layout.root.iterdir()):
        problem = "is empty"
    return InputError(
        f"{opened} {problem}. A task needs video files ({', '.join(VIDEO_SUFFIXES)}), or an array "
        f"per video in features/ ({', '.join(ARRAY_SUFFIXES)})."
    )


def _credit(root: Path, workspace: Workspace) -> str:
    if root.name in DOWNLOADS and root.resolve().parent == workspace.downloads.resolve():
        return DOWNLOADS[root.name].credit
    return ""
