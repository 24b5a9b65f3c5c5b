"""What the runs' features show, whatever a model makes of them: their course, and stillness."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np

from supfl_core.base.arrays import Floats
from supfl_core.base.summary import FoundStep
from supfl_core.learning.scaling import channels
from supfl_core.procedure.runs import Run

PARTS = 16  # Of a run, in its course.
STILL = 0.15  # Of the usual change from one moment to the next.
MOMENTS = 8  # In a typical step.
MOST_SENSORS = 64  # More channels are a network's features, which mean little one by one.
REGULAR = 0.5  # The share of a channel's variance that must be the same in all runs.
STUCK = 0.15  # Of a channel's usual range.


class Motion:
    """Reads the runs on one scale, which the familiar ones set.

    Only changes within a run count, and a channel counts as far as it changes alike in all runs.
    So a joint that trembles, or rests elsewhere on another day, has no say.

    Attributes:
        step_seconds: The length of a typical step.
    """

    def __init__(self, runs: Sequence[Run]) -> None:
        usual = [run for run in runs if run.familiar]
        lengths = [step.end - step.start for run in usual for step in run.steps]
        self.step_seconds = float(np.median(lengths or [1.0]))
        self._courses = {run: _course(run) for run in runs}
        courses = np.array([self._courses[run] for run in usual])
        variance = np.median(np.square(courses).mean(axis=1), axis=0) + 1e-20
        self._course = np.median(courses, axis=0)
        self._regularity = (np.square(self._course).mean(axis=0) / variance).clip(max=1)
        self._ranges = np.median(np.ptp(courses, axis=1), axis=0)
        self._scale = (self._regularity + 0.02) / np.sqrt(variance) * (variance > 1e-18)
        self._changes: dict[Run, tuple[Floats, Floats]] = {}
        self._looks: dict[tuple[Run, FoundStep], Floats] = {}
        for run in runs:
            self._read(run)
        changes = [self._changes[run][1] for run in usual]
        self._least = STILL * np.median(
            [np.quantile(own, 0.75) for own in changes if len(own)] or 0
        )

    def still(self, run: Run) -> list[tuple[float, float]]:
        """The stretches from a run's first step to its last in which hardly anything changes."""
        times, changes = self._changes[run]
        flags = changes < self._least
        groups = [list(own) for is_still, own in groupby(range(len(flags)), flags.item) if is_still]
        return [(float(times[own[0]]), float(times[own[-1]])) for own in groups]

    def look(self, run: Run, step: FoundStep) -> Floats:
        """The mean of each half of a step, beside the rest of its run, whose radius is about 1."""
        return self._looks[run, step]

    def likeness(self, run: Run, backwards: bool = False) -> float:
        """The correlation of a run's course with the usual one, after dynamic time warping."""
        own = self._courses[run][:: -1 if backwards else 1] * self._scale
        usual = self._course * self._scale
        own, usual = (course / (np.linalg.norm(course) + 1e-12) for course in (own, usual))
        totals = [0.0, *[np.inf] * PARTS]
        for costs in np.square(own[:, None] - usual).sum(axis=2).tolist():
            before, totals = totals, [np.inf]
            for j, cost in enumerate(costs):
                totals.append(min(before[j] + 2 * cost, before[j + 1] + cost, totals[j] + cost))
        return 1 - totals[-1] / 4

    def stuck(self, run: Run) -> list[int]:
        """The sensors' channels that move alike in the other runs, and hardly at all in this."""
        sizes = [rows.shape[1] for _, rows in sorted(run.video.signals.items())] or [
            len(self._scale)
        ]
        telling = (np.repeat(sizes, sizes) <= MOST_SENSORS) & (self._regularity >= REGULAR)
        flat = np.ptp(self._courses[run], axis=0) < STUCK * self._ranges
        return [int(channel) for channel in np.flatnonzero(telling & flat)]

    def _read(self, run: Run) -> None:
        points, centres = _active(run)
        points = (points - points.mean(axis=0)) * self._scale
        points /= np.linalg.norm((self._regularity + 0.02) * (self._scale > 0)) or 1
        rate = run.video.n_segments / run.video.duration
        size = max(round(self.step_seconds / MOMENTS * rate), 1)
        sums = np.pad(points.cumsum(axis=0), ((1, 0), (0, 0)))
        means = (sums[size:] - sums[:-size]) / size
        changes = np.linalg.norm(means[size:] - means[:-size], axis=1)
        self._changes[run] = centres[size : size + len(changes)], changes
        for step in run.steps:
            first, end = np.searchsorted(centres, [step.start, step.end]).tolist()
            own = points[min(first, len(points) - 1) : max(end, first + 1)]
            halves = own[: (len(own) + 1) // 2], own[len(own) // 2 :]
            self._looks[run, step] = np.concatenate([half.mean(axis=0) for half in halves]) / 2**0.5


def _active(run: Run) -> tuple[Floats, Floats]:
    """The channels and the times of the segments from a run's first step to its last."""
    first, last = run.video.segment_at(run.active)
    own = slice(first, max(last, first + 1))
    return channels(run.video)[own].astype(float), run.video.centres[own]


def _course(run: Run) -> Floats:
    """(PARTS, d) the mean channels in equal parts of the run, less the mean of all."""
    points = _active(run)[0]
    firsts = np.arange(PARTS) * len(points) // PARTS
    means = (
        np.add.reduceat(points, firsts) / np.diff(firsts, append=len(points)).clip(min=1)[:, None]
    )
    return np.asarray(means - means.mean(axis=0))
