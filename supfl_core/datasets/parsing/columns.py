"""Delimited text of any length, as columns of numbers, times or names.

A `TextTable` looks at the top of a file, and streams the rest through Arrow's reader. Only a block
that Arrow refuses is read cell by cell, to mend it or to name the faulty row.
"""

import csv
import datetime
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice, pairwise, takewhile, zip_longest
from pathlib import Path
from statistics import mode
from typing import Any, TextIO

import numpy as np
from numpy.typing import NDArray

from supfl_core.base.errors import FormatError
from supfl_core.base.limits import MAX_ARRAY_BYTES, check_bytes
from supfl_core.datasets.parsing.cells import decimal_mark, parse_number, role_of
from supfl_core.datasets.parsing.tables import delimiter_of
from supfl_core.datasets.parsing.text import encoding_of, folded, quoted, tidy

_HEAD_LINES, _HEAD_CHARACTERS, _SAMPLE_ROWS = 200, 2**18, 10
_LONGEST_LINE = 2**24
_BLOCK_CHARACTERS = 2**22
_MISSING = ["", " ", "-", "NA", "N/A", "n/a", "#N/A", "nan", "NaN", "null", "NULL", "None"]
_ROWS_OF_NAMES = {"", "bodyparts", "individuals", "Name"}
_CONTENT = re.compile(r'[^\s,;|"\x1a]')
_COMMENT = re.compile(r"\s*(```|//|#(?![A-Z/0]+[!?]|N/A))")  # But not a spreadsheet's #DIV/0!.
_NUMBER = re.compile(r"[-+−]?([.,]?\d+([.,'’ ]\d{3})*([.,]\d*)?(e[-+]?\d+)?|nan|inf)", re.I)
_MOMENT = re.compile(
    r"^(?P<date>\d{1,4}[-/.]\d\d?[-/.]\d{1,4})?[ T_]*(?:(?P<h>\d+):)?(?P<m>\d+):(?P<s>\d\d)"
    r"(?:[.,](?P<part>\d+)|:(?P<ms>\d{3}))? ?(?P<half>[AaPp][Mm])? ?"
    r"(?:Z|UTC|(?P<zone>[-+]\d\d):?\d\d)?$"
)
_UNIT = re.compile(
    r"[\[(].*[\])]|.*[/^°%²].*|[-:]+|[kmuµμnc]?(s|m|g|v|n|pa|hz|ohms?|n\.?mm?)"
    r"|(deg|rad|(milli|micro)?sec|no.unit|local.flux).*",
    re.I,
)


@dataclass(frozen=True, eq=False)
class Column:
    """One column of a table of measurements.

    Attributes:
        title: Its header rows, joined. Empty if the table has none.
        values: (rows,) with NaN where one is missing. For text, indices into `names`.
        names: The different texts, in a column of text.
        unit: As a row of units has it. "clock" says that dates or h:mm:ss were made seconds.
    """

    title: str
    values: NDArray[Any]
    names: tuple[str, ...] | None = None
    unit: str = ""


