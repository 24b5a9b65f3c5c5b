"""Paths that name a stretch of a video file, as `file-000.mp4#t=12.5,25` does.

The functions of `supfl_core.video` treat such a path as a video of its own, whose clock starts at
0. Since the stretch is part of the name, it survives wherever a path travels as text.
"""

import re
from pathlib import Path

_STRETCH = re.compile(r"(.+)#t=(\d+(?:\.\d+)?),(\d+(?:\.\d+)?)", re.S)


def stretch_path(file: Path, start: float, end: float) -> Path:
    """The path for a file's stretch from `start` to `end`, in seconds."""
    times = (f"{time:.6f}".rstrip("0").rstrip(".") for time in (start, end))
    return file.with_name(f"{file.name}#t={','.join(times)}")


def split_stretch(path: str | Path) -> tuple[Path, tuple[float, float] | None]:
    """The file on disk, and the start and end in seconds if `path` names a stretch of it."""
    path = Path(path)
    if found := _STRETCH.fullmatch(path.name):
        return path.with_name(found[1]), (float(found[2]), float(found[3]))
    return path, None
