"""Where Theorem 1 guarantees recovery, inside where recovery happens."""

from typing import Any

import numpy as np
import plotly.graph_objects as go

from supfl_core.base.arrays import Floats
from supfl_core.plots.style import figure
from supfl_core.theory import Phases


def phase_diagram(phases: Phases) -> go.Figure:
    """Draw where two clusters are recovered, and where Theorem 1 guarantees that.

    Args:
        phases: From `sf.recovery_phases`.

    Returns:
        A Plotly figure of λ against the clusters' separation, with both regions filled.
    """
    regions = [
        ("ADMM picks both centres", phases.recovered, "86,180,233"),
        ("Theorem 1 guarantees it", phases.guaranteed, "0,158,115"),
    ]
    traces = [_region(phases.separations, *region) for region in regions]
    top = float(np.nanmax(phases.recovered, initial=1))
    note = {"xref": "paper", "yref": "paper", "showarrow": False}
    above = "Above: λ is too high, and one star serves both clusters"
    below = "Below: λ is so low that more stars, or parts of stars, open"
    return figure(
        traces,
        xaxis={"title": "Separation: distance between the centres, in cluster radii"},
        yaxis={"title": "λ", "range": [-0.06 * top, 1.03 * top]},
        annotations=[dict(note, x=0.03, y=0.93, text=above), dict(note, x=0.99, y=0.0, text=below)],
        height=470,
    )


def _region(separations: Floats, name: str, ranges: Floats, rgb: str) -> dict[str, Any]:
    there = ~np.isnan(ranges[:, 0])
    # Each run of separations that have a range is one outline: out along its floor, and back.
    runs = np.split(np.arange(len(there)), np.flatnonzero(np.diff(there)) + 1)
    x: list[float | None] = []
    y: list[float | None] = []
    for run in (run for run in runs if there[run].any()):
        x += [*separations[run], *separations[run[::-1]], separations[run[0]], None]
        y += [*ranges[run, 0], *ranges[run[::-1], 1], ranges[run[0], 0], None]
    return {
        "type": "scatter",
        "mode": "lines",
        "name": name,
        "x": x,
        "y": y,
        "fill": "toself",
        "fillcolor": f"rgba({rgb},0.38)",
        "line": {"color": f"rgb({rgb})", "width": 1.5},
        "showlegend": True,
        "hoveron": "points",
        "hovertemplate": "separation %{x:.1f}, λ = %{y:.2f}",
    }
