"""One signal of a recording, at its own rate: a camera, a sensor or an array of features."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from supfl_core.base.arrays import Floats
from supfl_core.base.errors import InputError

TimedRows: TypeAlias = tuple[Floats | None, ArrayLike]
"""Each row's seconds since the first, or None at a steady rate, and the (rows, d) values."""

FEATURES, VIDEO = "features", "video"
"""The names of the signals in a task's features/ and videos/."""
MOTION = "motion"
"""The name of the first camera's motion."""

_MOST_CURVES = 64


@dataclass(frozen=True)
class Stretch:
    """A part of a video file, which `supfl_core.video` treats as a video whose clock starts at 0.

    It is no path: a program that opened its file would get all the other parts too.

    Attributes:
        file: The video file.
        start: In seconds of the file.
        end: In seconds of the file.
    """

    file: Path
    start: float
    end: float


Footage: TypeAlias = str | Path | Stretch
"""A video file on this computer, or a stretch of one."""


def file_of(footage: Footage) -> Path:
    """The file on disk."""
    return footage.file if isinstance(footage, Stretch) else Path(footage)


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
        motion_of: The name of the camera, if this signal is the motion in its pictures.
    """

    name: str
    fps: float
    duration: float
    offset: float = 0.0
    channels: tuple[str, ...] = ()
    file: Path | None = None
    stretch: tuple[float, float] | None = None
    shares_file: bool = False
    reader: Callable[[], TimedRows] | None = field(default=None, repr=False)
    motion_of: str | None = None

    @property
    def kind(self) -> Literal["camera", "motion", "sensor", "features"]:
        """What it is. An array of over 64 unnamed channels is "features", too many to draw."""
        if self.reader is None:
            return "motion" if self.motion_of else "camera"
        wide = len(self.channels) > _MOST_CURVES and self.channels == numbers(len(self.channels))
        return "features" if wide else "sensor"

    @property
    def end(self) -> float:
        """When its last row ends, in seconds of the recording."""
        return self.offset + self.duration

    @property
    def n_rows(self) -> int:
        """The rows or pictures that it has at its usual rate."""
        return round(self.duration * self.fps)

    @property
    def path(self) -> Path | Stretch | None:
        """`file` with its `stretch`, as `thumbnails`, `playable` and the like take it."""
        if self.file and self.stretch:
            return Stretch(self.file, *(round(time, 6) for time in self.stretch))
        return self.file

    def read(self, copy: bool = True) -> tuple[Floats, Floats]:
        """Read the channels against time.

        Args:
            copy: With False the values may be the signal's own, and must not be changed.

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
        finite = np.isfinite(values)
        if copy or not finite.all():
            values = np.where(finite, values, np.float32("nan"))
        return times + self.offset, values


def held(times: Floats | None, values: Floats) -> TimedRows:
    """The `reader` of rows in memory, once `functools.partial` has given it them."""
    return times, values


@lru_cache(maxsize=64)
def numbers(size: int) -> tuple[str, ...]:
    """The names of channels that have none."""
    return tuple(map(str, range(size)))
