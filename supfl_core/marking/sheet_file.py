"""A sheet as a file."""

import math
from dataclasses import asdict
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar

from supfl_core.base.annotations import Mark
from supfl_core.base.errors import FormatError
from supfl_core.base.storage import parse_document, write_document
from supfl_core.marking.sheet import Change, Layer, Pins, Sheet

VERSION = 1
T = TypeVar("T")


def write_sheet(path: Path, video: str, sheet: Sheet) -> None:
    content = asdict(sheet)
    write_document(path, content.pop("layer"), VERSION, {"video": video, **content})


def read_sheet(path: Path, layer: Layer) -> Sheet | None:
    """The sheet at `path`, or None if there is no such file."""
    try:
        return _parse(path.read_bytes(), layer, path)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise FormatError(f"Could not read {path}: {error.strerror}.") from error


# Every run of every page reads all sheets. A cache by content cannot go stale.
@lru_cache(maxsize=512)
def _parse(content: bytes, layer: Layer, path: Path) -> Sheet:
    document = parse_document(content, layer, VERSION, path)
    try:
        return Sheet(
            layer,
            _pins(document["pins"]),
            _checked(document["finished"], bool),
            tuple(map(_change, document["undos"])),
            tuple(map(_change, document["redos"])),
            tuple(_checked(receipt, str) for receipt in document["receipts"]),
        )
    except (KeyError, TypeError, ValueError, OverflowError) as error:
        raise FormatError(f"{path} is damaged: an entry is missing or wrong ({error}).") from error


def _change(entry: Any) -> Change:
    author, whole = _checked(entry["author"], str), _checked(entry["whole"], bool)
    return Change(author, _pins(entry["before"]), _pins(entry["after"]), whole)


def _pins(entries: Any) -> Pins:
    pins = {}
    for key, entry in _checked(entries, dict).items():
        if not 0 <= entry["time"] < math.inf:
            raise ValueError(f"{entry['time']} is not a time")
        pins[key] = Mark(float(entry["time"]), _checked(entry["name"], str))
    return pins


def _checked(value: object, kind: type[T]) -> T:
    if not isinstance(value, kind):
        raise TypeError(f"expected {kind.__name__}, found {type(value).__name__}")
    return value
