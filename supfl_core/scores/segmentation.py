"""The scores of action segmentation: frame accuracy, edit, and F1 at three overlaps.

They are those of Lea et al. (CVPR 2017), counted and pooled as MS-TCN's evaluation script does.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from supfl_core.base.annotations import Step
from supfl_core.base.arrays import Ints
from supfl_core.base.summary import FoundStep, Summary
from supfl_core.base.video import Video
from supfl_core.scores.picks import SCORE_TITLES, runs

STEP_SCORE_TITLES = {
    "accuracy": "Accuracy",
    "edit": "Edit",
    "f1_10": "F1@10",
    "f1_25": "F1@25",
    "f1_50": "F1@50",
}
ALL_SCORE_TITLES = STEP_SCORE_TITLES | SCORE_TITLES
"""The field's scores, which are pooled over videos, and then those that each video has."""
Naming: TypeAlias = Literal["own", "matched", "grouped"]
NAMING_NOTES: dict[Naming, str] = {
    "own": "",
    "matched": "Steps without names were matched to the true ones, once for all videos.",
    "grouped": "Chapters without names were grouped across the videos by their looks, and the "
    "groups matched to the true steps.",
}
Ratios: TypeAlias = Mapping[str, Sequence[float]]
"""One video's numerator and denominator of each score. Pooling sums both over the videos."""
_OVERLAPS = {"f1_10": 0.1, "f1_25": 0.25, "f1_50": 0.5}
_IDLE = -1


@dataclass(frozen=True)
class StepScores:
    """How well found steps agree with the true ones over several videos, from 0 to 1.

    Attributes:
        accuracy: The share of all frames that have the right name. Idle time counts as a name.
        edit: One less the edit distance between the found and the true sequence of steps, over
            the longer one's length. It is the mean over videos.
        f1_10, f1_25, f1_50: The F1 of finding each true step once, under its name, at an
            intersection over union of at least 10, 25 or 50%. Counts are summed over videos.
        naming: "own" if the steps were scored under their own names. "matched" if numbered ones
            were first matched to the true names, and "grouped" if numbered chapters were grouped
            across the videos before that. Matching looks at the truth, so it flatters.
    """

    accuracy: float
    edit: float
    f1_10: float
    f1_25: float
    f1_50: float
    naming: Naming = "own"

    def as_dict(self) -> dict[str, float]:
        """The five scores, by name."""
        return {name: getattr(self, name) for name in STEP_SCORE_TITLES}


def frame_steps(video: Video, steps: Sequence[Step | FoundStep]) -> Ints:
    """(frames,) the index of the step at the middle of each of the task's frames, or -1.

    Where steps overlap, the one that starts later holds the shared time, as in `Video.labels`.
    """

    def frame(time: float) -> int:
        return max(math.ceil(time * video.spec.fps - 0.5 - 1e-6), 0)

    holder = np.full(max(frame(video.duration), 1), _IDLE)
    for i in sorted(range(len(steps)), key=lambda i: (steps[i].start, -steps[i].end)):
        holder[frame(steps[i].start) : frame(steps[i].end)] = i
    return holder


def step_ratios(
    videos: Sequence[Video], summaries: Sequence[Summary]
) -> tuple[list[Ratios], Naming]:
    """What each video adds to the pooled scores, and whether names had to be matched."""
    # A number is no name, even where a true step happens to be called the same.
    codes: dict[tuple[str, bool], int] = {}

    def labels(video: Video, steps: Sequence[Step | FoundStep]) -> Ints:
        keys = [(step.name, isinstance(step, Step) or step.naming == "named") for step in steps]
        own = [codes.setdefault(key, len(codes)) for key in keys]
        return np.asarray(np.array([*own, _IDLE])[frame_steps(video, steps)])

    truths = [labels(video, video.steps or ()) for video in videos]
    found = [labels(video, summary.steps) for video, summary in zip(videos, summaries, strict=True)]
    nameless = np.flatnonzero([not named for _, named in codes])
    if len(nameless):
        renamed = _matching(np.concatenate(found), np.concatenate(truths), nameless, len(codes))
        found = [renamed[each] for each in found]
    return list(map(_ratios, found, truths)), "matched" if len(nameless) else "own"


