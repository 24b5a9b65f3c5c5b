"""A sensor's table, as text or Parquet: named channels, missing values, and a column of times."""

import csv
import io
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from supfl_core.base.arrays import Floats
from supfl_core.base.errors import FormatError
from supfl_core.base.limits import MAX_ARRAY_BYTES, check_bytes
from supfl_core.base.notes import Notes
from supfl_core.base.signals import TimedRows
from supfl_core.datasets.arrays.stored import reporting_damage
from supfl_core.datasets.parsing.tables import delimiter_of
from supfl_core.datasets.parsing.text import decode, folded, quoted, tidy
from supfl_core.datasets.parsing.times import SECONDS_IN, parse_time

if TYPE_CHECKING:
    import pandas as pd

TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".parquet")
_HEAD_LINES = 60
_UNITS = SECONDS_IN | {"us": 1e-6, "μs": 1e-6, "micros": 1e-6, "ns": 1e-9, "nanos": 1e-9}
_TIME_WORDS = {"t", "time", "times", "timestamp", "timestamps", "datetime", "elapsed", "stamp"}
_COUNTER = re.compile(r"frames?([ _]?(index|idx|id|number))?|index|unnamed: 0|__index_level_0__")
_NUMBER = re.compile(r"[-+−]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?|[-+]?(nan|inf)", re.I)
_DATE = re.compile(r"\d{4}-\d\d-\d\d[ T]\d\d:")
_GROUPED = re.compile(r"[-+]?\d{1,3}([\s.,']\d{3})+([.,]\d+)?")  # Refused, not taken for text.
_COMMENT = re.compile(r"#(?![A-Z/0]+[!?]|N/A)")  # But not a spreadsheet's #DIV/0!.


@dataclass(frozen=True, eq=False)
class SensorTable:
    """(rows, d) `values`, a name for each channel, and (rows,) ascending seconds if it has any."""

    path: Path
    channels: tuple[str, ...]
    values: Floats
    times: Floats | None

    def rows(self) -> TimedRows:
        return None if self.times is None else self.times - self.times[0], self.values


def read_table(path: Path, notes: Notes) -> SensorTable:
    """Read all of a table. Columns of text, and those that count rows, are no channels."""
    check_bytes(path.stat().st_size, MAX_ARRAY_BYTES, str(path), "Store fewer rows a second.")
    columns = _parquet(path) if path.suffix.lower() == ".parquet" else _text(path, notes)
    times, channels = None, []
    for title, cells in columns:
        if _is_time(title, cells) and times is None:
            times = _seconds(title, cells, path)
            notes.add(f"Signals were timed by their column {title!r}", path.parent.name)
        elif _is_time(title, cells) or _COUNTER.fullmatch(folded(title)):
            notes.add("Columns that count rows or time are no channels", title)
        elif (values := _numbers(title, cells, path)) is None:
            notes.add("Columns of text are no channels", title)
        else:
            channels.append((title, values))
    if not channels or not len(channels[0][1]):
        raise FormatError(f"{path} holds no rows of numbers. Write a column for each channel.")
    titles = tuple(title or str(i) for i, (title, _) in enumerate(channels))
    with np.errstate(over="ignore"):
        table = np.column_stack([values for _, values in channels]).astype(np.float32)
    if times is None:
        return SensorTable(path, titles, table, None)
    order = np.argsort(times, kind="stable")[: np.isfinite(times).sum()]
    if not np.array_equal(order, np.arange(len(times))):
        notes.add("Rows were put in order of time, and those without one left out", path.name)
    return SensorTable(path, titles, table[order], times[order])


def column_values(column: Any) -> Floats:
    """(rows, d) an Arrow column of numbers, or of equally long lists of them. Null gives NaN."""
    import pyarrow as pa

    present = column.is_valid().to_numpy(zero_copy_only=False)
    flat = column.combine_chunks().drop_null()
    flat = getattr(flat, "storage", flat)
    while pa.types.is_nested(flat.type):
        flat = flat.flatten()
    found = flat.to_numpy(zero_copy_only=False).astype(np.float32).reshape(present.sum(), -1)
    values = np.full((len(present), found.shape[1]), np.nan, np.float32)
    values[present] = found
    return values


