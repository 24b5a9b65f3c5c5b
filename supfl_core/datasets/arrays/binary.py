"""Arrays in files of NumPy, PyTorch, HDF5 (MATLAB 7.3 among them) and Parquet.

No pickled object is loaded, no code in a file is run, and nothing that points to another file is
followed. A Parquet table has a row per frame, and a column for each feature or one of lists.
"""

import io
import math
import pickle
import warnings
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from itertools import islice
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from supfl_core.base.errors import FormatError, LimitError
from supfl_core.base.limits import (
    MAX_ANNOTATION_BYTES,
    MAX_ARCHIVE_ENTRIES,
    MAX_ARRAY_BYTES,
    MAX_NESTING,
    check_bytes,
)
from supfl_core.base.notes import Notes
from supfl_core.datasets.arrays.stored import StoredArray, damaged, reporting_damage
from supfl_core.datasets.parsing.titles import is_no_feature
from supfl_core.datasets.parsing.zips import check_honest_sizes, open_zip

_HEADER_BYTES = 10_012  # NumPy accepts no longer header, but would read it before it refuses.
_LARGEST_SPARE_CHUNK = 2**26


def list_npy(path: Path) -> list[StoredArray]:
    """The one array of a .npy file."""
    with path.open("rb") as file:
        array = _listed_npy(file, path, "", path.stat().st_size)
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
                    arrays.append(_listed_npy(file, path, entry.filename[:-4], entry.file_size))
        check_honest_sizes(archive, path)
    return [array for array in arrays if array is not None]


def _listed_npy(file: IO[bytes], path: Path, key: str, size: int) -> StoredArray | None:
    """`np.load` cannot map the members of a .npz, so both kinds are listed by their header."""
    with reporting_damage(path):
        header = io.BytesIO(file.read(_HEADER_BYTES))
        major, _ = npy.read_magic(header)
        read_header = npy.read_array_header_1_0 if major == 1 else npy.read_array_header_2_0
        shape, _, dtype = read_header(header)
    if dtype.kind not in "fiub":
        return None
    array = StoredArray(path, key, shape, dtype.itemsize, _read_numpy)
    return array.checked(size - header.tell(), dtype.itemsize)


def _read_numpy(path: Path, key: str) -> NDArray[Any]:
    with path.open("rb") as file, reporting_damage(path):
        content = np.load(file, allow_pickle=False)
        return np.asarray(content[f"{key}.npy"] if key else content)


def list_tensors(path: Path) -> list[StoredArray]:
    """The file is mapped into memory, so its values are not read."""
    with open_zip(path) as archive:
        check_honest_sizes(archive, path)
        for entry in archive.infolist():
            if entry.filename.endswith(".pkl"):
                what, remedy = f"The index of {path}", "Save one tensor of (frames, dimensions)."
                check_bytes(entry.file_size, MAX_ANNOTATION_BYTES, what, remedy)
            if entry.compress_size != entry.file_size:
                raise damaged(path, "it was compressed, which PyTorch never does")
    return [
        StoredArray(path, key, tuple(tensor.shape), tensor.element_size(), _read_tensor)
        for key, tensor in _tensors(path).items()
    ]


def _tensors(path: Path) -> dict[str, Any]:
    import torch

    with reporting_damage(path), warnings.catch_warnings(action="ignore"):
        try:
            content = torch.load(path, map_location="cpu", weights_only=True, mmap=True)
        except pickle.UnpicklingError as error:
            raise FormatError(
                f"{path} holds more than tensors. Pickled objects are never loaded, since they can "
                "run code; save the features with torch.save(torch.as_tensor(features), path)."
            ) from error
    members = content.items() if isinstance(content, dict) else [("", content)]
    return {
        str(key): value
        for key, value in members
        if isinstance(value, torch.Tensor) and not value.is_complex()
    }


def _read_tensor(path: Path, key: str) -> NDArray[Any]:
    with reporting_damage(path):
        tensor = _tensors(path)[key].detach()
        # NumPy lacks some of the short types, such as bfloat16.
        values: NDArray[Any] = (tensor.float() if tensor.element_size() < 4 else tensor).numpy()
        return values.copy()


def list_hdf5(path: Path, from_matlab: bool = False) -> list[StoredArray]:
    """MATLAB writes its arrays transposed, which `from_matlab` undoes."""
    if is_pose_hdf5(path):
        raise FormatError(
            f"{path} is a table of pandas, DeepLabCut or SLEAP. Put it beside its video, or into "
            "signals/pose/."
        )
    arrays, reader = [], partial(_read_hdf5, from_matlab)
    with hdf5_datasets(path) as datasets:
        for key, dataset in datasets.items():
            is_text = from_matlab and dataset.attrs.get("MATLAB_class") == b"char"
            if dataset.dtype.kind in "fiub" and dataset.shape is not None and not is_text:
                shape = check_written(dataset, path).shape[:: -1 if from_matlab else 1]
                arrays.append(StoredArray(path, key, shape, dataset.dtype.itemsize, reader))
    return arrays


