"""Making a summary's chapters and steps last at least a given time."""

from dataclasses import replace

import numpy as np

from supfl_core.base.arrays import Floats
from supfl_core.base.errors import InputError
from supfl_core.base.summary import Chapter, FoundStep, Summary
from supfl_core.base.video import Video


def is_short(stretch: Chapter | FoundStep, min_length: float) -> bool:
    return stretch.end - stretch.start < min_length * (1 - 1e-9)


def check_room(video: Video, k: int, min_length: float) -> None:
    """Refuse more chapters of `min_length` seconds than fit between the video's edges."""
    ends = video.edges.searchsorted(video.edges + min_length * (1 - 1e-9))
    most, end = 0, ends[0]
    while most < k and end < len(ends):
        most, end = most + 1, ends[end]
    if most < k:
        raise InputError(
            f"Video {video.name!r} lasts {video.duration:g} s, which holds at most {most} steps of "
            f"{min_length:g} s, not {k}. Ask for fewer steps or a shorter least length."
        )


def preferring(summary: Summary, D: Floats) -> Floats:
    """(n,) opening costs at which no saving in distance is worth a pick beside the summary's."""
    opening = np.full(len(D), len(D) * float(D.max()) + 1)
    opening[summary.representatives] = 0
    return opening


def with_long_steps(summary: Summary, min_length: float) -> Summary:
    """Widen each step that is too short into the idle time of its chapter, which is long enough."""
    if summary.found_steps is None or not min_length:
        return summary
    chapters = {chapter.representative: chapter for chapter in summary.chapters}

    def widened(step: FoundStep) -> FoundStep:
        chapter, centred = chapters[step.representative], (step.start + step.end - min_length) / 2
        start = max(min(centred, chapter.end - min_length), chapter.start)
        return replace(step, start=start, end=min(start + min_length, chapter.end))

    steps = (widened(step) if is_short(step, min_length) else step for step in summary.steps)
    return replace(summary, found_steps=tuple(steps))
