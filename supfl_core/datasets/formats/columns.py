"""What the titles of a table's columns say, and which row holds them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest

from supfl_core.datasets.parsing.tables import TableRow
from supfl_core.datasets.parsing.times import SECONDS_IN, looks_like_time

HEADER_ROWS = 30
TIMED = ("start", "end", "duration", "time")
FRAME_WORDS = {"frame", "frames", "keyframe"}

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
_VAGUE = {"category", "annotation", "description", "text", "metadata"}
_TIME_WORDS = {"time", "timestamp", "timecode", "tc", "point", "in", "of", "hh", "mm", "ss", "ff"}
_NUMBER_WORDS = {"id", "number", "no", "index", "idx"}
_NAME_WORDS = {"name", "file", "filename", "path", "label", "title"}
_STEP_WORDS = {"key", "step", "action", "temporal", "segment"}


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


def find_header(rows: Sequence[TableRow], *, spaced: bool = False) -> TableRow | None:
    """The row that names most roles, a time among them.

    A title or a sentence may name one by chance. So where only spaces separate the cells, every
    cell must name one. Where the time is the only role, times must stand below it.
    """
    fitting = {}
    for row, below in zip_longest(rows[:HEADER_ROWS], rows[1:HEADER_ROWS]):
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
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", title[:80]).lower()
    words = re.findall(r"[^\W_]+", re.sub(r"(start|end|stop)(time|frame)", r"\1 \2", spaced))
    # In "hh:mm:ss.ms" and "ss.msec", the milliseconds are only the decimals.
    unit = "s" if "ss" in words else next((word for word in words if word in SECONDS_IN), "")
    unit = "frames" if FRAME_WORDS.intersection(words) else unit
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
    if role in TIMED:
        qualifiers = qualifiers | _TIME_WORDS | FRAME_WORDS | SECONDS_IN.keys() | {"t"}
    others = [other for other in words if other != word]
    # In "time in seconds" and "time start", the first role to fit is not the one that is meant.
    outranked = role == "time" and {"start", "end"}.intersection(others)
    return bool(role) and not outranked and qualifiers.issuperset(others)