def _parquet(path: Path) -> list[tuple[str, "pd.Series"]]:
    import pandas as pd
    import pyarrow as pa
    import pyarrow.parquet as pq

    columns = []
    with reporting_damage(path), pq.ParquetFile(path) as file:
        claimed = 4 * file.metadata.num_rows * file.metadata.num_columns
        check_bytes(claimed, MAX_ARRAY_BYTES, f"The table in {path}", "Store fewer rows a second.")
        table = file.read()
        for title, column in zip(table.column_names, table.columns, strict=True):
            inner = getattr(column.type, "value_type", pa.null())
            if pa.types.is_floating(inner) or pa.types.is_integer(inner):
                values = column_values(column)
                columns += [(f"{title}[{i}]", pd.Series(one)) for i, one in enumerate(values.T)]
            else:
                columns.append((title, column.to_pandas()))
    return [(title, cells.set_axis(range(1, len(cells) + 1))) for title, cells in columns]


def _text(path: Path, notes: Notes) -> list[tuple[str, "pd.Series"]]:
    """Each column with its title, or with "". Its index holds the rows' numbers in the file."""
    import pandas as pd

    text = decode(path.read_bytes(), path, notes)
    delimiter = delimiter_of(text)
    lines = text.rstrip(f" \n{delimiter or ''}").split("\n")
    titles, first, width = _heading(lines[:_HEAD_LINES], delimiter, path)
    # In a single column, an empty line is a missing value.
    kept = [i for i in range(first, len(lines)) if width == 1 or lines[i].strip(" ")]
    kept = [i for i in kept if not _COMMENT.match(lines[i])]
    body = "\n".join(lines[i].strip(" ") for i in kept).replace("−", "-")
    try:
        table = pd.read_csv(
            io.StringIO(body if delimiter == "," else body.replace(",", ".")),
            sep=delimiter or r"\s+",
            names=range(width),
            skip_blank_lines=False,
            skipinitialspace=True,
            low_memory=False,
        )
        if len(table) != len(kept) or not isinstance(table.index, pd.RangeIndex):
            raise ValueError("a row is longer than the rest, or a quotation mark is not closed")
    except ValueError as error:
        raise FormatError(
            f"{path} is no table of {width} columns from row {first + 1} on "
            f"({str(error).strip()}). Give every row the same number of values."
        ) from error
    table.index = np.array(kept) + 1
    if titles and not titles[0]:  # As pandas heads its index.
        titles[0] = "index"
    titles = titles or [""] * width
    return [(t, table[i]) for i, t in enumerate(titles) if t or table[i].notna().any()]


def _heading(lines: list[str], delimiter: str | None, path: Path) -> tuple[list[str], int, int]:
    """The columns' titles if there are any, the index of the first row of values, and its width."""

    def cells(line: str) -> list[str]:
        bare = _COMMENT.sub("", line, count=1) if _COMMENT.match(line) else line
        split = csv.reader([bare.strip(" ")], delimiter=delimiter or " ", skipinitialspace=True)
        return [tidy(cell) for cell in next(split, [])]

    def is_values(line: str, row: list[str]) -> bool:
        counted = row if row[:1] == ["0"] else row[1:]  # pandas heads unnamed columns 0, 1, 2…
        if len(counted) > 1 and counted == list(map(str, range(len(counted)))):
            return row[0] != counted[0] and bool(_NUMBER.fullmatch(row[0]))
        titled = any(_time_unit(cell) is not None for cell in row)
        return not titled and not _COMMENT.match(line) and any(map(_NUMBER.fullmatch, row))

    with reporting_damage(path):
        rows = [cells(line) for line in lines]
    filled = [i for i, row in enumerate(rows) if is_values(lines[i], row)]
    if not filled:
        raise FormatError(f"{path} holds no rows of numbers. Write a column for each channel.")
    width = Counter(len(rows[i]) for i in filled).most_common(1)[0][0]
    first = next(i for i in filled if len(rows[i]) == width)
    while first and len(rows[first - 1]) == width and not any(rows[first - 1]):
        first -= 1
    above = [[*row, ""][:width] for row in rows[:first] if 0 <= width - len(row) <= 1 and row]
    titles = max(above, key=lambda row: sum(map(bool, row)), default=[])
    return (titles if sum(map(bool, titles)) >= max(width - 1, 1) else []), first, width


