"""Measuring how good a model is, by the marks of recordings that were held out of its training.

A mark falls anywhere in its step. So the share of held-out marks that lie in a found step of their
name estimates the share of a step's time that gets its name, and needs no boundaries.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from supfl_core.base.arrays import Floats
from supfl_core.base.special_marks import IDLE
from supfl_core.base.verdict import Verdict
from supfl_core.base.video import Video
from supfl_core.learning.validation import FEW_VIDEOS

FOLDS = 5
# Measured on training recordings of the five-marked benchmark. The model has more recordings than a
# fold, and its odds of a right name rise with this power of their number. And new people differ.
LEARNING = 1.6
BETWEEN_PEOPLE = 0.04
_RANGE = 1.28  # Standard deviations on each side that hold 80%.


class Timed(NamedTuple):
    """A found step, in seconds."""

    label: int
    start: float
    end: float


class HeldOutRecording(NamedTuple):
    """One held-out recording.

    Attributes:
        labels: The true label of each of its `marked_steps`, or -1 where that is not known.
        found: The model's steps.
        guesses: Each is the steps of a marked recording, stretched to this one's length.
        signals: For each of several signals, the steps with it alone and without it.
    """

    video: Video
    labels: Sequence[int]
    found: Sequence[Timed]
    guesses: Sequence[Sequence[Timed]]
    signals: Mapping[str, tuple[Sequence[Timed], Sequence[Timed]]]

    def confusion(self, found: Sequence[Timed]) -> Counter[tuple[int, int]]:
        """By true and found label, with -1 for idle time. Each marked step adds up to 1."""
        counts: Counter[tuple[int, int]] = Counter()
        _, starts, ends = np.reshape(found, (-1, 3)).T
        for label, (mark, step) in zip(self.labels, self.video.marked_steps, strict=True):
            shares = (starts <= mark.time) & (mark.time < ends)
            if not np.isnan(step.start):
                shared = np.minimum(ends, step.end) - np.maximum(starts, step.start)
                shares = shared.clip(min=0) / (step.end - step.start)
            if label >= 0:
                for i in np.flatnonzero(shares).tolist():
                    counts[label, found[i].label] += shares[i].item()
                counts[label, -1] += max(1 - shares.sum().item(), 0)
        return counts

    def errors(self) -> list[tuple[int, float]]:
        """For each exact step that was found, its label and its two ends' mean error in seconds."""
        errors = []
        for label, (_, step) in zip(self.labels, self.video.marked_steps, strict=True):
            near = [
                (abs(start - step.start) + abs(end - step.end)) / 2
                for other, start, end in self.found
                if other == label and start < step.end and step.start < end
            ]
            errors += [(label, float(min(near)))] if near else []
        return errors


