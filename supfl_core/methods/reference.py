"""Normal runs, against which a report judges others. A model keeps those that it learned from."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import median
from typing import Any, NamedTuple

import numpy as np

from supfl_core.base.annotations import Step, is_step
from supfl_core.base.summary import FoundStep, Summary
from supfl_core.base.video import Video, all_marks

PAUSES = (3.0, 7.0, 20.0, 60.0)
"""Stillness is looked for over each of these lengths, in seconds, since short pauses are normal."""


class Lull(NamedTuple):
    """A stretch, and how much the features `change` in it, as a share of what they usually do."""

    change: float
    start: float
    end: float


@dataclass(frozen=True)
class NormalRun:
    """All that is kept of a recording to judge others by.

    Attributes:
        steps: In order of time.
        stillness: The `change` in each of its `lulls`.
        many_runs: Whether it was said to repeat the procedure.
    """

    steps: tuple[Step, ...]
    stillness: tuple[float, ...]
    many_runs: bool = False

    @classmethod
    def of(cls, video: Video, found: Iterable[Step | FoundStep]) -> "NormalRun":
        """`found` has at least one step."""
        steps = tuple(Step(step.name, float(step.start), float(step.end)) for step in found)
        own = lulls(video, steps[0].start, steps[-1].end)
        return cls(steps, tuple(lull.change for lull in own), video.many_runs)

    @classmethod
    def restored(cls, stored: Mapping[str, Any]) -> "NormalRun":
        """The reverse of `dataclasses.asdict`."""
        steps = tuple(Step(**step) for step in stored["steps"])
        return cls(steps, tuple(stored["stillness"]), stored["many_runs"])

    def with_names(self, names: Mapping[str, str | None]) -> "NormalRun":
        """As `Method.with_names`."""
        steps = (replace(step, name=names.get(step.name, step.name) or "") for step in self.steps)
        return replace(self, steps=tuple(step for step in steps if step.name))


def learned_runs(videos: Sequence[Video], summarize: Callable[..., Summary]) -> Iterator[NormalRun]:
    """The marked videos that show whole runs. A model's `summarize` finds where loose marks end."""
    for video in videos:
        # Where marks stop long before the end, a run is over only if it has its share of them.
        usual = median(len(other.marked_steps) for other in videos)
        if video.marked_until is not None and len(video.marked_steps) < usual:
            continue
        inside = [pair for pair in video.marked_steps if 0 <= pair[0].time <= video.duration]
        if not (given := [mark if np.isnan(step.start) else step for mark, step in inside]):
            continue
        exact = [each for each in given if isinstance(each, Step) and each.name]
        if len(exact) == len(given):
            yield NormalRun.of(video, exact)
        else:
            special = (mark for mark in all_marks(video) if not is_step(mark))
            marks = [*given, *(mark for mark in special if mark.time <= video.duration)]
            yield NormalRun.of(video, summarize(video, marks=marks, exhaustive=True).steps)


def lulls(video: Video, start: float, end: float) -> list[Lull]:
    """For each length in `PAUSES`, the stillest stretch of that length from `start` to `end`.

    Where there is none of that length, it is the whole, with a change of 1.
    """
    first, last = video.segment_at([start, end]).tolist()
    times = video.centres[first : last + 1]
    changes = np.linalg.norm(
        np.diff(video.features[first : last + 1].astype(float), axis=0), axis=1
    )
    if changes.any():  # Beside a spike, all else would seem to stand still.
        changes = changes.clip(max=np.quantile(changes[changes > 0], 0.9))
    travelled = np.append(0, changes.cumsum())
    found = []
    for seconds in PAUSES:
        size = int(times.searchsorted(times[0] + seconds))
        if size >= len(times) or not travelled[-1]:
            found.append(Lull(1.0, start, end))
            continue
        means = (travelled[size:] - travelled[:-size]) / size
        at = int(means.argmin())
        change = means[at] / changes.mean()
        found.append(Lull(float(change), float(times[at]), float(times[at + size])))
    return found
