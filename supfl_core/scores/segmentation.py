"""The scores of action segmentation: frame accuracy, edit, and F1 at three overlaps.

They are those of Lea et al. (CVPR 2017), counted and pooled as MS-TCN's evaluation script does.
That leaves idle time out of edit and F1, except where a published benchmark has a label of its own
for it.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

import numpy as np

from supfl_core.base.annotations import IDLE, Step
from supfl_core.base.arrays import Ints
from supfl_core.base.summary import FoundStep, Summary
from supfl_core.base.video import Video
from supfl_core.scores.picks import SCORE_TITLES, runs

if TYPE_CHECKING:
    import pandas as pd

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
Tally: TypeAlias = Mapping[str, Sequence[Sequence[Any]]]
"""What one video adds to `by_step` and `confusion`, as lists that JSON can hold.

"time" has rows of a true name, a found name and the seconds that they share. "steps" has rows of a
name, its true and its found occurrences, and those found rightly at each overlap.
"""
UNMATCHED = "(unmatched)"
_OVERLAPS = {"f1_10": 0.1, "f1_25": 0.25, "f1_50": 0.5}
_SCORED_IDLE = ("SIL", "action_start", "action_end")  # Of Breakfast, and of 50 Salads.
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
        ratios: Each video's numerator and denominator of each score.
        tallies: Each video's counts behind `by_step` and `confusion`.
    """

    accuracy: float
    edit: float
    f1_10: float
    f1_25: float
    f1_50: float
    naming: Naming = "own"
    ratios: Sequence[Ratios] = field(default=(), repr=False, compare=False)
    tallies: Sequence[Tally] = field(default=(), repr=False, compare=False)

    @property
    def by_step(self) -> pd.DataFrame:
        """A row for each step that is true or was found, with its name as the index.

        `true` and `found` count its occurrences, and `seconds` is its true time. `recall` is the
        share of that time that got its name, and `precision` the share of the time with its name
        that was right; either is NaN where there is no such time. `f1_10`, `f1_25` and `f1_50`
        are as for all steps. `taken_for` is the wrong name that most of its time got, if any.
        """
        return step_tables(self.tallies)[0]

    @property
    def confusion(self) -> pd.DataFrame:
        """The seconds of each true step (rows) that got each name (columns), with "(idle)" last."""
        return step_tables(self.tallies)[1]

    def as_dict(self) -> dict[str, float]:
        """The five scores, by name."""
        return {name: getattr(self, name) for name in STEP_SCORE_TITLES}


def frame_grid(video: Video) -> tuple[int, float]:
    """How many frames are scored and exported, and how many a second: the labels', if any."""
    return video.label_frames or (max(_frame(video.duration, video.spec.fps), 1), video.spec.fps)


def frame_steps(video: Video, steps: Sequence[Step | FoundStep]) -> Ints:
    """(frames,) what lies at the middle of each frame, as an index into `steps + idle_labels`.

    Where steps overlap, the one that starts later holds the shared time, as in `Video.labels`.
    """
    (count, fps), (before, between, after) = frame_grid(video), len(steps) + np.arange(3)
    holder = np.full(max(_frame(video.duration, fps), 1), between)
    for i in sorted(range(len(steps)), key=lambda i: (steps[i].start, -steps[i].end)):
        holder[_frame(steps[i].start, fps) : _frame(steps[i].end, fps)] = i
    if (busy := np.flatnonzero(holder != between)).size:
        holder[: busy[0]], holder[busy[-1] + 1 :] = before, after
    # Labels often outlast the features by a few frames, which get what the last one has.
    return holder.take(np.arange(count), mode="clip")


