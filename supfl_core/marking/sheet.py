"""One video's marks, or its corrected chapters: their edits, the history for undo, and their file.

Both are a set of pins: named moments, each under a key that never changes. A chapter's pin is its
start, so to split is to add a pin, and to merge is to remove one. Each edit touches as little as it
can, so that two authors' edits merge.
"""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Literal, TypeAlias

from supfl_core.base.annotations import Mark
from supfl_core.base.errors import FormatError, InputError
from supfl_core.base.special_marks import SPECIAL, is_step
from supfl_core.system.storage import dump_document, write_atomically
from supfl_core.system.work import parse_stored, read_stored

Layer: TypeAlias = Literal["marks", "chapters"]
Pins: TypeAlias = Mapping[str, Mark]
LAYERS: tuple[Layer, ...] = ("marks", "chapters")
UNDO_DEPTH = 200
_VERSION = 3  # Version 2 added special marks and `Patch.finished`, and 3 `shown` and steps' ids.


class ConflictError(InputError):
    """An edit no longer fits, because another author changed the same thing first."""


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
    """Vouch for the whole sheet and offer it as training data, or withdraw it.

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


Edit: TypeAlias = Add | Move | Rename | Remove | Clear | Finish | Undo | Redo


@dataclass(frozen=True)
class Patch:
    """What an undo or a redo would do: the pins that it expects, and those that it leaves.

    A `whole` one begins or discards a correction. It fits only if no other pin is there, and sets
    the sheet's `shown`. `finished` is what it makes of that field, or None if it leaves it alone.
    """

    author: str
    before: Pins
    after: Pins
    whole: bool = False
    finished: bool | None = None
    shown: Pins | None = None

    def fits(self, pins: Pins) -> bool:
        touched = self.before.keys() | self.after.keys() | (pins.keys() if self.whole else set())
        return all(pins.get(key) == self.before.get(key) for key in touched)


@dataclass(frozen=True)
class Sheet:
    """One video's marks, or its corrected chapters, with the history of their edits.

    Attributes:
        pins: The marks, or the chapters' starts, by key. Times are in seconds.
        finished: Whether the user vouches for all of it. Only a finished sheet is trained on.
        shown: The model's chapters that a correction began with. What differs is the user's.
        undos: The changes that undo would make, the next one last.
        redos: The changes that redo would make, the next one last.
        receipts: The ids of the latest edits, so that one that is sent twice counts once.
        video: What the video was called at the last edit.
    """

    pins: Pins
    finished: bool = False
    shown: Pins | None = None
    undos: tuple[Patch, ...] = ()
    redos: tuple[Patch, ...] = ()
    receipts: tuple[str, ...] = ()
    video: str = ""

    def __post_init__(self) -> None:
        if not all(0 <= pin.time < math.inf for pin in self.pins.values()):
            raise ValueError("a pin has no time")

    @property
    def marks(self) -> tuple[Mark, ...]:
        """The pins in order of time."""
        return tuple(sorted(self.pins.values(), key=lambda pin: pin.time))


def edited(
    sheet: Sheet, layer: Layer, edit: Edit, author: str, shown: Pins, duration: float
) -> Sheet:
    """The sheet after `edit`. A first correction starts from `shown`, the model's chapters."""
    if isinstance(edit, Undo | Redo):
        return _retraced(sheet, layer, edit, author)
    began, pins = sheet.shown, sheet.pins
    if not pins and edit != Finish(False):
        pins = {key: _tidy(pin, duration) for key, pin in shown.items()}
        began = pins if layer == "chapters" else None
    pins = _changed(pins, edit, duration)
    if layer == "chapters" and pins and min(pin.time for pin in pins.values()) > 0:
        raise InputError("The first chapter starts with the video. Its start cannot change.")
    finished = has_steps(pins) and (edit.finished if isinstance(edit, Finish) else sheet.finished)
    if not pins or (pins == began and not finished):  # Nothing of the user's is left.
        pins, began = {}, None
    if (pins, finished) == (sheet.pins, sheet.finished):
        return sheet
    changed = replace(sheet, pins=pins, finished=finished, shown=began)
    undos = (*sheet.undos, _patch(changed, sheet, layer, author))[-UNDO_DEPTH:]
    redos = tuple(patch for patch in sheet.redos if patch.author != author)
    return replace(changed, undos=undos, redos=redos)


