"""Figures of the λ path: how many picks each λ gives, how good they are, and where they lie."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import floor
from typing import Any

import numpy as np
import plotly.graph_objects as go

from supfl_core.base.arrays import Floats
from supfl_core.base.colours import step_places
from supfl_core.base.errors import InputError
from supfl_core.base.video import Video, as_video
from supfl_core.plots import style
from supfl_core.selection import LamPath

_MARKER_LINE = {"color": style.INK, "width": 1.5, "dash": "dot"}


@dataclass
class _PickRange:
    """A range of λ over which one segment stays picked. It appears when there are `k` picks."""

    segment: int
    k: int
    high: float
    low: float


def path_curves(
    path: LamPath,
    scores: Sequence[float] | None = None,
    *,
    lam: float | None = None,
    score_name: str = "Overlap F1 (%)",
) -> go.Figure:
    """Draw the number of picks against λ, and a score on a second axis.

    Args:
        path: From `sf.lam_path`.
        scores: A fraction for each of `path.pieces`, shown in percent.
        lam: A λ to mark with a dotted line.
        score_name: The title of the second axis.

    Returns:
        A Plotly figure.

    Raises:
        InputError: There is not one score per piece.
    """
    if scores is not None and len(scores) != len(path.pieces):
        raise InputError(f"The path has {len(path.pieces)} pieces and {len(scores)} scores.")
    figure = style.figure(
        [_staircase(path, [piece.k for piece in path.pieces], "Picks, k", style.ACCENT)],
        xaxis=_lam_axis(path),
        yaxis={"title": {"text": "Picks, k"}, "rangemode": "tozero"},
        hovermode="x unified",
        showlegend=scores is not None,
        height=300,
    )
    if scores is not None:
        name = style.plain(score_name)
        percents = [round(100 * score, 1) for score in scores]
        figure.add_trace(_staircase(path, percents, name, style.PALETTE[1]).update(yaxis="y2"))
        placement = {"overlaying": "y", "side": "right", "showgrid": False, "tickmode": "auto"}
        figure.update_layout(yaxis2={"title": {"text": name}, "range": [0, 102], **placement})
    if lam is not None:
        figure.add_shape(type="line", x0=lam, x1=lam, y0=0, y1=1, yref="paper", line=_MARKER_LINE)
    return figure


def path_picture(
    path: LamPath,
    video: Video | None = None,
    *,
    colours: Mapping[str, str] | None = None,
    lam: float | None = None,
) -> go.Figure:
    """Time across and λ down, with a line for as long as each segment stays picked.

    Args:
        path: From `sf.lam_path`.
        video: The video that the path is of, to have seconds across and not segments. If it has
            true steps, a pick takes its step's colour, and the legend lists the key-steps in the
            order in which they first get a pick.
        colours: A CSS colour by step name, as from `step_colours(task.steps)`. Their order gives
            the steps their numbers.
        lam: A λ to mark with a dotted line.

    Returns:
        A Plotly figure.

    Raises:
        InputError: The path and the video differ in their number of segments.
            Or `video` is not a `Video`.
    """
    n = len(path.pieces[0].assignment)
    if video is not None and as_video(video).n_segments != n:
        raise InputError(f"The path has {n} segments, and {video.name!r} has {video.n_segments}.")
    edges = np.arange(n + 1) - 0.5 if video is None else video.edges
    places = (edges[:-1] + edges[1:]) / 2
    figure = style.figure(
        xaxis={
            "title": {"text": "Segment" if video is None else "Time (s)"},
            "range": [edges[0], edges[-1]],
            "showgrid": False,
        },
        yaxis=_lam_axis(path),
        legend={"font": {"size": 11}, "y": 1.08},
        height=420,
    )
    if video is None or video.labels is None:
        figure.add_trace(_lines(_pick_ranges(path), places, "Pick", style.ACCENT))
    else:
        _draw_by_step(figure, _pick_ranges(path), video, places, colours)
    if lam is not None:
        figure.add_shape(type="line", x0=0, x1=1, y0=lam, y1=lam, xref="paper", line=_MARKER_LINE)
    return figure


def _lam_axis(path: LamPath) -> dict[str, Any]:
    low, high = np.log10([path.low, path.high]).tolist()
    # Plotly's own ticks on a logarithmic axis run into each other.
    leads = (1,) if high - low > 3.5 else (1, 2, 5) if high - low > 0.8 else (1, 1.5, 2, 3, 5, 7)
    ticks = [lead * 10.0**power for power in range(floor(low), floor(high) + 1) for lead in leads]
    return {
        "title": {"text": "λ, the price of a pick"},
        "type": "log",
        "range": [low, high],
        "tickvals": ticks,
        "ticktext": [f"{tick:g}" for tick in ticks],
        "hoverformat": ".3~r",
    }


def _staircase(path: LamPath, values: Sequence[float], name: str, colour: str) -> go.Scatter:
    return go.Scatter(
        x=[path.high, *(piece.low for piece in path.pieces)],
        y=[*values, values[-1]],
        name=name,
        mode="lines",
        line={"shape": "hv", "color": colour},
    )


def _pick_ranges(path: LamPath) -> list[_PickRange]:
    """In the order in which they begin as λ falls."""
    ranges: list[_PickRange] = []
    current: dict[int, _PickRange] = {}
    for piece in path.pieces:
        picks = piece.representatives.tolist()
        new = {i: _PickRange(i, piece.k, piece.high, piece.low) for i in picks if i not in current}
        ranges += new.values()
        current = {i: pick for i, pick in (current | new).items() if i in picks}
        for pick in current.values():
            pick.low = piece.low
    return ranges


def _draw_by_step(
    figure: go.Figure,
    ranges: list[_PickRange],
    video: Video,
    places: Floats,
    colours: Mapping[str, str] | None,
) -> None:
    steps = video.steps or ()
    palette = dict(colours or {})
    palette |= style.step_colours([*palette, *(step.name for step in steps)]) | palette
    bands = [{"x0": step.start, "x1": step.end, "fillcolor": palette[step.name]} for step in steps]
    look = {"type": "rect", "y0": 0, "y1": 1, "yref": "paper", "layer": "below", "opacity": 0.12}
    figure.update_layout(shapes=[{**band, **look, "line": {"width": 0}} for band in bands])

    by_step: dict[str, list[_PickRange]] = {}
    for pick in ranges:
        by_step.setdefault(str(np.asarray(video.labels)[pick.segment]), []).append(pick)
    idle = by_step.pop(video.background, [])
    for name, own in by_step.items():
        number = step_places(palette)[name] + 1
        lines = _lines(own, places, f"{number} {style.plain(name)}", palette[name])
        figure.add_trace(
            lines.update(mode="lines+text", text=[str(number)], textposition="top center")
        )
    if idle:
        figure.add_trace(_lines(idle, places, video.background, style.NEUTRAL))


def _lines(ranges: list[_PickRange], places: Floats, name: str, colour: str) -> go.Scatter:
    """One trace for all of `ranges`, with a break after each."""
    return go.Scatter(
        x=[x for pick in ranges for x in (places[pick.segment], places[pick.segment], None)],
        y=[y for pick in ranges for y in (pick.high, pick.low, None)],
        hovertext=[
            f"Segment {pick.segment}, picked from k = {pick.k}<br>"
            f"λ from {pick.high:.4g} to {pick.low:.4g}"
            for pick in ranges
            for _ in range(3)
        ],
        hoverinfo="text+name",
        name=name,
        mode="lines",
        line={"color": colour, "width": 3},
        cliponaxis=False,
    )
