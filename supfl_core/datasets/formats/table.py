"""Tables of steps or marks, as steps.csv and marks.csv: CSV, TSV or XLSX.

`roles.py` tells which column is which, and this module reads the rows. A row has a start and an
end, or one time: that of a mark, of a START or a STOP, or of a frame.
"""

import re
import statistics
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from supfl_core.base.annotations import Mark, MarksAt, Step
from supfl_core.base.errors import AmbiguousError, ColumnsError
from supfl_core.base.limits import check_step_count
from supfl_core.base.options import SPREADSHEET_UNITS, parse_columns
from supfl_core.datasets.formats.roles import (
    NO_VALUE,
    POINTS,
    STARTS,
    STOPS,
    Roles,
    as_status,
    columns_of,
)
from supfl_core.datasets.formats.source import Annotation, Format, Source
from supfl_core.datasets.parsing.tables import TableRow, unwrapped
from supfl_core.datasets.parsing.text import as_number, folded, quoted
from supfl_core.datasets.parsing.times import (
    SECONDS_IN,
    TIMECODE,
    decimal_mark,
    looks_like_time,
    parse_timecode,
)
from supfl_core.video import probe

Groups = dict[tuple[str, str], list[TableRow]]
"""Rows by video and person."""
_FEWEST_FRAMES = 10
_DOTTED = re.compile(r"(\d+)(?:[.,]([0-5]\d?))?")  # 1.23, typed so that 1:23 is not made hours.
_AS_HOURS = re.compile(r"(\d+:\d\d):00(?:[.,]0+)?")


class Event(NamedTuple):
    """A row with one time. `status` says whether its step starts or stops, if the table does."""

    time: float
    row: int
    name: str
    status: str = ""


