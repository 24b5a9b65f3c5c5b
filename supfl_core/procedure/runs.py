"""From videos and their summaries to runs: each is the procedure once, with its steps named."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise
from typing import TypeVar

import numpy as np

from supfl_core.base.annotations import Mark, Step
from supfl_core.base.arrays import Floats, Ints
from supfl_core.base.summary import FoundStep, Summary
from supfl_core.base.video import Video

StepT = TypeVar("StepT", Step, FoundStep)

LEAST_STEPS = 3  # Two steps that take turns are no procedure to count.
LEAST_LENGTH = 1.65  # In whole procedures. With fewer steps, one run has only gone back a bit.
RECURRING = 0.9  # The share of the procedure's steps that marks must show twice, to show cycles.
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
    def idle(self) -> tuple[tuple[float, float], ...]:
        """The start and end, in seconds, of each stretch that lies in no step."""
        times = [self.start, *(t for step in self.steps for t in (step.start, step.end)), self.end]
        return tuple((a, b) for a, b in zip(times[::2], times[1::2], strict=True) if a < b)


def visits(steps: Iterable[StepT]) -> list[list[StepT]]:
    """The steps in groups: stretches of one name in a row are one visit, with pauses in it."""
    return [list(own) for _, own in groupby(steps, lambda step: step.name)]


def sequence(steps: Iterable[Step | FoundStep | Mark]) -> tuple[str, ...]:
    """The name of each of the `visits`."""
    return tuple(name for name, _ in groupby(step.name for step in steps))


def totals(steps: Iterable[Step | FoundStep]) -> dict[str, float]:
    """The seconds spent in each step, without the pauses between its stretches."""
    seconds: dict[str, float] = {}
    for step in steps:
        seconds[step.name] = seconds.get(step.name, 0.0) + step.end - step.start
    return seconds


def runs_of(video: Video, summary: Summary, cycles_of: int = 0) -> list[Run]:
    """The video as one run. Or each cycle as one, given how many steps the procedure has."""
    familiar, start = summary.familiar or summary.finished, float(video.edges[0])
    whole = Run(video.name, video, start, video.duration, summary.steps, familiar, summary.finished)
    parts = cycles(whole.steps, cycles_of if familiar else 0)
    if len(parts) == 1:
        return [whole]
    cuts = [start, *((a[-1].end + b[0].start) / 2 for a, b in pairwise(parts)), whole.end]
    return [
        replace(whole, name=f"{whole.name}, cycle {i}", start=cuts[i - 1], end=cuts[i], steps=steps)
        for i, steps in enumerate(parts, 1)
    ]


def shows_cycles(names: Sequence[str], n_steps: int) -> bool:
    """Whether a person's marks go through the whole procedure more than once.

    That most steps come back is not enough: a knot has two throws, and is still one run.

    Examples:
        >>> shows_cycles("abcd" "abcd", 4), shows_cycles("abcd" "abcd" "e", 5)
        (True, False)
    """
    recurring = sum(count > 1 for count in Counter(names).values())
    return recurring >= RECURRING * n_steps and len(_cycle_cuts(names, n_steps)) > 2


def cycles(steps: Sequence[StepT], n_steps: int) -> list[tuple[StepT, ...]]:
    """Cut a recording's steps into the cycles of a procedure that has `n_steps` different ones."""
    groups, cuts = visits(steps), _cycle_cuts(sequence(steps), n_steps)
    return [tuple(step for group in groups[a:b] for step in group) for a, b in pairwise(cuts)]


def _cycle_cuts(names: Sequence[str], n_steps: int) -> list[int]:
    """Where each cycle starts, and the last one ends.

    A cycle pays for each step that it repeats or lacks, and a cut is rewarded where steps that
    usually come late give way to early ones. The cheapest cuts and the steps' usual places are
    found in turn.

    Examples:
        >>> _cycle_cuts("abcd" "acbd" "abd", 4), _cycle_cuts("abcbcd", 4)
        ([0, 4, 8, 11], [0, 6])
    """
    numbers = {name: i for i, name in enumerate(dict.fromkeys(names))}
    if min(len(numbers), n_steps) < LEAST_STEPS or len(names) < LEAST_LENGTH * n_steps:
        return [0, len(names)]
    labels = np.array([numbers[name] for name in names])
    places = np.arange(len(numbers)) / len(numbers)
    for _ in range(3):
        cuts = _cheapest_cuts(labels, places[labels], n_steps)
        within = np.concatenate([(np.arange(size) + 0.5) / size for size in np.diff(cuts)])
        places = np.bincount(labels, within) / np.bincount(labels)
    return cuts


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
