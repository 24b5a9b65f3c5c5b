"""Trying a model on recordings that were held out of its training, for its verdict and confidence.

A mark falls anywhere in its step. So the share of held-out marks that lie in a found step of their
name estimates the share of a step's time that gets its name, and needs no boundaries.

The signs of a right step and their weights are the same for all tasks. A model's held-out marks
set only the level of its confidence, so a few of them can never turn the ranking round.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np
from scipy.special import expit, logit

from supfl_core.base.annotations import IDLE
from supfl_core.base.arrays import Bools, Floats
from supfl_core.base.video import Video
from supfl_core.learning.validation import person_of
from supfl_core.methods.decoding import Evidence, Habits
from supfl_core.methods.verdict import Verdict
from supfl_core.selection.labelled import Interval

# Measured on training recordings of the five-marked benchmark. The model has more recordings than a
# fold, and its odds of a right name rise with this power of their number. And new people differ.
LEARNING = 1.6
BETWEEN_PEOPLE = 0.04
_RANGE = 1.28  # Standard deviations on each side that hold 80%.
# The signs' weights, by logistic regression, on training recordings of the five-marked benchmark.
USUAL = np.array([1.8, 1.1, -2.6, -0.6])
FIRMNESS = 2.0  # How firmly the level is drawn towards the usual: a few videos hold few mistakes.
SUREST = 0.99


class Trial(NamedTuple):
    """One held-out recording. Steps that were found are rows of a label, a start and an end.

    Attributes:
        labels: The true label of each of its `marked_steps`, or -1 where that is not known.
        learned: The share of the model's recordings that the fold learned from.
        found: The fold's steps.
        signs: What speaks for each of them.
        right: Whether each has the right name.
        guesses: Each is the steps of a marked recording, stretched to this one's length.
        signals: For each of several signals, the steps with it alone and without it.
    """

    video: Video
    labels: Sequence[int]
    learned: float
    found: Floats
    signs: Floats
    right: Sequence[bool]
    guesses: Sequence[Floats]
    signals: Mapping[str, tuple[Floats, Floats]]

    def confusion(self, found: Floats) -> Counter[tuple[int, int]]:
        """By true and found label, with -1 for idle time. Each marked step adds up to 1."""
        counts: Counter[tuple[int, int]] = Counter()
        others, starts, ends = found.T
        for label, (mark, step) in zip(self.labels, self.video.marked_steps, strict=True):
            shares = (starts <= mark.time) & (mark.time < ends)
            if not np.isnan(step.start):
                shared = np.minimum(ends, step.end) - np.maximum(starts, step.start)
                shares = shared.clip(min=0) / (step.end - step.start)
            if label >= 0:
                for i in np.flatnonzero(shares).tolist():
                    counts[label, int(others[i])] += shares[i].item()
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
    def of(cls, trials: Sequence[Trial], idle_unclear: bool) -> Self:
        """Sum up the trials."""
        if not any(label >= 0 for trial in trials for label in trial.labels):
            return cls()

        def share(confusions: Iterable[Counter[tuple[int, int]]]) -> float:
            counts: Counter[tuple[int, int]] = sum(confusions, Counter())
            return sum(n for (true, found), n in counts.items() if true == found) / counts.total()

        def worth(signal: str, side: int) -> float:
            return share(trial.confusion(trial.signals[signal][side]) for trial in trials)

        rows, right = np.vstack([x.signs for x in trials]), np.hstack([x.right for x in trials])
        people = {person_of(trial.video) for trial in trials}
        return cls(
            calibrate(rows, right).tolist(),
            {signal: (worth(signal, 0), worth(signal, 1)) for signal in trials[0].signals},
            {x.video.name: [(*k, n) for k, n in x.confusion(x.found).items()] for x in trials},
            [error for trial in trials for error in trial.errors()],
            share(trial.confusion(guess) for trial in trials for guess in trial.guesses),
            sum(not isinstance(person, Video) for person in people) if len(people) > 1 else 0,
            idle_unclear,
            float(np.mean([trial.learned for trial in trials])),
        )

    def confidences(
        self, evidence: Evidence, habits: Habits, steps: Sequence[Interval]
    ) -> list[float | None]:
        """For each step, the chance that it is right. None where that was never measured."""
        if self.calibration is None or not steps:
            return [None] * len(steps)
        chances = expit(signs(evidence, habits, steps) @ self.calibration)
        return list(chances.clip(max=SUREST).tolist())

    def verdict(self, names: Sequence[str]) -> Verdict | None:
        """`names` are the model's `columns`, as its steps are called now."""
        import pandas as pd

        rows = [
            (video, names[true], names[found], count)
            for video, own in self.confusions.items()
            for true, found, count in own
            if names[true] != IDLE and count > 0
        ]
        if not rows:
            return None
        table = pd.DataFrame(rows, columns=["video", "step", "found", "marks"])
        table["right"] = table["marks"] * (table["step"] == table["found"])
        errors = pd.Series([x for _, x in self.errors], [names[i] for i, _ in self.errors], float)
        errors, steps = errors[errors.index != IDLE], []
        for name in dict.fromkeys(name for name in names if name != IDLE):
            taken_for = table[table["step"] == name].groupby("found")["marks"].sum()
            marks, wrong = taken_for.sum(), taken_for.drop(name, errors="ignore")
            mistake = (wrong.idxmax(), wrong.max() / marks) if len(wrong) else (None, 0.0)
            share, error = taken_for.get(name, 0) / (marks or np.nan), errors[errors.index == name]
            steps.append((name, round(marks), share, *mistake, error.median()))
        columns = ["step", "marks", "named_right", "taken_for", "taken_for_share", "boundary_error"]
        videos = table.groupby("video", sort=False)[["right", "marks"]].sum()
        chance = table.groupby("step")["marks"].sum().max() / table["marks"].sum()
        right, marked = videos.to_numpy().T
        return Verdict(
            *_estimate(right, marked, self.learned, chance),
            self.guess,
            pd.DataFrame(steps, columns=columns),
            float(errors.median()) if len(errors) else None,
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


def signs(evidence: Evidence, habits: Habits, steps: Sequence[Interval]) -> Floats:
    """(steps, 4) for each step: a constant, and what speaks for its name and for its boundaries.

    Those are the log-odds of its mean chance; that chance just outside it, on the worse side; and
    how unusual its length is.
    """
    rows = []
    for label, first, end in steps:
        chances, reach = evidence.chances[:, label], max((end - first) // 2, 1)
        inside = logit(chances[first:end].mean().clip(0.01, 0.99))
        beside = max(chances[max(first - reach, 0) : first].sum(), chances[end : end + reach].sum())
        length = np.log((end - first) / evidence.length) - habits.log_lengths[label]
        rows.append((1, inside, beside / reach, min(abs(length) / habits.log_spreads[label], 3)))
    return np.array(rows, float)


def calibrate(rows: Floats, right: Bools) -> Floats:
    """The usual coefficients, with the level that fits `right`, by bounded Newton."""
    shift = 0.0
    for _ in range(100):
        gradient = (right - expit(rows @ USUAL + shift)).sum() - FIRMNESS * shift
        shift += gradient / (len(rows) / 4 + FIRMNESS)
    return np.asarray(USUAL + shift * np.eye(len(USUAL))[0])
