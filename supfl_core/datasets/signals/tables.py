"""A sensor's or tracker's file as columns: text, Parquet, DeepLabCut, SLEAP and OpenPose.

A tool has code here only for what its files state. `measurements.py` gives the columns their roles.
"""

import io
import pickle
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from supfl_core.base.arrays import Floats
from supfl_core.base.limits import MAX_ARRAY_BYTES, check_bytes
from supfl_core.base.notes import Notes
from supfl_core.datasets.arrays import check_written, hdf5_datasets, is_pose_hdf5
from supfl_core.datasets.files import reporting_damage
from supfl_core.datasets.folder.names import HAPT, HAPT_FPS, OPENPOSE, TABLE_SUFFIXES
from supfl_core.datasets.parsing.cells import parse_time
from supfl_core.datasets.parsing.columns import Column, TextTable, text_column
from supfl_core.datasets.parsing.text import expecting_layout, parse_json, read_text

_SLEAP = ("tracks", "point_scores", "node_names", "track_names")
_EPOCH = re.compile(r"Epoch Period \S+ (\d\d:[0-5]\d:[0-5]\d)")  # ActiGraph's time a row.
_RATES = (
    r"Export Frame Rate\W+",  # OptiTrack, whose cameras may have run faster.
    r"^\W*(Trajectories|Devices|Model Outputs|Segments|Joints)\W+",  # Vicon.
    r"((sampl\w*|output|update|frame|data)[ _]?(rate|freq\w*)|^\W*(rate|frequency|fp?s))"
    r"(\W*Hz)?\W+",
    r"\bat (?=[\d.]+ ?Hz)",  # ActiGraph.
    r"^(?!.*(filter|cut|pass|notch|band)).*?(?<![\w.])(?=[\d.]+ ?k?Hz)",
)


class Table:
    """A file's columns, and the rows or frames a second if it states them.

    A column's key is its title, or its number from 0 where that is missing or taken.
    """

    def __init__(self, path: Path, columns: Sequence[Column], fps: float | None = None) -> None:
        self.path, self.fps, self.columns = path, fps, dict[str, Column]()
        for i, one in enumerate(columns):
            is_new = one.title and one.title not in self.columns
            self.columns[one.title if is_new else f"{one.title} {i}".lstrip()] = one


def is_table(path: Path) -> bool:
    return path.suffix.lower() in (*TABLE_SUFFIXES, ".json") or is_pose_hdf5(path)


def read_table(path: Path, notes: Notes) -> Table:
    """Read all of a file. For OpenPose, `path` is that of one frame."""
    if path.suffix.lower() == ".parquet":
        return Table(path, _parquet(path))
    if path.suffix.lower() == ".json":
        return Table(path, _openpose(path, notes))
    if is_pose_hdf5(path):
        return Table(path, _hdf5(path))
    columns = (text := TextTable(path)).read()
    kept = [
        column
        for i, column in enumerate(columns)
        if (column.title and i < text.width) or not np.isnan(column.values).all()
    ]
    if len(columns) > text.width and len(kept) < len(columns):
        notes.add("Titles past the end of the rows were left out; check the others", path.name)
    return Table(path, kept, HAPT_FPS if HAPT.fullmatch(path.name) else _rate(text.above))


def _rate(lines: Sequence[str]) -> float | None:
    above = "".join(line[:2000] for line in lines)
    if (epoch := _EPOCH.search(above)) and parse_time(epoch[1]):
        return 1 / parse_time(epoch[1])
    for pattern in _RATES:
        if found := re.search(
            pattern + r"(?P<rate>\d{1,6}(\.\d+)?)(?P<k> ?kHz)?", above, re.I | re.M
        ):
            return float(found["rate"]) * (1000 if found["k"] else 1) or None
    return None


def column_values(column: Any) -> Floats:
    """(rows, d) an Arrow column of numbers, or of equally long lists of them. Null gives NaN."""
    import pyarrow as pa

    present = column.is_valid().to_numpy(zero_copy_only=False)
    flat = column.combine_chunks().drop_null()
    flat = getattr(flat, "storage", flat)
    while pa.types.is_nested(flat.type):
        if len(flat.value_lengths().unique()) > 1:
            raise ValueError("the lists in a column differ in length")
        flat = flat.flatten()
    found = flat.to_numpy(zero_copy_only=False).astype(np.float32).reshape(present.sum(), -1)
    values = np.full((len(present), found.shape[1]), np.nan, np.float32)
    values[present] = found
    return values


