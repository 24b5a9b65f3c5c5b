"""The one grid of segments on which all signals of a recording meet."""

import math
from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np

from supfl_core.base.arrays import Floats
from supfl_core.base.errors import InputError
from supfl_core.base.notes import Notes, listed
from supfl_core.base.segments import FeatureSpec, pool
from supfl_core.base.signals import FEATURES, MOTION, VIDEO, Signal

_SLOWEST_GRID = 1.0  # Rows a second. A thermometer must not make the segments a minute long.
_FASTEST_USUAL = 32.0  # Above this rate, the usual 16 frames last less than half a second.
_MISFIT = 1.25
_TIE = 1e-6  # Seconds. Settles on which side of a segment's edge a row on the edge falls.


def grid_for(
    rates: Collection[float], segment_frames: int | None, stride_frames: int | None
) -> FeatureSpec:
    """Segments that count frames of the slowest signal, so that each has rows of all."""
    fps = min((rate for rate in rates if rate >= _SLOWEST_GRID), default=max(rates))
    if segment_frames is None and fps > _FASTEST_USUAL:
        segment_frames = round(fps / 2)
    return FeatureSpec.for_frames(fps, segment_frames, stride_frames)


def segments_of(duration: float, spec: FeatureSpec, video: str) -> Floats:
    """(n, 2) the start and end of each segment of a recording, in seconds."""
    frames = duration * spec.fps
    # A sensor may be timed by a column, whose rounding must not add a frame.
    is_exact = {*spec.signals} <= {VIDEO, MOTION}
    n_frames = max(1, math.ceil(round(frames, 6) if is_exact else frames - 0.05))
    return np.minimum(spec.windows(n_frames, f"Video {video!r}") / spec.fps, duration)


def durations_of(recordings: Mapping[str, Collection[Signal]], notes: Notes) -> dict[str, float]:
    """How long each recording lasts. Signals that cover more or less than that are reported.

    Raises:
        InputError: A signal misses a recording, or has another length in every one of them.
    """
    durations = {}
    misfits = defaultdict(list)
    for video, signals in recordings.items():
        lead = _leading(signals)
        duration = durations[video] = lead.end
        for signal in signals:
            span = f"from {signal.offset:.5g} to {signal.end:.5g} s"
            problem = (
                f"Signal {signal.name!r} of video {video!r} runs {span} at {signal.fps:g} rows a "
                f"second, and {lead.name!r} ends at {duration:.5g} s"
            )
            if signal.offset >= duration or signal.end <= 0:
                raise InputError(f"{problem}. Check its offset, and its time column if it has one.")
            row = 1 / min(signal.fps, lead.fps)
            shorter, longer = sorted((signal.end, duration))
            if longer > _MISFIT * shorter + max(row, 1):
                misfits[signal.name].append(problem)
            where = f"{signal.name} in {video} ({span} of {duration:.5g} s)"
            if signal.end > duration + row / 2:
                notes.add("Signals that are longer than their recording were trimmed", where)
            if signal.offset > row / 2 or signal.end < duration - row / 2:
                decision = "Signals that are shorter than their recording hold their nearest value"
                notes.add(decision, where)
    for problems in misfits.values():
        if len(problems) == len(recordings):
            raise InputError(
                f"{problems[0]}. Their lengths agree in no recording. Check the `fps` of both, the "
                "unit of a time column, and that rows are frames; or trim the longer one."
            )
    return durations


def _leading(signals: Collection[Signal]) -> Signal:
    """The signal that a recording ends with: its pictures, or the slowest that lasts throughout."""
    for signal in signals:
        if signal.offset == 0 and (signal.kind == "camera" or signal.name == FEATURES):
            return signal
    quick = [signal for signal in signals if signal.fps >= _SLOWEST_GRID] or signals
    longest = max(signal.end for signal in quick)
    whole = [signal for signal in quick if signal.end >= longest - max(1, 0.02 * longest)]
    return min(whole, key=lambda signal: (signal.fps, -signal.end))


def on_segments(signal: Signal, segments: Floats) -> Floats:
    """(n, d) each channel's mean over the (n, 2) `segments`, leaving out missing values.

    Where a segment has no value, it lies on the line between the values before and after, or is
    the nearest value at either end. A channel with no value at all is 0.
    """
    times, values = signal.read(copy=False)
    middles = times + 0.5 / signal.fps + _TIE
    known, windows = ~np.isnan(values), np.searchsorted(middles, segments)
    if known.all() and np.diff(windows).all():
        return pool(np.ascontiguousarray(values), windows)
    values = np.where(known, values, np.float32(0))
    sums = np.array([values[first:last].sum(axis=0, dtype=np.float64) for first, last in windows])
    counts = np.array([known[first:last].sum(axis=0) for first, last in windows])
    means = sums / np.maximum(counts, 1)
    for channel in np.flatnonzero((counts == 0).any(axis=0) & known.any(axis=0)):
        empty, rows = counts[:, channel] == 0, known[:, channel]
        centres = segments[empty].mean(axis=1)
        means[empty, channel] = np.interp(centres, middles[rows], values[rows, channel])
    return np.asarray(means, dtype=np.float32)


def changes_of(signal: Signal) -> Signal:
    """How far each channel has moved since the row before. The first row takes the second's."""
    times, values = signal.read(copy=False)
    moved = np.abs(np.diff(values, axis=0)) if len(values) > 1 else np.zeros_like(values)
    rows = np.concatenate([moved[:1], moved])[: len(values)]
    return replace(signal, offset=0.0, reader=lambda: (times, rows))


def note_gaps(signal: Signal, video: str, notes: Notes) -> None:
    """Read a signal, and report what `on_segments` will have to fill in."""
    times, values = signal.read(copy=False)
    missing = np.isnan(values)
    empty = missing.all(axis=0)
    where = f"{signal.name} in {video}"
    if empty.any():
        names = "all" if empty.all() else listed(np.array(signal.channels)[empty])
        notes.add("Channels with no value at all were set to 0", f"{where} ({names})")
    filled = "Gaps in signals were filled from the values around them"
    if rows := int(missing[:, ~empty].any(axis=1).sum()):
        notes.add(filled, f"{where} (NaN or empty in {rows:,} of {len(values):,} rows)")
    pauses = np.diff(times) - 1 / signal.fps
    if seconds := pauses[pauses > max(3 / signal.fps, 0.25)].sum():
        notes.add(filled, f"{where} (no rows for {seconds:.1f} s)")
