"""Scores against marks, for videos that have no true steps."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from supfl_core.base.annotations import Mark, MarksAt
from supfl_core.base.arrays import Floats
from supfl_core.base.errors import InputError
from supfl_core.base.summary import Summary
from supfl_core.base.video import Video, as_video
from supfl_core.scores.steps import as_assignment, harmonic_mean


@dataclass(frozen=True)
class MarkScore:
    """How well picks agree with marks, from 0 to 1. Not comparable with the paper's F1.

    Attributes:
        precision: The share of the picks that are matched to a mark.
        recall: The share of the marks that are matched to a pick.
        mark_f1: Their harmonic mean.
    """

    precision: float
    recall: float
    mark_f1: float


def score_marks(video: Video, summary: Summary | ArrayLike) -> MarkScore:
    """Match picks to marks one to one in time.

    A mark is matched if a pick lies in its own stretch of time. For a mark at the start of a step,
    that runs to the next mark. For one in the middle, it reaches half-way to the marks beside it.

    Args:
        video: A video with marks.
        summary: Its summary, or an assignment (n,) that gives each segment's representative.

    Returns:
        The scores. With several people's marks, each score is the mean over them.

    Raises:
        InputError: The video has no marks, or the assignment does not fit it.
    """
    picks = as_video(video).centres[np.unique(as_assignment(video, summary))]
    people = [marks for marks in video.user_marks.values() if marks] or [video.marks]
    if not people[0]:
        raise InputError(f"Video {video.name!r} has no marks to score against.")
    rows = []
    for marks in people:
        matches = count_matches(picks, marks, video.marks_at)
        precision, recall = matches / len(picks), matches / len(marks)
        rows.append((precision, recall, harmonic_mean(precision, recall)))
    return MarkScore(*np.mean(rows, axis=0).tolist())


def count_matches(picks: Floats, marks: Sequence[Mark], marks_at: MarksAt = "middle") -> int:
    """Count the marks that have a pick (in seconds) in their own stretch of time.

    A start mark's stretch runs to the next mark. A mid-step mark's reaches half-way to its
    neighbours, and as far again on the open side of the first and last. Stretches do not overlap,
    so the matching is one to one.
    """
    times = np.sort([mark.time for mark in marks])
    if marks_at == "start":
        edges = np.append(times, np.inf)
    elif len(times) == 1:
        edges = np.array([-np.inf, np.inf])
    else:
        between = (times[:-1] + times[1:]) / 2
        edges = np.concatenate(
            [[2 * times[0] - between[0]], between, [2 * times[-1] - between[-1]]]
        )
    return int(np.count_nonzero(np.diff(np.searchsorted(np.sort(picks), edges))))
