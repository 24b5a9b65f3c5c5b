"""Which segments and videos the baselines look at: even samples, and those near the marks."""

from collections.abc import Sequence

import numpy as np

from supfl_core.base.arrays import Bools, Ints

MAX_CANDIDATES = 2000
"""Past this many segments, methods that compare all pairs pick among evenly spaced ones."""
EPOCH_VIDEOS = 64


def near_marks(marks: Ints, n: int, share: float) -> Bools:
    """(n,) the segments within `share` of the way from a mark to the next mark or the video's end.

    One marked segment stands for a step, and its neighbours would do as well, so they must not
    count as wrong.
    """
    position = np.arange(n)
    fences = np.concatenate([[-1 - marks[0]], marks, [2 * n - 1 - marks[-1]]])
    progress = np.interp(position, fences, np.arange(len(fences)))
    return np.asarray(np.abs(progress - progress.round()) <= share)


def evenly(n: int, most: int) -> Ints:
    """All of the numbers below `n`, or `most` evenly spaced ones."""
    count = min(n, most)
    return (2 * np.arange(count) + 1) * n // (2 * count)


def thinned(n: int, marks: Ints, most: int, rng: np.random.Generator) -> Ints:
    """The marks and at most `most` other segments, evenly spaced from a random start. Sorted."""
    others = np.setdiff1d(np.arange(n), marks)
    if len(others) > most:
        others = others[((np.arange(most) + rng.random()) * len(others) / most).astype(int)]
    return np.union1d(marks, others)


def epoch_order(videos: Sequence[object], rng: np.random.Generator) -> list[int]:
    """The order of the videos in one epoch. A large task gives a sample of them."""
    order: list[int] = rng.permutation(len(videos))[:EPOCH_VIDEOS].tolist()
    return order
