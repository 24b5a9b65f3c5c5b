"""The usual order of steps, though no two runs may agree on it."""

from collections import Counter
from collections.abc import Hashable, Sequence
from itertools import pairwise
from typing import TypeVar

import numpy as np

from supfl_core.base.arrays import Ints

StepT = TypeVar("StepT", bound=Hashable)

SETTLED = 0.8
"""The share of the runs with two steps that must agree on their order, for it to be a rule."""


def precedence(runs: Sequence[Sequence[StepT]], steps: Sequence[StepT]) -> Ints:
    """(K, K) in how many runs the row's step first comes before the column's does."""
    firsts = np.array(
        [[run.index(step) if step in run else np.nan for step in steps] for run in runs]
    ).reshape(len(runs), len(steps))
    return np.asarray((firsts[:, :, None] < firsts[:, None, :]).sum(axis=0))


def usual_order(runs: Sequence[Sequence[StepT]], given: Sequence[StepT] = ()) -> list[StepT]:
    """List the runs' steps so that few pairs stand against the order in which the runs have them.

    Steps that are `given` keep that order, whatever the runs do. Next comes every pair that is
    `SETTLED`. Within those rules, steps stay together that mostly follow each other: cutting a
    tomato may come early or late, and putting it in the bowl still comes just after. The majority
    decides the rest.

    Examples:
        >>> "".join(usual_order(["abcd"] * 5 + ["abXcd"] * 2))
        'abXcd'
        >>> "".join(usual_order(["abXcd"] * 2, given="ba"))
        'baXcd'
        >>> "".join(usual_order(["abxy", "xyab", "axby", "abxy", "xyab"]))
        'abxy'
    """
    visits = Counter(step for run in runs for step in run)
    steps = list(visits)
    before = precedence(runs, steps)
    rules = before * (before >= SETTLED * (before + before.T))
    rules += precedence([given], steps) * (rules.sum() + 1)
    worth = before + rules * (before.sum() + 1)

    def broken(chains: list[list[int]]) -> int:
        order = np.array([step for chain in chains for step in chain], int)
        return int(np.tril(rules[np.ix_(order, order)]).sum())

    chains = _arranged([[step] for step in range(len(steps))], worth)
    for (first, second), count in Counter(p for run in runs for p in pairwise(run)).most_common():
        head = next((chain for chain in chains if steps[chain[-1]] == first), None)
        tail = next((chain for chain in chains if steps[chain[0]] == second), None)
        if head and tail and head != tail and 2 * count > max(visits[first], visits[second]):
            others = [chain for chain in chains if chain not in (head, tail)]
            chains = min(_arranged([head + tail, *others], worth), chains, key=broken)
    return [steps[step] for chain in chains for step in chain]


def _arranged(chains: list[list[int]], worth: Ints) -> list[list[int]]:
    """Order chains of steps. `worth` is what is gained if the row's step is before the column's."""
    holds = np.zeros((len(chains), len(worth)), int)
    for row, chain in zip(holds, chains, strict=True):
        row[chain] = 1
    worth = holds @ worth @ holds.T
    np.fill_diagonal(worth, 0)
    # First take, each time, the chain that has least reason to wait.
    waiting, order = list(range(len(chains))), []
    while waiting:
        order.append(waiting.pop(int(worth[np.ix_(waiting, waiting)].sum(axis=0).argmin())))
    # Then move single chains for as long as that pays.
    moved = True
    while moved:
        moved = False
        for one in order.copy():
            place = order.index(one)
            order.remove(one)
            gains = np.cumsum([0, *(worth[order, one] - worth[one, order])])
            if gains.max() > gains[place]:
                place, moved = int(gains.argmax()), True
            order.insert(place, one)
    return [chains[one] for one in order]
