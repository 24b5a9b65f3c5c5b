"""Features as text: numbers separated by spaces, tabs, commas or semicolons."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from supfl_core.base.errors import FormatError, LimitError
from supfl_core.base.limits import MAX_ARRAY_BYTES, check_bytes
from supfl_core.base.notes import Notes
from supfl_core.datasets.arrays.stored import StoredArray
from supfl_core.datasets.parsing.tables import delimiter_of
from supfl_core.datasets.parsing.text import encoding_of, quoted

_LONGEST_LINE = 2**24
_PREAMBLE_LINES = 20
_CONTENT = re.compile(r'[^\s,;|"\x1a]')
_COMMENT = re.compile(r"```|#(?![A-Z/0]+[!?]|N/A)")  # But not a spreadsheet's #DIV/0!.
_INDEX_NAMES = {"", "frame", "frames", "index", "time", "timestamp", "unnamed: 0"}


@dataclass(frozen=True)
class _Dialect:
    delimiter: str | None
    decimal_comma: bool
    header_lines: int = 0
    index_columns: int = 0

    def cells(self, line: str) -> list[str]:
        plain = line if line.isascii() else unicodedata.normalize("NFKC", line)
        plain = plain.replace('"', "").replace("−", "-")
        if self.decimal_comma:
            plain = plain.replace(",", ".")
        return plain.rstrip(f" \n{self.delimiter or ''}").split(self.delimiter)


def list_text(path: Path, notes: Notes) -> list[StoredArray]:
    """Count rows and columns. The numbers are parsed only when they are needed."""
    check_bytes(path.stat().st_size, MAX_ARRAY_BYTES, str(path), "Save the features as .npy.")
    head = [line for _, line in islice(_lines(path), _PREAMBLE_LINES)]
    # Commas between numbers that spaces separate already are decimal commas.
    words = head[-1].split() if head else []
    spaced = len(words) > 1 and all(re.fullmatch(r"[^,;|]+(,\d[^,;|]*)?", w) for w in words)
    sample = "".join(line[:4000] + "\n" for line in head)
    delimiter = None if spaced and "\t" not in head[-1] else delimiter_of(sample)
    plain = _Dialect(delimiter, decimal_comma=delimiter != ",")
    rows = [plain.cells(line) for line in head]
    width = Counter(map(len, rows[::-1])).most_common(1)[0][0] if rows else 0
    first = next((i for i, cells in enumerate(rows) if _is_data(cells, width)), None)
    if first is None:
        raise FormatError(f"{path} holds no rows of numbers. Write one row of features per frame.")
    index_columns = 0
    if first:
        header = rows[first - 1]
        named = len(header) == len(rows[first]) and header[0].strip().lower() in _INDEX_NAMES
        index_columns = int(named)
        notes.add("The header above the features was skipped", path.name)
    if index_columns:
        notes.add("The first column counts frames or time, and was left out", path.name)
    dialect = _Dialect(delimiter, plain.decimal_comma, first, index_columns)
    shape = (sum(1 for _ in _lines(path)) - first, len(rows[first]) - index_columns)
    return [StoredArray(path, "", shape, 4, partial(_read, dialect, shape))]


def _is_data(cells: list[str], width: int) -> bool:
    """Whether a row is not a title, nor the 0, 1, 2… with which pandas heads its columns.

    A full row with any number in it is data, so that a fault in it is refused and not skipped.
    """
    texts = [cell.strip() for cell in cells]
    counted = texts if texts[0] == "0" else texts[1:]
    if len(counted) > 1 and counted == list(map(str, range(len(counted)))):
        return False
    numbers = [_is_number(text.strip("()-")) for text in texts]
    return all(numbers) or (len(cells) == width and any(numbers))


def _is_number(cell: str) -> bool:
    try:
        float(cell)
    except ValueError:
        return False
    return True


def _lines(path: Path) -> Iterator[tuple[int, str]]:
    """The lines that are neither empty nor comments, with their numbers."""
    with path.open("rb") as raw:
        encoding = encoding_of(raw.read(4096)) or "utf_8"
    with path.open(encoding=encoding.replace("utf_8", "utf_8_sig"), errors="replace") as file:
        for number, line in enumerate(iter(lambda: file.readline(_LONGEST_LINE), ""), start=1):
            if len(line) == _LONGEST_LINE:
                raise LimitError(f"{path}, row {number} is too long. Save the features as .npy.")
            if _CONTENT.search(line) and not _COMMENT.match(line):
                yield number, line


def _read(dialect: _Dialect, shape: tuple[int, int], path: Path, key: str) -> NDArray[Any]:
    rows = []
    for number, line in islice(_lines(path), dialect.header_lines, None):
        cells = dialect.cells(line)[dialect.index_columns :]
        if len(cells) != shape[1]:
            raise FormatError(
                f"{path}, row {number} has {len(cells)} values where the first row has "
                f"{shape[1]}. Give every frame the same number of values."
            )
        try:
            rows.append(np.array(cells, dtype=np.float64))
        except ValueError as error:
            cell = next((cell for cell in cells if not _is_number(cell)), line)
            raise FormatError(
                f"{path}, row {number}: {quoted(cell.strip())} is not a number. Fill it in."
            ) from error
    return np.array(rows)
