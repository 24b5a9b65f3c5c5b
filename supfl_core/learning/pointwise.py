"""The paper's two transformations f_Θ, which see one segment at a time."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from supfl_core.base.arrays import Floats
from supfl_core.learning.inputs import UNCHANGED, Projection

Array = TypeVar("Array", bound=Any)
"""A NumPy array or a PyTorch tensor: the networks use only what the two have in common."""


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
