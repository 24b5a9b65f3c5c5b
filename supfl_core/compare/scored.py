"""A run's stored cells, gathered into rows of scores."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from supfl_core.compare.cells import Cell, Outcome
from supfl_core.compare.estimates import Row, average_row, choose, task_row
from supfl_core.compare.store import Record
from supfl_core.compare.studies import REFERENCE
from supfl_core.scores.segmentation import STEP_SCORE_TITLES
from supfl_core.scores.tally import SCORE_TITLES


@dataclass(frozen=True, eq=False, repr=False)
class ScoredRun:
    """The part of `Results` that tables are made from. `Results` documents the fields."""

    record: Record
    outcomes: Mapping[str, Outcome]
    path: Path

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
        """The field's scores, such as "f1_50". They need true steps, and older runs lack them."""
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
