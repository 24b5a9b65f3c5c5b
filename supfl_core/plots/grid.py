"""Videos by steps, where a skipped or reordered step stands out."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import plotly.graph_objects as go

from supfl_core.plots import colour_codes
from supfl_core.plots.style import figure, plain, row_axis

if TYPE_CHECKING:
    from supfl_core.procedure.grid import StepGrid

_SIGNS = {
    "skipped": ("Skipped", {"symbol": "x", "color": "#D62728", "size": 15}),
    "not_found": ("Not found", {"symbol": "line-ew-open", "color": "#767E8A", "size": 9}),
    "reordered": ("Out of order", {"symbol": "diamond-open", "color": "#D62728", "size": 22}),
    "repeated": ("Repeated", {"symbol": "circle-open", "color": "#767E8A", "size": 23}),
}
_LARGEST_DOT, _SMALLEST_DOT = 17, 6


def step_grid(grid: "StepGrid", steps: Sequence[str] = ()) -> go.Figure:
    """Draw videos by steps, with a dot for each step found, and a sign for each irregular one.

    Args:
        grid: From `sf.group_steps`.
        steps: The step names in the order that gives them their colours. Pass `task.steps` to have
            the same colours for every video.

    Returns:
        A Plotly figure. A dot's area shows how long the step lasts.
    """
    colours = colour_codes.of_names(grid.steps, list(dict.fromkeys([*steps, *grid.steps])))
    cells = [(x, y, cell) for y, row in enumerate(grid.rows) for x, cell in enumerate(row.cells)]
    found = [(x, y, cell) for x, y, cell in cells if cell.chapters]
    longest = max((cell.seconds for _, _, cell in found), default=1.0)
    sizes = [_LARGEST_DOT * (cell.seconds / longest) ** 0.5 for _, _, cell in found]

    def describe(x: int, y: int, words: str) -> str:
        return f"{plain(grid.rows[y].video)}<br>{plain(grid.steps[x])}: {words}"

    traces = [
        go.Scatter(
            x=[x for x, _, _ in found],
            y=[y for _, y, _ in found],
            marker={
                "color": [colour_codes.COLOURS[colours[x]] for x, _, _ in found],
                "size": [max(size, _SMALLEST_DOT) for size in sizes],
                "opacity": 1,
                "line": {"width": 0},
            },
            hovertext=[describe(x, y, f"{cell.seconds:.1f} s") for x, y, cell in found],
            name="Found; a larger dot lasts longer",
        )
    ]
    for state, (title, marker) in _SIGNS.items():
        if places := [(x, y) for x, y, cell in cells if cell.state == state]:
            xs, ys = zip(*places, strict=True)
            hovertext = [describe(x, y, title.lower()) for x, y in places]
            traces.append(go.Scatter(x=xs, y=ys, marker=marker, hovertext=hovertext, name=title))

    def axis(names: Sequence[str], reverse: bool) -> dict[str, object]:
        ends = [-0.6, len(names) - 0.4]
        return row_axis(names) | {"range": ends[::-1] if reverse else ends}

    return figure(
        traces,
        xaxis=axis(grid.steps, reverse=False) | {"side": "top", "showgrid": False},
        yaxis=axis([row.video for row in grid.rows], reverse=True),
        legend={"y": 0, "yanchor": "top"},
        showlegend=True,
        height=(90 if len(grid.steps) < 9 else 190) + 26 * len(grid.rows),
    ).update_traces(mode="markers", hoverinfo="text")
