"""Flattening an embedding to the plane, for maps."""

import warnings
from typing import Literal

import numpy as np

from supfl_core.base.arrays import Floats
from supfl_core.base.errors import InputError
from supfl_core.learning.inputs import principal_axes

Projection = Literal["pca", "umap"]
FEWEST_FOR_UMAP = 12
_MOST_ROWS_FOR_AXES = 1000
_AXES_SOUGHT = 32  # In many dimensions the search is randomized, and spare axes make it accurate.


def project(embedding: Floats, projection: Projection = "pca") -> Floats:
    """Flatten an embedding to the plane.

    Neither projection keeps distances, so draw no radius on the result.

    Args:
        embedding: (n, e) one row per segment.
        projection: "pca" or "umap". UMAP's first use in a process takes many seconds, and inputs
            too small for it get PCA.

    Returns:
        (n, 2) coordinates, as float32.

    Raises:
        InputError: The projection is unknown.
    """
    if projection not in ("pca", "umap"):
        raise InputError(f"The projection is 'pca' or 'umap', not {projection!r}.")
    start = _pca(np.asarray(embedding, dtype=np.float64))
    if projection == "pca" or not suits_umap(embedding):
        return start
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        from umap import UMAP

        # Starting from PCA keeps the picture the same way up when one replaces the other.
        jitter = np.random.default_rng(0).normal(0, 1e-3, start.shape)
        init = (10 * start / np.abs(start).max() + jitter).astype(np.float32)
        neighbours = min(15, len(embedding) - 1)
        model = UMAP(neighbours, min_dist=0.5, init=init, random_state=0, n_jobs=1)
        points = np.asarray(model.fit_transform(embedding), dtype=np.float32)
    return points if np.isfinite(points).all() else start


def suits_umap(embedding: Floats) -> bool:
    return len(embedding) >= FEWEST_FOR_UMAP and bool(np.ptp(embedding, axis=0).any())


def _pca(embedding: Floats) -> Floats:
    centred = embedding - embedding.mean(axis=0)
    sample = centred[:: len(centred) // _MOST_ROWS_FOR_AXES + 1]
    axes = principal_axes(sample, _AXES_SOUGHT)[:, :2]
    points = np.zeros((len(centred), 2), dtype=np.float32)
    points[:, : axes.shape[1]] = centred @ axes
    # An axis has no sign of its own: have time run to the right and upwards.
    drift = (np.arange(len(points)) - len(points) / 2) @ points
    return np.asarray(points * np.where(drift < 0, -1, 1), dtype=np.float32)
