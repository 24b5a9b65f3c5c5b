"""Tables with no header, whose columns are known by their place."""

from collections.abc import Iterator
from dataclasses import replace

from supfl_core.datasets.formats.columns import header_of
from supfl_core.datasets.formats.source import Annotation, Format, Source
from supfl_core.datasets.formats.table import Table, annotations_in
from supfl_core.datasets.parsing.tables import Row
from supfl_core.datasets.parsing.times import looks_like_time


def first_with_times(source: Source, *columns: int) -> Row | None:
    """The first row of data, if in most rows these columns hold times.

    A row with one faulty time counts as data, so that it is refused and not skipped as a title.
    """
    rows = [row for row in source.first_rows if row[0] != "\\"]
    timed = [[looks_like_time(row[column]) for column in columns] for row in rows]
    is_data = all if source.spaced else any
    start = next((i for i, found in enumerate(timed) if is_data(found)), len(rows))
    if 2 * sum(map(all, timed[start:])) < max(len(rows) - start, 1):
        return None
    # Columns under a header that we do not know may be in any order.
    titles = (row for row in rows[:start] if not source.spaced and not row[0].startswith("#"))
    return None if any(len(row.cells) > max(columns) for row in titles) else rows[start]


def read_by_place(source: Source, first: Row, rows: list[Row], *roles: str) -> Iterator[Annotation]:
    """Read `rows` as if a header with these roles stood above `first`."""
    if source.spaced:  # The last column then runs to the end of the line.
        last = len(roles) - 1
        rows = [
            replace(row, cells=(*row.cells[:last], " ".join(row.cells[last:])))
            if len(row.cells) > len(roles)
            else row
            for row in rows
        ]
    return annotations_in(Table(source, header_of(Row(first.number - 1, roles)), rows))


def _shape(source: Source) -> tuple[Row, tuple[str, ...]] | None:
    name = source.path.stem.lower()
    if name == "steps" and (first := first_with_times(source, 1, 2)) and len(first.cells) == 4:
        return first, ("video", "start", "end", "step")
    if name == "marks" and (first := first_with_times(source, 1)) and len(first.cells) <= 3:
        return first, ("video", "time", "step")
    return None


def _read(source: Source) -> Iterator[Annotation]:
    if found := _shape(source):
        first, roles = found
        source.notes.add(f"{source.path.name} has no header, and was read as {','.join(roles)}")
        yield from read_by_place(source, first, source.rows, *roles)


FORMAT = Format("a table of steps or marks", lambda source: bool(_shape(source)), _read, True)
