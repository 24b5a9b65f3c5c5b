"""Which column of a table is which: from `columns`, else from the titles and the cells.

Where these leave a doubt, a `ColumnsError` asks. Nothing here chooses between two readings that
would give different names or times.
"""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from supfl_core.base.errors import ColumnsError
from supfl_core.base.options import COLUMN_ROLES, columns_text, parse_columns
from supfl_core.datasets.formats.columns import (
    FRAME_WORDS,
    HEADER_ROWS,
    TIMED,
    Column,
    columns_of,
    find_header,
)
from supfl_core.datasets.formats.events import are_statuses
from supfl_core.datasets.formats.source import Source
from supfl_core.datasets.parsing.tables import TableRow, unwrapped
from supfl_core.datasets.parsing.text import folded
from supfl_core.datasets.parsing.times import SECONDS_IN, TIMECODE, looks_like_time, parse_time

_SHOWN_ROWS = 5
_SAMPLED_ROWS = 2000
_SAME_TIME = 0.051  # One of two columns may be rounded to a tenth of a second.
NO_VALUE = ("", "na", "n/a", "-")


class Roles:
    """The columns of one table, and the role of each once `settle` has run.

    Attributes:
        header: The row of titles. It has no cells if the table has none.
        rows: The table's rows, without a row of units.
        sample: Rows of data from all over the table.
        chosen: The column for each role.
    """

    def __init__(self, source: Source, header: TableRow, rows: list[TableRow]) -> None:
        self.source, self.header, self.rows = source, header, rows
        self.given = parse_columns(source.settings.columns or "")
        below = [row for row in rows if row.number > header.number]
        spread = below[:_SHOWN_ROWS] + below[_SHOWN_ROWS :: len(below) // _SAMPLED_ROWS + 1]
        self.sample = [row for row in spread if any(map(looks_like_time, row.cells))]
        self.columns = columns_of(header)
        width = 0 if header.cells else max((len(row.cells) for row in self.sample), default=0)
        self.columns += [Column(index, "") for index in range(width)]
        self.chosen: dict[str, Column] = {}
        if below:
            self._take_units(below[0])

    @classmethod
    def of(cls, source: Source, rows: list[TableRow]) -> "Roles | None":
        """The table with the columns that the settings name, or None if it has no known header."""
        known = find_header(rows, spaced=source.spaced)
        given = parse_columns(source.settings.columns or "")
        named = {role: given[role] for role in COLUMN_ROLES if given.get(role)}
        titles = {folded(key) for key in named.values() if not key.isdecimal()}
        titled = (row for row in rows[:HEADER_ROWS] if titles <= set(map(folded, row.cells)))
        header = next(titled, None) if titles else known or header_above_data(rows)
        if named and header and (roles := cls(source, header, rows))._take_given(named):
            return roles
        return cls(source, known, rows) if known else None

    def settle(self) -> None:
        """Give a column to every role that the settings left open."""
        if not self.chosen and any(self.given.get(role) for role in COLUMN_ROLES):
            decision = "Tables that lack what `columns` names were read without it"
            self.source.notes.add(decision, self.source.path.name)
            self.given = {}
        self._settle_times()
        for role in ("user", "marks_at"):
            if titled := self._titled(role):
                self.chosen[role] = min(titled, key=lambda one: (one.numbered, one.rank))
        if "video" not in self.chosen and self.given.get("video") != "":
            self._settle_video()
        if not self.has_ends:
            # Marks may be called Start and End, so the column titled "step" is never the status.
            others = (one for one in self.free if one.role != "step" or one.rank)
            statuses = [one for one in others if are_statuses(self.cells(one))]
            self.chosen |= {"status": statuses[0]} if statuses else {}
        if "step" not in self.chosen and self.given.get("step") != "":
            self._settle_name()

    @property
    def has_ends(self) -> bool:
        return bool({"end", "duration"} & self.chosen.keys())

    @property
    def free(self) -> list[Column]:
        """The columns that have no role yet, and are not empty."""
        taken = {column.index for column in self.chosen.values()}
        return [one for one in self.columns if one.index not in taken and self.cells(one)]

    def cells(self, column: Column) -> list[str]:
        """The column's cells in `sample`, without the empty ones."""
        cells = (row[column.index] for row in self.sample)
        missing = ("",) if column.role == "step" else NO_VALUE
        return [cell for cell in cells if cell.lower() not in missing]

    def holds_times(self, column: Column) -> bool:
        cells = self.cells(column)
        return 2 * sum(map(looks_like_time, cells)) > len(cells)

    def names_videos(self, column: Column) -> bool:
        cells = islice(dict.fromkeys(self.cells(column)), 200)
        return any(self.source.find_video(unwrapped(cell) or cell) for cell in cells)

    def unit(self, column: Column) -> str:
        """The unit of a column's numbers, or "" if nothing states it."""
        named = any(self.given.get(role) for role in ("start", "end"))
        stated = self.given.get("unit", "")
        return (stated if named else "") or column.unit or stated

    def question(self, cause: str, role: str = "", answers: Sequence[str] = ()) -> ColumnsError:
        """Make the error that asks. `answers` are values that `role` could have."""
        known = {role: self.key(one) for role, one in self.chosen.items() if role in COLUMN_ROLES}
        choices = [columns_text(self.given | {role: answer}) for answer in answers]
        example = f'{role} = "{answers[0]}"' if answers else "start, end, step and unit"
        row = self.header.number + (not self.header.cells)
        return ColumnsError(
            f"{self.source.path}, row {row}: {cause}. Set `columns`: in task.toml, that is "
            f"{example} under [columns].",
            choices,
            [self.key(column) for column in self.columns],
            [[row[one.index] for one in self.columns] for row in self.sample[:_SHOWN_ROWS]],
            known | {key: value for key, value in self.given.items() if key == "unit"},
        )

    def key(self, column: Column) -> str:
        """What `columns` calls a column."""
        alike = sum(folded(one.title) == folded(column.title) for one in self.columns)
        by_title = alike == 1 and column.title and "=" not in column.title
        return column.title if by_title and not column.title.isdecimal() else str(column.index)

    def _take_units(self, row: TableRow) -> None:
        """Take a row of units or dashes, just below the header, into the columns."""
        words = {one: row[one.index].strip("()[]-: ").lower() for one in self.columns}
        words = {one: word for one, word in words.items() if one.role in TIMED}
        units = {one: "frames" if word in FRAME_WORDS else word for one, word in words.items()}
        units = {one: unit for one, unit in units.items() if unit in (*SECONDS_IN, "frames")}
        fits = all(one in units or re.fullmatch(r"(h*:?m+:s+)?", w) for one, w in words.items())
        if fits and any(row[one.index] for one in words):
            self.columns = [replace(one, unit=units.get(one, one.unit)) for one in self.columns]
            self.rows = [other for other in self.rows if other is not row]

    def _take_given(self, named: dict[str, str]) -> bool:
        """Choose the columns that the settings name, and tell whether this table has them."""
        by_key = {folded(one.title): one for one in reversed(self.columns)}
        by_key |= {str(one.index): one for one in self.columns}
        if any(folded(key) not in by_key for key in named.values()):
            return False
        self.chosen = {role: by_key[folded(key)] for role, key in named.items()}
        # Numbers fit any table, so they do not override a header such as video,start,end,step.
        plain = all(one.role and not one.rank and not one.numbered for one in self.columns)
        numbered = {role: self.chosen[role] for role, key in named.items() if key.isdecimal()}
        plain = plain and len({one.role for one in self.columns}) == len(self.columns)
        if plain and any(column.role != role for role, column in numbered.items()):
            return False
        starts = [self.chosen["start"]] if "start" in named else self._titled("start", "time")
        return any(map(self.holds_times, starts))

    def _titled(self, *roles: str) -> list[Column]:
        taken = {column.index for column in self.chosen.values()}
        return [one for one in self.columns if one.role in roles and one.index not in taken]

    def _settle_times(self) -> None:
        if "start" not in self.chosen:
            self._settle_time("start", self._titled("start") or self._titled("time"))
        if "end" in self.chosen or self.given.get("end") == "":
            return
        start = self.chosen["start"]
        # Beside a time, a "length" is more often the video's than a step's.
        durations = [
            one for one in self._titled("duration") if start.role != "time" or not one.rank
        ]
        if ends := self._titled("end"):
            self._settle_time("end", ends)
        elif durations:
            self._settle_time("duration", durations)
        elif start.role != "time":
            later = [self.key(one) for one in self.free if self._is_later(one, start)]
            if later or self.source.path.stem.lower() == "steps":
                cause = "there is no `end` column; say which it is, or that the rows are marks"
                raise self.question(cause, "end", [*later, ""])

    def _settle_time(self, role: str, titled: list[Column]) -> None:
        """Of several columns, those that need no frame rate go first. They must agree."""

        def needs_rate(column: Column) -> bool:
            return self.unit(column) == "frames" or any(map(TIMECODE.match, self.cells(column)))

        titled = [one for one in titled if self.holds_times(one)] or titled
        titled = [one for one in titled if not needs_rate(one)] or titled
        first, *rivals = sorted(titled, key=lambda one: (one.unit == "frames", one.rank))
        for rival in rivals:
            if (rival.unit == "frames") == (first.unit == "frames") and not self._agree(
                first, rival
            ):
                cause = f"{first.title!r} and {rival.title!r} both give the {role}, and differ"
                asked = "end" if role == "duration" else role
                raise self.question(
                    cause, asked, [self.key(one) for one in titled if asked == role]
                )
        self.chosen[role] = first

    def _seconds(self, row: TableRow, column: Column) -> float:
        return parse_time(row[column.index].replace(",", "."), ".", SECONDS_IN.get(column.unit, 1))

    def _agree(self, one: Column, other: Column) -> bool:
        differing = (row for row in self.sample if row[one.index] != row[other.index])
        with suppress(ValueError):
            gaps = (self._seconds(row, one) - self._seconds(row, other) for row in differing)
            return all(abs(gap) < _SAME_TIME for gap in gaps)
        return False

    def _is_later(self, column: Column, start: Column) -> bool:
        """Whether a column with an unknown title could hold the ends."""
        rows = (row for row in self.sample if row[column.index])
        with suppress(ValueError):
            later = all(self._seconds(row, column) >= self._seconds(row, start) for row in rows)
            return later and not column.role
        return False

    def _settle_video(self) -> None:
        titled = sorted(self._titled("video"), key=lambda one: (one.numbered, one.rank))
        naming = [one for one in titled if self.names_videos(one)]
        if not naming and not self.source.find_video(""):
            untitled = (one for one in self.free if not one.role or one.title.lower() == "name")
            naming = [one for one in untitled if self._could_be_videos(one, titled)]
            if len({tuple(map(self.source.find_video, self.cells(one))) for one in naming}) > 1:
                cause = "several columns name videos"
                raise self.question(cause, "video", list(map(self.key, naming)))
            for one in naming[:1]:
                self._note(one, "videos")
        elif not naming:
            # The file is named after its video, and a column such as "source" means another thing.
            named = [one for one in self._titled("step") if one.title.lower() == "name"]
            naming = [one for one in named if self._could_be_videos(one, titled)]
            titled = [one for one in titled if one.title.lower() != "source"]
        if found := naming or titled:
            self.chosen["video"] = found[0]

    def _could_be_videos(self, column: Column, titled: list[Column]) -> bool:
        if column.role == "step":  # "name" is the video's only beside a column of steps.
            return not titled and len(self._titled("step")) > 1 and self.names_videos(column)
        return not self.holds_times(column) and self.names_videos(column)

    def _settle_name(self) -> None:
        """Take the one column that is titled as the steps' names, or ask."""
        titled = [one for one in self.free if one.role == "step"]
        untitled = [one for one in self.free if not one.role and not one.numbered]
        texts = [one for one in untitled if not self.holds_times(one) and self._varies(one)]
        worded = [one for one in titled if not one.numbered and not self.holds_times(one)]
        own = [one for one in titled if not one.rank and not one.numbered]
        clear = own or [one for one in worded if not one.vague]
        if own or len(clear) > 1:
            best = clear
        elif clear:  # One title on every row may be the video's, or the session's.
            best = (
                clear if self._varies(clear[0]) else [*clear, *filter(self._varies, worded), *texts]
            )
        else:
            best = (worded or titled) + texts
        best = list({tuple(self.cells(one)): one for one in reversed(best)}.values())[::-1]
        # ELAN's export has the tier's name, whatever it is, above the steps' names.
        is_elan = self.chosen["start"].title.startswith("Begin Time - ")
        if len(best) > 1 or (best and not best[0].role and not is_elan):
            keys = list(map(self.key, best))
            cause = f"it is unclear whether the steps' names are in {' or '.join(map(repr, keys))}"
            raise self.question(cause, "step", [*keys, ""])
        if best:
            self.chosen["step"] = best[0]
            if len(titled + texts) > 1 and not own:
                self._note(best[0], "steps")

    def _varies(self, column: Column) -> bool:
        """Whether a column's cells differ, or are too few to tell."""
        cells = self.cells(column)
        return len(set(cells)) > 1 or len(cells) < 3

    def _note(self, column: Column, what: str) -> None:
        decision = f"The names of the {what} were taken from column {self.key(column)!r}"
        self.source.notes.add(decision, self.source.path.name)


def header_above_data(rows: Sequence[TableRow]) -> TableRow | None:
    """The row of unknown titles above the first times, or an empty row in its place."""
    above = None
    for row in rows[:HEADER_ROWS]:
        n_times = sum(map(looks_like_time, row.cells))
        if n_times and not row[0].startswith("#"):
            fits = above and len(above.cells) >= len(row.cells) and not above[0].startswith("#")
            return above if fits else TableRow(row.number - 1, ())
        above = row
    return None
