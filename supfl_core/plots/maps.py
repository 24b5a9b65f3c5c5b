"""Maps: an embedding flattened to the plane, with its clusters, picks and margins.

The demo's UMAP maps ship with SupFL, so that a newcomer sees them at once. Embeddings differ in
their last digits between machines, so a hash would not find a map. Each is kept with a sketch of
its embedding, which has only to be close.
"""

import threading
import warnings
from collections.abc import Iterable, Sequence
from concurrent.futures import Executor, Future
from functools import cache
from typing import Any, Literal

import numpy as np
import plotly.graph_objects as go

from supfl_core.base.arrays import Floats
from supfl_core.base.content import fingerprint
from supfl_core.base.errors import InputError, SupFLError
from supfl_core.base.summary import Summary
from supfl_core.base.text import timestamp
from supfl_core.base.video import Video, as_video
from supfl_core.learning.pointwise import principal_axes
from supfl_core.marking.colours import of_names, of_picks, step_names
from supfl_core.plots.style import CLEAR, MOST_FOR_SVG, figure, plain, scatter, spokes
from supfl_core.system.bundled import DEMO_MAPS
from supfl_core.system.workspace import Workspace

Projection = Literal["pca", "umap"]
_FEWEST_FOR_UMAP = 12
_MOST_ROWS_FOR_AXES = 1000
_AXES_SOUGHT = 32  # In many dimensions the search is randomized, and spare axes make it accurate.
_TOLERANCE = 1e-3  # As a share of the sketch's range.
_FILLED, _HOLLOW = 0, 100  # Plotly's codes for a circle and an open circle.
_DIAMOND = {"symbol": "diamond", "size": 14, "line": {"color": "#222", "width": 1.5}}

_lock = threading.Lock()
_asked: dict[str, Future[Floats]] = {}


def embedding_map(
    video: Video,
    embedding: Floats,
    summary: Summary | None = None,
    *,
    lam: float | None = None,
    projection: Projection = "pca",
    points: Floats | None = None,
    colour: Literal["cluster", "step", "time"] = "cluster",
    steps: Sequence[str] | None = None,
    height: int = 420,
) -> go.Figure:
    """Draw a video's segments in the plane, with their clusters and picks.

    Args:
        video: A video of n segments.
        embedding: (n, e), from `method.embed(video)`.
        summary: Adds its picks, and colours by its clusters.
        lam: With a summary, fills a segment that lies within its cluster's margin λ/|G| of the
            pick, and leaves the others hollow. That is measured in the embedding: a circle on the
            map would be false.
        projection: "pca" or "umap". See `project`.
        points: (n, 2) places that were projected earlier, to use in place of `projection`.
        colour: By "cluster", true "step" or "time". Without a summary, or without true steps, the
            next of these is used.
        steps: The step names in the order that gives them their colours. Pass `task.steps` to have
            the same colours for every video.
        height: Of the figure, in pixels.

    Returns:
        A Plotly figure.

    Raises:
        InputError: The embedding does not have n rows, or the projection is unknown.
            Or `video` is not a `Video`.

    Examples:
        >>> import supfl_core as sf
        >>> task = sf.load_task("demo")
        >>> video = task.videos[0]
        >>> figure = sf.plots.embedding_map(video, video.features, colour="time")
        >>> len(figure.data[0].x) == video.n_segments
        True
    """
    video = as_video(video)
    if len(embedding) != video.n_segments:
        raise InputError(
            f"Video {video.name!r} has {video.n_segments} segments, but the embedding has "
            f"{len(embedding)} rows."
        )
    points = project(embedding, projection) if points is None else points
    steps, small = step_names(video, steps), video.n_segments <= MOST_FOR_SVG
    names = [""] * len(points) if video.labels is None else video.labels.tolist()
    words = [f"{timestamp(t)} {plain(name)}" for t, name in zip(video.centres, names, strict=True)]
    marker: dict[str, Any] = {"size": 8 if small else 5}
    if colour != "time" and video.labels is not None:
        marker |= {"color": of_names(names, steps)}
    else:
        marker |= {"color": video.centres.tolist(), "colorscale": "Viridis"}
    # WebGL covers whatever SVG draws, so the segments and the picks take the same.
    look = {"type": "scatter" if small else "scattergl", "hoverinfo": "text"}
    traces = [scatter(points, "markers", meta="segments", marker=marker, hovertext=words, **look)]
    if summary is not None:
        owner = summary.assignment
        picks, cluster, sizes = np.unique(owner, return_inverse=True, return_counts=True)
        colours, margins = of_picks(video, picks, steps), [""] * len(picks)
        if colour == "cluster":
            marker["color"] = [colours[i] for i in cluster]
        if lam is not None:
            distance = np.linalg.norm(embedding - embedding[owner], axis=1)
            marker["symbol"] = np.where(distance <= lam / sizes[cluster], _FILLED, _HOLLOW).tolist()
            marker["line"] = {"width": 1, "color": CLEAR}  # WebGL's open circle takes this width.
            margins = [f"<br>margin λ/|G| = {lam / size:.3g}" for size in sizes]
            for j, i in enumerate(cluster):
                words[j] += f"<br>{distance[j]:.3g} from its pick{margins[i]}"
        diamonds = scatter(
            points[picks],
            "markers+text",
            meta="picks",
            marker=_DIAMOND | {"color": colours},
            text=[f"<b>{i + 1}</b>" for i in range(len(picks))],
            textposition="top center",
            hovertext=[f"Pick {i + 1}{margin}" for i, margin in enumerate(margins)],
            **look,
        )
        traces = [spokes(points, points[owner])] * small + [*traces, diamonds]
    hidden, edges = {"visible": False}, dict.fromkeys("lrtb", 4)
    return figure(traces, xaxis=hidden, yaxis=hidden, height=height, margin=edges, showlegend=False)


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
    return len(embedding) >= _FEWEST_FOR_UMAP and bool(np.ptp(embedding, axis=0).any())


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
