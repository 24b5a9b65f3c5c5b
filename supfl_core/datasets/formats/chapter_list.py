"""A chapter list, as in a video's description: "0:42 Pour the milk", among other text.

A description also mentions times in passing, so only lines that form a list are chapters.
"""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise, zip_longest
from statistics import median

from supfl_core.datasets.formats.source import Annotation, Format, Source
from supfl_core.datasets.parsing.text import tidy

_CLOCK = r"\d{1,3}(?::\d\d){1,2}(?:[.,]\d{1,6})?"
_TIMES = rf"[(\[]?(?P<start>{_CLOCK})(?: ?(?:[-–—~]|-->|to) ?(?P<end>{_CLOCK}))?[)\]]?"
_BULLET = r"(?:[^\w(\[]{1,4}|\d{1,3}[.)] )?"
_TIME_FIRST = re.compile(rf"{_BULLET}{_TIMES}(?![\d]|:\d| ?[ap]m\b)(?P<name>.*)", re.I)
_TIME_LAST = re.compile(rf"(?:[-*•] |\d{{1,3}}[.)] )?(?P<name>.*?)(?<![\d/]):?(?<!\d:){_TIMES}")
_TIME_WITHIN = re.compile(rf"(?: ?(?P<mark>[/|,;•·]| [-–—]) ?| ){_TIMES}(?=[ :–—-]+[^\W\d])")
_BETWEEN_TIME_LAST = re.compile(r"(?:(?<=:\d\d)|(?<=:\d\d[)\]])) ?[,;/|•·] ")
# A dash that touches a word, as in "-5 degrees", is part of the name.
_AFTER_TIME = re.compile(r"^(?: ?[-–—:|,;.•]+(?: |$)|[-–—:|,;])")
_BEFORE_TIME = re.compile(r"[-–—:|,;.@• ]+$")
_LEADS_TO_A_TIME = re.compile(r"\b(at|from|until|till|around|to|bei|um|à|vers|las|alle|aos) $")
_CHAPTERS = re.compile(r"\W*(chapters?|steps|time ?(stamps?|codes?)?|contents?)\W*", re.I)
_HEADING = re.compile(f".*:|{_CHAPTERS.pattern}", re.I)
_MUSIC = re.compile(r"\W*(music|songs?|(sound)?tracks? ?(list)?|playlist|credits)( used)?\W*", re.I)
_OGM = re.compile(r"\s*CHAPTER(\d+)(NAME)?\s*=(.*)", re.I)
_LONGEST_LINE = 500
_WORDS_IN_A_NAME = 4


@dataclass(frozen=True)
class _Line:
    """`in_prose` says that the time follows a sentence with nothing to set it apart."""

    row: int
    time_first: bool
    start: str
    end: str | None
    name: str
    in_prose: bool = False

    @property
    def seconds(self) -> float:
        """For putting lines in order. A faulty time is refused only in a chapter."""
        parts = reversed(self.start.replace(",", ".").split(":"))
        return sum(float(part) * 60**power for power, part in enumerate(parts))


def _line(row: int, found: re.Match[str]) -> _Line:
    time_first, written = found.re is _TIME_FIRST, found["name"]
    name = (_AFTER_TIME if time_first else _BEFORE_TIME).sub("", written).strip()
    bare = not time_first and written.strip() == name and found[0][-1].isdigit()
    is_sentence = bool(_LEADS_TO_A_TIME.search(written)) or len(name.split()) > _WORDS_IN_A_NAME
    return _Line(row, time_first, found["start"], found["end"], name, bare and is_sentence)


def _timed_lines(source: Source) -> Iterator[_Line]:
    for row, written in enumerate(source.lines if ":" in source.text else (), start=1):
        if ":" in written and len(line := tidy(written)) <= _LONGEST_LINE:
            line = line[1:-1] if line[0] == line[-1] == '"' else line
            if found := _TIME_FIRST.fullmatch(line):
                yield _line(row, found)
            elif all(parts := [_last(part) for part in _BETWEEN_TIME_LAST.split(line)]):
                yield from (_line(row, part) for part in parts if part)


