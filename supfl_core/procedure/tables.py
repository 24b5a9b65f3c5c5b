"""A procedure as its runs show it: the steps' times, their order and the findings, as tables."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import pairwise
from statistics import median
from typing import Any

import numpy as np
import pandas as pd

from supfl_core.base.errors import InputError
from supfl_core.base.summary import FoundStep
from supfl_core.base.text import counted, html_table
from supfl_core.learning.grouping import usual_order
from supfl_core.procedure.findings import CONFIDENT, findings_of
from supfl_core.procedure.runs import Run, sureness


class Procedure:
    """What some runs of one procedure have in common, and where they differ.

    All times are seconds in the video. A table's `run` is the name of one of `runs`, and its
    `video` that of the run's video. An unfamiliar run is only in `cycles` and `findings`.

    Args:
        runs: The runs, with their steps named alike.
        found: The model's record on held-out videos, as in `Capabilities.found`.

    Attributes:
        runs: Each `Run` by its name, in the order of the videos.
        order: The steps' names in their usual order.
        notes: What the work instruction says of each step, by its name. Empty until you fill it.
    """

    def __init__(self, runs: Sequence[Run], found: Mapping[str, tuple[int, ...]]) -> None:
        self.runs = {run.name: run for run in runs}
        self._familiar, self._found = [run for run in runs if run.familiar], found
        self.order = tuple(_order_of(self._familiar))
        self.notes: dict[str, str] = {}

    @cached_property
    def steps(self) -> pd.DataFrame:
        """A row for each step, in the usual order. Idle time is not among them.

        `name`; `runs`, how many have it; `median_seconds` of its total time in those, with the
        quartiles `low_seconds` and `high_seconds`.
        """
        seconds = self.times.groupby("step")["seconds"]
        own = {name: seconds.get_group(name) for name in self.order}
        rows = [(name, len(s), *s.quantile([0.5, 0.25, 0.75])) for name, s in own.items()]
        return _table(rows, "name runs median_seconds low_seconds high_seconds")

    @cached_property
    def times(self) -> pd.DataFrame:
        """A row for each step of each run: the points behind `steps`.

        `run`, `video`, `step`, its total `seconds`, and the `start` of its first stretch.
        """
        rows = []
        for run in self._familiar:
            starts = {step.name: step.start for step in reversed(run.steps)}
            rows += [
                (run.name, run.video.name, *each, starts[each[0]]) for each in run.seconds.items()
            ]
        return _table(rows, "run video step seconds start")

    @cached_property
    def occurrences(self) -> pd.DataFrame:
        """A row for each stretch of a step: `run`, `video`, `step`, `start`, `end`, `confidence`.

        `representative` is its pick, a segment of the video, and `moment` the time of that.
        """
        return _occurrences([(run, step) for run in self._familiar for step in run.steps])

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
    def findings(self) -> pd.DataFrame:
        """A row for each thing that went differently, the surest first.

        `run`, `video`, `kind`, `step` (None for a whole run or a pause between steps),
        `confidence`, a `reason` in words, and the `start` and `end` of the moment to look at: for
        a missing step, where it would have come. `run`, `kind` and `step` identify a finding.

        The kinds are "skipped", "not_found", "reordered", "repeated", "slow", "fast", "stall" and
        "unfamiliar". Those with a confidence below 0.5 are hints, to be shown quietly, and
        "not_found" always is one. Most kinds take four runs or more.
        """
        findings = findings_of(list(self.runs.values()), self.order, self._found)
        rows = [
            (f.run.name, f.run.video.name, f.kind, f.step, f.confidence, f.reason, f.start, f.end)
            for f in sorted(findings, key=lambda finding: -finding.confidence)
        ]
        table = _table(rows, "run video kind step confidence reason start end")
        return table.assign(step=pd.Series([row[3] for row in rows], dtype=object))

    @cached_property
    def transitions(self) -> pd.DataFrame:
        """Which step follows which, the commonest first.

        `before`, `after`, the `count` in all runs, and its `share` of all that follows `before`.
        """
        pairs = [pair for run in self._familiar for pair in pairwise(s.name for s in run.visits)]
        totals = Counter(before for before, _ in pairs)
        rows = [(*pair, n, n / totals[pair[0]]) for pair, n in Counter(pairs).most_common()]
        return _table(rows, "before after count share")

    @cached_property
    def variants(self) -> pd.DataFrame:
        """Each order that occurs, the commonest first: its `steps`, `count` and `runs` (tuples)."""
        runs = defaultdict(list)
        for run in self._familiar:
            runs[tuple(step.name for step in run.visits)].append(run.name)
        rows = [(steps, len(names), tuple(names)) for steps, names in runs.items()]
        return _table(sorted(rows, key=lambda row: -row[1]), "steps count runs")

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
        own = {run: [each for each in run.steps if each.name == step] for run in self._familiar}
        if not (lengths := [each.end - each.start for steps in own.values() for each in steps]):
            raise InputError(f"No run has a step named {step!r}.")
        usual = np.median(lengths)

        def doubt(each: FoundStep) -> float:
            return float(0.1 * abs(np.log((each.end - each.start) / usual)) - sureness(each))

        best = [(run, min(steps, key=doubt)) for run, steps in own.items() if steps]
        return _occurrences(sorted(best, key=lambda pair: doubt(pair[1]))[:count])

    def align(self, first: str, second: str) -> pd.DataFrame:
        """Hold two runs against each other, step by step.

        Args:
            first: A run's name.
            second: Another's.

        Returns:
            Rows in order of time: `step`, `first_start`, `first_end`, `second_start` and
            `second_end`. The times are NaN where that run does not have the step at that place.

        Raises:
            InputError: There is no such run.
        """
        for name in {first, second} - self.runs.keys():
            raise InputError(f"There is no run named {name!r}.")
        rows = []
        for pair in _aligned(self.runs[first].visits, self.runs[second].visits):
            times = [t for s in pair for t in ((s.start, s.end) if s else (np.nan, np.nan))]
            rows.append((next(step.name for step in pair if step), *times))
        return _table(rows, "step first_start first_end second_start second_end")

    def as_dict(self) -> dict[str, Any]:
        """The steps, and each video's findings and cycles, as `supfl report --json` prints them."""
        videos: dict[str, dict[str, Any]] = {}
        for run in self.runs.values():
            empty = {"name": run.video.name, "findings": [], "cycles": []}
            videos.setdefault(run.video.name, empty)["cycles"].append([run.start, run.end])
        for finding in self.findings.to_dict("records"):
            videos[finding.pop("video")]["findings"].append(finding)
        return {"steps": self.steps.to_dict("records"), "videos": list(videos.values())}

    def __repr__(self) -> str:
        sure = int((self.findings["confidence"] >= CONFIDENT).sum())
        counts = (len(self.runs), "run"), (len(self.order), "step"), (sure, "confident finding")
        return f"<{', '.join(counted(*count) for count in counts)}>"

    def _repr_html_(self) -> str:
        rows = [(name, runs, f"{usual:.1f}") for name, runs, usual, *_ in self.steps.to_numpy()]
        return html_table(repr(self).strip("<>"), ("Step", "Runs", "Median seconds"), rows)


