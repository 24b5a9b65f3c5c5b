"""Which step each chapter shows, judged by its appearance and by the steps around it."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from supfl_core.base.arrays import Floats, Ints
from supfl_core.methods.supfl_time.targets import AlignedVideo

BEAM = 64
APPEARANCE = 2.0  # Weights of the log-chances.
ORDER = 0.5
SPLIT = -2.0  # Log-score of two chapters in a row that show one step.
SURELY_IDLE = 0.8


@dataclass(frozen=True, eq=False)
class Grammar:
    """How the marked videos go through the task's K steps."""

    follows: Floats
    """(K + 1, K) log-chance of each step after each other one; the last row opens a video."""
    returns: Floats
    """(K,) log-chance that a step which has been left comes again."""

    @classmethod
    def fit(cls, aligned: Sequence[AlignedVideo], n_steps: int) -> "Grammar":
        follows = np.full((n_steps + 1, n_steps), 2 / n_steps)
        for video in aligned:
            for before, after in pairwise([n_steps, *video.steps]):
                follows[before, after] += 1
        uses = np.array([np.bincount(video.steps, minlength=n_steps) for video in aligned])
        repeats = (uses - 1).clip(min=0).sum(axis=0)
        usual = (repeats.sum() + 0.5) / (uses.sum() + 1)
        # Each estimate is drawn towards that of all steps, as a few videos say little about one.
        return cls(
            np.log(follows / follows.sum(axis=1, keepdims=True)),
            np.log((repeats + 3 * usual) / (uses.sum(axis=0) + 3)),
        )

    def usual_order(self) -> list[int]:
        """The steps from the start, each time the likeliest that has not come yet."""
        waiting, order = list(range(len(self.returns))), [-1]
        while waiting:
            order.append(waiting.pop(int(self.follows[order[-1], waiting].argmax())))
        return order[1:]

    def decode(self, chances: Floats, cuts: Ints) -> Ints:
        """The step of each chapter, or -1 for idle time, by beam search.

        `chances` is (n, K + 1), with idle time last. Chapter i runs from cuts[i] to cuts[i + 1].
        """
        n_steps, sizes = len(self.returns), np.diff(cuts)
        shown = np.add.reduceat(chances, cuts[:-1]) / sizes[:, None]
        active = np.flatnonzero(shown[:, -1] < SURELY_IDLE)
        fits = APPEARANCE * np.log(shown[:, :-1] + 1e-3)
        scores, last = np.zeros(1), np.array([n_steps])
        used, beams = np.zeros((1, n_steps), bool), []
        for fit in fits[active]:
            moves = ORDER * self.follows[last] + used * self.returns
            moves = np.where(last[:, None] == np.arange(n_steps), np.maximum(moves, SPLIT), moves)
            options = (scores[:, None] + moves + fit).ravel()
            best = np.argsort(-options, kind="stable")[:BEAM]
            scores, (parent, last) = options[best], np.divmod(best, n_steps)
            used = used[parent] | (last[:, None] == np.arange(n_steps))
            beams.append((parent, last))
        steps, place = np.full(len(sizes), -1), 0
        for chapter, (parent, last) in zip(active[::-1], beams[::-1], strict=True):
            steps[chapter], place = last[place], parent[place]
        return steps
