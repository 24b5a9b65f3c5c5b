"""Figures of Theorem 1 and of ADMM.

Margins are drawn as circles only where the plane is the space itself. In more dimensions, slacks
and distances are drawn, which unlike a map are exact in the embedding.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import Any

import numpy as np
import plotly.graph_objects as go
from numpy.typing import ArrayLike

from supfl_core.base.arrays import Floats
from supfl_core.base.errors import InputError, LimitError
from supfl_core.base.text import counted, timestamp
from supfl_core.base.video import Video, as_video
from supfl_core.plots import style
from supfl_core.plots.style import ACCENT, BAD, GOOD, INK, NEUTRAL, Trace, figure, scatter
from supfl_core.selection import Iterate, admm_iterates, distances
from supfl_core.theory import CONDITIONS, Conditions, Phases

CLUSTER_COLOURS = ("#2E8FCB", "#E69F00", "#CC79A7", "#8E6FD8", "#44AA99", "#999933")
"""Without the green and the red that mean "holds" and "broken"."""
_ANGLES = np.linspace(0, 2 * np.pi, 49)
_CIRCLE = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])
_TITLES = [f"<b>{number} {title}</b>" for number, title in enumerate(CONDITIONS.values(), 1)]
_THIRDS = [(0.74, 1), (0.37, 0.63), (0, 0.26)]  # Of the height: a panel for each condition.
_MOST_CELLS = 400
_MOST_POINTS, _MOST_WITH_NUMBERS, _MOST_ITERATIONS = 100, 15, 400
_ITERATIONS = [1, 2, 5, 10, 20, 50, 100, 200]
_ALIVE = 0.01
_SHADES = [[0, "rgba(128,136,148,0.1)"], [0.02, "rgba(46,143,203,0.2)"], [1, "rgb(30,130,200)"]]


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
    frames = {epoch: _clusters(plane, conditions[epoch]) for epoch, plane in enumerate(planes)}
    layout, curves = _equal_axes(planes, conditions), []
    layout["xaxis"]["domain"] = (0, 0.62)
    for name, title, rows in zip(CONDITIONS, _TITLES, _THIRDS, strict=True):
        curve = np.array([(epoch, each.violated[name]) for epoch, each in enumerate(conditions)])
        top = max(curve[:, 1].max(), 0.01)
        x = {"domain": (0.69, 1), "range": [-1, len(planes)], "visible": False}
        y = {"domain": rows, "range": [-0.1 * top, 1.3 * top], "tickformat": ".0%", "nticks": 3}
        axes = _add_panel(layout, f"{title}: failing cases", x, y | {"fixedrange": True})
        curves.append(scatter(curve, "lines", line_color=NEUTRAL, **axes))
        for epoch, traces in frames.items():
            word, colour = ("broken", BAD) if curve[epoch, 1] else ("holds", GOOD)
            side = "top right" if epoch < 0.7 * len(curve) else "top left"
            label = {"text": [f"<b>{word}</b>"], "textposition": side}
            dot = {"marker": {"color": colour, "size": 10}, "textfont": {"color": colour}}
            traces.append(scatter(curve[[epoch]], "markers+text", **dot, **label, **axes))
    return _animated(curves, frames, "Epoch", 110, **layout, height=535, showlegend=False)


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
        "line": {"width": 0},
        "opacity": 1,
    }
    breaking = np.any([conditions.broken(name) for name in CONDITIONS], axis=0)
    # A point that breaks nothing gets a ring of size 0, so that no ring travels between frames.
    ring = {"symbol": "circle-open", "color": BAD, "line": {"width": 1.8}, "opacity": 1}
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
    small = video.n_segments <= style.MOST_FOR_SVG
    kind, size = ("scatter", 5) if small else ("scattergl", 3)
    clock = np.array([timestamp(time) for time in video.centres])
    is_star = conditions.assignment == np.arange(video.n_segments)
    star = {"color": INK, "size": 11, "symbol": "star-open"}
    layout: dict[str, Any] = {"legend": {"x": 1, "xanchor": "right", "y": 1.06}, "height": 470}
    time = style.time_axis(video.duration) | {"domain": (0, 1), "matches": "x"}
    zero = {"zeroline": True, "zerolinecolor": INK, "rangemode": "tozero", "showgrid": False}
    traces: list[Trace] = []
    for name, title, rows in zip(CONDITIONS, _TITLES, _THIRDS, strict=True):
        down = zero | {"domain": rows, "nticks": 4, "fixedrange": True}
        axes = _add_panel(layout, title, time | {"showticklabels": rows[0] == 0}, down)
        common = {"type": kind, "mode": "markers", "hovertemplate": "%{text}: slack %{y:.3g}"}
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
            named = any(trace["showlegend"] and trace["name"] == label for trace in traces)
            entry = {"name": label, "legendgroup": label, "showlegend": len(y) > 0 and not named}
            points = {"x": video.centres[chosen], "y": y, "text": clock[chosen]}
            traces.append(common | axes | points | entry | look)
    return figure(traces, **layout)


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


def admm_steps(
    D: ArrayLike, lam: float, names: Sequence[str] = (), *, dark: bool = False
) -> go.Figure:
    """Play the plain ADMM on eq. (3), with p = ∞ beside p = 2.

    Args:
        D: (n, n) distances, for at most 100 points.
        lam: λ, the price of a pick, in the unit of `D`.
        names: A label for each point. By default they are numbered from 0.
        dark: Use colours that suit a dark page.

    Returns:
        An animated Plotly figure of Z and of the two bounds, over at most 400 iterations.

    Raises:
        LimitError: There are more than 100 points.
        InputError: `D` or `lam` cannot be used.
    """
    n = len(np.atleast_1d(np.asarray(D)))
    if n > _MOST_POINTS:
        raise LimitError(f"Z can be drawn for {_MOST_POINTS} points, not {n:,}. Pass a part of D.")
    labels = [style.plain(name) for name in names[:n] or range(n)]
    runs = [list(admm_iterates(D, lam, p, max_iterations=_MOST_ITERATIONS)) for p in (np.inf, 2)]
    longest = max(len(run) for run in runs)
    legend = {"y": -0.06, "yanchor": "top", "x": 1, "xanchor": "right"}
    layout, curves = {"legend": legend, "height": 585}, []
    cells = {"showgrid": False, "fixedrange": True, "type": "category"}
    count = {"type": "log", "range": [-0.05, np.log10(longest) + 0.05], "tickvals": _ITERATIONS}
    frames: dict[int, list[Trace]] = {number: [] for number in range(1, longest + 1)}
    for run, p, half in zip(runs, "∞2", [(0, 0.46), (0.54, 1)], strict=True):
        rows = cells | {"domain": (0.36, 1), "autorange": "reversed"}
        above = _add_panel(layout, f"<b>Z for p = {p}</b>", cells | {"domain": half}, rows)
        costs = {"domain": (0, 0.29), "range": [0, 1.25 * max(step.upper for step in run) or 1]}
        below = _add_panel(layout, "", count | {"domain": half}, costs)
        for name, colour, bounds in (
            ("Cost of this Z", BAD, [step.upper for step in run]),
            ("Proof: no Z costs less", GOOD, [step.lower for step in run]),
        ):
            entry = {"name": name, "legendgroup": name, "showlegend": p == "∞"}
            curves.append(
                {"x0": 1, "y": bounds, "mode": "lines", "line_color": colour} | entry | below
            )
        for number, traces in frames.items():
            step = run[min(number, len(run)) - 1]
            traces += [
                _matrix(step, labels, dark) | above,
                _progress(step, len(run), longest) | below,
            ]
    return _animated(curves, frames, "Iteration", 200, **layout)


def _matrix(step: Iterate, labels: Sequence[str], dark: bool) -> Trace:
    def fraction(z: float) -> str:
        return f"{z:.2f}".lstrip("0") if _ALIVE < z < 1 - _ALIVE else ""

    legible = len(labels) <= _MOST_WITH_NUMBERS
    return {
        "type": "heatmap",
        "z": step.Z.astype(np.float32),
        "x": labels,
        "y": labels,
        "zmin": 0,
        "zmax": 1,
        "xgap": 1,
        "ygap": 1,
        "colorscale": _SHADES,
        "showscale": False,
        "texttemplate": "%{text}" if legible else None,
        "text": [[fraction(z) for z in row] for row in step.Z.tolist()] if legible else None,
        "textfont": {"color": "#F0F2F6" if dark else "#20242C"},
        "hovertemplate": "%{y} serves %{z:.0%} of %{x}<extra></extra>",
    }


def _progress(step: Iterate, last: int, longest: int) -> Trace:
    alive = int(np.count_nonzero(step.Z.max(axis=1) > _ALIVE))
    done = step.number == last < _MOST_ITERATIONS
    return {
        "mode": "lines+markers+text",
        "x": [step.number] * 2,
        "y": [step.lower, step.upper],
        "text": ["", f"{counted(alive, 'row')} alive" + (f": done in {last}" if done else "")],
        "textposition": "top right" if step.number**2 <= longest else "top left",
        "marker": {"color": [GOOD, BAD], "size": 9},
        "line": {"color": "rgba(128,136,148,0.6)", "dash": "dot"},
        "showlegend": False,
        "hoverinfo": "skip",
    }


def _add_panel(layout: dict[str, Any], title: str, x: Trace, y: Trace) -> Trace:
    """Add two axes that each have a `domain`, and return the keys that put a trace on them.

    Plotly's `make_subplots` does this too, but then a figure takes several times as long to build.
    """
    number = sum(key.startswith("xaxis") for key in layout)
    suffix = number + 1 if number else ""
    layout[f"xaxis{suffix}"] = x | {"anchor": f"y{suffix}"}
    layout[f"yaxis{suffix}"] = y | {"anchor": f"x{suffix}"}
    above = {"xref": f"x{suffix} domain", "yref": f"y{suffix} domain", "x": 0.5, "y": 1}
    look = {"yanchor": "bottom", "yshift": 4, "showarrow": False, "font": {"size": 14}}
    layout.setdefault("annotations", []).append({"text": title, **above, **look})
    return {"xaxis": f"x{suffix}", "yaxis": f"y{suffix}"}


def _animated(
    still: list[Trace],
    frames: Mapping[int, list[Trace]],
    counter: str,
    milliseconds: int,
    **layout: Any,
) -> go.Figure:
    """Controls play `frames`, which are keyed by number, in the browser alone."""
    numbers = [str(number) for number in frames]

    def play(names: list[Any] | None, duration: int = 0) -> dict[str, Any]:
        timing = {"frame": {"duration": duration}, "transition": {"duration": 0}}
        options = {"mode": "immediate", "fromcurrent": names is None, **timing}
        return {"method": "animate", "args": [names, options]}

    def buttons_at(i: int) -> dict[str, Any]:
        """Plotly has no command for the next frame, so each frame brings buttons of its own."""
        actions = {
            "Previous": play([numbers[max(i - 1, 0)]]),
            "▶ Play": play(None, milliseconds),
            "Pause": play([None]),
            "Next": play([numbers[min(i + 1, len(numbers) - 1)]]),
        }
        return {"buttons": [{"label": label, **action} for label, action in actions.items()]}

    slider = {
        "steps": [{"label": number, **play([number])} for number in numbers],
        "currentvalue": {"prefix": f"{counter} ", "font": {"size": 15}, "offset": 4},
        "transition": {"duration": 0},
        "y": 1,
        "yanchor": "bottom",
        "pad": {"b": 28},
        "bgcolor": ACCENT,
        "activebgcolor": ACCENT,
        "borderwidth": 0,
        "tickcolor": style.GRID,
        "minorticklen": 0,
    }
    buttons = {
        "type": "buttons",
        "direction": "right",
        "showactive": False,
        "x": 0,
        "xanchor": "left",
        "y": 1,
        "yanchor": "bottom",
        "pad": {"b": 104},  # Above the slider, since a phone has no room beside it.
        "bgcolor": style.CLEAR,
        "bordercolor": ACCENT,
        # Plotly lightens a button under the pointer in either theme, so its text needs a colour
        # that reads on both.
        "font": {"color": "#2E8FCB", "size": 15},
    }
    first = frames[min(frames)]
    moving = list(range(len(still), len(still) + len(first)))
    film = [
        {"name": name, "data": traces, "traces": moving, "layout": {"updatemenus": [buttons_at(i)]}}
        for i, (name, traces) in enumerate(zip(numbers, frames.values(), strict=True))
    ]
    controls = {"sliders": [slider], "updatemenus": [buttons | buttons_at(0)], "margin": {"t": 145}}
    return figure([*still, *first], film, **layout, **controls)
