"""Cutting the steps of one long recording into the cycles of a repeated procedure."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from supfl_core.base.arrays import Floats, Ints

LEAST_STEPS = 3  # Two steps that take turns are no procedure to count.
LEAST_LENGTH = 1.65  # In whole procedures. With fewer steps, one run has only gone back a bit.
WHOLE = 0.6  # The share of the procedure's steps from which a cycle counts as whole.
MOST_MISFIT = 0.6  # Steps repeated in a cycle or missing from it, for each step found.
RESTART = 0.3  # The reward for a cut from late steps to early ones, in whole procedures.
LONGEST = 4  # The most steps in a cycle, in whole procedures.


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
