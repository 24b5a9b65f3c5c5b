"""Picks, clusters and chapters along time, under the true steps."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go

from supfl_core.base.annotations import Step
from supfl_core.base.arrays import Ints
from supfl_core.base.colours import COLOURS, of_chapters, of_names, step_names
from supfl_core.base.summary import FoundStep, Summary, confidence_percent, how_sure
from supfl_core.base.text import timestamp
from supfl_core.base.video import Video, as_video, as_videos
from supfl_core.plots.style import (
    CLEAR,
    HIGHEST,
    INK,
    INKS,
    LOWEST,
    SCALE,
    figure,
    of_clusters,
    plain,
    row_axis,
    time_axis,
)

Trace = dict[str, Any]
_THICKNESS = 0.78
_IDLE_THICKNESS = 0.1
_STRIP_WIDTH, _STRIP_HEIGHT, _STRIP_PADDING = 320, 22, 4
_DOUBT = {0.8: "#DDE1E6", 0.5: "#F7D9A8", 0.0: "#F2A065"}  # By the least confidence of each.
_PICK = {"symbol": "diamond", "size": 10, "color": "white", "line": {"color": "#222", "width": 1.5}}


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
    titles: list[str] = []
    traces: list[Trace] = []

    def add(title: str, *row: Trace) -> None:
        traces.extend(_in_row(trace, len(titles)) for trace in row)
        titles.append(title)

    if video.steps is not None or video.marks:
        add(_truth_title(video), *_truth(video, steps))
    if summary is not None:
        if show_clusters:
            add("Clusters", *_clusters(video, summary.assignment, steps))
        found = summary.identified
        add("Steps found" if found else "Chapters", *_chapters(video, summary, steps))
        if found:
            add("Confidence, %", _confidences(video, summary))
    return _rows(traces, titles, video.duration, row_height=44)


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
        names = (name for video in videos for name in step_names(video, None))
        steps = list(dict.fromkeys(names))
    rows = [_truth(video, steps) for video in videos]
    if summaries is not None:
        pairs = zip(videos, summaries, strict=True)
        rows = [_chapters(*pair, steps, with_confidence=True) for pair in pairs]
    traces = [_in_row(trace, i) for i, row in enumerate(rows) for trace in row]
    longest = max(video.duration for video in videos)
    return _rows(traces, [video.name for video in videos], longest, row_height=28)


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
    steps = step_names(video, steps)

    def box(span: Step | FoundStep, code: int, y: float, height: float, opacity: float = 1) -> str:
        scale = _STRIP_WIDTH / video.duration
        return (
            f'<rect x="{span.start * scale:.1f}" y="{y:.1f}" height="{height:.1f}" '
            f'width="{max((span.end - span.start) * scale - 1, 0.5):.1f}" '
            f'fill="{COLOURS[code]}" opacity="{opacity}"/>'
        )

    truth, found = video.steps or (), summary.steps
    top = 8 if truth else 0
    codes = of_names([step.name for step in truth], steps)
    boxes = [box(step, code, 0, 7) for step, code in zip(truth, codes, strict=True)]
    for step, code in zip(found, of_chapters(video, found, steps), strict=True):
        doubt = 0 if step.confidence is None else (1 - step.confidence) * (_STRIP_HEIGHT - top)
        if doubt:
            boxes.append(box(step, code, top, doubt, opacity=0.3))
        boxes.append(box(step, code, top + doubt, _STRIP_HEIGHT - top - doubt))
    shapes = "".join(boxes)
    height = _STRIP_HEIGHT + 2 * _STRIP_PADDING
    view = f"0 -{_STRIP_PADDING} {_STRIP_WIDTH} {height}"
    size = f'width="{_STRIP_WIDTH}" height="{height}" viewBox="{view}"'
    return f'<svg xmlns="http://www.w3.org/2000/svg" {size}>{shapes}</svg>'


def cluster_rows(
    video: Video, assignments: Mapping[str, Ints], *, steps: Sequence[str] | None = None
) -> go.Figure:
    """One video: its true steps or marks, then a row of picks and clusters per named assignment."""
    steps = step_names(video, steps)
    rows = [_truth(video, steps), *(_clusters(video, a, steps) for a in assignments.values())]
    traces = [_in_row(trace, i) for i, row in enumerate(rows) for trace in row]
    return _rows(traces, [_truth_title(video), *assignments], video.duration, row_height=36)


def _rows(traces: list[Trace], titles: list[str], duration: float, row_height: int) -> go.Figure:
    return figure(
        traces,
        xaxis=time_axis(duration),
        yaxis=row_axis(titles) | {"showgrid": False, "ticklabelstandoff": 6},
        height=36 + row_height * max(len(titles), 1),
        margin={"l": 10, "r": 10, "t": 4, "b": 30},
        barmode="overlay",
        showlegend=False,
        hovermode="closest",
        uniformtext={"minsize": 11, "mode": "hide"},
    )


def _in_row(trace: Trace, row: int) -> Trace:
    if trace["type"] == "heatmap":
        return {**trace, "y": [row - _THICKNESS / 2, row + _THICKNESS / 2]}
    # One y for the whole trace, as y0 and dy.
    lift = _THICKNESS / 2 if trace["meta"].endswith("picks") else 0
    return {**trace, "y0": row - lift, "dy": 1e-9}


def _truth_title(video: Video) -> str:
    return "Marks" if video.steps is None else "True steps"


def _truth(video: Video, steps: Sequence[str]) -> list[Trace]:
    traces = []
    if video.steps:
        spans = [(step.start, step.end, step.name) for step in video.steps]
        traces.append(_bars("truth", spans, of_names([s[2] for s in spans], steps)))
    if video.marks:
        colours = of_names([mark.name for mark in video.marks], steps)
        marker = {"symbol": "triangle-down", "size": 14, "line": {"color": INK, "width": 1}}
        marker["color"] = [COLOURS[code] for code in colours]
        words = [f"{plain(m.name or 'Mark')}, {timestamp(m.time)}" for m in video.marks]
        traces.append(_points("marks", [mark.time for mark in video.marks], marker, words))
    return traces


def _clusters(video: Video, assignment: Ints, steps: Sequence[str]) -> list[Trace]:
    # One image, however many segments there are: bars would take a node each.
    band = {
        "type": "heatmap",
        "meta": "clusters",
        "x": video.edges.tolist(),
        "z": [of_clusters(video, assignment, steps).tolist()],
        "colorscale": SCALE,
        "zmin": LOWEST,
        "zmax": HIGHEST,
        "showscale": False,
        "hoverinfo": "none",
    }
    return [band, _picks("cluster-picks", video, np.unique(assignment))]


def _chapters(
    video: Video, summary: Summary, steps: Sequence[str], with_confidence: bool = False
) -> list[Trace]:
    """The steps, which are the chapters unless the method knows idle time, and the picks."""
    spans = [(step.start, step.end, step.name) for step in summary.steps]
    bars = _bars("chapters", spans, of_chapters(video, summary.steps, steps))
    for i, step in enumerate(summary.steps):
        if step.naming == "unnamed":
            bars["text"][i] = str(i + 1)
    picks = _picks("chapter-picks", video, np.array([c.representative for c in summary.chapters]))
    if not summary.identified:
        return [bars, picks]
    for i, step in enumerate(summary.steps):
        bars["hovertext"][i] += f"<br>{how_sure(step)}"
        if with_confidence and step.confidence is not None:
            bars["text"][i] += f" {confidence_percent(step.confidence)}%"
    spans = [(start, end, "Idle") for start, end in summary.idle]
    idle = _bars("idle", spans, np.zeros(len(spans), int))
    idle["marker"]["line"] = {"color": CLEAR, "width": 0}
    return [idle | {"width": _IDLE_THICKNESS, "text": [""] * len(spans)}, bars, picks]


def _confidences(video: Video, summary: Summary) -> Trace:
    """A number under each step, on a ground that is the warmer the less sure it is."""
    measured = [(step, step.confidence) for step in summary.steps if step.confidence is not None]
    spans = [(step.start, step.end, str(confidence_percent(sure))) for step, sure in measured]
    bars = _bars(
        "confidence", spans or [(0, video.duration, "not measured")], np.zeros(len(spans) or 1, int)
    )
    grounds = [next(c for least, c in _DOUBT.items() if sure >= least) for _, sure in measured]
    bars["marker"]["color"] = grounds or [_DOUBT[0.8]]
    hover = [f"{plain(step.name)}: {how_sure(step)}" for step, _ in measured]
    return bars | {"hovertext": hover or ["This model has no measured confidence"], "width": 0.5}


def _bars(meta: str, spans: Sequence[tuple[float, float, str]], colours: Ints) -> Trace:
    return {
        "type": "bar",
        "meta": meta,
        "orientation": "h",
        "base": [start for start, _, _ in spans],
        "x": [end - start for start, end, _ in spans],
        "width": _THICKNESS,
        "marker": {
            "color": [COLOURS[code] for code in colours],
            "line": {"color": "rgba(255,255,255,0.85)", "width": 1},
        },
        "text": [plain(name) for _, _, name in spans],
        "textposition": "inside",
        "insidetextanchor": "middle",
        "insidetextfont": {"size": 12, "color": [INKS[code] for code in colours]},
        "textangle": 0,
        "hovertext": [f"{plain(n)}<br>{timestamp(a)} to {timestamp(b)}" for a, b, n in spans],
        "hoverinfo": "text",
    }


def _picks(meta: str, video: Video, picks: Ints) -> Trace:
    times = video.centres[picks].tolist()
    words = [f"Pick {i + 1}, at {timestamp(time)}" for i, time in enumerate(times)]
    return _points(meta, times, _PICK, words) | {"cliponaxis": False}


def _points(meta: str, times: list[float], marker: dict[str, Any], words: list[str]) -> Trace:
    look = {"mode": "markers", "marker": marker, "hovertext": words, "hoverinfo": "text"}
    return {"type": "scatter", "meta": meta, "x": times, **look}
