"""Picks, clusters and chapters along time, under the true steps."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import plotly.graph_objects as go

from supfl_core.base.annotations import Step
from supfl_core.base.arrays import Ints
from supfl_core.base.summary import FoundStep, Summary, confidence_percent, how_sure
from supfl_core.base.text import timestamp
from supfl_core.base.video import Video, as_video, as_videos
from supfl_core.marking.colours import (
    NEUTRAL,
    ink_on,
    of_chapters,
    of_names,
    of_picks,
    step_names,
    true_steps,
)
from supfl_core.plots.style import INK, Trace, figure, plain, row_axis, time_axis
from supfl_core.scores.picks import runs

Row = tuple[str, list[Trace]]
"""A title, and traces that `_rows` has yet to give their height."""

_THICKNESS = 0.78
_STRIP_WIDTH, _STRIP_HEIGHT, _STRIP_PADDING = 320, 22, 4
_DOUBT = {0.8: "#DDE1E6", 0.5: "#F7D9A8", 0.0: "#F2A065"}  # By the least confidence of each.
_PICK = {"symbol": "diamond", "size": 10, "color": "white", "line": {"color": "#222", "width": 1.5}}
_MARK = {"symbol": "triangle-down", "size": 14, "line": {"color": INK, "width": 1}}


class _Bar(NamedTuple):
    start: float
    end: float
    colour: str
    label: str = ""
    about: str = ""  # For the tooltip, above the times.


def timeline(
    video: Video,
    summary: Summary | None = None,
    *,
    steps: Sequence[str] | None = None,
    show_clusters: bool = True,
) -> go.Figure:
    """One video: its true steps or marks, then the summary's clusters and chapters.

    A pick is a diamond, and its cluster takes the colour of the true step that it lies in, so
    mistakes show as colours that differ from the top row. A summary that tells steps from idle time
    shows its steps in place of the chapters, a thin line where it is idle, and their confidences.

    Args:
        video: A video of n segments.
        summary: Its summary. Without one there are no clusters or chapters.
        steps: The step names in the order that gives them their colours. Pass `task.steps` to have
            the same colours for every video.
        show_clusters: Whether to draw the row of clusters.

    Returns:
        A Plotly figure, with seconds across.

    Raises:
        InputError: `video` is not a `Video`.

    Examples:
        >>> import supfl_core as sf
        >>> task = sf.load_task("demo")
        >>> video = task.videos[0]
        >>> summary = sf.make_method("even").summarize(video, k=3)
        >>> sf.plots.timeline(video, summary, steps=task.steps).layout.yaxis.ticktext
        ('True steps', 'Clusters', 'Chapters')
    """
    video = as_video(video)
    steps = step_names(video, steps)
    rows = [_truth(video, steps)] if video.steps is not None or video.marks else []
    if summary is not None:
        if show_clusters:
            rows.append(("Clusters", _clusters(video, summary.assignment, steps, -_THICKNESS / 2)))
        found = _found(video, summary, steps, with_confidence=False)
        if summary.identified:
            rows += [("Steps found", found), ("Confidence, %", [_confidences(video, summary)])]
        else:
            rows.append(("Chapters", found))
    return _rows(rows, video.duration, row_height=44)


def timelines(
    videos: Sequence[Video],
    summaries: Sequence[Summary] | None = None,
    *,
    steps: Sequence[str] | None = None,
) -> go.Figure:
    """A row per video: its true steps or marks, or the steps of its summary.

    Args:
        videos: At least one video.
        summaries: One for each video, in the same order.
        steps: The step names in the order that gives them their colours. Pass `task.steps` to have
            the same colours for every video.

    Returns:
        A Plotly figure, with seconds across.

    Raises:
        InputError: `videos` is not a list of videos.
    """
    videos = as_videos(videos)
    if steps is None:
        steps = list(dict.fromkeys(name for video in videos for name in step_names(video, None)))
    if summaries is None:
        rows = [(video.name, _truth(video, steps)[1]) for video in videos]
    else:
        pairs = zip(videos, summaries, strict=True)
        rows = [(video.name, _found(video, summary, steps)) for video, summary in pairs]
    return _rows(rows, max(video.duration for video in videos), row_height=28)


def strip(video: Video, summary: Summary, steps: Sequence[str] | None = None) -> str:
    """Draw a timeline small enough for a table cell.

    Args:
        video: The video. Its true steps, if it has any, make a thin band at the top.
        summary: Its summary, whose steps are drawn. Idle time is left blank, and a step is in full
            colour up to its confidence, where that was measured.
        steps: The step names in the order that gives them their colours. Pass `task.steps` to have
            the same colours for every video.

    Returns:
        An SVG element of 320 × 30 pixels, as a string. The picture holds no text.

    Raises:
        InputError: `video` is not a `Video`.
    """
    video = as_video(video)
    steps, scale = step_names(video, steps), _STRIP_WIDTH / video.duration

    def box(span: Step | FoundStep, colour: str, y: float, bottom: float, alpha: float = 1) -> str:
        return (
            f'<rect x="{span.start * scale:.1f}" y="{y:.1f}" height="{bottom - y:.1f}" '
            f'width="{max((span.end - span.start) * scale - 1, 0.5):.1f}" '
            f'fill="{colour}" opacity="{alpha}"/>'
        )

    shapes = "".join(box(step, colour, 0, 7) for step, colour in true_steps(video, steps))
    top = 8 if shapes else 0
    for step, colour in zip(summary.steps, of_chapters(video, summary.steps, steps), strict=True):
        doubt = 0 if step.confidence is None else (1 - step.confidence) * (_STRIP_HEIGHT - top)
        if doubt:
            shapes += box(step, colour, top, top + doubt, alpha=0.3)
        shapes += box(step, colour, top + doubt, _STRIP_HEIGHT)
    height = _STRIP_HEIGHT + 2 * _STRIP_PADDING
    view = f"0 -{_STRIP_PADDING} {_STRIP_WIDTH} {height}"
    size = f'width="{_STRIP_WIDTH}" height="{height}" viewBox="{view}"'
    return f'<svg xmlns="http://www.w3.org/2000/svg" {size}>{shapes}</svg>'


def cluster_rows(
    video: Video, assignments: Mapping[str, Ints], *, steps: Sequence[str] | None = None
) -> go.Figure:
    """One video: its true steps or marks, then a row of picks and clusters per named assignment."""
    steps = step_names(video, steps)
    # Among many rows, a pick on the edge of its row could belong to either side.
    rows = [(title, _clusters(video, each, steps, 0)) for title, each in assignments.items()]
    return _rows([_truth(video, steps), *rows], video.duration, row_height=36)


def _rows(rows: list[Row], duration: float, row_height: int) -> go.Figure:
    # One y for a whole trace, as y0 and dy.
    traces = [
        trace | {"y0": i + trace.get("y0", 0), "dy": 1e-9, "hoverinfo": "text"}
        for i, (_, row) in enumerate(rows)
        for trace in row
    ]
    return figure(
        traces,
        xaxis=time_axis(duration),
        yaxis=row_axis([title for title, _ in rows]) | {"showgrid": False, "ticklabelstandoff": 6},
        height=36 + row_height * max(len(rows), 1),
        margin={"t": 4, "b": 30},
        barmode="overlay",
        bargap=0,  # So that Plotly draws no seam between bars that have no outline.
        showlegend=False,
        uniformtext={"minsize": 11, "mode": "hide"},
    )


def _truth(video: Video, steps: Sequence[str]) -> Row:
    marks = video.marks
    bars = [_Bar(x.start, x.end, colour, x.name, x.name) for x, colour in true_steps(video, steps)]
    marker = _MARK | {"color": of_names([mark.name for mark in marks], steps)}
    points = _points("marks", [(mark.time, mark.name or "Mark") for mark in marks], marker)
    return "Marks" if video.steps is None else "True steps", [_bars("truth", bars), points]


def _clusters(video: Video, assignment: Ints, steps: Sequence[str], lift: float) -> list[Trace]:
    picks, cluster = np.unique(assignment, return_inverse=True)
    colours, edges = of_picks(video, picks, steps), video.edges
    bars = [
        _Bar(edges[first], edges[end], colours[cluster[first]], about=f"Pick {cluster[first] + 1}")
        for first, end in runs(assignment)
    ]
    return [_bars("clusters", bars, outline=0), _picks("cluster-picks", video, picks, lift)]


def _found(
    video: Video, summary: Summary, steps: Sequence[str], with_confidence: bool = True
) -> list[Trace]:
    """The steps, a thin line where the summary is idle, and the picks."""
    bars, colours = [], of_chapters(video, summary.steps, steps)
    for i, step in enumerate(summary.steps):
        label = str(i + 1) if step.naming == "unnamed" else step.name
        if with_confidence and step.confidence is not None:
            label += f" {confidence_percent(step.confidence)}%"
        bars.append(_Bar(step.start, step.end, colours[i], label, _trusted(step)))
    idle = [_Bar(start, end, NEUTRAL, about="Idle") for start, end in summary.idle]
    picks = _picks("chapter-picks", video, summary.representatives, -_THICKNESS / 2)
    return [_bars("idle", idle, thickness=0.1, outline=0), _bars("chapters", bars), picks]


def _confidences(video: Video, summary: Summary) -> Trace:
    """A number under each step, on a ground that is the warmer the less sure it is."""
    bars = []
    for step in summary.steps:
        if (sure := step.confidence) is not None:
            ground = next(colour for least, colour in _DOUBT.items() if sure >= least)
            number = str(confidence_percent(sure))
            bars.append(_Bar(step.start, step.end, ground, number, _trusted(step)))
    about = "This model has no measured confidence"
    unmeasured = _Bar(0, video.duration, _DOUBT[0.8], "not measured", about)
    return _bars("confidence", bars or [unmeasured], thickness=0.5)


def _trusted(step: FoundStep) -> str:
    return ": ".join(filter(None, [step.name, how_sure(step)]))


def _bars(meta: str, bars: list[_Bar], thickness: float = _THICKNESS, outline: int = 1) -> Trace:
    colours = [bar.colour for bar in bars]
    return {
        "type": "bar",
        "meta": meta,
        "orientation": "h",
        "base": [bar.start for bar in bars],
        "x": [bar.end - bar.start for bar in bars],
        "width": thickness,
        "marker": {"color": colours, "line": {"color": "rgba(255,255,255,0.85)", "width": outline}},
        "text": [plain(bar.label) for bar in bars],
        "textposition": "inside",
        "insidetextanchor": "middle",
        "insidetextfont": {"size": 12, "color": [ink_on(colour) for colour in colours]},
        "textangle": 0,
        "hovertext": [
            f"{plain(bar.about)}<br>{timestamp(bar.start)} to {timestamp(bar.end)}" for bar in bars
        ],
    }


def _picks(meta: str, video: Video, picks: Ints, lift: float) -> Trace:
    named = [(video.centres[pick], f"Pick {i + 1}") for i, pick in enumerate(picks)]
    return _points(meta, named, _PICK) | {"y0": lift, "cliponaxis": False}


def _points(meta: str, named: list[tuple[float, str]], marker: dict[str, Any]) -> Trace:
    words = [f"{plain(name)}, at {timestamp(time)}" for time, name in named]
    times = [time for time, _ in named]
    return {"meta": meta, "mode": "markers", "x": times, "marker": marker, "hovertext": words}
