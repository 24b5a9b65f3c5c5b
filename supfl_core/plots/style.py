"""One look for all figures, legible on light and on dark pages."""

from collections.abc import Iterable, Sequence
from html import escape
from typing import Any

import numpy as np
import plotly.graph_objects as go

from supfl_core.base.arrays import Floats
from supfl_core.base.text import timestamp
from supfl_core.marking.colours import NEUTRAL as NEUTRAL
from supfl_core.marking.colours import PALETTE as PALETTE
from supfl_core.marking.colours import step_colours as step_colours

Trace = dict[str, Any]

MOST_FOR_SVG = 1000
"""Above this many points a figure is drawn with WebGL."""
ACCENT, GOOD, BAD = "#0072B2", "#009E73", "#D55E00"
INK = "#767E8A"
"""Text and marks that must read on white and on near-black alike."""
GRID = "rgba(128,136,148,0.2)"
CLEAR = "rgba(0,0,0,0)"
_AXIS = {"gridcolor": GRID, "zeroline": False, "linecolor": GRID, "automargin": True}
TEMPLATE: dict[str, Any] = {
    "layout": {
        "paper_bgcolor": CLEAR,
        "plot_bgcolor": CLEAR,
        "font": {"family": "Source Sans, system-ui, sans-serif", "size": 13, "color": INK},
        "colorway": PALETTE,
        "margin": {"l": 10, "r": 10, "t": 30, "b": 10},
        "xaxis": _AXIS,
        "yaxis": _AXIS,
        "legend": {"orientation": "h", "x": 0, "y": 1.02, "yanchor": "bottom"},
        "hoverlabel": {"namelength": -1},
    }
}
_SPACINGS = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600)


def figure(traces: Iterable[Any] = (), frames: Sequence[Any] = (), **layout: Any) -> go.Figure:
    """A figure in the house style. Streamlit's own template draws black outside its charts."""
    return go.Figure(list(traces), {"template": TEMPLATE, **layout}, frames)


def scatter(points: Floats, mode: str, **look: Any) -> Trace:
    """A trace of (n, 2) points. A line breaks at a row of NaN."""
    x, y = points.T
    return {"type": "scatter", "mode": mode, "x": x, "y": y, "hoverinfo": "skip", **look}


def spokes(starts: Floats, ends: Floats, **look: Any) -> Trace:
    """One trace with a line from each of (n, 2) points to its end. By default they are faint."""
    points = np.stack([starts, ends, np.full_like(ends, np.nan)], axis=1).reshape(-1, 2)
    return scatter(points, "lines", line={"color": "rgba(128,136,148,0.4)", "width": 1}) | look


def plain(text: object) -> str:
    """Keep users' text as text: Plotly reads tags, `%{…}` and `$…$` in labels."""
    return escape(str(text), quote=False).replace("%{", "%&#123;").replace("$", "&#36;")


def time_axis(duration: float) -> dict[str, Any]:
    """An axis of `duration` seconds that reads as a clock."""
    spacing = next((s for s in _SPACINGS if duration / s <= 14), 3600 * (duration // 36000 + 1))
    ticks = np.arange(0, duration, spacing).tolist()
    return {
        "range": [0, duration],
        "minallowed": 0,
        "maxallowed": duration,
        "tickvals": ticks,
        "ticktext": [timestamp(tick, 0) for tick in ticks],
        "ticks": "outside",
        "showgrid": False,
    }


def row_axis(titles: Sequence[str]) -> dict[str, Any]:
    """An axis with a titled row at each whole number, the first on top."""
    ticks = {"tickvals": list(range(len(titles))), "ticktext": [plain(title) for title in titles]}
    return {**ticks, "range": [len(titles) - 0.5, -0.5], "fixedrange": True}
