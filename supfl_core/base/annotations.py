"""What people say about a video: steps, marks, and the marks that name no step.

Those are idle time's start and end, a boundary, and where the marking stops. They are marks like
any other in the editor and in marks.csv, and fields of their own in a `Video`.
"""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from itertools import groupby
from typing import Literal, TypeAlias, TypedDict

MarksAt: TypeAlias = Literal["middle", "start"]
DEFAULT_BACKGROUND = ("background", "SIL")

IDLE, IDLE_ENDS, NOT_MARKED = "(idle)", "(end of idle)", "(not marked)"
BOUNDARY = "(boundary)"
SPECIAL = (IDLE, IDLE_ENDS, NOT_MARKED, BOUNDARY)


@dataclass(frozen=True)
class Step:
    """One occurrence of a key-step.

    Attributes:
        name: The key-step's name, the same in every video.
        start: Its first moment, in seconds.
        end: Where it stops, in seconds. This moment is no longer part of it.
    """

    name: str
    start: float
    end: float


@dataclass(frozen=True)
class Mark:
    """One moment of a key-step.

    Attributes:
        time: In seconds from the start of the video.
        name: The key-step's name. It may be empty.
    """

    time: float
    name: str = ""


def steps_from_labels(
    labels: Iterable[object], fps: float, background: Collection[str] = DEFAULT_BACKGROUND
) -> tuple[Step, ...]:
    """Turn a label per frame into steps, leaving background out.

    Args:
        labels: One label per frame. They are compared as text, without surrounding spaces.
        fps: Labels per second.
        background: The labels that mean no step, in any case. An empty label always does.

    Returns:
        One step for each run of equal labels, in order of time.

    Examples:
        >>> steps_from_labels(["SIL", "SIL", "cut", "cut", "cut"], fps=2)
        (Step(name='cut', start=1.0, end=2.5),)
    """
    idle = {name.casefold() for name in background} | {""}
    steps, frame = [], 0
    for name, run in groupby(str(label).strip() for label in labels):
        end = frame + sum(1 for _ in run)
        if name.casefold() not in idle:
            steps.append(Step(name, frame / fps, end / fps))
        frame = end
    return tuple(steps)


class MarkFields(TypedDict):
    """The fields of a `Video` that a list of marks fills."""

    marks: tuple[Mark, ...]
    idle: tuple[tuple[float, float], ...]
    marked_until: float | None
    boundaries: tuple[float, ...]


def is_step(mark: Mark) -> bool:
    return mark.name.casefold() not in SPECIAL


def mark_fields(marks: Iterable[Mark], duration: float) -> MarkFields:
    """Take the special marks out. Idle time lasts until the next mark of any kind."""
    ordered = sorted(marks, key=lambda mark: mark.time)
    starts = dict.fromkeys(mark.time for mark in ordered if mark.name.casefold() == IDLE)
    idle = ((a, next((m.time for m in ordered if m.time > a), duration)) for a in starts)
    return {
        "marks": tuple(filter(is_step, ordered)),
        "idle": tuple((start, end) for start, end in idle if start < end),
        "marked_until": next((m.time for m in ordered if m.name.casefold() == NOT_MARKED), None),
        "boundaries": tuple(mark.time for mark in ordered if mark.name.casefold() == BOUNDARY),
    }
