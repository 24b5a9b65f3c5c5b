"""Tables of steps or marks, as steps.csv and marks.csv: CSV, TSV or XLSX.

`roles.py` tells which column is which, and this module reads the rows. A row has a start and an
end, or one time: that of a mark, of a START or a STOP, or of a frame. Bare numbers are taken for
seconds, until `with_units` holds them against the videos' lengths.
"""

import re
import statistics
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple, TypeAlias

from supfl_core.base.annotations import Mark, MarksAt, Step
from supfl_core.base.errors import AmbiguousError, ColumnsError
from supfl_core.base.notes import Notes
from supfl_core.datasets.formats.roles import NO_VALUE, AnnotationTable, roles_in, status_of
from supfl_core.datasets.formats.source import Annotation, Format, Source
from supfl_core.datasets.options import SPREADSHEET_UNITS, TIME_UNITS, parse_columns
from supfl_core.datasets.parsing.cells import (
    SECONDS_IN,
    TIMECODE,
    decimal_mark,
    looks_like_time,
    parse_timecode,
)
from supfl_core.datasets.parsing.tables import TableRow, json_text
from supfl_core.datasets.parsing.text import as_number, folded, quoted
from supfl_core.video import probe

_FEWEST_FRAMES = 10

FAR_PAST_THE_END = 1.5  # A step may run over a little, where a video was cut short.
_TOO_EARLY = 1 / 55  # Minutes that were taken for seconds lie in the first sixtieth.
_LEAST_SHARE = 0.05  # A unit under which the times end before this share is no answer.
_DOTTED = re.compile(r"(\d+)(?:[.,]([0-5]\d?))?")  # 1.23, typed so that 1:23 is not made hours.
_AS_HOURS = re.compile(r"(\d+:\d\d):00(?:[.,]0+)?")


class _ReadRow(NamedTuple):
    time: float
    end: float | None
    name: str
    row: TableRow


_Owner: TypeAlias = tuple[str, str]  # A video and a person.


def _recognises(source: Source) -> bool:
    tops = [source.first_rows] if source.text else source.sheets.values()
    return any(AnnotationTable.of(source, rows) for rows in tops)


def _read(source: Source) -> Iterator[Annotation]:
    for title, rows in source.sheets.items():
        if table := AnnotationTable.of(source, rows):
            try:
                table.settle()
            except ColumnsError as question:
                table.ask_or_leave_out(question)
                continue
            several = len(source.sheets) > 1 and "video" not in table.chosen
            yield from read_rows(table, title if several else "")
        elif rows:
            source.notes.add("Sheets with no steps or marks were skipped", quoted(title))


FORMAT = Format("a table of steps or marks", _recognises, _read, names_videos=True)


def read_rows(table: AnnotationTable, video: str = "") -> Iterator[Annotation]:
    """What the rows say of each video and person. `video` is for those that name none."""
    rows = [row for row in _with_whole_names(table) if _is_data(table, row)]
    times, groups = TableTimes(table, rows), defaultdict(list)
    for row in rows:
        if "video" in table.chosen and not table.cell(row, "video"):
            if not video:
                raise table.source.error(row.number, "the video's name is missing; fill it in")
            table.source.note("Rows with no video were given the one above")
        video = _name(table, row, "video") or video
        start, end = times.read(row, "start", video), None
        for role in ("end", "duration"):
            if table.cell(row, role).lower() not in NO_VALUE:
                end = times.read(row, role, video) + (start if role == "duration" else 0)
        read = _ReadRow(start, end, _name(table, row, "step"), row)
        groups[video, table.cell(row, "user")].append(read)
    question = times.question()
    for (video, user), found in _steps_and_marks(table, groups, times.in_frames).items():
        steps = tuple(one for one in found if isinstance(one, Step)) or None
        marks = tuple(one for one in found if isinstance(one, Mark))
        at = _marks_at(table, groups[video, user][0].row) if marks else None
        yield Annotation(video, steps, marks, at, user, times.in_frames, unit_question=question)


def ends_in_numbers(rows: Sequence[TableRow], name: int) -> bool:
    """Whether all rows have a number after the name, which may be a column of its own."""
    return all(len(row.cells) > name + 1 and looks_like_time(row.cells[-1]) for row in rows)


def _with_whole_names(table: AnnotationTable) -> list[TableRow]:
    """With spaces between the cells and no header, a name runs to the end of its line."""
    role, last = max(((role, one.index) for role, one in table.chosen.items()), key=lambda p: p[1])
    is_cut = table.given.get("step") and ends_in_numbers(table.sample, last)
    if table.header.cells or not table.source.spaced or role != "step" or is_cut:
        return table.rows
    return [replace(r, cells=(*r.cells[:last], " ".join(r.cells[last:]))) for r in table.rows]


