"""A video's segments in the plane, with their clusters, representatives and margins."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
import plotly.graph_objects as go

from supfl_core.base.arrays import Floats
from supfl_core.base.errors import InputError
from supfl_core.base.summary import Summary
from supfl_core.base.text import timestamp
from supfl_core.base.video import Video, as_video
from supfl_core.marking.colours import of_names, of_picks, step_names
from supfl_core.plots.projection import Projection, project
from supfl_core.plots.style import CLEAR, MOST_FOR_SVG, figure, plain, scatter, spokes

ColourBy = Literal["cluster", "step", "time"]
_FILLED, _HOLLOW = 0, 100  # Plotly's codes for a circle and an open circle.
_DIAMOND = {"symbol": "diamond", "size": 14, "line": {"color": "#222", "width": 1.5}}


def embedding_map(
    video: Video,
    embedding: Floats,
    summary: Summary | None = None,
    *,
    lam: float | None = None,
    projection: Projection = "pca",
    points: Floats | None = None,
    colour: ColourBy = "cluster",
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
