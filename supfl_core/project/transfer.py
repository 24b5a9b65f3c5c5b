"""Bringing a task's work to another computer, or to a copy of its folder, overwriting nothing."""

import filecmp
import io
import os
import re
import shutil
import time
import zipfile
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from supfl_core.base.annotations import MarksAt
from supfl_core.base.errors import FormatError, InputError, SupFLError
from supfl_core.base.limits import MAX_ANNOTATION_BYTES, MAX_ARRAY_BYTES, check_bytes
from supfl_core.base.text import counted
from supfl_core.base.video import all_marks
from supfl_core.datasets.files import open_zip
from supfl_core.marking import MarkStore, Sheet, files
from supfl_core.marking.overlay import FACTS
from supfl_core.project.models import free_path
from supfl_core.project.opening import CHOICES, keep_options, kept_options, path_work, read_choices
from supfl_core.project.project import JUDGEMENTS, read_judgements
from supfl_core.project.uploads import check_quota
from supfl_core.system.storage import atomic_path, dump_document, parse_document, reading
from supfl_core.system.work import CATALOGUE, Catalogue, OtherWork, Recording, free_stem, match
from supfl_core.system.workspace import Workspace
from supfl_core.task import Task

_HEAD, _KIND, VERSION = "supfl-work.json", "work", 2
_PART = re.compile(r"((marks|models)/)?[\w+-][\w.+-]*\.(json|supfl)")


@dataclass(frozen=True)
class Transfer:
    """What was added to a task's work. As text, it is a sentence for the user.

    Attributes:
        videos: The videos that got marks.
        kept_aside: The videos whose incoming marks are not in use: they have other marks here, or
            are not in the task. `marking.lost_marks` lists them.
        models: The names of the new models.
    """

    videos: tuple[str, ...]
    kept_aside: tuple[str, ...]
    models: tuple[str, ...]

    def __str__(self) -> str:
        if not (self.videos or self.kept_aside or self.models):
            return "All of these marks and models were here already."
        videos, models = counted(len(self.videos), "video"), counted(len(self.models), "model")
        aside = (
            f" The marks for {', '.join(self.kept_aside)} are kept aside: those videos have other "
            "marks here, or are not in this task."
        )
        return f"Added the marks of {videos}, and {models}.{aside if self.kept_aside else ''}"


def pack_work(task: Task, workspace: Workspace | None = None) -> bytes:
    """Put all of a task's work into one zip file, for `load_work`.

    Args:
        task: The task as it was loaded.
        workspace: Where its work is kept. By default `Workspace.default()`.

    Returns:
        The file's content: the marks, finished or not, the models, the notes on steps, the verdicts
        on findings, people and groups, and the choices of how to read the task. No recording is in
        it.

    Raises:
        FormatError: A stored file cannot be read.

    Examples:
        >>> import supfl_core as sf
        >>> from pathlib import Path
        >>> task = sf.load_task("demo")
        >>> from supfl_core.marking import Add
        >>> _ = sf.MarkStore(task).apply("pancakes-01", Add({"a": sf.Mark(2.0)}))
        >>> _ = Path("work.zip").write_bytes(sf.pack_work(task))
        >>> print(sf.load_work(task, "work.zip", sf.Workspace(Path("elsewhere"))))
        Added the marks of 1 video, and 0 models.
    """
    store, content = MarkStore(task, workspace), io.BytesIO()
    work, workspace = store.work, store.workspace
    _sheets(work.folder)
    paths = [*work.folder.glob("*.json"), *store.folder.glob("*.json")]
    parts = {path.relative_to(work.folder).as_posix(): path for path in paths}
    # A model that the user copied into the workspace may have any name.
    parts |= {
        "models/" + re.sub(r"[^\w.+-]", "_", p.name): p for p in workspace.models(task).glob("*")
    }
    if task.path:
        parts[CHOICES.name] = CHOICES.path(path_work(task.path, workspace).folder)
    catalogue = asdict(replace(work.catalogue, path="", directory="", settled=()))
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as out:
        head = {"task": task.name, "marks_at": store.marks_at()}
        out.writestr(_HEAD, dump_document(_KIND, VERSION, head))
        out.writestr(CATALOGUE.name, dump_document(CATALOGUE.kind, CATALOGUE.version, catalogue))
        for name, path in parts.items():
            if name != CATALOGUE.name and _PART.fullmatch(name) and path.exists():
                with reading(path):
                    out.write(path, name)
    return content.getvalue()


