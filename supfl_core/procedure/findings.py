"""What went differently in a run, judged against normal ones.

A model cannot tell a step that was skipped, repeated, out of order or slow from its own mistake.
Those are findings only where a person has given the steps, and otherwise questions for a person.
`benchmarks/procedure.py` measures the rules.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from statistics import median
from typing import Literal, NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from supfl_core.base.annotations import Step
from supfl_core.base.summary import UNFAMILIAR, FoundStep
from supfl_core.base.text import ResultTable, duration, timestamp
from supfl_core.learning.order import SETTLED, precedence, usual_order
from supfl_core.methods.reference import NormalRun, lulls
from supfl_core.procedure.runs import Run, sequence, totals, visits

Kind: TypeAlias = Literal[
    "skipped", "not_found", "reordered", "repeated", "slow", "stall", "unfamiliar"
]
KIND_TITLES = {
    "skipped": "Skipped",
    "not_found": "Not found",
    "reordered": "Out of order",
    "repeated": "Repeated",
    "slow": "Slow",
    "stall": "Stall",
    "unfamiliar": "Unfamiliar",
}
CERTAIN, LIKELY, DOUBTFUL = 1.0, 0.8, 0.1
"""A finding's confidence: a person's steps show it, a measured rule does, or neither."""
HINTS = ("not_found", "slow")
"""The kinds that are listed, apart from the others, even while they are doubtful."""

LEAST_RUNS = 3  # Fewer do not show what is normal.
EXPECTED = 2 / 3  # The share of the normal runs that must have a step for it to be missed.
SLOW = 2.0  # Times the median.
BEYOND = 1.3  # Times the longest normal time.
LEAST_DELAY = 2.0  # Seconds. A model's boundaries are often off by so much.
STILL = 0.15  # Of the change in the stillest normal lull.


class Finding(NamedTuple):
    """One thing that went differently in a run. See `Report.findings` for the fields."""

    kind: Kind
    step: str | None
    confidence: float
    reason: str
    start: float
    end: float


def findings_table(findings: pd.DataFrame, decimals: int = 1) -> ResultTable:
    """Rows of `Report.findings`, for people."""
    rows = [
        (row.run, timestamp(row.start, decimals), KIND_TITLES[row.kind], row.step or "", row.reason)
        for row in findings.itertuples()
    ]
    return ResultTable("Findings", ("Run", "At", "Finding", "Step", "Reason"), rows)


class Normal:
    """What some runs have in common. Each has at least one step.

    The most extreme tenth of them sets no limit. If they are the runs `to_be_judged`, nor does the
    most extreme one, or it could never be found.
    """

    def __init__(self, runs: Sequence[NormalRun], to_be_judged: bool) -> None:
        self._sequences = [sequence(run.steps) for run in runs]
        self._order = usual_order(self._sequences)
        self._before = precedence(self._sequences, self._order)
        self._visits = {name: [own.count(name) for own in self._sequences] for name in self._order}
        self._seconds: dict[str | None, tuple[float, float]] = {}
        if len(runs) < LEAST_RUNS:
            return

        def limit(values: Iterable[float], greatest: bool = True) -> float:
            ranked = sorted(values, reverse=greatest)
            return ranked[max(len(ranked) // 10, to_be_judged)]

        times = [_times(run.steps) for run in runs]
        for name in (*self._order, None):
            if len(own := [each[name] for each in times if name in each]) >= LEAST_RUNS:
                self._seconds[name] = median(own), limit(own)
        stillness = zip(*(run.stillness for run in runs), strict=True)
        self._still = [STILL * limit(changes, greatest=False) for changes in stillness]
        pauses = (end - start for start, end in (_longest_pause(run.steps) for run in runs))
        lengths = (step.end - step.start for run in runs for step in run.steps)
        self._pause = SLOW * max(limit(pauses), median(lengths))

    def findings(self, run: Run) -> list[Finding]:
        """The run's findings, and with a confidence of `DOUBTFUL`, its questions."""
        if not run.familiar:
            return [Finding("unfamiliar", None, LIKELY, UNFAMILIAR, run.start, run.end)]
        found = list(self._missing(run))
        if run.steps and len(self._sequences) >= LEAST_RUNS:
            found += [*self._reordered(run), *self._repeated(run)]
            # A stall makes a run slow too, and a model puts its time into any step.
            found += [*self._stall(run)] or self._slow(run)
        return found

    def _missing(self, run: Run) -> Iterator[Finding]:
        own, total = sequence(run.steps), len(self._sequences)
        for place, name in enumerate(self._order):
            if name in own or (having := np.count_nonzero(self._visits[name])) < EXPECTED * total:
                continue
            usual, gap = f"{having} of {total} normal runs have it.", _gap(run, self._order[:place])
            if run.finished:
                reason = f"A person gave all of this run's steps, and it is not one. {usual}"
                yield Finding("skipped", name, CERTAIN, reason, *gap)
            else:
                reason = f"The model did not find it, and may have missed it. {usual}"
                yield Finding("not_found", name, DOUBTFUL, reason, *gap)

    def _reordered(self, run: Run) -> Iterator[Finding]:
        """The few steps that account for all broken rules. Two that changed places both do."""
        both = self._before + self._before.T
        rules = (self._before >= LEAST_RUNS) & (self._before >= SETTLED * both)
        broken = rules & (precedence([sequence(run.steps)], self._order).T > 0)
        firsts = {step.name: step for step in reversed(run.steps)}
        while broken.any():
            counts = broken.sum(axis=0) + broken.sum(axis=1)
            moved = np.flatnonzero(counts == counts.max())
            for i in moved:
                j = int((broken[i] | broken[:, i]).argmax())
                step, other = firsts[self._order[i]], firsts[self._order[j]]
                here, there = ("after", "before") if broken[i, j] else ("before", "after")
                reason = (
                    f"It came {here} “{other.name}”, but {there} it in "
                    f"{max(self._before[i, j], self._before[j, i])} of {both[i, j]} normal runs."
                )
                sure = _sureness(run, step, other)
                yield Finding("reordered", step.name, sure, reason, step.start, step.end)
            broken[moved], broken[:, moved] = False, False

    def _repeated(self, run: Run) -> Iterator[Finding]:
        groups, names = visits(run.steps), sequence(run.steps)
        for name, counts in self._visits.items():
            if (count := names.count(name)) < 2:
                continue
            if (fewer := sum(each < count for each in counts)) >= SETTLED * len(counts):
                own = [group[0] for group in groups if group[0].name == name]
                step = min(reversed(own), key=lambda step: step.source == "person")
                reason = f"It came {count} times. {fewer} of {len(counts)} normal runs have fewer."
                yield Finding("repeated", name, _sureness(run, *own), reason, step.start, step.end)

    def _slow(self, run: Run) -> Iterator[Finding]:
        """Only time that is surely a step's counts: it may have swallowed those not found."""
        times = _times(run.steps)
        lost = sum(usual for name, (usual, _) in self._seconds.items() if name not in times)
        for name in (name for name in times if name in self._seconds):
            own, (usual, longest) = [s for s in run.steps if s.name == name], self._seconds[name]
            lengths, surely = [step.end - step.start for step in own], times[name]
            if own and not run.finished:
                chances = [0.5 if step.confidence is None else step.confidence for step in own]
                surely = (surely - lost) * float(np.average(chances, weights=lengths))
            least = max(BEYOND * longest, usual + (0 if run.finished else LEAST_DELAY))
            if surely >= SLOW * usual and times[name] >= least:
                main = own[int(np.argmax(lengths))] if own else run
                took = f"{'It' if name else 'The run'} took {duration(times[name])}"
                reason = f"{took}, against {duration(usual)} in normal runs."
                sure = LIKELY if run.finished else DOUBTFUL
                yield Finding("slow", name, sure, reason, main.start, main.end)

    def _stall(self, run: Run) -> Iterator[Finding]:
        """The longest time in which the signals stood still, or else a person gave no step."""
        own = lulls(run.video, run.steps[0].start, run.steps[-1].end)
        still = [lull for lull, least in zip(own, self._still, strict=True) if lull.change < least]
        start, end = _longest_pause(run.steps)
        if still:
            _, start, end = still[-1]
            reason = f"Hardly anything changed for {duration(end - start)} or more."
        elif run.finished and end - start >= self._pause:
            reason = f"No step was under way for {duration(end - start)}."
        else:
            return
        during = next((s.name for s in run.steps if s.start <= (start + end) / 2 < s.end), None)
        yield Finding("stall", during, LIKELY, reason, start, end)


def _times(steps: Sequence[Step] | Sequence[FoundStep]) -> dict[str | None, float]:
    """The seconds of each step, and under None those from the first step to the last."""
    return {**totals(steps), None: steps[-1].end - steps[0].start}  # type: ignore[dict-item]


def _longest_pause(steps: Sequence[Step | FoundStep]) -> tuple[float, float]:
    pauses = [(before.end, after.start) for before, after in pairwise(steps)]
    return max(pauses, key=lambda pause: pause[1] - pause[0], default=(0, 0))


def _sureness(run: Run, *steps: FoundStep) -> float:
    given = all(step.source == "person" and step.naming == "named" for step in steps)
    return CERTAIN if run.finished or given else DOUBTFUL


def _gap(run: Run, earlier: Sequence[str]) -> tuple[float, float]:
    """Where a step would have come: the gap with most earlier steps before it, and later after."""
    gap = int(np.cumsum([0, *(1 if step.name in earlier else -1 for step in run.steps)]).argmax())
    start = run.steps[gap - 1].end if gap else run.start
    return start, run.steps[gap].start if gap < len(run.steps) else run.end