def _is_data(table: AnnotationTable, row: TableRow) -> bool:
    """Skip headers, titles, remarks and totals. Refuse a row that does not fit the table."""
    header, source, chosen = table.header, table.source, table.chosen
    first, *others = filter(None, row.cells)
    is_total = folded(first).rstrip(":") in ("total", "sum") and not table.cell(row, "step")
    is_remark = row.number <= header.number or (is_total and "video" in chosen)
    if not any(looks_like_time(table.cell(row, role)) for role in ("start", "end", "duration")):
        if list(map(folded, row.cells)) == list(map(folded, header.cells)):
            return False
        if row.number > header.number and roles_in(row) >= {one.role for one in chosen.values()}:
            raise source.error(row.number, "a second table starts; give it its own file")
        is_remark = is_remark or not others or first.startswith("#")
    place, width = f"{source.path.name} row {row.number}", max(header.width, len(table.columns))
    if is_remark:
        source.notes.add("Titles and remarks in tables were skipped", place)
    elif len(row.cells) > width:
        if source.text and source.delimiter != "\t":
            raise source.error(
                row.number,
                f"there are {len(row.cells)} cells under a header of {width}; put quotation "
                "marks around names and times that hold a comma",
            )
        source.notes.add("Cells with no header above them were not read", place)
    return not is_remark


def _name(table: AnnotationTable, row: TableRow, role: str) -> str:
    if (name := json_text(cell := table.cell(row, role))) is None:
        cause = f"{quoted(cell)} holds several values; keep the {role}'s name"
        raise table.source.error(row.number, cause)
    return name


def _marks_at(table: AnnotationTable, row: TableRow) -> MarksAt | None:
    stated = folded(table.cell(row, "marks_at"))
    if stated not in ("", "start", "middle"):
        raise table.source.error(row.number, f"marks_at is middle or start, not {stated!r}")
    are_starts = not table.has_ends and table.chosen["start"].role == "start"
    return "middle" if stated == "middle" else "start" if stated or are_starts else None


def _steps_and_marks(
    table: AnnotationTable, groups: Mapping[_Owner, list[_ReadRow]], in_frames: bool
) -> Mapping[_Owner, Sequence[Step | Mark]]:
    if table.has_ends:
        return {owner: [_span(table.source, one) for one in own] for owner, own in groups.items()}
    if "status" in table.chosen:
        return {owner: list(_paired(table, own)) for owner, own in groups.items()}
    is_named, are_marks = "step" in table.chosen, table.source.path.stem.lower() == "marks"
    gap = _frame_gap(groups.values(), only_close=are_marks or not is_named)
    if gap and (is_named or not are_marks):
        return _from_frames(table, groups, gap, in_frames)
    if table.chosen["start"].role == "start":
        table.source.note("With no end column, the starts were read as marks")
    return {owner: [Mark(one.time, one.name) for one in own] for owner, own in groups.items()}


def _span(source: Source, one: _ReadRow) -> Step | Mark:
    if one.end is None or (one.end == one.time and source.path.stem.lower() != "steps"):
        source.note("Rows with no end or no length were read as marks")
        return Mark(one.time, one.name)
    return source.step(one.row.number, one.name, one.time, one.end)


def _paired(table: AnnotationTable, rows: Sequence[_ReadRow]) -> Iterator[Step | Mark]:
    """Join each START with the next STOP of its name. A POINT, or no status, is a mark."""

    def status(one: _ReadRow) -> str:
        cell = table.cell(one.row, "status")
        return status_of(cell) or cell or "POINT"

    def unpaired(one: _ReadRow, missing: str) -> Exception:
        cause = f"{quoted(one.name)} has no {missing} row; add one"
        return table.source.error(one.row.number, cause)

    begun: dict[str, _ReadRow] = {}
    # Where a step is repeated with no pause, its STOP comes before its next START.
    for one in sorted(rows, key=lambda one: (one.time, status(one) != "STOP")):
        name = folded(one.name)
        if (says := status(one)) == "POINT":
            yield Mark(one.time, one.name)
        elif says == "STOP":
            if name not in begun:
                raise unpaired(one, "START")
            yield Step(one.name, begun.pop(name).time, one.time)
        elif says != "START":
            raise table.source.error(one.row.number, f"{quoted(says)} is not START, STOP or POINT")
        elif begun.setdefault(name, one) is not one:
            raise unpaired(begun[name], "STOP")
    if begun:
        raise unpaired(next(iter(begun.values())), "STOP")


