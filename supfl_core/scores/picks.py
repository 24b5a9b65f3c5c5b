"""Scores of a summary's picks: the paper's against true steps, and one against marks.

`available_scores` takes whichever of the two a video allows.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from supfl_core.base.annotations import MarksAt
from supfl_core.base.arrays import Floats, Ints
from supfl_core.base.errors import InputError
from supfl_core.base.summary import Summary
from supfl_core.base.video import Video, as_video, as_videos

SCORE_TITLES = {
    "precision": "Precision",
    "recall": "Recall",
    "f1": "F1",
    "overlap_f1": "Overlap F1",
    "mark_f1": "Mark F1",
}


@dataclass(frozen=True)
class Score:
    """How well a summary agrees with the true steps, from 0 to 1.

    Attributes:
        precision: The share of segments, background included, whose label is their
            representative's.
        recall: The share of the video's key-steps that have a representative.
        f1: Their harmonic mean. It rises with the number of picks, so compare it at equal k only.
        overlap_f1: The F1 of matching stretches that share a representative to occurrences of
            steps, at an intersection over union above 0.5. It peaks near the true number of steps.
        missed: The names of the key-steps that got no representative.
    """

    precision: float
    recall: float
    f1: float
    overlap_f1: float
    missed: tuple[str, ...] = ()


def score(video: Video, summary: Summary | ArrayLike) -> Score:
    """Score a summary against the video's true steps, by eq. (8).

    Args:
        video: A video with `steps`.
        summary: Its summary, or an assignment (n,) that gives each segment's representative.

    Returns:
        Precision, recall, two F1 scores, and the steps that were missed.

    Raises:
        InputError: The video has no true steps, or the assignment does not fit it.

    Examples:
        >>> import supfl_core as sf
        >>> labels = {"monday": ["cut", "cut", "cut", "mix"]}
        >>> video = sf.Task.from_arrays({"monday": np.eye(4)}, labels, fps=1).videos[0]
        >>> result = score(video, [1, 1, 1, 1])
        >>> result.precision, result.recall, result.missed
        (0.75, 0.5, ('mix',))
    """
    labels, occurrences = as_video(video).labels, video.occurrences
    if labels is None or occurrences is None:
        hint = " Use score_marks to score against its marks." if video.marks else ""
        raise InputError(f"Video {video.name!r} has no true steps to score against.{hint}")
    assignment = _as_assignment(video, summary)
    key_steps = list(dict.fromkeys(labels[occurrences >= 0].tolist()))
    found = set(labels[np.unique(assignment)].tolist())
    missed = tuple(name for name in key_steps if name not in found)
    precision = float(np.mean(labels[assignment] == labels))
    recall = 1 - len(missed) / len(key_steps) if key_steps else 1.0
    overlap = _overlap_f1(occurrences, assignment)
    return Score(precision, recall, harmonic_mean(precision, recall), overlap, missed)


def harmonic_mean(precision: float, recall: float) -> float:
    return 2 * precision * recall / (precision + recall) if precision + recall else 0.0


def _as_assignment(video: Video, summary: Summary | ArrayLike) -> Ints:
    """The assignment of `summary`, checked against the video."""
    assignment = summary.assignment if isinstance(summary, Summary) else np.asarray(summary)
    n = as_video(video).n_segments
    if assignment.shape != (n,):
        raise InputError(
            f"Video {video.name!r} has {n} segments, but the assignment has shape "
            f"{assignment.shape}."
        )
    if assignment.dtype.kind not in "iu" or assignment.min() < 0 or assignment.max() >= n:
        raise InputError(f"An assignment holds segment numbers, here from 0 to {n - 1}.")
    return assignment


def runs(values: Ints) -> Ints:
    """First and past-the-last index of each stretch of equal values, (stretches, 2)."""
    cuts = np.concatenate([[0], np.flatnonzero(values[1:] != values[:-1]) + 1, [len(values)]])
    return np.column_stack([cuts[:-1], cuts[1:]])


def _overlap_f1(occurrences: Ints, assignment: Ints) -> float:
    """Match stretches with one representative to step occurrences, at an IoU above 0.5.

    Above 0.5 no stretch can match twice, so counting the matches makes them one to one.
    """
    stretches = runs(assignment)
    lengths = stretches[:, 1] - stretches[:, 0]
    stretch_of = np.repeat(np.arange(len(stretches)), lengths)
    in_step = occurrences >= 0
    if not in_step.any():
        return 0.0
    sizes = np.bincount(occurrences[in_step])
    pairs, shared = np.unique(
        stretch_of[in_step] * len(sizes) + occurrences[in_step], return_counts=True
    )
    union = lengths[pairs // len(sizes)] + sizes[pairs % len(sizes)] - shared
    matches = np.count_nonzero(2 * shared > union)
    return float(2 * matches / (len(stretches) + np.count_nonzero(sizes)))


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
    that runs to the next mark. For one in the middle, it reaches half-way to the marks beside it,
    and as far again on the open side of the first and last. These stretches do not overlap.

    Args:
        video: A video with marks.
        summary: Its summary, or an assignment (n,) that gives each segment's representative.

    Returns:
        The scores. With several people's marks, each score is the mean over them.

    Raises:
        InputError: The video has no marks, or the assignment does not fit it.
    """
    picks = as_video(video).centres[np.unique(_as_assignment(video, summary))]
    people = [marks for marks in video.user_marks.values() if marks] or [video.marks]
    if not people[0]:
        raise InputError(f"Video {video.name!r} has no marks to score against.")
    rows = []
    for marks in people:
        edges = _stretch_edges(np.sort([mark.time for mark in marks]), video.marks_at)
        matches = int(np.count_nonzero(np.diff(np.searchsorted(np.sort(picks), edges))))
        precision, recall = matches / len(picks), matches / len(marks)
        rows.append((precision, recall, harmonic_mean(precision, recall)))
    return MarkScore(*np.mean(rows, axis=0).tolist())


def _stretch_edges(times: Floats, marks_at: MarksAt) -> Floats:
    if marks_at == "start":
        return np.append(times, np.inf)
    if len(times) == 1:
        return np.array([-np.inf, np.inf])
    between = (times[:-1] + times[1:]) / 2
    return np.r_[2 * times[0] - between[0], between, 2 * times[-1] - between[-1]]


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
