"""Tables with a header, as steps.csv and marks.csv: CSV, TSV or XLSX."""

from collections import defaultdict
from collections.abc import Iterator

from supfl_core.base.annotations import Mark, MarksAt, Step
from supfl_core.base.limits import check_step_count
from supfl_core.datasets.formats.columns import Header, find_header, header_of, with_units_row
from supfl_core.datasets.formats.source import Annotation, Format, Source
from supfl_core.datasets.parsing.tables import TableRow
from supfl_core.datasets.parsing.text import folded, quoted
from supfl_core.datasets.parsing.times import decimal_mark, looks_like_time

_HEADER_ROWS = 30


class AnnotationTable:
    """The rows below a header, read by role."""

    def __init__(self, source: Source, header: Header, rows: list[TableRow]) -> None:
        self.source, self.header, self.columns = source, header, header.columns
        if header.has_steps:
            self.timed = ["start", "end" if "end" in self.columns else "duration"]
        else:
            self.timed = ["time" if "time" in self.columns else "start"]
        self.rows = [row for row in rows if self._is_data(row)]
        times = (self.cell(row, role) for row in self.rows for role in self.timed)
        self.decimal = decimal_mark(times)
        in_frames = {self.columns[role].unit is None for role in self.timed}
        if len(in_frames) > 1:
            raise source.error(header.row.number, "one time is in frames and one is not; use one")
        self.in_frames = in_frames.pop()

    def cell(self, row: TableRow, role: str) -> str:
        return row[self.columns[role].index] if role in self.columns else ""

    def time(self, row: TableRow, role: str) -> float:
        unit = self.columns[role].unit or 1.0
        return self.source.time(row.number, self.cell(row, role), self.decimal, unit)

    def step(self, row: TableRow) -> Step:
        start, second = (self.time(row, role) for role in self.timed)
        end = second if "end" in self.timed else start + second
        return self.source.step(row.number, self.cell(row, "step"), start, end)

    def marks_at(self, row: TableRow) -> MarksAt | None:
        stated = folded(self.cell(row, "marks_at"))
        if stated not in ("", "start", "middle"):
            raise self.source.error(row.number, f"marks_at is middle or start, not {stated!r}")
        if stated == "middle":
            return "middle"
        return "start" if stated or self.timed == ["start"] else None

    def _is_data(self, row: TableRow) -> bool:
        place = f"{self.source.path.name} row {row.number}"
        timed = self._has_time(row)
        alone = sum(map(bool, row.cells)) == 1
        if row is self.header.row:
            return False
        if not timed and header_of(row).columns.keys() == self.columns.keys():
            if list(map(folded, row.cells)) != list(map(folded, self.header.row.cells)):
                raise self.source.error(row.number, "a second table starts; give it its own file")
            return False
        if row.number <= self.header.row.number or (alone and not timed) or self._is_remark(row):
            self.source.notes.add("Titles and remarks in tables were skipped", place)
            return False
        width = max(self.header.row.width, len(self.header.row.cells))
        if len(row.cells) > width:
            if self.source.text and self.source.delimiter != "\t":
                raise self.source.error(
                    row.number,
                    f"there are {len(row.cells)} cells under a header of {width}; put quotation "
                    "marks around names and times that hold a comma",
                )
            self.source.notes.add("Cells with no header above them were not read", place)
        return True

    def _is_remark(self, row: TableRow) -> bool:
        first = next(cell for cell in row.cells if cell)
        if folded(first).rstrip(":") in ("total", "sum") and not self.cell(row, "step"):
            return "video" in self.columns
        return first.startswith("#") and not self._has_time(row)

    def _has_time(self, row: TableRow) -> bool:
        return any(looks_like_time(self.cell(row, role)) for role in self.timed)


def _recognises(source: Source) -> bool:
    return find_header(source.first_rows, spaced=source.spaced) is not None


def _read(source: Source) -> Iterator[Annotation]:
    for title, rows in source.sheets.items():
        if header := find_header(rows[:_HEADER_ROWS], spaced=source.spaced):
            header, rows = with_units_row(header, rows)
            _check_rivals(source, header)
            several = len(source.sheets) > 1 and "video" not in header.columns
            table = AnnotationTable(source, header, rows)
            yield from annotations_in(table, title if several else "")
        elif rows:
            source.notes.add("Sheets with no steps or marks were skipped", quoted(title))


def _check_rivals(source: Source, header: Header) -> None:
    for rival in header.rivals:
        chosen = header.columns[rival.role]
        if rival.rank == chosen.rank and rival.unit == chosen.unit:
            cause = f"{chosen.title!r} and {rival.title!r} both give the {rival.role}; rename one"
            raise source.error(header.row.number, cause)
        decision = f"In {source.path.name}, column {chosen.title!r} gives the {rival.role}, and not"
        source.notes.add(decision, repr(rival.title))


def annotations_in(table: AnnotationTable, video: str = "") -> Iterator[Annotation]:
    """The rows by video and person. `video` is for those that name none."""
    source = table.source
    groups: dict[tuple[str, str], list[TableRow]] = defaultdict(list)
    for row in table.rows:
        if "video" in table.columns and not table.cell(row, "video"):
            if not video:
                raise source.error(row.number, "the video's name is missing; fill it in")
            source.notes.add("Rows with no video were given the one above", source.path.name)
        video = table.cell(row, "video") or video
        groups[video, table.cell(row, "user")].append(row)
    if table.timed == ["start"]:
        if source.path.stem.lower() == "steps":
            cause = "there is no `end` column; add one, or call the file marks.csv"
            raise source.error(table.header.row.number, cause)
        source.notes.add("With no end column, the starts were read as marks", source.path.name)
    for (video, user), rows in groups.items():
        what = f"Video {video!r} in {source.path}" if video else str(source.path)
        check_step_count(len(rows), what)
        if table.header.has_steps:
            steps = tuple(map(table.step, rows))
            yield Annotation(video, steps, user=user, in_frames=table.in_frames)
        else:
            marks = (Mark(table.time(row, table.timed[0]), table.cell(row, "step")) for row in rows)
            at = table.marks_at(rows[0])
            yield Annotation(video, None, tuple(marks), at, user, table.in_frames)


FORMAT = Format("a table of steps or marks", _recognises, _read, names_videos=True)
