"""Still pictures of the widgets, as SVG, for a notebook that is read without its kernel."""

from collections.abc import Iterable, Sequence
from html import escape

import numpy as np

from supfl_core.base.annotations import Mark
from supfl_core.base.arrays import Floats, Ints
from supfl_core.base.summary import Summary
from supfl_core.base.text import timestamp
from supfl_core.base.video import Video
from supfl_core.marking.colours import PALETTE, of_chapters, true_steps

_WIDTH, _EDGE = 720, 12
_MOST_POINTS = 400


def of_summary(title: str, video: Video, summary: Summary, steps: Sequence[str]) -> str:
    """The found steps with their picks, under the true steps if there are any."""
    shapes, top = _true_steps(video, steps)
    colours = of_chapters(video, summary.steps, steps)
    for step, colour in zip(summary.steps, colours, strict=True):
        shapes += _bar(video, step.start, step.end, top, step.name, colour)
    shapes += [_diamond(_x(video, t), top + 30) for t in video.centres[summary.representatives]]
    return _picture(title, [*shapes, _ends(video, top + 50)], top + 56)


def of_marks(title: str, video: Video, marks: Sequence[Mark], steps: Sequence[str]) -> str:
    """The marks along the video."""
    shapes, top = _true_steps(video, steps)
    shapes += _bar(video, 0, video.duration, top, "", "#e6e8eb")
    for i, mark in enumerate(marks):
        x = _x(video, mark.time)
        anchor = "end" if x > 0.85 * _WIDTH else "start"
        shapes += [_diamond(x, top + 12), _text(x, top + 38 + 14 * (i % 3), mark.name, anchor)]
    return _picture(title, [*shapes, _ends(video, top + 82)], top + 88)


def of_points(title: str, points: Floats, assignment: Ints, radii: Sequence[float] = ()) -> str:
    """Points in the plane, coloured by their representative, with any margins to scale."""
    picks, cluster = np.unique(assignment, return_inverse=True)
    centred = points - (points.min(axis=0) + points.max(axis=0)) / 2
    scale = 1 / (float((np.ptp(points, axis=0) / (600, 220)).max()) or 1.0)
    places = centred * scale + (_WIDTH / 2, 170)
    shapes = [
        f'<circle cx="{x:.0f}" cy="{y:.0f}" r="4" fill="{PALETTE[number % len(PALETTE)]}"/>'
        for (x, y), number in zip(places, cluster, strict=True)
    ][:: len(points) // _MOST_POINTS + 1]
    shapes += [
        f'<circle cx="{x:.0f}" cy="{y:.0f}" r="{radius * scale:.0f}" fill="none" stroke="#aaa"/>'
        for (x, y), radius in zip(places[picks], radii, strict=False)
    ]
    return _picture(title, shapes + [_diamond(x, y) for x, y in places[picks]], 310)


def _picture(title: str, shapes: Iterable[str], height: int) -> str:
    note = _text(_EDGE, height + 12, "A still picture. Run the cell to use the widget.", ink="#666")
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{_WIDTH}" height="{height + 22}" '
        'font-family="sans-serif" font-size="12"><rect width="100%" height="100%" fill="white"/>'
        f'{"".join(shapes)}<g font-weight="bold">{_text(_EDGE, 20, title)}</g>{note}</svg>'
    )


def _true_steps(video: Video, steps: Sequence[str]) -> tuple[list[str], int]:
    """Their row, and where the next one begins."""
    shapes = []
    for step, colour in true_steps(video, steps):
        shapes += _bar(video, step.start, step.end, 44, step.name, colour)
    return ([_text(_EDGE, 39, "True steps", ink="#666"), *shapes], 80) if shapes else ([], 34)


def _bar(video: Video, start: float, end: float, top: int, name: str, colour: str) -> list[str]:
    left, right = _x(video, start), _x(video, end)
    box = f'x="{left:.1f}" y="{top}" width="{right - left:.1f}" height="24"'
    rectangle = f'<rect {box} fill="{colour}" fill-opacity="0.6" stroke="white"/>'
    return [rectangle, f"<svg {box}>{_text(3, 16, name)}</svg>"]  # The inner picture clips.


def _ends(video: Video, y: int) -> str:
    end = _text(_WIDTH - _EDGE, y, timestamp(video.duration), "end", "#666")
    return _text(_EDGE, y, timestamp(0), ink="#666") + end


def _x(video: Video, time: float) -> float:
    return _EDGE + (_WIDTH - 2 * _EDGE) * time / video.duration


def _diamond(x: float, y: float) -> str:
    return f'<path d="M{x:.0f} {y - 6:.0f}l6 6-6 6-6-6z" stroke="white"/>'


def _text(x: float, y: float, words: str, anchor: str = "start", ink: str = "black") -> str:
    words = escape("".join(filter(str.isprintable, words)))
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}" fill="{ink}">{words}</text>'