def _last(line: str) -> re.Match[str] | None:
    """A sentence may end in a ratio such as 16:90, which is no faulty time."""
    found = _TIME_LAST.fullmatch(line)
    if not found or re.search(r":[6-9]", found["start"]) or re.search(_CLOCK, found["name"]):
        return None
    return found


def _one_to_a_line(lines: list[_Line]) -> Iterator[_Line]:
    """Split "0:00 Fold / 0:12 Cut", but not "0:40 Mix 1:10 with water"."""
    usual = len(lines) == 1
    for line, following in zip_longest(lines, lines[1:]):
        limit = following.seconds if following else math.inf
        while line.time_first and (found := _TIME_WITHIN.search(line.name)):
            name = _AFTER_TIME.sub("", line.name[found.end() :]).strip()
            rest = replace(line, start=found["start"], end=found["end"], name=name)
            alike = name[:1].islower() == line.name[:1].islower()
            starts_one = found["mark"] or (alike and (usual or following))
            if not (starts_one and line.seconds < rest.seconds < limit):
                break
            yield replace(line, name=line.name[: found.start()])
            line, usual = rest, True
        yield line


def _named_from_next_lines(source: Source, lines: list[_Line]) -> list[_Line]:
    """Where times stand alone, the names are all on the lines below them, or all above."""
    bare = [line.row for line in lines if not line.name]
    if 2 * len(bare) <= len(lines):
        return lines
    timed = {line.row for line in lines}
    texts = {row: tidy(line) for row, line in enumerate(source.lines, 1) if row not in timed}
    for reach in (1, 2):
        ways = [way for way in (reach, -reach) if all(texts.get(row + way) for row in bare)]
        if len(ways) == 2 and not _HEADING.fullmatch(texts[bare[0] - reach]):
            cause = "names may stand above or below their times; put each on its time's line"
            raise source.error(bare[0], cause)
        if ways:
            return [replace(line, name=line.name or texts[line.row + ways[0]]) for line in lines]
    return lines


def _chapters(source: Source) -> list[_Line]:
    """The lines that form a list, as they stand in the file."""
    lines = list(_one_to_a_line(list(_timed_lines(source))))
    alone = sum(bool(line.strip()) for line in source.lines) <= len({one.row for one in lines})
    usual = 2 * sum(line.time_first for line in lines) >= len(lines)
    from_the_start = any(line.seconds == 0 and line.time_first == usual for line in lines)
    padded = [None, *lines, None]
    lines = [
        line
        for before, line, after in zip(padded, lines, padded[2:], strict=False)
        if (line.time_first == usual and not line.in_prose)
        or (_follows_on(before, line, after) and (from_the_start or not line.in_prose))
    ]
    lines = _without_remarks(_own_list(source, lines))
    if len(lines) < 2:
        return [line for line in lines if alone and line.time_first]
    together = median(below.row - line.row for line, below in pairwise(lines)) <= 1
    in_order = all(line.seconds < below.seconds for line, below in pairwise(lines))
    regular = in_order and (from_the_start or len(lines) > 2 or not lines[0].name)
    return lines if alone or together or regular else []