class AnnotationTable:
    """The rows of a table whose columns have their roles."""

    def __init__(self, roles: Roles) -> None:
        self.roles, self.source, self.columns = roles, roles.source, roles.chosen
        self.timed: list[str]
        self.timed = [role for role in ("start", "end", "duration") if role in self.columns]
        self.units = {role: roles.unit(self.columns[role]) for role in self.timed}
        self.rows = [row for row in self._with_whole_names(roles.rows) if self._is_data(row)]
        times = [self._cell(row, role) for row in self.rows for role in self.timed]
        self.times = times = [time for time in times if time.lower() not in NO_VALUE]
        self.decimal = decimal_mark(times)
        in_timecode = "hh:mm:ss:ff" in self.units.values() or all(map(TIMECODE.fullmatch, times))
        self.in_timecode = bool(times) and in_timecode
        self.bare = not any(":" in time or time[-1].isalpha() for time in times)
        self.in_frames = "frames" in self.units.values() and not self.in_timecode
        if self.in_frames and not (self.bare and set(self.units.values()) == {"frames"}):
            raise roles.question("one time is in frames and one is not")

    def annotations(self, video: str = "") -> Iterator[Annotation]:
        """What the rows say of each video and person. `video` is for those that name none."""
        groups = self._groups(video)
        if self.roles.has_ends:
            found = {key: self._spans(rows, key[0]) for key, rows in groups.items()}
        else:
            found = self._moments(groups)
        units = self._other_units()
        question = self.roles.question("its unit is unclear", "unit", units) if units else None
        for (video, user), (steps, marks) in found.items():
            what = f"Video {video!r} in {self.source.path}" if video else str(self.source.path)
            check_step_count(len(steps) + len(marks), what)
            at = self._marks_at(groups[video, user][0]) if marks else None
            labels = (tuple(steps) or None, tuple(marks), at)
            yield Annotation(video, *labels, user, self.in_frames, unit_question=question)

    def _other_units(self) -> list[str]:
        """The units that the times could have, where they were taken for seconds."""
        titled, times = set(self.units.values()) - {""}, self.times
        is_ours = "marks_at" in self.columns  # As SupFL writes marks, which may have only begun.
        if (
            is_ours
            or "unit" in self.roles.given
            or any(SECONDS_IN.get(unit) != 1 for unit in titled)
        ):
            return []
        if not self.bare:
            return ["mm:ss:00"] if any(map(_AS_HOURS.fullmatch, times)) else []
        dotted = ["minutes.seconds"] if all(map(_DOTTED.fullmatch, times)) else []
        dotted = dotted if not all(map(str.isdecimal, times)) else []
        plain = [] if titled else ["milliseconds", "frames", "minutes"]
        return [*dotted, *plain, "days", "days/60"]

    def _groups(self, video: str) -> Groups:
        groups: Groups = defaultdict(list)
        for row in self.rows:
            if "video" in self.columns and not self._cell(row, "video"):
                if not video:
                    raise self.source.error(row.number, "the video's name is missing; fill it in")
                self._note("Rows with no video were given the one above")
            video = self._name(row, "video") or video
            groups[video, self._cell(row, "user")].append(row)
        return groups

    def _spans(self, rows: Sequence[TableRow], video: str) -> tuple[list[Step], list[Mark]]:
        """Rows with a start and an end. One with no end, or no length, is a mark."""
        steps, marks = [], []
        for row in rows:
            start = end = self._time(row, "start", video)
            if has_end := self._cell(row, self.timed[1]).lower() not in NO_VALUE:
                end = self._time(row, self.timed[1], video) + ("duration" in self.timed) * start
            if end == start and not (has_end and self.source.path.stem.lower() == "steps"):
                self._note("Rows with no end or no length were read as marks")
                marks.append(Mark(start, self._name(row)))
            else:
                steps.append(self.source.step(row.number, self._name(row), start, end))
        return steps, marks

    def _moments(self, groups: Groups) -> dict[tuple[str, str], tuple[list[Step], list[Mark]]]:
        """Rows with one time each: the starts and stops of steps, frames, or marks."""
        events = {key: [self._event(row, key[0]) for row in rows] for key, rows in groups.items()}
        if "status" in self.columns:
            return {key: _paired(self.source, found) for key, found in events.items()}
        are_marks = self.source.path.stem.lower() == "marks"
        gap = _frame_gap(events.values(), only_close=are_marks or "step" not in self.columns)
        if gap is None or (are_marks and "step" not in self.columns):
            if self.columns["start"].role == "start":
                self._note("With no end column, the starts were read as marks")
            return {
                key: ([], [Mark(e.time, e.name) for e in found]) for key, found in events.items()
            }
        if "step" not in self.columns:
            events = {key: self._switched_on(groups[key], found) for key, found in events.items()}
        if not any(events.values()):
            self._note("Tables with a row per frame and no column of names were left out")
            return {}
        self._note("Runs of rows with one name, a row per frame, were read as steps")
        if self.in_frames and all(min(found).time == 1 for found in events.values() if found):
            self._note("Frames were counted from 1, as the first row has it")
            events = {
                k: [e._replace(time=e.time - 1) for e in found] for k, found in events.items()
            }
        ids = self.source.step_names
        steps = {key: _runs(found, gap) for key, found in events.items()}
        return {
            key: ([replace(s, name=ids.get(as_number(s.name), s.name)) for s in found], [])
            for key, found in steps.items()
        }

    def _switched_on(self, rows: Sequence[TableRow], events: Sequence[Event]) -> list[Event]:
        """An event for each 1, in a table that has a column of 0 and 1 for each step."""
        columns = self.roles.free
        if len(columns) < 2 or any(
            row[one.index] not in ("0", "1") for row in rows for one in columns
        ):
            return []
        self._note("Columns of 0 and 1 were read as steps, named by their titles")
        timed = zip(rows, events, strict=True)
        return [
            e._replace(name=c.title) for row, e in timed for c in columns if row[c.index] == "1"
        ]

    def _event(self, row: TableRow, video: str) -> Event:
        time = self._time(row, "start", video)
        return Event(time, row.number, self._name(row), as_status(self._cell(row, "status")))

    def _cell(self, row: TableRow, role: str) -> str:
        return row[self.columns[role].index] if role in self.columns else ""

    def _name(self, row: TableRow, role: str = "step") -> str:
        name = unwrapped(self._cell(row, role))
        if name is None:
            cause = f"{quoted(self._cell(row, role))} holds several values; keep the {role}'s name"
            raise self.source.error(row.number, cause)
        return name

    def _time(self, row: TableRow, role: str, video: str) -> float:
        text = self._cell(row, role)
        if not self.in_timecode:
            unit = self.units[role]
            if unit == "minutes.seconds" and (typed := _DOTTED.fullmatch(text)):
                text = f"{typed[1]}:{typed[2] or '':0<2}"
            elif unit == "mm:ss:00" and (typed := _AS_HOURS.fullmatch(text)):
                text = typed[1]
            seconds = SPREADSHEET_UNITS[unit] if "days" in unit else SECONDS_IN.get(unit, 1.0)
            return self.source.time(row.number, text, self.decimal, seconds)
        rate = self._timecode_rate(video)
        try:
            return parse_timecode(text, rate)
        except ValueError as error:
            raise self.source.error(row.number, str(error)) from error

    def _timecode_rate(self, video: str) -> float:
        """The features' rate is no guide here: an editor counts the frames of the video."""
        rate = self.source.settings.label_fps
        recording = self.source.find_video(video) or self.source.find_video("")
        if not rate and recording and recording.video:
            rate = probe(recording.video).fps
        if not rate:
            raise AmbiguousError(
                f"{self.source.path} has timecodes (hh:mm:ss:ff), and does not say how many frames "
                "make a second. Set `label_fps`.",
                "label_fps",
            )
        self._note(f"Timecodes were read at {rate:.5g} frames a second; `label_fps` sets the rate")
        return rate

    def _marks_at(self, row: TableRow) -> MarksAt | None:
        stated = folded(self._cell(row, "marks_at"))
        if stated not in ("", "start", "middle"):
            raise self.source.error(row.number, f"marks_at is middle or start, not {stated!r}")
        if stated == "middle":
            return "middle"
        are_starts = self.timed == ["start"] and self.columns["start"].role == "start"
        return "start" if stated or are_starts else None

    def _with_whole_names(self, rows: list[TableRow]) -> list[TableRow]:
        """With spaces between the cells and no header, a name runs to the end of its line."""
        last = max(column.index for column in self.columns.values())
        name = self.columns.get("step")
        if self.roles.header.cells or not self.source.spaced or not name or name.index < last:
            return rows
        if self.roles.given.get("step") and ends_in_numbers(self.roles.sample, last):
            return rows
        return [replace(row, cells=(*row.cells[:last], " ".join(row.cells[last:]))) for row in rows]

    def _is_data(self, row: TableRow) -> bool:
        header, source = self.roles.header, self.source
        place = f"{source.path.name} row {row.number}"
        timed = self._has_time(row)
        alone = sum(map(bool, row.cells)) == 1
        if row is header or list(map(folded, row.cells if not timed else ())) == self._titles:
            return False
        if not timed and row.number > header.number and self._is_header(row):
            raise source.error(row.number, "a second table starts; give it its own file")
        if row.number <= header.number or (alone and not timed) or self._is_remark(row):
            source.notes.add("Titles and remarks in tables were skipped", place)
            return False
        width = max(header.width, len(self.roles.columns))
        if len(row.cells) > width:
            if source.text and source.delimiter != "\t":
                raise source.error(
                    row.number,
                    f"there are {len(row.cells)} cells under a header of {width}; put quotation "
                    "marks around names and times that hold a comma",
                )
            source.notes.add("Cells with no header above them were not read", place)
        return True

    @cached_property
    def _titles(self) -> list[str] | None:
        return list(map(folded, self.roles.header.cells)) or None

    def _is_header(self, row: TableRow) -> bool:
        roles = {column.role for column in columns_of(row)}
        return all(column.role in roles - {""} for column in self.columns.values())

    def _is_remark(self, row: TableRow) -> bool:
        first = next(cell for cell in row.cells if cell)
        if folded(first).rstrip(":") in ("total", "sum") and not self._cell(row, "step"):
            return "video" in self.columns
        return first.startswith("#") and not self._has_time(row)

    def _has_time(self, row: TableRow) -> bool:
        return any(looks_like_time(self._cell(row, role)) for role in self.timed)

    def _note(self, decision: str) -> None:
        self.source.notes.add(decision, self.source.path.name)


