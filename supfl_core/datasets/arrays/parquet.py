"""Parquet tables with a row per frame: a column for each feature, or a column of lists."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from supfl_core.base.errors import FormatError
from supfl_core.base.notes import Notes
from supfl_core.datasets.arrays.stored import StoredArray, reporting_damage

# A column that counts frames or holds the labels would give the answer away to a model.
_NOT_FEATURES = {
    *("frame", "frames", "frame_index", "frame_idx", "frame_id", "index", "id", "video_id"),
    *("time", "timestamp", "timestamp_ms", "seconds", "episode_index", "task_index"),
    *("label", "step", "class", "phase", "__index_level_0__"),
}


def list_parquet(path: Path, notes: Notes) -> list[StoredArray]:
    """An array for each column of lists. With none, the columns of numbers make one array."""
    from pyarrow import parquet, types

    def is_number(kind: Any) -> bool:
        return bool(types.is_floating(kind) or types.is_integer(kind) or types.is_boolean(kind))

    with reporting_damage(path), path.open("rb") as opened:
        file = parquet.ParquetFile(opened)
        n_rows, kinds = file.metadata.num_rows, {one.name: one.type for one in file.schema_arrow}
        lists = [
            name
            for name, kind in kinds.items()
            if types.is_nested(kind) and kind.num_fields == 1 and is_number(kind.field(0).type)
        ]
        numbers = [n for n, kind in kinds.items() if is_number(kind)]
        numbers = [] if lists else [n for n in numbers if n.lower() not in _NOT_FEATURES]
        if unused := [name for name in kinds if name not in {*lists, *numbers}]:
            notes.add("These columns of Parquet files were not taken as features", *unused)
        if not n_rows or not (lists or numbers):
            return []
        if numbers:
            return [StoredArray(path, "", (n_rows, len(numbers)), 8, partial(_read, numbers))]
        # The index says how many values a column holds, so that none has to be unpacked here.
        groups = [file.metadata.row_group(i) for i in range(file.metadata.num_row_groups)]
        chunks = [group.column(i) for group in groups for i in range(group.num_columns)]
        arrays = []
        for name in lists:
            own = (one for one in chunks if one.path_in_schema.startswith(f"{name}.list."))
            shape = (n_rows, sum(chunk.num_values for chunk in own) // n_rows)
            arrays.append(StoredArray(path, name, shape, 8, partial(_read, [name])))
    return arrays


def _read(columns: list[str], path: Path, key: str) -> NDArray[Any]:
    from pyarrow import parquet

    with reporting_damage(path), path.open("rb") as opened:
        table = parquet.ParquetFile(opened).read(columns)
        if not key:
            return np.column_stack([table[name].to_numpy() for name in columns]).astype(np.float64)
        rows = table[key].to_numpy()
        if len({-1 if row is None else len(row) for row in rows}) > 1:
            raise FormatError(f"The lists in {key!r} of {path} differ in length. Make them alike.")
        return np.stack(list(rows))
