"""MATLAB files of versions 5 to 7: numbers, text and cell arrays.

SciPy's reader allocates whatever a header claims and can crash on a damaged file. This one checks
each claim against the bytes that are there.
"""

import math
import struct
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from supfl_core.base.errors import LimitError, SupFLError
from supfl_core.base.limits import MAX_ARRAY_BYTES, MAX_NESTING, check_bytes
from supfl_core.datasets.arrays.stored import StoredArray, damaged
from supfl_core.datasets.parsing.zips import DEFLATE_RATIO

_NUMBERS = {1: "i1", 2: "u1", 3: "i2", 4: "u2", 5: "i4", 6: "u4", 7: "f4", 9: "f8"}
_NUMBERS |= {12: "i8", 13: "u8", 17: "u2", 18: "u4"}
_COMPRESSED, _UTF8 = 15, 16
_CELL, _CHAR, _DOUBLE, _OPAQUE = 1, 4, 6, 17
_NUMERIC_CLASSES = range(6, 16)
_COMPLEX_FLAG = 0x800
_HEAD_BYTES = 1024


@dataclass(frozen=True)
class _Matrix:
    kind: int
    shape: tuple[int, ...]
    name: str
    body: memoryview


@dataclass(frozen=True)
class _Variable:
    head: _Matrix
    offset: int
    size: int


class MatFile:
    """The variables of an open file, by name."""

    def __init__(self, file: IO[bytes], path: Path) -> None:
        self._file, self._path = file, path
        self._order = {b"IM": "<", b"MI": ">"}[file.read(128)[126:]]
        self.variables: dict[str, _Variable] = {}
        offset, end = 128, path.stat().st_size
        while offset + 8 <= end:
            content, size, following = self._unpacked(offset, _HEAD_BYTES)
            if following > end or size > DEFLATE_RATIO * (following - offset):
                raise ValueError("it is too short for the variable that it claims")
            head = self._matrix(content)
            self.variables[head.name] = _Variable(head, offset, size)
            offset = following

    def read(self, name: str, limit: int) -> Any:
        """An array, a string, or for a cell array a list. Other kinds of value give None."""
        variable = self.variables[name]
        remedy = "Save what SupFL needs in a file of its own."
        check_bytes(variable.size, limit, f"{name!r} in {self._path}", remedy)
        return self._value(self._unpacked(variable.offset, variable.size)[0], depth=0)

    def _unpacked(self, offset: int, most: int) -> tuple[memoryview, int, int]:
        """Up to `most` bytes of a variable, its full size, and where the next one starts."""
        self._file.seek(offset)
        kind, stored = struct.unpack(f"{self._order}II", self._file.read(8))
        following = offset + 8 + stored
        if kind != _COMPRESSED:
            return memoryview(self._file.read(min(most, stored))), stored, following
        packed = self._file.read(min(2 * most + _HEAD_BYTES, stored))
        content = memoryview(zlib.decompressobj().decompress(packed, most + 8))
        return content[8:], struct.unpack_from(f"{self._order}II", content)[1], following

    def _element(self, data: memoryview) -> tuple[int, memoryview, memoryview]:
        """The type and content of the first element, and what follows it."""
        kind, size = struct.unpack_from(f"{self._order}II", data)
        if kind >> 16:  # Up to four bytes share their eight with the tag.
            return kind & 0xFFFF, data[4 : 4 + (kind >> 16)], data[8:]
        if size > len(data) - 8:
            raise ValueError("an element is longer than what holds it")
        return kind, data[8 : 8 + size], data[8 + size + -size % 8 :]

    def _matrix(self, data: memoryview) -> _Matrix:
        _, flags, data = self._element(data)
        bits = struct.unpack_from(f"{self._order}I", flags)[0]
        if bits & 0xFF == _OPAQUE:
            return _Matrix(_OPAQUE, (), "", data)
        _, sizes, data = self._element(data)
        _, name, data = self._element(data)
        shape = tuple(np.frombuffer(sizes, f"{self._order}u4").tolist())
        kind = _OPAQUE if bits & _COMPLEX_FLAG else bits & 0xFF
        return _Matrix(kind, shape, bytes(name).decode("latin-1"), data)

    def _value(self, data: memoryview, depth: int) -> Any:
        if depth > MAX_NESTING:
            raise LimitError(f"{self._path} is nested more than {MAX_NESTING} levels deep.")
        if not data:
            return np.empty((0, 0))
        matrix = self._matrix(data)
        if matrix.kind == _CELL:
            cells, rest = [], matrix.body
            for _ in range(math.prod(matrix.shape)):
                _, content, rest = self._element(rest)
                cells.append(self._value(content, depth + 1))
            return cells
        if matrix.kind != _CHAR and matrix.kind not in _NUMERIC_CLASSES:
            return None
        kind, content, _ = self._element(matrix.body)
        if kind == _UTF8:
            return bytes(content).decode()
        values = np.frombuffer(content, self._order + _NUMBERS[kind])
        if matrix.kind == _CHAR:
            return values.astype("<u2").tobytes().decode("utf-16-le")
        return values.reshape(matrix.shape, order="F")


@contextmanager
def open_mat(path: Path) -> Iterator[MatFile]:
    try:
        with path.open("rb") as file:
            yield MatFile(file, path)
    except SupFLError:
        raise
    except (ValueError, KeyError, struct.error, zlib.error) as error:
        raise damaged(path, error) from error


def list_mat(path: Path) -> list[StoredArray]:
    arrays = []
    with open_mat(path) as file:
        for name, variable in file.variables.items():
            head = variable.head
            if name and head.kind in _NUMERIC_CLASSES:
                item_bytes = 8 if head.kind == _DOUBLE else 4
                arrays.append(StoredArray(path, name, head.shape, item_bytes, _read))
                arrays[-1].check_size()
                if math.prod(head.shape) > variable.size:
                    raise ValueError(f"{name!r} is too short for its shape, {head.shape}")
    return arrays


def _read(path: Path, key: str) -> NDArray[Any]:
    with open_mat(path) as file:
        room = 8 * math.prod(file.variables[key].head.shape) + _HEAD_BYTES
        return np.asarray(file.read(key, min(room, MAX_ARRAY_BYTES)))
