"""Which column of a table of annotations is which: from `columns`, else from titles and cells.

Where these leave a doubt, a `ColumnsError` asks. Nothing here chooses between two readings that
would give different names or times.
"""

import operator
import re
from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import islice, pairwise

from supfl_core.base.errors import ColumnsError
from supfl_core.datasets.formats.source import Source
from supfl_core.datasets.options import COLUMN_ROLES, SPREADSHEET_UNITS, columns_text, parse_columns
from supfl_core.datasets.parsing.cells import (
    SECONDS_IN,
    TIMECODE,
    looks_like_time,
    parse_time,
    words_of,
)
from supfl_core.datasets.parsing.tables import HEAD_ROWS, TableRow, json_text
from supfl_core.datasets.parsing.text import folded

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
_TIMED = ("start", "end", "duration", "time")
# These often stand above other things than the steps' names.
_VAGUE = {"category", "annotation", "description", "text", "metadata"}
_FRAME_WORDS = {"frame", "frames", "keyframe"}
_NUMBER_WORDS = {"id", "number", "no", "index", "idx"}
_QUALIFIERS = {"name", "file", "filename", "path", "label", "title", *_NUMBER_WORDS}
_QUALIFIERS |= {"key", "step", "action", "temporal", "segment"}
_OF_TIMES = {"time", "t", "timestamp", "timecode", "tc", "point", "in", "of", "hh", "mm", "ss"}
_OF_TIMES |= {"ff", *SECONDS_IN, *_FRAME_WORDS, *_QUALIFIERS}
_STATUSES = {
    **dict.fromkeys(("start", "begin", "on", "onset", "in", "state start"), "START"),
    **dict.fromkeys(("stop", "end", "off", "offset", "out", "state stop"), "STOP"),
    **dict.fromkeys(("point", "state point"), "POINT"),
}
_SHOWN_ROWS = 5
_SAMPLED_ROWS = 2000
_SAME_TIME = 0.051  # One of two columns may be rounded to a tenth of a second.
NO_VALUE = ("", "na", "n/a", "-")


class TableColumn:
    """A column, and the role that its title suggests.

    Attributes:
        index: Its place, from 0.
        word: The word of `_SYNONYMS` that the title comes down to, or "". That gives the `role`.
        rank: Lower for the usual words: 0 for "start", and 1 for "begin".
        unit: "frames", a key of `SECONDS_IN`, or "" if the title names no unit.
        numbered: Whether the title, like "step id", announces numbers.
        cells: Those in the `sample` of rows that are not empty.
    """

    def __init__(self, index: int, title: str, sample: Sequence[TableRow] = ()) -> None:
        words = words_of(re.sub(r"(?i)(start|end|stop)(time|frame)", r"\1 \2", title[:80]))
        self.index, self.title, self.word = index, title, _main_word(words)
        self.role, self.rank = _ROLES.get(self.word, ("", 0))
        # In "hh:mm:ss.ms" and "ss.msec", the milliseconds are only the decimals.
        unit = "s" if "ss" in words else next((word for word in words if word in SECONDS_IN), "")
        self.unit = "frames" if _FRAME_WORDS.intersection(words) else unit
        self.numbered = bool(_NUMBER_WORDS.intersection(words))
        missing = ("",) if self.role == "step" else NO_VALUE
        self.cells = [row[index] for row in sample if row[index].lower() not in missing]

    @cached_property
    def holds_times(self) -> bool:
        return 2 * sum(map(looks_like_time, self.cells)) > len(self.cells)

    @property
    def holds_statuses(self) -> bool:
        """Whether it says of most rows that they are a START, a STOP or a POINT."""
        known = list(filter(None, map(status_of, self.cells)))
        in_pairs = {"START", "STOP"} <= set(known)
        return (in_pairs or "POINT" in known) and 4 * len(known) >= 3 * len(self.cells)

    @property
    def varies(self) -> bool:
        """Whether its cells differ, or are too few to tell."""
        return len(set(self.cells)) > 1 or len(self.cells) < 3

    def seconds(self, row: TableRow) -> float:
        """A rough reading of a cell, for comparing columns."""
        return parse_time(row[self.index].replace(",", "."), ".", SECONDS_IN.get(self.unit, 1))


