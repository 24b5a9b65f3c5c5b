"""ADMM step by step: the matrix Z as its rows die out, and the two bounds as they meet."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import plotly.graph_objects as go
from numpy.typing import ArrayLike

from supfl_core.base.errors import LimitError
from supfl_core.base.text import counted
from supfl_core.plots.animation import animate
from supfl_core.plots.style import BAD, GOOD, Trace, panels, plain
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
    titles = ["<b>Z for p = ∞</b>", "<b>Z for p = 2</b>"]
    spacing = {"horizontal_spacing": 0.08, "vertical_spacing": 0.07}
    result = panels(2, 2, titles, row_heights=[0.69, 0.31], **spacing)
    frames: dict[int, list[Trace]] = {number: [] for number in range(1, longest + 1)}
    for column, run in enumerate(runs, 1):
        for name, colour, bounds in (
            ("Cost of this Z", BAD, [step.upper for step in run]),
            ("Proof: no Z costs less", GOOD, [step.lower for step in run]),
        ):
            entry = {"name": name, "legendgroup": name, "showlegend": column == 1}
            curve = {"x0": 1, "y": bounds, "mode": "lines", "line_color": colour}
            result.add_scatter(**entry, **curve, row=2, col=column)
        top = 1.25 * max(step.upper for step in run) or 1
        result.update_yaxes(range=[0, top], row=2, col=column)
        above, below = ({"xaxis": f"x{i}", "yaxis": f"y{i}"} for i in (column, column + 2))
        for number, traces in frames.items():
            step = run[min(number, len(run)) - 1]
            traces.append(_matrix(step, labels, dark) | above)
            traces.append(_progress(step, len(run), longest) | below)
    cells = {"showgrid": False, "fixedrange": True, "type": "category"}
    result.update_xaxes(cells, row=1).update_yaxes(cells, autorange="reversed", row=1)
    ticks = [1, 2, 5, 10, 20, 50, 100, 200]
    result.update_xaxes(type="log", range=[-0.05, np.log10(longest) + 0.05], tickvals=ticks, row=2)
    legend = {"y": -0.06, "yanchor": "top", "x": 1, "xanchor": "right"}
    return animate(result.update_layout(legend=legend, height=585), frames, "Iteration", 200)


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