def _time_unit(title: str) -> float | None:
    """The seconds in a unit of this column: 0 if its title gives none, None if it is no time."""
    words = re.findall(r"[^\W_]+", folded(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", title)))
    units = [_UNITS[word] for word in words if word in _UNITS]
    rest = {word for word in words if word not in _UNITS} - {"in", "unix", "epoch", "utc"}
    if rest <= _TIME_WORDS and (rest or set(words) & {"seconds", "milliseconds", "millis", "ms"}):
        return units[0] if units else 0.0
    return None


def _is_time(title: str, cells: "pd.Series") -> bool:
    if cells.dtype.kind in "Mm" or any(_DATE.match(str(cell)) for cell in cells[:1].dropna()):
        return True
    # A lone T may be a temperature.
    is_sure = folded(title) != "t" or cells.dropna().is_monotonic_increasing
    return _time_unit(title) is not None and is_sure


def _seconds(title: str, cells: "pd.Series", path: Path) -> Floats:
    """(rows,) with NaN where a time is missing. Dates count from 1970."""
    import pandas as pd

    if cells.dtype.kind not in "Mmiuf":
        try:
            if _DATE.match(str(cells.dropna().iloc[0])):
                cells = pd.to_datetime(cells, format="ISO8601", utc=True)
            elif cells.str.contains(":").any():
                return np.array(cells.map(parse_time, na_action="ignore"), dtype=float)
        except (ValueError, IndexError, AttributeError) as error:
            cause = str(error).split(". ")[0]
            raise FormatError(f"{path}, column {title!r}: {cause}.") from error
    if cells.dtype.kind == "M":
        cells = pd.to_datetime(cells, utc=True) - pd.Timestamp(0, tz="UTC")
    if cells.dtype.kind == "m":
        return np.array(cells.dt.total_seconds(), dtype=float)
    times = _numbers(title, cells, path)
    if times is None or len(known := np.unique(times[np.isfinite(times)])) < 2:
        raise FormatError(
            f"{path}: the column {title!r} has no times that advance. Write them as seconds, as "
            "00:01:23.5 or as 2024-05-31 14:01:23.5."
        )
    unit = _time_unit(title)
    if not unit and known[0] > 1e8:  # Since 1970, in whichever unit gives a date of our time.
        unit = 1000.0 ** -round(np.log10(known[0] / 1.5e9) / 3)
    if not unit and not (known % 1).any() and (step := np.median(np.diff(known))) > 1:
        raise FormatError(
            f"{path}: the column {title!r} advances by {step:g} a row, and its unit is not given. "
            "Head it time_s for seconds, time_ms for milliseconds, or time_us."
        )
    return np.where(np.isfinite(times), times, np.nan) * (unit or 1.0)


def _numbers(title: str, cells: "pd.Series", path: Path) -> Floats | None:
    """(rows,) with NaN for an empty cell, or None for a column of text."""
    import pandas as pd

    values = pd.to_numeric(cells, errors="coerce")
    faulty = cells[values.isna() & cells.notna()]
    is_text = len(faulty) and not _GROUPED.fullmatch(str(faulty.iloc[0]))
    if is_text and len(faulty) > values.notna().sum():
        return None
    if len(faulty):
        where = f"{path}, row {faulty.index[0]}" + (f", column {title!r}" if title else "")
        raise FormatError(
            f"{where}: {quoted(str(faulty.iloc[0]))} is not a number. Correct or empty it."
        )
    return np.array(values, dtype=float)
