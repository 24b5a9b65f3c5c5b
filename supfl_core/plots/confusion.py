"""Which steps are taken for which."""

from __future__ import annotations

from typing import TYPE_CHECKING

import plotly.graph_objects as go

from supfl_core.plots import style

if TYPE_CHECKING:
    import pandas as pd

_LONGEST_TITLE = 24


def confusion_matrix(confusion: pd.DataFrame) -> go.Figure:
    """Draw how each true step's time was shared out among the names.

    Args:
        confusion: The `confusion` of `score_steps`, in seconds.

    Returns:
        A row for each true step, in percent of its time, and a column for each name.
    """
    seconds = confusion[confusion.any(axis=1)]
    percent = 100 * seconds.div(seconds.sum(axis=1), axis=0).to_numpy()
    true, found = (list(map(style.plain, names)) for names in (seconds.index, seconds.columns))
    cells = go.Heatmap(
        z=percent,
        zmin=0,
        zmax=100,
        colorscale=[[0, "#F2F5F8"], [1, style.ACCENT]],
        showscale=False,
        xgap=1,
        ygap=1,
        text=[[f"{share:.0f}" if share >= 0.5 else "" for share in row] for row in percent],
        texttemplate="%{text}",
        hovertext=[
            [
                f"{name} taken for {other}: {time:.1f} s"
                for other, time in zip(found, row, strict=True)
            ]
            for name, row in zip(true, seconds.to_numpy(), strict=True)
        ],
        hoverinfo="text",
    )
    lines = {"showgrid": False}
    across = {"range": [-0.5, len(found) - 0.5], "title": "Found as (% of the step's time)"}
    return style.figure(
        [cells],
        xaxis=style.row_axis(_shortened(seconds.columns)) | lines | across,
        yaxis=style.row_axis(_shortened(seconds.index)) | lines | {"title": "True step"},
        height=180 + 26 * len(true),
    )


def _shortened(names: pd.Index) -> list[str]:
    return [n if len(n) <= _LONGEST_TITLE else f"{n[: _LONGEST_TITLE - 1]}…" for n in names]
