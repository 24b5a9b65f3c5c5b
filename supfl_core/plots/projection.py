"""Flattening an embedding to the plane, for maps."""

import warnings
from typing import Literal

import numpy as np

from supfl_core.base.arrays import Floats
from supfl_core.base.errors import InputError
from supfl_core.learning.inputs import principal_axes
from supfl_core.plots.demo_maps import demo_map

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
    if projection == "pca" or not suits_umap(embedding):
        return _pca(np.asarray(embedding, dtype=np.float64))
    shipped = demo_map(np.asarray(embedding))
    return fit_umap(embedding) if shipped is None else shipped


def fit_umap(embedding: Floats) -> Floats:
    """Compute the (n, 2) map of an (n, e) embedding that `suits_umap`."""
    from sklearn.neighbors import NearestNeighbors

    from supfl_core.plots.lazy_umap import umap_class

    # Starting from PCA keeps the picture the same way up when one replaces the other.
    rows, start = np.asarray(embedding, dtype=np.float64), project(embedding)
    jitter = np.random.default_rng(0).normal(0, 1e-3, start.shape)
    init = (10 * start / np.abs(start).max() + jitter).astype(np.float32)
    # Given the neighbours, UMAP has no search of its own to compile.
    neighbours = min(15, len(rows) - 1)
    distances, nearest = NearestNeighbors(n_neighbors=neighbours).fit(rows).kneighbors(rows)
    known = (nearest.astype(np.int32), distances.astype(np.float32))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        model = umap_class()(
            neighbours, min_dist=0.5, init=init, random_state=0, n_jobs=1, precomputed_knn=known
        )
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