def without_next(sheet: Sheet, edit: Undo | Redo, author: str) -> tuple[Sheet, Patch | None]:
    """Take the author's next undo or redo out of the history."""
    stack = sheet.undos if isinstance(edit, Undo) else sheet.redos
    for i in reversed(range(len(stack))):
        if stack[i].author == author:
            rest = stack[:i] + stack[i + 1 :]
            if isinstance(edit, Undo):
                return replace(sheet, undos=rest), stack[i]
            return replace(sheet, redos=rest), stack[i]
    return sheet, None


def has_steps(pins: Pins) -> bool:
    return any(map(is_step, pins.values()))


def tidy_name(name: str) -> str:
    """Put a name on one line."""
    tidy = " ".join(name.encode(errors="replace").decode().replace("\0", "").split())
    return tidy.casefold() if tidy.casefold() in SPECIAL else tidy


def read_sheet(path: Path, layer: Layer) -> Sheet | None:
    """The sheet at `path`, with ids for names, or None if there is no such file."""
    return read_stored(path, layer, _VERSION, Sheet)


def write_sheet(path: Path, layer: Layer, sheet: Sheet) -> None:
    """Write nothing that could not be read back."""
    try:
        text = dump_document(layer, _VERSION, asdict(sheet)).encode()
        parse_stored(text, layer, _VERSION, Sheet, path)
    except (FormatError, UnicodeEncodeError, TypeError) as error:
        raise InputError(
            "The edit was not saved: its keys, names, author and receipt must be plain text."
        ) from error
    write_atomically(path, text)


def sheet_files(folder: Path) -> list[tuple[str, Layer, Path]]:
    """The stem, layer and path of each sheet in a folder of marks."""
    return [
        (path.name.removesuffix(f".{layer}.json"), layer, path)
        for layer in LAYERS
        for path in sorted(folder.glob(f"[!.]*.{layer}.json"))
    ]


def _tidy(pin: Mark, duration: float) -> Mark:
    """Round to milliseconds. Refuse a time outside the video."""
    # A player's clock may run a little past the last segment.
    if not 0 <= pin.time <= duration + 1:
        raise InputError(
            f"The video lasts {duration:g} s, so nothing can be put at {pin.time:g} s."
        )
    last = (math.ceil(duration * 1000) - 1) / 1000
    return Mark(min(round(float(pin.time), 3), last), pin.name)


def _changed(pins: Pins, edit: Edit, duration: float) -> Pins:
    if isinstance(edit, Move | Rename) and edit.key not in pins:
        raise ConflictError("That was removed in another tab, so it could not be changed.")
    match edit:
        case Add(added):
            # Two tabs that accept one suggestion use one key; the first one's work on it stays.
            return {key: _tidy(pin, duration) for key, pin in added.items()} | dict(pins)
        case Move(key, time):
            return {**pins, key: _tidy(replace(pins[key], time=time), duration)}
        case Rename(key, name):
            return {**pins, key: replace(pins[key], name=name)}
        case Remove(key):
            return {other: pin for other, pin in pins.items() if other != key}
        case Clear():
            return {}
        case Finish(True) if not has_steps(pins):
            raise InputError("A video needs at least one mark of a step to be finished.")
    return pins


def _patch(old: Sheet, new: Sheet, layer: Layer, author: str) -> Patch:
    """What would turn `old` into `new`."""
    before = {key: pin for key, pin in old.pins.items() if new.pins.get(key) != pin}
    after = {key: pin for key, pin in new.pins.items() if old.pins.get(key) != pin}
    whole = layer == "chapters" and not (old.pins and new.pins)
    finished = None if old.finished == new.finished else new.finished
    return Patch(author, before, after, whole, finished, new.shown if whole else None)


def _retraced(sheet: Sheet, layer: Layer, edit: Undo | Redo, author: str) -> Sheet:
    """Make the author's next undo or redo, and file its reverse."""
    sheet, patch = without_next(sheet, edit, author)
    if patch is None:
        return sheet
    discarded = layer == "chapters" and not sheet.pins and not patch.whole
    if discarded or not patch.fits(sheet.pins):
        raise ConflictError("Another tab has built on that change since, so it was left as it is.")
    kept = {key: pin for key, pin in sheet.pins.items() if key not in patch.before}
    pins = kept | dict(patch.after)
    finished = has_steps(pins) and (sheet.finished if patch.finished is None else patch.finished)
    shown = patch.shown if patch.whole else sheet.shown
    changed = replace(sheet, pins=pins, finished=finished, shown=shown)
    back = _patch(changed, sheet, layer, author)
    if isinstance(edit, Undo):
        return replace(changed, redos=(*sheet.redos, back)[-UNDO_DEPTH:])
    return replace(changed, undos=(*sheet.undos, back)[-UNDO_DEPTH:])
