"""Features from which a linear model can tell how good a pick a segment would be."""

import numpy as np

from supfl_core.base.arrays import Floats
from supfl_core.learning.pointwise import unit_radius
from supfl_core.methods.baselines.sampling import evenly

RADII = (1, 2, 4, 8, 16)
_REFERENCES = 200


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