def _order_of(runs: Sequence[Run]) -> list[str]:
    """The steps' names in their usual order, going by where in a run each first starts."""
    places = defaultdict(list)
    for run in runs:
        for name, start in {step.name: step.start for step in reversed(run.steps)}.items():
            places[name].append((start - run.start) / (run.end - run.start))
    visits = [[step.name for step in run.visits] for run in runs]
    return usual_order(visits, {name: median(own) for name, own in places.items()})


def _aligned(
    first: Sequence[FoundStep], second: Sequence[FoundStep]
) -> list[tuple[FoundStep | None, FoundStep | None]]:
    """Pair up a longest common subsequence of the names. Any other step stands beside None."""
    common = np.zeros((len(first) + 1, len(second) + 1), int)
    for i, j in reversed(list(np.ndindex(len(first), len(second)))):
        same = first[i].name == second[j].name
        common[i, j] = common[i + 1, j + 1] + 1 if same else max(common[i + 1, j], common[i, j + 1])
    pairs: list[tuple[FoundStep | None, FoundStep | None]] = []
    i = j = 0
    while i < len(first) and j < len(second):
        same = first[i].name == second[j].name
        left = same or bool(common[i + 1, j] >= common[i, j + 1])
        right = same or not left
        pairs.append((first[i] if left else None, second[j] if right else None))
        i, j = i + left, j + right
    return [*pairs, *((step, None) for step in first[i:]), *((None, step) for step in second[j:])]


def _occurrences(steps: Sequence[tuple[Run, FoundStep]]) -> pd.DataFrame:
    rows = []
    for run, step in steps:
        sure = np.nan if step.confidence is None else step.confidence
        pick = step.representative, run.video.centres[step.representative]
        rows.append((run.name, run.video.name, step.name, step.start, step.end, sure, *pick))
    return _table(rows, "run video step start end confidence representative moment")


def _table(rows: Sequence[Sequence[object]], columns: str) -> pd.DataFrame:
    return pd.DataFrame(rows, columns=columns.split())
