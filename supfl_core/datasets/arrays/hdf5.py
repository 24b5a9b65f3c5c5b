"""HDF5 files, MATLAB 7.3 among them. Nothing that points to another file is followed."""

import math
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from supfl_core.base.errors import FormatError, LimitError
from supfl_core.base.limits import MAX_ARCHIVE_ENTRIES, MAX_NESTING
from supfl_core.datasets.arrays.stored import StoredArray, damaged, reporting_damage

_LARGEST_SPARE_CHUNK = 2**26


def list_hdf5(path: Path, from_matlab: bool = False) -> list[StoredArray]:
    """MATLAB writes its arrays transposed, which `from_matlab` undoes."""
    import h5py

    arrays = []
    with reporting_damage(path), h5py.File(path, "r", locking=False) as file:
        for key, dataset in _datasets(file, path):
            is_text = from_matlab and dataset.attrs.get("MATLAB_class") == b"char"
            if dataset.dtype.kind in "fiub" and dataset.shape is not None and not is_text:
                shape = dataset.shape[::-1] if from_matlab else dataset.shape
                reader = partial(_read, from_matlab)
                arrays.append(StoredArray(path, key, shape, dataset.dtype.itemsize, reader))
                arrays[-1].check_size()
                _check_written(dataset, path)
    return arrays


def _datasets(file: Any, path: Path) -> Iterator[tuple[str, Any]]:
    import h5py

    queue, seen, count = [("", file)], {file.id}, 0
    for prefix, group in queue:
        for name in group:
            count += 1
            if count > MAX_ARCHIVE_ENTRIES or prefix.count("/") > MAX_NESTING:
                raise LimitError(
                    f"{path} has more than {MAX_ARCHIVE_ENTRIES:,} entries or {MAX_NESTING} "
                    "levels, which are the limits. Save the features in a file of their own."
                )
            link = group.get(name, getlink=True)
            if isinstance(link, h5py.ExternalLink):
                raise _points_elsewhere(path, name)
            if not isinstance(link, h5py.HardLink) or name == "#refs#":
                continue
            member = group[name]
            if isinstance(member, h5py.Dataset):
                _check_inside(member, path)
                yield prefix + name, member
            elif isinstance(member, h5py.Group) and member.id not in seen:
                seen.add(member.id)
                queue.append((f"{prefix}{name}/", member))


def _check_inside(dataset: Any, path: Path) -> None:
    if dataset.is_virtual or dataset.external:
        raise _points_elsewhere(path, dataset.name)


def _check_written(dataset: Any, path: Path) -> None:
    """HDF5 fills in whatever was never written, so a tiny file can stand for a huge array."""
    if dataset.chunks is None:
        complete = dataset.id.get_storage_size() >= dataset.nbytes
        complete = complete and dataset.nbytes <= path.stat().st_size
    else:
        pairs = zip(dataset.shape, dataset.chunks, strict=True)
        complete = dataset.id.get_num_chunks() >= math.prod(-(-n // chunk) for n, chunk in pairs)
        chunk_bytes = math.prod(dataset.chunks) * dataset.dtype.itemsize
        if chunk_bytes > max(2 * dataset.nbytes, _LARGEST_SPARE_CHUNK):
            raise damaged(path, f"the chunks of {dataset.name} are far larger than the array")
    if not complete:
        raise damaged(path, f"{dataset.name} claims shape {dataset.shape} but was not written")


def _points_elsewhere(path: Path, name: str) -> FormatError:
    return FormatError(
        f"{path}: {name!r} points to another file, and such links are never followed. "
        "Store the array in this file."
    )


def _read(transposed: bool, path: Path, key: str) -> NDArray[Any]:
    import h5py

    with reporting_damage(path), h5py.File(path, "r", locking=False) as file:
        member = file
        for name in key.split("/"):
            if not isinstance(member.get(name, getlink=True), h5py.HardLink):
                raise damaged(path, f"its array {key!r} is gone")
            member = member[name]
        _check_inside(member, path)
        values = np.asarray(member[()])
    return values.T if transposed else values
