"""Deciding which files an export makes, and writing them."""

import warnings
import zipfile
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from supfl_core.base.errors import InputError
from supfl_core.base.notes import listed
from supfl_core.base.progress import Progress
from supfl_core.base.task import Task
from supfl_core.base.text import safe_name
from supfl_core.base.video import Video
from supfl_core.export.formats import ExportFormat, format_of
from supfl_core.export.item import Contents, Item, one_line
from supfl_core.system.outputs import check_outputs, files_of, record_output, unrecorded
from supfl_core.system.progress_bar import progress_bar
from supfl_core.system.storage import atomic_path, draft_folder
from supfl_core.system.workspace import Workspace


class ExportWarning(UserWarning):
    """An export is not to be trusted, or will not work where it is going."""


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
    force: bool = False,
) -> list[Path]:
    """Write summaries in the format that `path` ends in.

    Args:
        items: The videos and their summaries.
        path: The file to write, if there is one video or the format holds many. Otherwise each
            video gets a file beside it. "out.vtt" gives "out-NAME.vtt". With `format`, it may be a
            folder that exists. For "steps", "frames" and "lerobot" the folder is made if need be.
        format: A key of `FORMATS`, such as "csv", to use whatever `path` ends in.
        title: Heads the JSON and the storyboard, and names a file of several videos whose name is
            not given.
        credit: Whose data it is. Written into JSON, WebVTT, storyboards and videos.
        steps: The task's step names, which give the storyboard the colours of the app.
        progress: Called with the files done (a fraction counts), the files in all, and a name.
        workspace: Where the storyboard's pictures are cached. By default `Workspace.default()`.
        force: Replace any file. Without it only an unchanged output of SupFL's is replaced, and
            not one that the task was read from.

    Returns:
        The files written.

    Warns:
        ExportWarning: For each of the `cautions`.

    Raises:
        InputError: There are no items; the format is unknown, or needs a video file or an embedding
            that an item lacks; or the export would replace a file that it may not. Then nothing is
            written.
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
    items, kind = list(items), format_of(path, format)
    videos = [item.video for item in items]
    paths = plan_export(videos, path, format=format, title=title, force=force)
    for caution in cautions(items, kind):
        warnings.warn(caution, ExportWarning, stacklevel=2)
    report = progress or progress_bar("Exporting")
    groups = [items] if len(paths) == 1 else [[item] for item in items]
    for number, (file, own) in enumerate(zip(paths, groups, strict=True)):
        within = partial(_report, report, number, len(paths))
        kind.write(Contents(own, title, credit, steps, workspace, within), file)
        record_output(file)
        within(1, 1, file.name)
    return paths


def plan_export(
    videos: Sequence[Video],
    path: str | Path,
    *,
    format: str | None = None,
    title: str = "",
    force: bool = False,
    read_from: Iterable[Path] = (),
) -> list[Path]:
    """Find the files that `export` would write, and refuse what it would, before any long work.

    Args:
        videos: Those to be exported.
        path: As for `export`.
        format: As for `export`.
        title: As for `export`.
        force: As for `export`.
        read_from: Files to keep besides those of the videos' task, such as a model's.

    Returns:
        One file for all the videos, or one for each.

    Raises:
        InputError: There are no videos, the format is unknown or needs a video file that is
            lacking, or a file may not be replaced.
    """
    path, kind = Path(path), format_of(path, format)
    _check(videos, kind)
    if kind.check_folder:
        kind.check_folder(videos, path, force)
        return [path]
    new_folder = not (path.exists() or (path.suffix and kind.suffix))
    if kind.file_names and (path.is_dir() or new_folder):
        paths = [path / name for name in kind.file_names([video.name for video in videos])]
    elif path.is_dir():
        paths = _paths_in(path, videos, kind, title)
    elif kind.holds_many or len(videos) == 1:
        paths = [path]
    else:
        named_so = kind.suffix and path.name.lower().endswith(kind.suffix)
        stem = path.name[: -len(kind.suffix)] if named_so else path.stem
        paths = [path.with_name(f"{stem}-{name}{kind.suffix}") for name in _names(videos)]
    check_outputs(paths, force=force, read_from={*read_from, *files_of(videos)})
    return paths


def export_archive(
    items: Iterable[Item], folder: str | Path, format: str, *, force: bool = False, **options: Any
) -> Path:
    """Write one file to download into `folder`: the export itself, or a .zip if it is several.

    Args:
        items: The videos and their summaries.
        folder: Where the file goes. It is named after the video, or after `title` for several.
        format: A key of `FORMATS`, such as "csv".
        force: Replace any file, as for `export`.
        **options: The other keywords of `export`, such as `title`.

    Returns:
        The file written.

    Raises:
        InputError, FormatError, StorageError: As `export` does.
    """
    items = list(items)
    videos = [item.video for item in items]
    _check(videos, format_of(folder, format))
    bundle = Path(folder, archive_name(videos, format, options.get("title", "")))
    check_outputs([bundle], force=force, read_from=files_of(videos))
    with atomic_path(bundle) as draft, draft_folder(bundle.parent) as scratch, unrecorded():
        first, *more = export(items, scratch, format=format, **options)
        if more or first.is_dir():
            with zipfile.ZipFile(draft, "w") as archive:
                for file in sorted(scratch.rglob("*")):
                    archive.write(file, file.relative_to(scratch))
        else:
            first.replace(draft)
    return record_output(bundle)


def archive_name(videos: Sequence[Video], format: str, title: str) -> str:
    """The name of the file that `export_archive` writes."""
    kind = format_of("", format)
    first, *more = _paths_in(Path(), videos, kind, title)
    zipped = more or kind.check_folder
    return f"{safe_name(title or 'summaries')}-{format}.zip" if zipped else first.name


def about(task: Task) -> dict[str, Any]:
    """The keywords that give an export the task's title, credit and colours.

    Args:
        task: The task that the videos belong to.

    Returns:
        `title`, `credit` and `steps`, to pass on as in `export(items, path, **about(task))`.
    """
    return {"title": task.name, "credit": task.credit, "steps": task.steps}


def cautions(items: Iterable[Item], kind: ExportFormat | None = None) -> list[str]:
    """What the user should know before using an export. `export` gives these as warnings.

    Args:
        items: The videos and their summaries.
        kind: An entry of `FORMATS`. Without it, only what holds for every format is said.

    Returns:
        A message for each fault, which starts with the videos that have it: that a video is
        unfamiliar to the model, or that YouTube would ignore its chapter list.
    """
    videos: dict[str, list[str]] = {}
    for item in items:
        own = kind.caution(item) if kind and kind.caution else ""
        for fault in filter(None, (item.warning, own)):
            videos.setdefault(fault, []).append(one_line(item.video.name))
    return [f"{listed(names)}: {fault}" for fault, names in videos.items()]


def _check(videos: Sequence[Video], kind: ExportFormat) -> None:
    if not videos:
        raise InputError("There is nothing to export: no video was given.")
    without_file = [video.name for video in videos if video.path is None]
    if kind.needs_video and without_file:
        raise InputError(
            f"“{kind.title}” needs the video file, and {without_file[0]!r} has only features. "
            "Put the file in the task's videos folder, or choose another format."
        )


def _names(videos: Sequence[Video]) -> list[str]:
    """File names for the videos that stay distinct, also where letter case is ignored."""
    names: dict[str, str] = {}
    for video in videos:
        name = stem = safe_name(video.name)
        copy = 1
        while name.casefold() in names:
            copy += 1
            name = f"{stem}-{copy}"
        names[name.casefold()] = name
    return list(names.values())


def _paths_in(folder: Path, videos: Sequence[Video], kind: ExportFormat, title: str) -> list[Path]:
    if kind.file_names and not kind.holds_many:
        return [folder / name for name in kind.file_names([video.name for video in videos])]
    if kind.holds_many and len(videos) > 1:
        return [folder / f"{safe_name(title or 'summaries')}{kind.suffix}"]
    return [folder / f"{name}{kind.suffix}" for name in _names(videos)]


def _report(report: Progress, file: int, files: int, done: float, total: float, what: str) -> None:
    report(file + done / total, files, what)
