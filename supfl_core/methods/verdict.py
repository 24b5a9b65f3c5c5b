"""What to expect of a model, by trying it on recordings that were held out of its training.

`Verdict` says it, in the same words wherever it is shown, and `Validation` measures it from each
`HeldOut` recording. `benchmarks.advice` measures how often the advice is right.

A mark falls anywhere in its step. So the share of held-out marks that lie in a found step of their
name estimates the share of a step's time that gets its name, and needs no boundaries.

The signs of a right step and their weights are the same for all tasks. A model's held-out marks
set only the level of its confidence, so a few of them can never turn the ranking round.
"""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from html import escape
from math import isnan
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
from scipy.special import expit, logit

from supfl_core.base.annotations import IDLE
from supfl_core.base.arrays import Bools, Floats
from supfl_core.base.notes import listed
from supfl_core.base.text import counted, html_table
from supfl_core.base.video import Video
from supfl_core.learning.validation import person_of
from supfl_core.methods.decoding import Evidence, Habits
from supfl_core.selection.labelled import Interval

if TYPE_CHECKING:
    import pandas as pd

ENOUGH = 0.8  # The lower end of the trials' own range from which marking may stop.
BETTER = 0.03  # The least lead over the guess that counts as one.
WEAKER = 0.15  # Than the model as a whole, for a step to be named.
PRIOR_MARKS = 3  # A step's record is drawn towards the whole model's, as by this many marks.
IDLE_QUESTION = "Are there pauses between the steps that belong to none of them?"

# Measured on training recordings of the five-marked benchmark. The model has more recordings than a
# fold, and its odds of a right name rise with this power of their number. And new people differ.
LEARNING = 1.6
BETWEEN_PEOPLE = 0.04
_RANGE = 1.28  # Standard deviations on each side that hold 80%.
# The signs' weights, by logistic regression, on training recordings of the five-marked benchmark.
USUAL = np.array([1.8, 1.1, -2.6, -0.6])
FIRMNESS = 2.0  # How firmly the level is drawn towards the usual: a few videos hold few mistakes.
SUREST = 0.99


