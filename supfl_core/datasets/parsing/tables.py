"""Delimited text and spreadsheets to rows of cells."""

import csv
import datetime
import io
import json
import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from supfl_core.base.errors import FormatError, LimitError
from supfl_core.base.limits import (
    MAX_ANNOTATION_BYTES,
    MAX_TABLE_COLUMNS,
    MAX_TABLE_ROWS,
    check_bytes,
)
from supfl_core.base.notes import Notes
from supfl_core.datasets.files import open_zip, refusing
from supfl_core.datasets.parsing.cells import looks_like_time
from supfl_core.datasets.parsing.text import parse_xml, tidy
from supfl_core.system.escaping import from_spreadsheet_cell

HEAD_ROWS = 30  # A header lies within these.
_DELIMITERS = "\t;|,"
_SAMPLE_ROWS = 60
_SAMPLE_CHARACTERS = 2**18
_DROP_FRAME = re.compile(r"(?<=[\t,])\d\d(;\d\d){3}(?=[\t,\n]|$)")  # A timecode is one cell.
_FORCED_TEXT = re.compile(r'="(.*)"')
_HOURS_AND_MINUTES = re.compile(r"\[?hh?\]?:mm(;@)?", re.I)


@dataclass(frozen=True)
class TableRow:
    """A row that is not empty.

    Attributes:
        number: Counts from 1, as an editor shows it.
        cells: The text of each cell, without the empty ones at the end.
        width: The number of cells as written, with the empty ones at the end.
    """

    number: int
    cells: tuple[str, ...]
    width: int = 0

    def __getitem__(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""

    @property
    def has_times(self) -> bool:
        """Whether any cell is a number or a time."""
        return any(map(looks_like_time, self.cells))


def _make_row(number: int, cells: list[str]) -> TableRow | None:
    """Tidy the cells and drop the empty ones at the end. An empty row gives None."""
    texts = [_unguarded(tidy(cell)) for cell in cells[:MAX_TABLE_COLUMNS]]
    while texts and not texts[-1]:
        texts.pop()
    return TableRow(number, tuple(texts), len(cells)) if texts else None


def json_text(cell: str) -> str | None:
    """The one text in a cell of JSON, such as ["a.mp4"] or {"Activity": "Fold"}.

    Any other cell stays as it is, and JSON with several values gives None.
    """
    if not cell.startswith(('["', '{"')):
        return cell
    try:
        value = json.loads(cell)
    except (ValueError, RecursionError):
        return cell
    first, *others = value.values() if isinstance(value, dict) else value
    return tidy(first) if isinstance(first, str) and not others else None


def check_row_number(number: int, path: Path) -> None:
    if number > MAX_TABLE_ROWS:
        raise LimitError(
            f"{path} has more than {MAX_TABLE_ROWS:,} rows, which is the limit. "
            "Split it into a file per video."
        )


def delimiter_of(text: str) -> str | None:
    """The delimiter that sets most numbers and times apart, or None if spaces do that better.

    The comma loses a tie, since it also marks decimals.
    """
    if declared := re.match(r'"?sep=([^\w\s"]|\t)"?\n', text):
        return declared[1]
    sample = _DROP_FRAME.sub("0", text[:_SAMPLE_CHARACTERS])
    scores = {d: _score(sample, d) for d in _DELIMITERS if d in sample}
    best = max(scores, key=lambda delimiter: scores[delimiter], default=None)
    spaced = best is not None and scores[best][0] == 0 and _score(sample, " ")[0] > 0
    return None if spaced and best != "\t" else best


def _score(sample: str, delimiter: str) -> tuple[int, int]:
    """How many cells are numbers or times, and how many rows are split at all."""
    rows = (cells for cells in _reader(sample, delimiter) if any(cells))
    try:
        split = [cells for cells in islice(rows, _SAMPLE_ROWS) if len(cells) > 1]
    except csv.Error:
        return 0, 0
    return sum(looks_like_time(cell.strip()) for cells in split for cell in cells[:50]), len(split)


def split_rows(text: str, path: Path) -> Iterator[TableRow]:
    """Read CSV or TSV. With no delimiter, runs of spaces separate the cells."""
    delimiter = delimiter_of(text)
    check_row_number(text.count("\n"), path)
    reader = _reader(text, delimiter or " ")
    number = 1
    try:
        for cells in reader:
            if reader.line_num > number and _swallows_rows(cells, delimiter or " "):
                raise csv.Error("a quotation mark opens here and swallows the rows below")
            if row := _make_row(number, cells):
                yield row
            number = reader.line_num + 1
    except csv.Error as error:
        raise FormatError(f"{path}, row {number}: {error}. Check its quotation marks.") from error


def _swallows_rows(cells: list[str], delimiter: str) -> bool:
    """Whether a later line of a cell looks like a row of the table."""
    later = (line.split(delimiter) for cell in cells for line in cell.split("\n")[1:])
    return any(len(row) >= len(cells) and any(map(looks_like_time, row)) for row in later)


def _reader(text: str, delimiter: str) -> Any:
    return csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)


