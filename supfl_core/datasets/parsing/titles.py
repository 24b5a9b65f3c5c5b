"""What a column's title says: its words, its unit of time, and its role among measurements.

Annotations have roles of their own, in `formats/roles.py`, since the same words mean other things
there: a "marker" is a step and no track, and a "position" is a time and no channel.
"""

import re
from functools import lru_cache

from supfl_core.datasets.parsing.text import folded
from supfl_core.datasets.parsing.times import SECONDS_IN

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
