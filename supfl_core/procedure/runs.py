"""From videos and their summaries to runs: each is the procedure once, with its steps named."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby, pairwise
from typing import Any

import numpy as np

from supfl_core.base.arrays import Floats, Ints
from supfl_core.base.summary import FoundStep, Summary
from supfl_core.base.video import Video
from supfl_core.methods.protocol import Method, capabilities
from supfl_core.procedure.naming import named_alike

LEAST_STEPS = 3  # Two steps that take turns are no procedure to count.
LEAST_LENGTH = 1.65  # In whole procedures. With fewer steps, one run has only gone back a bit.
WHOLE = 0.6  # The share of the procedure's steps from which a cycle counts as whole.
MOST_MISFIT = 0.6  # Steps repeated in a cycle or missing from it, for each step found.
RESTART = 0.3  # The reward for a cut from late steps to early ones, in whole procedures.
LONGEST = 4  # The most steps in a cycle, in whole procedures.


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
        finished: Whether a person has vouched for all its steps, and so for what it lacks.
    """

    name: str
    video: Video
    start: float
    end: float
    steps: tuple[FoundStep, ...]
    familiar: bool = True
    finished: bool = False

    @property
    def active(self) -> tuple[float, float]:
        """The start of the first step and the end of the last, in seconds."""
        return (self.steps[0].start, self.steps[-1].end) if self.steps else (self.start, self.end)

    @property
    def idle(self) -> tuple[tuple[float, float], ...]:
        """The start and end, in seconds, of each stretch that lies in no step."""
        times = [self.start, *(t for step in self.steps for t in (step.start, step.end)), self.end]
        return tuple((a, b) for a, b in zip(times[::2], times[1::2], strict=True) if a < b)

    @cached_property
    def visits(self) -> tuple[FoundStep, ...]:
        """The steps, with stretches of one name in a row as one, the pause between included."""
        groups = [list(group) for _, group in groupby(self.steps, lambda step: step.name)]
        return tuple(
            replace(max(g, key=lambda step: step.end - step.start), start=g[0].start, end=g[-1].end)
            for g in groups
        )

    @cached_property
    def seconds(self) -> dict[str, float]:
        """The total time of each step that the run has, by name."""
        totals: dict[str, float] = {}
        for step in self.steps:
            totals[step.name] = totals.get(step.name, 0.0) + step.end - step.start
        return totals


def sureness(step: FoundStep) -> float:
    """How far to trust a step's name: wholly if a person gave it, by half if nobody measured it."""
    if step.source == "person" and step.naming == "named":
        return 1.0
    return 0.5 if step.confidence is None else step.confidence


def runs_of(
    method: Method[Any], videos: Sequence[Video], summaries: Sequence[Summary]
) -> list[Run]:
    """A run for each video, or for each cycle of a video that repeats the procedure."""
    summaries = named_alike(method, videos, summaries)
    names = capabilities(method).found or {step.name for own in summaries for step in own.steps}
    runs = []
    for video, own in zip(videos, summaries, strict=True):
        familiar, start = own.familiar or own.finished, float(video.edges[0])
        whole = Run(video.name, video, start, video.duration, own.steps, familiar, own.finished)
        runs += _cycles(whole, len(names)) if familiar else [whole]
    return runs


def _cycles(whole: Run, n_steps: int) -> list[Run]:
    visits = whole.visits
    starts = cycle_starts([step.name for step in visits], n_steps)
    if len(starts) == 1:
        return [whole]
    cuts = [(visits[i - 1].end + visits[i].start) / 2 for i in starts[1:]]
    cycles = []
    for number, (start, end) in enumerate(pairwise([whole.start, *cuts, whole.end]), 1):
        steps = tuple(step for step in whole.steps if start <= step.start < end)
        name = f"{whole.name}, cycle {number}"
        cycles.append(replace(whole, name=name, start=start, end=end, steps=steps))
    return cycles


def cycle_starts(names: Sequence[str], n_steps: int) -> list[int]:
    """Where each cycle starts in a sequence of steps; [0] if it shows the procedure once.

    A cycle pays for each step that it repeats or lacks, and a cut is rewarded where steps that
    usually come late give way to early ones. The cheapest cuts and the steps' usual places are
    found in turn.

    Args:
        names: The steps in order of time.
        n_steps: How many different steps the procedure has.

    Examples:
        >>> cycle_starts("abcd" "acbd" "abd", 4), cycle_starts("abcbcd", 4)
        ([0, 4, 8], [0])
    """
    numbers = {name: i for i, name in enumerate(dict.fromkeys(names))}
    labels, n_steps = np.array([numbers[name] for name in names]), max(n_steps, len(numbers))
    if len(numbers) < LEAST_STEPS or len(names) < LEAST_LENGTH * n_steps:
        return [0]
    places = np.arange(len(numbers)) / len(numbers)
    for _ in range(3):
        cuts = _cheapest_cuts(labels, places[labels], n_steps)
        within = np.concatenate([(np.arange(size) + 0.5) / size for size in np.diff(cuts)])
        places = np.bincount(labels, within) / np.bincount(labels)
    distinct = np.array([len(set(labels[a:b])) for a, b in pairwise(cuts)])
    misfit = (len(names) - distinct.sum() + (n_steps - distinct).sum()) / len(names)
    is_cyclic = (distinct >= WHOLE * n_steps).sum() >= 2 and misfit <= MOST_MISFIT
    return cuts[:-1] if is_cyclic else [0]


def _cheapest_cuts(labels: Ints, places: Floats, n_steps: int) -> list[int]:
    n = len(labels)
    drops = np.append(0, places[:-1] - places[1:])
    best, starts = np.append(0, np.full(n, np.inf)), np.zeros(n + 1, int)
    for first in range(n):
        seen: set[int] = set()
        opening = best[first] - RESTART * n_steps * drops[first]
        for end in range(first + 1, min(first + LONGEST * n_steps, n) + 1):
            seen.add(labels[end - 1])
            cost = opening + (end - first - len(seen)) + (n_steps - len(seen))
            if cost < best[end]:
                best[end], starts[end] = cost, first
    cuts = [n]
    while cuts[-1]:
        cuts.append(int(starts[cuts[-1]]))
    return cuts[::-1]