def ends_in_numbers(rows: Sequence[TableRow], name: int) -> bool:
    """Whether all rows have a number after the name, which may be a column of its own."""
    return all(len(row.cells) > name + 1 and looks_like_time(row.cells[-1]) for row in rows)


def ask_or_leave_out(roles: Roles, question: ColumnsError) -> None:
    """Raise the question, unless the user or the table itself says that it holds no annotations."""
    source = roles.source
    times = [one for one in roles.free if roles.holds_times(one)]
    # A sensor's log has a row per moment with several values, and lies beside its video.
    is_log = not roles.has_ends and len(times) > 1 and len(roles.sample) > 30
    if parse_columns(source.settings.columns or "").get("start") == "":
        source.notes.add("Tables with unclear columns were left out, as asked", source.path.name)
    elif is_log and not source.expected:
        decision = (
            "Tables that look like measurements were left out; in signals/NAME/ they are a signal"
        )
        source.notes.add(decision, source.path.name)
    else:
        raise question


def _recognises(source: Source) -> bool:
    tops = [source.first_rows] if source.text else source.sheets.values()
    return any(Roles.of(source, rows) for rows in tops)


def _read(source: Source) -> Iterator[Annotation]:
    for title, rows in source.sheets.items():
        if roles := Roles.of(source, rows):
            try:
                roles.settle()
            except ColumnsError as question:
                ask_or_leave_out(roles, question)
                continue
            several = len(source.sheets) > 1 and "video" not in roles.chosen
            yield from AnnotationTable(roles).annotations(title if several else "")
        elif rows:
            source.notes.add("Sheets with no steps or marks were skipped", quoted(title))


