"""Figures of the λ path: how many picks each λ gives, how good they are, and where they lie."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from math import floor
from typing import Any

import numpy as np
import plotly.graph_objects as go

from supfl_core.base.errors import InputError
from supfl_core.base.video import Video, as_video
from supfl_core.marking.colours import step_colours, step_places
from supfl_core.plots.style import ACCENT, INK, NEUTRAL, PALETTE, Trace, figure, plain, spokes
from supfl_core.selection import LamPath, Piece

_DOTTED = {"color": INK, "width": 1.5, "dash": "dot"}
_BAND = {"y0": 0, "y1": 1, "yref": "paper", "layer": "below", "opacity": 0.12, "line_width": 0}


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
    result = figure(
        [_staircase(path, [piece.k for piece in path.pieces], "Picks, k", ACCENT)],
        xaxis=_lam_axis(path),
        yaxis={"title": "Picks, k", "rangemode": "tozero"},
        hovermode="x unified",
        height=300,
    )
    if scores is not None:
        name, percents = plain(score_name), [round(100 * score, 1) for score in scores]
        result.add_trace(_staircase(path, percents, name, PALETTE[1]) | {"yaxis": "y2"})
        placement = {"overlaying": "y", "side": "right", "showgrid": False, "tickmode": "auto"}
        result.update_layout(yaxis2={"title": name, "range": [0, 102], **placement})
    return result if lam is None else result.add_vline(lam, line=_DOTTED)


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
    steps = () if video is None else video.steps or ()
    palette = step_colours([*(colours or ()), *(step.name for step in steps)]) | dict(colours or ())
    labels = ["Pick"] * n if video is None or video.labels is None else video.labels.tolist()
    # A line begins with the piece in which its segment appears, and ends with the last that has it.
    lines: dict[str, list[tuple[int, Piece, Piece]]] = {}
    for i, first in enumerate(path.pieces):
        earlier = path.pieces[i - 1].representatives if i else ()
        for j in np.setdiff1d(first.representatives, earlier):
            ends = (x for x, after in pairwise(path.pieces[i:]) if j not in after.representatives)
            lines.setdefault(labels[j], []).append((j, first, next(ends, path.pieces[-1])))
    result = figure(
        xaxis={"title": "Segment" if video is None else "Time (s)", "range": edges[[0, -1]]},
        yaxis=_lam_axis(path),
        shapes=[_BAND | {"x0": x.start, "x1": x.end, "fillcolor": palette[x.name]} for x in steps],
        legend={"font_size": 11, "y": 1.08},
        height=420,
    ).update_xaxes(showgrid=False)
    for name in sorted(lines, key=lambda name: name not in palette):
        number = step_places(palette)[name] + 1 if name in palette else ""
        words = [
            f"Segment {j}, picked from k = {first.k}<br>λ from {first.high:.4g} to {last.low:.4g}"
            for j, first, last in lines[name]
        ]
        trace = spokes(
            np.array([(places[j], first.high) for j, first, _ in lines[name]]),
            np.array([(places[j], last.low) for j, _, last in lines[name]]),
            name=f"{number} {plain(name)}".strip(),
            line={"color": palette.get(name, NEUTRAL if steps else ACCENT), "width": 3},
            mode="lines+text",
            text=[str(number)],
            textposition="top center",
            hovertext=np.repeat(words, 3).tolist(),
            hoverinfo="text+name",
            cliponaxis=False,
        )
        result.add_trace(trace)
    return result if lam is None else result.add_hline(lam, line=_DOTTED)


def _lam_axis(path: LamPath) -> dict[str, Any]:
    low, high = np.log10([path.low, path.high]).tolist()
    # Plotly's own ticks on a logarithmic axis run into each other.
    leads = (1,) if high - low > 3.5 else (1, 2, 5) if high - low > 0.8 else (1, 1.5, 2, 3, 5, 7)
    ticks = [lead * 10.0**power for power in range(floor(low), floor(high) + 1) for lead in leads]
    return {
        "title": "λ, the price of a pick",
        "type": "log",
        "range": [low, high],
        "tickvals": ticks,
        "ticktext": [f"{tick:g}" for tick in ticks],
        "hoverformat": ".3~r",
    }


def _staircase(path: LamPath, values: Sequence[float], name: str, colour: str) -> Trace:
    x, y = [path.high, *(piece.low for piece in path.pieces)], [*values, values[-1]]
    return {"x": x, "y": y, "name": name, "mode": "lines", "line": {"shape": "hv", "color": colour}}
