"""Arrays in files of NumPy, PyTorch, HDF5, MATLAB, Parquet and text. Listing reads only headers.

No pickled object is loaded, no code in a file is run, and nothing that points to another file is
followed. A Parquet table has a row per frame, and a column for each feature or one of lists.
"""

import io
import math
import pickle
import warnings
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from supfl_core.base.arrays import Floats, as_features
from supfl_core.base.errors import AmbiguousError, FormatError, LimitError
from supfl_core.base.limits import (
    MAX_ANNOTATION_BYTES,
    MAX_ARCHIVE_ENTRIES,
    MAX_ARRAY_BYTES,
    MAX_NESTING,
    check_bytes,
)
from supfl_core.base.notes import Notes, listed
from supfl_core.base.signals import Signal, TimedRows, numbers
from supfl_core.datasets.files import damaged, open_zip, reporting_damage
from supfl_core.datasets.parsing.cells import is_no_feature
from supfl_core.datasets.parsing.columns import TextTable
from supfl_core.datasets.parsing.matlab import MatFile
from supfl_core.datasets.parsing.text import as_number

_REMEDY = "Store fewer frames a second, or fewer dimensions."

_HEADER_BYTES = 10_012  # NumPy accepts no longer header, but would read it before it refuses.
_LARGEST_SPARE_CHUNK = 2**26

BINARY_SUFFIXES = (".npy", ".npz", ".h5", ".hdf5", ".mat")
# These more often hold something else, such as a network's weights.
GENERAL_SUFFIXES = (".pt", ".pth", ".parquet")
TEXT_SUFFIXES = (".csv", ".tsv", ".txt")
ARRAY_SUFFIXES = BINARY_SUFFIXES + GENERAL_SUFFIXES + TEXT_SUFFIXES
_USUAL_KEYS = ("features", "feature", "feats", "feat", "embeddings", "embedding")
_HDF5 = b"\x89HDF\r\n\x1a\n"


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

    def checked(self) -> "StoredArray":
        """Refuse an array that is past the limit."""
        check_bytes(self.nbytes, MAX_ARRAY_BYTES, f"The {self.shape} array in {self.path}", _REMEDY)
        return self

    def read(self) -> NDArray[Any]:
        """The values, in `table_shape`."""
        try:
            with reporting_damage(self.path):
                values = self.checked().reader(self.path, self.key)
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


def list_arrays(path: Path, notes: Notes) -> list[StoredArray]:
    """The arrays of real numbers in a file, whose format is told from its content."""
    with reporting_damage(path), path.open("rb") as file:
        head = file.read(520)
        if head.startswith(b"\x93NUMPY"):
            return _list_npy(path)
        if head.startswith(b"PAR1"):
            return _list_parquet(path, notes)
        if head.startswith(b"PK"):  # PyTorch's index is the first entry of its zip.
            return _list_tensors(path) if b"/data.pkl" in head else _list_npz(path)
        if _HDF5 in (head[:8], head[512:]):
            return _list_hdf5(path, from_matlab=head.startswith(b"MATLAB"))
        if head[124:128] in (b"\x00\x01IM", b"\x01\x00MI"):
            numeric = MatFile(path).numeric.items()
            return [StoredArray(path, key, *size, _read_matlab).checked() for key, size in numeric]
        if path.suffix.lower() in TEXT_SUFFIXES:
            return _list_text(path, notes)
    raise FormatError(
        f"{path} is not a NumPy, HDF5, Parquet, PyTorch (1.6 or later) or MATLAB (5 or later) "
        "file, and a pickle is never loaded. Save the features with numpy.save."
    )


def is_tcn(arrays: Sequence[StoredArray]) -> bool:
    """Whether these are the features `A` and labels `Y` of Lea et al.'s TCN files."""
    return {"A", "Y"} <= {array.key for array in arrays}


def choose_array(
    path: Path, arrays: Sequence[StoredArray], wanted: str | None, notes: Notes
) -> StoredArray:
    """The one of a file's arrays that holds the features, in two dimensions."""
    tables = [array for array in arrays if len(array.table_shape) == 2 and 0 not in array.shape]
    if not tables:
        shapes = listed(str(array.shape) for array in arrays) or "no array of real numbers"
        raise FormatError(f"{path} must hold an array of shape (frames, dimensions), not {shapes}.")
    if not tables[0].key:
        return tables[0]
    last_parts = [array.key.rpartition("/")[2] for array in tables]
    counts = Counter(last_parts)
    by_key = {key: one for key, one in zip(last_parts, tables, strict=True) if counts[key] == 1}
    by_key |= {array.key: array for array in tables}
    if wanted is not None and wanted.strip("/") in by_key:
        return by_key[wanted.strip("/")]
    tables = [array for array in tables if min(array.table_shape) > 1] or tables
    if wanted is None:
        if len(tables) == 1:
            return tables[0]
        usual = ["A"] if is_tcn(arrays) else [key for key in _USUAL_KEYS if key in by_key]
        if len(usual) == 1 and usual[0] in by_key:
            notes.add(f"Of several arrays in a file, {usual[0]!r} was read; `array` picks another")
            return by_key[usual[0]]
    found = listed(f"{array.key!r} {array.shape}" for array in tables)
    problem = "holds several arrays" if wanted is None else f"has no array {wanted!r}, only"
    raise AmbiguousError(
        f"{path} {problem}: {found}. Set `array` to the one with the features.",
        "array",
        [array.key for array in tables],
    )


