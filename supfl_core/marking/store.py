"""Where a task's marks and corrections are kept: a file per video and layer, and its steps."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, TypeAlias, get_args

from supfl_core.base.annotations import Mark, MarksAt
from supfl_core.base.errors import FormatError, InputError
from supfl_core.base.special_marks import IDLE, SPECIAL, all_marks
from supfl_core.base.task import Task
from supfl_core.base.video import Video
from supfl_core.marking.sheet import (
    LAYERS,
    Add,
    ConflictError,
    Edit,
    Layer,
    Pins,
    Redo,
    Rename,
    Sheet,
    Undo,
    edited,
    has_steps,
    read_sheet,
    sheet_files,
    tidy_name,
    without_next,
    write_sheet,
)
from supfl_core.marking.steps import ModelSteps, Steps, read_steps, write_steps
from supfl_core.system.storage import write_document
from supfl_core.system.work import (
    Recording,
    Work,
    changing_catalogue,
    claim,
    free_stem,
    locked,
    read_stored,
    write_catalogue,
)
from supfl_core.system.workspace import Workspace, is_one_video

Stage: TypeAlias = Literal["finished", "started", "labelled", "unmarked", "unreadable"]
SETTINGS, _SETTINGS_KIND, _SETTINGS_VERSION = "settings.json", "mark-settings", 1
_RECEIPTS_KEPT = 500


class MarkStore:
    """Reads and edits the sheets of one task. Any number of threads and processes may share it.

    Args:
        task: The task as it was loaded, not the result of `with_marks`: the marks that a video came
            with are where its editing starts.
        workspace: Where the marks are kept. By default `Workspace.default()`.
        model: The model in use, whose steps may have no names yet. A `Project` passes it.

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

    def __init__(
        self, task: Task, workspace: Workspace | None = None, model: ModelSteps | None = None
    ) -> None:
        self.task, self.workspace = task, workspace or Workspace.default()
        self._model = model or ModelSteps()

    @property
    def work(self) -> Work:
        """The folder of all of the task's work, and each video's part in it."""
        return self.workspace.work(self.task)

    @property
    def folder(self) -> Path:
        """The folder of this task's sheets. The first edit makes it."""
        return self.work.folder / "marks"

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
        if layer not in LAYERS:
            raise InputError(f"A layer is 'marks' or 'chapters', not {layer!r}.")
        stem = self.work.stems.get(video) or free_stem(video, {})
        return self.folder / f"{stem}.{layer}.json"

    def in_use(self) -> list[Video]:
        """The videos that came with marks or have a sheet on disk. The others need no reading."""
        stems, stem_of = {stem for stem, _, _ in sheet_files(self.folder)}, self.work.stems
        return [video for video in self.task.videos if video.marks or stem_of[video.name] in stems]

    def sheet(self, video: str, layer: Layer = "marks") -> Sheet:
        """Read a sheet, with the names that its steps have now.

        Args:
            video: The video's name.
            layer: "marks", or "chapters" for corrected chapters.

        Returns:
            The stored sheet, or else a new one. A new sheet of marks holds those that came with the
            task, which count as finished.

        Raises:
            FormatError: Its file is damaged, or from a newer version. The file is left as it is.
            InputError: There is no such video or layer.
        """
        steps = self.steps()
        return self._named(self._with_ids(video, layer, steps), video, layer, steps)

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
            shown: The `step_pins` of the video's summary, from which its first correction starts.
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
        duration = self.task.video(video).duration
        with self.editing():
            path, steps = self.path(video, layer), self.steps()
            sheet = replace(self._with_ids(video, layer, steps), video=video)
            if receipt in sheet.receipts:
                return self._named(sheet, video, layer, steps)
            if receipt is not None:
                sheet = replace(sheet, receipts=(*sheet.receipts, receipt)[-_RECEIPTS_KEPT:])
            edit, shown, more = self._in_ids(edit, {} if sheet.pins else shown or {}, steps)
            try:
                sheet = edited(sheet, layer, edit, author, shown, duration)
            except ConflictError:
                if isinstance(edit, Undo | Redo):  # It must not block the ones behind it.
                    write_sheet(path, layer, without_next(sheet, edit, author)[0])
                raise
            if more != steps:
                write_steps(self.work.folder, more)
            write_sheet(path, layer, sheet)
        return self._named(sheet, video, layer, more)

    def steps(self) -> Steps:
        """The task's steps: what each is called now, and its note.

        Raises:
            FormatError: Their file cannot be read.
        """
        with _explained("The list of steps"):
            return read_steps(self.work.folder).seen_by(self._model)

    def step_names(self) -> tuple[str, ...]:
        """The names in all labels, marks and corrections, in the order of their number keys.

        Raises:
            FormatError: The file of the steps cannot be read.
        """
        steps = self.steps()
        return steps.names(self._ids_in_use(steps))

    def change_steps(self, change: Callable[[Steps], Steps]) -> Steps:
        """Change the task's steps and save them.

        Args:
            change: Gets the steps as they are now, which another tab may have changed.

        Returns:
            The changed steps.

        Raises:
            FormatError: Their file cannot be read, so it is not replaced.
            StorageError: They could not be saved.
        """
        with self.editing():
            steps = change(self._all_known(self.steps()))
            write_steps(self.work.folder, steps)
        return steps

    def stages(self) -> dict[str, Stage]:
        """Tell how far the marking has come. A file that cannot be read raises no error.

        Returns:
            Each video's stage, by its name. It is "finished" if its marks or corrections are
            offered for training, "started" if it has unfinished marks, and "unreadable" if their
            file cannot be read. Otherwise it is "labelled" if the task's files give its steps, so
            that it trains without marks, or else "unmarked".
        """
        stages: dict[str, Stage] = {
            video.name: "labelled" if video.steps else "unmarked" for video in self.task.videos
        }
        for video in self.in_use():
            try:
                marks, chapters = (self.sheet(video.name, layer) for layer in LAYERS)
            except FormatError:
                stages[video.name] = "unreadable"
                continue
            if marks.finished or chapters.finished:
                stages[video.name] = "finished"
            elif marks.pins:
                stages[video.name] = "started"
        return stages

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
        with self.editing():
            self.marks_at()  # Refuses a damaged or newer file.
            content = {"marks_at": marks_at}
            write_document(self.folder / SETTINGS, _SETTINGS_KIND, _SETTINGS_VERSION, content)

    def set_aside(self, path: Path) -> Path:
        """Rename a file that cannot be read, so that work can go on and the file is still there.

        Args:
            path: A file of the task's work, such as a sheet's `path`.

        Returns:
            Its new path, which ends in ".set-aside-" and a number.

        Raises:
            StorageError: It could not be renamed.
        """
        inner = path.relative_to(self.work.folder)
        with self.editing():
            path = self.work.folder / inner
            names = (path.with_suffix(f".set-aside-{n}") for n in itertools.count(1))
            return path.rename(next(name for name in names if not name.exists()))

    @contextmanager
    def editing(self) -> Iterator[None]:
        """Make the work the task's own, and keep other writers out. Reading needs neither."""
        with locked(claim(self.work).folder / "marks"):
            yield

    def _with_ids(self, video: str, layer: Layer, steps: Steps) -> Sheet:
        """The sheet as it is stored, with the steps' ids in the place of their names."""
        given = all_marks(self.task.video(video)) if layer == "marks" else ()
        with _explained(f"The {layer} of video {video!r}"):
            if stored := read_sheet(self.path(video, layer), layer):
                return stored
        pins = {f"given-{i}": Mark(m.time, steps.label(m.name)) for i, m in enumerate(given)}
        return Sheet(pins, finished=has_steps(pins))

    def _named(self, sheet: Sheet, video: str, layer: Layer, steps: Steps) -> Sheet:
        def named(pins: Pins) -> Iterator[tuple[str, Mark]]:
            for key, pin in pins.items():
                if not _names_a_step(pin.name):
                    yield key, pin
                elif not (step := steps.get(pin.name)).dropped:
                    yield key, Mark(pin.time, step.name if steps.is_visible(step) else "")
                elif layer == "chapters" or self.marks_at(video) == "start":
                    yield key, Mark(pin.time, IDLE)  # Or the step before would run on through it.

        pins, shown = dict(named(sheet.pins)), sheet.shown and dict(named(sheet.shown))
        return replace(sheet, pins=pins, shown=shown, finished=sheet.finished and has_steps(pins))

    def _in_ids(self, edit: Edit, shown: Pins, steps: Steps) -> tuple[Edit, Pins, Steps]:
        """Put ids in the place of names, and return the steps with any new ones as well."""

        def id_of(name: str, typed: bool) -> str:
            nonlocal steps
            if not _names_a_step(name := tidy_name(name)):
                return name
            if steps.find(name) is None:
                # The steps in use get their places first, so that the new one shifts none.
                steps = self._all_known(steps)
                steps = steps.adding([name]) if typed else steps.including([name])
            return steps.meant_by(name).id

        shown = {key: Mark(pin.time, id_of(pin.name, False)) for key, pin in shown.items()}
        if isinstance(edit, Add):
            edit = Add({key: Mark(p.time, id_of(p.name, True)) for key, p in edit.pins.items()})
        elif isinstance(edit, Rename):
            edit = Rename(edit.key, id_of(edit.name, True))
        return edit, shown, steps

    def _ids_in_use(self, steps: Steps) -> list[str]:
        ids = [steps.label(name) for name in self.task.steps]
        for video, layer in itertools.product(self.in_use(), LAYERS):
            with suppress(FormatError):  # Whoever needs the sheet reports that.
                ids += [pin.name for pin in self._with_ids(video.name, layer, steps).marks]
        return list(filter(_names_a_step, ids))

    def _all_known(self, steps: Steps) -> Steps:
        found = (step.id for step in self._model.steps)
        return steps.including([*self._ids_in_use(steps), *found, *steps.notes])


