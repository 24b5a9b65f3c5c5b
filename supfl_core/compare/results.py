"""What a run found, read off its stored cells. A run that is still going can be read too."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import asdict, astuple, dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from supfl_core.base.errors import InputError
from supfl_core.base.text import ResultTable, counted, html_table
from supfl_core.compare.estimates import Estimate, Row, choose, estimates
from supfl_core.compare.store import Cell, Outcome, RunRecord
from supfl_core.compare.studies import LADDER, REFERENCE
from supfl_core.compare.tables import (
    MEANINGS,
    all_scores,
    by_group,
    lead_table,
    signed,
    to_latex,
    to_markdown,
)
from supfl_core.scores.picks import mean_scores
from supfl_core.scores.segmentation import ALL_SCORE_TITLES, UNMATCHED, Tally, step_tables
from supfl_core.system.escaping import csv_text
from supfl_core.system.outputs import write_output

if TYPE_CHECKING:
    import pandas as pd

_FIGURES = ("mean", "spread", "difference", "low", "high", "validation")
_COUNTS = ("videos", "trials", "planned")
_COLUMNS = ("task", "method", "score", *_FIGURES, *_COUNTS, "credit", "supervision", "group")


@dataclass(frozen=True, eq=False, repr=False)
class Results:
    """What one study found: a row of scores per task and method.

    Scores are fractions, on test videos. Start with `row` for one method, `frame` for all as a
    DataFrame, or `export` for a table. `Experiment` has an example.

    Attributes:
        record: How the study was made: its design, folds, planned fits ("cells") and versions.
        outcomes: What each finished or failed fit gave, by its cell's key.
        path: The file that holds `record`, which `load` opens.
    """

    record: RunRecord
    outcomes: Mapping[str, Outcome]
    path: Path

    @classmethod
    def load(cls, path: str | Path) -> Results:
        """Open a stored run, without its data and without computing anything.

        Args:
            path: The run's `path`: a JSON file in the workspace's runs folder.

        Returns:
            The results so far. A fit whose file is missing or damaged counts as pending.

        Raises:
            FormatError: The file is missing, damaged, or from a newer version.
        """
        path = Path(path).expanduser()
        record = RunRecord.read(path)
        return cls(record, record.outcomes(path.parent), path)

    @cached_property
    def rows(self) -> tuple[Row, ...]:
        """A row per task and method, for those with at least one finished trial."""
        return self._rows_of((task, None) for task in self.record.credits)

    @cached_property
    def groups(self) -> tuple[Row, ...]:
        """With `hold_out`, a row per task, held-out `group` and method."""
        folds = self.record.folds if self.record.design.hold_out else ()
        return self._rows_of((fold.task, fold.name) for fold in folds)

    @cached_property
    def averages(self) -> tuple[Row, ...]:
        """With several tasks, a row for each method that is complete on all of them."""
        rows = self._rows_of([(None, None)]) if len(self.record.credits) > 1 else ()
        return tuple(row for row in rows if row.complete and row.scores)

    @property
    def overall_rows(self) -> tuple[Row, ...]:
        """The only task's rows, or else the averages."""
        return self.rows if len(self.record.credits) == 1 else self.averages

    @property
    def study(self) -> str:
        """The kind of study: "benchmark", "ceiling", "ablation", "curves" or "sweep"."""
        return self.record.study

    @property
    def methods(self) -> list[str]:
        """The names of the rows, in the order of the tables."""
        return list(dict.fromkeys(cell.variant for cell in self.record.cells))

    @property
    def scores(self) -> list[str]:
        """The scores that some row has, such as "f1_50" and "f1"."""
        return [name for name in MEANINGS if any(name in row.scores for row in self.rows)]

    def main_score(self, score: str | None = None) -> str:
        """Choose the score that a table or a figure shows.

        Args:
            score: The one that is asked for, if any.

        Returns:
            `score`. By default "f1_50" for a benchmark with true steps, and else "f1" or "mark_f1",
            since the other studies are about the paper's method.

        Raises:
            InputError: Some fit has finished, and none has this score.
        """
        if score is not None and score not in (self.scores or MEANINGS):
            raise InputError(f"These results have {', '.join(self.scores)}, but not {score!r}.")
        usual = (name for name in self.scores if name != "f1_50" or self.study == "benchmark")
        return score or next(usual, "f1")

    @property
    def failures(self) -> list[tuple[Cell, str]]:
        """The cells that raised an error, with its message. The next run tries them again."""
        stored = [(cell, self.outcomes.get(cell.key)) for cell in self.record.cells]
        return [(cell, outcome.error) for cell, outcome in stored if outcome and outcome.error]

    @property
    def pending(self) -> int:
        """The number of cells that have neither finished nor failed."""
        return len({cell.key for cell in self.record.cells} - self.outcomes.keys())

    def row(self, method: str, task: str | None = None) -> Row:
        """One method's scores.

        Args:
            method: One of `methods`.
            task: A task's name. By default the only task, or the average over all.

        Returns:
            The row. Its `scores` hold an `Estimate` by name, such as "f1" or "f1_50": the
            `mean`, its `spread`, and its `difference` from `ufl` with a 95% interval from `low` to
            `high`.

        Raises:
            InputError: There is no such row, or it has no finished trial.
        """
        for row in self.rows if task else self.overall_rows:
            if row.method == method and task in (None, row.task):
                return row
        raise InputError(f"There is no finished row for {method!r} on {task or 'every task'}.")

    def versus(self, method: str, other: str, task: str | None = None) -> Mapping[str, Estimate]:
        """A method's scores, with their differences from `other` instead of from `ufl`.

        Args:
            method: One of `methods`.
            other: The one to compare it with.
            task: A task's name. By default the average over all.

        Returns:
            An `Estimate` by score. Its `difference` is `method`'s score less `other`'s on the same
            videos, as a fraction, with a 95% interval from `low` to `high`.

        Raises:
            InputError: One of the two has no finished trial on a task.
        """
        tasks = [task] if task else list(self.record.credits)
        ours, theirs = (
            [trial for task in tasks for trial in self.row(name, task).trials]
            for name in (method, other)
        )
        return estimates(ours, theirs)

    def by_step(self, method: str, task: str | None = None) -> pd.DataFrame:
        """One method's scores for each step, with no k given, summed over its splits and seeds.

        Args:
            method: One of `methods`.
            task: A task's name. By default the first task.

        Returns:
            A row for each step, as in the `by_step` of `score_steps`.

        Raises:
            InputError: There is no such row, or it has no counts by step.
        """
        return step_tables(self._tallies(method, task))[0]

    def confusion(self, method: str, task: str | None = None) -> pd.DataFrame:
        """What one method took each step for, with no k given, summed over its splits and seeds.

        Args:
            method: One of `methods`.
            task: A task's name. By default the first task.

        Returns:
            The seconds of each true step (rows) that got each name (columns).
            `sf.plots.confusion_matrix` draws them.

        Raises:
            InputError: There is no such row, or it has no counts by step.
        """
        return step_tables(self._tallies(method, task))[1]

    def tested(self, task: str | None = None) -> list[str]:
        """List the videos that have been scored.

        Args:
            task: A task's name. By default the first task.

        Returns:
            Their names, sorted.
        """
        task = task or next(iter(self.record.credits))
        trials = [trial for row in self.rows if row.task == task for trial in row.trials]
        return sorted({video for trial in trials for video in trial.outcome.test})

    def frame(self) -> pd.DataFrame:
        """A line per task, method and score, and then per group. This is what the CSV holds."""
        import pandas as pd

        return pd.DataFrame(self._lines(), columns=_COLUMNS).astype(dict.fromkeys(_FIGURES, float))

    def gains(self) -> pd.DataFrame:
        """For `curves`: the test score less `ufl`'s, a line per task, trial, epoch and score."""
        import pandas as pd

        baselines = {
            (row.task, trial.cell.fold): mean_scores(trial.outcome.test.values())
            for row in self.rows
            if row.method == REFERENCE
            for trial in row.trials
        }
        lines = [
            (row.task, trial.cell.fold, trial.cell.seed, point["epoch"], score, point[score] - base)
            for row in self.rows
            for trial in row.trials
            for point in trial.outcome.curve
            for score, base in baselines.get((row.task, trial.cell.fold), {}).items()
        ]
        return pd.DataFrame(lines, columns=["task", "split", "seed", "epoch", "score", "gain"])

    def tables(self, score: str | None = None) -> list[ResultTable]:
        """Lay the results out for people, in percent.

        Args:
            score: The one to lead with, such as "f1". By default `main_score()`.

        Returns:
            First that score by method, with its difference from `ufl` and each method's
            supervision. With `hold_out`, then the same by group. Last, all scores by method.

        Raises:
            InputError: The results lack this score.
        """
        record, overall, score = self.record, self.overall_rows, self.main_score(score)
        unfinished = [f"Unfinished: {counted(self.pending, 'fit')} to go."] if self.pending else []
        lead = lead_table(record, self.rows, overall, score, unfinished + failure_lines(self))
        groups = [by_group(record, self.groups, self.methods, score)] if self.groups else []
        return [lead, *groups, all_scores(record, overall)]

    def render(self, suffix: str, score: str | None = None) -> str:
        """Give what `export` would write.

        Args:
            suffix: ".csv" for the lines of `frame`, in fractions, or ".md" or ".tex" for the
                `tables`, in percent.
            score: The one that the tables lead with.

        Returns:
            The file's text.

        Raises:
            InputError: The suffix is none of those, or the results lack this score.
        """
        if suffix.lower() == ".csv":
            return csv_text([_COLUMNS, *self._lines()])
        if not (write := {".md": to_markdown, ".tex": to_latex}.get(suffix.lower())):
            raise InputError(f"Tables are written as .csv, .md, .tex, not as {suffix!r}.")
        return "\n".join(map(write, self.tables(score)))

    def export(self, path: str | Path, score: str | None = None, *, force: bool = False) -> Path:
        """Write the tables as CSV, Markdown or LaTeX, by the file's extension.

        Args:
            path: A file that ends in ".csv", ".md" or ".tex".
            score: The one that the tables lead with.
            force: Replace any file. Without it only an unchanged output of SupFL's is replaced.

        Returns:
            The file written.

        Raises:
            InputError: It ends otherwise, or there is a file that may not be replaced.
            StorageError: It could not be written.
        """
        path = Path(path).expanduser()
        return write_output(path, self.render(path.suffix, score), force=force)

    def as_json(self) -> dict[str, Any]:
        """What `supfl benchmark --json` prints. A score that a row does not have is null."""
        return {
            "study": self.study,
            "rows": [_row_as_json(row) for row in self.rows],
            "averages": [_row_as_json(row) for row in self.averages],
            "groups": [_row_as_json(row) | {"group": row.group} for row in self.groups],
            "failures": failure_lines(self),
            "pending": self.pending,
            "credits": dict(self.record.credits),
            "run": str(self.path),
        }

    def _tallies(self, method: str, task: str | None) -> list[Tally]:
        def pooled(entry: object) -> object:
            """One fold's "Step 3" is not another's, so all that got no true name count as one."""
            return UNMATCHED if str(entry).endswith(UNMATCHED) else entry

        if tallies := self.row(method, task or next(iter(self.record.credits))).tallies:
            return [
                {kind: [list(map(pooled, line)) for line in own] for kind, own in tally.items()}
                for tally in tallies
            ]
        raise InputError(
            f"{method} has no scores by step here. They need true steps, a method that works with "
            "no k given, and a run of SupFL 0.2 or later."
        )

    def _rows_of(self, places: Iterable[tuple[str | None, str | None]]) -> tuple[Row, ...]:
        """Each method's row in each place, which is a task and a fold. None stands for all."""
        rows = []
        for task, fold in places:
            cells = [c for c in self.record.cells if task in (None, c.task)]
            cells = [c for c in cells if fold in (None, c.fold)]
            planned = {
                name: choose((cell for cell in cells if cell.variant == name), self.outcomes)
                for name in self.methods
            }
            done = {name: tuple(filter(None, trials)) for name, trials in planned.items()}
            where, group = "Average" if task is None else task, (fold or "").partition(" ")[2]
            for name, trials in done.items():
                scores = estimates(trials, () if name == REFERENCE else done[REFERENCE])
                rows.append(Row(where, name, scores, trials, len(planned[name]), group))
        return tuple(row for row in rows if row.trials)

    def _lines(self) -> list[list[object]]:
        credits, lines = self.record.credits, []
        every_credit = " ".join(dict.fromkeys(filter(None, credits.values())))
        for row in self.rows + self.averages + self.groups:
            counts = row.n_videos, len(row.trials), row.planned
            about = credits.get(row.task, every_credit), row.supervision, row.group
            for score, estimate in row.scores.items():
                figures = *astuple(estimate), row.validation.get(score)
                lines.append([row.task, row.method, score, *figures, *counts, *about])
        return lines

    def __repr__(self) -> str:
        return f"<Results of a {self.study}: {len(self.rows)} rows, {self.pending} pending>"

    def _repr_html_(self) -> str:
        return "".join(html_table(t.title, t.header, t.rows, t.notes) for t in self.tables())


