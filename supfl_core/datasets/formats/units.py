"""The unit of a table's times: reading them in it, and noticing that they are not seconds."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from supfl_core.base.errors import AmbiguousError, ColumnsError
from supfl_core.base.notes import Notes
from supfl_core.base.options import SPREADSHEET_UNITS, TIME_UNITS, parse_columns
from supfl_core.datasets.formats.roles import NO_VALUE, AnnotationTable
from supfl_core.datasets.formats.source import Annotation
from supfl_core.datasets.parsing.tables import TableRow
from supfl_core.datasets.parsing.times import SECONDS_IN, TIMECODE, decimal_mark, parse_timecode
from supfl_core.video import probe

FAR_PAST_THE_END = 1.5  # A step may run over a little, where a video was cut short.
_TOO_EARLY = 1 / 55  # Minutes that were taken for seconds lie in the first sixtieth.
_LEAST_SHARE = 0.05  # A unit under which the times end before this share is no answer.
_DOTTED = re.compile(r"(\d+)(?:[.,]([0-5]\d?))?")  # 1.23, typed so that 1:23 is not made hours.
_AS_HOURS = re.compile(r"(\d+:\d\d):00(?:[.,]0+)?")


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
