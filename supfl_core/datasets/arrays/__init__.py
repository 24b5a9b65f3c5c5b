"""Files of numbers. Listing one reads its headers only."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from supfl_core.base.arrays import Floats
from supfl_core.base.errors import AmbiguousError, FormatError
from supfl_core.base.notes import Notes, listed
from supfl_core.datasets.arrays import binary
from supfl_core.datasets.arrays.matlab import MatFile
from supfl_core.datasets.arrays.stored import StoredArray
from supfl_core.datasets.parsing.columns import TextTable
from supfl_core.datasets.parsing.text import as_number
from supfl_core.datasets.parsing.titles import is_no_feature

BINARY_SUFFIXES = (".npy", ".npz", ".h5", ".hdf5", ".mat")
# These more often hold something else, such as a network's weights.
GENERAL_SUFFIXES = (".pt", ".pth", ".parquet")
TEXT_SUFFIXES = (".csv", ".tsv", ".txt")
ARRAY_SUFFIXES = BINARY_SUFFIXES + GENERAL_SUFFIXES + TEXT_SUFFIXES
_USUAL_KEYS = ("features", "feature", "feats", "feat", "embeddings", "embedding")
_HDF5 = b"\x89HDF\r\n\x1a\n"


def list_arrays(path: Path, notes: Notes) -> list[StoredArray]:
    """The arrays of real numbers in a file, whose format is told from its content."""
    with path.open("rb") as file:
        head = file.read(520)
    if head.startswith(b"\x93NUMPY"):
        return binary.list_npy(path)
    if head.startswith(b"PAR1"):
        return binary.list_parquet(path, notes)
    if head.startswith(b"PK"):  # PyTorch's index is the first entry of its zip.
        return binary.list_tensors(path) if b"/data.pkl" in head else binary.list_npz(path)
    if _HDF5 in (head[:8], head[512:]):
        return binary.list_hdf5(path, from_matlab=head.startswith(b"MATLAB"))
    if head[124:128] in (b"\x00\x01IM", b"\x01\x00MI"):
        return MatFile(path).arrays
    if path.suffix.lower() in TEXT_SUFFIXES:
        return _list_text(path, notes)
    raise FormatError(
        f"{path} is not a NumPy, HDF5, Parquet, PyTorch (1.6 or later) or MATLAB (5 or later) "
        "file, and a pickle is never loaded. Save the features with numpy.save."
    )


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