def failure_lines(results: Results) -> list[str]:
    lines = (f"{cell.variant} failed on {cell.task}: {error}" for cell, error in results.failures)
    return list(dict.fromkeys(lines))


def _row_as_json(row: Row) -> dict[str, Any]:
    means = dict.fromkeys(ALL_SCORE_TITLES) | {name: own.mean for name, own in row.scores.items()}
    return {
        "task": row.task,
        "method": row.method,
        "supervision": row.supervision,
        **means,
        "estimates": {name: asdict(estimate) for name, estimate in row.scores.items()},
        "videos": row.n_videos,
        "complete": row.complete,
        "trials": [
            {
                "task": trial.cell.task,
                "split": trial.cell.fold,
                "seed": trial.cell.seed,
                "changes": dict(trial.cell.changes),
                "curve": list(trial.outcome.curve),
            }
            for trial in row.trials
        ],
    }


# What a study shows, in a sentence or two. Each claim is read off the results.


def finding(results: Results, score: str) -> str:
    """What the complete rows show by this score. Empty where there is nothing to say yet."""
    if results.study == "sweep":
        return ""
    say = {"curves": _of_training, "ceiling": _of_the_ceiling}.get(results.study, _of_the_best)
    text = say(results, score)
    return f"On average over the tasks: {text}" if text and results.averages else text


