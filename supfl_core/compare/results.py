"""What a run found, read off its stored cells. A run that is still going can be read too.

`Results` comes first, and then how it is laid out: in percent for people, and in one long table of
fractions for programs.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from supfl_core.base.arrays import Ints
from supfl_core.base.errors import InputError
from supfl_core.base.text import counted, html_table
from supfl_core.compare.cells import Cell, Outcome
from supfl_core.compare.estimates import (
    AVERAGE,
    FEWEST_VIDEOS,
    Estimate,
    Row,
    average_row,
    choose,
    task_row,
)
from supfl_core.compare.store import RunRecord, read_outcomes
from supfl_core.compare.studies import LADDER, REFERENCE, STUDIES
from supfl_core.export.tables import ResultTable, writer_for
from supfl_core.methods.registry import METHODS
from supfl_core.scores.picks import SCORE_TITLES, mean_scores
from supfl_core.scores.segmentation import (
    ALL_SCORE_TITLES,
    STEP_SCORE_TITLES,
    UNMATCHED,
    Tally,
    step_tables,
)
from supfl_core.system.outputs import write_output

if TYPE_CHECKING:
    import pandas as pd


_MISSING = "–"
_LONG_HEADER = (
    "task", "method", "score", "mean", "spread", "difference", "low", "high", "validation",
    "videos", "trials", "planned", "credit", "supervision", "group",
)  # fmt: skip
_OWN_COUNT = "Each method chooses the number of steps."
_GIVEN_K = "Each method is given k, the number of picks."
MEANINGS = {
    "f1_50": "F1@50, the field's score, counts a step as found if it has the right name and "
    f"overlaps the true one by half. Extra steps cost as much as missed ones. {_OWN_COUNT}",
    "f1": "F1, the paper's score, asks whether each segment shows the same step as its pick, and "
    f"whether each step has a pick. Names and order do not count. {_GIVEN_K}",
    "overlap_f1": "Overlap F1 counts a step as found if one unbroken stretch overlaps it by more "
    f"than half, under any name, so clusters that are scattered in time lose. {_GIVEN_K}",
    "mark_f1": "Mark F1 matches picks to marks one to one in time. It serves where there are no "
    f"true steps, and says nothing of boundaries. {_GIVEN_K}",
    "accuracy": f"Accuracy is the share of frames that are named right, or rightly idle."
    f" {_OWN_COUNT}",
    "edit": f"Edit scores the order of the steps' names, and not their times. {_OWN_COUNT}",
    "f1_10": f"F1@10 is F1@50 with an overlap of a tenth. {_OWN_COUNT}",
    "f1_25": f"F1@25 is F1@50 with an overlap of a quarter. {_OWN_COUNT}",
    "precision": f"Precision is the share of segments that show their pick's step. {_GIVEN_K}",
    "recall": f"Recall is the share of the steps that have a pick. {_GIVEN_K}",
}
"""What each score measures. They measure different things, and so rank the methods differently."""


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
        return cls(record, read_outcomes(path.parent, record), path)

    @cached_property
    def rows(self) -> tuple[Row, ...]:
        """A row per task and method, for those with at least one finished trial."""
        return self._rows_of(self.record.cells)

    @cached_property
    def groups(self) -> tuple[Row, ...]:
        """With `hold_out`, a row per task, held-out `group` and method."""
        rows = []
        for fold in self.record.folds if self.record.design.hold_out else ():
            own = [c for c in self.record.cells if (c.task, c.fold) == (fold.task, fold.name)]
            rows += [replace(row, group=fold.name.partition(" ")[2]) for row in self._rows_of(own)]
        return tuple(rows)

    @cached_property
    def averages(self) -> tuple[Row, ...]:
        """With several tasks, a row for each method that is complete on all of them."""
        tasks = list(self.record.credits)
        complete = {(row.task, row.method): row for row in self.rows if row.complete}
        averages = []
        for method in self.methods if len(tasks) > 1 else ():
            if all((task, method) in complete for task in tasks):
                rows = [complete[task, method] for task in tasks]
                averages.append(average_row(rows, [complete.get((t, REFERENCE)) for t in tasks]))
        return tuple(row for row in averages if row.scores)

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
        """The F-scores at a given k that some row has, the main one first."""
        present = {score for row in self.rows for score in row.scores}
        return [score for score in SCORE_TITLES if score in present and score.endswith("f1")]

    @property
    def step_scores(self) -> list[str]:
        """The field's scores, such as "f1_50". They need true steps."""
        return [score for score in STEP_SCORE_TITLES if any(score in r.scores for r in self.rows)]

    def main_score(self, score: str | None = None) -> str:
        """Choose the score that a table or a figure shows.

        Args:
            score: The one that is asked for, if any.

        Returns:
            `score`. By default "f1_50" for a benchmark with true steps, and else the first of
            `scores`, since the other studies are about the paper's method.

        Raises:
            InputError: Some fit has finished, and none has this score.
        """
        present = [name for name in MEANINGS if any(name in row.scores for row in self.rows)]
        if score is not None and score not in (present or MEANINGS):
            raise InputError(f"These results have {', '.join(present)}, but not {score!r}.")
        first = ["f1_50"] if self.study == "benchmark" and "f1_50" in present else self.scores
        return score or next(iter(first), "f1")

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
        rows, others = ([self.row(name, task) for task in tasks] for name in (method, other))
        return average_row(rows, others).scores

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

    def assignments(self, video: str, task: str | None = None) -> dict[str, Ints]:
        """Each method's assignment for a test video, from the first trial that tested it.

        Args:
            video: The video's name, from `tested`.
            task: Its task's name. By default the first task.

        Returns:
            By method, (n,) the index of each segment's representative.

        Raises:
            InputError: No finished trial has tested this video.
        """
        task = task or next(iter(self.record.credits))
        found: dict[str, Ints] = {}
        for row in self.rows:
            for trial in row.trials if row.task == task else ():
                if video in trial.outcome.test:
                    found.setdefault(row.method, trial.outcome.assignment(video))
        if not found:
            raise InputError(f"No finished trial on {task!r} has {video!r} as a test video.")
        return found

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
        return _as_frame(_long_table(self, self.rows + self.averages + self.groups))

    def overall(self) -> pd.DataFrame:
        """The lines of `frame` that sum the run up: the only task's, or else the averages."""
        return _as_frame(_long_table(self, self.overall_rows))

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
        score = self.main_score(score)
        by_group = [_by_group(self, score)] if self.groups else []
        return [_lead_table(self, score), *by_group, _all_scores(self)]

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
            chosen = [_long_table(self, self.rows + self.averages + self.groups)]
        else:
            chosen = self.tables(score)
        return "\n".join(map(writer_for(suffix), chosen))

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

    def _rows_of(self, cells: Iterable[Cell]) -> tuple[Row, ...]:
        by_task: dict[str, dict[str, list[Cell]]] = defaultdict(lambda: defaultdict(list))
        for cell in cells:
            by_task[cell.task][cell.variant].append(cell)
        rows = []
        for task, variants in by_task.items():
            trials = {name: choose(own, self.outcomes) for name, own in variants.items()}
            reference = task_row(task, REFERENCE, trials[REFERENCE], None)
            rows += [task_row(task, name, trials[name], reference) for name in variants]
        return tuple(row for row in rows if row.trials)

    def __repr__(self) -> str:
        return f"<Results of a {self.study}: {len(self.rows)} rows, {self.pending} pending>"

    def _repr_html_(self) -> str:
        return "".join(html_table(t.title, t.header, t.rows, t.notes) for t in self.tables())


