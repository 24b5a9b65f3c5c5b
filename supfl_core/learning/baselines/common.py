"""What the baselines share: their examples, their targets, and thinning long videos."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np

from supfl_core.base.arrays import Bools, Floats, Ints
from supfl_core.learning.settings import check_numbers

Weights: TypeAlias = Mapping[str, Floats]
MAX_CANDIDATES = 2000
"""Past this many segments, methods that compare all pairs pick among evenly spaced ones."""
EPOCH_VIDEOS = 64


@dataclass(frozen=True)
class BaselineSettings:
    epochs: int = 30
    patience: int = 10
    """Epochs without a better validation score before training stops; 0 never stops."""
    inputs: int = 32
    """Features are narrowed to this many principal axes before anything is learned from them."""

    def __post_init__(self) -> None:
        check_numbers(self, ("epochs", "patience"), whole=True)
        check_numbers(self, ("inputs",), whole=True, positive=True)


class Example(NamedTuple):
    """One training video: raw `features` (n, d), narrowed `inputs` (n, f), and marked segments."""

    features: Floats
    inputs: Floats
    marks: Ints


class Checkpoint(NamedTuple):
    weights: Weights
    losses: Mapping[str, float]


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


def epoch_order(examples: Sequence[object], rng: np.random.Generator) -> list[int]:
    """The examples of one epoch, shuffled. A large task gives a sample of its videos."""
    order: list[int] = rng.permutation(len(examples))[:EPOCH_VIDEOS].tolist()
    return order
