"""One video's marks, or its corrected chapters, with the history that undo needs, and their file.

Both are a set of pins: named moments, each under a key that never changes. A chapter's pin is its
start, so to split is to add a pin, and to merge is to remove one.
"""

import math
from collections.abc import Container, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal, TypeAlias, TypeVar, get_args

from supfl_core.base.annotations import Mark
from supfl_core.base.errors import FormatError, InputError
from supfl_core.base.special_marks import SPECIAL
from supfl_core.system.storage import (
    dump_document,
    parse_document,
    read_document,
    reading,
    write_atomically,
)

Layer: TypeAlias = Literal["marks", "chapters"]
Pins: TypeAlias = Mapping[str, Mark]
VERSION = 2  # Version 1 had no special marks, and its history left out `finished`.
T = TypeVar("T")


class ConflictError(InputError):
    """An edit no longer fits, because another author changed the same thing first."""


@dataclass(frozen=True)
class Change:
    """The pins that one edit touched, as they were and as it left them.

    A `whole` change began or discarded a correction, and can be reversed only as a whole.
    `finished` is what the change makes of that field, or None if it leaves it alone.
    """

    author: str
    before: Pins
    after: Pins
    whole: bool = False
    finished: bool | None = None

    @classmethod
    def between(cls, author: str, old: Pins, new: Pins, whole: bool) -> "Change":
        before = {key: pin for key, pin in old.items() if new.get(key) != pin}
        after = {key: pin for key, pin in new.items() if old.get(key) != pin}
        return cls(author, before, after, whole)

    def reversed(self) -> "Change":
        finished = None if self.finished is None else not self.finished
        return Change(self.author, self.after, self.before, self.whole, finished)

    def fits(self, pins: Pins) -> bool:
        """Whether all that this change touches is still as it expects."""
        touched = self.before.keys() | self.after.keys() | (pins.keys() if self.whole else set())
        return all(pins.get(key) == self.before.get(key) for key in touched)

    def applied_to(self, pins: Pins) -> Pins:
        return {key: pin for key, pin in pins.items() if key not in self.before} | dict(self.after)


@dataclass(frozen=True)
class Sheet:
    """One video's marks, or its corrected chapters, with the history of their edits.

    Attributes:
        layer: "marks" or "chapters".
        pins: The marks, or the chapters' starts, by key. Times are in seconds.
        finished: Whether it is offered for training. Only a finished sheet is trained on.
        undos: The changes that undo would make, the next one last.
        redos: The changes that redo would make, the next one last.
        receipts: The ids of the latest edits, so that one that is sent twice counts once.
    """

    layer: Layer
    pins: Pins = field(default_factory=dict)
    finished: bool = False
    undos: tuple[Change, ...] = ()
    redos: tuple[Change, ...] = ()
    receipts: tuple[str, ...] = ()

    @property
    def marks(self) -> tuple[Mark, ...]:
        """The pins in order of time."""
        return tuple(sorted(self.pins.values(), key=lambda pin: pin.time))


def tidy_pin(pin: Mark, duration: float) -> Mark:
    """Round to milliseconds and put the name on one line. Refuse a time outside the video."""
    # A player's clock may run a little past the last segment.
    if not 0 <= pin.time <= duration + 1:
        raise InputError(f"The video lasts {duration:g} s, so nothing can be put at {pin.time} s.")
    last = (math.ceil(duration * 1000) - 1) / 1000
    return Mark(min(round(float(pin.time), 3), last), tidy_name(pin.name))


def tidy_name(name: str) -> str:
    tidy = " ".join(name.encode(errors="replace").decode().replace("\0", "").split())
    return tidy.casefold() if tidy.casefold() in SPECIAL else tidy


def write_sheet(path: Path, video: str, sheet: Sheet) -> None:
    """Write nothing that could not be read back."""
    content = asdict(sheet)
    try:
        text = dump_document(content.pop("layer"), VERSION, {"video": video, **content}).encode()
        _parse(text, sheet.layer, path)
    except (FormatError, UnicodeEncodeError, TypeError) as error:
        raise InputError(
            "The edit was not saved: its keys, names, author and receipt must be plain text."
        ) from error
    write_atomically(path, text)


def sheets_in(folder: Path, skip: Container[str] = ()) -> dict[str, tuple[str, dict[Layer, Sheet]]]:
    """The readable sheets in a folder by their stem, with the name that their video had."""
    found: dict[str, tuple[str, dict[Layer, Sheet]]] = {}
    for layer in get_args(Layer):
        for path in sorted(folder.glob(f"[!.]*.{layer}.json")):
            stem = path.name.removesuffix(f".{layer}.json")
            with suppress(FormatError):
                if stem not in skip and (sheet := read_sheet(path, layer)):
                    video = str(read_document(path, layer, VERSION).get("video", stem))
                    found.setdefault(stem, (video, {}))[1][layer] = sheet
    return found


def read_sheet(path: Path, layer: Layer) -> Sheet | None:
    """The sheet at `path`, or None if there is no such file."""
    with reading(path), suppress(FileNotFoundError, NotADirectoryError):
        return _parse(path.read_bytes(), layer, path)
    return None


# Every run of every page reads all sheets. A cache by content cannot go stale.
@lru_cache(maxsize=512)
def _parse(content: bytes, layer: Layer, path: Path) -> Sheet:
    document = parse_document(content, layer, VERSION, path)
    try:
        return Sheet(
            layer,
            _pins(document["pins"]),
            _checked(document["finished"], bool),
            tuple(map(_change, document["undos"])),
            tuple(map(_change, document["redos"])),
            tuple(_checked(receipt, str) for receipt in document["receipts"]),
        )
    except (KeyError, TypeError, ValueError, OverflowError) as error:
        raise FormatError(f"{path} is damaged: an entry is missing or wrong ({error}).") from error


def _change(entry: Any) -> Change:
    author, whole = _checked(entry["author"], str), _checked(entry["whole"], bool)
    finished = None if entry.get("finished") is None else _checked(entry["finished"], bool)
    return Change(author, _pins(entry["before"]), _pins(entry["after"]), whole, finished)


def _pins(entries: Any) -> Pins:
    pins = {}
    for key, entry in _checked(entries, dict).items():
        if not 0 <= entry["time"] < math.inf:
            raise ValueError(f"{entry['time']} is not a time")
        pins[key] = Mark(float(entry["time"]), _checked(entry["name"], str))
    return pins


def _checked(value: object, kind: type[T]) -> T:
    if not isinstance(value, kind):
        raise TypeError(f"expected {kind.__name__}, found {type(value).__name__}")
    return value