def _frame_gap(groups: Iterable[Sequence[_ReadRow]], *, only_close: bool) -> float | None:
    """The time from one row to the next, if the rows sample the videos and are no marks.

    Such rows are evenly spaced, and most repeat the name above them. With `only_close`, they must
    also be at most a second or a frame apart.
    """
    in_order = (sorted(own, key=lambda one: one.time) for own in groups)
    pairs = [(a, b) for own in in_order for a, b in pairwise(own) if b.time > a.time]
    if len(pairs) < _FEWEST_FRAMES:
        return None
    gap = statistics.median_low(b.time - a.time for a, b in pairs)
    close = gap < 1.001
    jitter = (0.5 if close else 0.05) * gap  # The frames of a phone's video are not even.
    repeats = sum(a.name == b.name and abs(b.time - a.time - gap) <= jitter for a, b in pairs)
    return gap if 2 * repeats > len(pairs) and (close or not only_close) else None


def _from_frames(
    table: AnnotationTable, groups: Mapping[_Owner, list[_ReadRow]], gap: float, in_frames: bool
) -> dict[_Owner, list[Step]]:
    """A row per frame has its step's name, or else a column of 0 and 1 for each step."""
    source, flags = table.source, [] if "step" in table.chosen else table.free
    if "step" not in table.chosen:
        cells = {one.row[flag.index] for own in groups.values() for one in own for flag in flags}
        if len(flags) < 2 or cells != {"0", "1"}:
            source.note("Tables with a row per frame and no column of names were left out")
            return {}
        source.note("Columns of 0 and 1 were read as steps, named by their titles")
    source.note("Runs of rows with one name, a row per frame, were read as steps")
    first = int(in_frames and all(min(one.time for one in own) == 1 for own in groups.values()))
    if first:
        source.note("Frames were counted from 1, as the first row has it")

    def frames(rows: Iterable[_ReadRow]) -> Iterator[Mark]:
        for one in sorted(rows, key=lambda one: one.time):
            names = [one.name, *(flag.title for flag in flags if one.row[flag.index] == "1")]
            for name in filter(None, names):
                yield Mark(one.time - first, source.step_names.get(as_number(name), name))

    return {owner: _runs(frames(own), gap) for owner, own in groups.items()}


def _runs(frames: Iterable[Mark], gap: float) -> list[Step]:
    """Make a step of each run of frames with one name. A frame lasts for `gap`."""
    steps: list[Step] = []
    latest: dict[str, int] = {}
    for frame in frames:
        i = latest.get(frame.name)
        if i is not None and frame.time - steps[i].end <= gap / 2:
            steps[i] = Step(frame.name, steps[i].start, frame.time + gap)
        else:
            latest[frame.name] = len(steps)
            steps.append(Step(frame.name, frame.time, frame.time + gap))
    # Rounded times must not make a step overlap the next.
    for i, (step, following) in enumerate(pairwise(steps)):
        if step.start < following.start and abs(following.start - step.end) <= gap / 2:
            steps[i] = Step(step.name, step.start, following.start)
    return steps


