"""task.toml, which holds load options and a few settings that belong to the data."""

import difflib
import re
import tomllib
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

from supfl_core.base.annotations import DEFAULT_BACKGROUND, MarksAt
from supfl_core.base.errors import FormatError, InputError
from supfl_core.base.notes import Notes
from supfl_core.base.options import LOAD_OPTIONS, LoadOptions, as_text, one_of, option
from supfl_core.datasets.parsing.text import read_text


def _as_names(value: Any, name: str) -> tuple[str, ...]:
    return tuple(as_text(one, name) for one in (value if isinstance(value, list) else [value]))


@dataclass(frozen=True)
class TaskFile(LoadOptions):
    """One field for each key of task.toml."""

    background: tuple[str, ...] = option(
        tuple, "Names that are not steps.", _as_names, DEFAULT_BACKGROUND
    )
    marks: MarksAt = option(  # noqa: RUF009 (it returns a field)
        str, "Where in a step a mark sits.", one_of("middle", "start"), "middle"
    )
    window_frames: int | None = option(int, "Frames that a row of features describes.")
    credit: str = option(str, "Text shown wherever the data is.", default="")


def read_task_file(path: Path, notes: Notes) -> TaskFile:
    """Read task.toml. `weights` in it is relative to its folder."""
    text = read_text(path, notes).replace("\u00a0", " ")
    try:
        table = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise FormatError(
            f"{path} is not valid TOML: {error}. Write one setting a line, as in fps = 29.97, "
            "with text in straight quotes."
        ) from error
    known = [field.name for field in fields(TaskFile)]
    values = {}
    for written, value in table.items():
        key = written.strip().lower().replace("-", "_")
        if key in known:
            is_number = LOAD_OPTIONS.get(key) in (int, float)
            if is_number and re.fullmatch(r"\d{1,9}(\.\d+)?", str(value)):
                value = float(value)  # A number may stand in quotes.
            values[key] = value
        else:
            meant = "".join(f" (for {k}?)" for k in difflib.get_close_matches(key, known, 1))
            notes.add(f"Unknown settings in {path.name} were ignored", written + meant)
    try:
        settings = TaskFile().updated(values)
    except InputError as error:
        raise FormatError(f"In {path}, {error}") from error
    if settings.weights:
        settings = replace(settings, weights=str(path.parent / settings.weights))
    return settings
