"""A task's settings: the caller's keywords laid over task.toml."""

import difflib
import re
import tomllib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

import numpy as np

from supfl_core.base.annotations import DEFAULT_BACKGROUND, MarksAt
from supfl_core.base.checks import as_whole
from supfl_core.base.errors import FormatError, InputError
from supfl_core.base.notes import Notes
from supfl_core.base.segments import check_fps
from supfl_core.datasets.parsing.text import read_text

ORIENTATIONS = ("rows", "columns")


@dataclass(frozen=True)
class LoadOptions:
    """One field per key of task.toml. None leaves the choice to the loader."""

    activity: str | None = None
    fps: float | None = None
    label_fps: float | None = None
    segment_frames: int | None = None
    stride_frames: int | None = None
    backbone: str | None = None
    weights: str | None = None
    array: str | None = None
    tier: str | None = None
    orientation: str | None = None
    user: str | None = None
    background: tuple[str, ...] = DEFAULT_BACKGROUND
    marks: MarksAt = "middle"
    credit: str = ""

    def updated(self, values: Mapping[str, Any]) -> "LoadOptions":
        """A copy with every value that is not None checked and taken over."""
        given = {key: value for key, value in values.items() if value is not None}
        return replace(self, **{key: _CHECKS.get(key, _text)(key, given[key]) for key in given})


def read_settings(path: Path, notes: Notes) -> LoadOptions:
    """Read task.toml. `weights` in it is relative to its folder."""
    try:
        table = tomllib.loads(read_text(path, notes).replace("\u00a0", " "))
    except (ValueError, RecursionError) as error:
        if isinstance(error, InputError):
            raise
        raise FormatError(
            f"{path} is not valid TOML: {error}. Write one setting a line, as in fps = 29.97, "
            "with text in straight quotes."
        ) from error
    known = [field.name for field in fields(LoadOptions)]
    values = {}
    for written, value in table.items():
        key = written.strip().lower().replace("-", "_")
        if key in known:
            if _CHECKS.get(key) in (_rate, _count) and re.fullmatch(r"\d{1,9}(\.\d+)?", str(value)):
                value = float(value)  # A number may stand in quotes.
            values[key] = value
        else:
            meant = "".join(f" (for {k}?)" for k in difflib.get_close_matches(key, known, 1))
            notes.add(f"Unknown settings in {path.name} were ignored", written + meant)
    try:
        settings = LoadOptions().updated(values)
    except InputError as error:
        raise FormatError(f"In {path}, {error}") from error
    if settings.weights:
        settings = replace(settings, weights=str(path.parent / settings.weights))
    return settings


def _text(key: str, value: Any) -> str:
    if isinstance(value, bool) or not isinstance(value, str | int | Path) or "\0" in str(value):
        raise InputError(f"{key} must be text, not {value!r}.")
    return str(value)


def _rate(key: str, value: Any) -> float:
    if isinstance(value, int | float) and not 1e-6 < value < 1e6:
        raise InputError(f"{key} must be a positive number of frames a second, not {value!r}.")
    return check_fps(value)


def _count(key: str, value: Any) -> int:
    written_as_float = isinstance(value, float | np.floating) and float(value).is_integer()
    return as_whole(int(value) if written_as_float else value, key, most=2**31 - 1)


def _names(key: str, value: Any) -> tuple[str, ...]:
    return tuple(_text(key, name) for name in (value if isinstance(value, list) else [value]))


def _one_of(*choices: str) -> Callable[[str, Any], str]:
    def check(key: str, value: Any) -> str:
        choice = _text(key, value).strip().lower()
        if choice not in choices:
            raise InputError(f"{key} must be {' or '.join(map(repr, choices))}, not {value!r}.")
        return choice

    return check


_CHECKS: dict[str, Callable[[str, Any], Any]] = {
    "fps": _rate,
    "label_fps": _rate,
    "segment_frames": _count,
    "stride_frames": _count,
    "orientation": _one_of(*ORIENTATIONS),
    "marks": _one_of("middle", "start"),
    "background": _names,
}
