"""A slider and buttons that step a figure through frames, in the browser alone."""

from collections.abc import Mapping, Sequence
from typing import Any

import plotly.graph_objects as go

from supfl_core.plots.style import ACCENT, CLEAR, GRID, Trace


def animate(
    result: go.Figure, frames: Mapping[int, Sequence[Trace]], counter: str, milliseconds: int
) -> go.Figure:
    """Add the traces of the first of `frames`, which are keyed by number, and play the others."""
    numbers, still = [str(number) for number in frames], len(result.data)
    result.add_traces(list(next(iter(frames.values()))))

    def play(names: list[Any] | None, duration: int) -> dict[str, Any]:
        timing = {"frame": {"duration": duration}, "transition": {"duration": 0}}
        options = {"mode": "immediate", "fromcurrent": names is None, **timing}
        return {"method": "animate", "args": [names, options]}

    def buttons_at(i: int) -> list[dict[str, Any]]:
        """Plotly has no command for the next frame, so each frame brings buttons of its own."""
        return [
            {"label": "Previous", **play([numbers[max(i - 1, 0)]], 0)},
            {"label": "▶ Play", **play(None, milliseconds)},
            {"label": "Pause", **play([None], 0)},
            {"label": "Next", **play([numbers[min(i + 1, len(numbers) - 1)]], 0)},
        ]

    slider = {
        "steps": [{"label": number, **play([number], 0)} for number in numbers],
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
    result.frames = [
        {
            "name": numbers[i],
            "data": list(traces),
            "traces": list(range(still, len(result.data))),
            "layout": {"updatemenus": [{"buttons": buttons_at(i)}]},
        }
        for i, traces in enumerate(frames.values())
    ]
    return result.update_layout(sliders=[slider], updatemenus=[buttons], margin_t=145)