class TextTable:
    """A text file, of which only the top has been read: where its values start, and their titles.

    Attributes:
        above: The lines above the rows of values.
        titles: One for each column, which is empty if it has none. So are the `units`.
        sample: The first and last rows of values in that top, as cells.
        width: The cells in a usual row, which may be fewer or more than there are columns.
    """

    def __init__(self, path: Path) -> None:
        check_bytes(path.stat().st_size, MAX_ARRAY_BYTES, str(path), "Store fewer rows a second.")
        with path.open("rb") as raw:  # Without a character that the cut may have split.
            encoding = encoding_of(raw.read(4096).rstrip(bytes(range(128, 256)))) or "utf_8"
        self.path, self._encoding = path, encoding.replace("utf_8", "utf_8_sig")
        lines, size = [], 0
        with self._opened() as file:
            for line in islice(iter(partial(file.readline, _LONGEST_LINE), ""), _HEAD_LINES):
                lines.append(line)
                if (size := size + len(line)) > _HEAD_CHARACTERS and len(lines) > 2 * _SAMPLE_ROWS:
                    break
        filled = [i for i, line in enumerate(lines) if _has_content(line)]
        self._delimiter = _delimiter([lines[i] for i in filled[-_SAMPLE_ROWS:]])
        rows = [_split(lines[i], self._delimiter) for i in filled]
        self.width = width = mode(map(len, rows[-_SAMPLE_ROWS:][::-1])) if rows else 0
        if (first := _first_values(rows, width)) is None:
            raise no_numbers(path)
        header, start = rows[:first], filled[first]
        full = [i for i, row in enumerate(header) if len(row) > 1]
        if full and len(header[full[-1]]) >= width > 2:  # Remarks may stand below the titles.
            header = header[: full[-1] + 1]
        if header and _are_titles(header[-1], width):
            start = filled[len(header) - 1] + 1
        else:  # NumPy writes titles as a comment.
            mark = _COMMENT.match(lines[start - 1]) if start else None
            comment = _split(mark.string[mark.end() :], self._delimiter) if mark else []
            header = [comment] if len(comment) == width else []
        self.above, values = lines[:start], rows[first:]
        self.sample = values[:_SAMPLE_ROWS] + values[_SAMPLE_ROWS:][-_SAMPLE_ROWS:]
        self.titles, self.units = _titles(header, self.sample, width)

    def cells(self, column: int) -> list[str]:
        """The column's cells in `sample`, without the missing ones."""
        return [row[column] for row in self.sample if row[column:] and row[column] not in _MISSING]

    def holds_numbers(self, column: int) -> bool:
        return _mostly(_NUMBER, self.cells(column))

    def count_rows(self) -> int:
        """The lines below the header that are neither empty nor comments."""
        with self._opened() as file:
            return sum(map(_has_content, islice(file, len(self.above), None)))

    def read(self) -> list[Column]:
        """All rows. Those at the end that are empty do not count."""
        import pyarrow as pa

        types = {}  # Of the columns of numbers. Half the memory serves a measurement, but no clock.
        for i, role in enumerate(map(role_of, self.titles)):
            if self.holds_numbers(i) and role not in ("label", "recording"):
                types[i] = "f4" if i and not role and len(self.cells(i)[0]) < 10 else "f8"
        decimal = decimal_mark(cell.lstrip("-−") for i in types for cell in self.cells(i))
        parts: list[list[Any]] = [[] for _ in self.titles]
        for row, block in self._blocks():
            try:
                found = self._by_arrow(block, types, decimal)
            except pa.ArrowInvalid:
                found = self._by_cell(block, row, types, decimal)
            with np.errstate(over="ignore"):
                for i, part in enumerate(found):
                    parts[i].append(np.array(part, types[i]) if i in types else part)
        return [
            Column(title, np.concatenate(parts.pop(0)), unit=self.units[i])
            if i in types
            else text_column(title, pa.chunked_array(parts.pop(0), pa.string()), self.path, decimal)
            for i, title in enumerate(self.titles)
        ]

    def _opened(self) -> TextIO:
        return self.path.open(encoding=self._encoding, errors="replace")

    def _blocks(self) -> Iterator[tuple[int, str]]:
        """Runs of whole lines, each with the number of its first row."""
        row = len(self.above) + 1
        with self._opened() as file:
            for _ in self.above:
                file.readline(_LONGEST_LINE)
            blocks = iter(lambda: file.read(_BLOCK_CHARACTERS) + file.readline(), "")
            for block, following in pairwise(chain(blocks, [""])):
                if not following:
                    end = len(block.rstrip(f' \n\x1a"{self._delimiter}'))
                    block = block[:end] + block[end:].partition("\n")[0].rstrip("\x1a")
                yield row, block
                row += block.count("\n")

    def _by_arrow(self, block: str, numeric: Collection[int], decimal: str | None) -> list[Any]:
        import pyarrow as pa
        from pyarrow import csv as arrow

        if self._delimiter == " " and ("  " in block or " \n" in block or "\n " in block):
            block = "\n".join(" ".join(line.split()) for line in block.split("\n"))
        kinds = [pa.float64() if i in numeric else pa.string() for i in range(len(self.titles))]
        kinds += [pa.null()] * (self.width - len(kinds))  # After a delimiter that ends each row.
        names, content = [str(i) for i in range(len(kinds))], block.encode()
        table = arrow.read_csv(
            pa.py_buffer(content),
            arrow.ReadOptions(
                use_threads=False, block_size=len(content) + 1, column_names=names[: self.width]
            ),
            # In a single column, an empty line is a missing value.
            arrow.ParseOptions(delimiter=self._delimiter, ignore_empty_lines=self.width > 1),
            arrow.ConvertOptions(
                column_types=dict(zip(names, kinds, strict=True)),
                null_values=_MISSING,
                decimal_point=decimal or ".",
                include_columns=names,
                include_missing_columns=True,
            ),
        )
        if '"' in block and table.num_rows < sum(map(bool, block.split("\n"))):
            raise pa.ArrowInvalid("A quotation mark has swallowed rows.")
        columns = (column.combine_chunks() for column in table.columns[: len(self.titles)])
        # Arrow's other ways into NumPy import pandas, which takes half a second.
        return [
            np.from_dlpack(one) if i in numeric and len(one) > 0 == one.null_count else one
            for i, one in enumerate(columns)
        ]

    def _by_cell(
        self, block: str, first_row: int, numeric: Collection[int], decimal: str | None
    ) -> list[Any]:
        """Skips comments, remarks and the header where it comes again, and fills short rows."""
        n_columns = len(self.titles)
        columns: list[list[Any]] = [[] for _ in self.titles]
        for number, line in enumerate(block.removesuffix("\n").split("\n"), start=first_row):
            row = _split(line, self._delimiter)
            is_remark = n_columns > 1 and not any(row[1:]) and not _is_value(line.strip())
            is_remark = is_remark and not re.match(r"\s*[-\d,;\t]", line)
            is_header = _has_content(line) and f"{line}\n" in self.above
            if is_remark or is_header or _COMMENT.match(line):
                continue
            if any(row[n_columns:]):
                raise FormatError(
                    f"{self.path}, row {number} has {len(row)} values where the table has "
                    f"{n_columns}. Give every row the same number of values."
                )
            for i, cell in enumerate((row + [""] * n_columns)[:n_columns]):
                try:
                    columns[i].append(_number(cell, decimal) if i in numeric else cell)
                except ValueError as error:
                    title = f", column {self.titles[i]!r}" if self.titles[i] else ""
                    raise FormatError(
                        f"{self.path}, row {number}{title}: {quoted(cell)} is not a number, or "
                        "could be two. Correct or empty it, and give a second table a file of "
                        "its own."
                    ) from error
        return columns


