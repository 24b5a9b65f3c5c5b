"""Where a task's marks and corrections are kept: a small file per video and layer."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import get_args

from supfl_core.base.annotations import MarksAt
from supfl_core.base.errors import FormatError, InputError
from supfl_core.base.special_marks import all_marks, is_step
from supfl_core.base.task import Task
from supfl_core.base.video import Video
from supfl_core.marking.edits import Edit, Redo, Undo, edited, without_next
from supfl_core.marking.sheet import ConflictError, Layer, Pins, Sheet, read_sheet, write_sheet
from supfl_core.system.storage import read_document, write_document
from supfl_core.system.work import free_stem, locked
from supfl_core.system.workspace import Workspace

SETTINGS, _SETTINGS_KIND, _SETTINGS_VERSION = "settings.json", "mark-settings", 1
NAMES, _NAMES_KIND, _NAMES_VERSION = "names.json", "step-names", 1
_RECEIPTS_KEPT = 500


class MarkStore:
    """Reads and edits the sheets of one task. Any number of threads and processes may share it.

    Args:
        task: The task as it was loaded, not the result of `with_marks`: the marks that a video came
            with are where its editing starts.
        workspace: Where the marks are kept. By default `Workspace.default()`.

    Examples:
        >>> import supfl_core as sf
        >>> task = sf.load_task("demo")
        >>> video = task.videos[0]
        >>> from supfl_core.marking import Add, Clear, Finish
        >>> store = sf.MarkStore(task)
        >>> _ = store.apply(video.name, Clear())
        >>> _ = store.apply(video.name, Add({"first": sf.Mark(2.5, "pour")}))
        >>> store.apply(video.name, Finish()).marks
        (Mark(time=2.5, name='pour'),)
    """

    def __init__(self, task: Task, workspace: Workspace | None = None) -> None:
        self.task, self.workspace = task, workspace or Workspace.default()

    @property
    def folder(self) -> Path:
        """The folder of this task's sheets. The first edit makes it."""
        return self.workspace.marks(self.task)

    @property
    def settings_path(self) -> Path:
        """The file that holds `marks_at`."""
        return self.folder / SETTINGS

    def path(self, video: str, layer: Layer = "marks") -> Path:
        """Where a sheet is kept.

        Args:
            video: The video's name.
            layer: "marks", or "chapters" for corrected chapters.

        Returns:
            The file, which need not exist.

        Raises:
            InputError: There is no such layer.
        """
        if layer not in get_args(Layer):
            raise InputError(f"A layer is 'marks' or 'chapters', not {layer!r}.")
        work = self.workspace.work(self.task)
        stem = work.stems.get(video) or free_stem(video, {})
        return self.folder / f"{stem}.{layer}.json"

    def in_use(self) -> list[Video]:
        """The videos that came with marks or have a sheet on disk. The others need no reading."""
        stems = {path.name.rsplit(".", 2)[0] for path in self.folder.glob("*.*.json")}
        stem_of = self.workspace.work(self.task).stems
        return [video for video in self.task.videos if video.marks or stem_of[video.name] in stems]

    def stored(self, video: str, layer: Layer = "marks") -> Sheet | None:
        """Read a sheet from disk.

        Args:
            video: The video's name.
            layer: "marks", or "chapters" for corrected chapters.

        Returns:
            The sheet, or None if the user has not touched this layer of the video.

        Raises:
            FormatError: Its file is damaged, or from a newer version. The file is left as it is.
            InputError: There is no such layer.
        """
        with _explained(f"The {layer} of video {video!r}"):
            return read_sheet(self.path(video, layer), layer)

    def sheet(self, video: str, layer: Layer = "marks") -> Sheet:
        """The sheet to edit.

        Args:
            video: The video's name.
            layer: "marks", or "chapters" for corrected chapters.

        Returns:
            The stored sheet, or else a new one. A new sheet of marks holds those that came with the
            task, which count as finished.

        Raises:
            FormatError: Its file is damaged, or from a newer version.
            InputError: There is no such video or layer.
        """
        given = all_marks(self.task.video(video)) if layer == "marks" else ()
        pins = {f"given-{i}": mark for i, mark in enumerate(given)}
        return self.stored(video, layer) or Sheet(layer, pins, finished=any(map(is_step, given)))

    def apply(
        self,
        video: str,
        edit: Edit,
        layer: Layer = "marks",
        *,
        shown: Pins | None = None,
        author: str = "",
        receipt: str | None = None,
    ) -> Sheet:
        """Make one edit and save it. Once this returns, the edit survives a crash.

        Args:
            video: The video's name.
            edit: An `Add`, `Move`, `Rename`, `Remove`, `Clear`, `Finish`, `Undo` or `Redo`.
            layer: "marks", or "chapters" for corrected chapters.
            shown: The `chapter_pins` of the video's summary, from which its first correction
                starts.
            author: Who edits, such as a browser tab. Undo reverses only the same author's changes.
            receipt: An id for this edit. An edit whose id is among the sheet's last 500 is not made
                again.

        Returns:
            The sheet after the edit.

        Raises:
            ConflictError: Another author has removed the pin, or has built on the change to undo.
            InputError: There is no such video or layer, a time is outside the video, the first
                chapter would not start at 0, or an empty sheet would be finished.
            FormatError: The sheet's file cannot be read.
            StorageError: The edit could not be saved.
        """
        duration, path = self.task.video(video).duration, self.path(video, layer)
        with locked(self.folder):
            sheet = self.sheet(video, layer)
            if receipt in sheet.receipts:
                return sheet
            if receipt is not None:
                sheet = replace(sheet, receipts=(*sheet.receipts, receipt)[-_RECEIPTS_KEPT:])
            try:
                sheet = edited(sheet, edit, author, shown or {}, duration)
            except ConflictError:
                if isinstance(edit, Undo | Redo):
                    write_sheet(path, video, without_next(sheet, edit, author))
                raise
            write_sheet(path, video, sheet)
        return sheet

    def marks_at(self, video: str | None = None) -> MarksAt:
        """Whether the task's marks sit inside steps or at their starts.

        Args:
            video: A video's name. In a task that came with both kinds of marks, as a marks.csv
                with corrected chapters has them, those at starts stay so whatever is set.

        Returns:
            "middle" or "start": what `set_marks_at` stored, or else what the task came with.

        Raises:
            FormatError: The stored setting cannot be read.
        """
        given = {each.name: each.marks_at for each in self.task.videos if each.marks}
        kinds = set(given.values()) or {self.task.videos[0].marks_at}
        if len(kinds) > 1 and given.get(video or "") == "start":
            return "start"
        return stored_marks_at(self.folder) or min(kinds)

    def new_names(self) -> dict[str, str]:
        """What `rename_step` has made of the step names in the task's own files.

        Returns:
            The new names by the old.

        Raises:
            FormatError: Their file cannot be read.
        """
        return stored_new_names(self.folder)

    def set_new_names(self, names: Mapping[str, str]) -> None:
        """Replace `new_names`.

        Args:
            names: The new names by the old.

        Raises:
            StorageError: They could not be saved.
        """
        write_document(self.folder / NAMES, _NAMES_KIND, _NAMES_VERSION, {"names": names})

    def set_marks_at(self, marks_at: MarksAt) -> None:
        """Say where the marks sit, in all videos of the task.

        Args:
            marks_at: "middle" for inside their steps, or "start" for at their starts.

        Raises:
            InputError: It is neither.
            FormatError: The stored setting cannot be read, so it is not replaced.
            StorageError: The setting could not be saved.
        """
        if marks_at not in get_args(MarksAt):
            raise InputError(f"marks_at is 'middle' or 'start', not {marks_at!r}.")
        with locked(self.folder):
            self.marks_at()  # Refuses a damaged or newer file.
            content = {"marks_at": marks_at}
            write_document(self.settings_path, _SETTINGS_KIND, _SETTINGS_VERSION, content)

    def set_aside(self, path: Path) -> Path:
        """Rename a file that cannot be read, so that work can go on and the file is still there.

        Args:
            path: A sheet's `path`, or `settings_path`.

        Returns:
            Its new path, which ends in ".set-aside-" and a number.

        Raises:
            StorageError: It could not be renamed.
        """
        with locked(self.folder):
            names = (path.with_suffix(f".set-aside-{n}") for n in itertools.count(1))
            return path.rename(next(name for name in names if not name.exists()))


def stored_marks_at(folder: Path) -> MarksAt | None:
    if not (path := folder / SETTINGS).exists():
        return None
    with _explained("The setting of where marks sit"):
        marks_at = read_document(path, _SETTINGS_KIND, _SETTINGS_VERSION).get("marks_at")
        if marks_at not in get_args(MarksAt):
            raise FormatError(f"{path} is damaged: it lacks a valid marks_at.")
    return "start" if marks_at == "start" else "middle"


def stored_new_names(folder: Path) -> dict[str, str]:
    if not (path := folder / NAMES).exists():
        return {}
    with _explained("The list of renamed steps"):
        names = read_document(path, _NAMES_KIND, _NAMES_VERSION).get("names")
        if not isinstance(names, dict) or not all(isinstance(new, str) for new in names.values()):
            raise FormatError(f"{path} is damaged: it lacks valid names.")
    return names


@contextmanager
def _explained(what: str) -> Iterator[None]:
    try:
        yield
    except FormatError as error:
        raise FormatError(
            f"{what} cannot be read. {error} The file is untouched: restore it, or set it aside "
            "on the Mark page to start afresh."
        ) from error