def _parquet(path: Path) -> list[Column]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    columns = []
    with reporting_damage(path), pq.ParquetFile(path) as file:
        claimed = 4 * file.metadata.num_rows * file.metadata.num_columns
        check_bytes(claimed, MAX_ARRAY_BYTES, f"The table in {path}", "Store fewer rows a second.")
        table = file.read()
        for title, cells in zip(table.column_names, table.columns, strict=True):
            kind = cells.type
            if pa.types.is_timestamp(kind) or pa.types.is_duration(kind):
                ticks = cells.cast(pa.int64()).to_numpy()
                seconds = ticks / 1000 ** ["s", "ms", "us", "ns"].index(kind.unit)
                columns.append(Column(title, seconds, unit="clock"))
            elif pa.types.is_primitive(kind) and not pa.types.is_temporal(kind):
                columns.append(Column(title, np.array(cells.cast(pa.float64(), safe=False))))
            elif not pa.types.is_nested(kind) and "binary" not in str(kind):
                columns.append(text_column(title, cells.cast(pa.string()), path))
            elif kind.num_fields == 1 and pa.types.is_primitive(kind.field(0).type):
                lists = column_values(cells).T
                columns += [Column(f"{title}[{i}]", values) for i, values in enumerate(lists)]
    return columns


class _PlainValues(pickle.Unpickler):
    """Reads the lists of text that pandas keeps its titles in. It can make no other object."""

    def find_class(self, module: str, name: str) -> Any:
        raise pickle.UnpicklingError("its titles are more than text")


def _hdf5(path: Path) -> list[Column]:
    """A table of pandas, as DeepLabCut saves it, or SLEAP's analysis file."""
    with hdf5_datasets(path) as datasets:
        if "tracks" in datasets:
            return _sleap({k: check_written(v, path) for k, v in datasets.items() if k in _SLEAP})
        (table,) = (one for key, one in datasets.items() if key.endswith("/table"))
        rows = check_written(table, path)[()]
        columns = [Column("frame", rows["index"].astype(float))]
        for block in (name for name in rows.dtype.names if name.startswith("values_block")):
            titles = _PlainValues(
                io.BytesIO(table.attrs[f"{block}_kind"]), encoding="latin1"
            ).load()
            for title, values in zip(titles, rows[block].T, strict=True):
                words = title[1:] if isinstance(title, tuple) else [title]  # Without the scorer.
                columns.append(Column(" ".join(map(str, words)), values.astype(float)))
        return columns


def _sleap(datasets: dict[str, Any]) -> list[Column]:
    """A row for each track and frame, as in SLEAP's CSV."""
    nodes = datasets["node_names"].asstr("utf-8")[()].tolist()
    points = datasets["tracks"][()]
    scores = datasets["point_scores"][()] if "point_scores" in datasets else None
    if points.shape[1:3] != (2, len(nodes)):  # It was not saved as (track, xy, node, frame).
        points, scores = points.T, None if scores is None else scores.T
    n_tracks, n_frames = len(points), points.shape[3]
    names = datasets["track_names"].asstr("utf-8")[()].tolist() if n_tracks > 1 else [""]
    found = ~np.isnan(points).all(axis=(1, 2))
    tracks, frames = np.indices((n_tracks, n_frames), float)[:, found]
    columns = [Column("track", tracks, tuple(names)), Column("frame", frames)]
    for i, node in enumerate(nodes):
        columns += [Column(f"{node}.{xy}", points[:, j, i][found]) for j, xy in enumerate("xy")]
        columns += [] if scores is None else [Column(f"{node}.score", scores[:, i][found])]
    return columns


def _openpose(path: Path, notes: Notes) -> list[Column]:
    """A row for each person and frame. People are known only by their place in a frame's list."""
    own = path.name.rsplit("_", 2)[0]
    rows = []
    for file in sorted(path.parent.iterdir()):
        if (named := OPENPOSE.fullmatch(file.name)) and named["recording"] == own:
            frame = parse_json(read_text(file, notes), file)
            with expecting_layout(file, "people", "OpenPose"):
                for place, person in enumerate(frame["people"]):
                    row = {"person": float(place), "frame": float(named["frame"])}
                    for key in (key for key in person if re.search("_keypoints(_2d)?$", key)):
                        part, axes = key.partition("_keypoints")[0], ("x", "y", "confidence")
                        points = enumerate(map(float, person[key]))
                        row |= {f"{part} {i // 3} {axes[i % 3]}": value for i, value in points}
                    rows.append(row)
    titles = dict.fromkeys(title for row in rows for title in row)
    return [Column(title, np.array([row.get(title, np.nan) for row in rows])) for title in titles]