def _as_frame(table: ResultTable) -> pd.DataFrame:
    import pandas as pd

    figures = dict.fromkeys(("mean", "spread", "difference", "low", "high", "validation"), float)
    return pd.DataFrame(table.rows, columns=list(table.header)).astype(figures)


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


def _lead_table(results: Results, score: str) -> ResultTable:
    """Tables 1 to 3 of the paper: a line per method, and a column per task."""
    tasks, name = list(results.record.credits), ALL_SCORE_TITLES[score]
    overall = {row.method: row for row in results.overall_rows if score in row.scores}
    columns = {name: overall}
    if len(tasks) > 1:
        columns = {task: {r.method: r for r in results.rows if r.task == task} for task in tasks}
        columns[f"{AVERAGE} {name}"] = overall
    methods = list(dict.fromkeys(row.method for row in results.rows))
    if results.study == "benchmark":
        methods.sort(key=lambda one: -overall[one].scores[score].mean if one in overall else 1)
    lines = []
    for method in methods:
        title = f"{method}: {LADDER[method]}" if results.study == "ceiling" else method
        means = [_entry(column.get(method), score, mean_text) for column in columns.values()]
        gain = _entry(overall.get(method), score, difference_text)
        had = dict.fromkeys(row.supervision for row in results.rows if row.method == method)
        lines.append([title, *means, gain, "; ".join(had)])
    of_losses = results.study not in ("benchmark", "ceiling")
    studied = f" in {results.record.cells[-1].method}," if of_losses else ""
    where = tasks[0] if len(tasks) == 1 else counted(len(tasks), "task")
    header = ["Method", *columns, f"Less {REFERENCE}'s", "Supervision"]
    title = f"{STUDIES[results.study]}{studied} on {where}"
    return ResultTable(title, header, lines, _notes(results, score))


def _by_group(results: Results, score: str) -> ResultTable:
    groups: dict[str, dict[str, Row]] = defaultdict(dict)
    for row in results.groups:
        several = len(results.record.credits) > 1
        groups[f"{row.task}: {row.group}" if several else row.group][row.method] = row
    lines = [
        [group, str(max(row.n_videos for row in rows.values()))]
        + [_entry(rows.get(method), score, mean_text) for method in results.methods]
        for group, rows in groups.items()
    ]
    title = f"{ALL_SCORE_TITLES[score]} by the {results.record.design.hold_out} that was held out"
    return ResultTable(title, ["Group", "Videos", *results.methods], lines)