@dataclass(frozen=True, eq=False)
class Verdict:
    """What to expect of a model in new recordings. Shares are fractions. Print it to read it.

    Attributes:
        named_right: The expected share of a step's time that gets its name, averaged over steps.
        low: The lower end of its 80% range.
        high: The upper end.
        guess: The same share for a guess that needs no model: a marked recording's steps,
            stretched to the new one's length.
        steps: A row for each step: `step`, its held-out `marks`, its `named_right`, what it is most
            often `taken_for` (None if it never is), that mistake's `taken_for_share`, and its
            `boundary_error` in seconds (NaN where no boundaries were marked).
        boundary_error: The median of that error over all steps, or None.
        recordings: Each held-out recording's `named_right`, by its name.
        people: How many people were held out, each from all training. 0 if recordings were.
        idle_unclear: Whether the marks could not tell if there are pauses between the steps.
    """

    named_right: float
    low: float
    high: float
    guess: float
    steps: pd.DataFrame = field(repr=False)
    boundary_error: float | None
    recordings: Mapping[str, float] = field(repr=False)
    people: int
    idle_unclear: bool

    @property
    def beats_guess(self) -> bool:
        """Whether the model names more right than the guess does."""
        return self._held_out >= self.guess + BETTER

    @property
    def _held_out(self) -> float:
        """The share as the trials measured it. Advice from the estimate is true less often."""
        marks = self.steps["marks"]
        return min(float((self.steps["named_right"] * marks).sum() / marks.sum()), self.named_right)

    @property
    def enough(self) -> bool:
        """Whether the model is good enough to stop marking, and review its steps instead."""
        return self.beats_guess and self._held_out - (self.named_right - self.low) >= ENOUGH

    @property
    def weak_step(self) -> str | None:
        """The step with the worst record, if that is clearly worse than the others'."""
        marks = self.steps["marks"]
        behind = (self._held_out - self.steps["named_right"]) * marks / (marks + PRIOR_MARKS)
        return str(self.steps["step"][behind.idxmax()]) if behind.max() >= WEAKER else None

    @property
    def headline(self) -> str:
        """The figure, in a sentence."""
        return (
            f"It will name about {self.named_right:.0%} of a step's time right in new recordings."
        )

    @property
    def warning(self) -> str:
        """What must be said loudly, or ""."""
        return "" if self.beats_guess else "This model is no better than a guess."

    @property
    def reasons(self) -> list[str]:
        """The range, the guess, the boundaries, and what was held out, in sentences."""
        lines = [
            f"Likely between {self.low:.0%} and {self.high:.0%}. A guess that needs no model gets "
            f"{self.guess:.0%}: one marked recording's steps, stretched to fit."
        ]
        if self.beats_guess and self.low <= self.guess:
            lines.append("So the model may be no better than the guess.")
        if len(self.recordings) == 2:
            lines.append("With only two recordings to try it on, this figure is rough.")
        if round(self._held_out, 2) < round(self.named_right, 2):
            lines.append(
                f"The trials, and the figures by step, come to {self._held_out:.0%}. The model "
                "itself has learned from more recordings than each trial."
            )
        if self.boundary_error is not None:
            off = _seconds(self.boundary_error)
            lines.append(f"Where it finds a step, the start and end are typically off by {off}.")
        tried = f"Tried on {counted(len(self.recordings), 'marked recording')}"
        tried += f" ({listed(sorted(self.recordings))}), each by a model that had"
        if self.people:
            return [*lines, f"{tried} seen nothing of that person."]
        hint = "To hold out whole people, give recordings.csv a column called person."
        return [*lines, f"{tried} not seen it. {hint}"]

    def advice(self, to_mark: str | None = "") -> list[str]:
        """Say what to do next.

        Args:
            to_mark: The recording to mark next, as `next_to_mark` names it. None if none is left.

        Returns:
            Sentences: whether to mark more or to stop, and then any step to look at.
        """
        if self.enough:
            lines = ["You can stop marking. Review the doubtful moments instead."]
        elif to_mark is None:
            lines = ["No recording is left to mark. To do better, it needs more of them."]
        else:
            lines = [f"Mark another recording{f': {to_mark}' if to_mark else ''}."]
        if name := self.weak_step:
            step = self.steps.set_index("step").loc[name]
            lines.append(
                f"Look at “{name}”: it is named right {step['named_right']:.0%} of the time, and "
                f"most often taken for {_mistake(step['taken_for'], '“{}”')}. Check that its "
                "marks all mean the same thing."
            )
        return lines

    def table(self) -> tuple[list[str], list[list[str]]]:
        """Put `steps` into words.

        Returns:
            The header, and a row for each step.
        """
        header = ["Step", "Named right", "Marks", "Taken for", "Off by"]
        rows = [
            [
                step.step,
                "not tried" if isnan(step.named_right) else f"{step.named_right:.0%}",
                str(step.marks),
                f"{step.taken_for_share:.0%} {_mistake(step.taken_for)}"
                if step.taken_for_share >= 0.005
                else "",
                "" if isnan(step.boundary_error) else _seconds(step.boundary_error),
            ]
            for step in self.steps.itertuples()
        ]
        width = len(header) - (self.boundary_error is None)
        return header[:width], [row[:width] for row in rows]

    def as_dict(self) -> dict[str, Any]:
        """Give the verdict as JSON values.

        Returns:
            The attributes, with a dict for each of the `steps`, and `beats_guess`, `enough` and
            `weak_step`.
        """
        steps = json.loads(self.steps.to_json(orient="records"))
        judged = {name: getattr(self, name) for name in ("beats_guess", "enough", "weak_step")}
        return vars(self) | {"steps": steps, "recordings": dict(self.recordings)} | judged

    def text(self, to_mark: str | None = "") -> str:
        """Put the whole verdict into plain text.

        Args:
            to_mark: As for `advice`.

        Returns:
            The figures, the table of steps, and the advice.
        """
        header, rows = self.table()
        widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
        table = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in (header, *rows)]
        top = filter(None, [self.warning.upper(), self.headline, *self.reasons])
        return "\n".join([*top, "", *table, "", *self.advice(to_mark), *self._question()])

    def __str__(self) -> str:
        return self.text()

    def _repr_html_(self) -> str:
        warning = self.warning and f'<p style="color: #d03030"><b>{self.warning}</b></p>'
        lines = "".join(f"<p>{escape(line)}</p>" for line in (*self.advice(), *self._question()))
        return warning + html_table(self.headline, *self.table(), self.reasons) + lines

    def _question(self) -> list[str]:
        answer = "The marks cannot tell. Put idle = true or false in task.toml, and train again."
        return [f"{IDLE_QUESTION} {answer}"] * self.idle_unclear


def _mistake(name: str, form: str = "{}") -> str:
    return "idle time" if name == IDLE else form.format(name)


def _seconds(seconds: float) -> str:
    return f"{seconds:.{2 if seconds < 1 else 1}f} s"


class HeldOut(NamedTuple):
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
    def of(cls, trials: Sequence[HeldOut], idle_unclear: bool) -> Self:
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
