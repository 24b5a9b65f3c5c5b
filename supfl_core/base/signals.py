"""One signal of a recording, at its own rate, and its mean over each segment."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache, partial
from pathlib import Path
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from supfl_core.base.arrays import Floats
from supfl_core.base.errors import InputError
from supfl_core.base.notes import Notes, listed
from supfl_core.base.segments import check_fps
from supfl_core.base.stretches import stretch_path

Rows: TypeAlias = tuple[Floats | None, ArrayLike]
"""Each row's seconds since the first, or None at a steady rate, and the (rows, d) values."""

_MOST_CURVES = 64
_TIE = 1e-6  # Seconds. Settles on which side of a segment's edge a row on the edge falls.


@dataclass(frozen=True, eq=False)
class Signal:
    """A camera, a sensor or an array of features, as it was recorded. Nothing is read to make one.

    Attributes:
        name: The same in every recording of the task.
        fps: Its rows or pictures a second. With a time column, the usual rate.
        duration: The seconds from its first row to the end of its last.
        offset: When its first row comes, in seconds of the recording.
        channels: The name of each column, or its number as text. A camera has none.
        file: Where it is stored, unless it came from memory.
        stretch: The start and end in `file`, in seconds, if recordings share a camera's file.
        shares_file: Whether `file` holds more than this recording's signal.
        reader: Gives the rows, for `read`. It must be picklable. A camera has none.
    """

    name: str
    fps: float
    duration: float
    offset: float = 0.0
    channels: tuple[str, ...] = ()
    file: Path | None = None
    stretch: tuple[float, float] | None = None
    shares_file: bool = False
    reader: Callable[[], Rows] | None = field(default=None, repr=False)

    @property
    def kind(self) -> Literal["camera", "sensor", "features"]:
        """What it is. An array of over 64 unnamed channels is "features", too many to draw."""
        if self.reader is None:
            return "camera"
        wide = len(self.channels) > _MOST_CURVES and self.channels == numbers(len(self.channels))
        return "features" if wide else "sensor"

    @property
    def end(self) -> float:
        """When its last row ends, in seconds of the recording."""
        return self.offset + self.duration

    @property
    def path(self) -> Path | None:
        """`file` with its `stretch`, as `thumbnails`, `playable` and the like take it."""
        return stretch_path(self.file, *self.stretch) if self.file and self.stretch else self.file

    def read(self) -> tuple[Floats, Floats]:
        """Read the channels against time.

        Returns:
            (rows,) ascending seconds of the recording, and (rows, d) float32 values in their own
            units, with NaN where one is missing.

        Raises:
            InputError: The signal is a camera, or its file can no longer be read.
        """
        if self.reader is None:
            raise InputError(f"Signal {self.name!r} is a camera, which has pictures and no rows.")
        times, stored = self.reader()
        with np.errstate(over="ignore"):
            values = np.asarray(stored, dtype=np.float32)
        times = np.arange(len(values)) / self.fps if times is None else times
        return times + self.offset, np.where(np.isfinite(values), values, np.float32("nan"))


@lru_cache(maxsize=64)
def numbers(size: int) -> tuple[str, ...]:
    """The names of channels that have none."""
    return tuple(map(str, range(size)))


def signal_of_array(name: str, values: ArrayLike, fps: float, video: str) -> Signal:
    """A signal of (rows, d) or (rows,) values in memory. A DataFrame's columns name channels."""
    what = f"Signal {name!r} of video {video!r}"
    try:
        if np.iscomplexobj(values):
            raise TypeError("complex numbers have no order")
        with np.errstate(over="ignore"):
            table = np.array(values, dtype=np.float32)
    except (TypeError, ValueError) as error:
        raise InputError(f"{what} is not a table of real numbers: {error}.") from error
    if table.ndim not in (1, 2) or not table.size:
        raise InputError(f"{what} must have shape (rows, channels), not {table.shape}.")
    table = table.reshape(len(table), -1)
    channels = tuple(map(str, getattr(values, "columns", ()))) or numbers(table.shape[1])
    rate = check_fps(fps)
    return Signal(name, rate, len(table) / rate, channels=channels, reader=partial(_steady, table))


def _steady(table: Floats) -> Rows:
    return None, table


def on_segments(signal: Signal, segments: Floats) -> Floats:
    """(n, d) each channel's mean over the (n, 2) `segments`, leaving out missing values.

    Where a segment has no value, it lies on the line between the values before and after, or is
    the nearest value at either end. A channel with no value at all is 0.
    """
    times, values = signal.read()
    middles = times + 0.5 / signal.fps + _TIE
    known = ~np.isnan(values)
    values[~known] = 0
    windows = np.searchsorted(middles, segments)
    sums = np.array([values[first:last].sum(axis=0, dtype=np.float64) for first, last in windows])
    counts = np.array([known[first:last].sum(axis=0) for first, last in windows])
    means = sums / np.maximum(counts, 1)
    for channel in np.flatnonzero((counts == 0).any(axis=0) & known.any(axis=0)):
        empty, rows = counts[:, channel] == 0, known[:, channel]
        centres = segments[empty].mean(axis=1)
        means[empty, channel] = np.interp(centres, middles[rows], values[rows, channel])
    return np.asarray(means, dtype=np.float32)


def note_gaps(signal: Signal, video: str, notes: Notes) -> None:
    """Read a signal, and report what `on_segments` will have to fill in."""
    times, values = signal.read()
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
