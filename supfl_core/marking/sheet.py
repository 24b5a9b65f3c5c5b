"""All that the user said of one video: its edits, and the history for undo.

A sheet is a set of pins: marks, each under a key that never changes. A boundary and the start and
end of idle time are marks too, with the names in `annotations`. Each edit touches as little as it
can, so that two authors' edits merge. `meaning` says what the pins amount to.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

from supfl_core.base.annotations import BOUNDARY, NOT_MARKED, SPECIAL, Mark, MarksAt, is_step
from supfl_core.base.errors import InputError
from supfl_core.base.summary import FoundStep

Pins: TypeAlias = Mapping[str, Mark]
UNDO_DEPTH = 200
SAME_MOMENT = 0.002  # In seconds. Pins are rounded to milliseconds.

# How a key starts can say how its pin came. The editor knows these too.
ACCEPTED = "accepted-"
"""Put there by `Finish`, and gone if that is withdrawn. Its marks train, its boundaries do not."""
HELD = "held-"
"""Nobody has vouched for it, so it does not train until `Finish` makes it the user's own."""
OVERRULED = "overruled-"
"""A mark that an earlier release's corrections contradict. As then, it trains and moves no step."""
DRAGGED = "dragged-"
"""A boundary that was set between two steps: the marked ones on either side reach up to it."""


class ConflictError(InputError):
    """An edit no longer fits, because another author changed the same thing first."""


@dataclass(frozen=True)
class Add:
    """Add marks, boundaries or idle time.

    Attributes:
        pins: The new marks, under keys of the caller's choosing. A key that the sheet has already
            keeps its pin, unless it is among `replacing`.
        replacing: The keys of pins that go in the same edit.
        marks_at: With "start", each mark is a boundary too, and with "middle" it is not. By
            default it is as `MarkStore.marks_at` says.
    """

    pins: Pins
    replacing: tuple[str, ...] = ()
    marks_at: MarksAt | None = None


@dataclass(frozen=True)
class Move:
    """Move a mark or a boundary.

    Attributes:
        key: Its key in `Sheet.pins`.
        time: Where it goes, in seconds.
    """

    key: str
    time: float


@dataclass(frozen=True)
class Rename:
    """Give a mark another name.

    Attributes:
        key: Its key in `Sheet.pins`.
        name: The step's name, or "" for none.
    """

    key: str
    name: str


@dataclass(frozen=True)
class Remove:
    """Delete a mark or a boundary.

    Attributes:
        key: Its key in `Sheet.pins`. A key that is not there changes nothing.
    """

    key: str


@dataclass(frozen=True)
class Clear:
    """Delete all pins, which leaves the video to the model."""


