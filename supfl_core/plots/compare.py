"""The figures of a comparison: differences from `ufl`, and the paper's Figures 1, 2 and 3."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import plotly.graph_objects as go

from supfl_core.base.errors import InputError
from supfl_core.plots.style import ACCENT, BAD, GOOD, INK, PALETTE, figure, plain
from supfl_core.plots.timelines import cluster_rows
from supfl_core.scores.picks import SCORE_TITLES, available_scores
from supfl_core.scores.segmentation import ALL_SCORE_TITLES
from supfl_core.task import Task

if TYPE_CHECKING:
    from supfl_core.compare.estimates import Estimate, Row
    from supfl_core.compare.results import Results

_SYMBOLS = {"lam": "λ", "rho_inter": "ρ<sub>inter</sub>", "rho_intra": "ρ<sub>intra</sub>"}
_BASELINE = {"line": {"color": INK, "width": 1}, "layer": "below"}
_VERDICTS = {
    "Better than ufl": (GOOD, "triangle-right"),
    "No clear difference": (INK, "circle"),
    "Worse than ufl": (BAD, "triangle-left"),
    "Too few videos to tell": (INK, "circle-open"),
}


def study_figure(results: Results, score: str | None = None) -> go.Figure:
    """Draw the figure that suits a study: `gain_curves`, `sweeps`, or else `differences`.

    Args:
        results: The `Results` of an experiment.
        score: One of `results.scores`, such as "f1". By default `results.main_score()`.

    Returns:
        A Plotly figure.

    Raises:
        InputError: No fit has finished, or the results lack this score.
    """
    draw = {"curves": gain_curves, "sweep": sweeps}.get(results.study, differences)
    return draw(results, score)


def differences(results: Results, score: str | None = None) -> go.Figure:
    """Each method's score less `ufl`'s, with any 95% interval; over several tasks, the average.

    Args:
        results: The `Results` of a benchmark, a ceiling study or an ablation.
        score: One of `results.scores`, such as "f1_50". By default `results.main_score()`.

    Returns:
        A Plotly figure with a row per method, in percentage points.

    Raises:
        InputError: No fit has finished, or the results lack this score.
    """
    score = _chosen(results, score)
    found = {plain(row.method): row.scores[score] for row in _rows_with(results, score)}
    gains = {name: own.difference for name, own in found.items() if own.difference is not None}
    methods, traces = sorted(gains, key=gains.__getitem__), []
    for verdict, (colour, symbol) in _VERDICTS.items():
        names = [name for name in methods if _verdict(found[name]) == verdict]
        ends = [(gains[name], found[name].low, found[name].high) for name in names]
        gain, low, high = 100 * np.array(ends, float).reshape(-1, 3).T
        traces.append(
            go.Scatter(
                x=gain,
                y=names,
                name=verdict,
                mode="markers",
                marker={"color": colour, "symbol": symbol, "size": 12},
                error_x={"array": high - gain, "arrayminus": gain - low, "width": 0},
                hovertemplate="%{y}: %{x:+.1f}<extra></extra>",
            )
        )
    has_intervals = any(own.low is not None for own in found.values())
    title = f"{ALL_SCORE_TITLES[score]} less ufl's, in points"
    return figure(
        traces,
        xaxis={"title": f"{title}, with its 95% interval" if has_intervals else title},
        yaxis={"categoryarray": methods, "type": "category"},
        height=120 + 30 * len(methods),
        showlegend=has_intervals,
    ).add_vline(0, **_BASELINE)


def _verdict(gain: Estimate) -> str:
    better, unclear, worse, unknown = _VERDICTS
    if gain.low is None or gain.high is None:
        return unknown
    return better if gain.low > 0 else worse if gain.high < 0 else unclear


def gain_curves(results: Results, score: str | None = None) -> go.Figure:
    """Figure 1: the gain over `ufl` on test videos by epoch, with a band for the trials' range.

    A dotted line keeps the level of epoch 0. Training has helped where the curve is above that.

    Args:
        results: The `Results` of `Experiment.curves`.
        score: One of `results.scores`, such as "f1". By default `results.main_score()`.

    Returns:
        A Plotly figure with a line per task, in percentage points.

    Raises:
        InputError: The results hold no curves, or lack this score.
    """
    score = _chosen(results, score)
    gains = results.gains().query("score == @score")
    if gains.empty:
        raise InputError(
            f"These results hold no curves of {score}. `Experiment.curves` has the paper's F1."
        )
    traces = []
    for number, (task, lines) in enumerate(gains.groupby("task", sort=False)):
        curve = 100 * lines.groupby("epoch").gain.agg(["mean", "min", "max"])
        colour, epochs = PALETTE[number % len(PALETTE)], list(curve.index)
        band = go.Scatter(
            x=epochs + epochs[::-1],
            y=[*curve["max"], *curve["min"][::-1]],
            fill="toself",
            fillcolor=colour,
            opacity=0.15,
            mode="none",
            hoverinfo="skip",
            showlegend=False,
        )
        line = go.Scatter(x=epochs, y=curve["mean"], name=plain(task), line_color=colour)
        start = go.Scatter(
            x=[epochs[0], epochs[-1]],
            y=[curve["mean"].iloc[0]] * 2,
            name="Before training",
            mode="lines",
            line={"color": colour, "width": 1.5, "dash": "dot"},
            hoverinfo="skip",
            showlegend=number == 0,
        )
        traces += [band, line.update(mode="lines+markers", yhoverformat="+.1f"), start]
    return figure(
        traces,
        xaxis={"title": "Epoch"},
        yaxis={
            "title": {"text": f"{ALL_SCORE_TITLES[score]} less ufl's, in points", "standoff": 12}
        },
        height=380,
        showlegend=True,
    ).add_hline(0, **_BASELINE)


def sweeps(results: Results, score: str | None = None) -> go.Figure:
    """Figure 2: a panel per swept setting, on validation and test videos, with `ufl` dotted.

    Args:
        results: The `Results` of `Experiment.sweep`.
        score: One of `results.scores`, such as "f1". By default `results.main_score()`.

    Returns:
        A Plotly figure, in percent.

    Raises:
        InputError: The results hold no sweep, or lack this score.
    """
    score = _chosen(results, score)
    rows = _rows_with(results, score)
    panels: dict[str, dict[float, Row]] = {}
    for row in rows:
        setting, swept, value = row.method.partition(" = ")
        if swept:
            panels.setdefault(setting, {})[float(value)] = row
    if not panels:
        raise InputError("These results hold no sweep. One comes from `Experiment.sweep`.")
    drawing = figure(height=360).set_subplots(1, len(panels), shared_yaxes=True)
    validation = {row.method: 100 * row.validation.get(score, np.nan) for row in rows}
    test = {row.method: 100 * row.scores[score].mean for row in rows}
    lines = ("Validation: choose by this", validation, PALETTE[1]), ("Test", test, ACCENT)
    for column, (setting, by_value) in enumerate(panels.items(), start=1):
        values = sorted(by_value)
        for name, percent, colour in lines:
            scores = [percent[by_value[value].method] for value in values]
            trace = go.Scatter(x=values, y=scores, name=name, line_color=colour, legendgroup=name)
            trace.update(mode="lines+markers", showlegend=column == 1, yhoverformat=".1f")
            drawing.add_trace(trace, row=1, col=column)
            if not np.isnan(level := percent.get("ufl", np.nan)):
                dotted = {"color": colour, "width": 1, "dash": "dot"}
                drawing.add_hline(level, line=dotted, row=1, col=column)
        axis = {"type": "log" if min(values) > 0 else "linear", "tickvals": values}
        drawing.update_xaxes(axis, title=_SYMBOLS.get(setting, plain(setting)), col=column)
    title = {"text": f"{ALL_SCORE_TITLES[score]} (%), with ufl's dotted", "standoff": 12}
    return drawing.update_yaxes(title=title, col=1)


def method_timelines(results: Results, task: Task, video: str) -> go.Figure:
    """Figure 3: every method's picks and clusters for one test video, under its true steps.

    Args:
        results: The `Results` of an experiment.
        task: One of its tasks.
        video: The name of a test video, from `results.tested()`.

    Returns:
        A Plotly figure with a row per method, from the first trial that tested the video.

    Raises:
        InputError: The task has no such video, or no finished trial has tested it.
    """
    shown, rows = task.video(video), {}
    for row in (row for row in results.rows if row.task == task.name):
        if outcome := next((t.outcome for t in row.trials if video in t.outcome.test), None):
            scores = available_scores(shown, assignment := outcome.assignment(video))
            name = next((name for name in ("f1", "mark_f1") if name in scores), None)
            figures = f" ({SCORE_TITLES[name]} {scores[name]:.0%})" if name else ""
            rows[row.method + figures] = assignment
    if not rows:
        raise InputError(f"No finished trial on {task.name!r} has {video!r} as a test video.")
    return cluster_rows(shown, rows, steps=task.steps)


def _chosen(results: Results, score: str | None) -> str:
    if not results.scores:
        raise InputError("Nothing to draw: every fit is among the `pending` or the `failures`.")
    return results.main_score(score)


def _rows_with(results: Results, score: str) -> list[Row]:
    return [row for row in results.overall_rows if score in row.scores]