def load_work(task: Task, path: str | Path, workspace: Workspace | None = None) -> Transfer:
    """Add the work in a file from `pack_work` to a task. All of it is checked before any is added.

    Videos are recognised by their content, whatever they are called here. One that already has
    other marks keeps them, and the incoming ones are kept aside.

    Args:
        task: The task as it was loaded.
        path: The zip file.
        workspace: Where the task's work is kept. By default `Workspace.default()`.

    Returns:
        What was added.

    Raises:
        FormatError: The file is damaged, is from a newer version, or holds no work.
        InputError: It is about other recordings.
        LimitError: It is too large.
        StorageError: The work could not be saved.
    """
    path, store = Path(path).expanduser(), MarkStore(task, workspace)
    with TemporaryDirectory() as scratch:
        marks_at = _unpack(path, folder := Path(scratch), store.workspace)
        try:
            # Weights are named by a path on the other computer.
            theirs = read_choices(folder).items()
            choices = {activity: {**own, "weights": None} for activity, own in theirs}
            return _merge(store, folder, choices, marks_at)
        except SupFLError as error:  # The user knows the file, and not where it was unpacked.
            raise type(error)(str(error).replace(scratch, path.name)) from error


def take_over(
    task: Task, workspace: Workspace | None = None, other: OtherWork | None = None
) -> Transfer:
    """Copy the work that is kept for another task on the same videos, such as a folder's original.

    The other task keeps its work, and from then on each has its own.

    Args:
        task: The task that gets the work, as it was loaded.
        workspace: Where the work is kept. By default `Workspace.default()`.
        other: The work to copy. By default that which shares the most videos.

    Returns:
        What was added.

    Raises:
        InputError: There is no such work.
        FormatError: One of its files cannot be read.
        StorageError: The work could not be saved.
    """
    store = MarkStore(task, workspace)
    other = other or next(iter(store.work.others()), None)
    if other is None:
        raise InputError(f"No other task has work on the videos of {task.name!r}.")
    path = other.catalogue.path
    choices = read_choices(path_work(Path(path), store.workspace).folder) if path else {}
    transfer = _merge(store, other.folder, choices)
    store.work.settle(other)
    return transfer


