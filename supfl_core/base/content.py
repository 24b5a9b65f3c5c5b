"""Telling recordings apart by what they hold, whatever they are called and wherever they lie."""

import hashlib
import os
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from pathlib import Path
from stat import S_ISREG
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Content: TypeAlias = Mapping[str, str]
"""A key for each part of a recording, such as "video" and "features". Empty if it is unknown.

A key must not depend on a name, a path, or how the recording is cut into segments.
"""

# Stored work is found by these keys, so how they are made must never change.
_BLOCKS, _BLOCK_BYTES, _ROWS = 16, 4096, 64
_MOST_LISTED, _MOST_READ = 200, 16


def fingerprint(*parts: object) -> str:
    """A short, stable hash of arrays, bytes and anything with a stable `repr`."""
    digest = hashlib.sha256()
    for part in parts:
        if isinstance(part, np.ndarray):
            digest.update(f"{part.dtype}{part.shape}".encode())
            digest.update(np.ascontiguousarray(part).tobytes())
        else:
            digest.update(part if isinstance(part, bytes) else repr(part).encode())
        digest.update(b"\0")
    return digest.hexdigest()[:24]


def file_key(path: Path) -> str:
    """A hash of a file's size and of 64 KiB spread over it. Empty if it cannot be read."""
    with suppress(OSError):
        status = path.stat()
        if S_ISREG(status.st_mode):
            return _sampled(path, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    return ""


def array_key(frames: NDArray[Any]) -> str:
    """A hash of an array's shape and of 64 rows spread over it."""
    rows = np.arange(_ROWS) * (len(frames) - 1) // (_ROWS - 1)
    return fingerprint(frames.shape, frames[rows].astype("<f4"))


def folder_contents(path: Path) -> dict[str, Content]:
    """The largest of the first files under `path`: enough to know a folder again, unopened."""
    if not path.is_dir():
        return {path.name: {"file": file_key(path)}}
    sizes: dict[Path, int] = {}
    for folder, inner, names in islice(os.walk(path), _MOST_LISTED):
        inner[:] = sorted(name for name in inner if not name.startswith("."))
        for name in sorted(names)[: _MOST_LISTED - len(sizes)]:
            with suppress(OSError):
                sizes[Path(folder, name)] = Path(folder, name).stat().st_size
    largest = sorted(sizes, key=sizes.__getitem__, reverse=True)[:_MOST_READ]
    return {file.relative_to(path).as_posix(): {"file": file_key(file)} for file in largest}


def agreement(one: Content, other: Content) -> list[bool]:
    """Compare the parts that both have. The video file alone decides, since people mark by it."""
    parts = [part for part in one if one[part] and other.get(part)]
    return [one[part] == other[part] for part in (["video"] if "video" in parts else parts)]


@lru_cache(maxsize=8192)
def _sampled(path: Path, size: int, modified: int, changed: int) -> str:
    blocks = []
    with path.open("rb") as file:
        for i in range(_BLOCKS):
            file.seek(i * max(size - _BLOCK_BYTES, 0) // (_BLOCKS - 1))
            blocks.append(file.read(_BLOCK_BYTES))
    return fingerprint(size, *blocks)
