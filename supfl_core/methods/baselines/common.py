"""What the learned baselines share: their settings, one training loop, and what they look at."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, TypeAlias, TypeVar

import numpy as np
from pydantic import NonNegativeInt, PositiveInt

from supfl_core.base.arrays import Bools, Floats, Ints
from supfl_core.base.errors import InputError
from supfl_core.base.limits import check_segment_count
from supfl_core.base.progress import Epoch, OnEpoch
from supfl_core.base.summary import Summary
from supfl_core.base.video import Video
from supfl_core.learning.pointwise import Projection, unit_radius
from supfl_core.learning.settings import check_settings
from supfl_core.learning.validation import headline, scores_on
from supfl_core.methods.model_file import State, prefixed, under
from supfl_core.methods.protocol import Method
from supfl_core.scores.picks import benchmark_k

Epochs: TypeAlias = Iterator[tuple[Mapping[str, Floats], Mapping[str, float]]]
"""The weights and the losses before any update, and then after each epoch, without end."""

MAX_CANDIDATES = 2000
"""Past this many segments, methods that compare all pairs pick among evenly spaced ones."""
EPOCH_VIDEOS = 64
RADII = (1, 2, 4, 8, 16)
_REFERENCES = 200


@dataclass(frozen=True)
class BaselineSettings:
    """The settings that all learned baselines have.

    Attributes:
        epochs: The most passes over the training videos.
        patience: Epochs without a better validation score before training stops; 0 never stops.
        inputs: Features are first narrowed to this many principal axes.
    """

    epochs: NonNegativeInt = 30
    patience: NonNegativeInt = 10
    inputs: PositiveInt = 32

    def __post_init__(self) -> None:
        check_settings(self)


SettingsT = TypeVar("SettingsT", bound=BaselineSettings)


class Baseline(Method[SettingsT]):
    """Learns which segments to pick, but no embedding: segments go to the nearest pick as they are.

    A subclass implements `_train` and `_pick`. With validation videos the best epoch is kept,
    and without them the last.
    """

    learns = True
    projection: Projection
    weights: Mapping[str, Floats]

    def state(self) -> State:
        return State({**self.weights, **prefixed("input", vars(self.projection))})

    def restore(self, state: State) -> None:
        self.projection = Projection(**under("input", state.arrays))
        self.weights = {k: v for k, v in state.arrays.items() if not k.startswith("input.")}

    @abstractmethod
    def _train(self, videos: list[Video], rng: np.random.Generator) -> Epochs:
        """Learn from the videos' `representatives`. All chance comes from `rng`."""

    @abstractmethod
    def _pick(self, video: Video, k: int | None) -> Ints:
        """Exactly `k` distinct segments, or at least one."""

    @property
    def _warm_up(self) -> int:
        """The last epoch that validation does not judge. Epoch 0 has learned nothing to keep."""
        return 0

    def _inputs(self, video: Video) -> Floats:
        return self.projection(video.features)

    def _quality(self, video: Video) -> Floats:
        return quality_features(self._inputs(video))

    def _summarize(self, video: Video, k: int | None, lam: float | None) -> Summary:
        check_segment_count(video.n_segments, what=f"Video {video.name!r}")
        if k is not None and k >= min(video.n_segments, MAX_CANDIDATES):
            return self.summary_of(video, evenly(video.n_segments, k))
        return self.summary_of(video, self._pick(video, k))

    def _fit(self, train: list[Video], validation: list[Video], on_epoch: OnEpoch) -> None:
        epochs, patience, k = self.settings.epochs, self.settings.patience, benchmark_k(train)
        self.projection = Projection.fit([video.features for video in train], self.settings.inputs)
        results = self._train(train, np.random.default_rng(self.seed))
        best_score, best_epoch = -np.inf, 0
        for number, (self.weights, losses) in enumerate(islice(results, epochs + 1)):
            scores = scores_on(validation, self.summarize, k)
            judged = bool(scores) and number > self._warm_up
            if not judged or headline(scores) > best_score:
                best, best_epoch = self.weights, number
                best_score = headline(scores) if judged else -np.inf
            stop = on_epoch(Epoch(number, epochs, losses, validation=scores))
            if stop or 0 < patience <= number - best_epoch:
                break
        self.weights = best


def usual_k(method: Method[Any], video: Video) -> int:
    """For a method that cannot choose: its training videos' k, or one that grows with √n."""
    return min(method.k or max(1, round(video.n_segments**0.5 / 1.2)), video.n_segments)


def true_labels(videos: Sequence[Video], method: str) -> tuple[list[str], dict[Video, Ints]]:
    """The steps' names, and for each video with true steps, its segments' places among them.

    Idle time comes after the names.
    """
    shown = {
        video: [video.steps[i].name if i >= 0 else None for i in video.occurrences]
        for video in videos
        if video.steps and video.occurrences is not None
    }
    names = list(dict.fromkeys(name for own in shown.values() for name in own if name is not None))
    if not names:
        raise InputError(
            f"Method {method} learns from every frame's label, and these videos have only marks. "
            "Add the steps' starts and ends in a steps.csv, or use supfl-time."
        )
    places = {name: place for place, name in enumerate([*names, None])}
    return names, {video: np.array([places[name] for name in own]) for video, own in shown.items()}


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


def quality_features(inputs: Floats) -> Floats:
    """(n, 1 + f + 12): a constant, the inputs, and each segment's standing in its video.

    The standing is how much the video varies around the segment and how much it changes across
    it, at each of `RADII`, and how common its appearance is, at two widths.
    """
    points = unit_radius(inputs.astype(np.float64))
    norms = np.sum(points**2, axis=1)
    measures = []
    for radius in RADII:
        centre = _window_means(points, radius, radius)
        measures.append(_window_means(norms[:, None], radius, radius)[:, 0] - np.sum(centre**2, 1))
        change = _window_means(points, radius, 0) - _window_means(points, 0, radius)
        measures.append(np.sum(change**2, axis=1))
    references = evenly(len(points), _REFERENCES)
    squared = norms[:, None] + norms[references] - 2 * points @ points[references].T
    measures += [np.exp(-squared / width**2).mean(axis=1) for width in (0.5, 1)]
    standing = np.log(np.column_stack(measures) + 1e-3)
    return np.column_stack([np.ones(len(points)), inputs, standing - standing.mean(axis=0)])


def _window_means(points: Floats, before: int, after: int) -> Floats:
    position = np.arange(len(points))
    first, last = np.maximum(position - before, 0), np.minimum(position + after + 1, len(points))
    sums = np.pad(np.cumsum(points, axis=0), ((1, 0), (0, 0)))
    return np.asarray((sums[last] - sums[first]) / (last - first)[:, None])
