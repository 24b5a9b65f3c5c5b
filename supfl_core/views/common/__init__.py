"""What the explorer and the editor both draw of a recording: its map, and its sensors' curves."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from supfl_core.base.arrays import Floats
from supfl_core.base.errors import InputError
from supfl_core.base.signals import Signal
from supfl_core.base.video import Video
from supfl_core.marking.colours import of_names

_ROOM = 0.07  # Around a map's points, for rings and labels.
_LANES = 6
_MOST_OVERLAID = 64
_STRETCHES = 1500  # A long channel is drawn by its lowest and highest value in each of so many.
_HEIGHT = 100


def places(points: Floats) -> dict[str, Any]:
    """(n, 2) points, stretched to fill the unit square of a drawing, in which y points down."""
    shares = (points - points.min(axis=0)) / np.maximum(np.ptp(points, axis=0), 1e-30)
    x, y = (_ROOM + (1 - 2 * _ROOM) * shares.astype(np.float64)).T
    return {"x": x.round(4).tolist(), "y": (1 - y).round(4).tolist()}


def segment_facts(video: Video, steps: Sequence[str]) -> dict[str, Any]:
    """Where each segment lies in time, and the name and colour of its true step if it has one."""
    labels = None if video.labels is None else video.labels.tolist()
    colours = labels and of_names(labels, steps)
    return {"edges": video.edges, "centres": video.centres, "labels": labels, "colours": colours}


def curve_choices(video: Video) -> list[str]:
    """What can be shown: a few channels of a sensor, or all of them. Sensors in use come first."""
    titles = []
    for signal, channels in _choices(video):
        names = _names(signal)[channels]
        span = names[0] if len(names) == 1 else f"{names[0]} to {names[-1]}"
        shown = f"all {len(names)} channels, on one scale" if len(names) > _LANES else span
        titles.append(f"{signal.name}: {shown}")
    return titles


def _choices(video: Video) -> list[tuple[Signal, slice]]:
    choices = []
    sensors = [signal for signal in video.raw_signals.values() if signal.kind == "sensor"]
    for signal in sorted(sensors, key=lambda signal: signal.name not in video.spec.signals):
        if _LANES < (total := len(signal.channels)) <= _MOST_OVERLAID:
            choices.append((signal, slice(total)))
        choices += [(signal, slice(first, first + _LANES)) for first in range(0, total, _LANES)]
    return choices


def _names(signal: Signal) -> list[str]:
    return [f"channel {name}" if name.isdecimal() else name for name in signal.channels]


def curves(video: Video, choice: int) -> list[dict[str, Any]]:
    """The lanes of one of the `curve_choices`, each with a title and its channels as SVG paths.

    In a path, x is seconds of the recording, and y runs from 0 for the highest value to 100.
    """
    if not 0 <= choice < len(choices := _choices(video)):
        raise InputError("This recording has no such channels. Reload the page.")
    signal, channels = choices[choice]
    (times, values), names = _points(signal, channels), _names(signal)[channels]
    lows, highs = np.fmin.reduce(values), np.fmax.reduce(values)
    centred = values - (lows + highs) / 2
    if len(names) > _LANES:
        widest = np.fmax.reduce(highs - lows)
        return [{"title": "", "paths": [_path(times, column, widest) for column in centred.T]}]
    return [
        {
            "title": f"{name}: {'no values' if np.isnan(low) else f'{low:.3g} to {high:.3g}'}",
            "paths": [_path(times, column, high - low)],
        }
        for name, column, low, high in zip(names, centred.T, lows, highs, strict=True)
    ]


def _points(signal: Signal, channels: slice) -> tuple[Floats, Floats]:
    """The times and values to draw, with a row of NaN wherever the time column has a gap."""
    times, values = signal.read()
    values, step = values[:, channels].astype(np.float64), 1 / signal.fps
    if len(times) > 2 * _STRETCHES:
        step = max(step, float(np.ptp(times)) / _STRETCHES)
        starts = np.unique((times - times[0]) // step, return_index=True)[1]
        extremes = [extreme.reduceat(values, starts) for extreme in (np.fmin, np.fmax)]
        times, values = times[starts].repeat(2), np.hstack(extremes).reshape(2 * len(starts), -1)
    gaps = np.flatnonzero(np.diff(times) > 4 * step) + 1
    return np.insert(times, gaps, times[gaps]), np.insert(values, gaps, np.nan, axis=0)


def _path(times: Floats, centred: Floats, span: float) -> str:
    """The line breaks at NaN. Each piece starts with a dot, so that a lone value shows."""
    heights = _HEIGHT * (0.5 - centred / (span or 1))
    known = ~np.isnan(heights)
    starts = known & ~np.append(False, known[:-1])
    points = zip(times[known].tolist(), heights[known].tolist(), starts[known], strict=True)
    return "".join(
        f"M{x:.3f} {y:.1f}h0" if start else f"L{x:.3f} {y:.1f}" for x, y, start in points
    )