@dataclass(frozen=True, eq=False)
class Validation:
    """What the held-out recordings showed, by the model's labels, as its file keeps it.

    Attributes:
        calibration: The coefficients of the steps' confidence. None if nothing was held out.
        signals: For each of several signals, the share named right with it alone and without it.
        confusions: For each recording by name, rows of a true label, a found one and their count.
        errors: Rows of a label and a boundary error in seconds.
        learned: The share of the model's recordings that a fold learned from.
        guess, people, idle_unclear: As in `Verdict`.
    """

    calibration: Sequence[float] | None = None
    signals: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    confusions: Mapping[str, Sequence[tuple[int, int, float]]] = field(default_factory=dict)
    errors: Sequence[tuple[int, float]] = ()
    guess: float = 0.0
    people: int = 0
    idle_unclear: bool = False
    learned: float = 0.8

    @classmethod
    def of(
        cls,
        trials: Sequence[HeldOutRecording],
        calibration: Floats,
        idle_unclear: bool,
        learned: float,
    ) -> Validation:
        """Sum up the trials."""
        if not any(label >= 0 for trial in trials for label in trial.labels):
            return cls()

        def share(answers: Sequence[tuple[HeldOutRecording, Sequence[Timed]]]) -> float:
            counts = sum((trial.confusion(found) for trial, found in answers), Counter())
            return sum(n for (true, found), n in counts.items() if true == found) / counts.total()

        signals = {
            name: (
                share([(trial, trial.signals[name][0]) for trial in trials]),
                share([(trial, trial.signals[name][1]) for trial in trials]),
            )
            for name in trials[0].signals
        }
        return cls(
            calibration.tolist(),
            signals,
            {
                t.video.name: [(*pair, n) for pair, n in t.confusion(t.found).items()]
                for t in trials
            },
            [error for trial in trials for error in trial.errors()],
            share([(trial, guess) for trial in trials for guess in trial.guesses]),
            len({t.video.attributes["person"] for t in trials if t.video.attributes.get("person")})
            * (len({person_of(trial.video) for trial in trials}) > 1),
            idle_unclear,
            learned,
        )

    def verdict(self, names: Sequence[str | None]) -> Verdict | None:
        """`names` has each label's name as it is now, or None for one that was dropped."""
        import pandas as pd

        called = [*names, None]
        rows = [
            (video, called[true], called[found] or IDLE, count)
            for video, own in self.confusions.items()
            for true, found, count in own
            if called[true] and count > 0
        ]
        if not rows:
            return None
        table = pd.DataFrame(rows, columns=["video", "step", "found", "marks"])
        table["right"] = table["marks"] * (table["step"] == table["found"])
        errors = pd.DataFrame([(called[i], x) for i, x in self.errors], columns=["step", "seconds"])
        errors = errors.dropna().astype({"seconds": float})
        steps = []
        for name in dict.fromkeys(filter(None, names)):
            own = table[table["step"] == name]
            marks, wrong = (
                own["marks"].sum(),
                own[own["found"] != name].groupby("found")["marks"].sum(),
            )
            mistake = (wrong.idxmax(), wrong.max() / marks) if len(wrong) else (None, 0.0)
            error = errors["seconds"][errors["step"] == name].median()
            steps.append(
                (name, round(marks), own["right"].sum() / (marks or np.nan), *mistake, error)
            )
        columns = ["step", "marks", "named_right", "taken_for", "taken_for_share", "boundary_error"]
        videos = table.groupby("video", sort=False)[["right", "marks"]].sum()
        chance = table.groupby("step")["marks"].sum().max() / table["marks"].sum()
        right, marked = videos.to_numpy().T
        return Verdict(
            *_estimate(right, marked, self.learned, chance),
            self.guess,
            pd.DataFrame(steps, columns=columns),
            float(errors["seconds"].median()) if len(errors) else None,
            (videos["right"] / videos["marks"]).to_dict(),
            self.people,
            self.idle_unclear,
        )


def _estimate(
    right: Floats, marks: Floats, learned: float, chance: float
) -> tuple[float, float, float]:
    """The share named right in new recordings and its range, from each held-out one's counts.

    More recordings improve only what was learned, which is the lead over `chance`.
    """
    share, count = right.sum() / marks.sum(), len(marks)
    between = np.square(right - share * marks).sum() * count / max(count - 1, 1) / marks.sum() ** 2
    # A few recordings may agree by luck, so the error is at least that of independent marks.
    smoothed = (right.sum() + 1) / (marks.sum() + 2)
    error = np.sqrt(max(between, smoothed * (1 - smoothed) / marks.sum()) + BETWEEN_PEOPLE**2)
    lead = max(share - chance, 0)
    expected = (
        1 - (1 - share) * (1 - chance) / (1 - share + lead / learned**LEARNING) if lead else share
    )
    return (
        float(expected),
        max(float(expected - _RANGE * error), 0),
        min(float(expected + _RANGE * error), 1),
    )


def person_of(video: Video) -> object:
    """Who did it, by recordings.csv. Where that is not said, each recording has its own person."""
    return video.attributes.get("person") or video


def folds_by_person(videos: Sequence[Video], seed: int) -> list[tuple[list[Video], list[Video]]]:
    """Recordings to learn from and to hold out, which share no person if there are several.

    Few recordings all take turns. Of many, a fifth is held out. A lone one gives no pair.
    """
    keys = list(map(person_of, videos))
    keys = keys if len(set(keys)) > 1 else list(videos)
    people = list(dict.fromkeys(keys))
    if len(people) < 2:
        return []
    order = np.random.default_rng(seed).permutation(len(people))
    many = len(videos) > FEW_VIDEOS and len(people) >= 5
    parts = np.array_split(order, 5)[:1] if many else np.array_split(order, min(FOLDS, len(people)))
    places = [people.index(key) for key in keys]
    return [
        (
            [video for video, place in zip(videos, places, strict=True) if place not in part],
            [video for video, place in zip(videos, places, strict=True) if place in part],
        )
        for part in parts
    ]
