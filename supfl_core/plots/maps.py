"""A video's segments in the plane, with their clusters, representatives and margins."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
import plotly.graph_objects as go

from supfl_core.base.arrays import Floats, Ints
from supfl_core.base.colours import of_names, of_picks, step_names
from supfl_core.base.errors import InputError
from supfl_core.base.summary import Summary
from supfl_core.base.text import timestamp
from supfl_core.base.video import Video, as_video
from supfl_core.plots.projection import Projection, project
from supfl_core.plots.style import CLEAR, MARKER_SCALE, figure, of_clusters, plain

ColourBy = Literal["cluster", "step", "time"]
MOST_FOR_SVG = 1000
"""Above this many segments the map is drawn with WebGL, and without lines to the picks."""
_FILLED, _HOLLOW = 0, 100  # Plotly's codes for a circle and an open circle.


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
    steps = step_names(video, steps)
    small = video.n_segments <= MOST_FOR_SVG
    names = [""] * len(points) if video.labels is None else video.labels.tolist()
    segments: dict[str, Any] = {
        "type": "scatter" if small else "scattergl",
        "meta": "segments",
        "mode": "markers",
        "x": points[:, 0].tolist(),
        "y": points[:, 1].tolist(),
        "marker": {"size": 8 if small else 5, **_colouring(video, summary, colour, steps)},
        "text": [f"{timestamp(t)} {plain(n)}" for t, n in zip(video.centres, names, strict=True)],
        "hovertemplate": "%{text}<extra></extra>",
    }
    traces = [segments]
    if summary is not None:
        picks = summary.representatives
        words = [f"Pick {i + 1}" for i in range(len(picks))]
        if lam is not None:
            margins = _add_margins(segments, embedding, summary.assignment, lam)[picks]
            words = [f"{w}<br>margin λ/|G| = {m:.3g}" for w, m in zip(words, margins, strict=True)]
        spokes = [_spokes(points, summary.assignment)] if small else []
        traces = [*spokes, segments, _picks(video, points, picks, words, steps)]
        traces[-1]["type"] = segments["type"]  # WebGL covers whatever SVG draws.
    return figure(
        traces,
        xaxis=_hidden_axis(points[:, 0]),
        yaxis=_hidden_axis(points[:, 1]),
        height=height,
        margin=dict.fromkeys("lrtb", 4),
        showlegend=False,
        hovermode="closest",
    )


def _hidden_axis(values: Floats) -> dict[str, Any]:
    # A fixed range, or the map would shift whenever a label came near its edge.
    room = 0.09 * float(np.ptp(values)) or 1.0
    return {"visible": False, "range": [float(values.min()) - room, float(values.max()) + room]}


def _colouring(
    video: Video, summary: Summary | None, colour: ColourBy, steps: Sequence[str]
) -> dict[str, Any]:
    if colour == "cluster" and summary is not None:
        values = of_clusters(video, summary.assignment, steps)
    elif colour != "time" and video.labels is not None:
        values = of_names(video.labels.tolist(), steps)
    else:
        return {"color": video.centres.tolist(), "colorscale": "Viridis"}
    return {"color": values.tolist(), **MARKER_SCALE}


def _add_margins(trace: dict[str, Any], embedding: Floats, assignment: Ints, lam: float) -> Floats:
    distance = np.linalg.norm(embedding - embedding[assignment], axis=1)
    margin = lam / np.bincount(assignment)[assignment]
    trace["marker"]["symbol"] = np.where(distance <= margin, _FILLED, _HOLLOW).tolist()
    # WebGL draws an open circle with the outline's width, in the marker's own colour.
    trace["marker"]["line"] = {"width": 1, "color": CLEAR}
    trace["customdata"] = np.column_stack([distance, margin]).tolist()
    trace["hovertemplate"] = (
        "%{text}<br>%{customdata[0]:.3g} from its pick"
        "<br>margin λ/|G| = %{customdata[1]:.3g}<extra></extra>"
    )
    return np.asarray(margin)


def _spokes(points: Floats, assignment: Ints) -> dict[str, Any]:
    lines = np.stack([points, points[assignment], np.full_like(points, np.nan)], axis=1)
    return {
        "type": "scatter",
        "meta": "spokes",
        "mode": "lines",
        "x": lines[..., 0].ravel().tolist(),
        "y": lines[..., 1].ravel().tolist(),
        "line": {"color": "rgba(128,136,148,0.3)", "width": 1},
        "hoverinfo": "skip",
    }


def _picks(
    video: Video, points: Floats, picks: Ints, words: list[str], steps: Sequence[str]
) -> dict[str, Any]:
    return {
        "meta": "picks",
        "mode": "markers+text",
        "x": points[picks, 0].tolist(),
        "y": points[picks, 1].tolist(),
        "customdata": picks.tolist(),
        "text": [str(i + 1) for i in range(len(picks))],
        "textposition": "top center",
        "textfont": {"size": 12, "weight": "bold"},
        "marker": {
            "symbol": "diamond",
            "size": 14,
            "color": of_picks(video, picks, steps).tolist(),
            **MARKER_SCALE,
            "line": {"color": "#222", "width": 1.5},
        },
        "hovertext": words,
        "hoverinfo": "text",
    }
