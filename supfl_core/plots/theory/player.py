"""A slider and a play button that step a figure through frames, in the browser alone."""

from collections.abc import Mapping, Sequence
from typing import Any

import plotly.graph_objects as go

from supfl_core.plots.style import ACCENT, CLEAR, GRID, figure

Trace = dict[str, Any]


def animated(
    still: Sequence[Trace],
    frames: Mapping[int, Sequence[Trace]],
    counter: str,
    milliseconds: int,
    **layout: Any,
) -> go.Figure:
    """Draw `still` traces under those of the first of `frames`, which are keyed by number."""
    first = next(iter(frames.values()))
    moving = list(range(len(still), len(still) + len(first)))

    def play(names: list[Any] | None, duration: int) -> dict[str, Any]:
        options = {"frame": {"duration": duration}, "transition": {"duration": 0}}
        return {"method": "animate", "args": [names, {"mode": "immediate", **options}]}

    slider = {
        "steps": [{"label": str(number), **play([str(number)], 0)} for number in frames],
        "currentvalue": {"prefix": f"{counter} ", "font": {"size": 15}},
        "transition": {"duration": 0},
        "x": 0.1,
        "len": 0.9,
        "pad": {"t": 40},
        "bgcolor": ACCENT,
        "activebgcolor": ACCENT,
        "borderwidth": 0,
        "tickcolor": GRID,
        "minorticklen": 0,
    }
    buttons = {
        "type": "buttons",
        "buttons": [{"label": "▶ Play", **play(None, milliseconds)}],
        "showactive": False,
        "x": 0,
        "xanchor": "left",
        "y": 0,
        "pad": {"t": 62},
        "bgcolor": CLEAR,
        "bordercolor": ACCENT,
        # Plotly lightens a button under the pointer in either theme, so its text needs a colour
        # that reads on both.
        "font": {"color": "#2E8FCB", "size": 15},
    }
    layout |= {"sliders": [slider], "updatemenus": [buttons], "margin": {"t": 52}}
    result = figure([*still, *first], **layout)
    result.frames = [
        {"name": str(number), "data": list(traces), "traces": moving}
        for number, traces in frames.items()
    ]
    return result


def heading(text: str, axis: str = "") -> dict[str, Any]:
    """An annotation above the left corner of the subplot with axes x`axis` and y`axis`."""
    where = {"xref": f"x{axis} domain", "yref": f"y{axis} domain", "x": 0, "y": 1}
    anchors = {"xanchor": "left", "yanchor": "bottom", "yshift": 4}
    return {"text": text, "showarrow": False, "font": {"size": 14}, **where, **anchors}


def on_axes(axis: str) -> Trace:
    """What puts a trace on the pair of axes with this number."""
    return {"xaxis": f"x{axis}", "yaxis": f"y{axis}"}
