"""Which column of a table is which: from `columns`, else from the titles and the cells.

Where these leave a doubt, a `ColumnsError` asks. Nothing here chooses between two readings that
would give different names or times.
"""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice, zip_longest

from supfl_core.base.errors import ColumnsError
from supfl_core.base.options import COLUMN_ROLES, SPREADSHEET_UNITS, columns_text, parse_columns
from supfl_core.datasets.formats.source import Source
from supfl_core.datasets.parsing.tables import TableRow, unwrapped
from supfl_core.datasets.parsing.text import folded
from supfl_core.datasets.parsing.times import SECONDS_IN, TIMECODE, looks_like_time, parse_time
from supfl_core.datasets.parsing.titles import words_of

_HEADER_ROWS = 30
_TIMED = ("start", "end", "duration", "time")
_FRAME_WORDS = {"frame", "frames", "keyframe"}

# The first word of each role is the one that SupFL itself writes.
_SYNONYMS = {
    "video": "video file filename clip recording episode movie media path source",
    "start": "start begin beginning from onset in starts started",
    "end": "end stop finish to offset out until ends ended",
    "duration": "duration length",
    "time": "time timestamp mark moment at t frame keyframe seconds position",
    "step": "step keystep label action class activity chapter title event phase behavior behaviour "
    "narration gesture subtask marker name category annotation description text metadata",
    "user": "user annotator person rater labeler labeller coder",
    "marks_at": "marksat marks",
}
_ROLES = {
    word: (role, rank)
    for role, words in _SYNONYMS.items()
    for rank, word in enumerate(words.split())
}
STARTS = {"start", "begin", "on", "onset", "in", "state start"}
STOPS = {"stop", "end", "off", "offset", "out", "state stop"}
POINTS = {"point", "state point"}
_VAGUE = {"category", "annotation", "description", "text", "metadata"}
_TIME_WORDS = {"time", "timestamp", "timecode", "tc", "point", "in", "of", "hh", "mm", "ss", "ff"}
_NUMBER_WORDS = {"id", "number", "no", "index", "idx"}
_NAME_WORDS = {"name", "file", "filename", "path", "label", "title"}
_STEP_WORDS = {"key", "step", "action", "temporal", "segment"}
_SHOWN_ROWS = 5
_SAMPLED_ROWS = 2000
_SAME_TIME = 0.051  # One of two columns may be rounded to a tenth of a second.
NO_VALUE = ("", "na", "n/a", "-")


@dataclass(frozen=True)
class Column:
    """A column, and the role that its title suggests.

    Attributes:
        index: Its place, from 0.
        title: Its title, as written.
        role: A key of `_SYNONYMS`, or "" if the title suggests none.
        rank: Lower for the usual words: 0 for "start", and 1 for "begin".
        unit: "frames", a key of `SECONDS_IN`, or "" if the title names no unit.
        vague: Whether the title, like "description", often stands above other things than names.
        numbered: Whether the title, like "step id", announces numbers.
    """

    index: int
    title: str
    role: str = ""
    rank: int = 0
    unit: str = ""
    vague: bool = False
    numbered: bool = False


def _find_header(rows: Sequence[TableRow], *, spaced: bool = False) -> TableRow | None:
    """The row that names most roles, a time among them.

    A title or a sentence may name one by chance. So where only spaces separate the cells, every
    cell must name one. Where the time is the only role, times must stand below it.
    """
    fitting = {}
    for row, below in zip_longest(rows[:_HEADER_ROWS], rows[1:_HEADER_ROWS]):
        columns = columns_of(row)
        roles = {column.role for column in columns} - {""}
        if not roles & {"start", "time"} or any(map(looks_like_time, row.cells)):
            continue
        if len(roles) == 1:
            timed = next(column.index for column in columns if column.role)
            if not below or len(below.cells) != len(row.cells) or not looks_like_time(below[timed]):
                continue
        if not spaced or len(roles) == len(row.cells):
            fitting[row] = len(roles)
    return max(fitting, key=fitting.__getitem__, default=None)


def columns_of(header: TableRow) -> list[Column]:
    """A `Column` for each cell of a header."""
    return [_column(index, title) for index, title in enumerate(header.cells)]


def _column(index: int, title: str) -> Column:
    words = list(words_of(re.sub(r"(?i)(start|end|stop)(time|frame)", r"\1 \2", title[:80])))
    # In "hh:mm:ss.ms" and "ss.msec", the milliseconds are only the decimals.
    unit = "s" if "ss" in words else next((word for word in words if word in SECONDS_IN), "")
    unit = "frames" if _FRAME_WORDS.intersection(words) else unit
    numbered = bool(_NUMBER_WORDS.intersection(words))
    whole = "".join(words)
    if _ROLES.get(whole.removesuffix("s"), ("",))[0] == "step":
        whole = whole.removesuffix("s")
    for word in [whole] if whole in _ROLES else (w for w in words if _only_qualified(w, words)):
        return Column(index, title, *_ROLES[word], unit, word in _VAGUE, numbered)
    return Column(index, title, unit=unit, numbered=numbered)


def _only_qualified(word: str, words: list[str]) -> bool:
    """Whether `word` has a role and the others only qualify it, as in "start time (s)"."""
    role, _ = _ROLES.get(word, ("", 0))
    qualifiers = _NUMBER_WORDS | _NAME_WORDS | _STEP_WORDS
    if role in _TIMED:
        qualifiers = qualifiers | _TIME_WORDS | _FRAME_WORDS | SECONDS_IN.keys() | {"t"}
    others = [other for other in words if other != word]
    # In "time in seconds" and "time start", the first role to fit is not the one that is meant.
    outranked = role == "time" and {"start", "end"}.intersection(others)
    return bool(role) and not outranked and qualifiers.issuperset(others)


def as_status(cell: str) -> str:
    return folded(cell).rstrip(".")


def _are_statuses(cells: Sequence[str]) -> bool:
    """Whether a column says of most rows that they are a START, a STOP or a POINT."""
    words = list(map(as_status, cells))
    known = [word for word in words if word in STARTS | STOPS | POINTS]
    in_pairs = STARTS.intersection(known) and STOPS.intersection(known)
    return bool(in_pairs or POINTS.intersection(known)) and 4 * len(known) >= 3 * len(words)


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
        known = _find_header(rows, spaced=source.spaced)
        given = parse_columns(source.settings.columns or "")
        named = {role: given[role] for role in COLUMN_ROLES if given.get(role)}
        titles = {folded(key) for key in named.values() if not key.isdecimal()}
        titled = (row for row in rows[:_HEADER_ROWS] if titles <= set(map(folded, row.cells)))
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
            statuses = [one for one in others if _are_statuses(self.cells(one))]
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
        return (stated if named or stated in SPREADSHEET_UNITS else "") or column.unit or stated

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
        words = {one: word for one, word in words.items() if one.role in _TIMED}
        units = {one: "frames" if word in _FRAME_WORDS else word for one, word in words.items()}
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
    for row in rows[:_HEADER_ROWS]:
        n_times = sum(map(looks_like_time, row.cells))
        if n_times and not row[0].startswith("#"):
            fits = above and len(above.cells) >= len(row.cells) and not above[0].startswith("#")
            return above if fits else TableRow(row.number - 1, ())
        above = row
    return None
