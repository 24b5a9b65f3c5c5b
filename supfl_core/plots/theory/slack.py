"""Theorem 1 in many dimensions: figures that, unlike a map, are exact in the embedding."""

from __future__ import annotations

from typing import Any

import numpy as np
import plotly.graph_objects as go

from supfl_core.base.arrays import Floats
from supfl_core.base.errors import InputError
from supfl_core.base.text import timestamp
from supfl_core.base.video import Video, as_video
from supfl_core.plots.maps import MOST_FOR_SVG
from supfl_core.plots.style import ACCENT, BAD, GOOD, INK, NEUTRAL, figure, time_axis
from supfl_core.plots.theory.player import heading
from supfl_core.selection import distances
from supfl_core.theory import CONDITIONS, Conditions

_MOST_CELLS = 400
_ROWS = (("3", [0.72, 0.96]), ("2", [0.36, 0.6]), ("", [0, 0.24]))


def distance_picture(embedding: Floats, height: int = 300) -> go.Figure:
    """The distances between all segments, in order of time. A tight step is a solid square.

    Args:
        embedding: (n, e), a row per segment. Of more than 400, an evenly spaced part is drawn.
        height: Of the figure, in pixels.

    Returns:
        A Plotly heat map.
    """
    stride = -(-len(embedding) // _MOST_CELLS)
    segments = np.arange(0, len(embedding), stride)
    D = distances(embedding[::stride])
    picture = {
        "type": "heatmap",
        "x": segments,
        "y": segments,
        "z": D,
        "zmin": 0,
        "zmax": float(np.quantile(D, 0.8)) or 1.0,
        "colorscale": [[0, ACCENT], [1, "rgba(86,180,233,0.06)"]],
        "showscale": False,
        "hovertemplate": "segments %{y} and %{x}: %{z:.3g}<extra></extra>",
    }
    axis = {"visible": False, "constrain": "domain"}
    return figure(
        [picture],
        xaxis=axis,
        yaxis=axis | {"scaleanchor": "x", "autorange": "reversed"},
        margin=dict.fromkeys("lrtb", 0),
        height=height,
    )


def slack_per_segment(
    video: Video, conditions: Conditions, before: Conditions | None = None
) -> go.Figure:
    """Draw each segment's slack in the three conditions along time. Below 0, a condition fails.

    Args:
        video: A video of n segments.
        conditions: From `sf.check_conditions`, for its segments.
        before: Earlier conditions to draw behind them, such as those before training.

    Returns:
        A Plotly figure with a panel per condition, in the embedding's unit of distance.

    Raises:
        InputError: The conditions were not checked on n points.
            Or `video` is not a `Video`.
    """
    video = as_video(video)
    for each in filter(None, (conditions, before)):
        if len(each.assignment) != video.n_segments:
            raise InputError(
                f"Video {video.name!r} has {video.n_segments} segments, but the conditions were "
                f"checked on {len(each.assignment)} points."
            )
    small = video.n_segments <= MOST_FOR_SVG
    clock = np.array([timestamp(time) for time in video.centres])
    is_star = conditions.assignment == np.arange(video.n_segments)
    traces, titles, layout = [], [], {}
    named: set[str] = set()
    for number, (name, (axis, rows)) in enumerate(zip(CONDITIONS, _ROWS, strict=True), 1):
        common: dict[str, Any] = {
            "type": "scatter" if small else "scattergl",
            "yaxis": f"y{axis}",
            "hovertemplate": "%{text}: slack %{y:.3g}",
        }
        slack, broken = conditions.slacks[name], conditions.broken(name)
        layers: list[tuple[str, Any, Any, dict[str, Any]]] = []
        if before:
            line = {"mode": "lines", "line": {"color": NEUTRAL, "width": 1}}
            layers.append(("raw features", before.slacks[name], slice(None), line))
        size = 5 if small else 3
        for label, chosen, marker in [
            ("holds", ~broken, {"color": GOOD, "size": size}),
            ("broken", broken, {"color": BAD, "size": size}),
            ("representative", is_star, {"color": INK, "size": 11, "symbol": "star-open"}),
        ]:
            layers.append((label, slack, chosen, {"mode": "markers", "marker": marker}))
        for label, values, chosen, style in layers:
            finite = np.where(np.isfinite(values), values, np.nan)
            points = {"x": video.centres[chosen], "y": finite[chosen], "text": clock[chosen]}
            common["showlegend"] = label not in named and finite[chosen].size > 0
            named |= {label} if common["showlegend"] else set()
            traces.append({"name": label, "legendgroup": label, **points, **style, **common})
        layout[f"yaxis{axis}"] = {
            "domain": rows,
            "zeroline": True,
            "zerolinecolor": INK,
            "showgrid": False,
            "rangemode": "tozero",
            "nticks": 4,
            "fixedrange": True,
        }
        titles.append(heading(f"<b>{number} {CONDITIONS[name]}</b>", axis) | {"xref": "x domain"})
    return figure(
        traces,
        xaxis=time_axis(video.duration),
        annotations=titles,
        legend={"x": 1, "xanchor": "right", "y": 0.98},
        height=470,
        **layout,
    )
