"""Flattening an embedding to the plane, for maps.

The demo's UMAP maps ship with SupFL, so that a newcomer sees them at once. Embeddings differ in
their last digits between machines, so a hash would not find a map. Each is kept with a sketch of
its embedding, which has only to be close.
"""

import threading
import warnings
from collections.abc import Iterable
from concurrent.futures import Executor, Future
from functools import cache
from typing import Literal

import numpy as np

from supfl_core.base.arrays import Floats
from supfl_core.base.content import fingerprint
from supfl_core.base.errors import InputError, SupFLError
from supfl_core.learning.pointwise import principal_axes
from supfl_core.system.bundled import DEMO_MAPS
from supfl_core.system.workspace import Workspace

Projection = Literal["pca", "umap"]
FEWEST_FOR_UMAP = 12
_MOST_ROWS_FOR_AXES = 1000
_AXES_SOUGHT = 32  # In many dimensions the search is randomized, and spare axes make it accurate.
_TOLERANCE = 1e-3  # As a share of the sketch's range.

_lock = threading.Lock()
_asked: dict[str, Future[Floats]] = {}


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


def request_map(embedding: Floats, workspace: Workspace) -> Floats | None:
    """The UMAP map if it is ready, and otherwise None: ask again later.

    A process that stays alive makes it, so that nobody waits for UMAP to import and compile. There
    is no queue, so no map is made for nobody. Maps are cached on disk.
    """
    if (shipped := demo_map(embedding)) is not None:
        return shipped
    key = fingerprint(embedding)
    with _lock:
        for done in [each for each, work in _asked.items() if work.done()]:
            work = _asked.pop(done)
            if not work.exception():
                workspace.cache.write("umap", done, work.result())
            elif done == key:
                raise SupFLError("UMAP failed on this video, so the map stays with PCA.")
        points = workspace.cache.read("umap", key)
        if points is None and not _asked:
            _asked[key] = _worker().submit(project, embedding, "umap")
    return points


@cache
def _worker() -> Executor:
    from supfl_core.system.executors import LocalProcesses

    return LocalProcesses(1, niceness=19)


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


def demo_map(embedding: Floats) -> Floats | None:
    """The (n, 2) map that ships for this (n, e) embedding, if there is one."""
    sketch = _sketch(embedding)
    with np.load(DEMO_MAPS) as archive:
        stored = [(each[:, :2], each[:, 2:]) for each in archive.values()]
    for points, known in stored:
        if len(known) == len(sketch) and np.abs(known - sketch).max() < _TOLERANCE * np.ptp(known):
            return points.copy()
    return None


def write_demo_maps(maps: Iterable[tuple[Floats, Floats]]) -> None:
    """Replace the maps that ship. Each pair is an embedding and its map."""
    np.savez(DEMO_MAPS, *(np.hstack([points, _sketch(rows)]) for rows, points in maps))


def _sketch(embedding: Floats) -> Floats:
    """(n, 2) each row's position along two fixed directions, relative to the first row's."""
    directions = np.cos(np.outer(np.arange(embedding.shape[1]) ** 2, [1, 2])).astype(np.float32)
    positions = embedding @ directions
    return np.asarray(positions - positions[0], dtype=np.float32)
