"""ADMM step by step: the matrix Z as its rows die out, and the two bounds as they meet."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go
from numpy.typing import ArrayLike

from supfl_core.base.errors import LimitError
from supfl_core.base.text import counted
from supfl_core.plots.animation import Trace, animated, heading, on_axes
from supfl_core.plots.style import BAD, GOOD, plain
from supfl_core.selection import Iterate, admm_iterates

MOST_POINTS = 100
_MOST_ITERATIONS = 400
_MOST_WITH_NUMBERS = 15
_ALIVE = 0.01
_SHADES = [[0, "rgba(128,136,148,0.1)"], [0.02, "rgba(46,143,203,0.2)"], [1, "rgb(30,130,200)"]]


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
    if n > MOST_POINTS:
        raise LimitError(f"Z can be drawn for {MOST_POINTS} points, not {n:,}. Pass a part of D.")
    labels = [plain(name) for name in names[:n] or range(n)]
    runs = [list(admm_iterates(D, lam, p, max_iterations=_MOST_ITERATIONS)) for p in (np.inf, 2)]
    longest = max(len(run) for run in runs)
    still: list[Trace] = []
    frames: dict[int, list[Trace]] = {number: [] for number in range(1, longest + 1)}
    layout: dict[str, Any] = {}
    titles = []
    for run, norm, matrix, curves, across in [
        (runs[0], "∞", "", "3", [0, 0.46]),
        (runs[1], "2", "2", "4", [0.54, 1]),
    ]:
        still += _bounds(run, curves, in_legend=not still)
        for number, traces in frames.items():
            step = run[min(number, len(run)) - 1]
            traces.append(_matrix(step, labels, matrix, dark))
            traces.append(_progress(step, curves, len(run), longest))
        layout |= _axes(matrix, curves, across, max(step.upper for step in run), longest)
        titles.append(heading(f"<b>Z for p = {norm}</b>", matrix))
    legend = {"y": -0.06, "yanchor": "top", "x": 1, "xanchor": "right"}
    return animated(
        still, frames, "Iteration", 200, annotations=titles, legend=legend, height=585, **layout
    )


def _matrix(step: Iterate, labels: Sequence[str], axis: str, dark: bool) -> Trace:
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
        **on_axes(axis),
    }


def _bounds(run: Sequence[Iterate], axis: str, in_legend: bool) -> list[Trace]:
    curves = {
        "Cost of this Z": ([step.upper for step in run], BAD),
        "Proof: no Z costs less": ([step.lower for step in run], GOOD),
    }
    return [
        {
            "type": "scatter",
            "mode": "lines",
            "x": [step.number for step in run],
            "y": values,
            "name": name,
            "legendgroup": name,
            "showlegend": in_legend,
            "line": {"color": colour},
            **on_axes(axis),
        }
        for name, (values, colour) in curves.items()
    ]


def _progress(step: Iterate, axis: str, last: int, longest: int) -> Trace:
    alive = int(np.count_nonzero(step.Z.max(axis=1) > _ALIVE))
    done = step.number == last < _MOST_ITERATIONS
    text = f"{counted(alive, 'row')} alive" + (f": done in {last}" if done else "")
    return {
        "type": "scatter",
        "mode": "lines+markers+text",
        "x": [step.number] * 2,
        "y": [step.lower, step.upper],
        "text": ["", text],
        "textposition": "top right" if step.number**2 <= longest else "top left",
        "marker": {"color": [GOOD, BAD], "size": 9},
        "line": {"color": "rgba(128,136,148,0.6)", "dash": "dot"},
        "showlegend": False,
        "hoverinfo": "skip",
        **on_axes(axis),
    }


def _axes(
    matrix: str, curves: str, across: list[float], highest: float, longest: int
) -> dict[str, Any]:
    cells = {"showgrid": False, "fixedrange": True, "type": "category"}
    downwards = {"autorange": "reversed", **cells}
    top = 1.25 * highest or 1
    return {
        f"xaxis{matrix}": {"domain": across, "anchor": f"y{matrix}", **cells},
        f"yaxis{matrix}": {"domain": [0.36, 1], "anchor": f"x{matrix}", **downwards},
        f"xaxis{curves}": {
            "domain": across,
            "anchor": f"y{curves}",
            "type": "log",
            "range": [-0.05, np.log10(longest) + 0.05],
            "tickvals": [1, 2, 5, 10, 20, 50, 100, 200],
        },
        f"yaxis{curves}": {"domain": [0, 0.29], "anchor": f"x{curves}", "range": [0, top]},
    }
