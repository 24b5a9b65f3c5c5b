"""Bringing a task's work to another computer, or to a copy of its folder, overwriting nothing."""

import filecmp
import io
import os
import re
import shutil
import time
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from supfl_core.base.annotations import MarksAt
from supfl_core.base.errors import FormatError, InputError, SupFLError
from supfl_core.base.limits import MAX_ANNOTATION_BYTES, MAX_ARRAY_BYTES, check_bytes
from supfl_core.base.task import Task
from supfl_core.base.text import counted
from supfl_core.datasets.parsing.zips import check_honest_sizes, open_zip
from supfl_core.marking.attributes import ATTRIBUTES, read_attributes, set_attributes
from supfl_core.marking.files import (
    SETTINGS,
    read_sheet,
    sheet_files,
    sheet_path,
    stored_marks_at,
    write_sheet,
)
from supfl_core.marking.sheet import Sheet
from supfl_core.marking.steps import STEPS, read_steps
from supfl_core.marking.store import MarkStore
from supfl_core.project.judgements import JUDGEMENTS, read_judgements, write_judgements
from supfl_core.project.models import facts_path, free_path, read_facts
from supfl_core.project.opening import CHOICES, keep_options, kept_options, path_work, read_choices
from supfl_core.system import released_work
from supfl_core.system.storage import atomic_path, dump_document, parse_document, reading
from supfl_core.system.work import (
    CATALOGUE,
    Catalogue,
    OtherWork,
    Recording,
    changing_catalogue,
    claim,
    free_stem,
    match,
    other_work,
    read_catalogue,
    settle,
    write_catalogue,
)
from supfl_core.system.workspace import Workspace

_HEAD, _KIND, VERSION = "supfl-work.json", "work", 2
_TOP = (STEPS, JUDGEMENTS, ATTRIBUTES, released_work.REVIEW)
_FILE = r"[\w+-][\w.+-]*"
_PART = re.compile(
    "|".join([CATALOGUE, CHOICES, *_TOP, rf"(marks|models)/{_FILE}\.json|models/{_FILE}\.supfl"])
)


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
    workspace = workspace or Workspace.default()
    work, content = workspace.work(task), io.BytesIO()
    _sheets(work.folder)
    files = {f"marks/{path.name}": path for path in work.folder.glob("marks/*")}
    if task.path and (choices := path_work(task.path, workspace).folder / CHOICES).exists():
        files[CHOICES] = choices
    files |= {name: work.folder / name for name in _TOP if (work.folder / name).exists()}
    files |= {f"models/{path.name}": path for path in workspace.models(task).glob("*")}
    with (
        TemporaryDirectory() as scratch,
        zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as out,
    ):
        head = {"task": task.name, "marks_at": MarkStore(task, workspace).marks_at()}
        out.writestr(_HEAD, dump_document(_KIND, VERSION, head))
        write_catalogue(Path(scratch), replace(work.catalogue, path="", directory="", settled=()))
        for name, path in {CATALOGUE: Path(scratch, CATALOGUE), **files}.items():
            if not path.name.startswith(".") and path.suffix in (".json", ".supfl"):
                with reading(path):
                    out.write(path, _portable(name))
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
    path, workspace = Path(path).expanduser(), workspace or Workspace.default()
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        marks_at = _unpack(path, folder)
        try:
            # Weights are named by a path on the other computer.
            theirs = read_choices(folder).items()
            choices = {activity: {**own, "weights": None} for activity, own in theirs}
            return _merge(task, workspace, folder, choices, marks_at)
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
    workspace = workspace or Workspace.default()
    other = other or next(iter(other_work(workspace.work(task))), None)
    if other is None:
        raise InputError(f"No other task has work on the videos of {task.name!r}.")
    path = other.catalogue.path if other.catalogue else ""
    choices = read_choices(path_work(Path(path), workspace).folder) if path else {}
    transfer = _merge(task, workspace, other.folder, choices, None)
    settle(workspace.work(task), other)
    return transfer


