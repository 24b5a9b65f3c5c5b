"""Bringing features of any size, offset and unit to a form that one set of defaults suits."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from supfl_core.base.arrays import Floats

MAX_ROWS = 4000  # Enough for the leading principal axes.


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
