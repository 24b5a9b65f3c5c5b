"""Maps of single points: a fixed projection, and the paper's two transformations f_Θ on top of it.

The projection brings features of any size, offset and unit to a form that the defaults suit.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from supfl_core.base.arrays import Floats

MAX_ROWS = 4000  # Enough for the leading principal axes.

Array = TypeVar("Array", bound=Any)
"""A NumPy array or a PyTorch tensor: the networks use only what the two have in common."""


@dataclass(frozen=True, eq=False)
class Projection:
    """A fixed affine map: subtract `mean` (d,), then apply `basis`, (d, width) or a scalar."""

    mean: Floats
    basis: Floats

    @classmethod
    def fit(cls, datasets: Sequence[Floats], width: int) -> "Projection":
        """Centre, narrow to at most `width` principal axes, and scale to unit RMS radius."""
        stride = -(-sum(len(points) for points in datasets) // MAX_ROWS)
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
