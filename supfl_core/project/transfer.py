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

from supfl_core.base.errors import FormatError, InputError, SupFLError
from supfl_core.base.limits import MAX_ANNOTATION_BYTES, MAX_ARRAY_BYTES, check_bytes
from supfl_core.base.task import Task
from supfl_core.base.text import counted
from supfl_core.datasets.parsing.zips import check_honest_sizes, open_zip
from supfl_core.marking import MarkStore
from supfl_core.marking.merging import check_marks, merge_marks
from supfl_core.project.choices import CHOICES, Choices, read_choices
from supfl_core.project.models import facts_path, free_path, read_facts
from supfl_core.project.review import REVIEW, Review, read_review
from supfl_core.system.storage import atomic_path, dump_document, parse_document, reading
from supfl_core.system.work import RECORD, Record, Related, match, read_record, settle, write_record
from supfl_core.system.workspace import Workspace, owner_of

_HEAD, _KIND, VERSION = "supfl-work.json", "work", 1
_FILE = r"[\w+-][\w.+-]*"
_PART = re.compile(
    rf"{RECORD}|{CHOICES}|{REVIEW}|(marks|models)/{_FILE}\.json|models/{_FILE}\.supfl"
)


@dataclass(frozen=True)
class Transfer:
    """What was added to a task's work. As text, it is a sentence for the user.

    Attributes:
        videos: The videos that got marks or corrected chapters.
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
        The file's content: marks and corrections, finished or not, the models, the notes on steps,
        the verdicts on findings, and the choices of how to read the task. No recording is in it.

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
    check_marks(work.folder / "marks")
    files = {f"marks/{path.name}": path for path in workspace.marks(task).glob("*")}
    if task.path and (choices := workspace.work_at(task.path) / CHOICES).exists():
        files[CHOICES] = choices
    files |= {path.name: path for path in work.folder.glob(REVIEW)}
    files |= {f"models/{path.name}": path for path in workspace.models(task).glob("*")}
    with (
        TemporaryDirectory() as scratch,
        zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as out,
    ):
        head = {"task": task.name, "marks_at": MarkStore(task, workspace).marks_at()}
        out.writestr(_HEAD, dump_document(_KIND, VERSION, head))
        write_record(Path(scratch), replace(work.record, path="", settled=()))
        for name, path in {RECORD: Path(scratch, RECORD), **files}.items():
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
        InputError: It is about other recordings, or its marks sit at step starts and those here
            inside steps, or the reverse.
        LimitError: It is too large.
        StorageError: The work could not be saved.
    """
    path, workspace = Path(path).expanduser(), workspace or Workspace.default()
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        marks_at = _unpack(path, folder)
        try:
            # Weights are named by a path on the other computer.
            theirs = read_choices(folder / CHOICES).items()
            choices = {activity: {**own, "weights": None} for activity, own in theirs}
            return _merge(task, workspace, folder, choices, marks_at)
        except SupFLError as error:  # The user knows the file, and not where it was unpacked.
            raise type(error)(str(error).replace(scratch, path.name)) from error


def take_over(
    task: Task, workspace: Workspace | None = None, other: Related | None = None
) -> Transfer:
    """Copy the work that is kept for another task on the same videos, such as a folder's original.

    The other task keeps its work, and from then on each has its own.

    Args:
        task: The task that gets the work, as it was loaded.
        workspace: Where the work is kept. By default `Workspace.default()`.
        other: One of `workspace.related_work(task)`. By default the closest.

    Returns:
        What was added.

    Raises:
        InputError: There is no such work, or its marks sit elsewhere in their steps than ours.
        FormatError: One of its files cannot be read.
        StorageError: The work could not be saved.
    """
    workspace = workspace or Workspace.default()
    other = other or next(iter(workspace.related_work(task)), None)
    if other is None:
        raise InputError(f"No other task has work on the videos of {task.name!r}.")
    record = read_record(other.folder)
    choices = (
        read_choices(workspace.work_at(record.path) / CHOICES) if record and record.path else {}
    )
    transfer = _merge(task, workspace, other.folder, choices, None)
    settle(workspace.work(task), other.folder)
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
    review = Review(task, workspace)
    said, _ = read_review(source / REVIEW), read_review(review.path)
    videos, aside = merge_marks(MarkStore(task, workspace), source, marks_at)
    if said.notes or said.judgements:
        entries = (read_record(source) or Record()).entries
        review.add(said, match(entries, owner_of(task).contents))
    added, folder = [], workspace.models(task)
    for model in models:
        if not any(filecmp.cmp(model, own, shallow=False) for own in folder.glob("*.supfl")):
            target = free_path(folder, model.stem)
            if facts_path(model).exists():
                _copy(facts_path(model), facts_path(target))
            added.append(_copy(model, target).stem)
    for activity, theirs in choices.items():
        if task.path and not (ours := Choices(task.path, activity, workspace)).read():
            ours.change(theirs)
    return Transfer(tuple(videos), tuple(aside), tuple(added))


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
