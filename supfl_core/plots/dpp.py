"""Figures of a DPP: its kernel, its samples, and what the margin and ω change."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go

from supfl_core.base.text import timestamp
from supfl_core.dpp.synthetic import OperatingPoint, Trial
from supfl_core.methods.baselines.dpp import DppView
from supfl_core.plots.style import ACCENT, INK, NEUTRAL, PALETTE, figure, row_axis, time_axis
from supfl_core.plots.timelines import timeline

_LIKELIHOOD = PALETTE[1]
_HEIGHT = 400


def dpp_kernel(view: DppView, similarity: bool = False) -> go.Figure:
    """Draw a DPP's kernel L as a heat map, with time along both axes.

    Args:
        view: The DPP of one video, from `sf.view_dpp`.
        similarity: Divide the qualities out, and draw Lᵢⱼ / √(Lᵢᵢ Lⱼⱼ).

    Returns:
        A Plotly figure.
    """
    times, axis = view.video.centres[view.segments], time_axis(view.video.duration)
    quality = np.sqrt(np.maximum(view.L.diagonal(), 1e-30))
    values = view.L / np.outer(quality, quality) if similarity else view.L
    low, high = np.quantile(values, [0.01, 0.99])
    heatmap = go.Heatmap(
        x=times,
        y=times,
        z=values.astype(np.float32),
        zmin=low,
        zmax=high,
        colorscale=[(0, "rgba(0,114,178,0.02)"), (1, ACCENT)],
        colorbar={"thickness": 10, "outlinewidth": 0},
        hovertemplate="%{x:.0f} s and %{y:.0f} s: %{z:.3g}<extra></extra>",
    )
    across = {**axis, "tickvals": axis["tickvals"][::2], "ticktext": axis["ticktext"][::2]}
    downwards = {**across, "range": axis["range"][::-1]}
    return figure([heatmap], xaxis=across, yaxis=downwards, height=_HEIGHT, margin={"t": 4})


def dpp_samples(view: DppView, steps: Sequence[str] | None = None, n_samples: int = 5) -> go.Figure:
    """Draw each segment's chance to be picked, the true steps, the DPP's choices and samples.

    Args:
        view: The DPP of one video, from `sf.view_dpp`.
        steps: The step names in the order that gives them their colours. Pass `task.steps` to have
            the same colours for every video.
        n_samples: How many of the view's samples to draw, at most.

    Returns:
        A Plotly figure with a row for the greedy MAP choice, the choice of least risk, and each
        sample.
    """
    video = view.video
    result = timeline(video, steps=steps)
    titles = list(result.layout.yaxis.ticktext or ())
    rows = [("Greedy MAP", view.greedy, ACCENT), ("Least risk", view.least_risk, ACCENT)]
    rows += [(f"Sample {i + 1}", picks, INK) for i, picks in enumerate(view.samples[:n_samples])]
    for title, picks, colour in rows:
        result.add_scatter(
            x=video.centres[picks],
            y=[len(titles)] * len(picks),
            mode="markers",
            marker={"symbol": "diamond", "size": 9, "color": colour},
            cliponaxis=False,
            hovertext=[f"{title}: {timestamp(time)}" for time in video.centres[picks]],
            hoverinfo="text",
        )
        titles.append(f"{title} ({len(picks)})")
    result.add_scatter(
        x=video.centres[view.segments],
        y=view.marginals,
        yaxis="y2",
        mode="lines",
        fill="tozeroy",
        line={"color": ACCENT, "width": 1.5},
        hovertemplate="In %{y:.1%} of samples<extra></extra>",
    )
    return result.update_layout(
        height=_HEIGHT,
        yaxis=row_axis(titles) | {"domain": [0, 0.7], "showgrid": True},
        yaxis2={"domain": [0.73, 1], "title": "Marginal", "tickformat": ".0%", "fixedrange": True},
    )


def precision_recall(points: Sequence[OperatingPoint]) -> go.Figure:
    """The path of the large-margin fit as ω grows, beside the likelihood's one point.

    Args:
        points: From `sf.omega_sweep` or `sf.synthetic_omega_sweep`.

    Returns:
        A Plotly figure of precision against recall.
    """

    def trace(name: str, own: list[OperatingPoint], **style: Any) -> go.Scatter:
        return go.Scatter(
            name=name,
            x=[point.recall for point in own],
            y=[point.precision for point in own],
            customdata=[(_omega_label(point) or name, point.picks) for point in own],
            hovertemplate="%{customdata[0]}<br>Recall %{x:.1%}, precision %{y:.1%}<br>"
            "%{customdata[1]:.1f} picks<extra></extra>",
            cliponaxis=False,
            **style,
        )

    path = [point for point in points if point.omega is not None]
    # Neighbours often coincide, so only the ends and the middle are named.
    named = (0, len(path) // 2, len(path) - 1)
    margin = trace(
        "Large margin",
        path,
        mode="lines+markers+text",
        text=[_omega_label(point) if i in named else "" for i, point in enumerate(path)],
        textposition=["bottom left" if i else "top right" for i in range(len(path))],
        marker={"color": ACCENT, "size": 9},
    )
    likelihood = trace(
        "Likelihood",
        [point for point in points if point.omega is None],
        mode="markers",
        marker={"color": _LIKELIHOOD, "size": 13, "symbol": "diamond"},
    )
    return figure(
        [likelihood, margin],
        xaxis=_share_axis("Recall", [point.recall for point in points]),
        yaxis=_share_axis("Precision", [point.precision for point in points]),
        margin={"r": 50},
        height=340,
    )


def margin_study(trials: Sequence[Trial]) -> go.Figure:
    """Mean F-score of both fits under each similarity, with the spread over seeds.

    Args:
        trials: From `sf.synthetic_study`.

    Returns:
        A Plotly figure with bars for the likelihood and the large-margin fit.
    """
    similarities = list(dict.fromkeys(trial.similarity for trial in trials))
    result = figure(
        yaxis={"title": "F-score", "tickformat": ".0%", "range": [0, 1]},
        xaxis={"title": "The similarity that the learner is given"},
        height=340,
    )
    fits = (("Likelihood", "likelihood", _LIKELIHOOD), ("Large margin", "margin", ACCENT))
    for name, field, colour in fits:
        scores = [[getattr(t, field) for t in trials if t.similarity == s] for s in similarities]
        result.add_bar(
            name=name,
            x=[similarity.capitalize() for similarity in similarities],
            y=np.mean(scores, axis=1),
            error_y={"array": np.std(scores, axis=1), "visible": len(scores[0]) > 1, "color": INK},
            marker_color=colour,
            texttemplate="%{y:.1%}",
            textposition="inside",
            insidetextanchor="middle",
            hovertemplate="%{x}: %{y:.1%}",
        )
    return result.add_hline(
        np.mean([trial.noiseless for trial in trials]),
        line={"color": NEUTRAL, "dash": "dash", "width": 1.5},
        annotation_text="The answer before noise",
    )


def _share_axis(title: str, shares: Sequence[float]) -> dict[str, Any]:
    span = [max(min(shares) - 0.05, 0), min(max(shares) + 0.03, 1.005)]
    return {"title": title, "tickformat": ".0%", "range": span}


def _omega_label(point: OperatingPoint) -> str:
    if point.omega is None:
        return ""
    return f"ω = 1/{1 / point.omega:.3g}" if point.omega < 1 else f"ω = {point.omega:.3g}"