def _means(results: Results, score: str) -> dict[str, float]:
    rows = results.overall_rows
    return {r.method: r.scores[score].mean for r in rows if r.complete and score in r.scores}


def _of_the_best(results: Results, score: str) -> str:
    """A lead is clear if the 95% interval of the difference from every other row is above zero."""
    means = _means(results, score)
    if len(means) < 2:
        return ""
    best, *rivals = sorted(means, key=lambda method: -means[method])
    highest = f"the highest {ALL_SCORE_TITLES[score]}, {100 * means[best]:.1f}%."
    # A lead that would be printed as 0.0 is none.
    if level := [rival for rival in rivals if means[best] - means[rival] < 0.0005]:
        return f"{', '.join([best, *level[:-1]])} and {level[-1]} tie for {highest}"
    lows = {rival: results.versus(best, rival)[score].low for rival in rivals}
    unbeaten = [rival for rival, low in lows.items() if low is None or low <= 0]
    if not unbeaten:
        trust = "a clear lead"
    elif lows[unbeaten[0]] is None:
        trust = "but too few videos were tested to tell that from chance"
    else:
        which = "that" if unbeaten[0] == rivals[0] else f"its lead over {unbeaten[0]}"
        trust = f"but on these videos {which} could be chance"
    lead = 100 * (means[best] - means[rivals[0]])
    return (
        f"{best} has {highest} That is {lead:.1f} points above the runner-up, {rivals[0]}, {trust}."
    )