def _merge(
    store: MarkStore, source: Path, choices: Mapping[str, Any], marks_at: object = None
) -> Transfer:
    from supfl_core.methods.model_file import read_model

    models = sorted(source.glob("models/[!.]*.supfl"))
    for model in models:
        read_model(model)
        FACTS.read(model.parent, model.stem)
    task, workspace, contents = store.task, store.workspace, store.work.opened.contents
    incoming, setting = _sheets(source), files.MARKS_AT.read(source)
    theirs = {stem: Recording(sheet.video, {}) for stem, sheet in incoming.items()}
    theirs |= Catalogue.in_folder(source).entries
    video_of = {stem: name for name, stem in match(theirs, contents).items()}
    if not video_of and not any(entry.name in contents for entry in theirs.values()):
        raise InputError(f"This work is about other recordings than those of {task.name!r}.")
    at_starts = (setting or marks_at or store.marks_at()) == "start"

    with store.work.editing() as work:
        own, judgements = _sheets(work.folder, store.marks_at()), read_judgements(work.folder)
        store.change_steps(lambda steps: steps.joined_with(files.read_steps(source)))
        # An earlier release's setting also says how to read the marks that came with the task.
        if setting and not (own or files.MARKS_AT.read(work.folder)):
            files.MARKS_AT.write(work.folder, setting)
        videos, aside, entries = [], [], dict(work.catalogue.entries)
        for stem in incoming:
            video = video_of.get(stem)
            given = all_marks(task.video(video)) if video else ()
            sheet = files.read_sheet(source, stem, "start" if at_starts else "middle", given)
            is_new = all(
                (x.marks, x.finished) != (sheet.marks, sheet.finished) for x in own.values()
            )
            if sheet.pins and video and not own.get(work.stems[video], Sheet({})).pins:
                files.SHEET.write(work.folder, sheet, work.stems[video])
                videos.append(video)
            elif sheet.pins and is_new:
                entry = replace(theirs[stem], aside=True) if video else theirs[stem]
                entries[target := free_stem(entry.name, {*entries, *own})] = entry
                work.change_catalogue(entries=entries)
                files.SHEET.write(work.folder, sheet, target)
                aside.append(entry.name)

        said = (each for each in read_judgements(source) if each.recording in video_of)
        moved = (replace(each, recording=work.stems[video_of[each.recording]]) for each in said)
        if new := [each for each in moved if not any(map(each.is_about, judgements))]:
            JUDGEMENTS.write(work.folder, judgements + new)
        rows = (files.ATTRIBUTES.read(source) or {}).items()
        cells = {video_of[stem]: row for stem, row in rows if stem in video_of}
        files.set_attributes(work, cells, overwrite=False)

    for activity, options in choices.items():
        if task.path and not kept_options(task.path, activity, workspace):
            keep_options(task.path, activity, workspace, options)
    added = _add_models(models, workspace.work(task, alone=True).claim().folder / "models")
    return Transfer(tuple(videos), tuple(aside), tuple(added))


def _add_models(models: list[Path], folder: Path) -> list[str]:
    added = []
    for model in models:
        if not any(filecmp.cmp(model, own, shallow=False) for own in folder.glob("*.supfl")):
            target = free_path(folder, model.stem)
            if facts := FACTS.read(model.parent, model.stem):
                FACTS.write(folder, facts, target.stem)
            with atomic_path(target) as draft:
                shutil.copy2(model, draft)  # With its date, by which models are listed.
            added.append(target.stem)
    return added


def _sheets(folder: Path, marks_at: MarksAt = "middle") -> dict[str, Sheet]:
    """The sheets of a folder of work by their stems. All its files must be readable."""
    for read in (files.MARKS_AT.read, files.ATTRIBUTES.read, files.read_steps, read_judgements):
        read(folder)
    stems = files.sheet_files(folder).values()
    return {stem: files.read_sheet(folder, stem, marks_at) for stem in stems}


def _unpack(path: Path, folder: Path, workspace: Workspace) -> object:
    """Write out the files that a download holds, and no others. Returns where its marks sit."""
    with reading(path), open_zip(path) as archive:
        if _HEAD not in archive.namelist():
            raise FormatError(
                f"{path.name} is not a download of a task's work. A zip of recordings is opened on "
                "Home, and a model on Train."
            )
        size = sum(entry.file_size for entry in archive.infolist())
        check_bytes(size, MAX_ARRAY_BYTES, f"Unpacked, {path.name}", "Delete some models first.")
        check_quota(size, workspace)
        for entry in archive.infolist():
            if entry.filename.endswith(".json"):
                what = f"{entry.filename} in {path.name}"
                check_bytes(entry.file_size, MAX_ANNOTATION_BYTES, what, "Download the work again.")
            if _PART.fullmatch(entry.filename):
                modified = min(time.mktime((*entry.date_time, 0, 0, -1)), time.time())
                os.utime(archive.extract(entry, folder), (modified, modified))
        return parse_document(archive.read(_HEAD), _KIND, VERSION, path.name).get("marks_at")
