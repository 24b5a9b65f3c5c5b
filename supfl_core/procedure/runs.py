"""From videos and their summaries to runs: each is the procedure once, with its steps named."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise
from typing import Any

import numpy as np

from supfl_core.base.marked_parts import Rows
from supfl_core.base.summary import FoundStep, Summary, own_name
from supfl_core.base.video import Video
from supfl_core.methods.protocol import Method, capabilities
from supfl_core.procedure.cycles import cycle_starts
from supfl_core.procedure.grid import group_steps, named_steps
from supfl_core.procedure.missing import is_corrected, seconds_by_name


@dataclass(frozen=True, eq=False)
class Run:
    """The procedure, done once: a whole video, or one cycle of a long one.

    Attributes:
        name: The video's name, or as in "monday, cycle 2".
        video: The whole video. All times and segment numbers here are its own.
        start: In seconds.
        end: In seconds.
        steps: What was found, in order of time. A name means one step in all runs.
        familiar: False if the run is unlike all that the model learned from. It then counts in no
            time or order, and has no finding about a step.
    """

    name: str
    video: Video
    start: float
    end: float
    steps: tuple[FoundStep, ...]
    familiar: bool = True

    @property
    def corrected(self) -> bool:
        """Whether the steps are the user's own, which count as certain."""
        return is_corrected(self.steps)

    @property
    def active(self) -> tuple[float, float]:
        """The start of the first step and the end of the last, in seconds."""
        return (self.steps[0].start, self.steps[-1].end) if self.steps else (self.start, self.end)

    @property
    def idle(self) -> tuple[tuple[float, float], ...]:
        """The start and end, in seconds, of each stretch that lies in no step."""
        times = [self.start, *(t for step in self.steps for t in (step.start, step.end)), self.end]
        return tuple((a, b) for a, b in zip(times[::2], times[1::2], strict=True) if a < b)

    @property
    def visits(self) -> tuple[FoundStep, ...]:
        """The steps, with stretches of one name in a row as one, the pause between included."""
        groups = [list(group) for _, group in groupby(self.steps, lambda step: step.name)]
        return tuple(
            replace(max(g, key=lambda step: step.end - step.start), start=g[0].start, end=g[-1].end)
            for g in groups
        )

    @property
    def seconds(self) -> dict[str, float]:
        """The total time of each step that the run has, by name."""
        return seconds_by_name(self.steps)


def runs_of(
    method: Method[Any], videos: Sequence[Video], summaries: Sequence[Summary]
) -> list[Run]:
    """A run for each video, or for each cycle of a video that repeats the procedure."""
    steps = [summary.steps for summary in summaries]
    if not all(own_name(step) for own in steps for step in own):
        grid = group_steps(method, videos, summaries)
        steps = [
            named_steps(summary, [grid.steps[i] for i in row.steps])
            for summary, row in zip(summaries, grid.rows, strict=True)
        ]
    n_steps = len(capabilities(method).found or {step.name for own in steps for step in own})
    runs = []
    for video, summary, own in zip(videos, summaries, steps, strict=True):
        familiar = summary.familiar or is_corrected(own)
        whole = Run(video.name, video, float(video.edges[0]), video.duration, own, familiar)
        runs += _cycles(method, whole, n_steps) if familiar else [whole]
    return runs


def _cycles(method: Method[Any], whole: Run, n_steps: int) -> list[Run]:
    visits = whole.visits
    starts = cycle_starts([step.name for step in visits], n_steps)
    if len(starts) == 1:
        return [whole]
    cuts = [
        whole.start,
        *((visits[i - 1].end + visits[i].start) / 2 for i in starts[1:]),
        whole.end,
    ]
    cycles = []
    for number, (start, end) in enumerate(pairwise(cuts), 1):
        steps = tuple(step for step in whole.steps if start <= step.start < end)
        cycle = Run(f"{whole.name}, cycle {number}", whole.video, start, end, steps)
        again = capabilities(method).steps and not whole.corrected
        cycles.append(_summarized_alone(method, cycle) if again else cycle)
    return cycles


def _summarized_alone(method: Method[Any], cycle: Run) -> Run:
    """In one cycle the model can use what it knows of each step's place, and that few return."""
    video = cycle.video
    kept = (cycle.start <= video.centres) & (video.centres < cycle.end)
    first = int(np.argmax(kept))
    part = Video(video.name, video.times[kept], Rows(video, kept), video.spec)
    summary = method.summarize(part)
    steps = tuple(
        replace(
            step,
            start=max(step.start, cycle.start),
            end=min(step.end, cycle.end),
            representative=first + step.representative,
        )
        for step in summary.steps
    )
    return replace(cycle, steps=steps, familiar=summary.familiar)
