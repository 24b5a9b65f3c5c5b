"""NumPy's .npy and .npz files. Pickled objects are never loaded."""

import math
import tokenize
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from supfl_core.base.errors import FormatError
from supfl_core.datasets.arrays.stored import StoredArray, damaged
from supfl_core.datasets.parsing.zips import check_honest_sizes, open_zip

_LONGEST_HEADER = 10_000


def list_npy(path: Path) -> list[StoredArray]:
    with path.open("rb") as file:
        array = _listed(file, path, "", path.stat().st_size)
    if array is None:
        raise FormatError(
            f"{path} does not hold real numbers. Pickled objects are never loaded, since they "
            "can run code; save the features with numpy.save(path, array.astype('float32'))."
        )
    return [array]


def list_npz(path: Path) -> list[StoredArray]:
    arrays = []
    with open_zip(path) as archive:
        for entry in archive.infolist():
            if entry.filename.endswith(".npy"):
                with archive.open(entry) as file:
                    arrays.append(_listed(file, path, entry.filename[:-4], entry.file_size))
        check_honest_sizes(archive, path)
    return [array for array in arrays if array is not None]


def _listed(file: IO[bytes], path: Path, key: str, size: int) -> StoredArray | None:
    try:
        major, _ = npy.read_magic(file)
        length = int.from_bytes(file.read(2 if major == 1 else 4), "little")
        if length > _LONGEST_HEADER:
            raise ValueError("its header is too long")
        file.seek(npy.MAGIC_LEN)
        read_header = npy.read_array_header_1_0 if major == 1 else npy.read_array_header_2_0
        shape, _, dtype = read_header(file)
    except (ValueError, TypeError, SyntaxError, RecursionError, tokenize.TokenError) as error:
        raise damaged(path, error) from error
    if dtype.kind not in "fiub":
        return None
    array = StoredArray(path, key, shape, dtype.itemsize, _read_npz if key else _read_npy)
    array.check_size()
    if min(shape, default=0) < 0 or math.prod(shape) * dtype.itemsize > size - file.tell():
        raise damaged(path, f"it is too short for the {shape} array that it claims")
    return array


def _read_npy(path: Path, key: str) -> NDArray[Any]:
    with path.open("rb") as file:
        return _read(file, path)


def _read_npz(path: Path, key: str) -> NDArray[Any]:
    with open_zip(path) as archive:
        if f"{key}.npy" not in archive.namelist():
            raise damaged(path, f"its array {key!r} is gone")
        with archive.open(f"{key}.npy") as file:
            return _read(file, path)


def _read(file: IO[bytes], path: Path) -> NDArray[Any]:
    try:
        return np.asarray(npy.read_array(file, allow_pickle=False))
    except ValueError as error:
        raise damaged(path, error) from error
