"""Telling recordings apart by what they hold, whatever they are called and wherever they lie."""

import hashlib
from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Content: TypeAlias = Mapping[str, str]
"""A key for each part of a recording, such as "video" and "features". Empty if it is unknown.

A key must not depend on a name, a path, or how the recording is cut into segments. An array has its
`array_key`, and a file its `system.storage.file_key`.
"""

# Stored work is found by these keys, so how they are made must never change.
_ROWS = 64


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


def array_key(frames: NDArray[Any]) -> str:
    """A hash of an array's shape and of 64 rows spread over it."""
    rows = np.arange(_ROWS) * (len(frames) - 1) // (_ROWS - 1)
    return fingerprint(frames.shape, frames[rows].astype("<f4"))


def agreement(one: Content, other: Content) -> list[bool]:
    """Compare the parts that both have. The video file alone decides, since people mark by it."""
    parts = [part for part in one if one[part] and other.get(part)]
    return [one[part] == other[part] for part in (["video"] if "video" in parts else parts)]