def _main_word(words: Sequence[str]) -> str:
    """The word that has a role, if the others only qualify it, as in "start time (s)"."""
    whole = "".join(words)
    if whole.removesuffix("s") in _SYNONYMS["step"].split():
        return whole.removesuffix("s")
    if whole in _ROLES:
        return whole
    for word in (word for word in words if word in _ROLES):
        if set(words) - {word} <= (_OF_TIMES if _ROLES[word][0] in _TIMED else _QUALIFIERS):
            return word
    return ""


def roles_in(row: TableRow) -> set[str]:
    """The roles that a row would give as a header."""
    return {TableColumn(0, title).role for title in row.cells} - {""}


def status_of(cell: str) -> str | None:
    return _STATUSES.get(folded(cell).rstrip("."))


def _known_header(rows: Sequence[TableRow], spaced: bool) -> TableRow | None:
    """The row that names most roles, a time among them.

    A title or a sentence may name one by chance. So where only spaces separate the cells, every
    cell must name one. Where the time is the only role, times must stand below it.
    """
    fitting = {}
    for row, below in pairwise([*rows[:HEAD_ROWS], TableRow(0, ())]):
        roles = roles_in(row)
        if not roles & {"start", "time"} or row.has_times:
            continue
        if len(roles) == 1:
            timed = next(i for i, title in enumerate(row.cells) if TableColumn(i, title).role)
            if len(below.cells) != len(row.cells) or not looks_like_time(below[timed]):
                continue
        if not spaced or len(roles) == len(row.cells):
            fitting[row] = len(roles)
    return max(fitting, key=fitting.__getitem__, default=None)


def header_above_data(rows: Sequence[TableRow]) -> TableRow | None:
    """The row of unknown titles above the first times, or an empty row in its place."""
    for above, row in pairwise([TableRow(0, ()), *rows[:HEAD_ROWS]]):
        if row.has_times and not row[0].startswith("#"):
            fits = len(above.cells) >= len(row.cells) and not above[0].startswith("#")
            return above if fits else TableRow(row.number - 1, ())
    return None


