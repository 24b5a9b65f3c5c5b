"""The usual order of steps, though no two runs may agree on it."""

from collections.abc import Hashable, Sequence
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
    `SETTLED`, and then the majority.

    Examples:
        >>> "".join(usual_order(["abcd"] * 5 + ["abXcd"] * 2))
        'abXcd'
        >>> "".join(usual_order(["abXcd"] * 2, given="ba"))
        'baXcd'
    """
    steps = list(dict.fromkeys(step for run in runs for step in run))
    before = precedence(runs, steps)
    settled = before * (before >= SETTLED * (before + before.T))
    worth = before + settled * (before.sum() + 1)
    worth += precedence([given], steps) * (worth.sum() + 1)

    # First take, each time, the step that has least reason to wait.
    waiting, order = list(range(len(steps))), []
    while waiting:
        order.append(waiting.pop(int(worth[np.ix_(waiting, waiting)].sum(axis=0).argmin())))
    # Then move single steps for as long as that pays.
    moved = True
    while moved:
        moved = False
        for step in order.copy():
            place = order.index(step)
            order.remove(step)
            gains = np.cumsum([0, *(worth[order, step] - worth[step, order])])
            if gains.max() > gains[place]:
                place, moved = int(gains.argmax()), True
            order.insert(place, step)
    return [steps[i] for i in order]