def _own_list(source: Source, lines: list[_Line]) -> list[_Line]:
    """Of several lists of times, the one that is not the music's, or else is headed "Chapters"."""
    lists: list[tuple[str, list[_Line]]] = []
    for before, line in zip([None, *lines], lines, strict=False):
        between = source.lines[before.row if before else 0 : line.row - 1]
        heading = next((tidy(text) for text in reversed(between) if text.strip()), "")
        starts_again = before and between and line.seconds <= before.seconds
        if not before or starts_again or _MUSIC.fullmatch(heading) or _CHAPTERS.fullmatch(heading):
            lists.append((heading, []))
        lists[-1][1].append(line)
    if len(lists) > 1:
        lists = [(heading, own) for heading, own in lists if not _MUSIC.fullmatch(heading)]
    long = [(heading, own) for heading, own in lists if len(own) > 1]
    if len(long) < 2:
        return [line for _, own in lists for line in own]
    if len(headed := [own for heading, own in long if _CHAPTERS.fullmatch(heading)]) != 1:
        cause = 'a second list of times starts; delete one, or write "Chapters" above the steps'
        raise source.error(long[1][1][0].row, cause)
    return headed[0]


def _follows_on(before: _Line | None, line: _Line, after: _Line | None) -> bool:
    """Whether an odd line is a chapter all the same, and not "Live at 18:00"."""
    if line.in_prose and _LEADS_TO_A_TIME.search(f"{line.name} "):
        return False
    earlier = before.seconds if before and line.row - before.row <= 1 else None
    later = after.seconds if after and after.row - line.row <= 1 else None
    if earlier is None and later is None:
        return False
    return (-1 if earlier is None else earlier) < line.seconds < (later or math.inf)


def _without_remarks(lines: list[_Line]) -> list[_Line]:
    """Drop lines at either end that stand apart from the list, and are unlike its chapters."""
    if len(lines) < 3:
        return lines
    usual_gap = min(below.row - line.row for line, below in pairwise(lines)) or 1
    close = [i for i, (a, b) in enumerate(pairwise(lines)) if b.row - a.row <= usual_gap]
    core = lines[close[0] : close[-1] + 2]
    longest = max(_WORDS_IN_A_NAME - 1, *(len(line.name.split()) for line in core))
    cases = {line.name[:1].islower() for line in core}

    def is_alike(line: _Line) -> bool:
        return len(line.name.split()) <= longest and line.name[:1].islower() in cases

    above = [
        line
        for line in lines[: close[0]]
        if line.seconds < core[0].seconds and (line.seconds == 0 or is_alike(line))
    ]
    below = [one for one in lines[close[-1] + 2 :] if one.seconds > core[-1].seconds]
    return [*above, *core, *filter(is_alike, below)]


def _recognises(source: Source) -> bool:
    return not source.head.startswith("<") and bool(_chapters(source))


def _read(source: Source) -> Iterator[Annotation]:
    found = _chapters(source)
    lines = _named_from_next_lines(source, found)
    n_names = sum(before != after for before, after in zip(found, lines, strict=True))
    if len({line.row for line in lines}) + n_names < sum(bool(s.strip()) for s in source.lines):
        source.note("Lines of a chapter list that are no chapter were skipped")
    yield _steps(source, lines)


def _read_ogm(source: Source) -> Iterator[Annotation]:
    """mkvmerge's simple format: CHAPTER01=00:00:00.000, and below it CHAPTER01NAME=Fold."""
    found = [
        (row, one) for row, line in enumerate(source.lines, 1) if (one := _OGM.fullmatch(line))
    ]
    names = {one[1]: tidy(one[3]) for _, one in found if one[2]}
    timed = ((row, tidy(one[3]), names.get(one[1], "")) for row, one in found if not one[2])
    yield _steps(source, [_Line(row, True, time, None, name) for row, time, name in timed])


def _steps(source: Source, lines: list[_Line]) -> Annotation:
    """A chapter lasts until the next one, and the last until the video ends."""
    lines = sorted(lines, key=lambda line: source.time(line.row, line.start))
    steps = []
    for line, following in zip_longest(lines, lines[1:]):
        end = line.end or (following.start if following else math.inf)
        steps.append(source.step(line.row, line.name, line.start, end))
    return Annotation(steps=tuple(steps))


FORMAT = Format("a chapter list", _recognises, _read)
OGM = Format("OGM chapters", lambda source: bool(_OGM.match(source.head)), _read_ogm)