class AnnotationTable:
    """The columns of one table, and the role of each once `settle` has run.

    Attributes:
        header: The row of titles. It has no cells if the table has none.
        rows: The table's rows, without a row of units.
        sample: Rows of data from all over the table.
        given: The setting `columns`.
        chosen: The column for each role.
    """

    def __init__(self, source: Source, header: TableRow, rows: list[TableRow]) -> None:
        self.source, self.header, self.rows = source, header, rows
        self.given = parse_columns(source.settings.columns or "")
        below = [row for row in rows if row.number > header.number]
        spread = below[:_SHOWN_ROWS] + below[_SHOWN_ROWS :: len(below) // _SAMPLED_ROWS + 1]
        self.sample = [row for row in spread if row.has_times]
        width = len(header.cells) or max((len(row.cells) for row in self.sample), default=0)
        self.columns = [TableColumn(i, header[i], self.sample) for i in range(width)]
        self.chosen: dict[str, TableColumn] = {}
        if below:
            self._take_units(below[0])

    @classmethod
    def of(cls, source: Source, rows: list[TableRow]) -> "AnnotationTable | None":
        """The table with the columns that the settings name, or None if it has no known header."""
        known = _known_header(rows, source.spaced)
        given = parse_columns(source.settings.columns or "")
        named = {role: folded(given[role]) for role in COLUMN_ROLES if given.get(role)}
        titles = {key for key in named.values() if not key.isdecimal()}
        titled = (row for row in rows[:HEAD_ROWS] if titles <= set(map(folded, row.cells)))
        header = next(titled, None) if titles else known or header_above_data(rows)
        if named and header and (table := cls(source, header, rows))._take_given(named):
            return table
        return cls(source, known, rows) if known else None

    def settle(self) -> None:
        """Give a column to every role that the settings left open."""
        if not self.chosen and any(self.given.get(role) for role in COLUMN_ROLES):
            self.source.note("Tables that lack what `columns` names were read without it")
            self.given = {}
        if "start" not in self.chosen:
            self._settle_time("start", self._titled("start") or self._titled("time"))
        if self._is_open("end"):
            self._settle_end()
        for role in ("user", "marks_at"):
            self._choose(role, self._titled(role))
        if self._is_open("video"):
            self._settle_video()
        if not self.has_ends:
            # Marks may be called Start and End, so the column titled "step" is never the status.
            others = (one for one in self.free if one.word != "step")
            self._choose("status", [one for one in others if one.holds_statuses])
        if self._is_open("step"):
            self._settle_name()

    @property
    def has_ends(self) -> bool:
        return "end" in self.chosen or "duration" in self.chosen

    @property
    def free(self) -> list[TableColumn]:
        """The columns that have no role yet, and are not empty."""
        return [one for one in self.columns if one.cells and one not in self.chosen.values()]

    def cell(self, row: TableRow, role: str) -> str:
        return row[self.chosen[role].index] if role in self.chosen else ""

    def names_videos(self, column: TableColumn) -> bool:
        cells = islice(dict.fromkeys(column.cells), 200)
        return any(self.source.find_video(json_text(cell) or cell) for cell in cells)

    def unit(self, column: TableColumn) -> str:
        """The unit of a column's numbers, or "" if nothing states it."""
        named = any(self.given.get(role) for role in ("start", "end"))
        stated = self.given.get("unit", "")
        return (stated if named or stated in SPREADSHEET_UNITS else "") or column.unit or stated

    def question(self, cause: str, role: str = "", answers: Sequence[str] = ()) -> ColumnsError:
        """Make the error that asks. `answers` are values that `role` could have."""
        known = {role: self._key(one) for role, one in self.chosen.items() if role in COLUMN_ROLES}
        example = f'{role} = "{answers[0]}"' if answers else "start, end, step and unit"
        return ColumnsError(
            f"{self.source.path}, row {self.header.number + (not self.header.cells)}: {cause}. "
            f"Set `columns`: in task.toml, that is {example} under [columns].",
            [columns_text(self.given | {role: answer}) for answer in answers],
            list(map(self._key, self.columns)),
            [[row[one.index] for one in self.columns] for row in self.sample[:_SHOWN_ROWS]],
            known | {key: value for key, value in self.given.items() if key == "unit"},
        )

    def ask_or_leave_out(self, question: ColumnsError) -> None:
        """Raise the question, unless the user or the table says that it holds no annotations."""
        # A sensor's log has a row per moment with several values, and lies beside its video.
        is_log = sum(one.holds_times for one in self.free) > 1 and len(self.sample) > 30
        if parse_columns(self.source.settings.columns or "").get("start") == "":
            self.source.note("Tables with unclear columns were left out, as asked")
        elif is_log and not self.has_ends and not self.source.expected:
            decision = "Tables that look like measurements were left out"
            self.source.note(f"{decision}; in signals/NAME/ they are a signal")
        else:
            raise question

    def _key(self, column: TableColumn) -> str:
        """What `columns` calls a column."""
        alike = sum(folded(one.title) == folded(column.title) for one in self.columns)
        by_title = alike == 1 and column.title and "=" not in column.title
        return column.title if by_title and not column.title.isdecimal() else str(column.index)

    def _take_units(self, row: TableRow) -> None:
        """Take a row of units or dashes, just below the header, into the columns."""
        timed = [one for one in self.columns if one.role in _TIMED]
        words = {one: row[one.index].strip("()[]-: ").lower() for one in timed}
        units = {one: word for one, word in words.items() if not re.fullmatch("(h*:?m+:s+)?", word)}
        if {*units.values()} <= {*SECONDS_IN, *_FRAME_WORDS} and any(row[c.index] for c in timed):
            for one, unit in units.items():
                one.unit = unit if unit in SECONDS_IN else "frames"
            self.rows = [other for other in self.rows if other is not row]

    def _take_given(self, named: dict[str, str]) -> bool:
        """Choose the columns that the settings name, and tell whether this table has them."""
        by_key = {folded(one.title): one for one in reversed(self.columns)}
        by_key |= {str(one.index): one for one in self.columns}
        if not by_key.keys() >= set(named.values()):
            return False
        self.chosen = {role: by_key[key] for role, key in named.items()}
        # Numbers fit any table, so they do not override a header such as video,start,end,step.
        ours = {one.role for one in self.columns if one.role and not one.rank and not one.numbered}
        moved = (key.isdecimal() and by_key[key].role != role for role, key in named.items())
        if len(ours) == len(self.columns) and any(moved):
            return False
        starts = [self.chosen["start"]] if "start" in named else self._titled("start", "time")
        return any(one.holds_times for one in starts)

    def _is_open(self, role: str) -> bool:
        return role not in self.chosen and self.given.get(role) != ""

    def _titled(self, *roles: str) -> list[TableColumn]:
        """The columns whose titles suggest these roles, the most usual title first."""
        left = (one for one in self.columns if one not in self.chosen.values())
        return sorted(
            (one for one in left if one.role in roles), key=lambda c: (c.numbered, c.rank)
        )

    def _choose(self, role: str, columns: Sequence[TableColumn], guessed: bool = False) -> None:
        """Take the first column, if there is one. The user is told of a guess."""
        if columns:
            self.chosen[role] = columns[0]
            if guessed:
                key = self._key(columns[0])
                self.source.note(f"The names of the {role}s were taken from column {key!r}")

    def _settle_end(self) -> None:
        start = self.chosen["start"]
        # Beside a time, a "length" is more often the video's than a step's.
        durations = [c for c in self._titled("duration") if start.role != "time" or not c.rank]
        if ends := self._titled("end"):
            self._settle_time("end", ends)
        elif durations:
            self._settle_time("duration", durations)
        elif start.role != "time":
            unknown = (one for one in self.free if not one.role)
            later = [one for one in unknown if self.always(one, operator.ge, start)]
            if later or self.source.path.stem.lower() == "steps":
                cause = "there is no `end` column; say which it is, or that the rows are marks"
                raise self.question(cause, "end", [*map(self._key, later), ""])

    def _settle_time(self, role: str, titled: list[TableColumn]) -> None:
        """Of several columns, those that need no frame rate go first. They must agree."""

        def needs_rate(column: TableColumn) -> bool:
            return self.unit(column) == "frames" or any(map(TIMECODE.match, column.cells))

        titled = [one for one in titled if one.holds_times] or titled
        titled = [one for one in titled if not needs_rate(one)] or titled
        first, *rivals = [one for one in titled if one.unit != "frames"] or titled
        for rival in rivals:
            close = self.always(first, lambda one, other: abs(one - other) < _SAME_TIME, rival)
            if first.cells != rival.cells and not (close and len(first.cells) == len(rival.cells)):
                cause = f"{first.title!r} and {rival.title!r} both give the {role}, and differ"
                keys = [] if role == "duration" else list(map(self._key, titled))
                raise self.question(cause, role, keys)
        self.chosen[role] = first

    def always(
        self, one: TableColumn, compare: Callable[[float, float], bool], other: TableColumn
    ) -> bool:
        """Whether, wherever `one` has a cell, it is a time that compares so with the other's."""
        rows = (row for row in self.sample if row[one.index].lower() not in NO_VALUE)
        try:
            return all(compare(one.seconds(row), other.seconds(row)) for row in rows)
        except ValueError:
            return False

    def _settle_video(self) -> None:
        titled, own = self._titled("video"), self.source.find_video("")

        def could_be(column: TableColumn) -> bool:
            if column.title.lower() == "name":  # It is the video's only beside a column of steps.
                return not titled and len(self._titled("step")) > 1
            return not (own or column.role or column.holds_times)

        if naming := list(filter(self.names_videos, titled)):
            self._choose("video", naming)
        elif naming := [one for one in self.free if could_be(one) and self.names_videos(one)]:
            if len({tuple(map(self.source.find_video, one.cells)) for one in naming}) > 1:
                cause = "several columns name videos"
                raise self.question(cause, "video", list(map(self._key, naming)))
            self._choose("video", naming, guessed=not own)
        else:  # In a file that is named after its video, "source" means another thing.
            self._choose("video", [c for c in titled if not own or c.title.lower() != "source"])

    def _settle_name(self) -> None:
        """Take the one column that is titled as the steps' names, or ask."""
        titled = [one for one in self.free if one.role == "step"]
        own = [one for one in titled if one.word == "step" and not one.numbered]
        with_words = [one for one in self.free if not one.numbered and not one.holds_times]
        worded = [one for one in with_words if one.role == "step"]
        texts = [one for one in with_words if not one.role and one.varies]
        best = own or [one for one in worded if one.word not in _VAGUE]
        if not best:
            best = (worded or titled) + texts
        elif not own and len(best) == 1 and not best[0].varies:
            # One title on every row may be the video's, or the session's.
            best += [one for one in worded + texts if one.varies]
        best = [one for i, one in enumerate(best) if all(one.cells != c.cells for c in best[:i])]
        # ELAN's export has the tier's name, whatever it is, above the steps' names.
        is_elan = self.chosen["start"].title.startswith("Begin Time - ")
        if len(best) > 1 or (best and not best[0].role and not is_elan):
            keys = list(map(self._key, best))
            cause = f"it is unclear whether the steps' names are in {' or '.join(map(repr, keys))}"
            raise self.question(cause, "step", [*keys, ""])
        self._choose("step", best, guessed=len(titled + texts) > 1 and not own)
