"""What a run found, read off its stored cells. A run that is still going can be read too."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from supfl_core.base.arrays import Ints
from supfl_core.base.errors import InputError
from supfl_core.base.text import html_table
from supfl_core.compare import tables
from supfl_core.compare.estimates import Estimate, Row, average_row
from supfl_core.compare.scored import ScoredRun
from supfl_core.compare.store import Record, read_outcomes
from supfl_core.compare.studies import REFERENCE
from supfl_core.export.tables import Table, writer_for
from supfl_core.scores.tally import ALL_SCORE_TITLES, mean_scores
from supfl_core.system.outputs import write_output

if TYPE_CHECKING:
    import pandas as pd


class Results(ScoredRun):
    """What one study found: a row of scores per task and method.

    Scores are fractions, on test videos. Start with `row` for one method, `frame` for all as a
    DataFrame, or `export` for a table. `Experiment` has an example.

    Attributes:
        record: How the study was made: its design, folds, planned fits ("cells") and versions.
        outcomes: What each finished or failed fit gave, by its cell's key.
        path: The file that holds `record`, which `load` opens.
    """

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
        record = Record.read(path)
        return cls(record, read_outcomes(path.parent, record), path)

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
        return _as_frame(tables.long_table(self, self.rows + self.averages))

    def overall(self) -> pd.DataFrame:
        """The lines of `frame` that sum the run up: the only task's, or else the averages."""
        return _as_frame(tables.long_table(self, self.overall_rows))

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

    def tables(self) -> list[Table]:
        """The tables for people, in percent: the field's scores first, and then the paper's."""
        return tables.tables_of(self)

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
            chosen = [tables.long_table(self, self.rows + self.averages)]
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
            "failures": tables.failure_lines(self),
            "pending": self.pending,
            "credits": dict(self.record.credits),
            "run": str(self.path),
        }

    @property
    def overall_rows(self) -> tuple[Row, ...]:
        """The only task's rows, or else the averages."""
        return self.rows if len(self.record.credits) == 1 else self.averages

    def __repr__(self) -> str:
        return f"<Results of a {self.study}: {len(self.rows)} rows, {self.pending} pending>"

    def _repr_html_(self) -> str:
        return "".join(html_table(t.title, t.header, t.rows, t.notes) for t in self.tables())


def _as_frame(table: Table) -> pd.DataFrame:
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