def pooled(videos: Iterable[Ratios]) -> dict[str, float]:
    """Each score over these videos. With no step to find and none found, F1 is 1."""
    sums = np.sum([[video[name] for name in STEP_SCORE_TITLES] for video in videos], axis=0)
    shares = [float(right / total) if total else 1.0 for right, total in sums]
    return dict(zip(STEP_SCORE_TITLES, shares, strict=True))


def contributions(videos: Mapping[str, Ratios]) -> dict[str, dict[str, float]]:
    """Scores for each video, by its name, whose mean over the videos is the `pooled` score.

    They are the linear terms of the pooled ratio, so they vary as it does when videos are
    resampled. That lets means and intervals treat them like any score that each video has.
    """
    found: dict[str, dict[str, float]] = {video: {} for video in videos}
    for score, whole in pooled(videos.values()).items() if videos else ():
        right, total = np.transpose([ratios[score] for ratios in videos.values()])
        values = whole + (right - whole * total) / (total.mean() or 1)
        for own, value in zip(found.values(), values.tolist(), strict=True):
            own[score] = value
    return found


def _matching(found: Ints, truth: Ints, nameless: Ints, n_codes: int) -> Ints:
    """A new code for each code: the one-to-one matching that gets the most frames right.

    Idle time stays idle, and a true name that some found step bears already is not given out.
    """
    from scipy.optimize import linear_sum_assignment

    shared = np.zeros((n_codes + 1, n_codes + 1), np.int64)
    np.add.at(shared, (found, truth), 1)
    unused = np.setdiff1d(truth, np.append(found, _IDLE))
    rows, columns = linear_sum_assignment(shared[np.ix_(nameless, unused)], maximize=True)
    renamed = np.append(np.arange(n_codes), _IDLE)
    renamed[nameless[rows]] = unused[columns]
    return renamed


def _ratios(found: Ints, truth: Ints) -> Ratios:
    (names, spans), (true_names, true_spans) = _stretches(found), _stretches(truth)
    distance = _edit_distance(names, true_names) / max(len(names), len(true_names), 1)
    ratios = {"accuracy": (int(np.sum(found == truth)), len(truth)), "edit": (1 - distance, 1)}
    # Each found stretch claims the true one that it overlaps most, and a second claim is wrong.
    claims = np.zeros(len(true_names))
    for name, (first, end) in zip(names, spans if len(claims) else (), strict=False):
        shared = np.minimum(end, true_spans[:, 1]) - np.maximum(first, true_spans[:, 0])
        union = np.maximum(end, true_spans[:, 1]) - np.minimum(first, true_spans[:, 0])
        overlaps = shared / union * (true_names == name)
        claims[overlaps.argmax()] = max(claims[overlaps.argmax()], overlaps.max())
    for score, least in _OVERLAPS.items():
        ratios[score] = (2 * int(np.sum(claims >= least)), len(names) + len(true_names))
    return ratios


def _stretches(labels: Ints) -> tuple[Ints, Ints]:
    """The label, and the first and past-the-last frame, of each stretch that is not idle."""
    spans = runs(labels)
    spans = spans[labels[spans[:, 0]] != _IDLE]
    return labels[spans[:, 0]], spans


def _edit_distance(first: Ints, second: Ints) -> int:
    places = row = np.arange(len(second) + 1)
    for i, label in enumerate(first, 1):
        row = np.append(i, np.minimum(row[1:] + 1, row[:-1] + (second != label)))
        row = np.minimum.accumulate(row - places) + places  # Insertions, along the row.
    return int(row[-1])