FORMAT = Format("a table of steps or marks", _recognises, _read, names_videos=True)


def _paired(source: Source, events: Iterable[Event]) -> tuple[list[Step], list[Mark]]:
    """Join each START with the next STOP of its name. A POINT, or no status, is a mark."""
    steps, marks = [], []
    begun: dict[str, Event] = {}
    # Where a step is repeated with no pause, its STOP comes before its next START.
    for event in sorted(events, key=lambda one: (one.time, one.status not in STOPS)):
        status, name = event.status, folded(event.name)
        if status in STOPS:
            if name not in begun:
                raise _unpaired(source, event, "START")
            steps.append(Step(event.name, begun.pop(name).time, event.time))
        elif not status or status in POINTS:
            marks.append(Mark(event.time, event.name))
        elif status not in STARTS:
            raise source.error(event.row, f"{quoted(status)} is not START, STOP or POINT")
        elif begun.setdefault(name, event) is not event:
            raise _unpaired(source, begun[name], "STOP")
    if begun:
        raise _unpaired(source, next(iter(begun.values())), "STOP")
    return steps, marks


def _unpaired(source: Source, event: Event, missing: str) -> Exception:
    return source.error(event.row, f"{quoted(event.name)} has no {missing} row; add one")


def _frame_gap(videos: Iterable[Sequence[Event]], *, only_close: bool) -> float | None:
    """The time from one row to the next, if the rows sample the videos and are no marks.

    Such rows are evenly spaced, and most repeat the name above them. With `only_close`, they must
    also be at most a second or a frame apart.
    """
    pairs = [(a, b) for events in videos for a, b in pairwise(sorted(events)) if b.time > a.time]
    if len(pairs) < _FEWEST_FRAMES:
        return None
    gap = statistics.median_low(b.time - a.time for a, b in pairs)
    close = gap < 1.001
    jitter = (0.5 if close else 0.05) * gap  # The frames of a phone's video are not even.
    repeats = sum(a.name == b.name and abs(b.time - a.time - gap) <= jitter for a, b in pairs)
    return gap if 2 * repeats > len(pairs) and (close or not only_close) else None


def _runs(events: Iterable[Event], gap: float) -> list[Step]:
    """Make a step of each run of rows with one name. A row lasts for `gap`."""
    steps: list[Step] = []
    latest: dict[str, int] = {}
    for event in sorted(events):
        i = latest.get(event.name)
        if i is not None and event.time - steps[i].end <= gap / 2:
            steps[i] = Step(event.name, steps[i].start, event.time + gap)
        elif event.name:
            latest[event.name] = len(steps)
            steps.append(Step(event.name, event.time, event.time + gap))
    # Rounded times must not make a step overlap the next.
    for i, (step, following) in enumerate(pairwise(steps)):
        if step.start < following.start and abs(following.start - step.end) <= gap / 2:
            steps[i] = Step(step.name, step.start, following.start)
    return steps
