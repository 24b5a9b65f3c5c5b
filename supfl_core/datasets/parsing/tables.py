"""Delimited text to rows of cells."""

import csv
import io
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from supfl_core.base.errors import FormatError, LimitError
from supfl_core.base.limits import MAX_TABLE_COLUMNS, MAX_TABLE_ROWS
from supfl_core.base.text import from_spreadsheet_cell
from supfl_core.datasets.parsing.text import tidy
from supfl_core.datasets.parsing.times import looks_like_time

_DELIMITERS = "\t;|,"
_SAMPLE_ROWS = 60
_SAMPLE_CHARACTERS = 2**18
_DROP_FRAME = re.compile(
    r"(?<=[\t,])\d\d(;\d\d){3}(?=[\t,\n]|$)"
)  # Its semicolons divide no cells.
_FORCED_TEXT = re.compile(r'="(.*)"')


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


def make_row(number: int, cells: list[str]) -> TableRow | None:
    """Tidy the cells and drop the empty ones at the end. An empty row gives None."""
    texts = [_unguarded(tidy(cell)) for cell in cells[:MAX_TABLE_COLUMNS]]
    while texts and not texts[-1]:
        texts.pop()
    return TableRow(number, tuple(texts), len(cells)) if texts else None


def unwrapped(cell: str) -> str | None:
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
            if row := make_row(number, cells):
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
