"""A slider and buttons that step a figure through frames, in the browser alone."""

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
        options = {
            "fromcurrent": names is None,
            "frame": {"duration": duration},
            "transition": {"duration": 0},
        }
        return {"method": "animate", "args": [names, {"mode": "immediate", **options}]}

    numbers = [str(number) for number in frames]

    def buttons_at(i: int) -> list[dict[str, Any]]:
        """Plotly has no command for the next frame, so each frame brings buttons of its own."""
        return [
            {"label": "Previous", **play([numbers[max(i - 1, 0)]], 0)},
            {"label": "▶ Play", **play(None, milliseconds)},
            {"label": "Pause", **play([None], 0)},
            {"label": "Next", **play([numbers[min(i + 1, len(numbers) - 1)]], 0)},
        ]

    slider = {
        "steps": [{"label": str(number), **play([str(number)], 0)} for number in frames],
        "currentvalue": {"prefix": f"{counter} ", "font": {"size": 15}, "offset": 4},
        "transition": {"duration": 0},
        "y": 1,
        "yanchor": "bottom",
        "pad": {"b": 28},
        "bgcolor": ACCENT,
        "activebgcolor": ACCENT,
        "borderwidth": 0,
        "tickcolor": GRID,
        "minorticklen": 0,
    }
    buttons = {
        "type": "buttons",
        "direction": "right",
        "buttons": buttons_at(0),
        "showactive": False,
        "x": 0,
        "xanchor": "left",
        "y": 1,
        "yanchor": "bottom",
        "pad": {"b": 104},  # Above the slider, since a phone has no room beside it.
        "bgcolor": CLEAR,
        "bordercolor": ACCENT,
        # Plotly lightens a button under the pointer in either theme, so its text needs a colour
        # that reads on both.
        "font": {"color": "#2E8FCB", "size": 15},
    }
    layout |= {"sliders": [slider], "updatemenus": [buttons], "margin": {"t": 145}}
    result = figure([*still, *first], **layout)
    result.frames = [
        {
            "name": numbers[i],
            "data": list(traces),
            "traces": moving,
            "layout": {"updatemenus": [{"buttons": buttons_at(i)}]},
        }
        for i, traces in enumerate(frames.values())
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