@dataclass(frozen=True)
class Renaming:
    """What `rename_step` did.

    Attributes:
        store: The task's marks.
        steps: The steps just after it.
    """

    store: MarkStore
    steps: Steps

    def undo(self) -> None:
        """Bring the old name back. This also parts two steps that were merged.

        Raises:
            InputError: It was undone already, or a later change must be undone first.
        """
        if self.store.steps().changes != self.steps.changes:
            raise InputError("The steps were changed again since, so this cannot be undone.")
        self.store.change_steps(Steps.undone)


def rename_step(store: MarkStore, old: str, new: str) -> Renaming:
    """Rename a step in all marks, corrections, labels and notes, and in the task's saved models.

    The task's files stay as they are.

    Args:
        store: The task's marks.
        old: The step's name, in any letter case.
        new: Its new name. That of another step merges the two.

    Returns:
        The change, with a way to undo it.

    Raises:
        InputError: No step has the old name, or the new one is empty or reserved.
        FormatError: The file of the steps cannot be read. Nothing was renamed.
        StorageError: The change could not be saved.
    """
    return Renaming(store, store.change_steps(lambda steps: steps.renamed(old, new)))


@dataclass(frozen=True)
class LostMarks:
    """The marks and corrected chapters of a video that is gone, or that has others in use.

    Attributes:
        key: Identifies them among the task's.
        video: The name that their video had.
        reason: What became of it, in a few words.
        count: The number of marks and chapters.
    """

    key: str
    video: str
    reason: str
    count: int


