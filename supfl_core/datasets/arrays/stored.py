"""An array in a file, known by its header alone."""

import math
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from supfl_core.base.arrays import as_features
from supfl_core.base.errors import FormatError, LimitError
from supfl_core.base.limits import MAX_ARRAY_BYTES, check_bytes
from supfl_core.base.signals import Signal, TimedRows, numbers
from supfl_core.datasets.parsing.text import refusing

_REMEDY = "Store fewer frames a second, or fewer dimensions."


@dataclass(frozen=True)
class StoredArray:
    """Where an array of real numbers is. `key` is its name in a file that can hold several."""

    path: Path
    key: str
    shape: tuple[int, ...]
    item_bytes: int
    reader: Callable[[Path, str], NDArray[Any]]

    @property
    def nbytes(self) -> int:
        """The memory that reading takes: features become float32 at least."""
        return math.prod(self.shape) * max(self.item_bytes, 4)

    @property
    def table_shape(self) -> tuple[int, ...]:
        """The shape without the axes of length 1 that networks leave, as in (frames, d, 1, 1)."""
        longer = tuple(size for size in self.shape if size != 1)
        return longer if len(longer) == 2 else self.shape

    def checked(self, present: float = math.inf, item_bytes: int = 0) -> "StoredArray":
        """Refuse an array that is past the limit, or takes more bytes than are `present`."""
        check_bytes(self.nbytes, MAX_ARRAY_BYTES, f"The {self.shape} array in {self.path}", _REMEDY)
        if math.prod(self.shape) * item_bytes > present or min(self.shape, default=0) < 0:
            raise damaged(self.path, f"it is too short for the {self.shape} array that it claims")
        return self

    def read(self) -> NDArray[Any]:
        """The values, in `table_shape`."""
        self.checked()
        try:
            values = self.reader(self.path, self.key)
        except OSError as error:
            raise FormatError(f"Could not read {self.path}: {error.strerror or error}.") from error
        except MemoryError as error:
            raise LimitError(f"{self.path} does not fit in memory. {_REMEDY}") from error
        if values.shape != self.shape:
            raise FormatError(f"{self.path} changed after it was listed. Open the task again.")
        return np.asarray(values).reshape(self.table_shape)

    def signal(self, name: str, frame_axis: int, fps: float, gaps: bool = True) -> Signal:
        """The array as a signal. Without `gaps`, reading refuses NaN: a network leaves none."""
        shape, reader = (*self.table_shape, 1), partial(self._rows, frame_axis, gaps)
        channels = numbers(shape[1 - frame_axis])
        return Signal(name, fps, shape[frame_axis] / fps, 0.0, channels, self.path, reader=reader)

    def _rows(self, frame_axis: int, gaps: bool) -> TimedRows:
        values = self.read().T if frame_axis else self.read()
        values = values.reshape(len(values), -1)
        return None, values if gaps else as_features(values, f"The features in {self.path}")


def damaged(path: Path, cause: object) -> FormatError:
    """The error for a file that is not as its format requires."""
    return FormatError(f"{path} is damaged ({cause}). Copy or save it again.")


def reporting_damage(path: Path) -> AbstractContextManager[None]:
    """Name the file in whatever NumPy, SciPy, h5py or Arrow raises."""
    return refusing(f"{path} is damaged", "Copy or save it again.")
