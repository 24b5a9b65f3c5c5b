"""MATLAB files of versions 5 to 7: numbers, text and cell arrays.

`scipy.io.loadmat` reads the values. It allocates whatever a file claims, and one wrong type code
crashes the process, so a variable is checked before SciPy sees it. `whosmat` cannot do the listing,
since it does not tell complex arrays from real ones.
"""

import io
import math
import struct
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from supfl_core.base.errors import LimitError
from supfl_core.base.limits import MAX_ARRAY_BYTES, MAX_NESTING, check_bytes
from supfl_core.datasets.arrays.stored import StoredArray, reporting_damage
from supfl_core.datasets.parsing.zips import DEFLATE_RATIO

# A file is a row of elements, each with a type code and a size. A variable is a matrix element,
# which holds further elements: its class, its shape, its name, and then its values or cells.
_MATRIX, _COMPRESSED = 14, 15
_VALUE_TYPES = {1, 2, 3, 4, 5, 6, 7, 9, 12, 13, 16, 17, 18}
_CELL, _CHAR, _DOUBLE, _OBJECT = 1, 4, 6, 17
_NUMERIC_CLASSES = range(6, 16)
_CLASS_AND_COMPLEX_FLAG = 0x8FF
_HEAD_BYTES = 1024


class MatFile:
    """A MATLAB file, of which only the variables' headers have been read.

    Attributes:
        arrays: The variables that hold real numbers.
    """

    def __init__(self, path: Path) -> None:
        self._path = path
        self._variables: dict[str, tuple[int, memoryview, int]] = {}
        self.arrays: list[StoredArray] = []
        with path.open("rb") as file, reporting_damage(path):
            content = np.memmap(file, mode="r").data
            self._header = bytes(content[:128])
            self._order = {b"IM": "<", b"MI": ">"}[self._header[126:]]
            for code, stored in self._elements(content[128:], padded=False):
                head, size = self._unpacked(code, stored, _HEAD_BYTES)
                kind, shape, name = self._describe(self._elements(head))
                self._variables[name] = code, stored, size
                if name and kind in _NUMERIC_CLASSES:
                    array = StoredArray(path, name, shape, 8 if kind == _DOUBLE else 4, _read)
                    array.check_size()
                    array.check_present(math.prod(shape), size)
                    self.arrays.append(array)

    def read(self, name: str, limit: int) -> Any:
        """An array, a string, or a list of cells. A variable that is absent has no cells."""
        from scipy.io import loadmat

        if name not in self._variables:
            return []
        code, stored, size = self._variables[name]
        remedy = "Save what SupFL needs in a file of its own."
        check_bytes(size, limit, f"{name!r} in {self._path}", remedy)
        with reporting_damage(self._path):
            matrix, _ = self._unpacked(code, stored, size)
            self._check(matrix, depth=0)
            tag = struct.pack(f"{self._order}II", _MATRIX, size)
            alone = io.BytesIO(self._header + tag + matrix)
            del matrix  # Or its memory would be taken a third time.
            codec = "utf-16-le" if self._order == "<" else "utf-16-be"
            return _plain(loadmat(alone, uint16_codec=codec)[name])

    def _elements(self, data: memoryview, padded: bool = True) -> Iterator[tuple[int, memoryview]]:
        """The type code and content of each element."""
        while len(data) >= 8:
            code, size = struct.unpack_from(f"{self._order}II", data)
            start = 8
            if code >> 16:  # Up to four bytes of content share their eight with the code and size.
                code, size, start = code & 0xFFFF, code >> 16, 4
            end = start + size
            if end > (len(data) if start == 8 else 8):
                raise ValueError("it is too short for the variable that it claims")
            yield code, data[start:end]
            data = data[end + -end % 8 if padded else end :]

    def _unpacked(self, code: int, stored: memoryview, most: int) -> tuple[memoryview, int]:
        """At least the first `most` bytes of a variable, and its full size."""
        if code != _COMPRESSED:
            return stored, len(stored)
        content = zlib.decompressobj().decompress(stored[: 2 * most + _HEAD_BYTES], most + 8)
        _, size = struct.unpack_from(f"{self._order}II", content)
        if size > DEFLATE_RATIO * len(stored):
            raise ValueError("it is too short for the variable that it claims")
        return memoryview(content)[8:], size

    def _describe(
        self, parts: Iterator[tuple[int, memoryview]]
    ) -> tuple[int, tuple[int, ...], str]:
        """The class, shape and name of a matrix. A complex one fits none of the classes above."""
        (_, flags), (_, sizes), (_, name) = next(parts), next(parts), next(parts)
        kind = struct.unpack(f"{self._order}II", flags)[0] & _CLASS_AND_COMPLEX_FLAG
        if kind == _OBJECT:  # Strings, tables and dates have another header.
            return kind, (), ""
        return kind, tuple(np.frombuffer(sizes, f"{self._order}u4").tolist()), str(name, "latin-1")

    def _check(self, matrix: memoryview, depth: int) -> None:
        """Refuse all but numbers, text and cells, each with the elements that its header claims."""
        if depth > MAX_NESTING:
            raise LimitError(f"{self._path} is nested more than {MAX_NESTING} levels deep.")
        parts = self._elements(matrix)
        kind, shape, _ = self._describe(parts)
        if not shape or kind not in (_CELL, _CHAR, *_NUMERIC_CLASSES):
            raise ValueError("it holds something other than real numbers, text and cells")
        missing = math.prod(shape) if kind == _CELL else 1
        for code, content in parts:
            missing -= 1
            if code not in ({_MATRIX} if kind == _CELL else _VALUE_TYPES):
                raise ValueError(f"it has an element of the unknown type {code}")
            if kind == _CELL and content:
                self._check(content, depth + 1)
        if missing or math.prod(shape) > len(matrix) or (depth and len(matrix) % 8):
            raise ValueError(f"an array does not have the shape {shape} that it claims")


def _plain(value: NDArray[Any]) -> Any:
    if value.dtype.kind == "O":
        return [_plain(cell) for cell in value.ravel(order="F")]
    return "".join(value.ravel()) if value.dtype.kind == "U" else value


def _read(path: Path, key: str) -> NDArray[Any]:
    file = MatFile(path)
    room = sum(8 * math.prod(array.shape) for array in file.arrays if array.key == key)
    return np.asarray(file.read(key, min(room + _HEAD_BYTES, MAX_ARRAY_BYTES)))