def no_numbers(path: Path) -> FormatError:
    return FormatError(f"{path} holds no rows of numbers. Write a column for each channel.")


def _has_content(line: str) -> bool:
    return bool(_CONTENT.search(line)) and not _COMMENT.match(line)


def _delimiter(lines: Sequence[str]) -> str:
    """Commas between numbers that spaces separate already are decimal commas."""
    words = lines[-1].strip().split(" ") if lines else []
    spaced = len(words) > 1 and all(re.fullmatch(r"([^,;|:\t]+(,\d[\deE+-]*)?)?", w) for w in words)
    return " " if spaced else delimiter_of("".join(line[:4000] + "\n" for line in lines)) or " "


def _split(line: str, delimiter: str) -> list[str]:
    cells = line.split() if delimiter == " " else line.split(delimiter)
    if '"' in line:
        with suppress(csv.Error):
            cells = next(
                csv.reader([line.strip(" \n")], delimiter=delimiter, skipinitialspace=True)
            )
    return [cell.strip() if cell.isascii() else tidy(cell) for cell in cells]


def _mostly(pattern: re.Pattern[str], cells: Sequence[str]) -> bool:
    return 2 * sum(bool(pattern.fullmatch(cell)) for cell in cells) >= len(cells) > 0


def _is_value(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell) or _MOMENT.fullmatch(cell))


