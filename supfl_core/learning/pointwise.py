"""Maps of single points: a scaling, a projection, and the paper's two transformations f_Θ.

The scaling puts channels of any unit on one scale, so that no spike and no loud channel takes over.
The projection brings features of any size, offset and unit to a form that the defaults suit.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from supfl_core.base.arrays import Floats
from supfl_core.base.video import Video

_SCALING_ROWS = 20_000
_LASTING = 7  # Segments. A value that holds for less than half of these is a spike.
_HEADROOM = 0.5  # Of the range of lasting values, on each side.
_PROJECTION_ROWS = 4000  # Enough for the leading principal axes.

Array = TypeVar("Array", bound=Any)
"""A NumPy array or a PyTorch tensor: the networks use only what the two have in common."""


def channels(video: Video) -> Floats:
    """(n, d) the video's signals side by side, in their own units and by name."""
    signals = video.signals
    return np.hstack([signals[name] for name in sorted(signals)]) if signals else video.features


@dataclass(frozen=True, eq=False)
class Scaling:
    """Clips each channel to `low` and `high`, and brings it to mean 0 and variance 1. All are (d,).

    A channel that never changes has a `scale` of 0.
    """

    low: Floats
    high: Floats
    mean: Floats
    scale: Floats

    @classmethod
    def fit(cls, datasets: Sequence[Floats]) -> "Scaling":
        """Take the range from a running median, which no single frame can move."""
        lasting = [_running_median(points) for points in datasets]
        low = np.min([points.min(axis=0) for points in lasting], axis=0).astype(float)
        high = np.max([points.max(axis=0) for points in lasting], axis=0).astype(float)
        every = -(-sum(map(len, datasets)) // _SCALING_ROWS)
        rows = np.concatenate([points[::every] for points in datasets], dtype=float)
        # Brief pulses, as of a switch, are no spikes if they are common.
        common = np.quantile(rows, [0.02, 0.98], axis=0, method="nearest")
        if len(rows) >= 500:
            low, high = np.minimum(low, common[0]), np.maximum(high, common[1])
        low, high = low - _HEADROOM * (high - low), high + _HEADROOM * (high - low)
        rows = rows.clip(low, high)
        spread = rows.std(axis=0)
        varies = spread > 1e-6 * np.abs(rows).max(axis=0)
        return cls(low, high, rows.mean(axis=0), varies / np.where(varies, spread, 1))

    def __call__(self, points: Floats) -> Floats:
        scaled = np.empty(points.shape, np.float32)
        for first in range(0, len(points), 4096):  # Double precision, on a little at a time.
            rows = slice(first, first + 4096)
            scaled[rows] = (points[rows].clip(self.low, self.high) - self.mean) * self.scale
        return scaled


def _running_median(points: Floats) -> Floats:
    if len(points) < 2 * _LASTING:
        return points
    windows = np.lib.stride_tricks.sliding_window_view(points, _LASTING, axis=0)
    return np.asarray(np.sort(windows[:: max(2, len(points) // 2000)])[..., _LASTING // 2])


@dataclass(frozen=True, eq=False)
class Projection:
    """A fixed affine map: subtract `mean` (d,), then apply `basis`, (d, width) or a scalar."""

    mean: Floats
    basis: Floats

    @classmethod
    def fit(cls, datasets: Sequence[Floats], width: int) -> "Projection":
        """Centre, narrow to at most `width` principal axes, and scale to unit RMS radius."""
        stride = -(-sum(len(points) for points in datasets) // _PROJECTION_ROWS)
        rows = np.concatenate([points[::stride] for points in datasets], dtype=np.float64)
        mean = rows.mean(axis=0)
        rows -= mean
        radius = float(np.sqrt(np.square(rows).sum(axis=1).mean())) or 1.0
        axes = principal_axes(rows / radius, width) if rows.shape[1] > width else np.ones(())
        return cls(mean.astype(np.float32), np.asarray(axes / radius, dtype=np.float32))

    def __call__(self, points: Floats) -> Floats:
        return np.asarray(np.dot(points - self.mean, self.basis), dtype=np.float32)


UNCHANGED = Projection(np.zeros((), np.float32), np.ones((), np.float32))


def principal_axes(rows: Floats, width: int) -> Floats:
    """The leading principal axes of centred `rows`, as at most `width` orthonormal columns."""
    if rows.shape[1] > 4 * width:
        # A randomized range finder keeps 4,096 dimensions to a second (Halko et al., 2011).
        span = np.random.default_rng(0).normal(size=(rows.shape[1], 2 * width))
        for _ in range(2):
            span = np.linalg.qr(rows.T @ (rows @ span))[0]
        return np.asarray(span @ principal_axes(rows @ span, width))
    return np.asarray(np.linalg.eigh(rows.T @ rows)[1][:, ::-1][:, :width])


@dataclass(frozen=True, eq=False)
class Transformation:
    """A trained f_Θ. Calling it maps one dataset's points (n, d) to their embedding (n, e).

    Without `weights`, it leaves the points as they are, but for `normalize`.
    """

    projection: Projection
    weights: Mapping[str, Floats]
    normalize: bool

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Floats], normalize: bool) -> "Transformation":
        """Take back what `arrays` gave."""
        weights = dict(arrays)
        projection = Projection(weights.pop("mean"), weights.pop("basis")) if weights else UNCHANGED
        return cls(projection, weights, normalize)

    def arrays(self) -> dict[str, Floats]:
        """What a model file stores of it."""
        return ({} if self.projection is UNCHANGED else vars(self.projection)) | dict(self.weights)

    def __call__(self, points: Floats) -> Floats:
        return self.of_projected(self.projection(points))

    def of_projected(self, inputs: Floats) -> Floats:
        """The embedding of points that have passed `projection` already."""
        return forward(self.weights, inputs, self.normalize)


def forward(weights: Mapping[str, Array], inputs: Array, normalize: bool) -> Array:
    """The sum of a linear branch and a ReLU branch, of those that `weights` has."""
    embedding: Any = 0 if weights else inputs
    if "linear" in weights:
        embedding = inputs @ weights["linear"]
    if "hidden" in weights:
        hidden = (inputs @ weights["hidden"] + weights["bias"]).clip(min=0)
        embedding = embedding + hidden @ weights["output"]
    result: Array = unit_radius(embedding) if normalize else embedding
    return result


def unit_radius(points: Array) -> Array:
    """Centre a dataset and scale it to RMS radius 1, so that λ means the same in each."""
    centred = points - points.mean(0)
    scaled: Array = centred / ((centred**2).sum(1).mean() + 1e-12) ** 0.5
    return scaled


def initial_weights(
    inputs: int, hidden: int, outputs: int, *, identity: bool, rng: np.random.Generator
) -> dict[str, Floats]:
    """Weights of a linear map (`hidden` = 0) or a network: the identity, or a random map."""
    weights: dict[str, Floats] = {}
    if identity:
        weights["linear"] = np.eye(inputs, outputs)
    elif not hidden:
        weights["linear"] = rng.normal(0, outputs**-0.5, (inputs, outputs))
    if hidden:
        weights["hidden"] = rng.normal(0, (2 / hidden) ** 0.5, (inputs, hidden))
        weights["bias"] = rng.normal(0, 0.5 * hidden**-0.5, hidden)
        weights["output"] = rng.normal(0, 0 if identity else outputs**-0.5, (hidden, outputs))
    return {name: array.astype(np.float32) for name, array in weights.items()}
