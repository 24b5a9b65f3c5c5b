"""Figures of Theorem 1.

Margins are drawn as circles only where the plane is the space itself. In more dimensions, slacks
and distances are drawn, which unlike a map are exact in the embedding.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import cycle
from typing import Any

import numpy as np
import plotly.graph_objects as go
from numpy.typing import ArrayLike

from supfl_core.base.arrays import Floats
from supfl_core.base.errors import InputError
from supfl_core.base.text import timestamp
from supfl_core.base.video import Video, as_video
from supfl_core.plots import style
from supfl_core.plots.animation import animate
from supfl_core.plots.style import BAD, GOOD, INK, NEUTRAL, Trace, figure, panels, scatter
from supfl_core.selection import distances
from supfl_core.theory import CONDITIONS, Conditions, Phases

CLUSTER_COLOURS = ("#2E8FCB", "#E69F00", "#CC79A7", "#8E6FD8", "#44AA99", "#999933")
"""Without the green and the red that mean "holds" and "broken"."""
_ANGLES = np.linspace(0, 2 * np.pi, 49)
_CIRCLE = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])
_TITLES = [f"<b>{number} {title}</b>" for number, title in enumerate(CONDITIONS.values(), 1)]
_MOST_CELLS = 400


def margins_in_plane(
    points: ArrayLike, conditions: Conditions, names: Sequence[str] = (), height: int = 380
) -> go.Figure:
    """Draw points with their margins to scale, and rings on those that break a condition.

    Args:
        points: (n, 2) coordinates: the points themselves, not a projection of them.
        conditions: From `sf.check_conditions`, for these points.
        names: A label for each point.
        height: Of the figure, in pixels.

    Returns:
        A Plotly figure.

    Raises:
        InputError: The shape of `points` is not (n, 2) for the n points that were checked.
    """
    plane = _as_plane(points, conditions)
    labels = [style.plain(name) for name in names[: len(plane)]]
    traces = _clusters(plane, conditions, labels)
    return figure(traces, height=height, showlegend=False, **_equal_axes([plane], [conditions]))


def training_in_plane(points: Sequence[Floats], conditions: Sequence[Conditions]) -> go.Figure:
    """Play training in the plane, beside the share of each condition's inequalities that fail.

    Args:
        points: (n, 2) coordinates for each epoch.
        conditions: What `sf.check_conditions` found at each epoch.

    Returns:
        An animated Plotly figure, with a frame per epoch.

    Raises:
        InputError: An epoch's points are not (n, 2) for the n points that were checked.
    """
    planes = [_as_plane(*epoch) for epoch in zip(points, conditions, strict=True)]
    titles = ["", *(f"{title}: failing cases" for title in _TITLES)]
    cells = [[{"rowspan": 3}, {}], [None, {}], [None, {}]]
    spacing = {"horizontal_spacing": 0.07, "vertical_spacing": 0.11}
    result = panels(3, 2, titles, specs=cells, column_widths=[2, 1], **spacing)
    frames = {epoch: _clusters(plane, conditions[epoch]) for epoch, plane in enumerate(planes)}
    for row, name in enumerate(CONDITIONS, 1):
        axes = {"xaxis": f"x{row + 1}", "yaxis": f"y{row + 1}"}
        curve = np.array([(epoch, each.violated[name]) for epoch, each in enumerate(conditions)])
        result.add_trace(scatter(curve, "lines", line_color=NEUTRAL, **axes))
        top = max(curve[:, 1].max(), 0.01)
        result.update_yaxes(range=[-0.1 * top, 1.3 * top], row=row, col=2)
        for epoch, traces in frames.items():
            word, colour = ("broken", BAD) if curve[epoch, 1] else ("holds", GOOD)
            side = "top right" if epoch < 0.7 * len(curve) else "top left"
            label = {"text": [f"<b>{word}</b>"], "textposition": side, "textfont_color": colour}
            dot = {"color": colour, "size": 10}
            traces.append(scatter(curve[[epoch]], "markers+text", marker=dot, **label, **axes))
    result.update_xaxes(range=[-1, len(planes)], visible=False, col=2)
    result.update_yaxes(tickformat=".0%", nticks=3, fixedrange=True, col=2)
    result.update_layout(_equal_axes(planes, conditions), height=535, showlegend=False)
    return animate(result, frames, "Epoch", 110)


def _as_plane(points: ArrayLike, conditions: Conditions) -> Floats:
    plane = np.asarray(points, dtype=np.float64)
    if plane.shape != (len(conditions.assignment), 2):
        raise InputError(
            f"Margins can be drawn only for the {len(conditions.assignment)} points that were "
            f"checked, in two dimensions, not for shape {plane.shape}. Use slack_per_segment."
        )
    return plane


def _clusters(points: Floats, conditions: Conditions, labels: Sequence[str] = ()) -> list[Trace]:
    owner, colours, discs = conditions.assignment, {}, []
    for cluster, colour in zip(conditions.clusters, cycle(CLUSTER_COLOURS)):
        colours[cluster.representative] = colour
        rim = points[cluster.representative] + cluster.margin * _CIRCLE
        discs.append(scatter(rim, "none", fill="toself", fillcolor=colour, opacity=0.18))
    is_star = owner == np.arange(len(points))
    marker = {
        "color": [colours[star] for star in owner],
        "symbol": np.where(is_star, "star", "circle").tolist(),
        "size": np.where(is_star, 18, 9).tolist(),
        "line_width": 0,
        "opacity": 1,
    }
    breaking = np.any([conditions.broken(name) for name in CONDITIONS], axis=0)
    # A point that breaks nothing gets a ring of size 0, so that no ring travels between frames.
    ring = {"symbol": "circle-open", "color": BAD, "line_width": 1.8, "opacity": 1}
    return [
        *discs,
        style.spokes(points, points[owner]),
        scatter(points, "markers+text", marker=marker, text=labels, textposition="top right"),
        scatter(points, "markers", marker=ring | {"size": np.where(breaking, 17, 0)}),
    ]


def _equal_axes(planes: Sequence[Floats], conditions: Sequence[Conditions]) -> dict[str, Any]:
    """One fixed view of all the planes, with room for their margins."""
    reach = [
        plane[cluster.representative] + side * cluster.margin
        for plane, each in zip(planes, conditions, strict=True)
        for cluster in each.clusters
        for side in (-1, 1)
    ]
    points = np.concatenate(planes)
    extent = float(np.ptp(points, axis=0).max()) or 1.0
    low, high = points.min(axis=0), points.max(axis=0)
    # A margin far wider than the points' extent is cut off, so that they stay legible.
    low = np.clip(np.min(reach, axis=0), low - extent / 2, low) - extent / 25
    high = np.clip(np.max(reach, axis=0), high, high + extent / 2) + extent / 25
    return {
        "xaxis": {"visible": False, "range": [low[0], high[0]]},
        "yaxis": {"visible": False, "range": [high[1], low[1]], "scaleanchor": "x"},
    }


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
        "colorscale": [[0, style.ACCENT], [1, "rgba(86,180,233,0.06)"]],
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
    small = video.n_segments <= style.MOST_FOR_SVG
    kind, size = ("scatter", 5) if small else ("scattergl", 3)
    clock = np.array([timestamp(time) for time in video.centres])
    is_star = conditions.assignment == np.arange(video.n_segments)
    star = {"color": INK, "size": 11, "symbol": "star-open"}
    result = panels(3, 1, _TITLES, shared_xaxes=True, vertical_spacing=0.12)
    for row, name in enumerate(CONDITIONS, 1):
        slack, broken = conditions.slacks[name], conditions.broken(name)
        layers: list[tuple[str, Floats, Any, Trace]] = [
            ("holds", slack, ~broken, {"marker": {"color": GOOD, "size": size}}),
            ("broken", slack, broken, {"marker": {"color": BAD, "size": size}}),
            ("representative", slack, is_star, {"marker": star}),
        ]
        if before:
            line = {"mode": "lines", "line": {"color": NEUTRAL, "width": 1}}
            layers.insert(0, ("raw features", before.slacks[name], slice(None), line))
        for label, values, chosen, look in layers:
            y = np.where(np.isfinite(values), values, np.nan)[chosen]
            named = any(trace.showlegend for trace in result.select_traces({"name": label}))
            entry = {"name": label, "legendgroup": label, "showlegend": len(y) > 0 and not named}
            points = {"x": video.centres[chosen], "y": y, "text": clock[chosen]}
            result.add_trace({"type": kind, "mode": "markers", **points, **entry, **look}, row, 1)
    result.update_traces(hovertemplate="%{text}: slack %{y:.3g}")
    result.update_xaxes(style.time_axis(video.duration))
    zero = {"zeroline": True, "zerolinecolor": INK, "rangemode": "tozero"}
    result.update_yaxes(zero, showgrid=False, nticks=4, fixedrange=True)
    return result.update_layout(legend={"x": 1, "xanchor": "right", "y": 1.06}, height=470)


def phase_diagram(phases: Phases) -> go.Figure:
    """Draw where two clusters are recovered, and where Theorem 1 guarantees that.

    Args:
        phases: From `sf.recovery_phases`.

    Returns:
        A Plotly figure of λ against the clusters' separation, with both regions filled.
    """
    regions = [
        ("ADMM picks both centres", phases.recovered, "86,180,233"),
        ("Theorem 1 guarantees it", phases.guaranteed, "0,158,115"),
    ]
    traces = [_region(phases.separations, *region) for region in regions]
    top = float(np.nanmax(phases.recovered, initial=1))
    note = {"xref": "paper", "yref": "paper", "showarrow": False}
    above = "Above: λ is too high, and one star serves both clusters"
    below = "Below: λ is so low that more stars, or parts of stars, open"
    return figure(
        traces,
        xaxis={"title": "Separation: distance between the centres, in cluster radii"},
        yaxis={"title": "λ", "range": [-0.06 * top, 1.03 * top]},
        annotations=[dict(note, x=0.03, y=0.93, text=above), dict(note, x=0.99, y=0.0, text=below)],
        height=470,
    )


def _region(separations: Floats, name: str, ranges: Floats, rgb: str) -> Trace:
    there = ~np.isnan(ranges[:, 0])
    # Each run of separations that have a range is one outline: out along its floor, and back.
    runs = np.split(np.arange(len(there)), np.flatnonzero(np.diff(there)) + 1)
    x: list[float | None] = []
    y: list[float | None] = []
    for run in (run for run in runs if there[run].any()):
        x += [*separations[run], *separations[run[::-1]], separations[run[0]], None]
        y += [*ranges[run, 0], *ranges[run[::-1], 1], ranges[run[0], 0], None]
    return {
        "type": "scatter",
        "mode": "lines",
        "name": name,
        "x": x,
        "y": y,
        "fill": "toself",
        "fillcolor": f"rgba({rgb},0.38)",
        "line": {"color": f"rgb({rgb})", "width": 1.5},
        "showlegend": True,
        "hoveron": "points",
        "hovertemplate": "separation %{x:.1f}, λ = %{y:.2f}",
    }
