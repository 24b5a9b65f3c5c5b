"""What people say about a video, and how that maps to its segments."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Literal, TypeAlias

import numpy as np

from supfl_core.base.arrays import Floats, Ints

MarksAt: TypeAlias = Literal["middle", "start"]
DEFAULT_BACKGROUND = ("background", "SIL")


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


def segment_occurrences(times: Floats, steps: Sequence[Step]) -> Ints:
    """Give each segment the index of the step that covers most of it, or -1 for background.

    Where steps overlap, the one that starts later holds the shared time, so a step nested in
    another stays visible. A step needs a strict majority over background, and of two steps that
    share a segment evenly, the earlier has it.

    Args:
        times: (n, 2) the start and end of each segment, in seconds, in order of time.
        steps: The video's steps.

    Returns:
        (n,) indices into `steps`, or -1.
    """
    cuts = np.unique([time for step in steps for time in (step.start, step.end)])
    holder = np.full(max(len(cuts) - 1, 0), -1)
    order = sorted(range(len(steps)), key=lambda i: (steps[i].start, -steps[i].end))
    pieces = np.searchsorted(cuts, [(step.start, step.end) for step in steps])
    for i in order:
        holder[pieces[i, 0] : pieces[i, 1]] = i

    starts, ends = np.ascontiguousarray(times.T)
    slack = 1e-6 * (ends - starts)
    owner, longest, uncovered = np.full(len(times), -1), np.zeros(len(times)), ends - starts
    for i in order:
        first, last = pieces[i]
        held = np.append(0, np.cumsum(np.diff(cuts[first : last + 1]) * (holder[first:last] == i)))
        near = slice(
            np.searchsorted(ends, steps[i].start, "right"), np.searchsorted(starts, steps[i].end)
        )
        span = cuts[first : last + 1]
        covered = np.interp(ends[near], span, held) - np.interp(starts[near], span, held)
        wins = covered > longest[near] + slack[near]
        owner[near][wins], longest[near][wins] = i, covered[wins]
        uncovered[near] -= covered
    return np.where(longest > uncovered + slack, owner, -1)
