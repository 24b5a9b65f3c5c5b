"""What a table's cells say: numbers and times as people write them, and the words of titles.

`role_of` gives a title's role among measurements. Annotations have roles of their own, in
`formats/roles.py`, since the same words mean other things there: a "marker" is a step and no
track, and a "position" is a time and no channel.
"""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

from supfl_core.datasets.parsing.text import folded, quoted

SECONDS_IN = {
    **dict.fromkeys(("ms", "msec", "millis", "millisecond", "milliseconds"), 1e-3),
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1.0),
    **dict.fromkeys(("m", "min", "mins", "minute", "minutes"), 60.0),
    **dict.fromkeys(("h", "hr", "hrs", "hour", "hours"), 3600.0),
}
LONGEST_TIME = 1e9

_CLOCK = re.compile(r"(?:(\d+):)?(\d+):(\d\d?)(?:[.,](\d+))?")
TIMECODE = re.compile(r"(\d\d?)[:;](\d\d)[:;](\d\d)([:;])(\d\d)")
_WITH_UNIT = re.compile(r"(\d[\d.,]*) ?([a-z]+)\.? ?")
_NUMBER = re.compile(r"(\d+\.?\d*|\.\d+)(e[+-]?\d+)?")
_GROUPED = re.compile(r"[1-9]\d{0,2}([., '’])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d*)?")
_EITHER_WAY = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_TIME_LIKE = re.compile(
    r"[+\-−']?[.,]?\d+([.,:'’]\d+| \d{3})*([eE][+-]?\d+)?"
    r"|\d\d?([:;]\d\d){3}"
    r"|0 days [\d:.]+|12:[\d:.,]+ ?AM|([\d.,]++ ?(ms|seconds|secs?|s|min|m|h) ?)+"
)
_FRACTION = re.compile(r"[+-]?[\d., '’]*([.,])\d+(?:[eE][+-]?\d+)?")

