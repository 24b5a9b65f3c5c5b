"""The paper's experiments, on any tasks."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

from supfl_core.base.arrays import as_whole
from supfl_core.base.errors import InputError
from supfl_core.base.progress import Progress
from supfl_core.compare import store, studies
from supfl_core.compare.results import Results
from supfl_core.compare.runner import computed
from supfl_core.compare.store import DEFAULT_TUNING, Design, Fold
from supfl_core.compare.studies import folds_of, splits_of
from supfl_core.datasets.extraction import prepare
from supfl_core.methods.registry import make_method
from supfl_core.system.executors import check_placement
from supfl_core.system.progress_bar import progress_bar
from supfl_core.system.workspace import Workspace
from supfl_core.task import Task


class Experiment:
    """Compares methods on the same features, splits and k. Finished fits are stored and reused.

    Args:
        tasks: One task or several.
        seeds: How many seeds each learned method gets, or a list of them.
        split: The number of one split, or several. By default every published split. A task with
            none is cross-validated if it has under 30 annotated videos, and else divided 70/15/15.
        folds: Cross-validate with this many folds.
        fractions: Divide the videos into training, validation and test in these shares, such as
            (60, 20, 20).
        hold_out: A column of recordings.csv, such as "person". The videos that share a value are
            tested together, by models that have seen none of them. See `Results.groups`.
        loose_marks: In place of the true steps, give the methods a mark at a random place in each.
            Those that need every frame's label keep them. Each seed draws other marks.
        tuning: How many settings each learned method may try on validation, its default included.
        settings: Changes to hold fixed, by method: {"supfl-net": {"epochs": 20}}.
        workers: The number of local processes. By default as many as pay off.
        scheduler: The address of a Dask scheduler, to use instead of local processes.
        workspace: Where runs are stored. By default `Workspace.default()`.
        progress: Called with the fits done, the fits in all, and a few words. It also follows the
            extraction of features.
        stop: Once it returns True, no more fits are begun and the results so far are returned.
        code: An earlier run's `record.versions["code"]`, to keep its fits after an edit to SupFL's
            source that changes no result.

    Raises:
        InputError: An argument cannot be used, or a task has too few annotated videos to split.

    Examples:
        >>> import supfl_core as sf
        >>> results = sf.Experiment(sf.load_task("demo"), folds=2, split=1).benchmark(["even"])
        >>> sorted(results.methods)
        ['chapters', 'even', 'ufl']
        >>> 0 < results.row("ufl").scores["f1"].mean <= 1
        True
    """

    def __init__(
        self,
        tasks: Task | Iterable[Task],
        *,
        seeds: int | Iterable[int] = 1,
        split: int | Iterable[int] | None = None,
        folds: int | None = None,
        fractions: Sequence[float] | None = None,
        hold_out: str | None = None,
        loose_marks: bool = False,
        tuning: int = DEFAULT_TUNING,
        settings: Mapping[str, Mapping[str, Any]] | None = None,
        workers: int | None = None,
        scheduler: str | None = None,
        workspace: Workspace | None = None,
        progress: Progress | None = None,
        stop: Callable[[], bool] = lambda: False,
        code: str | None = None,
    ) -> None:
        if not isinstance(seeds, Iterable):
            seeds = range(as_whole(seeds, "The number of seeds", 1))
        if split is not None:
            split = _distinct(split if isinstance(split, Iterable) else [split], "A split's number")
        ways = {
            "a number of folds": folds,
            "fractions": fractions,
            "a column to hold out": hold_out,
        }
        if len(given := [way for way, value in ways.items() if value is not None]) > 1:
            raise InputError(f"Give {given[0]} or {given[1]}, not both.")
        self.design = Design(
            _distinct(seeds, "A seed"),
            split,
            None if folds is None else as_whole(folds, "The number of folds", 2),
            None if fractions is None else tuple(fractions),
            as_whole(tuning, "The tuning budget", 1),
            dict(settings or {}),
            hold_out,
            loose_marks,
        )
        for method, changes in self.design.settings.items():
            if own := {"name", "seed"} & changes.keys():
                raise InputError(
                    f"{own.pop()!r} is not a setting of {method}. Seeds go in `seeds`."
                )
            make_method(method, **changes)
        check_placement(workers, scheduler)
        self._tasks = _named_apart(list(tasks) if isinstance(tasks, Iterable) else [tasks])
        for task in self._tasks:
            splits_of(task, self.design)  # Refuse now, and not after an hour of extraction.
        self._workers, self._scheduler = workers, scheduler
        self._workspace = workspace or Workspace.default()
        self._progress, self._stop = progress, stop
        self._versions = store.versions(code)

    def benchmark(self, methods: str | Sequence[str] | None = None) -> Results:
        """Compare methods, as in the paper's Tables 1 and 2.

        Args:
            methods: A name from `sf.METHODS`, or several. By default all but `ms-tcn` and `lda`,
                which need every frame's label. `even`, `ufl` and `chapters` always run.

        Returns:
            The results. A fit that raises an error is listed in their `failures`, and the others go
            on.

        Raises:
            InputError: A method is unknown.
            NetworkError: The Dask scheduler does not answer, has no workers, or goes away.
            StorageError: The run could not be stored.
        """
        return self.run(self.plan("benchmark", methods))

    def ceiling(self) -> Results:
        """Show what learning a map of single segments can give on a task, and what time gives.

        Returns:
            The results, with a row each for the raw features (`ufl`), Algorithm 1
            (`supfl-linear`), a linear map fitted to every true label (`lda`), the raw features cut
            in time (`chapters`), and learning with time (`supfl-time`). None is tuned.

        Raises:
            NetworkError: The Dask scheduler does not answer, has no workers, or goes away.
            StorageError: The run could not be stored.
        """
        return self.run(self.plan("ceiling"))

    def ablation(self, method: str = studies.PAPER_METHOD) -> Results:
        """Table 3: the seven combinations of the medoid, inter-cluster and intra-cluster losses.

        Args:
            method: "supfl-linear", "supfl-net" or "supfl-time".

        Returns:
            The results, with a row for each combination and one for `ufl`.

        Raises:
            InputError: The method is not one of those.
            NetworkError: The Dask scheduler does not answer, has no workers, or goes away.
            StorageError: The run could not be stored.
        """
        return self.run(self.plan("ablation", method))

    def curves(self, method: str = studies.PAPER_METHOD) -> Results:
        """Figure 1: the score on test videos as training goes on. See `Results.gains`.

        Args:
            method: "supfl-linear", "supfl-net" or "supfl-time".

        Returns:
            The results, which `sf.plots.gain_curves` draws.

        Raises:
            InputError: The method is not one of those.
            NetworkError: The Dask scheduler does not answer, has no workers, or goes away.
            StorageError: The run could not be stored.
        """
        return self.run(self.plan("curves", method))

    def sweep(
        self,
        method: str = studies.PAPER_METHOD,
        values: Mapping[str, Sequence[float]] | None = None,
    ) -> Results:
        """Figure 2: λ and both ρ, or the settings in `values`, each moved on its own.

        Args:
            method: "supfl-linear", "supfl-net" or "supfl-time".
            values: The numbers to try for each setting, as in {"lam": [1, 2, 4]}.

        Returns:
            The results, with a row per value, named as in "lam = 2". `sf.plots.sweeps` draws them.

        Raises:
            InputError: The method is not one of those, or a setting or its values cannot be used.
            NetworkError: The Dask scheduler does not answer, has no workers, or goes away.
            StorageError: The run could not be stored.
        """
        return self.run(self._planned("sweep", [method], values))

    def plan(self, study: str, methods: str | Sequence[str] | None = None) -> Results:
        """Store a study's record, and return what is known of it already. Fits nothing.

        Args:
            study: "benchmark", "ceiling", "ablation", "curves" or "sweep".
            methods: As for `benchmark`. "ceiling" takes none, and the others one, by default
                "supfl-net".

        Returns:
            Results with the fits that were stored earlier. The others are `pending`: pass them to
            `run`.

        Raises:
            InputError: The study is unknown, or the methods do not suit it.
            StorageError: The record could not be stored.
        """
        return self._planned(study, [methods] if isinstance(methods, str) else methods)

    def run(self, planned: Results) -> Results:
        """Make the fits of a plan that are pending, or that failed last time.

        Args:
            planned: What `plan` returned, or the results of an earlier run of this experiment.

        Returns:
            The results. A fit that raises an error is listed in their `failures`, and the others go
            on.

        Raises:
            InputError: The plan was made for other videos or annotations, or by other code.
            NetworkError: The Dask scheduler does not answer, has no workers, or goes away.
            StorageError: The run could not be stored.
        """
        made_for = planned.record.folds, planned.record.versions["code"]
        if made_for != (self.folds, self._versions["code"]):
            raise InputError(
                "The videos, their marks or SupFL's code have changed since this run was planned, "
                "so it cannot be finished. Start a new one."
            )
        folder, report = planned.path.parent, self._progress or progress_bar("Comparing")
        for cell, _ in planned.failures:
            cell.path(folder).unlink(missing_ok=True)
        outcomes = {key: found for key, found in planned.outcomes.items() if not found.error}
        cells = {cell.key: cell for cell in planned.record.cells}
        due = [cell for key, cell in cells.items() if key not in outcomes]
        fits = computed(due, self.folds, self.tasks, self._workers, self._scheduler, self._stop)
        report(len(outcomes), len(cells), f"{len(outcomes)} of {len(cells)} fits")
        with closing(fits):
            for cell, outcome in fits:
                cell.write(folder, outcome)
                outcomes[cell.key] = outcome
                report(len(outcomes), len(cells), f"{len(outcomes)} of {len(cells)} fits")
        return replace(planned, outcomes=outcomes)

    @cached_property
    def tasks(self) -> list[Task]:
        """The tasks with their features extracted. A file that is broken is left out."""
        extracted = partial(
            prepare, workers=self._workers, scheduler=self._scheduler, progress=self._progress
        )
        return [extracted(task, task.annotated) for task in self._tasks]

    @cached_property
    def folds(self) -> tuple[Fold, ...]:
        """Every task's divisions into training, validation and test videos, each with its k."""
        return tuple(fold for task in self.tasks for fold in folds_of(task, self.design))

    def _planned(self, study: str, methods: Sequence[str] | None, grids: Any = None) -> Results:
        variants = studies.variants_of(study, methods, self.design, grids)
        code = (self._versions["supfl"], self._versions["code"])
        common = self.tasks, self.folds, self.design, code
        cells = tuple(cell for variant in variants for cell in studies.cells_of(variant, *common))
        credits = {task.name: task.credit for task in self.tasks}
        record = store.RunRecord(study, self.design, credits, self.folds, cells, self._versions)
        for task in (task for task in self.tasks if task.path):
            self._workspace.work(task).claim()  # So that the run is found after a renaming.
        folder = self._workspace.runs
        return Results(record, record.outcomes(folder), record.write(folder))


def _distinct(values: Iterable[int], what: str) -> tuple[int, ...]:
    if not (numbers := tuple(dict.fromkeys(as_whole(value, what, 0) for value in values))):
        raise InputError(f"{what} is needed, and the list is empty.")
    return numbers


def _named_apart(tasks: Sequence[Task]) -> list[Task]:
    if not tasks or not all(isinstance(task, Task) for task in tasks):
        raise InputError("An experiment takes a task or a list of tasks, as `load_task` gives.")
    named: dict[str, Task] = {}
    for task in tasks:
        name, number = task.name, 1
        while name in named:
            number += 1
            name = f"{task.name} ({number})"
        named[name] = replace(task, name=name)
    return list(named.values())
