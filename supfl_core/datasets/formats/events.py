"""Steps from rows that have one time each: START and STOP pairs, or a row per frame."""

import statistics
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

from supfl_core.base.annotations import Mark, Step
from supfl_core.datasets.formats.source import Source
from supfl_core.datasets.parsing.text import folded, quoted

_STARTS = {"start", "begin", "on", "onset", "in", "state start"}
_STOPS = {"stop", "end", "off", "offset", "out", "state stop"}
_POINTS = {"point", "state point"}
_FEWEST_FRAMES = 10


class Event(NamedTuple):
    """A row with one time. `status` says whether its step starts or stops, if the table does."""

    time: float
    row: int
    name: str
    status: str = ""


def as_status(cell: str) -> str:
    return folded(cell).rstrip(".")


def are_statuses(cells: Sequence[str]) -> bool:
    """Whether a column says of most rows that they are a START, a STOP or a POINT."""
    words = list(map(as_status, cells))
    known = [word for word in words if word in _STARTS | _STOPS | _POINTS]
    in_pairs = _STARTS.intersection(known) and _STOPS.intersection(known)
    return bool(in_pairs or _POINTS.intersection(known)) and 4 * len(known) >= 3 * len(words)


def paired(source: Source, events: Iterable[Event]) -> tuple[list[Step], list[Mark]]:
    """Join each START with the next STOP of its name. A POINT, or no status, is a mark."""
    steps, marks = [], []
    begun: dict[str, Event] = {}
    # Where a step is repeated with no pause, its STOP comes before its next START.
    for event in sorted(events, key=lambda one: (one.time, one.status not in _STOPS)):
        status, name = event.status, folded(event.name)
        if status in _STOPS:
            if name not in begun:
                raise _unpaired(source, event, "START")
            steps.append(Step(event.name, begun.pop(name).time, event.time))
        elif not status or status in _POINTS:
            marks.append(Mark(event.time, event.name))
        elif status not in _STARTS:
            raise source.error(event.row, f"{quoted(status)} is not START, STOP or POINT")
        elif begun.setdefault(name, event) is not event:
            raise _unpaired(source, begun[name], "STOP")
    if begun:
        raise _unpaired(source, next(iter(begun.values())), "STOP")
    return steps, marks


def _unpaired(source: Source, event: Event, missing: str) -> Exception:
    return source.error(event.row, f"{quoted(event.name)} has no {missing} row; add one")


def frame_gap(videos: Iterable[Sequence[Event]], *, only_close: bool) -> float | None:
    """The time from one row to the next, if the rows sample the videos and are no marks.

    Such rows are evenly spaced, and most repeat the name above them. With `only_close`, they must
    also be at most a second or a frame apart.
    """
    pairs = [(a, b) for events in videos for a, b in pairwise(sorted(events)) if b.time > a.time]
    if len(pairs) < _FEWEST_FRAMES:
        return None
    gap = statistics.median_low(b.time - a.time for a, b in pairs)
    close = gap < 1.001
    jitter = (0.5 if close else 0.05) * gap  # The frames of a phone's video are not even.
    repeats = sum(a.name == b.name and abs(b.time - a.time - gap) <= jitter for a, b in pairs)
    return gap if 2 * repeats > len(pairs) and (close or not only_close) else None


def runs(events: Iterable[Event], gap: float) -> list[Step]:
    """Make a step of each run of rows with one name. A row lasts for `gap`."""
    steps: list[Step] = []
    latest: dict[str, int] = {}
    for event in sorted(events):
        i = latest.get(event.name)
        if i is not None and event.time - steps[i].end <= gap / 2:
            steps[i] = Step(event.name, steps[i].start, event.time + gap)
        elif event.name:
            latest[event.name] = len(steps)
            steps.append(Step(event.name, event.time, event.time + gap))
    # Rounded times must not make a step overlap the next.
    for i, (step, following) in enumerate(pairwise(steps)):
        if step.start < following.start and abs(following.start - step.end) <= gap / 2:
            steps[i] = Step(step.name, step.start, following.start)
    return steps
