"""A procedure across its runs: the steps' times, their order, groups, the runs, their picks.

The `customdata` of a run's point or bar is the run's name, and the start and end of what it shows.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import plotly.graph_objects as go

from supfl_core.base.errors import InputError
from supfl_core.base.text import duration, timestamp
from supfl_core.plots.projection import Projection, project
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

if TYPE_CHECKING:
    from supfl_core.methods.protocol import Method
    from supfl_core.procedure.tables import Procedure

_ROW = 30  # Pixels.
_LONGEST_NAME = 28  # Characters on an axis. Hovering shows the whole.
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
    times = dict(list(report.times.groupby("step")))
    rows = [(name, colours[name], times[name]) for name in report.order]
    idle = report.cycles.dropna().eval("seconds = idle_seconds")
    rows += [("Idle time", NEUTRAL, idle)] * bool(idle["seconds"].any())
    traces, shapes = [], []
    for y, (name, colour, own) in enumerate(rows):
        low, usual, high = own["seconds"].quantile([0.25, 0.5, 0.75])
        row = {"y0": y - 0.36, "y1": y + 0.36}
        band = {"x0": low, "x1": high, "fillcolor": colour, "opacity": 0.25, "layer": "below"}
        line = {"type": "line", "x0": usual, "x1": usual, "line": {"color": INK, "width": 2.5}}
        shapes += [row | band | {"line": {"width": 0}}, row | line]
        traces.append(
            go.Scatter(
                x=own["seconds"].tolist(),
                y=(y + 0.5 * ((np.arange(len(own)) * 0.618 + 0.5) % 1 - 0.5)).tolist(),
                mode="markers",
                name=plain(name),
                marker={"color": colour, "size": 8, "opacity": 0.8},
                customdata=own[["run", "start", "end"]].to_numpy().tolist(),
                hovertext=[
                    f"{plain(each.run)}<br>{plain(name)}: {duration(each.seconds)}<br>"
                    f"Median: {duration(usual)}"
                    for each in own.itertuples()
                ],
                hoverinfo="text",
                **_NOT_DIMMED,
            )
        )
    return figure(
        traces,
        shapes=shapes,
        xaxis={"title": "Seconds in a run", "rangemode": "tozero"},
        yaxis=_names_axis([name for name, *_ in rows]),
        height=_height(len(rows)),
        margin={"t": 4},
        showlegend=False,
        hovermode="closest",
    )


def step_order(report: "Procedure", steps: Sequence[str] = ()) -> go.Figure:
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
    counts = np.full((len(order), len(order)), np.nan)
    words = np.full(counts.shape, "", object)
    for before, after, count, share in report.transitions.to_numpy():
        cell = order.index(before), order.index(after)
        counts[cell] = count
        words[cell] = f"{plain(before)} → {plain(after)}<br>{count}×, {share:.0%} of what follows"
    cells = go.Heatmap(
        z=[[None if np.isnan(count) else int(count) for count in row] for row in counts],
        zmin=0,
        colorscale=[[0, "#EAF3F9"], [1, ACCENT]],
        showscale=False,
        texttemplate="%{z}",
        textfont={"size": 12},
        hovertext=words.tolist(),
        hoverinfo="text",
        hoverongaps=False,
        xgap=2,
        ygap=2,
    )
    places, dots = list(range(len(order))), {"color": [colours[name] for name in order], "size": 12}
    diagonal = go.Scatter(x=places, y=places, mode="markers", marker=dots, hoverinfo="skip")
    rows = _names_axis(order) | {"showgrid": True}
    columns = {"range": [-0.5, len(order) - 0.5], "side": "top", "title": "is followed by"}
    return figure(
        [cells, diagonal],
        xaxis=rows | columns,
        yaxis=rows,
        height=60 + _height(len(order)),
        showlegend=False,
    )


def group_differences(
    report: "Procedure", by: str, pair: tuple[str, str] | None = None, steps: Sequence[str] = ()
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
    comparison, colours = report.comparison(by), step_colours([*steps, *report.order])
    pair = pair or comparison.pairs[0]
    if pair not in comparison.pairs and pair[::-1] not in comparison.pairs:
        raise InputError(f"{pair[0]!r} and {pair[1]!r} are not two groups of {by!r}.")
    table, names = comparison.table(*pair), _names_axis(report.order)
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
    traces, right = [differences], "Mean seconds in a run"
    beside = names | {"showticklabels": False, "showgrid": True}
    if comparison.is_trend:
        step = table["step"][table["difference"].abs().idxmax()]
        x, y = comparison.values.tolist(), comparison.seconds[step].tolist()
        words, marker = list(map(plain, comparison.seconds.index)), {"color": colours[step]}
        traces.append(go.Scatter(x=x, y=y, hovertext=words, marker=marker, **points))
        right, beside = plain(_short(by)), {"title": f"Seconds in {plain(_short(step))}"}
    else:
        for group, shift, colour in zip(pair, (-0.15, 0.15), (BAD, ACCENT), strict=True):
            means = comparison.means.loc[group]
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
    left = (
        f"Seconds for each unit of {plain(_short(by))}" if comparison.is_trend else "Seconds more"
    )
    return figure(
        traces,
        xaxis={"title": left, "domain": [0, 0.46], "zeroline": True, "zerolinecolor": INK},
        yaxis=names | {"showgrid": True},
        xaxis2={"title": right, "domain": [0.56, 1], "anchor": "y2"},
        yaxis2=beside | {"anchor": "x2"},
        legend={"x": 0.56},
        showlegend=not comparison.is_trend,
        height=30 + _height(len(table)),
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
        yaxis=_names_axis([run.name for run in shown]),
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


def _short(name: str) -> str:
    """Cut in the middle, since long names often differ only at their end."""
    half = _LONGEST_NAME // 2
    return name if len(name) <= _LONGEST_NAME else f"{name[:half]}…{name[1 - half :]}"


def _names_axis(names: Sequence[str]) -> dict[str, Any]:
    return row_axis([_short(name) for name in names]) | {"showgrid": False}


def _height(rows: int) -> int:
    """A few rows get more room each, and seventeen still fit in a small window."""
    return 60 + min(max(24, 320 // max(rows, 1)), 54) * rows
