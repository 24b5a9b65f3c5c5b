"""Making choices on videos that training has not seen."""

from collections.abc import Mapping, Sequence

import numpy as np

from supfl_core.base.video import Video

Scores = Mapping[str, float]
FEW_VIDEOS = 12


def folds(
    train: Sequence[Video], validation: Sequence[Video], seed: int
) -> list[tuple[list[Video], list[Video]]]:
    """Pairs of videos to fit on and to score on.

    That is the caller's pair if there are validation videos. Otherwise a fifth of many videos is
    held out, few are cross-validated in three folds, and a lone video is scored on itself.
    """
    if validation or len(train) == 1:
        return [(list(train), list(validation or train))]
    order = np.random.default_rng(seed).permutation(len(train))
    if len(train) > FEW_VIDEOS:
        parts = np.array_split(order, 5)[:1]
    else:
        parts = np.array_split(order, min(3, len(train)))
    return [
        ([v for i, v in enumerate(train) if i not in part], [train[i] for i in sorted(part)])
        for part in parts
    ]


def headline(scores: Scores) -> float:
    """The one score that choices go by: F1, or with marks alone the mark F1."""
    return scores["f1"] if "f1" in scores else scores["mark_f1"]


def proven_gain(candidate: Sequence[float], incumbent: Sequence[float]) -> float:
    """The mean gain over the same videos, less its standard error.

    The best of many candidates on a few videos is mostly the luckiest, so a change must earn more
    than its noise.
    """
    gains = np.subtract(candidate, incumbent)
    error = gains.std(ddof=1) / np.sqrt(len(gains)) if len(gains) > 1 else 0.0
    return float(gains.mean() - error)


class EarlyStopping:
    """Follows validation from epoch 0, whose model stays until one proves `min_gain` better."""

    def __init__(self, min_gain: float, patience: int) -> None:
        self._min_gain, self._patience = min_gain, patience
        self._epochs: list[Sequence[float]] = []
        self._kept = 0

    def is_best(self, merits: Sequence[float]) -> bool:
        """Record the next epoch's score on each video, and say whether to keep its model."""
        self._epochs.append(merits)
        proven = proven_gain(merits, self._epochs[0]) > self._min_gain
        if proven and np.mean(merits) > np.mean(self._epochs[self._kept]):
            self._kept = len(self._epochs) - 1
        return self._kept == len(self._epochs) - 1

    @property
    def exhausted(self) -> bool:
        """Whether `patience` epochs have passed since the highest mean."""
        since = len(self._epochs) - 1 - int(np.mean(self._epochs, axis=1).argmax())
        return 0 < self._patience <= since