def lost_marks(store: MarkStore) -> list[LostMarks]:
    """List the marks that belong to none of the task's videos. They are never deleted.

    Args:
        store: The task's marks.

    Returns:
        One entry for each video that was removed or replaced, and each set of marks put aside.
    """
    work, found = store.work, []
    used, unused = set(work.stems.values()), dict[str, list[Sheet]]()
    for stem, layer, path in sheet_files(store.folder):
        with suppress(FormatError):
            if stem not in used and (sheet := read_sheet(path, layer)) and sheet.pins:
                unused.setdefault(stem, []).append(sheet)
    for stem, sheets in unused.items():
        entry = work.catalogue.entries.get(stem, Recording(sheets[0].video, {}))
        if entry.aside:
            reason = "put aside for other marks"
        elif entry.name in work.stems:
            reason = "another recording has this name now"
        else:
            reason = "no longer in the task"
        if entry.name in work.stems or not is_one_video(store.task):
            found.append(LostMarks(stem, entry.name, reason, sum(len(s.pins) for s in sheets)))
    return found


def reattach(store: MarkStore, lost: LostMarks, video: str) -> None:
    """Give lost marks to a video, such as one that was converted. Its own are put aside.

    Args:
        store: The task's marks.
        lost: One of its `lost_marks`.
        video: The name of the video that gets them.

    Raises:
        InputError: There is no such video, or the marks have been given to one meanwhile.
        StorageError: The change could not be saved.
    """
    store.task.video(video)
    work = claim(store.work)
    if lost.key in work.stems.values():
        raise InputError(f"The marks of {lost.video!r} have been given to a video meanwhile.")
    with changing_catalogue(work) as catalogue:
        own = catalogue.entries[work.stems[video]]
        entries = {**catalogue.entries, lost.key: own, work.stems[video]: replace(own, aside=True)}
        write_catalogue(work.folder, replace(catalogue, entries=entries))


@dataclass(frozen=True)
class _SettingsFile:
    marks_at: MarksAt


def stored_marks_at(folder: Path) -> MarksAt | None:
    with _explained("The setting of where marks sit"):
        settings = read_stored(folder / SETTINGS, _SETTINGS_KIND, _SETTINGS_VERSION, _SettingsFile)
    return settings.marks_at if settings else None


def _names_a_step(name: str) -> bool:
    return bool(name) and name.casefold() not in SPECIAL


@contextmanager
def _explained(what: str) -> Iterator[None]:
    try:
        yield
    except FormatError as error:
        raise FormatError(
            f"{what} cannot be read. {error} The file is untouched: restore it, or set it aside "
            "on the Mark page to start afresh."
        ) from error
