"""The order of the steps: the usual one, and two runs held against each other."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import median

import numpy as np

from supfl_core.base.summary import FoundStep
from supfl_core.learning.ordering import usual_order
from supfl_core.procedure.runs import Run


def order_of(runs: Sequence[Run]) -> list[str]:
    """The steps' names in their usual order, going by where in a run each first starts."""
    places = defaultdict(list)
    for run in runs:
        for name, start in {step.name: step.start for step in reversed(run.steps)}.items():
            places[name].append((start - run.start) / (run.end - run.start))
    visits = [[step.name for step in run.visits] for run in runs]
    return usual_order(visits, {name: median(own) for name, own in places.items()})


def aligned(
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
