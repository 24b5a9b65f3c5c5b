"""NumPy's .npy and .npz files. Pickled objects are never loaded."""

import io
import math
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from supfl_core.base.errors import FormatError
from supfl_core.datasets.arrays.stored import StoredArray, reporting_damage
from supfl_core.datasets.parsing.zips import check_honest_sizes, open_zip

_HEADER_BYTES = 10_012  # NumPy accepts no longer header, but would read it before it refuses.


def list_npy(path: Path) -> list[StoredArray]:
    """The one array of a .npy file."""
    with path.open("rb") as file:
        array = _listed(file, path, "", path.stat().st_size)
    if array is None:
        raise FormatError(
            f"{path} does not hold real numbers. Pickled objects are never loaded, since they "
            "can run code; save the features with numpy.save(path, array.astype('float32'))."
        )
    return [array]


def list_npz(path: Path) -> list[StoredArray]:
    """The arrays of real numbers in a .npz file."""
    arrays = []
    with open_zip(path) as archive:
        for entry in archive.infolist():
            if entry.filename.endswith(".npy"):
                with archive.open(entry) as file:
                    arrays.append(_listed(file, path, entry.filename[:-4], entry.file_size))
        check_honest_sizes(archive, path)
    return [array for array in arrays if array is not None]


def _listed(file: IO[bytes], path: Path, key: str, size: int) -> StoredArray | None:
    """`np.load` cannot map the members of a .npz, so both kinds are listed by their header."""
    with reporting_damage(path):
        header = io.BytesIO(file.read(_HEADER_BYTES))
        major, _ = npy.read_magic(header)
        read_header = npy.read_array_header_1_0 if major == 1 else npy.read_array_header_2_0
        shape, _, dtype = read_header(header)
    if dtype.kind not in "fiub":
        return None
    array = StoredArray(path, key, shape, dtype.itemsize, _read)
    array.check_size()
    array.check_present(math.prod(shape) * dtype.itemsize, size - header.tell())
    return array


def _read(path: Path, key: str) -> NDArray[Any]:
    with path.open("rb") as file, reporting_damage(path):
        content = np.load(file, allow_pickle=False)
        return np.asarray(content[f"{key}.npy"] if key else content)
