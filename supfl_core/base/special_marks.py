"""Marks that name no step: idle time's start and end, a boundary, and where the marking stops.

They are marks like any other in the editor and in marks.csv, and fields of their own in a `Video`.
"""

from collections.abc import Iterable
from typing import TypedDict

from supfl_core.base.annotations import Mark
from supfl_core.base.video import Video

IDLE, IDLE_ENDS, NOT_MARKED = "(idle)", "(end of idle)", "(not marked)"
BOUNDARY = "(boundary)"
SPECIAL = (IDLE, IDLE_ENDS, NOT_MARKED, BOUNDARY)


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


def all_marks(video: Video) -> tuple[Mark, ...]:
    """The video's marks and the special ones, in order of time: the reverse of `mark_fields`."""
    marks = [*video.marks, *(Mark(start, IDLE) for start, _ in video.idle)]
    marks += [Mark(time, BOUNDARY) for time in video.boundaries]
    if video.marked_until is not None:
        marks.append(Mark(video.marked_until, NOT_MARKED))
    ends = {video.duration, *(mark.time for mark in marks)}
    marks += [Mark(end, IDLE_ENDS) for _, end in video.idle if end not in ends]
    return tuple(sorted(marks, key=lambda mark: mark.time))