def _first_values(rows: Sequence[Sequence[str]], width: int) -> int | None:
    """The first row that has values where the last rows do, and more values below it."""
    last = ([cell for cell in column if cell] for column in zip_longest(*rows[-_SAMPLE_ROWS:]))
    valued = [_mostly(_NUMBER, cells) or _mostly(_MOMENT, cells) for cells in last]
    for i, row in enumerate(rows):
        below = (len(one) == 1 or any(map(_is_value, one)) for one in rows[i + 1 : i + 3])
        if len(row) >= width - 1 and _is_values(row, valued) and all(below):
            return i
    return None


def _is_values(row: Sequence[str], valued: Sequence[bool]) -> bool:
    """A row that starts with a value counts, so that a fault in it is refused and not skipped."""
    counted = list(row if row[0] == "0" else row[1:])  # pandas heads unnamed columns 0, 1, 2…
    if len(row) > 1 and counted == list(map(str, range(len(counted)))):
        return row[0] != "0" and _is_value(row[0])
    own = [cell for cell, is_valued in zip(row, valued, strict=False) if cell and is_valued]
    if own and role_of(own[0]):
        return False
    return _is_value(row[0]) or 2 * sum(map(_is_value, own)) > len(own)


def _are_titles(row: Sequence[str], width: int) -> bool:
    """Whether a row spans the table, and is neither a title nor a setting such as "Rate,100"."""
    is_setting = sum(map(bool, row)) == 2 and _is_value(row[1]) and not _is_value(row[0])
    spans = len(row) >= width - 1 and any(row[1:])
    return (spans and not is_setting) or len(row) == width == 1


def _titles(
    header: list[list[str]], sample: list[list[str]], usual: int
) -> tuple[list[str], list[str]]:
    """Each column's title and unit. Rows above the titles join them if they name the columns."""
    units = header[-1] if len(header) > 1 and _are_titles(header[-2], len(header[-1])) else []
    units = header.pop() if _mostly(_UNIT, [cell for cell in units if cell]) else []
    rows = [*header[-1:], *(row[:usual] for row in sample)]
    width = max(i + 1 for row in rows for i, cell in enumerate(row) if cell or not i)
    titles = [tidy(cell) for cell in header.pop()] if header else []
    if len(titles) == width - 1 > 0 and sample[0][0] == "1" and role_of(titles[0]) == "time":
        titles.insert(0, "")  # R writes no title above its row numbers.
    titles = (titles + [""] * width)[:width]
    own = len(list(takewhile(role_of, titles)))  # The clock and the frames stand alone.
    for row in takewhile(lambda row: any(row[1:]), reversed(header)):
        # A name stands above the first of its columns only. OptiTrack's ids change with each take.
        spread = (row + [""] * width)[own:width]
        for i in range(1, len(spread)):
            spread[i] = spread[i] or spread[i - 1]
        joined = titles[:own] + [
            tidy(f"{a} {b}") for a, b in zip(spread, titles[own:], strict=True)
        ]
        tells_apart = len({*joined} - {""}) > len({*titles} - {""})
        names = own and len(row) >= width and {*row[:own]} <= _ROWS_OF_NAMES
        if (tells_apart or names) and not {"ID", "Parent"} & {*row[:2]}:
            titles = joined
    if any(titles) and not titles[0]:
        titles[0] = "index"
    return titles, (units + [""] * width)[:width]


def _number(cell: str, decimal: str | None) -> float:
    if cell in _MISSING:
        return np.nan
    word = folded(cell).replace("−", "-").lstrip("+'")
    if word in ("true", "false"):
        return float(word == "true")
    if word.lstrip("-") in ("nan", "inf", "infinity"):
        return np.nan
    return parse_number(word.removeprefix("-"), decimal) * (-1 if word.startswith("-") else 1)


