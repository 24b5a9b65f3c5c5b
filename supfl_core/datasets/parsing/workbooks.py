"""Spreadsheets to rows of cells."""

import datetime
import re
import warnings
from pathlib import Path
from typing import Any

from supfl_core.base.errors import FormatError, SupFLError
from supfl_core.base.limits import MAX_ANNOTATION_BYTES, MAX_TABLE_COLUMNS, check_bytes
from supfl_core.base.notes import Notes
from supfl_core.datasets.parsing.tables import TableRow, check_row_number, make_row
from supfl_core.datasets.parsing.trees import parse_xml
from supfl_core.datasets.parsing.zips import open_zip

_ROW_NUMBER = re.compile(rb'<row r="(\d{1,18})')
_HOURS_AND_MINUTES = re.compile(r"\[?hh?\]?:mm(;@)?", re.I)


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
                    content = part.read(entry.file_size)
                parse_xml(content, path, keep=False)
                check_row_number(max(map(int, _ROW_NUMBER.findall(content)), default=0), path)
    try:
        with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
            book = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
            return {sheet.title: _rows(sheet, path, notes) for sheet in book.worksheets}
    except SupFLError:
        raise
    except Exception as error:  # openpyxl lets the errors of its many parsers through.
        raise FormatError(
            f"{path} is not a readable workbook ({error}). Save it again as .xlsx or CSV."
        ) from error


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
        if row := make_row(number, [_text(cell, path, notes) for cell in cells[:width]]):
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
        return f"{seconds // 60:.0f}:{seconds % 60:06.3f}"
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return "" if value is None else str(value)