def is_pose_hdf5(path: Path) -> bool:
    """Whether a file is SLEAP's analysis, or a table of pandas as DeepLabCut saves it."""
    if path.suffix.lower() in (".h5", ".hdf5"):
        with suppress(FormatError), _open_hdf5(path) as file:  # Reading reports it.
            first = (_member(file, name, path) for name in islice(file, 5))
            is_pandas = any("table_type" in one.attrs for one in first if one is not None)
            return is_pandas or {"tracks", "node_names"} <= {*islice(file, 50)}
    return False


@contextmanager
def hdf5_datasets(path: Path) -> Iterator[dict[str, Any]]:
    """The file's data sets by their paths in it. Pass one to `check_written` before reading it."""
    import h5py

    with _open_hdf5(path) as file:
        datasets, queue, seen, count = {}, [("", file)], {file.id}, 0
        for prefix, group in queue:
            count += len(group)
            if count > MAX_ARCHIVE_ENTRIES or prefix.count("/") > MAX_NESTING:
                raise LimitError(
                    f"{path} has more than {MAX_ARCHIVE_ENTRIES:,} entries or {MAX_NESTING} "
                    "levels, which are the limits. Save the features in a file of their own."
                )
            for name in group:
                if isinstance(member := _member(group, name, path), h5py.Dataset):
                    datasets[prefix + name] = member
                elif isinstance(member, h5py.Group) and member.id not in seen and name != "#refs#":
                    seen.add(member.id)
                    queue.append((f"{prefix}{name}/", member))
        yield datasets


@contextmanager
def _open_hdf5(path: Path) -> Iterator[Any]:
    import h5py

    with reporting_damage(path), h5py.File(path, "r", locking=False) as file:
        yield file


def _member(group: Any, name: str, path: Path) -> Any:
    """A data set or group, or None for a soft link."""
    import h5py

    link = group.get(name, getlink=True)
    member: Any = group[name] if isinstance(link, h5py.HardLink) else None
    is_elsewhere = isinstance(member, h5py.Dataset) and (member.is_virtual or member.external)
    if is_elsewhere or isinstance(link, h5py.ExternalLink):
        raise FormatError(
            f"{path}: {name!r} points to another file, and such links are never followed. "
            "Store the array in this file."
        )
    return member


def check_written(dataset: Any, path: Path) -> Any:
    """HDF5 fills in whatever was never written, so a tiny file can stand for a huge array."""
    size = max(dataset.nbytes, 4 * dataset.size)
    check_bytes(size, MAX_ARRAY_BYTES, f"The {dataset.shape} array in {path}", "Store less in it.")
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
    return dataset


def _read_hdf5(transposed: bool, path: Path, key: str) -> NDArray[Any]:
    with _open_hdf5(path) as member:
        for name in key.split("/"):
            if (member := _member(member, name, path)) is None:
                raise damaged(path, f"its array {key!r} is gone")
        values = np.asarray(member[()])
    return values.T if transposed else values


def list_parquet(path: Path, notes: Notes) -> list[StoredArray]:
    """An array for each column of lists. With none, the columns of numbers make one array."""
    from pyarrow import parquet, types

    def is_number(kind: Any) -> bool:
        return bool(types.is_floating(kind) or types.is_integer(kind) or types.is_boolean(kind))

    def is_list(kind: Any) -> bool:
        return types.is_nested(kind) and kind.num_fields == 1 and is_number(kind.field(0).type)

    with reporting_damage(path), path.open("rb") as opened:
        file = parquet.ParquetFile(opened)
        index, kinds = file.metadata, {one.name: one.type for one in file.schema_arrow}
        numbers = (name for name, kind in kinds.items() if is_number(kind))
        lists = [name for name, kind in kinds.items() if is_list(kind)]
        used = lists or [n for n in numbers if not is_no_feature(n, types.is_integer(kinds[n]))]
        if unused := sorted(kinds.keys() - used):
            notes.add("These columns were not taken as features", *unused)
        if not (n_rows := index.num_rows) or not used:
            return []
        if not lists:
            return [StoredArray(path, "", (n_rows, len(used)), 8, partial(_read_parquet, used))]
        # The index says how many values a column holds, so that none has to be unpacked here.
        sizes = Counter[str]()
        for group in map(index.row_group, range(index.num_row_groups)):
            for chunk in map(group.column, range(group.num_columns)):
                sizes[chunk.path_in_schema.partition(".list.")[0]] += chunk.num_values
    read = partial(_read_parquet, [])
    return [StoredArray(path, name, (n_rows, sizes[name] // n_rows), 8, read) for name in lists]


def _read_parquet(columns: list[str], path: Path, key: str) -> NDArray[Any]:
    from pyarrow import parquet

    with reporting_damage(path), path.open("rb") as opened:
        table = parquet.ParquetFile(opened).read(columns or [key])
        if not key:
            return np.column_stack([table[name].to_numpy() for name in columns]).astype(np.float64)
        rows = table[key].to_numpy()
        if len({-1 if row is None else len(row) for row in rows}) > 1:
            raise FormatError(f"The lists in {key!r} of {path} differ in length. Make them alike.")
        return np.stack(list(rows))