def arrays_by_video(
    path: Path, arrays: Sequence[StoredArray], wanted: str | None, notes: Notes
) -> dict[str, StoredArray]:
    """Arrays named NAME, or NAME/anything as in the HDF5 files of video summarization."""
    groups = defaultdict(list)
    tops = {array.key.partition("/")[0] for array in arrays}
    for array in arrays:
        parts = array.key.split("/")
        groups[parts[-1] if len(tops) == 1 and parts[0] == "features" else parts[0]].append(array)
    return {
        name: choose_array(path, own, wanted if len(own) > 1 else None, notes)
        for name, own in groups.items()
    }


def _list_npy(path: Path) -> list[StoredArray]:
    """The one array of a .npy file."""
    with path.open("rb") as file:
        array = _listed_npy(file, path, "", path.stat().st_size)
    if array is None:
        raise FormatError(
            f"{path} does not hold real numbers. Pickled objects are never loaded, since they "
            "can run code; save the features with numpy.save(path, array.astype('float32'))."
        )
    return [array]


def _list_npz(path: Path) -> list[StoredArray]:
    """The arrays of real numbers in a .npz file."""
    arrays = []
    with open_zip(path) as archive:
        for entry in archive.infolist():
            if entry.filename.endswith(".npy"):
                with archive.open(entry) as file:
                    arrays.append(_listed_npy(file, path, entry.filename[:-4], entry.file_size))
    return [array for array in arrays if array is not None]


def _listed_npy(file: IO[bytes], path: Path, key: str, size: int) -> StoredArray | None:
    """`np.load` cannot map the members of a .npz, so both kinds are listed by their header."""
    header = io.BytesIO(file.read(_HEADER_BYTES))
    major, _ = npy.read_magic(header)
    read_header = npy.read_array_header_1_0 if major == 1 else npy.read_array_header_2_0
    shape, _, dtype = read_header(header)
    if dtype.kind not in "fiub":
        return None
    array = StoredArray(path, key, shape, dtype.itemsize, _read_numpy).checked()
    if math.prod(shape) * dtype.itemsize > size - header.tell() or min(shape, default=0) < 0:
        raise damaged(path, f"it is too short for the {shape} array that it claims")
    return array


def _read_numpy(path: Path, key: str) -> NDArray[Any]:
    with path.open("rb") as file:
        content = np.load(file, allow_pickle=False)
        return np.asarray(content[f"{key}.npy"] if key else content)


def _list_tensors(path: Path) -> list[StoredArray]:
    """The file is mapped into memory, so its values are not read."""
    with open_zip(path) as archive:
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

    with warnings.catch_warnings(action="ignore"):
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
    tensor = _tensors(path)[key].detach()
    # NumPy lacks some of the short types, such as bfloat16.
    values: NDArray[Any] = (tensor.float() if tensor.element_size() < 4 else tensor).numpy()
    return values.copy()


def _list_hdf5(path: Path, from_matlab: bool) -> list[StoredArray]:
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
            member = _member(member, name, path)
        return np.asarray(member[()]).T if transposed else np.asarray(member[()])


def _list_parquet(path: Path, notes: Notes) -> list[StoredArray]:
    """An array for each column of lists. With none, the columns of numbers make one array."""
    from pyarrow import parquet, types

    def is_number(kind: Any) -> bool:
        return bool(types.is_floating(kind) or types.is_integer(kind) or types.is_boolean(kind))

    def is_list(kind: Any) -> bool:
        return types.is_nested(kind) and kind.num_fields == 1 and is_number(kind.field(0).type)

    with path.open("rb") as opened:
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

    with path.open("rb") as opened:
        table = parquet.ParquetFile(opened).read(columns or [key])
        if not key:
            return np.column_stack([table[name].to_numpy() for name in columns]).astype(np.float64)
        rows = table[key].to_numpy()
        if len({-1 if row is None else len(row) for row in rows}) > 1:
            raise FormatError(f"The lists in {key!r} of {path} differ in length. Make them alike.")
        return np.stack(list(rows))


def _read_matlab(path: Path, key: str) -> NDArray[Any]:
    file = MatFile(path)
    shape, _ = file.numeric.get(key, ((), 0))
    return np.asarray(file.read(key, min(8 * math.prod(shape) + _HEADER_BYTES, MAX_ARRAY_BYTES)))


def _list_text(path: Path, notes: Notes) -> list[StoredArray]:
    """Count rows and columns. The numbers are parsed only when they are needed."""
    table, kept = TextTable(path), []
    for i, title in enumerate(table.titles):
        whole = all(as_number(cell).isdecimal() for cell in table.cells(i))
        if title and (is_no_feature(title, whole) or not table.holds_numbers(i)):
            notes.add("These columns were not taken as features", title)
        else:
            kept.append(i)
    if any(table.titles):
        notes.add("The header above the features was skipped", path.name)
    shape = (table.count_rows(), len(kept))
    return [StoredArray(path, "", shape, 4, partial(_read_text, table, kept, shape[0]))]


def _read_text(table: TextTable, kept: list[int], n_rows: int, path: Path, key: str) -> Floats:
    columns = [column for i, column in enumerate(table.read()) if i in kept]
    if any(column.names for column in columns):
        raise FormatError(f"{path} has a column of text with no title. Delete it, or add a header.")
    values = np.column_stack([column.values for column in columns])
    return values[~np.isnan(values).all(axis=1)] if len(values) > n_rows else values