def _merge(
    task: Task,
    workspace: Workspace,
    source: Path,
    choices: Mapping[str, Mapping[str, Any]],
    marks_at: object,
) -> Transfer:
    from supfl_core.methods.model_file import read_model

    models = sorted(source.glob("models/[!.]*.supfl"))
    for model in models:
        read_model(model)
        read_facts(model)
    store = MarkStore(task, workspace)
    incoming, _ = _sheets(source), _sheets(store.work.folder)
    # Without a catalogue, as in the first release, recordings are told by their names.
    theirs = {stem: Recording(sheet.video, {}) for stem, sheet in incoming.items()}
    theirs |= (read_catalogue(source) or Catalogue()).entries
    contents = store.work.opened.contents
    video_of = {stem: name for name, stem in match(theirs, contents).items()}
    names = {entry.name for entry in theirs.values()} | released_work.video_names(source)
    if not video_of and not names & contents.keys():
        raise InputError(f"This work is about other recordings than those of {task.name!r}.")
    theirs_at = stored_marks_at(source / "marks") or marks_at or store.marks_at()

    store.change_steps(lambda steps: steps.joined_with(read_steps(source)))
    videos, aside = _add_sheets(
        store, source / "marks", "start" if theirs_at == "start" else "middle", theirs, video_of
    )
    _add_judgements(store, source, video_of)
    cells = {video_of[s]: own for s, own in read_attributes(source).items() if s in video_of}
    set_attributes(store.work, cells, overwrite=False)
    added, folder = [], claim(workspace.work(task, alone=True)).folder / "models"
    for model in models:
        if not any(filecmp.cmp(model, own, shallow=False) for own in folder.glob("*.supfl")):
            target = free_path(folder, model.stem)
            if facts_path(model).exists():
                _copy(facts_path(model), facts_path(target))
            added.append(_copy(model, target).stem)
    for activity, options in choices.items():
        if task.path and not kept_options(task.path, activity, workspace):
            keep_options(task.path, activity, workspace, options)
    return Transfer(tuple(videos), tuple(aside), tuple(added))


def _sheets(folder: Path, marks_at: MarksAt = "middle") -> dict[str, Sheet]:
    """The sheets of a folder of work by their stems. All its files must be readable."""
    stored_marks_at(marks := folder / "marks")
    read_steps(folder)
    read_judgements(folder)
    read_attributes(folder)
    return {stem: read_sheet(marks, stem, marks_at) for stem, _, _ in sheet_files(marks)}


def _add_sheets(
    store: MarkStore,
    source: Path,
    marks_at: MarksAt,
    theirs: Mapping[str, Recording],
    video_of: Mapping[str, str],
) -> tuple[list[str], list[str]]:
    """Returns the videos that got marks, and those whose incoming marks were kept aside."""
    added, aside, work = [], [], claim(store.work)
    with store.editing(), changing_catalogue(work) as catalogue:
        own, entries = _sheets(work.folder, store.marks_at()), dict(catalogue.entries)
        # An earlier release's setting also says how to read the marks that came with the task.
        if (source / SETTINGS).exists() and not (own or (store.folder / SETTINGS).exists()):
            _copy(source / SETTINGS, store.folder / SETTINGS)
        for stem in dict.fromkeys(stem for stem, _, _ in sheet_files(source)):
            video = video_of.get(stem)
            sheet = read_sheet(source, stem, marks_at, store.given(video) if video else None)
            target = work.stems[video] if video else ""
            if not sheet.pins:
                continue
            if video and not own.get(target, Sheet({})).pins:
                added.append(video)
            elif all((sheet.marks, sheet.finished) != (x.marks, x.finished) for x in own.values()):
                entry = replace(theirs[stem], aside=True) if video else theirs[stem]
                target = free_stem(entry.name, {*entries, *own})
                entries[target] = entry
                write_catalogue(work.folder, replace(catalogue, entries=entries))
                aside.append(entry.name)
            else:
                continue
            write_sheet(sheet_path(work.folder / "marks", target), sheet)
    return added, aside


def _add_judgements(store: MarkStore, source: Path, video_of: Mapping[str, str]) -> None:
    with store.editing():
        work = store.work
        own, new = read_judgements(work.folder), []
        for each in (each for each in read_judgements(source) if each.recording in video_of):
            theirs = replace(each, recording=work.stems[video_of[each.recording]])
            new += [] if any(ours.is_about(theirs) for ours in own) else [theirs]
        if new:
            write_judgements(work.folder, [*own, *new])


def _unpack(path: Path, folder: Path) -> object:
    """Write out the files that a download holds, and no others. Returns where its marks sit."""
    with reading(path), open_zip(path) as archive:
        if _HEAD not in archive.namelist():
            raise FormatError(
                f"{path.name} is not a download of a task's work. A zip of recordings is opened on "
                "Home, and a model on Train."
            )
        check_honest_sizes(archive, path)
        size = sum(entry.file_size for entry in archive.infolist())
        check_bytes(size, MAX_ARRAY_BYTES, f"Unpacked, {path.name}", "Delete some models first.")
        for entry in archive.infolist():
            if entry.filename.endswith(".json"):
                what = f"{entry.filename} in {path.name}"
                check_bytes(entry.file_size, MAX_ANNOTATION_BYTES, what, "Download the work again.")
            if _PART.fullmatch(entry.filename):
                modified = min(time.mktime((*entry.date_time, 0, 0, -1)), time.time())
                os.utime(archive.extract(entry, folder), (modified, modified))
        return parse_document(archive.read(_HEAD), _KIND, VERSION, path.name).get("marks_at")


def _portable(name: str) -> str:
    """A model that the user copied into the workspace may have any name."""
    folder, slash, file = name.rpartition("/")
    return folder + slash + re.sub(r"[^\w.+-]", "_", file)


def _copy(source: Path, target: Path) -> Path:
    with atomic_path(target) as draft:
        shutil.copy2(source, draft)  # With its date, by which models are listed.
    return target