def _unguarded(cell: str) -> str:
    if forced := _FORCED_TEXT.fullmatch(cell):
        return forced[1]
    return from_spreadsheet_cell(cell)


def read_sheets(path: Path, notes: Notes) -> dict[str, list[TableRow]]:
    """The rows of each sheet of an .xlsx file, with every cell as text."""
    import openpyxl

    with open_zip(path) as archive:
        parts = [e for e in archive.infolist() if "/media/" not in e.filename]
        size = sum(entry.file_size for entry in parts)
        check_bytes(size, MAX_ANNOTATION_BYTES, f"Unpacked, {path}", "Save the sheet as CSV.")
        for entry in parts:
            if entry.filename.endswith((".xml", ".rels")):
                with archive.open(entry) as part:
                    parse_xml(part.read(entry.file_size), path, keep=False)
    refusal = refusing(f"{path} is not a readable workbook", "Save it again as .xlsx or CSV.")
    with refusal, path.open("rb") as file, warnings.catch_warnings(action="ignore"):
        book = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
        return {sheet.title: _rows(sheet, path, notes) for sheet in book.worksheets}


def _rows(sheet: Any, path: Path, notes: Notes) -> list[TableRow]:
    # The size that a sheet states is often wrong, and would be filled with empty cells.
    sheet.reset_dimensions()
    rows, previous = [], None
    for number, cells in enumerate(sheet.iter_rows(max_col=MAX_TABLE_COLUMNS), start=1):
        check_row_number(number, path)
        if cells is previous:  # Rows that the file skips are all one object.
            continue
        previous = cells
        width = max((i + 1 for i, cell in enumerate(cells) if cell.value is not None), default=0)
        if row := _make_row(number, [_text(cell, path, notes) for cell in cells[:width]]):
            rows.append(row)
    return rows


def _text(cell: Any, path: Path, notes: Notes) -> str:
    value = cell.value
    if isinstance(value, datetime.datetime) and value.year < 1905:
        value = value.time()
    if isinstance(value, datetime.time):
        value = datetime.datetime.combine(datetime.date.min, value) - datetime.datetime.min
    if isinstance(value, datetime.timedelta):
        seconds = round(value.total_seconds(), 3)
        if seconds % 60 == 0 and _HOURS_AND_MINUTES.fullmatch(cell.number_format):
            # Whoever types 1:23 means 83 seconds, and the spreadsheet stores 83 minutes.
            notes.add("Time cells shown as 1:23 were read as minutes and seconds", path.name)
            seconds /= 60
        return f"{seconds // 3600:.0f}:{seconds // 60 % 60:02.0f}:{seconds % 60:06.3f}"
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return "" if value is None else str(value)
