"""What to expect of a model, and what to do next, in the same words wherever they are shown.

`trials` arrives at the figures. `benchmarks.advice` measures how often the advice is right.
"""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from html import escape
from math import isnan
from typing import TYPE_CHECKING, Any

from supfl_core.base.annotations import IDLE
from supfl_core.base.notes import listed
from supfl_core.base.text import counted, html_table

if TYPE_CHECKING:
    import pandas as pd

ENOUGH = 0.8  # The lower end of the trials' own range from which marking may stop.
BETTER = 0.03  # The least lead over the guess that counts as one.
WEAKER = 0.15  # Than the model as a whole, for a step to be named.
PRIOR_MARKS = 3  # A step's record is drawn towards the whole model's, as by this many marks.
IDLE_QUESTION = "Are there pauses between the steps that belong to none of them?"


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