def text_column(title: str, cells: Any, path: Path, decimal: str | None = ".") -> Column:
    """An Arrow column of text as a column of times, of numbers, or else of names."""
    import pyarrow.compute as pc

    cells = pc.utf8_trim_whitespace(cells.combine_chunks().fill_null(""))
    if _mostly(_MOMENT, cells.filter(pc.not_equal(cells, ""))[:_SAMPLE_ROWS].to_pylist()):
        return Column(title, _seconds(title, cells, path), unit="clock")
    coded = cells.dictionary_encode()
    texts, codes = coded.dictionary.to_pylist(), coded.indices.to_numpy()
    with suppress(ValueError):
        numbers = np.array([_number(text, decimal) for text in texts])
        if role_of(title) != "recording":  # 007 is a name.
            return Column(title, numbers[codes])
    texts = [tidy(text) if text not in _MISSING else "" for text in texts]
    names: dict[str, str] = {}
    for i in np.argsort(-np.bincount(codes), kind="stable"):  # The commonest spelling counts.
        texts[i] = texts[i] and names.setdefault(folded(texts[i]), texts[i])
    places = {name: i for i, name in enumerate(sorted(names.values()))}
    return Column(title, np.array([places.get(text, np.nan) for text in texts])[codes], (*places,))


def _seconds(title: str, cells: Any, path: Path) -> NDArray[Any]:
    """(rows,) from times such as 1:23.5 and 31/05/2024 2:01:23 PM. Dates count from 1970."""
    import pyarrow.compute as pc

    parts = pc.extract_regex(cells, _MOMENT.pattern)
    if faulty := set(cells.filter(parts.is_null()).unique().to_pylist()) - {*_MISSING}:
        raise FormatError(
            f"{path}, column {title!r}: {quoted(min(faulty))} is not a time. Write times as "
            "seconds, as 00:01:23.5 or as 2024-05-31 14:01:23.5."
        )

    def field(name: str, read: Any) -> NDArray[Any]:
        """Each field has few different texts, which are read once."""
        coded = parts.field(name).dictionary_encode()
        return np.asarray(read(coded.dictionary.to_pylist()))[coded.indices.to_numpy()]

    def number(name: str, before: str = "") -> NDArray[Any]:
        return field(name, lambda texts: [float(before + (text or "0")) for text in texts])

    half = field("half", lambda texts: [["", "am", "pm"].index(text.lower()) for text in texts])
    hours = np.where(half, number("h") % 12 + 12 * (half - 1), number("h")) - number("zone")
    seconds = 3600 * hours + 60 * number("m") + number("s") + number("part", "0.")
    seconds += number("ms", "0.") + 86400 * field("date", partial(_days, path))
    seconds[parts.is_null().to_numpy(zero_copy_only=False)] = np.nan
    return unwrapped(seconds, 86400 if hours.any() else 3600)


def _days(path: Path, dates: list[str]) -> list[int]:
    """Days since 1970. Day and month stand in the order that puts the dates closest together."""
    readings = []
    for order in ((0, 1, 2), (2, 1, 0), (2, 0, 1)):
        with suppress(ValueError):
            fields = [[int(re.split(r"[-/.]", date)[i]) for i in order] for date in dates if date]
            days = [datetime.date(y + 2000 * (y < 100), m, d).toordinal() for y, m, d in fields]
            readings.append([day - datetime.date(1970, 1, 1).toordinal() for day in days])
    if not readings:
        raise FormatError(f"{path} has dates that fit no calendar. Write them as 2024-05-31.")
    closest = iter(min(readings, key=lambda days: max(days, default=0) - min(days, default=0)))
    return [next(closest) if date else 0 for date in dates]


def unwrapped(values: NDArray[Any], period: float) -> NDArray[Any]:
    """A clock that starts again after each `period`, as at midnight, made to run on."""
    fall = -np.diff(values, prepend=np.nan)
    return np.asarray(values + period * np.cumsum((fall > 0.9 * period) & (fall <= period)))
