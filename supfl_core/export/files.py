"""Deciding which files an export makes, and writing them."""

import zipfile
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from supfl_core.base.errors import FormatError, InputError
from supfl_core.base.progress import Progress, no_progress
from supfl_core.base.storage import atomic_path
from supfl_core.base.task import Task
from supfl_core.base.workspace import Workspace, safe_name
from supfl_core.export.formats import Format, format_of
from supfl_core.export.item import Contents, Item
from supfl_core.video.files import VIDEO_SUFFIXES, open_video


def export(
    items: Iterable[Item],
    path: str | Path,
    *,
    format: str | None = None,
    title: str = "",
    credit: str = "",
    steps: Sequence[str] = (),
    progress: Progress | None = None,
    workspace: Workspace | None = None,
) -> list[Path]:
    """Write summaries in the format that `path` ends in.

    Args:
        items: The videos and their summaries.
        path: The file to write, if there is one video or the format holds many. Otherwise each
            video gets a file beside it. "out.vtt" gives "out-NAME.vtt". With `format`, it may be a
            folder that exists.
        format: A key of `FORMATS`, such as "csv", to use whatever `path` ends in.
        title: Heads the JSON and the storyboard, and names a file of several videos whose name is
            not given.
        credit: Whose data it is. Written into JSON, WebVTT, storyboards and videos.
        steps: The task's step names, which give the storyboard the colours of the app.
        progress: Called with the files done (a fraction counts), the files in all, and a name.
        workspace: Where the storyboard's pictures are cached. By default `Workspace.default()`.

    Returns:
        The files written.

    Raises:
        InputError: There are no items; the format is unknown, or needs a video file or an embedding
            that an item lacks; or the export would replace a recording.
        FormatError: A video file cannot be read.
        StorageError: A file could not be written.

    Examples:
        >>> import supfl_core as sf
        >>> task = sf.load_task("demo")
        >>> video = task.videos[0]
        >>> from supfl_core.export import Item, about, export
        >>> summary = sf.make_method("even").summarize(video, k=3)
        >>> [file.name for file in export([Item(video, summary)], "steps.vtt", **about(task))]
        ['steps.vtt']
    """
    path, kind = Path(path), format_of(path, format)
    contents = Contents(list(items), title, credit, steps, workspace, progress or no_progress)
    _check(contents, kind)
    if path.is_dir():
        return _write(contents, kind, _paths_in(path, contents, kind))
    if kind.holds_many or len(contents.items) == 1:
        return _write(contents, kind, [path])
    named_so = path.name.lower().endswith(kind.suffix)
    stem = path.name[: -len(kind.suffix)] if named_so else path.stem
    paths = [path.with_name(f"{stem}-{name}{kind.suffix}") for name in _names(contents.items)]
    return _write(contents, kind, paths)


def export_archive(
    items: Iterable[Item],
    folder: str | Path,
    format: str,
    *,
    title: str = "",
    credit: str = "",
    steps: Sequence[str] = (),
    progress: Progress | None = None,
    workspace: Workspace | None = None,
) -> Path:
    """Write one file to download into `folder`: the export itself, or a .zip if it is several.

    Args:
        items: The videos and their summaries.
        folder: Where the file goes. It is named after the video, or after `title` for several.
        format: A key of `FORMATS`, such as "csv".
        title: Heads the JSON and the storyboard, and names a file of several videos whose name is
            not given.
        credit: Whose data it is. Written into JSON, WebVTT, storyboards and videos.
        steps: The task's step names, which give the storyboard the colours of the app.
        progress: Called with the files done (a fraction counts), the files in all, and a name.
        workspace: Where the storyboard's pictures are cached. By default `Workspace.default()`.

    Returns:
        The file written.

    Raises:
        InputError: There are no items; the format is unknown, or needs a video file or an embedding
            that an item lacks; or the export would replace a recording.
        FormatError: A video file cannot be read.
        StorageError: A file could not be written.
    """
    folder, kind = Path(folder), format_of(folder, format)
    contents = Contents(list(items), title, credit, steps, workspace, progress or no_progress)
    _check(contents, kind)
    if len(paths := _paths_in(folder, contents, kind)) == 1:
        return _write(contents, kind, paths)[0]
    bundle = folder / f"{safe_name(title or 'summaries')}-{format}.zip"
    with (
        atomic_path(bundle) as draft,
        TemporaryDirectory(dir=folder, prefix=".draft-") as scratch,
        zipfile.ZipFile(draft, "w") as archive,
    ):
        for file in _write(contents, kind, [Path(scratch, path.name) for path in paths]):
            archive.write(file, file.name)
    return bundle


def about(task: Task) -> dict[str, Any]:
    """The keywords that give an export the task's title, credit and colours.

    Args:
        task: The task that the videos belong to.

    Returns:
        `title`, `credit` and `steps`, to pass on as in `export(items, path, **about(task))`.
    """
    return {"title": task.name, "credit": task.credit, "steps": task.steps}


def _check(contents: Contents, kind: Format) -> None:
    if not contents.items:
        raise InputError("There is nothing to export: no video was given.")
    without_file = [item.video.name for item in contents.items if item.video.path is None]
    if kind.needs_video and without_file:
        raise InputError(
            f"“{kind.title}” needs the video file, and {without_file[0]!r} has only features. "
            "Put the file in the task's videos folder, or choose another format."
        )


def _names(items: Sequence[Item]) -> list[str]:
    """File names for the videos that stay distinct, also where letter case is ignored."""
    names: dict[str, str] = {}
    for item in items:
        name = stem = safe_name(item.video.name)
        copy = 1
        while name.casefold() in names:
            copy += 1
            name = f"{stem}-{copy}"
        names[name.casefold()] = name
    return list(names.values())


def _paths_in(folder: Path, contents: Contents, kind: Format) -> list[Path]:
    if kind.holds_many and len(contents.items) > 1:
        return [folder / f"{safe_name(contents.title or 'summaries')}{kind.suffix}"]
    return [folder / f"{name}{kind.suffix}" for name in _names(contents.items)]


def _write(contents: Contents, kind: Format, paths: list[Path]) -> list[Path]:
    """One path takes all the items. Several take one each."""
    _refuse_to_overwrite(contents.items, paths)
    groups = [contents.items] if len(paths) == 1 else [[item] for item in contents.items]
    for number, (path, items) in enumerate(zip(paths, groups, strict=True)):
        report = partial(_report, contents.progress, number, len(paths))
        kind.write(replace(contents, items=items, progress=report), path)
        report(1, 1, path.name)
    return paths


def _report(report: Progress, file: int, files: int, done: float, total: float, what: str) -> None:
    report(file + done / total, files, what)


def _refuse_to_overwrite(items: Sequence[Item], paths: Sequence[Path]) -> None:
    sources = [item.video.path for item in items if item.video.path and item.video.path.exists()]
    for path in filter(Path.exists, paths):
        if any(path.samefile(source) for source in sources):
            raise InputError(f"{path} is one of the videos being exported. Choose another name.")
        if _is_recording(path):
            raise InputError(f"{path} is a video, and not an earlier export. Choose another name.")


def _is_recording(path: Path) -> bool:
    """Every video that we export has chapters, so one without them is somebody's original."""
    if path.suffix.lower() not in VIDEO_SUFFIXES:
        return False
    try:
        with open_video(path) as (container, _):
            return not container.chapters()
    except FormatError:
        return False