def _of_training(results: Results, score: str) -> str:
    """Training is judged against epoch 0, since a method may be far from `ufl` before any."""
    gains = results.gains().query("score == @score")
    if gains.empty:
        return ""
    trials = gains.groupby(["task", "split", "seed"]).gain
    start, change = trials.first(), trials.last() - trials.first()
    mean_start, mean_change = (own.groupby("task").mean().mean() for own in (start, change))
    span = f" ({signed(change.min())} to {signed(change.max())} over the splits and seeds)"
    return (
        f"At epoch 0, before any training, {results.methods[-1]} is {signed(mean_start)} points of "
        f"{ALL_SCORE_TITLES[score]} from {REFERENCE}. By the last epoch, training has changed that "
        f"by {signed(mean_change)}{span if len(change) > 1 else ''}."
    )


def _of_the_ceiling(results: Results, score: str) -> str:
    means = _means(results, score)
    if means.keys() != LADDER.keys():
        return ""
    gains = [
        f"{signed(means[method] - means[REFERENCE])} from {what}"
        for method, what in LADDER.items()
        if method != REFERENCE
    ]
    algorithm, ceiling = (results.row(name).scores[score].low for name in ("supfl-linear", "lda"))
    if algorithm is None or ceiling is None:
        lesson = "Too few videos were tested to tell these from chance."
    elif algorithm > 0:
        lesson = "Here Algorithm 1 gains clearly."
    elif ceiling > 0:
        lesson = "A map has something to give here, but Algorithm 1 shows no clear gain."
    else:
        lesson = "Algorithm 1 shows no clear gain here, and nor does a map that knows every label."
    return f"{lesson} Over the raw features, {ALL_SCORE_TITLES[score]} moves by {', '.join(gains)}."
