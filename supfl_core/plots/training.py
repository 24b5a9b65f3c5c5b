"""Training curves."""

import re
from collections.abc import Callable, Mapping, Sequence
from itertools import accumulate
from typing import Any

import plotly.graph_objects as go

from supfl_core.base.progress import Epoch
from supfl_core.plots.style import GRID, PALETTE, figure, plain
from supfl_core.scores.picks import SCORE_TITLES

_TERMS = ("medoid", "inter", "intra")


def loss_curves(history: Sequence[Epoch]) -> go.Figure:
    """Draw each loss by epoch, on a logarithmic axis.

    Args:
        history: A fitted method's `history`, with an entry per epoch.

    Returns:
        A Plotly figure. A fit's kinds of run stand side by side, and its folds over each other.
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
    """Each kind of run has a stretch of the axis, in which each of its runs is a line."""
    starts = [i for i in range(1, len(history)) if history[i].stage != history[i - 1].stage]
    lengths: dict[str, int] = {}
    for epoch in filter(values, history):
        lengths[_kind(epoch)] = max(lengths.get(_kind(epoch), 0), epoch.number + 1)
    offsets = dict(zip(lengths, accumulate(lengths.values(), initial=0), strict=False))
    names = dict.fromkeys(name for epoch in history for name in values(epoch))
    others = [name for name in names if name not in _TERMS]
    traces = []
    for name in names:
        points: list[tuple[int | None, float | None, str]] = []
        for i, epoch in enumerate(history):
            if i in starts:
                points.append((None, None, ""))
            if name in values(epoch):
                place = offsets[_kind(epoch)] + epoch.number
                points.append((place, values(epoch)[name], f"{epoch.stage} epoch {epoch.number}"))
        x, y, text = zip(*points, strict=True)
        colour = _TERMS.index(name) if name in _TERMS else len(_TERMS) + others.index(name)
        traces.append(
            go.Scatter(
                x=x,
                y=y,
                text=[plain(words) for words in text],
                name=plain(name),
                mode="lines" if len(x) > 12 else "lines+markers",
                line={"color": PALETTE[colour % len(PALETTE)], "width": 1.3 if starts else 2},
                hovertemplate="%{text}: %{y}",
            )
        )
    rule = {"type": "line", "yref": "paper", "y0": 0, "y1": 1, "line": {"color": GRID, "width": 2}}
    across: dict[str, Any] = {"title": "Epoch", "showgrid": False}
    if len(lengths) > 1:
        across |= {
            "title": "Epochs, with a line per run",
            "tickvals": [offsets[kind] + (length - 1) / 2 for kind, length in lengths.items()],
            "ticktext": [plain(kind).replace(" ", "<br>", 1) for kind in lengths],
            "tickangle": 0,
            "tickfont": {"size": 11},
        }
    return figure(
        traces,
        xaxis=across,
        yaxis={**axis, "ticklabelstandoff": 5},
        shapes=[{**rule, "x0": i - 0.5, "x1": i - 0.5} for i in offsets.values() if i],
        showlegend=True,
        height=290,
    )


def _kind(epoch: Epoch) -> str:
    """The stage without its count: "fold 2 of 3, unmarked videos" is "unmarked videos"."""
    return re.sub(r"^fold \d+ of \d+(, )?| \d+ of \d+", "", epoch.stage) or "first runs"
