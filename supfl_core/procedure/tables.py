"""A procedure as its runs show it. Every figure is read off one table, `occurrences`."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise

import numpy as np
import pandas as pd

from supfl_core.base.errors import InputError
from supfl_core.base.notes import listed
from supfl_core.base.summary import FoundStep
from supfl_core.base.text import counted, html_table
from supfl_core.learning.order import usual_order
from supfl_core.methods.reference import NormalRun
from supfl_core.procedure.findings import DOUBTFUL, HINTS, LEAST_RUNS, Normal
from supfl_core.procedure.runs import Run, sequence, totals, visits

_Visit = list[FoundStep]


class Procedure:
    """What some runs of one procedure have in common, and where they differ. See `Report`."""

    def __init__(
        self,
        runs: Sequence[Run],
        reference: Sequence[NormalRun] = (),
        order: Sequence[str] = (),
        proposed: Sequence[str] = (),
    ) -> None:
        self.runs = {run.name: run for run in runs}
        self._familiar = [run for run in runs if run.familiar]
        self._sequences = {run.name: sequence(run.steps) for run in self._familiar}
        spelling = {name.casefold(): name for own in self._sequences.values() for name in own}
        given = [spelling.get(name.casefold(), name) for name in order]
        self.order = tuple(usual_order(list(self._sequences.values()), given))
        self.reference = tuple(reference) if len(reference) >= LEAST_RUNS else ()
        self.proposed = tuple(name for name in self.order if name in proposed)
        self.notes: dict[str, str] = {}

    @cached_property
    def occurrences(self) -> pd.DataFrame:
        """A row for each stretch of a step: `run`, `video`, `step`, `start`, `end`, `confidence`.

        `representative` is its pick, a segment of the video, and `moment` the time of that.
        `source` is "model" or "person".
        """
        rows = []
        for run in self._familiar:
            for step in run.steps:
                sure = np.nan if step.confidence is None else step.confidence
                span, pick = (step.name, step.start, step.end), step.representative
                moment = run.video.centres[pick]
                rows.append((run.name, run.video.name, *span, sure, pick, moment, step.source))
        table = _table(rows, "run video step start end confidence representative moment source")
        return table.astype(dict.fromkeys(("start", "end", "confidence"), float))

    @cached_property
    def times(self) -> pd.DataFrame:
        """A row for each step of each run: the points behind `steps`.

        `run`, `video`, `step`, its total `seconds`, and the `start` and `end` of its longest
        stretch.
        """
        table = self.occurrences.eval("seconds = end - start")
        own = table.groupby(["run", "step"], sort=False)["seconds"]
        longest = table.assign(seconds=own.transform("sum")).loc[own.idxmax()]
        return longest[["run", "video", "step", "seconds", "start", "end"]].reset_index(drop=True)

    @property
    def times_with_idle(self) -> dict[str, pd.DataFrame]:
        """Each step's rows of `times`, in the usual order, and any idle time under the name ""."""
        times, idle = dict(list(self.times.groupby("step"))), self.cycles.dropna()
        rest = {"": idle.eval("seconds = idle_seconds")} if idle["idle_seconds"].any() else {}
        return {name: times[name] for name in self.order} | rest

    @cached_property
    def steps(self) -> pd.DataFrame:
        """A row for each step, in the usual order. Idle time is not among them.

        `name`; `runs`, how many have it; `median_seconds` of its total time in those, with the
        quartiles `low_seconds` and `high_seconds`.
        """
        own = dict(list(self.times.groupby("step")["seconds"]))
        rows = [(n, len(own[n]), *own[n].quantile([0.5, 0.25, 0.75])) for n in self.order]
        return _table(rows, "name runs median_seconds low_seconds high_seconds")

    @cached_property
    def cycles(self) -> pd.DataFrame:
        """A row for each run. A video that shows the procedure once is one cycle.

        `run`, `video`, `cycle` (from 0 in each video), `start`, `end`, `seconds`, and how many of
        those are `idle_seconds` (NaN in an unfamiliar run).
        """
        rows, numbers = [], Counter[str]()
        for run in self.runs.values():
            idle = sum(end - start for start, end in run.idle) if run.familiar else np.nan
            times = run.start, run.end, run.end - run.start, idle
            rows.append((run.name, run.video.name, numbers[run.video.name], *times))
            numbers[run.video.name] += 1
        return _table(rows, "run video cycle start end seconds idle_seconds")

    @cached_property
    def transitions(self) -> pd.DataFrame:
        """Which step follows which, the commonest first.

        `before`, `after`, the `count` in all runs, and its `share` of all that follows `before`.
        """
        pairs = [pair for own in self._sequences.values() for pair in pairwise(own)]
        leaving = Counter(before for before, _ in pairs)
        rows = [(*pair, n, n / leaving[pair[0]]) for pair, n in Counter(pairs).most_common()]
        return _table(rows, "before after count share")

    @cached_property
    def variants(self) -> pd.DataFrame:
        """Each order that occurs, the commonest first: its `steps`, `count` and `runs` (tuples)."""
        runs = defaultdict(list)
        for name, steps in self._sequences.items():
            runs[steps].append(name)
        rows = [(steps, len(names), tuple(names)) for steps, names in runs.items()]
        return _table(sorted(rows, key=lambda row: -row[1]), "steps count runs")

    @cached_property
    def findings(self) -> pd.DataFrame:
        """A row for each thing that went differently than in normal runs, the surest first.

        `run`, `video`, `kind`, `step` (None for a whole run or a pause between steps),
        `confidence`, a `reason` in words, and the `start` and `end` of the moment to look at: for
        a missing step, where it would have come. `run`, `kind` and `step` identify a finding.

        "skipped", "reordered" and "repeated" are said only of steps that a person gave, and have a
        confidence of 1. "stall", "unfamiliar" and a finished run's "slow" have 0.8. Hints have 0.1:
        "not_found", since such a step was usually done and missed, and "slow" by a model's steps.
        """
        table = self._judged
        listed = (table["confidence"] > DOUBTFUL) | table["kind"].isin(HINTS)
        return table[listed].reset_index(drop=True)

    @property
    def sure_findings(self) -> pd.DataFrame:
        """The rows of `findings` that a person's steps or a measured rule stand for."""
        return self.findings[self.findings["confidence"] > DOUBTFUL]

    @property
    def hints(self) -> pd.DataFrame:
        """The other rows of `findings`, which rest on a model's steps."""
        return self.findings.drop(self.sure_findings.index)

    @property
    def questions(self) -> pd.DataFrame:
        """What the model cannot tell: whether a step was skipped, repeated, out of order or slow.

        `run`, `video`, the `moment` to look at, the `step` in question, and the `reason`. A moment
        in a step that a person gave is not asked about.
        """
        doubts = self._judged.query("confidence == @DOUBTFUL and kind not in @HINTS")
        table = pd.concat([self.hints, doubts]).dropna(subset="step")
        rows = []
        for each in table.itertuples():
            moment = (each.start + each.end) / 2
            given = (step for step in self.runs[each.run].steps if step.source == "person")
            if not any(step.start <= moment < step.end for step in given):
                rows.append((each.run, each.video, moment, each.step, each.reason))
        return _table(rows, "run video moment step reason")

    def examples(self, step: str, count: int = 6) -> pd.DataFrame:
        """Find a step's clearest stretches, each from another run.

        Args:
            step: One of `order`.
            count: The most to return.

        Returns:
            Rows like those of `occurrences`. The clearest comes first: it is surely named right,
            and has about the usual length.

        Raises:
            InputError: No run has this step.
        """
        own = self.occurrences[self.occurrences["step"] == step]
        if own.empty:
            raise InputError(f"No run has a step named {step!r}.")
        lengths = own["end"] - own["start"]
        doubt = 0.1 * np.log(lengths / lengths.median()).abs() - own["confidence"].fillna(0.5)
        ranked = own.loc[doubt.sort_values(kind="stable").index]
        return ranked.drop_duplicates("run").head(count).reset_index(drop=True)

    def align(self, first: str, second: str) -> pd.DataFrame:
        """Hold two runs against each other, step by step.

        Args:
            first: A run's name.
            second: Another's.

        Returns:
            Rows in order of time: `step`, `first_start`, `first_end`, `second_start`, `second_end`,
            and `first_seconds` and `second_seconds`, which leave out pauses in a step. The times
            are NaN where that run does not have the step at that place.

        Raises:
            InputError: There is no such run.
        """
        for name in {first, second} - self.runs.keys():
            raise InputError(f"There is no run named {name!r}.")
        rows = []
        for both in _aligned(visits(self.runs[first].steps), visits(self.runs[second].steps)):
            one, other = ((own[0].start, own[-1].end) if own else (np.nan,) * 2 for own in both)
            name = (both[0] or both[1])[0].name
            rows.append((name, *one, *other, *(totals(own).get(name, np.nan) for own in both)))
        spans = "first_start first_end second_start second_end"
        return _table(rows, f"step {spans} first_seconds second_seconds")

    @property
    def basis(self) -> str:
        """What the times and the order rest on, and how far they can be trusted, in words."""
        runs = self._familiar
        given = sum({step.source for step in run.steps} == {"person"} for run in runs)
        words = f"{counted(len(self.order), 'step')} in {counted(len(runs), 'run')}."
        if given:
            words += f" Labels or marks give the steps of {counted(given, 'run')}."
        if given < len(runs):
            words += f" A model found the {'others' if given else 'steps'}, and it can be wrong."
        if strange := len(self.runs) - len(runs):
            words += f" Left out, as unlike all that it learned from: {counted(strange, 'run')}."
        if self.proposed:
            words += f" These names are only proposed: {listed(self.proposed)}."
        return words

    @property
    def normal(self) -> str:
        """What the findings take for normal, in words."""
        if self.reference:
            return f"Normal is what the {len(self.reference)} runs of the reference show."
        if len(self._familiar) >= LEAST_RUNS:
            return (
                f"There is no reference, so normal is what these {len(self._familiar)} runs show."
            )
        return f"It takes {LEAST_RUNS} runs, here or in a reference, to tell what is normal."

    @cached_property
    def as_reference(self) -> list[NormalRun]:
        """These runs, as what is normal."""
        return [NormalRun.of(run.video, run.steps) for run in self._familiar if run.steps]

    @cached_property
    def _judged(self) -> pd.DataFrame:
        normal = Normal(self.reference or self.as_reference, to_be_judged=not self.reference)
        rows = [
            (run.name, run.video.name, *finding)
            for run in self.runs.values()
            for finding in normal.findings(run)
        ]
        table = _table(rows, "run video kind step confidence reason start end")
        table["step"] = pd.Series([row[3] for row in rows], dtype=object)  # So that None stays.
        return table.sort_values("confidence", ascending=False, kind="stable")

    def __repr__(self) -> str:
        return f"<{counted(len(self.runs), 'run')}, {counted(len(self.order), 'step')}>"

    def _repr_html_(self) -> str:
        rows = [(name, runs, f"{usual:.1f}") for name, runs, usual, *_ in self.steps.to_numpy()]
        return html_table(self.basis, ("Step", "Runs", "Median seconds"), rows)


def _aligned(first: list[_Visit], second: list[_Visit]) -> Iterator[tuple[_Visit, _Visit]]:
    """Two runs' visits in pairs. Beside a longest common subsequence, one of a pair is empty."""
    common = np.zeros((len(first) + 1, len(second) + 1), int)
    for i, j in reversed(list(np.ndindex(len(first), len(second)))):
        same = first[i][0].name == second[j][0].name
        common[i, j] = common[i + 1, j + 1] + 1 if same else max(common[i + 1, j], common[i, j + 1])
    i = j = 0
    while i < len(first) or j < len(second):
        same = i < len(first) and j < len(second) and first[i][0].name == second[j][0].name
        ahead = j == len(second) or (i < len(first) and common[i + 1, j] >= common[i, j + 1])
        one, other = first[i] if same or ahead else [], second[j] if same or not ahead else []
        yield one, other
        i, j = i + bool(one), j + bool(other)


def _table(rows: Sequence[Sequence[object]], columns: str) -> pd.DataFrame:
    return pd.DataFrame(rows, columns=columns.split())
