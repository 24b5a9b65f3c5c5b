"""Whichever scores a video's annotations allow, for one video or many."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from supfl_core.base.summary import Summary
from supfl_core.base.video import Video, as_videos
from supfl_core.scores.marks import score_marks
from supfl_core.scores.segmentation import STEP_SCORE_TITLES
from supfl_core.scores.steps import score

SCORE_TITLES = {
    "precision": "Precision",
    "recall": "Recall",
    "f1": "F1",
    "overlap_f1": "Overlap F1",
    "mark_f1": "Mark F1",
}
ALL_SCORE_TITLES = STEP_SCORE_TITLES | SCORE_TITLES
"""The field's scores, which are pooled over videos, and then those that each video has."""


def available_scores(video: Video, summary: Summary | ArrayLike) -> dict[str, float]:
    """The four step scores if there are true steps, else "mark_f1" if marks, else nothing."""
    if video.steps is not None:
        result = score(video, summary)
        return {name: getattr(result, name) for name in ("precision", "recall", "f1", "overlap_f1")}
    if video.marks or video.user_marks:
        return {"mark_f1": score_marks(video, summary).mark_f1}
    return {}


def mean_scores(per_video: Iterable[Mapping[str, float]]) -> dict[str, float]:
    """Average each score over the videos that have it."""
    columns: dict[str, list[float]] = {}
    for scores in per_video:
        for name, value in scores.items():
            columns.setdefault(name, []).append(value)
    return {name: float(np.mean(values)) for name, values in columns.items()}


def benchmark_k(videos: Sequence[Video]) -> int:
    """Find the k at which methods are compared: the number of key-steps of the task.

    Args:
        videos: Pass training videos only, so that test labels decide nothing.

    Returns:
        The number of distinct step names. Where a mark has no name, the median number of true
        representatives per video. With no annotated video, 1.
    """
    annotated = [video for video in as_videos(videos) if video.annotated]
    names = {name for video in annotated for name in video.representative_names}
    if names and "" not in names:
        return len(names)
    return round(float(np.median([len(video.representatives) for video in annotated] or [1])))
