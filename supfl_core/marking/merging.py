"""Adding the marks of another folder of work to a task's own, so that neither set is lost."""

import shutil
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import get_args

from supfl_core.base.annotations import MarksAt
from supfl_core.base.errors import InputError
from supfl_core.marking.sheet import Layer, Sheet, read_sheet, sheets_in
from supfl_core.marking.store import MarkStore, stored_marks_at, stored_new_names
from supfl_core.system import released_work
from supfl_core.system.storage import atomic_path
from supfl_core.system.work import (
    Entry,
    Record,
    free_stem,
    locked,
    match,
    read_record,
    write_record,
)
from supfl_core.system.workspace import owner_of

_PLACES = {"middle": "inside steps", "start": "at step starts"}


def check_marks(folder: Path) -> None:
    """Raise a `FormatError` if any file in a folder of marks cannot be read."""
    stored_marks_at(folder)
    stored_new_names(folder)
    for layer in get_args(Layer):
        for path in folder.glob(f"[!.]*.{layer}.json"):
            read_sheet(path, layer)


def merge_marks(store: MarkStore, source: Path, marks_at: object) -> tuple[list[str], list[str]]:
    """Copy the marks of the work in `source`, once all of them have been checked.

    Args:
        store: The task's own marks.
        source: A folder of work. Without a record of its recordings, they are told by their names.
        marks_at: Where its marks sit, if it has no setting for that.

    Returns:
        The videos that got marks, and those whose incoming marks were kept aside.
    """
    for folder in (source / "marks", store.folder):
        check_marks(folder)
    incoming, contents = sheets_in(source / "marks"), owner_of(store.task).contents
    theirs = {stem: Entry(name, {}) for stem, (name, _) in incoming.items()}
    theirs |= (read_record(source) or Record()).entries
    video_of = {stem: name for name, stem in match(theirs, contents).items()}
    names = {entry.name for entry in theirs.values()} | released_work.video_names(source)
    if not video_of and not names & contents.keys():
        raise InputError(f"This work is about other recordings than those of {store.task.name!r}.")
    if any(_gist(sheets, "marks") for _, sheets in incoming.values()):
        _agree_on(store, stored_marks_at(source / "marks") or marks_at)
    if renamed := stored_new_names(source / "marks"):
        store.set_new_names(renamed | store.new_names())

    added, aside, work = [], [], store.workspace.work(store.task)
    with locked(work.folder.parent), locked(work.folder / "marks"):
        record, own = read_record(work.folder) or work.record, sheets_in(work.folder / "marks")
        entries = dict(record.entries)
        for stem, (_, sheets) in incoming.items():
            target = work.stems.get(video_of.get(stem, ""), "")
            here = own[target][1] if target in own else {}
            new = [
                layer for layer in sheets if _gist(sheets, layer) not in ({}, _gist(here, layer))
            ]
            if target and not any(_gist(here, layer) for layer in new):
                added += [video_of[stem]] if new else []
            elif new and not any(_same(sheets, other) for _, other in own.values()):
                entry = replace(theirs[stem], aside=True) if target else theirs[stem]
                target, new = free_stem(entry.name, {*entries, *own}), list(sheets)
                entries[target] = entry
                write_record(work.folder, replace(record, entries=entries))
                aside.append(entry.name)
            else:
                continue
            for layer in new:
                with atomic_path(work.folder / "marks" / f"{target}.{layer}.json") as draft:
                    shutil.copy2(source / "marks" / f"{stem}.{layer}.json", draft)
    return added, aside


def _agree_on(store: MarkStore, marks_at: object) -> None:
    if marks_at not in get_args(MarksAt) or marks_at == store.marks_at():
        return
    if any(store.sheet(video.name).pins for video in store.in_use()):
        raise InputError(
            f"Those marks sit {_PLACES[str(marks_at)]}, and the ones here "
            f"{_PLACES[store.marks_at()]}. A task has one kind, so nothing was added. If they are "
            "of one kind, change Marks sit and try again."
        )
    store.set_marks_at("start" if marks_at == "start" else "middle")


def _gist(sheets: Mapping[Layer, Sheet], layer: Layer) -> object:
    """What a sheet says, without its history. Empty if it has no pins."""
    sheet = sheets.get(layer)
    return {"marks": sheet.marks, "finished": sheet.finished} if sheet and sheet.pins else {}


def _same(one: Mapping[Layer, Sheet], other: Mapping[Layer, Sheet]) -> bool:
    return all(_gist(one, layer) == _gist(other, layer) for layer in get_args(Layer))
