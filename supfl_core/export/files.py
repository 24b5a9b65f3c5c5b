"""Deciding which files an export makes, and writing them."""

import os
import warnings
import zipfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from itertools import cycle
from pathlib import Path
from typing import Any

from supfl_core.base.errors import InputError
from supfl_core.base.notes import listed
from supfl_core.base.progress import Progress
from supfl_core.base.video import Video
from supfl_core.export.formats import FORMATS, ExportFormat, format_of
from supfl_core.export.item import Contents, Item, one_line
from supfl_core.export.writers import is_there
from supfl_core.system.escaping import numbered_names, safe_name
from supfl_core.system.outputs import check_outputs, files_of, record_output, unrecorded
from supfl_core.system.progress_bar import progress_bar
from supfl_core.system.storage import atomic_path, draft_folder
from supfl_core.system.workspace import Workspace
from supfl_core.task import Task


class ExportWarning(UserWarning):
    """An export is not to be trusted, or will not work where it is going."""


class Destination:
    """Where an export of some videos goes. It is known, and can be refused, before any long work.

    Args:
        videos, path, format, step, title, force, read_from: As for `export` and `plan_export`.
        several: Name the files as for several videos, even if only one is left.
        new: Leave out the videos whose output is there, and add the others to it.

    Attributes:
        kind: The format.
        done: The names of the videos that are left out.
    """

    def __init__(
        self,
        videos: Sequence[Video],
        path: str | Path,
        format: str | None = None,
        step: str | None = None,
        title: str = "",
        force: bool = False,
        read_from: Iterable[Path] = (),
        several: bool = False,
        new: bool = False,
    ) -> None:
        kind = self.kind = format_of(path, format, step)
        self._step, self._force, self._inputs = step, force, {*read_from, *files_of(videos)}
        names = _file_names(videos, kind, step, title, several)
        folder, path = str(path).endswith(("/", os.sep)) or Path(path).is_dir(), Path(path)
        if kind.file_names or _is_per_instance(kind):
            folder |= not (path.exists() or (path.suffix and kind.suffix))
        if kind.check_folder:
            paths = [path]
        elif folder:
            names = kind.file_names([video.name for video in videos]) if kind.file_names else names
            paths = [path / name for name in names]
        elif kind.holds_many or not (several or videos[1:] or kind.needs_step):
            paths = [path]
        else:
            named_so = kind.suffix and path.name.lower().endswith(kind.suffix)
            stem = path.name[: -len(kind.suffix)] if named_so else path.stem
            paths = [path.with_name(f"{stem}-{name}") for name in names]
        self._new, self.done = new, self._done(videos, paths) if new else set()
        # Each video with the file that it goes into. Of its clips, that is the first.
        self._files = [pair for pair in zip(videos, cycle(paths)) if pair[0].name not in self.done]

    def _done(self, videos: Sequence[Video], paths: list[Path]) -> set[str]:
        if self.kind.held:
            return self.kind.held(videos, paths[0])
        if self.kind.holds_many and is_there(paths[0]):
            raise InputError(
                f"--new cannot add to “{self.kind.title}”. Write it anew, without --new."
            )
        return {video.name for video, path in zip(videos, cycle(paths)) if is_there(path)}

    def checked(self, paths: Iterable[Path] | None = None) -> list[Path]:
        """These or else all the files, each once, unless the rule for outputs refuses one."""
        paths = list(dict.fromkeys((path for _, path in self._files) if paths is None else paths))
        if self.kind.check_folder and paths:
            self.kind.check_folder([video for video, _ in self._files], paths[0], self._force)
        else:
            check_outputs(paths, force=self._force, read_from=self._inputs)
        return paths

    def write(
        self, contents: Contents, skip: Callable[[str, InputError], None] | None = None
    ) -> list[Path]:
        """Write the items, which are of the videos or of some of them, in their order.

        The files are checked here again, since the user may have made or edited one meanwhile.
        With `skip`, that is told of each video whose own file cannot be made, and the rest go on.
        """
        names = {item.video.name for item in contents.items}
        self._files = [pair for pair in self._files if pair[0].name in names]
        groups = self._grouped(contents.items)
        if self._step is not None and not groups and not self.done:
            known = listed(dict.fromkeys(one.name for item in contents.items for one in item.steps))
            raise InputError(f"No video has the step {self._step!r}. They have {known or 'none'}.")
        written = self.checked(groups)

        def progress(done: float, total: float, what: str) -> None:
            contents.progress(number + done / total, len(groups), what)

        # The first clip comes last, since it stands for all of them in `done`.
        for number, path in enumerate(reversed(groups) if self.kind.needs_step else groups):
            recheck = partial(self.checked, [path])
            if number:  # The files before it may have taken long.
                recheck()
            items, adding = groups[path], self._new and is_there(path)
            own = replace(contents, items=items, progress=progress, adding=adding, recheck=recheck)
            try:
                self.kind.write(own, path)
                record_output(path)
            except InputError as error:
                if skip is None or self.kind.holds_many:
                    raise
                skip(items[0].video.name, error)
                written.remove(path)
            progress(1, 1, path.name)
        return written

    def _grouped(self, items: Sequence[Item]) -> dict[Path, list[Item]]:
        """What goes into each file. Each instance of a step, in any letter case, is an item."""
        groups, wanted = defaultdict(list), one_line(self._step).casefold()
        for item, (_, path) in zip(items, self._files, strict=True):
            if self._step is None:
                groups[path].append(item)
                continue
            instances = (step for step in item.steps if step.name.casefold() == wanted)
            for number, step in enumerate(instances, 1):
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
    destination = Destination([item.video for item in items], path, format, step, title, force)
    for caution in cautions(items, destination.kind):
        warnings.warn(caution, ExportWarning, stacklevel=2)
    report = progress or progress_bar("Exporting")
    return destination.write(Contents(items, title, credit, steps, workspace, report))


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
    return Destination(videos, path, format, None, title, force, read_from).checked()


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
    videos = [item.video for item in items]
    bundle = Path(folder, archive_name(videos, format, options.get("title", ""), step))
    check_outputs([bundle], force=force, read_from=files_of(videos))
    with atomic_path(bundle) as draft, draft_folder(bundle.parent) as scratch, unrecorded():
        target = scratch / bundle.stem if FORMATS[format].check_folder else scratch
        first, *_ = export(items, target, format=format, **options)
        if bundle.suffix == ".zip":
            with zipfile.ZipFile(draft, "w") as archive:
                for file in sorted(scratch.rglob("*")):
                    archive.write(file, file.relative_to(scratch))
        else:
            first.replace(draft)
        check_outputs([bundle], force=force)  # The user may have made or edited it meanwhile.
    return record_output(bundle)


