"""What the learned baselines share: their settings and one training loop."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple, TypeAlias, TypeVar

import numpy as np

from supfl_core.base.arrays import Floats, Ints
from supfl_core.base.progress import Epoch, OnEpoch
from supfl_core.base.summary import Summary
from supfl_core.base.video import Video
from supfl_core.learning.inputs import Projection
from supfl_core.learning.settings import PositiveInt, check_settings
from supfl_core.learning.validation import headline
from supfl_core.methods.baselines.sampling import MAX_CANDIDATES, evenly
from supfl_core.methods.protocol import Method, State, scores_on
from supfl_core.scores.tally import benchmark_k

Weights: TypeAlias = Mapping[str, Floats]


@dataclass(frozen=True)
class BaselineSettings:
    """The settings that all learned baselines have.

    Attributes:
        epochs: The most passes over the training videos.
        patience: Epochs without a better validation score before training stops; 0 never stops.
        inputs: Features are first narrowed to this many principal axes.
    """

    epochs: int = 30
    patience: int = 10
    inputs: PositiveInt = 32

    def __post_init__(self) -> None:
        check_settings(self, type(self))


class TrainingVideo(NamedTuple):
    """One training video: raw `features` (n, d), narrowed `inputs` (n, f), and marked segments."""

    features: Floats
    inputs: Floats
    marks: Ints


class EpochResult(NamedTuple):
    weights: Weights
    losses: Mapping[str, float]


SettingsT = TypeVar("SettingsT", bound=BaselineSettings)


class Baseline(Method[SettingsT]):
    """Learns which segments to pick, but no embedding: segments go to the nearest pick as they are.

    A subclass implements `_train` and `_pick`. With validation videos the best epoch is kept,
    and without them the last.
    """

    learns = True
    projection: Projection
    weights: Weights

    def state(self) -> State:
        projection = {"input.mean": self.projection.mean, "input.basis": self.projection.basis}
        return State({**self.weights, **projection})

    def restore(self, state: State) -> None:
        arrays: dict[str, Any] = dict(state.arrays)
        self.projection = Projection(arrays.pop("input.mean"), arrays.pop("input.basis"))
        self.weights = arrays

    @abstractmethod
    def _train(
        self, videos: list[TrainingVideo], rng: np.random.Generator
    ) -> Iterator[EpochResult]:
        """Yield the model before any update, and then after each epoch, without end."""

    @abstractmethod
    def _pick(self, video: Video, k: int | None) -> Ints:
        """Exactly `k` distinct segments, or at least one."""

    @property
    def _warm_up(self) -> int:
        """The last epoch that validation does not judge. Epoch 0 has learned nothing to keep."""
        return 0

    def _inputs(self, video: Video) -> Floats:
        return self.projection(video.features)

    def _summarize(self, video: Video, k: int | None, lam: float | None) -> Summary:
        if k is not None and k >= min(video.n_segments, MAX_CANDIDATES):
            return self.summary_of(video, evenly(video.n_segments, k))
        return self.summary_of(video, self._pick(video, k))

    def _fit(self, train: list[Video], validation: list[Video], on_epoch: OnEpoch) -> None:
        epochs, patience, k = self.settings.epochs, self.settings.patience, benchmark_k(train)
        self.projection = Projection.fit([video.features for video in train], self.settings.inputs)
        videos = [TrainingVideo(v.features, self._inputs(v), v.representatives) for v in train]
        results = self._train(videos, np.random.default_rng(self.seed))
        best_score, best_epoch = -np.inf, 0
        for number, (self.weights, losses) in enumerate(islice(results, epochs + 1)):
            scores = scores_on(validation, self, k)
            judged = bool(scores) and number > self._warm_up
            if not judged or headline(scores) > best_score:
                best, best_epoch = self.weights, number
                best_score = headline(scores) if judged else -np.inf
            stop = on_epoch(Epoch(number, epochs, losses, validation=scores))
            if stop or 0 < patience <= number - best_epoch:
                break
        self.weights = best
