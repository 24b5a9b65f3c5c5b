"""Marks for the steps that a person forgot. Unmarked, they would be taught as their neighbours.

A step seems forgotten where the other recordings have it between the same two steps, and its look
shows there. On training recordings that finds half of those left out, with 1% of false marks.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
from scipy.ndimage import uniform_filter1d

from supfl_core.base.arrays import Floats, Ints
from supfl_core.methods.decoding import Habits
from supfl_core.methods.supfl_time.alignment import Alignment, Marked, steps_seen

PROOF = 0.5  # Nats.


def with_forgotten(
    points: Sequence[Floats], marked: Sequence[Marked], steps: Sequence[Ints], alignment: Alignment
) -> list[tuple[Marked, Ints]]:
    """Each recording's marks and their steps, completed. The arguments are as for `align`."""
    lengths, log_odds = steps_seen(points, marked, steps, alignment)
    names = dict(zip(np.concatenate(steps), (x for own in marked for x in own.names), strict=True))
    completed = []
    for i, (own, numbers) in enumerate(zip(marked, steps, strict=True)):
        others, found = [*steps[:i], *steps[i + 1 :]], []
        if others and not own.is_exact:
            habits = Habits.fit(others, [np.ones(len(run)) for run in others], len(lengths))
            found = list(_forgotten(own, numbers, log_odds[i], lengths, habits))
        cells, labels = np.array(found, np.int64).reshape(-1, 2).T
        at = np.searchsorted(own.marks, cells)
        called = np.insert(np.array(own.names, object), at, [names[label] for label in labels])
        more = np.insert(own.marks, at, cells), tuple(called), np.insert(own.spans, at, np.nan, 0)
        completed.append((Marked(*more, own.idle, own.boundaries), np.insert(numbers, at, labels)))
    return completed


def _forgotten(
    marked: Marked, steps: Ints, log_odds: Floats, lengths: Floats, habits: Habits
) -> Iterator[tuple[int, int]]:
    """The cell and the step of at most one new mark between each two."""
    (n, k), sizes = log_odds.shape, lengths.round().clip(min=1).astype(int)
    shown = np.column_stack(list(map(uniform_filter1d, log_odds.T, sizes)))
    follows = np.pad(habits.follows, ((0, 0), (0, 1)), constant_values=-np.log(k))
    returns = habits.returns * np.isin(np.arange(k), steps)
    starts, ends = marked.spans.T
    for (first, end), pair in zip(
        pairwise([-1, *marked.marks, n]), pairwise([-1, *steps, -1]), strict=True
    ):
        (before, after), cells = pair, np.arange(first + 1, end)
        rivals = shown[cells][:, [step for step in pair if step >= 0]].max(axis=1, initial=0)
        order = follows[before, :-1] + follows[:-1, after] - follows[before, after]
        merits = shown[cells] - rivals[:, None] + order + returns
        taken = marked.idle[cells] | ((starts <= cells[:, None]) & (cells[:, None] < ends)).any(1)
        room = np.minimum(cells - first, end - cells)[:, None] >= lengths / 2
        merits[~room | taken[:, None] | np.isin(np.arange(k), pair)] = -np.inf
        if merits.max(initial=-np.inf) > PROOF:
            row, step = np.unravel_index(merits.argmax(), merits.shape)
            yield int(cells[row]), int(step)