class TableTimes:
    """Reads the times in a table's `rows`, which all have one notation."""

    def __init__(self, table: AnnotationTable, rows: Sequence[TableRow]) -> None:
        self.table, self.source = table, table.source
        timed = [role for role in table.chosen if role in ("start", "end", "duration")]
        self.units: dict[str, str] = {role: table.unit(table.chosen[role]) for role in timed}
        cells = (table.cell(row, role) for row in rows for role in timed)
        self.cells = [cell for cell in cells if cell.lower() not in NO_VALUE]
        self.decimal, units = decimal_mark(self.cells), set(self.units.values())
        self.in_timecode = "hh:mm:ss:ff" in units or all(map(TIMECODE.fullmatch, self.cells))
        self.in_timecode &= bool(self.cells)
        self.bare = not any(":" in cell or cell[-1].isalpha() for cell in self.cells)
        self.in_frames = "frames" in units and not self.in_timecode
        if self.in_frames and not (self.bare and units == {"frames"}):
            raise table.question("one time is in frames and one is not")

    def read(self, row: TableRow, role: str, video: str) -> float:
        text, unit = self.table.cell(row, role), self.units[role]
        if self.in_timecode:
            rate = self._timecode_rate(video)
            try:
                return parse_timecode(text, rate)
            except ValueError as error:
                raise self.source.error(row.number, str(error)) from error
        if unit == "minutes.seconds" and (typed := _DOTTED.fullmatch(text)):
            text = f"{typed[1]}:{typed[2] or '':0<2}"
        elif unit == "mm:ss:00" and (typed := _AS_HOURS.fullmatch(text)):
            text = typed[1]
        seconds = SPREADSHEET_UNITS[unit] if "days" in unit else SECONDS_IN.get(unit, 1.0)
        return self.source.time(row.number, text, self.decimal, seconds)

    def question(self) -> ColumnsError | None:
        """Where the times were taken for seconds, which other units they could have."""
        titled, cells = set(self.units.values()) - {""}, self.cells
        is_ours = "marks_at" in self.table.chosen  # SupFL's marks may have only begun.
        if is_ours or "unit" in self.table.given or any(SECONDS_IN.get(u) != 1 for u in titled):
            return None
        units = ["mm:ss:00"] if any(map(_AS_HOURS.fullmatch, cells)) else []
        if self.bare:
            if all(map(_DOTTED.fullmatch, cells)) and not all(map(str.isdecimal, cells)):
                units.append("minutes.seconds")
            units += [*([] if titled else ["milliseconds", "frames", "minutes"]), "days", "days/60"]
        return self.table.question("its unit is unclear", "unit", units) if units else None

    def _timecode_rate(self, video: str) -> float:
        """The features' rate is no guide here: an editor counts the frames of the video."""
        source, rate = self.source, self.source.settings.label_fps
        recording = source.find_video(video) or source.find_video("")
        if not rate and recording and recording.video:
            rate = probe(recording.video).fps
        if not rate:
            raise AmbiguousError(
                f"{source.path} has timecodes (hh:mm:ss:ff), and does not say how many frames "
                "make a second. Set `label_fps`.",
                "label_fps",
            )
        source.note(f"Timecodes were read at {rate:.5g} frames a second; `label_fps` sets the rate")
        return rate


def with_units(
    found: Sequence[Annotation], durations: Mapping[str, float], rate: float | None, notes: Notes
) -> list[Annotation]:
    """Ask for the unit of times that do not fit their videos, or take them for frames.

    They are frames if at the `rate` of `label_fps` they fill most of the videos. Tables with the
    same columns in one folder are judged together: a short one may fit either way.
    """
    alike, in_frames = defaultdict(list), set()
    for one in found:
        if one.unit_question:
            alike[one.path.parent, *one.unit_question.keys].append(one)
    for tables in alike.values():
        times = {time for one in tables for time in one.times}
        shares = [time / durations[one.video] for one in tables for time in one.times]
        last, whole = max(shares, default=0), not any(time % 1 for time in times)
        # Too often outside to be a slip of typing, or too many at the very start to be chance.
        late = 2 * sum(share > 1.02 for share in shares) >= len(shares) and last > FAR_PAST_THE_END
        early = 0 < last < _TOO_EARLY and (len(times) > (3 if whole else 1) or max(times) < 0.1)
        if late and whole and rate and 0.5 < last / rate < 1.02:
            in_frames.update(tables)
            decision = "Whole numbers that fit their video only as frames were read as frames"
            names = (one.path.name for one in tables)
            notes.add(f"{decision}, from 0 and {rate:.5g} a second", *names)
        elif late or early:
            _ask(tables, last, whole)
    return [replace(one, in_frames=True) if one in in_frames else one for one in found]


def _ask(tables: Sequence[Annotation], last: float, whole: bool) -> None:
    """Offer the units that all the tables' notation allows, and under which their times fit."""
    first, *others = (one.unit_question for one in tables if one.unit_question)
    choices = {}
    for choice in first.choices:
        unit = parse_columns(choice)["unit"]
        fits = _LEAST_SHARE < last * TIME_UNITS[unit] < 1.1
        fits = fits or (unit == "frames" and whole and last > 1)
        if fits and all(choice in other.choices for other in others):
            choices[unit] = choice
    if last < 1:  # The marking may have only begun.
        choices["seconds"] = first.choices[0].rpartition("=")[0] + "=seconds"
    if choices:
        reading = "hours, minutes and seconds" if "mm:ss:00" in choices else "seconds"
        where = "after the end" if last > 1 else "all at the very start"
        message = (
            f"{tables[0].path}: as {reading}, its times lie {where} of their video, so is their "
            f"unit {' or '.join(choices)}? Set `columns`: in task.toml, that is "
            f'unit = "{next(iter(choices))}" under [columns].'
        )
        raise ColumnsError(message, list(choices.values()), first.keys, first.rows, first.known)
