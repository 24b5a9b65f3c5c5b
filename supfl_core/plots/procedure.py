"""Steps across runs: their times, order and confusion, groups, the runs, and their picks.

The `customdata` of a run's point or bar is the run's name, and the start and end of what it shows.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import plotly.graph_objects as go

from supfl_core.base.errors import InputError
from supfl_core.base.text import duration, timestamp
from supfl_core.plots.maps import Projection, project
from supfl_core.plots.style import (
    ACCENT,
    BAD,
    GRID,
    INK,
    NEUTRAL,
    figure,
    plain,
    row_axis,
    step_colours,
    time_axis,
)
from supfl_core.procedure.groups import Groups
from supfl_core.procedure.tables import Procedure

if TYPE_CHECKING:
    import pandas as pd

    from supfl_core.methods.protocol import Method

_ROW = 30  # Pixels.
_LONGEST_NAME = 28  # Characters on an axis. Hovering shows the whole.
_MOST_LABELS = 8
_NOT_DIMMED = {"unselected": {"marker": {"opacity": 0.8}}}


def step_times(report: Procedure, steps: Sequence[str] = ()) -> go.Figure:
    """Draw each step's time: the median, the middle half, and every run as a point.

    Args:
        report: From `sf.report`.
        steps: The step names in the order that gives them their colours, such as `task.steps`.

    Returns:
        A Plotly figure with a row for each step, and one for idle time if there is any.
    """
    colours, times = step_colours([*steps, *report.order]), report.times_with_idle
    names, traces, shapes = [step or "Idle time" for step in times], [], []
    for y, (step, own) in enumerate(times.items()):
        colour = colours.get(step, NEUTRAL)
        low, usual, high = own["seconds"].quantile([0.25, 0.5, 0.75])
        row = {"y0": y - 0.36, "y1": y + 0.36}
        band = {"x0": low, "x1": high, "fillcolor": colour, "opacity": 0.25, "layer": "below"}
        line = {"type": "line", "x0": usual, "x1": usual, "line": {"color": INK, "width": 2.5}}
        shapes += [row | band | {"line": {"width": 0}}, row | line]
        heights = y + 0.5 * ((np.arange(len(own)) * 0.618 + 0.5) % 1 - 0.5)
        words = [f": {duration(each)}<br>Median: {duration(usual)}" for each in own["seconds"]]
        traces.append(_run_points(names[y], colour, own.assign(x=own["seconds"], y=heights), words))
    return figure(
        traces,
        shapes=shapes,
        xaxis={"title": "Seconds in a run", "rangemode": "tozero"},
        yaxis=_names_axis(names),
        height=_height(len(names)),
        margin={"t": 4},
        showlegend=False,
        hovermode="closest",
    )


def step_order(report: Procedure, steps: Sequence[str] = ()) -> go.Figure:
    """Draw which step follows which, as a table of counts.

    Args:
        report: From `sf.report`.
        steps: The step names in the order that gives them their colours, such as `task.steps`.

    Returns:
        A Plotly figure with a row and a column for each step, in the usual order. A cell counts
        how often the row's step is followed by the column's. The usual way runs just above the
        diagonal, and what lies below it goes back.
    """
    colours, order = step_colours([*steps, *report.order]), list(report.order)
    counts = np.full((len(order), len(order)), None)
    words = np.full(counts.shape, "", object)
    for before, after, count, share in report.transitions.to_numpy():
        cell = order.index(before), order.index(after)
        counts[cell] = count
        words[cell] = f"{plain(before)} → {plain(after)}<br>{count}×, {share:.0%} of what follows"
    drawn = _matrix(order, order, z=counts.tolist(), hovertext=words.tolist(), texttemplate="%{z}")
    drawn.update_traces(textfont_size=12)
    places, dots = list(range(len(order))), {"color": [colours[name] for name in order], "size": 12}
    drawn.add_scatter(x=places, y=places, mode="markers", marker=dots, hoverinfo="skip")
    drawn.update_xaxes(side="top", title="is followed by", showgrid=True)
    return drawn.update_layout(yaxis_showgrid=True, height=60 + _height(len(order)))


def confusion_matrix(confusion: pd.DataFrame) -> go.Figure:
    """Draw how each true step's time was shared out among the names.

    Args:
        confusion: The `confusion` of `score_steps`, in seconds.

    Returns:
        A row for each true step, in percent of its time, and a column for each name.
    """
    seconds = confusion[confusion.any(axis=1)]
    percent = 100 * seconds.div(seconds.sum(axis=1), axis=0).to_numpy()
    words = [
        [f"{plain(true)} taken for {plain(found)}: {time:.1f} s" for found, time in row.items()]
        for true, row in seconds.iterrows()
    ]
    shown = [[f"{share:.0f}" if share >= 0.5 else "" for share in row] for row in percent]
    cells = {"z": percent, "zmax": 100, "text": shown, "texttemplate": "%{text}"}
    drawn = _matrix(seconds.index, seconds.columns, hovertext=words, **cells)
    drawn.update_xaxes(title="Found as (% of the step's time)")
    return drawn.update_layout(yaxis_title="True step", height=180 + 26 * len(seconds))


def group_differences(
    report: Procedure, by: str, pair: tuple[str, str] | None = None, steps: Sequence[str] = ()
) -> go.Figure:
    """Draw how two groups differ in each step, or how the steps' times follow a number.

    Args:
        report: From `sf.report`.
        by: A column of recordings.csv, as in `report.compare`.
        pair: A group, and the one to hold it against. By default the slowest and the quickest.
        steps: The step names in the order that gives them their colours, such as `task.steps`.

    Returns:
        A Plotly figure. On the left is each step's difference or slope, with its interval. On the
        right is each person's mean time, or for a number, each run's in the step that changes most.

    Raises:
        InputError: The runs cannot be compared by this column, or it has no such group.
    """
    groups, colours = Groups(report, by), step_colours([*steps, *report.order])
    pair = pair or groups.pairs[0]
    if pair not in groups.pairs and pair[::-1] not in groups.pairs:
        raise InputError(f"{pair[0]!r} and {pair[1]!r} are not two groups of {by!r}.")
    table, names = groups.table(pair), _names_axis(report.order)
    differences = go.Scatter(
        x=table["difference"].tolist(),
        y=table.index.tolist(),
        error_x={"array": (table["high"] - table["difference"]).tolist(), "color": INK},
        mode="markers",
        marker={"color": [colours[name] for name in table["step"]], "size": 13},
        hovertext=[f"{plain(r.step)}: {r.difference:+.1f} s" for r in table.itertuples()],
        hoverinfo="text",
        showlegend=False,
    )
    points = {"mode": "markers", "xaxis": "x2", "yaxis": "y2", "hoverinfo": "text"}
    traces, left, right = [differences], "Seconds more", "Mean seconds in a run"
    beside = names | {"showticklabels": False, "showgrid": True}
    if groups.is_trend:
        step = table["step"][table["difference"].abs().idxmax()]
        x, y = groups.values.tolist(), groups.seconds[step].tolist()
        words, marker = list(map(plain, groups.seconds.index)), {"color": colours[step]}
        traces.append(go.Scatter(x=x, y=y, hovertext=words, marker=marker, **points))
        right, beside = plain(_short(by)), {"title": f"Seconds in {plain(_short(step))}"}
        left = f"Seconds for each unit of {right}"
    else:
        for group, shift, colour in zip(pair, (-0.15, 0.15), (BAD, ACCENT), strict=True):
            means = groups.means.loc[group]
            traces.append(
                go.Scatter(
                    x=means.to_numpy().ravel().tolist(),
                    y=np.tile(table.index + shift, len(means)).tolist(),
                    name=plain(_short(group)),
                    marker={"color": colour, "size": 8, "opacity": 0.75},
                    hovertext=[plain(who) for who in means.index for _ in report.order],
                    **points,
                )
            )
    return figure(
        traces,
        xaxis={"title": left, "domain": [0, 0.46], "zeroline": True, "zerolinecolor": INK},
        yaxis=names | {"showgrid": True},
        xaxis2={"title": right, "domain": [0.56, 1], "anchor": "y2"},
        yaxis2=beside | {"anchor": "x2"},
        legend={"x": 0.56},
        showlegend=not groups.is_trend,
        height=30 + _height(len(table)),
        hovermode="closest",
    )


def run_timelines(
    report: Procedure, runs: Sequence[str] | None = None, steps: Sequence[str] = ()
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
    colours = step_colours([*steps, *report.order])
    own = [(y, run, step) for y, run in enumerate(shown) if run.familiar for step in run.steps]
    bars = go.Bar(
        y=[y for y, _, _ in own],
        base=[step.start - run.start for _, run, step in own],
        x=[step.end - step.start for _, _, step in own],
        orientation="h",
        width=0.6,
        marker={"color": [colours[step.name] for _, _, step in own], "line": {"width": 0}},
        customdata=[[run.name, step.start, step.end] for _, run, step in own],
        hovertext=[
            f"{plain(step.name)}: {step.end - step.start:.1f} s, from {timestamp(step.start)}"
            for _, _, step in own
        ],
        hoverinfo="text",
        **_NOT_DIMMED,
    )
    return figure(
        [bars],
        barmode="overlay",
        xaxis=time_axis(max(run.end - run.start for run in shown)),
        yaxis=_names_axis([run.name for run in shown]),
        height=70 + _ROW * len(shown),
        showlegend=False,
    )


def aligned_runs(
    report: Procedure, first: str, second: str, steps: Sequence[str] = ()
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
    pairs = report.align(first, second).drop(columns=["first_seconds", "second_seconds"])
    colours = step_colours([*steps, *report.order])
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
    report: Procedure,
    method: Method[Any],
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
        x, y = points[own.index].T
        traces.append(_run_points(name, colours[name], own.assign(x=x, y=y), [""] * len(own)))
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


def _run_points(step: str, colour: str, rows: pd.DataFrame, words: Sequence[str]) -> go.Scatter:
    """A point at each row's `x` and `y`. Hovering shows its `run`, the step and its words."""
    runs = zip(rows["run"], words, strict=True)
    return go.Scatter(
        x=rows["x"].tolist(),
        y=rows["y"].tolist(),
        mode="markers",
        name=plain(step),
        marker={"color": colour, "size": 8, "opacity": 0.8},
        customdata=rows[["run", "start", "end"]].to_numpy().tolist(),
        hovertext=[f"{plain(run)}<br>{plain(step)}{more}" for run, more in runs],
        hoverinfo="text",
        **_NOT_DIMMED,
    )


def _matrix(rows: Sequence[str], columns: Sequence[str], **cells: Any) -> go.Figure:
    """Steps against steps, darker for more."""
    look = {"zmin": 0, "colorscale": [[0, "#EAF3F9"], [1, ACCENT]], "xgap": 2, "ygap": 2}
    shades = go.Heatmap(showscale=False, hoverinfo="text", hoverongaps=False, **look, **cells)
    across = _names_axis(columns) | {"range": [-0.5, len(columns) - 0.5]}
    return figure([shades], xaxis=across, yaxis=_names_axis(rows), showlegend=False)


def _short(name: str) -> str:
    """Cut in the middle, since long names often differ only at their end."""
    half = _LONGEST_NAME // 2
    return name if len(name) <= _LONGEST_NAME else f"{name[:half]}…{name[1 - half :]}"


def _names_axis(names: Sequence[str]) -> dict[str, Any]:
    return row_axis([_short(name) for name in names]) | {"showgrid": False}


def _height(rows: int) -> int:
    """A few rows get more room each, and seventeen still fit in a small window."""
    return 60 + min(max(24, 320 // max(rows, 1)), 54) * rows
