"""One look for all figures, legible on light and on dark pages."""

from collections.abc import Iterable, Sequence
from html import escape
from typing import Any

import numpy as np
import plotly.graph_objects as go

from supfl_core.base.arrays import Ints
from supfl_core.base.colours import COLOURS, of_picks
from supfl_core.base.colours import NEUTRAL as NEUTRAL
from supfl_core.base.colours import PALETTE as PALETTE
from supfl_core.base.colours import step_colours as step_colours
from supfl_core.base.text import timestamp
from supfl_core.base.video import Video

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

# Segments are coloured by their codes, which index `COLOURS`, so that a redraw sends one array.
LOWEST, HIGHEST = -0.5, len(COLOURS) - 0.5
SCALE = [[(i + end) / len(COLOURS), colour] for i, colour in enumerate(COLOURS) for end in (0, 1)]
MARKER_SCALE = {"colorscale": SCALE, "cmin": LOWEST, "cmax": HIGHEST}


def _ink_on(colour: str) -> str:
    red, green, blue = ((channel / 255) ** 2.2 for channel in bytes.fromhex(colour[1:]))
    return "#111111" if 0.2126 * red + 0.7152 * green + 0.0722 * blue > 0.19 else "#FFFFFF"


INKS = tuple(map(_ink_on, COLOURS))
"""For each code, the text colour with the better contrast on it."""


def of_clusters(video: Video, assignment: Ints, steps: Sequence[str]) -> Ints:
    """(n,) the code of each segment's representative."""
    picks, cluster = np.unique(assignment, return_inverse=True)
    return np.asarray(of_picks(video, picks, steps)[cluster])


def figure(traces: Iterable[Any] = (), **layout: Any) -> go.Figure:
    """A figure in the house style. Streamlit's own template draws black outside its charts."""
    return go.Figure(list(traces), {"template": TEMPLATE, **layout})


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
