"""The options for opening a task, each declared once with its type, its check and its help.

`load_task`, the command line's flags and the app's URL all follow `LoadOptions`. task.toml adds a
few settings that belong to the data. No NumPy is imported, so that `supfl --help` stays quick.
"""

import re
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Annotated, Any, Self

from supfl_core.base.annotations import DEFAULT_BACKGROUND, MarksAt
from supfl_core.base.errors import InputError
from supfl_core.base.limits import PRECISIONS

ORIENTATIONS = ("rows", "columns")
COLUMN_ROLES = ("video", "start", "end", "step")
SPREADSHEET_UNITS = {"minutes.seconds": 60, "mm:ss:00": 1 / 60, "days": 86400, "days/60": 1440}
"""What becomes of 1:23 in a spreadsheet: 1.23, 1:23:00, or either as a fraction of a day."""
TIME_UNITS = {"seconds": 1, "milliseconds": 1e-3, "frames": 0, "minutes": 60, "hh:mm:ss:ff": 0}
"""About how many seconds a second becomes under each unit, or 0 where that takes a rate."""
TIME_UNITS |= SPREADSHEET_UNITS
SIGNAL_ROLES = ("time", "frame", "track", "recording", "label", "ignore", "channels")
CLOCK_UNITS = ("seconds", "milliseconds", "microseconds", "nanoseconds", "minutes")
FOLDERS = ("recordings", "signals", "groups")
Check = Callable[[Any, str], Any]

_SHORT_UNITS = {"s": "seconds", "sec": "seconds", "ms": "milliseconds", "timecode": "hh:mm:ss:ff"}
_SHORT_UNITS |= {"us": "microseconds", "ns": "nanoseconds"}
_SHORT_UNITS |= {unit.removesuffix("s"): unit for unit in (*TIME_UNITS, *CLOCK_UNITS)}


def as_text(value: Any, name: str) -> str:
    if isinstance(value, bool) or not isinstance(value, str | int | Path) or "\0" in str(value):
        raise InputError(f"{name} must be text, not {value!r}.")
    return str(value)


def number(kind: type, what: str, **bounds: Any) -> Check:
    """A check that takes 16.0 and "16" for 16. `bounds` are those of `pydantic.Field`."""

    def check(value: Any, name: str) -> Any:
        from pydantic import Field, TypeAdapter, ValidationError

        bounded: Any = Annotated[kind, Field(**bounds)]
        with suppress(ValidationError):
            if not isinstance(value, bool):
                return TypeAdapter(bounded).validate_python(value)
        raise InputError(f"{name} must be {what}, not {value!r}.")

    return check


_as_rate = number(float, "a positive number of frames a second", gt=1e-6, lt=1e6)
# A larger count would overflow an array's indices.
_as_count = number(int, f"a whole number from 1 to {2**31 - 1}", ge=1, lt=2**31)


def one_of(*choices: str) -> Check:
    def check(value: Any, name: str) -> str:
        choice = as_text(value, name).strip().lower()
        if choice not in choices:
            raise InputError(f"{name} must be {' or '.join(map(repr, choices))}, not {value!r}.")
        return choice

    return check


def _as_switch(value: Any, name: str) -> bool:
    words = {"true": True, "yes": True, "false": False, "no": False}
    if (word := str(value).strip().lower()) not in words:
        raise InputError(f"{name} must be true or false, not {value!r}.")
    return words[word]


def parse_columns(value: Any, name: str = "columns") -> dict[str, str]:
    """Check a value of `columns`, which is a mapping or text such as "start=In,unit=frames"."""
    if isinstance(value, str):
        # A title may hold a comma, so only one that a key follows ends it.
        pairs = [part.split("=", 1) for part in re.split(r",(?=\s*\w+\s*=)", value) if part]
        value = dict(pairs) if all(len(pair) == 2 for pair in pairs) else value
    keys = (*COLUMN_ROLES, "unit")
    if not isinstance(value, Mapping) or any(str(k).strip().lower() not in keys for k in value):
        raise InputError(
            f"{name} must be a column's title or number for some of {', '.join(COLUMN_ROLES)}, "
            f"and a unit, as in start=In,end=Out,unit=frames; not {value!r}."
        )
    given = {k.strip().lower(): as_text(v, f"{name}.{k}").strip() for k, v in value.items()}
    if "unit" in given:
        unit = _SHORT_UNITS.get(given["unit"].lower(), given["unit"])
        given["unit"] = one_of(*TIME_UNITS)(unit, f"{name}.unit")
    return {key: given[key] for key in keys if key in given}


def columns_text(value: Any, name: str = "columns") -> str:
    """A value of `columns` as text, the form in which flags and the app's URL hold it."""
    return ",".join(f"{key}={column}" for key, column in parse_columns(value, name).items())


