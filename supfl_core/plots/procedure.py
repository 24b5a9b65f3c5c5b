"""A procedure across its runs: the steps' times, their order, the runs, and all their picks.

The `customdata` of a point or a bar is its run's name, and the start and end of what it shows.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import plotly.graph_objects as go

from supfl_core.base.text import timestamp
from supfl_core.plots.projection import Projection, project
from supfl_core.plots.style import (
    GRID,
    INK,
    NEUTRAL,
    figure,
    plain,
    row_axis,
    step_colours,
    time_axis,
)

if TYPE_CHECKING:
    from supfl_core.methods.protocol import Method
    from supfl_core.procedure.tables import Procedure

_ROW = 30  # Pixels.
_LABELLED = 0.3  # The share of the commonest succession from which an arrow shows its count.
_MOST_ARROWS = 2  # For each step.
_MOST_LABELS = 8
_NOT_DIMMED = {"unselected": {"marker": {"opacity": 0.8}}}


def step_times(report: "Procedure", steps: Sequence[str] = ()) -> go.Figure:
    """Draw each step's time: the median, the middle half, and every run as a point.

    Args:
        report: From `sf.report`.
        steps: The step names in the order that gives them their colours, such as `task.steps`.

    Returns:
        A Plotly figure with a row for each step, and one for idle time if there is any.
    """
    colours = step_colours([*steps, *report.order])
    rows: list[tuple[str, str, dict[str, list[tuple[float, float]]]]] = []
    runs = [run for run in report.runs.values() if run.familiar]
    for name in report.order:
        own = {r.name: [(s.start, s.end) for s in r.steps if s.name == name] for r in runs}
        rows.append((name, colours[name], {run: spans for run, spans in own.items() if spans}))
    if any(run.idle for run in runs):
        rows.append(("Idle time", NEUTRAL, {run.name: list(run.idle) for run in runs}))
    traces, shapes = [], []
    for y, (name, colour, stretches) in enumerate(rows):
        seconds = [sum(end - start for start, end in own) for own in stretches.values()]
        low, usual, high = np.quantile(seconds, [0.25, 0.5, 0.75])
        band = {"y0": y - 0.36, "y1": y + 0.36, "layer": "below"}
        shapes.append({**band, "x0": low, "x1": high, "fillcolor": colour, "opacity": 0.25})
        shapes[-1]["line"] = {"width": 0}
        shapes.append({**band, "type": "line", "x0": usual, "x1": usual, "layer": "above"})
        shapes[-1]["line"] = {"color": INK, "width": 2.5}
        traces.append(
            go.Scatter(
                x=seconds,
                y=(y + 0.5 * ((np.arange(len(seconds)) * 0.618 + 0.5) % 1 - 0.5)).tolist(),
                mode="markers",
                name=plain(name),
                marker={"color": colour, "size": 8, "opacity": 0.8},
                customdata=[
                    [run, *max(own or [(0, 0)], key=lambda span: span[1] - span[0])]
                    for run, own in stretches.items()
                ],
                hovertext=[
                    f"{plain(run)}<br>{plain(name)}: {own:.1f} s<br>Median: {usual:.1f} s<br>"
                    f"Middle half: {low:.1f} to {high:.1f} s"
                    for run, own in zip(stretches, seconds, strict=True)
                ],
                hoverinfo="text",
                **_NOT_DIMMED,
            )
        )
    return figure(
        traces,
        shapes=shapes,
        xaxis={"title": "Seconds in a run", "rangemode": "tozero"},
        yaxis=row_axis([name for name, *_ in rows]) | {"showgrid": False},
        height=80 + max(_ROW, 360 // max(len(rows), 6)) * len(rows),
        showlegend=False,
        hovermode="closest",
    )


def step_order(report: "Procedure", steps: Sequence[str] = ()) -> go.Figure:
    """Draw which step follows which. A thicker arrow is more common.

    Args:
        report: From `sf.report`.
        steps: The step names in the order that gives them their colours, such as `task.steps`.

    Returns:
        A Plotly figure with the steps in their usual order, from the top. Arrows on the right jump
        ahead, and those on the left go back. The rarest are left out where there would be more than
        twice as many arrows as steps; `report.transitions` has all.
    """
    colours, order = step_colours([*steps, *report.order]), report.order
    most, traces = report.transitions["count"].max(), []
    turn = np.linspace(0, np.pi, 25)
    for before, after, count, share in report.transitions.to_numpy()[: _MOST_ARROWS * len(order)][
        ::-1
    ]:
        start, jump = order.index(before), order.index(after) - order.index(before)
        reach = 0 if jump == 1 else np.sign(jump) * (abs(jump) / len(order)) ** 0.7
        x, y = reach * np.sin(turn), start + jump * (1 - np.cos(turn)) / 2
        middle = np.arange(len(turn)) == len(turn) // 2
        width = 1 + 6 * count / most
        traces.append(
            go.Scatter(
                x=x.tolist(),
                y=y.tolist(),
                mode="lines+markers+text",
                line={"color": colours[before], "width": width},
                marker={
                    "symbol": "triangle-down" if jump > 0 else "triangle-up",
                    "size": (middle * (6 + 1.4 * width)).tolist(),
                    "opacity": 1,
                    "line": {"width": 0},
                },
                text=np.where(middle & (count >= _LABELLED * most), str(count), "").tolist(),
                textposition="middle left" if jump < 0 else "middle right",
                opacity=0.35 + 0.65 * (count / most) ** 0.5,
                hovertext=f"{plain(before)} → {plain(after)}<br>{count}×, {share:.0%} of all that "
                f"follows {plain(before)}",
                hoverinfo="text",
            )
        )
    dots = {"color": [colours[name] for name in order], "size": 14}
    ys = list(range(len(order)))
    traces.append(go.Scatter(x=[0] * len(ys), y=ys, mode="markers", marker=dots, hoverinfo="skip"))
    sides = {"tickvals": [-0.5, 0.5], "ticktext": ["Goes back", "Jumps ahead"], "side": "top"}
    return figure(
        traces,
        xaxis={**sides, "range": [-1.1, 1.1], "showgrid": False, "fixedrange": True},
        yaxis=row_axis(order),
        height=50 + max(36, 420 // max(len(order), 6)) * len(order),
        showlegend=False,
        hovermode="closest",
    )


def run_timelines(
    report: "Procedure", runs: Sequence[str] | None = None, steps: Sequence[str] = ()
) -> go.Figure:
    """Draw runs below one another, each from its own start, as the cycles of a long video.

    Args:
        report: From `sf.report`.
        runs: Their names. By default all.
        steps: The step names in the order that gives them their colours, such as `task.steps`.

    Returns:
        A Plotly figure. Gaps are idle time, and an unfamiliar run has no steps.
    """
    shown = [report.runs[name] for name in runs or report.runs]
    traces = []
    for name, colour in step_colours([*steps, *report.order]).items():
        own = [
            (y, run, step)
            for y, run in enumerate(shown)
            for step in run.steps
            if run.familiar and step.name == name
        ]
        bars = go.Bar(
            y=[y for y, _, _ in own],
            base=[step.start - run.start for _, run, step in own],
            x=[step.end - step.start for _, _, step in own],
            orientation="h",
            width=0.6,
            name=plain(name),
            marker={"color": colour, "line": {"width": 0}},
            customdata=[[run.name, step.start, step.end] for _, run, step in own],
            hovertext=[
                f"{plain(name)}: {step.end - step.start:.1f} s, from {timestamp(step.start)}"
                for _, _, step in own
            ],
            hoverinfo="text",
            **_NOT_DIMMED,
        )
        traces += [bars] if own else []
    return figure(
        traces,
        barmode="overlay",
        xaxis=time_axis(max(run.end - run.start for run in shown)),
        yaxis=row_axis([run.name for run in shown]) | {"showgrid": False},
        height=70 + _ROW * len(shown),
        showlegend=False,
    )


def aligned_runs(
    report: "Procedure", first: str, second: str, steps: Sequence[str] = ()
) -> go.Figure:
    """Draw two runs, with a band from each step of one to the same step of the other.

    Args:
        report: From `sf.report`.
        first: A run's name.
        second: Another's.
        steps: The step names in the order that gives them their colours, such as `task.steps`.

    Returns:
        A Plotly figure. A faint band joins a step that came at another place in the order, and a
        step without a band has no partner.

    Raises:
        InputError: There is no such run.
    """
    pairs, colours = report.align(first, second), step_colours([*steps, *report.order])
    above, below = report.runs[first].start, report.runs[second].start
    moved = [
        (step, *one[1:3], *other[3:])
        for step, own in pairs[pairs.isna().any(axis=1)].groupby("step")
        for one, other in zip(
            own.dropna(subset="first_start").to_numpy(),
            own.dropna(subset="second_start").to_numpy(),
            strict=False,
        )
    ]
    bands = [
        {
            "type": "path",
            "path": f"M{a - above},0.2 L{b - above},0.2 L{d - below},0.8 L{c - below},0.8 Z",
            "fillcolor": colours.get(step, NEUTRAL),
            "opacity": opacity,
            "line": {"width": 0},
        }
        for opacity, rows in ((0.15, moved), (0.45, pairs.dropna().to_numpy()))
        for step, a, b, c, d in rows
    ]
    drawn = run_timelines(report, [first, second], steps).update_traces(width=0.4)
    return drawn.update_layout(shapes=bands, height=240, yaxis_range=[1.25, -0.25])


def pick_map(
    report: "Procedure",
    method: "Method[Any]",
    steps: Sequence[str] = (),
    *,
    projection: Projection = "pca",
) -> go.Figure:
    """Draw the picks of all runs in one plane, coloured by the step that each was taken for.

    Args:
        report: From `sf.report`.
        method: Whose embedding is drawn, without any term for time.
        steps: The step names in the order that gives them their colours, such as `task.steps`.
        projection: "pca" or "umap". See `project`.

    Returns:
        A Plotly figure, with each step's name at the middle of its picks if the steps are few.
    """
    colours, picks = step_colours([*steps, *report.order]), report.occurrences
    looks = [
        method.appearance(report.runs[own["run"].iloc[0]].video)[own["representative"].to_numpy()]
        for _, own in picks.groupby("video", sort=False)
    ]
    points = project(np.concatenate(looks), projection) if looks else np.empty((0, 2))
    traces, labels = [], []
    for name in report.order:
        own = picks[picks["step"] == name]
        x, y = points[own.index].T.tolist()
        traces.append(
            go.Scatter(
                x=x,
                y=y,
                mode="markers",
                name=plain(name),
                marker={"color": colours[name], "size": 9, "opacity": 0.8},
                customdata=own[["run", "start", "end"]].to_numpy().tolist(),
                hovertext=[f"{plain(name)}<br>{plain(run)}" for run in own["run"]],
                hoverinfo="text",
                **_NOT_DIMMED,
            )
        )
        place = {"x": np.median(x), "y": np.median(y), "yshift": 16, "showarrow": False}
        labels.append({**place, "text": plain(name), "bgcolor": GRID, "font": {"size": 12}})
    hidden = {"visible": False}
    return figure(
        traces,
        annotations=labels if len(labels) <= _MOST_LABELS else [],
        legend={"y": 0, "yanchor": "top", "font": {"size": 12}},
        xaxis=hidden,
        yaxis=hidden,
        height=520 + 9 * len(labels),
        hovermode="closest",
    )
