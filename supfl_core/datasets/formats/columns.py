"""Finding a table's header, and what each of its columns is for."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest

from supfl_core.datasets.parsing.tables import TableRow
from supfl_core.datasets.parsing.times import SECONDS_IN, looks_like_time

# Earlier words win where a table has several columns for one role.
_SYNONYMS = {
    "video": "video file filename clip recording episode movie media path source",
    "start": "start begin beginning from onset in starts started",
    "end": "end stop finish to offset out until ends ended",
    "duration": "duration length",
    "time": "time timestamp mark moment at t frame keyframe seconds position",
    "step": "step keystep label action class activity chapter title event phase name category "
    "annotation description text",
    "user": "user annotator person rater labeler labeller coder",
    "marks_at": "marksat marks",
}
_ROLES = {
    word: (role, rank)
    for role, words in _SYNONYMS.items()
    for rank, word in enumerate(words.split())
}
_TIMED = ("start", "end", "duration", "time")
_TIME_WORDS = {"time", "timestamp", "point", "in", "of", "hh", "mm", "ss"}
_FRAME_WORDS = {"frame", "frames", "keyframe"}
_NUMBER_WORDS = {"id", "number", "no", "index", "idx"}
_NAME_WORDS = {"name", "file", "filename", "path", "label", "title"}


@dataclass(frozen=True)
class Column:
    """`unit` is the seconds in a bare number, or None for frames. A lower `rank` fits better."""

    index: int
    title: str
    role: str
    rank: tuple[int, int]
    unit: float | None = 1.0


@dataclass(frozen=True)
class Header:
    """`columns` has the best column for each role, and `rivals` those that came second."""

    row: TableRow
    columns: dict[str, Column]
    rivals: tuple[Column, ...]

    @property
    def has_steps(self) -> bool:
        return "start" in self.columns and bool({"end", "duration"} & self.columns.keys())

    @property
    def has_times(self) -> bool:
        return bool({"start", "time"} & self.columns.keys())


def find_header(rows: Sequence[TableRow], *, spaced: bool = False) -> Header | None:
    """The row that names most roles, a time among them.

    A title or a sentence may name one by chance. So where only spaces separate the cells, or the
    time is the only role, every cell must name one.
    """
    fitting = []
    for row, below in zip_longest(rows, rows[1:]):
        header = header_of(row)
        if not header.has_times or any(map(looks_like_time, row.cells)):
            continue
        complete = len(header.columns) == len(row.cells)
        if len(header.columns) == 1:
            complete &= below is not None and len(below.cells) == 1 and looks_like_time(below[0])
        if complete or not (spaced or len(header.columns) == 1):
            fitting.append(header)
    return max(fitting, key=lambda header: len(header.columns), default=None)


def with_units_row(header: Header, rows: list[TableRow]) -> tuple[Header, list[TableRow]]:
    """Take a row of units or dashes, just below the header, into the header."""
    below = next((row for row in rows if row.number > header.row.number), None)
    timed = [column for column in header.columns.values() if column.role in _TIMED]
    if below is None or not any(below[column.index] for column in timed):
        return header, rows
    columns = dict(header.columns)
    for column in timed:
        word = below[column.index].strip("()[]-: ").lower()
        if word in SECONDS_IN or word in _FRAME_WORDS:
            columns[column.role] = replace(column, unit=SECONDS_IN.get(word))
        elif not re.fullmatch(r"(h*:?m+:s+)?", word):
            return header, rows
    return replace(header, columns=columns), [row for row in rows if row is not below]


def header_of(row: TableRow) -> Header:
    found = [column for i, title in enumerate(row.cells) if (column := _column(i, title))]
    best: dict[str, Column] = {}
    for column in sorted(found, key=lambda column: column.rank):
        best.setdefault(column.role, column)
    # Beside a column of steps, "name" can only be the video's.
    named = next((column for column in found if column.title.lower() == "name"), None)
    if named and "video" not in best and best["step"] != named:
        found.remove(named)
        best["video"] = replace(named, role="video")
    return Header(row, best, tuple(column for column in found if best[column.role] != column))


def _column(index: int, title: str) -> Column | None:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", title[:80]).lower()
    words = re.findall(r"[^\W_]+", re.sub(r"(start|end|stop)(time|frame)", r"\1 \2", spaced))
    whole = _ROLES.get("".join(words))
    units = [SECONDS_IN[word] for word in words if word in SECONDS_IN and "ss" not in words]
    in_frames = bool(_FRAME_WORDS.intersection(words))
    candidates = [whole] if whole else [_qualified(word, words) for word in words]
    for role, rank in filter(None, candidates):
        if role in _TIMED:
            unit = None if in_frames else units[0] if units else 1.0
            return Column(index, title, role, (in_frames, rank), unit)
        return Column(index, title, role, (bool(_NUMBER_WORDS.intersection(words)), rank))
    return None


def _qualified(word: str, words: list[str]) -> tuple[str, int] | None:
    """The role of `word`, if the others only qualify it, as in "start time (s)" or "step id"."""
    role, rank = _ROLES.get(word, ("", 0))
    qualifiers = _NUMBER_WORDS | _NAME_WORDS | {"key", "step", "action"}
    if role in _TIMED:
        qualifiers = qualifiers | _TIME_WORDS | _FRAME_WORDS | SECONDS_IN.keys() | {"t"}
    others = [other for other in words if other != word]
    # In "time in seconds" and "time start", the first role to fit is not the one that is meant.
    outranked = role == "time" and {"start", "end"}.intersection(others)
    if not role or outranked or not qualifiers.issuperset(others):
        return None
    return role, rank
