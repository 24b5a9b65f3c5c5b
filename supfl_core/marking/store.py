"""Where a task's marks are kept: a sheet for each video, and the task's steps."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, TypeAlias

from supfl_core.base.annotations import BOUNDARY, SPECIAL, Mark, MarksAt
from supfl_core.base.errors import FormatError, InputError
from supfl_core.base.video import all_marks
from supfl_core.marking import files
from supfl_core.marking.sheet import (
    Add,
    Clear,
    ConflictError,
    Edit,
    Finish,
    Redo,
    Rename,
    Sheet,
    Undo,
    edited,
    has_steps,
    tidy_name,
    without_next,
)
from supfl_core.marking.steps import ModelSteps, Steps
from supfl_core.system.work import Recording, Work
from supfl_core.system.workspace import Workspace, is_one_video
from supfl_core.task import Task

Stage: TypeAlias = Literal["finished", "started", "labelled", "unmarked", "unreadable"]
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
    def work(self) -> Work:
        """The folder of all of the task's work, and each video's part in it."""
        return self.workspace.work(self.task)

    @property
    def folder(self) -> Path:
        """The folder of this task's sheets. The first edit makes it."""
        return self.work.folder / "marks"

    def sheet(self, video: str) -> Sheet:
        """Read a sheet, with the names that its steps have now.

        Args:
            video: The video's name.

        Returns:
            The stored sheet, or else a new one. That holds the marks that came with the task, which
            count as finished.

        Raises:
            FormatError: Its file is damaged, or from a newer version. The file is left as it is.
            InputError: There is no such video.
        """
        steps = self.steps()
        return _named(self._with_ids(video), steps)

    def sheets(self) -> dict[str, Sheet | FormatError]:
        """The sheet of each video that has or had marks, or the reason why it cannot be read."""
        sheets: dict[str, Sheet | FormatError] = {}
        for video in self._in_use():
            try:
                sheets[video] = self.sheet(video)
            except FormatError as error:
                sheets[video] = error
        return sheets

    def apply(
        self,
        video: str,
        edit: Edit,
        layer: str = "marks",
        *,
        author: str = "",
        receipt: str | None = None,
    ) -> Sheet:
        """Make one edit and save it. Once this returns, the edit survives a crash.

        Args:
            video: The video's name.
            edit: An `Add`, `Move`, `Rename`, `Remove`, `Clear`, `Finish`, `Undo` or `Redo`.
            layer: With "chapters", `Clear` deletes the boundaries and leaves the user's marks.
            author: Who edits, such as a browser tab. Undo reverses only the same author's changes.
            receipt: An id for this edit. An edit whose id is among the sheet's last 500 is not made
                again.

        Returns:
            The sheet after the edit.

        Raises:
            ConflictError: Another author has removed the pin, or has built on the change to undo.
            InputError: There is no such video, a time is outside it, an empty sheet would be
                finished, or `layer` is given with another edit than `Clear`.
            FormatError: The sheet's file cannot be read.
            StorageError: The edit could not be saved.
        """
        duration = self.task.video(video).duration
        if layer != "marks" and (layer, edit) != ("chapters", Clear()):
            raise InputError(
                "Corrections are marks now. Add a mark inside a step to name it, and one named "
                f"{BOUNDARY!r} where a step starts or ends."
            )
        with self.work.editing() as work:
            steps, sheet = self.steps(), replace(self._with_ids(video), video=video)
            if receipt in sheet.receipts:
                return _named(sheet, steps)
            if receipt is not None:
                sheet = replace(sheet, receipts=(*sheet.receipts, receipt)[-_RECEIPTS_KEPT:])
            if layer == "chapters":
                edit, more = files.without_corrections(sheet), steps
            else:
                edit, more = self._in_ids(sheet, edit, steps)
            try:
                sheet = edited(sheet, edit, author, duration)
            except ConflictError:
                if isinstance(edit, Undo | Redo):  # It must not block the ones behind it.
                    rest, _ = without_next(sheet, edit, author)
                    files.SHEET.write(work.folder, rest, work.stems[video])
                raise
            if more != steps:
                files.STEPS.write(work.folder, replace(more, model=ModelSteps()))
            files.SHEET.write(work.folder, sheet, work.stems[video])
        return _named(sheet, more)

    def steps(self) -> Steps:
        """The task's steps: what each is called now, and its note.

        Raises:
            FormatError: Their file cannot be read.
        """
        with _explained("The list of steps"):
            return files.read_steps(self.work.folder)

    def step_names(self) -> tuple[str, ...]:
        """The names in all labels and marks, in the order of their number keys.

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
        with self.work.editing() as work:
            steps = change(self._all_known(self.steps()))
            files.STEPS.write(work.folder, replace(steps, model=ModelSteps()))
        return steps

    def stages(self) -> dict[str, Stage]:
        """Tell how far the marking has come. A file that cannot be read raises no error.

        Returns:
            Each video's stage, by its name. It is "finished" if the user vouches for all of it,
            "started" if it has marks besides, and "unreadable" if their file cannot be read.
            Otherwise it is "labelled" if the task's files give its steps, so that it trains
            without marks, or else "unmarked".
        """
        stages: dict[str, Stage] = {
            video.name: "labelled" if video.steps else "unmarked" for video in self.task.videos
        }
        for video, sheet in self.sheets().items():
            if isinstance(sheet, FormatError):
                stages[video] = "unreadable"
            elif sheet.pins:
                stages[video] = "finished" if sheet.finished else "started"
        return stages

    def marks_at(self, video: str | None = None) -> MarksAt:
        """Whether the task's marks sit inside steps or at their starts, where they do not say.

        Args:
            video: A video's name. In a task that came with both kinds of marks, as a marks.csv
                may have them, those at starts stay so.

        Returns:
            "middle" or "start": what the user set in an earlier release, or else what the task
            came with.

        Raises:
            FormatError: The stored setting cannot be read.
        """
        given = {each.name: each.marks_at for each in self.task.videos if each.marks}
        kinds = set(given.values()) or {self.task.videos[0].marks_at}
        if len(kinds) > 1 and given.get(video or "") == "start":
            return "start"
        with _explained("The setting of where marks sit"):
            return files.MARKS_AT.read(self.work.folder) or min(kinds)

    def _in_use(self) -> list[str]:
        """The videos that came with marks or have a sheet on disk. The others need no reading."""
        work = self.work
        stored = set(files.sheet_files(work.folder).values())
        return [v.name for v in self.task.videos if v.marks or work.stems[v.name] in stored]

    def _with_ids(self, video: str) -> Sheet:
        """The sheet as it is stored, with the steps' ids in the place of their names."""
        given, marks_at, work = all_marks(self.task.video(video)), self.marks_at(video), self.work
        with _explained(f"The marks of video {video!r}"):
            return files.read_sheet(work.folder, work.stems[video], marks_at, given)

    def _in_ids(self, sheet: Sheet, edit: Edit, steps: Steps) -> tuple[Edit, Steps]:
        """Put ids in the place of names, and return the steps with any new ones as well."""

        def id_of(name: str) -> str:
            nonlocal steps
            if not _names_a_step(name := tidy_name(name)):
                return name
            if steps.find(name) is None:
                # The steps in use get their places first, so that the new one shifts none.
                steps = self._all_known(steps).adding([name])
            return steps.meant_by(name).id

        if isinstance(edit, Add):
            # A pin that only moves keeps its id, so that undoing a merge still parts it.
            shown, pins = _named(sheet, steps).pins, {}
            for key, pin in edit.pins.items():
                stays = key in shown and shown[key].name == pin.name
                pins[key] = Mark(pin.time, sheet.pins[key].name if stays else id_of(pin.name))
            edit = Add(pins, edit.replacing, edit.marks_at or self.marks_at(sheet.video))
        elif isinstance(edit, Rename):
            edit = Rename(edit.key, id_of(edit.name))
        elif isinstance(edit, Finish):
            seen = [replace(s, name=id_of(s.name * (s.naming != "unnamed"))) for s in edit.steps]
            edit = Finish(edit.finished, seen)
        return edit, steps

    def _ids_in_use(self, steps: Steps) -> list[str]:
        ids = [steps.label(name) for name in self.task.steps]
        for video in self._in_use():
            with suppress(FormatError):  # Whoever needs the sheet reports that.
                ids += [pin.name for pin in self._with_ids(video).marks]
        return list(filter(_names_a_step, ids))

    def _all_known(self, steps: Steps) -> Steps:
        found = (step.id for step in steps.model.steps)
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
    """Rename a step in all marks, labels and notes, and in the task's saved models.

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
    """The marks of a video that is gone, or that has others in use.

    Attributes:
        key: Identifies them among the task's.
        video: The name that their video had.
        reason: What became of it, in a few words.
        count: The number of marks, boundaries apart.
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
    for stem in sorted({*files.sheet_files(work.folder).values()} - {*work.stems.values()}):
        try:
            sheet = files.read_sheet(work.folder, stem)
        except FormatError:
            continue
        entry = work.catalogue.entries.get(stem, Recording(sheet.video, {}))
        if entry.aside:
            reason = "put aside for other marks"
        elif entry.name in work.stems:
            reason = "another recording has this name now"
        else:
            reason = "no longer in the task"
        if sheet.pins and (entry.name in work.stems or not is_one_video(store.task)):
            count = sum(pin.name != BOUNDARY for pin in sheet.marks)
            found.append(LostMarks(stem, entry.name, reason, count))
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
    with store.work.editing() as work:
        if lost.key in work.stems.values():
            raise InputError(f"The marks of {lost.video!r} have been given to a video meanwhile.")
        own = work.catalogue.entries[stem := work.stems[video]]
        swapped = {lost.key: own, stem: replace(own, aside=True)}
        work.change_catalogue(entries={**work.catalogue.entries, **swapped})


def _named(sheet: Sheet, steps: Steps) -> Sheet:
    """With names in the place of ids. A dropped step's marks go, which leaves its time idle."""
    pins = {}
    for key, pin in sheet.pins.items():
        if not _names_a_step(pin.name):
            pins[key] = pin
        elif not (step := steps.get(pin.name)).dropped:
            pins[key] = Mark(pin.time, step.name if steps.is_visible(step) else "")
    return replace(sheet, pins=pins, finished=sheet.finished and has_steps(pins))


def _names_a_step(name: str) -> bool:
    return bool(name) and name.casefold() not in SPECIAL


@contextmanager
def _explained(what: str) -> Iterator[None]:
    try:
        yield
    except FormatError as error:
        error.args = (
            f"{what} cannot be read. {error} The file is untouched: restore it, or set it aside "
            "on the Mark page to start afresh.",
        )
        raise
