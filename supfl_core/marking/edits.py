"""The edits of a sheet. Each touches as little as it can, so that two authors' edits merge."""

from dataclasses import dataclass, replace
from typing import TypeAlias

from supfl_core.base.errors import InputError
from supfl_core.base.special_marks import is_step
from supfl_core.marking.sheet import Change, ConflictError, Pins, Sheet, tidy_pin

UNDO_DEPTH = 200


@dataclass(frozen=True)
class Add:
    """Add marks, or split chapters.

    Attributes:
        pins: The new marks or chapter starts, under keys of the caller's choosing. A key that the
            sheet has already keeps its pin.
    """

    pins: Pins


@dataclass(frozen=True)
class Move:
    """Move a mark, or the start of a chapter.

    Attributes:
        key: Its key in `Sheet.pins`.
        time: Where it goes, in seconds.
    """

    key: str
    time: float


@dataclass(frozen=True)
class Rename:
    """Give a mark or a chapter another name.

    Attributes:
        key: Its key in `Sheet.pins`.
        name: The step's name, or "" for none.
    """

    key: str
    name: str


@dataclass(frozen=True)
class RenameAll:
    """Give another name to all marks or chapters called `old`, in any letter case."""

    old: str
    new: str


@dataclass(frozen=True)
class Remove:
    """Delete a mark, or merge a chapter into the one before it.

    Attributes:
        key: Its key in `Sheet.pins`. A key that is not there changes nothing.
    """

    key: str


@dataclass(frozen=True)
class Clear:
    """Delete all marks, or go back to the model's chapters."""


@dataclass(frozen=True)
class Finish:
    """Offer the sheet as training data, or withdraw it.

    Attributes:
        finished: True to offer it, which takes at least one pin, and False to withdraw it.
    """

    finished: bool = True


@dataclass(frozen=True)
class Undo:
    """Reverse the author's own latest change."""


@dataclass(frozen=True)
class Redo:
    """Reverse the author's own latest undo."""


Edit: TypeAlias = Add | Move | Rename | RenameAll | Remove | Clear | Finish | Undo | Redo


def edited(sheet: Sheet, edit: Edit, author: str, shown: Pins, duration: float) -> Sheet:
    """The sheet after `edit`. A first correction starts from `shown`, the model's chapters."""
    if isinstance(edit, Undo):
        sheet, undos, redos = _step(sheet, sheet.undos, sheet.redos, author)
        return replace(sheet, undos=undos, redos=redos)
    if isinstance(edit, Redo):
        sheet, redos, undos = _step(sheet, sheet.redos, sheet.undos, author)
        return replace(sheet, undos=undos, redos=redos)
    pins = sheet.pins
    if edit != Finish(False):
        start = pins or {key: tidy_pin(pin, duration) for key, pin in shown.items()}
        pins = _changed(start, edit, duration)
    if sheet.layer == "chapters" and pins and min(pin.time for pin in pins.values()) > 0:
        raise InputError("The first chapter starts with the video. Its start cannot change.")
    finished = _has_steps(pins) and (edit.finished if isinstance(edit, Finish) else sheet.finished)
    if (pins, finished) == (sheet.pins, sheet.finished):
        return sheet
    whole = sheet.layer == "chapters" and not (pins and sheet.pins)
    back = Change.between(author, pins, sheet.pins, whole)
    if finished != sheet.finished:
        back = replace(back, finished=sheet.finished)
    undos = (*sheet.undos, back)[-UNDO_DEPTH:]
    redos = tuple(change for change in sheet.redos if change.author != author)
    return replace(sheet, pins=pins, finished=finished, undos=undos, redos=redos)


def _has_steps(pins: Pins) -> bool:
    return any(map(is_step, pins.values()))


def without_next(sheet: Sheet, edit: Undo | Redo, author: str) -> Sheet:
    """Drop the step that `edit` could not take, so that it does not block the ones behind it."""
    if isinstance(edit, Undo):
        return replace(sheet, undos=_pop(sheet.undos, author)[1])
    return replace(sheet, redos=_pop(sheet.redos, author)[1])


def _changed(pins: Pins, edit: Edit, duration: float) -> Pins:
    if isinstance(edit, Move | Rename) and edit.key not in pins:
        raise ConflictError("That was removed in another tab, so it could not be changed.")
    match edit:
        case Add(added):
            # Two tabs that accept one suggestion use one key; the first one's work on it stays.
            return {key: tidy_pin(pin, duration) for key, pin in added.items()} | dict(pins)
        case Move(key, time):
            return {**pins, key: tidy_pin(replace(pins[key], time=time), duration)}
        case Rename(key, name):
            return {**pins, key: tidy_pin(replace(pins[key], name=name), duration)}
        case RenameAll(old, new):
            same = (key for key, pin in pins.items() if pin.name.casefold() == old.casefold())
            return {**pins, **{key: replace(pins[key], name=new) for key in same}}
        case Remove(key):
            return {other: pin for other, pin in pins.items() if other != key}
        case Clear():
            return {}
        case Finish() if not _has_steps(pins):
            raise InputError("A video needs at least one mark of a step to be finished.")
    return pins


def _step(
    sheet: Sheet, source: tuple[Change, ...], target: tuple[Change, ...], author: str
) -> tuple[Sheet, tuple[Change, ...], tuple[Change, ...]]:
    """Make the author's next change in `source`, and file its reverse in `target`."""
    change, rest = _pop(source, author)
    if change is None:
        return sheet, source, target
    discarded = sheet.layer == "chapters" and not sheet.pins and not change.whole
    if discarded or not change.fits(sheet.pins):
        raise ConflictError("Another tab has built on that change since, so it was left as it is.")
    pins = change.applied_to(sheet.pins)
    finished = _has_steps(pins) and (sheet.finished if change.finished is None else change.finished)
    # Undoing a mark may untick the sheet too, and its redo must then tick it again.
    change = replace(change, finished=None if finished == sheet.finished else finished)
    return (
        replace(sheet, pins=pins, finished=finished),
        rest,
        (*target, change.reversed())[-UNDO_DEPTH:],
    )


def _pop(stack: tuple[Change, ...], author: str) -> tuple[Change | None, tuple[Change, ...]]:
    for i in reversed(range(len(stack))):
        if stack[i].author == author:
            return stack[i], stack[:i] + stack[i + 1 :]
    return None, stack
