"""MATLAB files of versions 5 to 7: numbers, text and cell arrays.

`scipy.io.loadmat` (1.17) allocates whatever a file claims, and one wrong byte can crash Python.
Checking a variable for it takes as much as reading the variable, so that is done here.
"""

import math
import struct
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from supfl_core.base.errors import LimitError
from supfl_core.base.limits import MAX_NESTING, check_bytes
from supfl_core.datasets.files import DEFLATE_RATIO, reporting_damage

# A file is a row of elements, each with a type code and a size. A variable is a matrix element,
# which holds further elements: its class, its shape, its name, and then its values or cells.
_COMPRESSED = 15
_VALUE_TYPES = {1: "i1", 2: "u1", 3: "i2", 4: "u2", 5: "i4", 6: "u4", 7: "f4", 9: "f8", 12: "i8"}
_VALUE_TYPES |= {13: "u8", 16: "u1", 17: "u2", 18: "u4"}
_CELL, _CHAR, _DOUBLE, _OBJECT = 1, 4, 6, 17
_NUMERIC_CLASSES = range(6, 16)
_CLASS_AND_COMPLEX_FLAG = 0x8FF
_HEAD_BYTES = 1024
_TOO_SHORT = "it is too short for the variable that it claims"


class MatFile:
    """A MATLAB file, of which only the variables' headers have been read.

    Attributes:
        numeric: The shape, and the bytes a value, of each variable that holds real numbers.
    """

    def __init__(self, path: Path) -> None:
        self._path = path
        self._variables: dict[str, tuple[int, memoryview, int]] = {}
        self.numeric: dict[str, tuple[tuple[int, ...], int]] = {}
        with path.open("rb") as file, reporting_damage(path):
            content = np.memmap(file, mode="r").data
            self._order = {b"IM": "<", b"MI": ">"}[bytes(content[126:128])]
            for code, stored in self._elements(content[128:], padded=False):
                head, size = self._unpacked(code, stored, _HEAD_BYTES)
                kind, shape, name = self._describe(self._elements(head))
                self._variables[name] = code, stored, size
                if name and kind in _NUMERIC_CLASSES:
                    if math.prod(shape) > size:
                        raise ValueError(_TOO_SHORT)
                    self.numeric[name] = shape, 8 if kind == _DOUBLE else 4

    def read(self, name: str, limit: int) -> Any:
        """An array, a string, or a list of cells. A variable that is absent has no cells."""
        if name not in self._variables:
            return []
        code, stored, size = self._variables[name]
        remedy = "Save what SupFL needs in a file of its own."
        check_bytes(size, limit, f"{name!r} in {self._path}", remedy)
        with reporting_damage(self._path):
            # Asking for a byte more runs a compressed variable to its end, and so to its checksum.
            matrix, _ = self._unpacked(code, stored, size + 1)
            if len(matrix) != size:
                raise ValueError(f"{name!r} does not have the size that it claims")
            return self._value(matrix, depth=0)

    def _elements(self, data: memoryview, padded: bool = True) -> Iterator[tuple[int, memoryview]]:
        """The type code and content of each element."""
        while len(data) >= 8:
            code, size = struct.unpack_from(f"{self._order}II", data)
            start = 8
            if code >> 16:  # Up to four bytes of content share their eight with the code and size.
                code, size, start = code & 0xFFFF, code >> 16, 4
            end = start + size
            if end > (len(data) if start == 8 else 8):
                raise ValueError(_TOO_SHORT)
            yield code, data[start:end]
            data = data[end + -end % 8 if padded else end :]

    def _unpacked(self, code: int, stored: memoryview, most: int) -> tuple[memoryview, int]:
        """At least the first `most` bytes of a variable, and its full size."""
        if code != _COMPRESSED:
            return stored, len(stored)
        content = zlib.decompressobj().decompress(stored[: 2 * most + _HEAD_BYTES], most + 8)
        _, size = struct.unpack_from(f"{self._order}II", content)
        if size > DEFLATE_RATIO * len(stored):
            raise ValueError(_TOO_SHORT)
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

    def _value(self, matrix: memoryview, depth: int) -> Any:
        """Only what is there takes memory, and it must have the shape that the header claims."""
        if depth > MAX_NESTING:
            raise LimitError(f"{self._path} is nested more than {MAX_NESTING} levels deep.")
        parts = self._elements(matrix)
        kind, shape, _ = self._describe(parts)
        if kind == _CELL:
            cells = [self._value(one, depth + 1) if one else np.empty((0, 0)) for _, one in parts]
            if len(cells) != math.prod(shape):
                raise ValueError(f"an array does not have the shape {shape} that it claims")
            return cells
        if kind not in (_CHAR, *_NUMERIC_CLASSES):
            raise ValueError("it holds something other than real numbers, text and cells")
        code, content = next(parts)
        if code not in _VALUE_TYPES:
            raise ValueError(f"it has an element of the unknown type {code}")
        values = np.frombuffer(content, self._order + _VALUE_TYPES[code])
        if kind != _CHAR:
            return values.reshape(shape, order="F").copy(order="F")
        codec = {1: "utf-8", 2: "utf-16-le", 4: "utf-32-le"}[values.itemsize]
        text = values.astype(f"<u{values.itemsize}").tobytes().decode(codec, "replace")
        # MATLAB may store no bytes for spaces, and counts some characters twice.
        letters = list(text.ljust(min(math.prod(shape), len(matrix))))
        return "".join(np.reshape(letters, shape, order="F").ravel())
