"""Clusters and their margins where the plane is the space itself, so that circles are true."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go
from numpy.typing import ArrayLike

from supfl_core.base.arrays import Floats
from supfl_core.base.errors import InputError
from supfl_core.plots.style import BAD, GOOD, NEUTRAL, figure, plain
from supfl_core.plots.theory.player import Trace, animated, heading, on_axes
from supfl_core.theory import CONDITIONS, Conditions

CLUSTER_COLOURS = ("#2E8FCB", "#E69F00", "#CC79A7", "#8E6FD8", "#44AA99", "#999933")
"""Without the green and the red that mean "holds" and "broken"."""
_CIRCLE = np.exp(1j * np.linspace(0, 2 * np.pi, 49))
_ROWS = ((0.74, 1), (0.37, 0.63), (0, 0.26))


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
    traces = _clusters(plane, conditions)
    if names:
        labels = [plain(name) for name in names[: len(plane)]]
        style = {"textposition": "top right", "marker": {"size": 10, "opacity": 0}}
        traces.append(_scatter(plane, mode="markers+text", text=labels, **style))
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
    layout = _equal_axes(planes, conditions)
    layout["xaxis"]["domain"] = [0, 0.62]
    still: list[Trace] = []
    frames = {epoch: _clusters(plane, conditions[epoch]) for epoch, plane in enumerate(planes)}
    for number, (name, rows) in enumerate(zip(CONDITIONS, _ROWS, strict=True), 1):
        axis = str(number + 1)
        curve = np.array([(epoch, c.violated[name]) for epoch, c in enumerate(conditions)])
        still.append(_scatter(curve, mode="lines", line={"color": NEUTRAL}, **on_axes(axis)))
        for epoch, traces in frames.items():
            traces.append(_verdict(curve[epoch], early=epoch < 0.7 * len(curve)) | on_axes(axis))
        top = max(curve[:, 1].max(), 0.01)
        layout[f"xaxis{axis}"] = {
            "domain": [0.69, 1],
            "anchor": f"y{axis}",
            "range": [-1, len(curve)],
            "visible": False,
        }
        layout[f"yaxis{axis}"] = {
            "domain": rows,
            "anchor": f"x{axis}",
            "range": [-0.1 * top, 1.3 * top],
            "tickformat": ".0%",
            "nticks": 3,
            "fixedrange": True,
        }
    titles = [
        heading(f"<b>{number} {title}</b>: failing cases", str(number + 1))
        for number, title in enumerate(CONDITIONS.values(), 1)
    ]
    return animated(
        still, frames, "Epoch", 110, annotations=titles, height=490, showlegend=False, **layout
    )


def _verdict(spot: Floats, early: bool) -> Trace:
    colour = BAD if spot[1] else GOOD
    return _scatter(
        spot[None],
        mode="markers+text",
        text=["<b>broken</b>" if spot[1] else "<b>holds</b>"],
        textposition="top right" if early else "top left",
        textfont={"color": colour},
        marker={"color": colour, "size": 10},
    )


def _as_plane(points: ArrayLike, conditions: Conditions) -> Floats:
    plane = np.asarray(points, dtype=np.float64)
    if plane.shape != (len(conditions.assignment), 2):
        raise InputError(
            f"Margins can be drawn only for the {len(conditions.assignment)} points that were "
            f"checked, in two dimensions, not for shape {plane.shape}. Use slack_per_segment."
        )
    return plane


def _scatter(points: Floats, **style: Any) -> Trace:
    x, y = points.astype(np.float32).T
    return {"type": "scatter", "x": x, "y": y, "hoverinfo": "skip", **style}


def _clusters(points: Floats, conditions: Conditions) -> list[Trace]:
    owner = conditions.assignment
    colours = np.empty(len(points), dtype=object)
    discs = []
    for number, cluster in enumerate(conditions.clusters):
        colour = CLUSTER_COLOURS[number % len(CLUSTER_COLOURS)]
        colours[owner == cluster.representative] = colour
        rim = complex(*points[cluster.representative]) + cluster.margin * _CIRCLE
        style = {"mode": "lines", "fill": "toself", "fillcolor": colour, "opacity": 0.18}
        discs.append(_scatter(np.column_stack([rim.real, rim.imag]), line={"width": 0}, **style))
    spokes = np.stack([points, points[owner], np.full_like(points, np.nan)], axis=1).reshape(-1, 2)
    is_star = owner == np.arange(len(points))
    marker = {
        "color": colours.tolist(),
        "symbol": np.where(is_star, "star", "circle").tolist(),
        "size": np.where(is_star, 18, 9).tolist(),
        "line": {"width": 0},
        "opacity": 1,
    }
    breaking = np.any([conditions.broken(name) for name in CONDITIONS], axis=0)
    # A point that breaks nothing gets a ring of size 0, so that no ring travels between frames.
    rings = {
        "symbol": "circle-open",
        "color": BAD,
        "size": np.where(breaking, 17, 0),
        "line": {"width": 1.8},
        "opacity": 1,
    }
    return [
        *discs,
        _scatter(spokes, mode="lines", line={"color": "rgba(128,136,148,0.45)", "width": 1}),
        _scatter(points, mode="markers", marker=marker),
        _scatter(points, mode="markers", marker=rings),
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