def step_scores(videos: Sequence[Video], summaries: Sequence[Summary]) -> StepScores:
    """Score each summary against its video's true steps, matching any steps that have no name."""
    # A number is no name, even where a true step happens to be called the same.
    codes: dict[tuple[str, bool], int] = {}
    idle_codes = {_IDLE}

    def labels(video: Video, steps: Sequence[Step | FoundStep]) -> Ints:
        keys = [(step.name, isinstance(step, Step) or step.naming == "named") for step in steps]
        own = [codes.setdefault(key, len(codes)) for key in keys]
        for label in video.idle_labels:
            scored = label in _SCORED_IDLE
            own.append(codes.setdefault((label, True), len(codes)) if scored else _IDLE)
        idle_codes.update(own[len(steps) :])
        return np.asarray(np.array(own)[frame_steps(video, steps)])

    truths = [labels(video, video.steps or ()) for video in videos]
    found = [labels(video, summary.steps) for video, summary in zip(videos, summaries, strict=True)]
    nameless = np.flatnonzero([not named for _, named in codes])
    if len(nameless):
        every = np.concatenate(found), np.concatenate(truths)
        renamed = _matching(*every, nameless, list(idle_codes), len(codes))
        found = [renamed[each] for each in found]
    names = [name if named else f"{name} {UNMATCHED}" for name, named in codes] + [IDLE]
    ratios, tallies = zip(
        *(
            _counted(own, truth, names, frame_grid(video)[1])
            for own, truth, video in zip(found, truths, videos, strict=True)
        ),
        strict=True,
    )
    naming: Naming = "matched" if len(nameless) else "own"
    return StepScores(**pooled(ratios), naming=naming, ratios=ratios, tallies=tallies)


def step_tables(tallies: Iterable[Tally]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """`StepScores.by_step` and `.confusion` over any videos' `tallies`, such as several folds'."""
    import pandas as pd

    tallies = list(tallies)
    counts = pd.DataFrame(
        [row for tally in tallies for row in tally["steps"]],
        columns=["step", "true", "found", *_OVERLAPS],
    )
    counts = counts.groupby("step", sort=False).sum()
    counts = counts.sort_values("true", key=lambda true: true == 0, kind="stable")
    places = {name: i for i, name in enumerate(dict.fromkeys([*counts.index, IDLE]))}
    seconds = np.zeros((len(places), len(places)))
    for true, found, shared in (row for tally in tallies for row in tally["time"]):
        seconds[places[true], places[found]] += shared
    confusion = pd.DataFrame(seconds, pd.Index(places, name="true"), pd.Index(places, name="found"))
    right, wrong = np.diag(seconds), confusion.mask(np.eye(len(places), dtype=bool), 0)
    by_step = counts[["true", "found"]].assign(
        seconds=confusion.sum(axis=1),
        precision=right / confusion.sum(axis=0),
        recall=right / confusion.sum(axis=1),
        **{name: 2 * counts[name] / (counts["true"] + counts["found"]) for name in _OVERLAPS},
        taken_for=wrong.idxmax(axis=1).where(wrong.any(axis=1), ""),
    )
    return by_step.loc[counts.index].rename_axis("step"), confusion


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


def _frame(time: float, fps: float) -> int:
    """The first frame whose middle is not before `time`."""
    return max(math.ceil(time * fps - 0.5 - 1e-6), 0)


def _matching(found: Ints, truth: Ints, nameless: Ints, idle: list[int], n_codes: int) -> Ints:
    """A new code for each code: the one-to-one matching that gets the most frames right.

    Idle time stays idle, and a true name that some found step bears already is not given out.
    """
    from scipy.optimize import linear_sum_assignment

    shared = np.zeros((n_codes + 1, n_codes + 1), np.int64)
    np.add.at(shared, (found, truth), 1)
    unused = np.setdiff1d(truth, np.append(found, idle))
    rows, columns = linear_sum_assignment(shared[np.ix_(nameless, unused)], maximize=True)
    renamed = np.append(np.arange(n_codes), _IDLE)
    renamed[nameless[rows]] = unused[columns]
    return renamed


def _counted(found: Ints, truth: Ints, titles: Sequence[str], fps: float) -> tuple[Ratios, Tally]:
    """One video's part in the scores, from each frame's found and true index into `titles`."""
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
    steps = []
    for name in dict.fromkeys([*true_names, *names]):
        own = claims[true_names == name]
        right = [int(np.sum(own >= least)) for least in _OVERLAPS.values()]
        steps.append([titles[name], len(own), int(np.sum(names == name)), *right])
    frames = Counter(zip(truth.tolist(), found.tolist(), strict=True))
    time = [[titles[true], titles[said], count / fps] for (true, said), count in frames.items()]
    return ratios, {"steps": steps, "time": time}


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
