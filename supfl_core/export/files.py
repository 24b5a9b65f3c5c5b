"""Deciding which files an export makes, and writing them."""

import os
import warnings
import zipfile
from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Sequence
from dataclasses import replace
from functools import partial
from itertools import cycle
from pathlib import Path
from typing import Any

from supfl_core.base.errors import InputError
from supfl_core.base.notes import listed
from supfl_core.base.progress import Progress
from supfl_core.base.summary import FoundStep
from supfl_core.base.task import Task
from supfl_core.base.text import safe_name
from supfl_core.base.video import Video
from supfl_core.export.formats import ExportFormat, format_of
from supfl_core.export.item import Contents, Item, one_line
from supfl_core.export.writers import is_there
from supfl_core.system.outputs import check_outputs, files_of, record_output, unrecorded
from supfl_core.system.progress_bar import progress_bar
from supfl_core.system.storage import atomic_path, draft_folder
from supfl_core.system.workspace import Workspace


class ExportWarning(UserWarning):
    """An export is not to be trusted, or will not work where it is going."""


class Destination:
    """Where an export of some videos goes. It is known, and can be refused, before any long work.

    Args:
        videos: Those to be exported.
        path, format, step, title: As for `export`.
        several: Name the files as for several videos, even if only one is left.

    Attributes:
        kind: The format.
        files: Each video, with the file that it goes into. Of its clips, that is the first.
    """

    def __init__(
        self,
        videos: Sequence[Video],
        path: str | Path,
        format: str | None = None,
        step: str | None = None,
        title: str = "",
        several: bool = False,
    ) -> None:
        kind = self.kind = format_of(path, format, step)
        self._step = step
        _check(videos, kind)
        folder, several = str(path).endswith(("/", os.sep)), several or len(videos) > 1
        path, names = Path(path), _names(videos, kind, step)
        if kind.file_names or _is_per_instance(kind):
            folder |= not (path.exists() or (path.suffix and kind.suffix))
        if kind.check_folder:
            paths = [path]
        elif kind.file_names and (folder or path.is_dir()):
            paths = [path / name for name in kind.file_names([video.name for video in videos])]
        elif folder or path.is_dir():
            paths = [path / name for name in _file_names(videos, kind, step, title, several)]
        elif kind.holds_many or not (several or kind.needs_step):
            paths = [path]
        else:
            named_so = kind.suffix and path.name.lower().endswith(kind.suffix)
            stem = path.name[: -len(kind.suffix)] if named_so else path.stem
            paths = [path.with_name(f"{stem}-{name}{kind.suffix}") for name in names]
        self.files = list(zip(videos, cycle(paths)))

    @property
    def paths(self) -> list[Path]:
        """Each of the files once."""
        return list(dict.fromkeys(path for _, path in self.files))

    def done(self) -> set[str]:
        """The names of the videos whose output is there."""
        if self.kind.held:
            return self.kind.held([video for video, _ in self.files], self.paths[0])
        if self.kind.holds_many and is_there(self.paths[0]):
            raise InputError(
                f"--new cannot add to “{self.kind.title}”. Write it anew, without --new."
            )
        return {video.name for video, path in self.files if is_there(path)}

    def keep(self, names: Container[str]) -> None:
        """Leave out the other videos. The files of these keep their names."""
        self.files = [(video, path) for video, path in self.files if video.name in names]

    def check(self, force: bool = False, read_from: Iterable[Path] = ()) -> None:
        """Refuse what `export` would."""
        videos = [video for video, _ in self.files]
        if self.kind.check_folder and videos:
            self.kind.check_folder(videos, self.paths[0], force)
        else:
            check_outputs(self.paths, force=force, read_from={*read_from, *files_of(videos)})

    def write(
        self,
        contents: Contents,
        force: bool = False,
        skip: Callable[[str, InputError], None] | None = None,
    ) -> list[Path]:
        """Write an item for each of the videos, in their order.

        With `skip`, that is told of each video whose own file cannot be made, and the rest go on.
        """
        groups = self._grouped(contents.items)
        if _is_per_instance(self.kind):  # Only now is their number known.
            check_outputs(groups, force=force, read_from=files_of(v for v, _ in self.files))
        written, report = set(), contents.progress
        # The first clip comes last, since it stands for all of them in `done`.
        order = reversed(groups.items()) if self.kind.needs_step else groups.items()
        for number, (path, items) in enumerate(order):
            within = partial(_report, report, number, len(groups))
            adding = contents.adding and is_there(path)
            try:
                self.kind.write(
                    replace(contents, items=items, progress=within, adding=adding), path
                )
            except InputError as error:
                if skip is None or self.kind.holds_many:
                    raise
                skip(items[0].video.name, error)
            else:
                written.add(record_output(path))
            within(1, 1, path.name)
        return [path for path in groups if path in written]

    def _grouped(self, items: Sequence[Item]) -> dict[Path, list[Item]]:
        """What goes into each file."""
        groups = defaultdict(list)
        for item, (_, path) in zip(items, self.files, strict=True):
            if self._step is None:
                groups[path].append(item)
                continue
            for number, step in enumerate(instances(item, self._step), 1):
                clip = path.with_stem(f"{path.stem[:-1]}{number}")
                only = replace(item, summary=replace(item.summary, steps=(step,)))
                groups[path if self.kind.holds_many else clip].append(only)
        return groups