def as_roles(table: Any, name: str) -> dict[str, tuple[str, ...]]:
    """Check the roles of one signal's columns. Each has titles or numbers, and "" says none."""
    keys = (*SIGNAL_ROLES, "unit")
    if not isinstance(table, Mapping) or any(key not in keys for key in table):
        raise InputError(f"{name} must be columns for some of {', '.join(keys)}; not {table!r}.")
    roles = {}
    for role, value in table.items():
        every = value if isinstance(value, list | tuple) else [value]
        texts = [text for one in every if (text := as_text(one, f"{name}.{role}").strip())]
        if role == "unit":
            texts = [one_of(*CLOCK_UNITS)(_SHORT_UNITS.get(t, t), f"{name}.unit") for t in texts]
        roles[role] = tuple(texts)
    return roles


def parse_signal_columns(value: Any, name: str = "signal_columns") -> dict[str, dict[str, Any]]:
    """Check roles by signal, as a mapping or as text such as "imu.time=Zeit,imu.ignore=a|b"."""
    if isinstance(value, str):
        key = rf"([^,=]+)\.({'|'.join(SIGNAL_ROLES)}|unit)="
        parts = [
            re.fullmatch(f"{key}(.*)", part)
            for part in re.sub(f",(?={key})", "\n", value).splitlines()
        ]
        value = {} if all(parts) else value
        for signal, role, columns in (part.groups() for part in parts if part and all(parts)):
            value.setdefault(signal.strip(), {})[role] = columns.split("|")
    if not isinstance(value, Mapping):
        raise InputError(f"{name} must be like imu.time=Zeit,imu.ignore=a|b, not {value!r}.")
    return {signal: as_roles(roles, f"{name}.{signal}") for signal, roles in value.items()}


def signal_columns_text(value: Any, name: str = "signal_columns") -> str:
    """A value of `signal_columns` as text, the form in which flags and the app's URL hold it."""
    return ",".join(
        f"{signal}.{role}={'|'.join(columns)}"
        for signal, roles in parse_signal_columns(value, name).items()
        for role, columns in roles.items()
    )


def _as_signals(value: Any, name: str) -> str:
    """Names with commas between them, the form in which flags and the app's URL hold them."""
    names = value.split(",") if isinstance(value, str) else value
    is_list = isinstance(names, Collection) and all(isinstance(one, str) for one in names)
    if not (is_list and (text := ",".join(filter(None, map(str.strip, names))))):
        raise InputError(f"{name} must be the names of one or more signals, not {value!r}.")
    return as_text(text, name)


def option(kind: type, help: str, check: Check | None = None, default: Any = None) -> Any:
    """A dataclass field for an option. By default a float is a rate, and an int is a count."""
    check = check or {str: as_text, float: _as_rate, int: _as_count}[kind]
    return field(default=default, metadata={"type": kind, "help": help, "check": check})


@dataclass(frozen=True)
class LoadOptions:
    """The keywords of `load_task` that say how files are read. None leaves the choice open."""

    activity: str | None = option(str, "Which of a folder's activities to open.")
    fps: float | None = option(float, "Frames a second of the features, or to sample from videos.")
    segment_frames: int | None = option(int, "Frames in a segment.")
    stride_frames: int | None = option(int, "Frames from one segment to the next.")
    backbone: str | None = option(
        str, "Features for videos: dinov2, quick, c3d, a model on the hub or a folder."
    )
    weights: str | None = option(str, "The backbone's weights, a file or folder.")
    precision: str | None = option(
        str, "How DINOv2 computes: int8, or float32, which can use a GPU.", one_of(*PRECISIONS)
    )
    array: str | None = option(str, "Which of a file's arrays has the features.")
    tier: str | None = option(str, "Which tier of an ELAN file has the steps.")
    orientation: str | None = option(
        str, "Whether frames are rows or columns.", one_of(*ORIENTATIONS)
    )
    user: str | None = option(str, "Whose marks to train on; else their oracle.")
    label_fps: float | None = option(float, "Frames a second in annotations that count frames.")
    signals: str | None = option(str, "Which signals to use: a,b. By default all.", _as_signals)
    columns: str | None = option(
        str, "Which column of a table is which: start=In,end=Out,step=Name,unit=ms.", columns_text
    )
    signal_columns: str | None = option(
        str, "The roles of sensors' columns: imu.time=Zeit,imu.ignore=a|b.", signal_columns_text
    )
    folders: str | None = option(
        str, "What folders of sensor tables are: recordings, signals or groups.", one_of(*FOLDERS)
    )
    idle: bool | None = option(bool, "Whether there are pauses between the steps.", _as_switch)
    runs: str | None = option(
        str, "Whether a recording has one run of the procedure, or many.", one_of("one", "many")
    )

    @property
    def chosen(self) -> dict[str, Any]:
        """The options that are set, by name."""
        return {name: value for name, value in vars(self).items() if value is not None}

    def updated(self, values: Mapping[str, Any]) -> Self:
        """A copy with those of `values` that are options, and are not None, checked and set."""
        checked = {
            one.name: one.metadata["check"](values[one.name], one.name)
            for one in fields(self)
            if values.get(one.name) is not None
        }
        return replace(self, **checked)


LOAD_OPTIONS: dict[str, type] = {one.name: one.metadata["type"] for one in fields(LoadOptions)}
"""Each option's type, by name."""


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
