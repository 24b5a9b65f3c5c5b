"""What the runs' features show, whatever a model makes of them: stillness, and a step's look."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np

from supfl_core.base.arrays import Floats
from supfl_core.base.summary import FoundStep
from supfl_core.learning.scaling import Scaling, channels
from supfl_core.procedure.runs import Run
from supfl_core.selection.search import spread

MOST_RUNS = 32  # That set the channels' scale.
STILL = 0.15  # Of the usual change from one moment to the next.
MOMENTS = 8  # In a typical step.


class Motion:
    """Reads each run once, on one scale for all.

    Attributes:
        step_seconds: The length of a typical step.
    """

    def __init__(self, runs: Sequence[Run]) -> None:
        lengths = [step.end - step.start for run in runs for step in run.steps]
        self.step_seconds = float(np.median(lengths or [1.0]))
        scaling = Scaling.fit([_rows(runs[i]) for i in spread(np.arange(len(runs)), MOST_RUNS)])
        self._changes: dict[Run, tuple[Floats, Floats]] = {}
        self._looks: dict[tuple[Run, FoundStep], Floats] = {}
        for run in runs:
            points, centres = scaling(_rows(run)), run.video.centres[_span(run)]
            size = max(round(self.step_seconds / MOMENTS * len(points) / (run.end - run.start)), 1)
            sums = np.pad(points.cumsum(axis=0, dtype=float), ((1, 0), (0, 0)))
            means = (sums[size:] - sums[:-size]) / size
            changes = np.linalg.norm(means[size:] - means[:-size], axis=1)
            self._changes[run] = centres[size : size + len(changes)], changes
            for step in run.steps:
                first, end = np.searchsorted(centres, [step.start, step.end])
                own = points[min(first, len(points) - 1) : max(end, first + 1)]
                halves = own[: (len(own) + 1) // 2], own[len(own) // 2 :]
                self._looks[run, step] = np.concatenate([half.mean(axis=0) for half in halves])
        usual = [np.quantile(own, 0.75) for _, own in self._changes.values() if len(own)]
        self._least_change = STILL * np.median(usual or [0])

    def still(self, run: Run) -> list[tuple[float, float]]:
        """The stretches from a run's first step to its last in which hardly anything changes."""
        times, changes = self._changes[run]
        start, end = (run.steps[0].start, run.steps[-1].end) if run.steps else (0, 0)
        flags = (changes < self._least_change) & (start <= times) & (times <= end)
        groups = [list(own) for is_still, own in groupby(range(len(flags)), flags.item) if is_still]
        return [(float(times[own[0]]), float(times[own[-1]])) for own in groups]

    def look(self, run: Run, step: FoundStep) -> Floats:
        """The mean channels of each half of a step, which also tell its direction."""
        return self._looks[run, step]


def longest(stretches: Sequence[tuple[float, float]]) -> tuple[float, float]:
    return max(stretches, key=lambda stretch: stretch[1] - stretch[0], default=(0.0, 0.0))


def _span(run: Run) -> slice:
    first, last = run.video.segment_at([run.start, run.end])
    return slice(first, last + 1)


def _rows(run: Run) -> Floats:
    return channels(run.video)[_span(run)]