def export(
    items: Iterable[Item],
    path: str | Path,
    *,
    format: str | None = None,
    step: str | None = None,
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
            folder, which is made if it ends in "/" or the format is one that needs a folder.
        format: A key of `FORMATS`, such as "csv", to use whatever `path` ends in.
        step: The step whose every instance to show: each in a file with the format "clips", or all
            in one if the format is "reel".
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
            that an item lacks; none has `step`; or the export would replace a file that it may not.
            Then nothing is written.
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
    items = list(items)
    destination = Destination([item.video for item in items], path, format, step, title)
    destination.check(force)
    check_step(items, step)
    for caution in cautions(items, destination.kind):
        warnings.warn(caution, ExportWarning, stacklevel=2)
    report = progress or progress_bar("Exporting")
    return destination.write(Contents(items, title, credit, steps, workspace, report), force)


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
    destination = Destination(videos, path, format, title=title)
    destination.check(force, read_from)
    return destination.paths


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
    items, step = list(items), options.get("step")
    videos, kind = [item.video for item in items], format_of(folder, format, step)
    _check(videos, kind)
    bundle = Path(folder, archive_name(videos, format, options.get("title", ""), step))
    check_outputs([bundle], force=force, read_from=files_of(videos))
    with atomic_path(bundle) as draft, draft_folder(bundle.parent) as scratch, unrecorded():
        target = scratch / bundle.stem if kind.check_folder else scratch
        first, *_ = export(items, target, format=format, **options)
        if bundle.suffix == ".zip":
            with zipfile.ZipFile(draft, "w") as archive:
                for file in sorted(scratch.rglob("*")):
                    archive.write(file, file.relative_to(scratch))
        else:
            first.replace(draft)
    return record_output(bundle)


def archive_name(videos: Sequence[Video], format: str, title: str, step: str | None = None) -> str:
    """The name of the file that `export_archive` writes."""
    kind = format_of("", format, step)
    first, *more = _file_names(videos, kind, step, title, len(videos) > 1)
    zipped = more or kind.check_folder or _is_per_instance(kind)
    return f"{safe_name(step or title or 'summaries')}-{format}.zip" if zipped else first


def instances(item: Item, step: str) -> list[FoundStep]:
    """The item's steps of this name, in whatever letter case."""
    return [one for one in item.steps if one.name.casefold() == one_line(step).casefold()]


def check_step(items: Sequence[Item], step: str | None) -> None:
    """Refuse a step that no video has, with the names of those that they do have."""
    if step is not None and not any(instances(item, step) for item in items):
        names = dict.fromkeys(one.name for item in items for one in item.steps)
        raise InputError(f"No video has the step {step!r}. They have {listed(names) or 'none'}.")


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


def _is_per_instance(kind: ExportFormat) -> bool:
    return kind.needs_step and not kind.holds_many


def _names(videos: Sequence[Video], kind: ExportFormat, step: str | None) -> list[str]:
    """File names for the videos that stay distinct, also where letter case is ignored."""
    names: dict[str, str] = {}
    for video in videos:
        name = stem = safe_name(video.name)
        copy = 1
        while name.casefold() in names:
            copy += 1
            name = f"{stem}-{copy}"
        names[name.casefold()] = name
    ending = f"-{safe_name(step)}-1" if step and _is_per_instance(kind) else ""
    return [name + ending for name in names.values()]


def _file_names(
    videos: Sequence[Video], kind: ExportFormat, step: str | None, title: str, several: bool
) -> list[str]:
    """What the files are called where the user names only their folder."""
    if kind.file_names and not kind.holds_many:
        return kind.file_names([video.name for video in videos])
    if kind.holds_many and (several or step):
        return [f"{safe_name(step or title or 'summaries')}{kind.suffix}"]
    return [f"{name}{kind.suffix}" for name in _names(videos, kind, step)]


def _report(report: Progress, file: int, files: int, done: float, total: float, what: str) -> None:
    report(file + done / total, files, what)
