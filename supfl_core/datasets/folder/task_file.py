"""task.toml, which holds load options and a few settings that belong to the data."""

import difflib
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any

from supfl_core.base.annotations import DEFAULT_BACKGROUND, MarksAt
from supfl_core.base.errors import FormatError, InputError
from supfl_core.base.notes import Notes
from supfl_core.base.options import (
    ORIENTATIONS,
    LoadOptions,
    as_roles,
    as_text,
    number,
    one_of,
    option,
    parse_signal_columns,
)
from supfl_core.datasets.parsing.text import read_text
from supfl_core.video.backbones import full_name


def _as_names(value: Any, name: str) -> tuple[str, ...]:
    return tuple(as_text(one, name) for one in (value if isinstance(value, list) else [value]))


_as_seconds = number(float, "a number of seconds", gt=-1e12, lt=1e12)


@dataclass(frozen=True)
class SignalSettings:
    """The keys of a table [signals.SIGNAL]."""

    fps: float | None = option(float, "Its rows a second.")
    offset: float = option(float, "The recording's time at its own time 0.", _as_seconds, 0.0)
    orientation: str | None = option(str, "Rows or columns are frames.", one_of(*ORIENTATIONS))
    min_likelihood: float | None = option(
        float, "Below it, a tracked point is a gap.", number(float, "a number from 0", ge=0)
    )
    columns: Mapping[str, tuple[str, ...]] = field(
        default_factory=dict, metadata={"check": as_roles}
    )


def _as_signal_settings(tables: Any, name: str = "signals") -> dict[str, SignalSettings]:
    checks = {one.name: one.metadata["check"] for one in fields(SignalSettings)}
    settings: dict[str, SignalSettings] = {}
    for signal, table in tables.items():
        where = f"{name}.{signal}"
        is_nested = isinstance(table, dict) and table and "columns" not in table
        if is_nested and all(isinstance(value, dict) for value in table.values()):
            # TOML takes the dot in [signals.observation.state] for a table in a table.
            inner = _as_signal_settings(table, where)
            settings |= {f"{signal}.{key}": one for key, one in inner.items()}
        elif isinstance(table, dict) and table.keys() <= checks.keys():
            values = {key: checks[key](value, f"{where}.{key}") for key, value in table.items()}
            settings[signal] = SignalSettings(**values)
        else:
            raise InputError(f"[{where}] must be a table with some of {', '.join(checks)}.")
    return settings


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
    order: str = option(str, "Whether videos keep to order.txt.", one_of("usual", "fixed"), "usual")
    credit: str = option(str, "Text shown wherever the data is.", default="")
    signal_settings: Mapping[str, SignalSettings] = field(
        default_factory=dict, metadata={"check": lambda tables, _: _as_signal_settings(tables)}
    )
    """The tables [signals.SIGNAL]. As a list or text, `signals` names those to use."""

    def of_signal(self, name: str) -> SignalSettings:
        """A signal's table, with the roles of `signal_columns` laid over its own."""
        own = self.signal_settings.get(name, SignalSettings())
        given = parse_signal_columns(self.signal_columns or "").get(name, {})
        return replace(own, columns={**own.columns, **given})


def read_task_file(path: Path, notes: Notes) -> TaskFile:
    """Read task.toml. Paths in it are relative to its folder."""
    text = read_text(path, notes).replace("\u00a0", " ")
    try:
        table = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise FormatError(
            f"{path} is not valid TOML: {error}. Write one setting a line, as in fps = 29.97, "
            "with text in straight quotes."
        ) from error
    known = [one.name for one in fields(TaskFile) if one.name != "signal_settings"]
    values = {}
    for written, value in table.items():
        key = written.strip().lower().replace("-", "_")
        if key == "signals" and isinstance(value, dict):
            values["signal_settings"] = value
        elif key in known:
            values[key] = value
        else:
            meant = "".join(f" (for {k}?)" for k in difflib.get_close_matches(key, known, 1))
            notes.add(f"Unknown settings in {path.name} were ignored", written + meant)
    try:
        settings = TaskFile().updated(values)
    except InputError as error:
        raise FormatError(f"In {path}, {error}") from error
    if settings.backbone:
        settings = replace(settings, backbone=full_name(settings.backbone, path.parent))
    if settings.weights:
        settings = replace(settings, weights=str(path.parent / settings.weights))
    return settings
