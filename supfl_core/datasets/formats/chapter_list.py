"""A chapter list, as in a video's description: "0:42 Pour the milk", among other text."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass

from supfl_core.datasets.formats.source import Annotation, Format, Source
from supfl_core.datasets.parsing.text import tidy

_CLOCK = r"\d{1,3}(?::\d\d){1,2}(?:[.,]\d{1,6})?"
_TIMES = rf"[(\[]?(?P<start>{_CLOCK})(?: ?(?:[-–—~]|to) ?(?P<end>{_CLOCK}))?[)\]]?"
_BULLET = r"(?:[^\w(\[]{1,4}|\d{1,3}[.)] )?"
_TIME_FIRST = re.compile(rf"{_BULLET}{_TIMES}(?![\d]|:\d| ?[ap]m\b)(?P<name>.*)", re.I)
_TIME_LAST = re.compile(rf"(?:[-*•] |\d{{1,3}}[.)] )?(?P<name>.*?)(?<![\d/]):?(?<!\d:){_TIMES}")
# A dash that touches a word, as in "-5 degrees", is part of the name.
_AFTER_TIME = re.compile(r"^(?: ?[-–—:|,;.•]+(?: |$)|[-–—:|,;])")
_BEFORE_TIME = re.compile(r"[-–—:|,;.@• ]+$")
_LONGEST_LINE = 500


@dataclass(frozen=True)
class _Line:
    row: int
    time_first: bool
    start: str
    end: str | None
    name: str


def _timed_lines(source: Source) -> Iterator[_Line]:
    for row, written in enumerate(source.lines if ":" in source.text else (), start=1):
        if ":" in written and len(line := tidy(written)) <= _LONGEST_LINE:
            line = line[1:-1] if line[0] == line[-1] == '"' else line
            if found := _TIME_FIRST.fullmatch(line) or _last(line):
                time_first = found.re is _TIME_FIRST
                name = (_AFTER_TIME if time_first else _BEFORE_TIME).sub("", found["name"]).strip()
                yield _Line(row, time_first, found["start"], found["end"], name)


def _last(line: str) -> re.Match[str] | None:
    """A sentence may end in a ratio such as 16:90, which is no faulty time."""
    found = _TIME_LAST.fullmatch(line)
    return None if found and re.search(r":[6-9]", found["start"]) else found


def _recognises(source: Source) -> bool:
    return not source.head.startswith("<") and any(_timed_lines(source))


def _read(source: Source) -> Iterator[Annotation]:
    """A chapter lasts until the next one, and the last until the video ends."""
    lines = list(_timed_lines(source))
    starts = {line.row: source.time(line.row, line.start) for line in lines}
    usual = 2 * sum(line.time_first for line in lines) >= len(lines)
    kept = [line for line in lines if line.time_first == usual or _in_the_list(line.row, starts)]
    kept.sort(key=lambda line: starts[line.row])
    if len(kept) < sum(bool(line.strip()) for line in source.lines):
        decision = "Lines of a chapter list that are no chapter were skipped"
        source.notes.add(decision, source.path.name)
    steps = []
    for line, following in zip(kept, [*kept[1:], None], strict=True):
        end = starts[following.row] if following else math.inf
        end = source.time(line.row, line.end) if line.end else end
        steps.append(source.step(line.row, line.name, starts[line.row], end))
    yield Annotation(steps=tuple(steps))


def _in_the_list(row: int, starts: dict[int, float]) -> bool:
    """Whether a line with its time in the odd place is a chapter, and not "Live at 18:00"."""
    if row - 1 not in starts and row + 1 not in starts:
        return False
    return starts.get(row - 1, -1) < starts[row] < starts.get(row + 1, math.inf)


FORMAT = Format("a chapter list", _recognises, _read)