def _all_scores(results: Results) -> ResultTable:
    rows = results.overall_rows
    scores = [score for score in ALL_SCORE_TITLES if any(score in row.scores for row in rows)]
    lines = [[row.method, *(_entry(row, score, mean_text) for score in scores)] for row in rows]
    title = (
        "All scores" if len(results.record.credits) == 1 else "All scores, averaged over the tasks"
    )
    return ResultTable(title, ["Method", *(ALL_SCORE_TITLES[score] for score in scores)], lines)


def _long_table(results: Results, rows: Sequence[Row]) -> ResultTable:
    credits = results.record.credits
    every_credit = " ".join(dict.fromkeys(filter(None, credits.values())))
    lines = []
    for row in rows:
        counts = (row.n_videos, len(row.trials), row.planned)
        for score, found in row.scores.items():
            figures = (found.mean, found.spread, found.difference, found.low, found.high)
            rest = (row.validation.get(score), *counts, credits.get(row.task, every_credit))
            lines.append([row.task, row.method, score, *figures, *rest, row.supervision, row.group])
    return ResultTable(STUDIES[results.record.study], _LONG_HEADER, lines)


def mean_text(estimate: Estimate) -> str:
    spread = "" if estimate.spread is None else f" ± {100 * estimate.spread:.1f}"
    return f"{100 * estimate.mean:.1f}{spread}"


def difference_text(estimate: Estimate) -> str:
    if estimate.difference is None:
        return _MISSING
    if estimate.low is None or estimate.high is None:
        return signed(estimate.difference)
    return f"{signed(estimate.difference)} [{signed(estimate.low)}, {signed(estimate.high)}]"


def _notes(results: Results, score: str) -> list[str]:
    """How to read a table, how it was made, whose data it is, and what is missing."""
    record, rows = results.record, results.rows + results.averages
    estimates = [row.scores[score] for row in rows if score in row.scores]
    legend = "Scores are in percent, on test videos."
    if any(estimate.spread is not None for estimate in estimates):
        legend += " ± is the standard deviation over splits and seeds."
    if any(estimate.low is not None for estimate in estimates):
        legend += " Brackets hold the 95% paired bootstrap interval, over videos."
    elif any(row.complete and row.n_videos < FEWEST_VIDEOS for row in rows):
        legend += f" An interval needs {FEWEST_VIDEOS} test videos; folds give more."
    notes = [MEANINGS[score], legend, *(_remarks(results) if score in STEP_SCORE_TITLES else ())]
    if any("exact middles" in row.supervision for row in rows):
        notes.append("Exact middles of the true steps are better marks than people make.")
    # A stored run may have a user's own method, which this process need not know.
    if any(cell.method not in METHODS or METHODS[cell.method].learns for cell in record.cells):
        seeds = counted(len(record.design.seeds), "seed")
        tried = record.design.tuning if record.study == "benchmark" else 1
        tuned = f"the best of up to {tried} settings on validation" if tried > 1 else "no tuning"
        notes.append(f"Learned methods: {seeds}, {tuned}.")
    for task, credit in record.credits.items():
        folds = [fold for fold in record.folds if fold.task == task]
        tested = counted(len({video for fold in folds for video in fold.test}), "test video")
        ks = " or ".join(map(str, sorted({fold.k for fold in folds})))
        divided = counted(len(folds), folds[0].kind)
        notes.append(f"{task}: {divided}, {tested}, k = {ks}. {credit}".strip())
    if not all(row.complete for row in results.rows):
        notes.append("* Some of its splits or seeds are missing, so it is on other videos.")
    if results.pending:
        notes.append(f"Unfinished: {counted(results.pending, 'fit')} to go.")
    return notes + failure_lines(results)


def _remarks(results: Results) -> list[str]:
    """How each method's steps got their names, or why it has none of the field's scores."""
    methods: dict[str, dict[str, None]] = defaultdict(dict)
    for row in results.rows:
        for remark in filter(None, (trial.outcome.remark for trial in row.trials)):
            methods[remark][row.method] = None
    return [f"{', '.join(names)}: {remark}" for remark, names in methods.items()]


def failure_lines(results: Results) -> list[str]:
    lines = (f"{cell.variant} failed on {cell.task}: {error}" for cell, error in results.failures)
    return list(dict.fromkeys(lines))


def _entry(row: Row | None, score: str, text: Callable[[Estimate], str]) -> str:
    if row is None or score not in row.scores:
        return _MISSING
    return text(row.scores[score]) + ("" if row.complete else " *")


def signed(fraction: float) -> str:
    return f"{100 * fraction:+z.1f}".replace("-", "−")
