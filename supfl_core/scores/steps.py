"""Scores against true steps: the paper's precision, recall and F1, and the overlap F1."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from supfl_core.base.arrays import Ints
from supfl_core.base.errors import InputError
from supfl_core.base.summary import Summary
from supfl_core.base.video import Video


@dataclass(frozen=True)
class Score:
    """Fractions from 0 to 1, and the names of the key-steps that got no representative.

    `f1` rises with the number of picks, so compare it at equal k only. `overlap_f1` peaks near
    the true number of steps.
    """

    precision: float
    recall: float
    f1: float
    overlap_f1: float
    missed: tuple[str, ...] = ()


def score(video: Video, summary: Summary | ArrayLike) -> Score:
    """Score a summary, or a bare assignment of shape (n,), by eq. (8).

    Precision is the share of segments, background included, whose label is their representative's.
    Recall is the share of the video's key-steps that have a representative.
    """
    labels, occurrences = video.labels, video.occurrences
    if labels is None or occurrences is None:
        hint = " Use score_marks to score against its marks." if video.marks else ""
        raise InputError(f"Video {video.name!r} has no true steps to score against.{hint}")
    assignment = as_assignment(video, summary)
    key_steps = list(dict.fromkeys(labels[occurrences >= 0].tolist()))
    found = set(labels[np.unique(assignment)].tolist())
    missed = tuple(name for name in key_steps if name not in found)
    precision = float(np.mean(labels[assignment] == labels))
    recall = 1 - len(missed) / len(key_steps) if key_steps else 1.0
    overlap = _overlap_f1(occurrences, assignment)
    return Score(precision, recall, harmonic_mean(precision, recall), overlap, missed)


def harmonic_mean(precision: float, recall: float) -> float:
    return 2 * precision * recall / (precision + recall) if precision + recall else 0.0


def as_assignment(video: Video, summary: Summary | ArrayLike) -> Ints:
    """The assignment of `summary`, checked against the video."""
    assignment = summary.assignment if isinstance(summary, Summary) else np.asarray(summary)
    n = video.n_segments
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