TIME_WORDS = {"time", "times", "timestamp", "timestamps", "datetime", "elapsed", "stamp", "t"}
_UNITS = SECONDS_IN | dict.fromkeys(("us", "μs", "usec", "micros", "microseconds"), 1e-6)
_UNITS |= dict.fromkeys(("ns", "nanos", "nanoseconds"), 1e-9)
_ID = "( (id|idx|index|number|num|no|count|code|name|type))?"
_ROLES = {
    "frame": f"coords|frames?{_ID}",  # DeepLabCut's frame numbers stand below "coords".
    "counter": r"index|unnamed 0|index level 0|.*\b(seq|counter|nsecs|nanosec|sub frame|frame id)"
    f"|(sample|packet|row){_ID}",
    "track": "id|handedness|(track|individual|instance|animal|person|object|hand|landmark|keypoint"
    f"|body ?part|joint|marker|sensor|device|tag){_ID}|face id",
    "recording": "(recording|video|take|clip|file|filename|set|trial|episode|demo|session|run"
    f"|sequence|experiment|subject|participant|user|patient){_ID}",
    "label": "label.*|.* label|(class|step|activity|action|phase|stage|behaviou?r|gesture|exercise"
    f"|task|subtask|annotation|target|ground truth|gt){_ID}",
}


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The decimal mark of a file's numbers: ".", "," or None where they do not agree on one.

    A value such as 1,234 says nothing alone, since its comma may group thousands. It counts only
    where every number of the file has three digits after its mark, as milliseconds do.
    """
    sure: set[str] = set()
    unsure: set[str] = set()
    whole = False
    for cell in cells:
        whole = whole or (cell.isdecimal() and cell != "0")
        found = _FRACTION.fullmatch(cell[:40])
        if found and cell.count(found[1]) == 1:
            (unsure if _EITHER_WAY.fullmatch(cell) else sure).add(found[1])
    if sure:
        return sure.pop() if len(sure) == 1 else None
    if unsure == {","}:
        return None if whole else ","
    return None if "," in unsure else "."


def parse_time(text: str, decimal: str | None = ".", unit: float = 1.0) -> float:
    """Read 83.5, 83,5, 1:23.5, 00:01:23,500 or 1m 23.5s as seconds.

    `decimal` is the file's `decimal_mark`, and `unit` the seconds in a bare number. The
    ValueError for anything else says what is wrong, for the caller to add file and row.
    """
    plain = unicodedata.normalize("NFKC", text[:80]).strip().lower().lstrip("+'")
    # Spreadsheets and pandas may write a duration as 12:01:23 AM or as 0 days 00:01:23.
    plain = re.sub(r"^12(:\d\d:[\d.,]+) ?am$", r"0\1", plain).removeprefix("0 days ")
    if not plain:
        raise ValueError("a time is missing")
    if re.fullmatch(r"[-−]0+([.,]0+)?", plain):
        return 0.0
    if re.match(r"[-−] ?[\d.,]", plain):
        raise ValueError(f"the time {quoted(text)} is negative; times count from the video's start")
    if clock := _CLOCK.fullmatch(plain):
        seconds = _from_clock(clock)
    elif (parts := _WITH_UNIT.findall(plain)) and not _WITH_UNIT.sub("", plain):
        if any(name not in SECONDS_IN for _, name in parts):
            raise _not_a_time(text)
        seconds = sum(parse_number(value, decimal) * SECONDS_IN[name] for value, name in parts)
    else:
        seconds = parse_number(plain, decimal) * unit
    if seconds > LONGEST_TIME:
        raise ValueError(f"{quoted(text)} is too large for a time from the video's start")
    return round(seconds, 12)


def parse_timecode(text: str, fps: float) -> float:
    """Read hh:mm:ss:ff as seconds. A semicolon before the frames marks a drop-frame timecode.

    A timecode counts whole frames, 30 to its second at 29.97 fps, and so runs slower than the
    clock. A drop-frame one makes up for that by skipping numbers in nine minutes out of ten.
    """
    found, whole = TIMECODE.fullmatch(text), round(fps)
    if not found:
        raise ValueError(f"{quoted(text)} is not a timecode such as 00:01:23:12")
    hours, minutes, seconds, frames = (int(found[i]) for i in (1, 2, 3, 5))
    if frames >= whole or max(minutes, seconds) >= 60:
        raise ValueError(
            f"{quoted(text)} is no timecode at {fps:g} frames a second; set `label_fps`"
        )
    minutes += 60 * hours
    drops = found[4] == ";" and abs(fps - whole) > 1e-3
    skipped = round(whole / 15) * (minutes - minutes // 10) if drops else 0
    return ((60 * minutes + seconds) * whole + frames - skipped) / fps


def looks_like_time(text: str) -> bool:
    """Whether a cell is meant as a time, though it may turn out negative or out of range."""
    return len(text) < 40 and bool(_TIME_LIKE.fullmatch(unicodedata.normalize("NFKC", text)))


def _from_clock(clock: re.Match[str]) -> float:
    hours, minutes, seconds = (int(part or 0) for part in clock.groups()[:3])
    if seconds >= 60 or (clock[1] is not None and minutes >= 60):
        raise ValueError(f"{quoted(clock[0])} has more than 59 minutes or seconds")
    return float(f"{hours * 3600 + minutes * 60 + seconds}.{clock[4] or 0}")


def parse_number(text: str, decimal: str | None) -> float:
    """Read a number with no sign, whose thousands may be grouped."""
    digits = text
    if _EITHER_WAY.fullmatch(text):
        mark = text[-4]
        if mark != decimal and (mark == "," or decimal == ","):
            raise ValueError(
                f"{quoted(text)} may mean {text.replace(mark, '')} or {text.replace(mark, '.')}; "
                "write the times with one decimal mark and no thousands separator"
            )
    elif grouped := _GROUPED.fullmatch(text):
        digits = text.replace(grouped[1], "")
    digits = digits.replace(",", ".")
    if not _NUMBER.fullmatch(digits):
        raise _not_a_time(text)
    return float(digits)


def _not_a_time(text: str) -> ValueError:
    return ValueError(f"{quoted(text)} is not a time; write it as 83.5, 1:23.5 or 00:01:23.500")


@lru_cache(maxsize=2**14)
def words_of(title: str) -> tuple[str, ...]:
    """The words and numbers of a title, in lower case: "noseX_2" has "nose", "x" and "2"."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z][a-z])|(?<=[a-z]{2})(?=[A-Z])", " ", title[:200])
    return tuple(re.findall(r"[^\W\d_]+|\d+", folded(spaced)))


def seconds_in(title: str) -> float | None:
    """The seconds in the unit that a title names, such as 0.001 for "Time (ms)"."""
    *others, last = "", *words_of(title)
    words = [last, *(word for word in others if len(word) > 1)]  # "S_1B20" is a device's name.
    return next((_UNITS[word] for word in words if word in _UNITS), None)


@lru_cache(maxsize=2**14)
def role_of(title: str) -> str:
    """The role that a title suggests: "time", a key of `_ROLES`, or "" for a measurement."""
    words = set(words_of(title))
    only_time = words <= {*TIME_WORDS, *_UNITS, "in", "unix", "epoch", "utc"}
    # A lone T may be a temperature, and a lone S or M anything.
    if only_time and words - {"t", "s", "m", "h", "min", "in", "epoch", "hr", "hour", "minute"}:
        return "time"
    text = " ".join(words_of(title))
    return next((role for role, pattern in _ROLES.items() if re.fullmatch(pattern, text)), "")


def is_no_feature(title: str, whole: bool) -> bool:
    """Whether a column counts or names the rows, which would give the answer away to a model."""
    role = role_of(title)
    return role in ("time", "frame", "counter") or folded(title) == "label" or bool(role and whole)