def archive_name(videos: Sequence[Video], format: str, title: str, step: str | None = None) -> str:
    """The name of the file that `export_archive` writes."""
    kind = format_of("", format, step)
    first, *more = _file_names(videos, kind, step, title)
    if kind.file_names and not kind.holds_many:
        first, *_ = kind.file_names([video.name for video in videos])
    zipped = more or kind.check_folder or _is_per_instance(kind)
    return f"{safe_name(step or title or 'summaries')}-{format}.zip" if zipped else first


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


def _is_per_instance(kind: ExportFormat) -> bool:
    return kind.needs_step and not kind.holds_many


def _file_names(
    videos: Sequence[Video], kind: ExportFormat, step: str | None, title: str, several: bool = False
) -> list[str]:
    """Our own names for the files, which stay distinct where letter case is ignored.

    Refuses videos that the format cannot take.
    """
    if not videos:
        raise InputError("There is nothing to export: no video was given.")
    without_file = [video.name for video in videos if video.path is None]
    if kind.needs_video and without_file:
        raise InputError(
            f"“{kind.title}” needs the video file, and {without_file[0]!r} has only features. "
            "Put the file in the task's videos folder, or choose another format."
        )
    if kind.holds_many and (several or videos[1:] or step):
        return [f"{safe_name(step or title or 'summaries')}{kind.suffix}"]
    names: dict[str, str] = {}
    for video in videos:
        numbered = numbered_names(safe_name(video.name))
        name = next(name for name in numbered if name.casefold() not in names)
        names[name.casefold()] = name + (f"-{safe_name(step)}-1" if step else "") + kind.suffix
    return list(names.values())
