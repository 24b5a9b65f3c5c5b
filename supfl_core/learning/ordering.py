"""The order in which a procedure's steps usually come, when no two runs agree on it."""

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from itertools import pairwise
from statistics import fmean
from typing import TypeVar

StepT = TypeVar("StepT", bound=Hashable)


def usual_order(runs: Sequence[Sequence[StepT]], places: Mapping[StepT, float]) -> list[StepT]:
    """Sort steps by their usual places in a run, but keep together those that belong together.

    Cutting a tomato may come early or late, and putting it in the bowl still comes just after. So
    two steps are chained if the first is mostly followed by the second, which mostly follows it.

    Examples:
        >>> usual_order(["abxy", "xyab", "abxy"], {"a": 0.3, "x": 0.4, "b": 0.5, "y": 0.6})
        ['a', 'b', 'x', 'y']
    """
    visits = Counter(step for run in runs for step in run)
    chains = {step: [step] for step in places}
    for (first, second), count in Counter(p for run in runs for p in pairwise(run)).most_common():
        if 2 * count > max(visits[first], visits[second]) and chains[first] is not chains[second]:
            chain = chains[first] + chains[second]
            chains |= dict.fromkeys(chain, chain)
    whole = [chain for step, chain in chains.items() if chain[0] == step]
    whole.sort(key=lambda chain: fmean(places[step] for step in chain))
    return [step for chain in whole for step in chain]
