"""Training curves."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import plotly.graph_objects as go

from supfl_core.base.progress import Epoch
from supfl_core.plots.style import GRID, PALETTE, figure, plain
from supfl_core.scores.tally import SCORE_TITLES

_TERMS = ("medoid", "inter", "intra")


def loss_curves(history: Sequence[Epoch]) -> go.Figure:
    """Draw each loss by epoch, on a logarithmic axis.

    Args:
        history: A fitted method's `history`, with an entry per epoch.

    Returns:
        A Plotly figure. A fit that makes several runs has them side by side.
    """
    axis = {"type": "log", "minorloglabels": "complete"}
    return _curves(history, lambda epoch: epoch.losses, axis)


def violation_curves(history: Sequence[Epoch]) -> go.Figure:
    """The share of each condition's inequalities that fail, at the training λ.

    Args:
        history: A fitted method's `history`, with an entry per epoch.

    Returns:
        A Plotly figure with a line per condition of Theorem 1.
    """
    axis = {"tickformat": "~%", "rangemode": "tozero"}
    return _curves(history, lambda epoch: epoch.violated, axis)


def validation_curves(history: Sequence[Epoch]) -> go.Figure:
    """The scores on validation videos by epoch.

    Args:
        history: A fitted method's `history`, with an entry per epoch.

    Returns:
        A Plotly figure with a line per F-score.
    """

    def headline(epoch: Epoch) -> dict[str, float]:
        return {SCORE_TITLES[n]: value for n, value in epoch.validation.items() if "f1" in n}

    return _curves(history, headline, {"tickformat": "~%"})


def _curves(
    history: Sequence[Epoch], values: Callable[[Epoch], Mapping[str, float]], axis: dict[str, Any]
) -> go.Figure:
    """A fit that makes several runs has them side by side, with a line where each one begins."""
    starts = [i for i in range(1, len(history)) if history[i].stage != history[i - 1].stage]
    names = dict.fromkeys(name for epoch in history for name in values(epoch))
    others = [name for name in names if name not in _TERMS]
    traces = []
    for name in names:
        points: list[tuple[int | None, float | None, str]] = []
        for i, epoch in enumerate(history):
            if i in starts:
                points.append((None, None, ""))
            if name in values(epoch):
                points.append((i, values(epoch)[name], f"{epoch.stage} epoch {epoch.number}"))
        x, y, text = zip(*points, strict=True)
        colour = _TERMS.index(name) if name in _TERMS else len(_TERMS) + others.index(name)
        traces.append(
            go.Scatter(
                x=x,
                y=y,
                text=[plain(words) for words in text],
                name=plain(name),
                mode="lines" if len(x) > 12 else "lines+markers",
                line_color=PALETTE[colour % len(PALETTE)],
                hovertemplate="%{text}: %{y}",
            )
        )
    rule = {"type": "line", "yref": "paper", "y0": 0, "y1": 1, "line": {"color": GRID, "width": 2}}
    return figure(
        traces,
        xaxis={"title": "Epochs, run after run" if starts else "Epoch", "showgrid": False},
        yaxis={**axis, "ticklabelstandoff": 5},
        shapes=[{**rule, "x0": i - 0.5, "x1": i - 0.5} for i in starts],
        showlegend=True,
        height=290,
    )
