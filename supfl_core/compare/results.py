"""What a run found, read off its stored cells. A run that is still going can be read too.

`Results` comes first, and then how it is laid out: in percent for people, and in one long table of
fractions for programs.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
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
from supfl_core.compare.studies import REFERENCE, STUDIES
from supfl_core.export.tables import ResultTable, writer_for
from supfl_core.methods.registry import METHODS
from supfl_core.scores.picks import SCORE_TITLES, mean_scores
from supfl_core.scores.segmentation import ALL_SCORE_TITLES, STEP_SCORE_TITLES
from supfl_core.system.outputs import write_output

if TYPE_CHECKING:
    import pandas as pd


_MISSING = "–"
_LONG_HEADER = (
    "task", "method", "score", "mean", "spread", "difference", "low", "high", "validation",
    "videos", "trials", "planned", "credit",
)  # fmt: skip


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
        cells: dict[str, dict[str, list[Cell]]] = defaultdict(lambda: defaultdict(list))
        for cell in self.record.cells:
            cells[cell.task][cell.variant].append(cell)
        rows = []
        for task, variants in cells.items():
            trials = {name: choose(own, self.outcomes) for name, own in variants.items()}
            reference = task_row(task, REFERENCE, trials[REFERENCE], None)
            rows += [task_row(task, name, trials[name], reference) for name in variants]
        return tuple(row for row in rows if row.trials)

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
        """The kind of study: "benchmark", "ablation", "curves" or "sweep"."""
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
        """A line per task, method and score. This is what the CSV file holds."""
        return _as_frame(_long_table(self, self.rows + self.averages))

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

    def tables(self) -> list[ResultTable]:
        """The tables for people, in percent: the field's scores first, and then the paper's."""
        papers = _group(self, SCORE_TITLES, self.scores, "", notes_of(self))
        if not self.step_scores:
            return papers
        fields = _group(self, STEP_SCORE_TITLES, ["f1_50"], ", with no k given", _remarks(self))
        return fields + papers

    def render(self, suffix: str) -> str:
        """Give what `export` would write.

        Args:
            suffix: ".csv" for the lines of `frame`, in fractions, or ".md" or ".tex" for the
                `tables`, in percent.

        Returns:
            The file's text.

        Raises:
            InputError: The suffix is none of those.
        """
        if suffix.lower() == ".csv":
            chosen = [_long_table(self, self.rows + self.averages)]
        else:
            chosen = self.tables()
        return "\n".join(map(writer_for(suffix), chosen))

    def export(self, path: str | Path, *, force: bool = False) -> Path:
        """Write the tables as CSV, Markdown or LaTeX, by the file's extension.

        Args:
            path: A file that ends in ".csv", ".md" or ".tex".
            force: Replace any file. Without it only an unchanged output of SupFL's is replaced.

        Returns:
            The file written.

        Raises:
            InputError: It ends otherwise, or there is a file that may not be replaced.
            StorageError: It could not be written.
        """
        path = Path(path).expanduser()
        return write_output(path, self.render(path.suffix), force=force)

    def as_json(self) -> dict[str, Any]:
        """What `supfl benchmark --json` prints. A score that a row does not have is null."""
        return {
            "study": self.study,
            "rows": [_row_as_json(row) for row in self.rows],
            "averages": [_row_as_json(row) for row in self.averages],
            "failures": failure_lines(self),
            "pending": self.pending,
            "credits": dict(self.record.credits),
            "run": str(self.path),
        }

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


def _group(
    results: Results, scores: Iterable[str], main: Sequence[str], how: str, notes: Sequence[str]
) -> list[ResultTable]:
    """For one task, the scores in full. For several, the `main` ones by task, and the averages."""
    tasks = list(results.record.credits)
    if len(tasks) == 1:
        return [_in_full(results, f"on {tasks[0]}{how}", results.rows, scores, main, notes)]
    tables = []
    for score in main:
        title = ALL_SCORE_TITLES[score]
        tables.append(by_task(results, score, f"{title} (%){how}", mean_text))
        tables.append(by_task(results, score, f"{title} less {REFERENCE}'s", difference_text))
    where = f"averaged over the tasks{how}"
    return [*tables, _in_full(results, where, results.averages, scores, main, notes)]


def _remarks(results: Results) -> list[str]:
    methods: dict[str, dict[str, None]] = {}
    for row in results.rows:
        for remark in filter(None, (trial.outcome.remark for trial in row.trials)):
            methods.setdefault(remark, {})[row.method] = None
    return [
        "Here each method chooses the number of steps. Below, it is given k, as in the paper.",
        *(f"{', '.join(names)}: {remark}" for remark, names in methods.items()),
    ]


def by_task(
    results: Results, score: str, title: str, text: Callable[[Estimate], str]
) -> ResultTable:
    """Tables 1 and 2: a line per method and a column per task."""
    tasks = list(results.record.credits)
    columns = [{row.method: row for row in results.rows if row.task == task} for task in tasks]
    columns.append({row.method: row for row in results.averages})
    lines = [
        [method, *(_entry(column.get(method), score, text) for column in columns)]
        for method in results.methods
    ]
    return ResultTable(title, ["Method", *tasks, AVERAGE], lines)


def _long_table(results: Results, rows: Sequence[Row]) -> ResultTable:
    credits = results.record.credits
    every_credit = " ".join(dict.fromkeys(filter(None, credits.values())))
    lines = []
    for row in rows:
        counts = (row.n_videos, len(row.trials), row.planned)
        for score, found in row.scores.items():
            figures = (found.mean, found.spread, found.difference, found.low, found.high)
            rest = (row.validation.get(score), *counts, credits.get(row.task, every_credit))
            lines.append([row.task, row.method, score, *figures, *rest])
    return ResultTable(STUDIES[results.record.study], _LONG_HEADER, lines)


def mean_text(estimate: Estimate) -> str:
    spread = "" if estimate.spread is None else f" ± {100 * estimate.spread:.1f}"
    return f"{100 * estimate.mean:.1f}{spread}"


def difference_text(estimate: Estimate) -> str:
    if estimate.difference is None:
        return _MISSING
    if estimate.low is None or estimate.high is None:
        return _signed(estimate.difference)
    return f"{_signed(estimate.difference)} [{_signed(estimate.low)}, {_signed(estimate.high)}]"


def verdict(results: Results, score: str) -> str:
    """Name the complete row that scores highest, and say whether its lead is more than chance.

    A lead is clear if the 95% interval of the difference from every other row lies above zero.
    """
    rows = results.overall_rows
    means = {r.method: r.scores[score].mean for r in rows if r.complete and score in r.scores}
    if len(means) < 2:
        return ""
    best, second, *rest = sorted(means, key=lambda method: -means[method])

    def is_beaten(rival: str) -> bool:
        low = results.versus(best, rival)[score].low
        return low is not None and low > 0

    unbeaten = next((rival for rival in (second, *rest) if not is_beaten(rival)), None)
    which = "that" if unbeaten == second else f"its lead over {unbeaten}"
    return (
        f"{best} has the highest {ALL_SCORE_TITLES[score]}, {100 * means[best]:.1f}%. That is "
        f"{100 * (means[best] - means[second]):.1f} points above the runner-up, {second}, "
        + (f"but on these videos {which} could be chance." if unbeaten else "a clear lead.")
    )


def notes_of(results: Results) -> list[str]:
    """How to read the tables, how they were made, whose data it is, and what is missing."""
    record = results.record
    notes = [
        "Scores are in percent, on test videos. ± is the standard deviation over splits and seeds. "
        f"Brackets hold the 95% paired bootstrap interval, over videos, of the difference from "
        f"{REFERENCE}."
    ]
    # A stored run may have a user's own method, which this process need not know.
    if any(cell.method not in METHODS or METHODS[cell.method].learns for cell in record.cells):
        seeds = counted(len(record.design.seeds), "seed")
        tried = record.design.tuning if record.study == "benchmark" else 1
        tuned = f"the best of up to {tried} settings on validation" if tried > 1 else "no tuning"
        notes.append(f"Learned methods: {seeds}, {tuned}.")
    if "mark_f1" in results.scores:
        notes.append("Mark F1 matches picks to marks in time. It is not comparable with F1.")
    for task, credit in record.credits.items():
        folds = [fold for fold in record.folds if fold.task == task]
        tested = counted(len({video for fold in folds for video in fold.test}), "test video")
        ks = " or ".join(map(str, sorted({fold.k for fold in folds})))
        divided = counted(len(folds), folds[0].kind)
        notes.append(f"{task}: {divided}, {tested}, k = {ks}. {credit}".strip())
    if any(row.n_videos < FEWEST_VIDEOS for row in results.rows if row.complete):
        notes.append(f"An interval needs {FEWEST_VIDEOS} test videos. Cross-validation gives more.")
    if not all(row.complete for row in results.rows):
        notes.append("* Some of its splits or seeds are missing, so it is on other videos.")
    if results.pending:
        notes.append(f"Unfinished: {counted(results.pending, 'fit')} to go.")
    return notes + failure_lines(results)


def failure_lines(results: Results) -> list[str]:
    lines = (f"{cell.variant} failed on {cell.task}: {error}" for cell, error in results.failures)
    return list(dict.fromkeys(lines))


def _in_full(
    results: Results,
    where: str,
    rows: Sequence[Row],
    scores: Iterable[str],
    main: Sequence[str],
    notes: Sequence[str],
) -> ResultTable:
    """Table 3's layout: a column for each of the scores, and the `main` ones beside their gain."""
    columns: list[tuple[str, str, Callable[[Estimate], str]]] = []
    for score in scores:
        title = ALL_SCORE_TITLES[score]
        if any(score in row.scores for row in rows):
            columns.append((title, score, mean_text))
            if score in main:
                columns.append((f"{title} − {REFERENCE}", score, difference_text))
    lines = [
        [row.method, *(_entry(row, score, text) for _, score, text in columns)] for row in rows
    ]
    record = results.record
    studied = "" if record.study == "benchmark" else f" in {record.cells[-1].method},"
    header = ["Method", *(title for title, _, _ in columns)]
    return ResultTable(f"{STUDIES[record.study]}{studied} {where}", header, lines, notes)


def _entry(row: Row | None, score: str, text: Callable[[Estimate], str]) -> str:
    if row is None or score not in row.scores:
        return _MISSING
    return text(row.scores[score]) + ("" if row.complete else " *")


def _signed(fraction: float) -> str:
    return f"{100 * fraction:+z.1f}".replace("-", "−")