@dataclass(frozen=True)
class Finish:
    """Vouch for the whole video, so that no model adds a step to it, or withdraw that.

    Attributes:
        finished: True to vouch for it, which takes at least one step, and False to withdraw.
        steps: The steps that the user saw, which are then kept as they are. Without them, each
            mark is a step, and the boundaries that the user did not set are left to the model.
    """

    finished: bool = True
    steps: Sequence[FoundStep] = ()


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

    `finished` is what it makes of that field, or None if it leaves it alone. With no `author`,
    it is anyone's.
    """

    author: str | None
    before: Pins
    after: Pins
    finished: bool | None = None

    @classmethod
    def between(cls, old: "Sheet", new: "Sheet", author: str | None) -> "Patch":
        before = {key: pin for key, pin in old.pins.items() if new.pins.get(key) != pin}
        after = {key: pin for key, pin in new.pins.items() if old.pins.get(key) != pin}
        return cls(author, before, after, None if old.finished == new.finished else new.finished)

    def is_by(self, author: str) -> bool:
        return self.author in (author, None)

    def fits(self, pins: Pins) -> bool:
        touched = self.before.keys() | self.after.keys()
        return all(pins.get(key) == self.before.get(key) for key in touched)

    def applied_to(self, pins: Pins) -> Pins:
        return _but(pins, self.before) | dict(self.after)


@dataclass(frozen=True)
class Sheet:
    """One video's marks, boundaries and idle time, with the history of their edits.

    Attributes:
        pins: By key. Times are in seconds.
        finished: Whether the user vouches for the whole video, and not only for the pins.
        undos: The changes that undo would make, the next one last.
        redos: The changes that redo would make, the next one last.
        receipts: The ids of the latest edits, so that one that is sent twice counts once.
        video: What the video was called at the last edit.
    """

    pins: Pins
    finished: bool = False
    undos: tuple[Patch, ...] = ()
    redos: tuple[Patch, ...] = ()
    receipts: tuple[str, ...] = ()
    video: str = ""

    def __post_init__(self) -> None:
        if not all(0 <= pin.time < math.inf for pin in self.pins.values()):
            raise ValueError("a pin has no time")

    def __hash__(self) -> int:
        return hash(frozenset(self.pins.items()))

    @property
    def marks(self) -> tuple[Mark, ...]:
        """The pins in order of time."""
        return tuple(sorted(self.pins.values(), key=lambda pin: (pin.time, pin.name != BOUNDARY)))


def edited(sheet: Sheet, edit: Edit, author: str, duration: float) -> Sheet:
    """The sheet after `edit`, with the reverse of that in its history."""
    if isinstance(edit, Undo | Redo):
        sheet, patch = without_next(sheet, edit, author)
        if patch is None:
            return sheet
        if not patch.fits(sheet.pins):
            raise ConflictError(
                "Another tab has built on that change since, so it was left as it is."
            )
        pins, asked, redos = patch.applied_to(sheet.pins), patch.finished, sheet.redos
    else:
        pins = _changed(sheet.pins, edit, duration)
        asked = edit.finished if isinstance(edit, Finish) else None
        redos = tuple(patch for patch in sheet.redos if not patch.is_by(author))
        if asked and not has_steps(pins):
            raise InputError("A video needs at least one mark of a step to be finished.")
    finished = has_steps(pins) and (sheet.finished if asked is None else asked)
    if (pins, finished) == (sheet.pins, sheet.finished):
        return sheet
    changed = replace(sheet, pins=pins, finished=finished, redos=redos)
    back = Patch.between(changed, sheet, author)
    if isinstance(edit, Undo):
        return replace(changed, redos=(*redos, back)[-UNDO_DEPTH:])
    return replace(changed, undos=(*sheet.undos, back)[-UNDO_DEPTH:])


def as_starts(pins: Pins) -> Pins:
    """Put a boundary under each mark of a step. It is moved and removed with its mark."""
    starts = {_start_of(key): Mark(pin.time, BOUNDARY) for key, pin in pins.items() if is_step(pin)}
    return {**starts, **pins}


def without_next(sheet: Sheet, edit: Undo | Redo, author: str) -> tuple[Sheet, Patch | None]:
    """Take the author's next undo or redo out of the history."""
    stack = sheet.undos if isinstance(edit, Undo) else sheet.redos
    for i in reversed(range(len(stack))):
        if stack[i].is_by(author):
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


def _start_of(key: str) -> str:
    return f"{key}-start"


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
        case Add(added, replacing, marks_at):
            added = as_starts(added) if marks_at == "start" else added
            return {key: _tidy(pin, duration) for key, pin in added.items()} | _but(pins, replacing)
        case Move(key, time):
            keys = pins.keys() & {key, _start_of(key)}
            return {**pins, **{k: _tidy(replace(pins[k], time=time), duration) for k in keys}}
        case Rename(key, name):
            return {**pins, key: replace(pins[key], name=name)}
        case Remove(key):
            return _but(pins, [key, _start_of(key)])
        case Finish(False):
            return _but(pins, [key for key in pins if key.startswith(ACCEPTED)])
        case Finish(True, steps):
            return _keeping({k.removeprefix(HELD): pin for k, pin in pins.items()}, steps, duration)
    return {}


def _but(pins: Pins, keys: Iterable[str]) -> dict[str, Mark]:
    gone = set(keys)
    return {key: pin for key, pin in pins.items() if key not in gone}


def _keeping(pins: dict[str, Mark], steps: Sequence[FoundStep], duration: float) -> Pins:
    """Give each step the mark and the boundaries that it lacks, as far as the marking goes."""
    until = min((pin.time for pin in pins.values() if pin.name == NOT_MARKED), default=math.inf)
    for step in (step for step in steps if step.end <= until):
        inside = [k for k, p in pins.items() if is_step(p) and step.start <= p.time < step.end]
        pins |= {key: replace(pins[key], name=pins[key].name or step.name) for key in inside}
        cuts = [pin.time for pin in pins.values() if pin.name == BOUNDARY]
        new = [Mark((step.start + step.end) / 2, step.name)] * (not inside)
        for time in (step.start, step.end):
            if all(abs(time - cut) >= SAME_MOMENT for cut in cuts):
                new.append(Mark(time, BOUNDARY))
        pins |= {f"{ACCEPTED}{pin.time:.4f}": _tidy(pin, duration) for pin in new}
    return pins
