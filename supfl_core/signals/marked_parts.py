"""Which part of a video its marks speak for. The rest is unmarked, and not idle time."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import median_low

import numpy as np

from supfl_core.base.arrays import Bools
from supfl_core.base.notes import Notes
from supfl_core.base.text import timestamp
from supfl_core.base.video import Video
from supfl_core.signals.sources import rows_of

# All in typical gaps between marks.
LONG_TAIL = 8
TAIL_WITH_FEW_MARKS = 3
FEW_MARKS = 0.7  # As a share of the most marks that any of the videos has.
FARTHEST_FROM_A_MARK = 16


def unmarked_tails(videos: Sequence[Video]) -> dict[Video, float]:
    """Find the videos whose marks stop long before their end, though nobody said so.

    Args:
        videos: Videos of one task. They are judged against one another, without their features.

    Returns:
        For each such video, the time in seconds up to which it counts as marked.
    """
    annotated = [video for video in videos if video.annotated]
    gap, most = _typical_gap(annotated), max((len(v.representatives) for v in annotated), default=0)
    tails = {}
    for video in annotated:
        # Where true steps end, idle time begins. Only marks may have been left off.
        if not video.marks:
            continue
        last = max(mark.time for mark in video.marks)
        until = last + (gap if video.marks_at == "start" else gap / 2)
        last = max([last, *(end for _, end in video.idle), *(step.end for step in video.fixed)])
        few = len(video.representatives) <= FEW_MARKS * most
        is_long = video.duration - last > gap * (TAIL_WITH_FEW_MARKS if few else LONG_TAIL)
        if video.marked_until is None and is_long:
            tails[video] = max(until, last)
    return tails


def note_tails(videos: Sequence[Video], notes: Notes) -> None:
    """Report the `unmarked_tails`."""
    decision = (
        "Where the marks stop long before a video's end, the rest counts as not marked and is not "
        "trained on (mark it as idle, if it is)"
    )
    for video, until in unmarked_tails(videos).items():
        notes.add(decision, f"{video.name} from {timestamp(until, 0)}", kind="tail")


def marked_parts(videos: Sequence[Video]) -> list[Video]:
    """Cut annotated videos down to what was marked.

    Args:
        videos: Annotated videos of one task.

    Returns:
        Each video itself if it is marked throughout. Otherwise a shorter copy, without its
        unmarked tail and the segments very far from any mark, whose `marked_until` is its end.
    """
    tails, reach = unmarked_tails(videos), FARTHEST_FROM_A_MARK * _typical_gap(videos)
    parts = []
    for video in videos:
        times = video.centres[video.representatives]
        after = np.searchsorted(times, video.centres).clip(max=len(times) - 1)
        nearest = np.abs(times[[after, (after - 1).clip(min=0)],] - video.centres).min(axis=0)
        until = tails.get(video, video.marked_until)
        has_stretches = not video.marks or video.marks_at == "start" or bool(video.fixed)
        near = (nearest <= reach) | has_stretches
        kept = near & (video.edges[:-1] < (np.inf if until is None else until))
        kept[0] |= not kept.any()
        whole = video if until is None else replace(video, marked_until=None)
        parts.append(whole if kept.all() else _part(video, kept))
    return parts


def _typical_gap(videos: Sequence[Video]) -> float:
    times = [video.centres[video.representatives] for video in videos]
    return median_low([float(np.diff(t).mean()) for t in times if len(t) > 1] or [np.inf])


def _part(video: Video, kept: Bools) -> Video:
    end = float(video.times[kept][-1, 1])
    steps = video.steps and tuple(step for step in video.steps if step.start < end)
    marks = tuple(mark for mark in video.marks if mark.time <= end)
    return replace(
        video,
        times=video.times[kept],
        source=rows_of(video, kept),
        steps=steps if marks or not video.marks else None,
        marks=marks,
        marked_until=end,
    )
