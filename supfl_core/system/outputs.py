"""The rule on which files a command, an export or a save may replace."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import TypeAlias

from supfl_core.base.errors import InputError
from supfl_core.base.video import Video
from supfl_core.system.storage import clear_stale_drafts, reading

IsEarlier: TypeAlias = Callable[[Path], bool]
"""Tells by a file's content whether it is an earlier output of the kind about to be written."""

_REMEDY = "Choose another name, or replace it with --force (in Python, force=True)."
_HEAD_BYTES = 2**20


def check_outputs(
    paths: Iterable[Path], is_earlier: IsEarlier, read_from: Iterable[Path], force: bool
) -> None:
    """Refuse to replace anything but an earlier output, and clear what killed writes left there.

    Args:
        paths: All the files that are about to be written.
        is_earlier: Knows the kind that they will be of. An empty file passes for any kind.
        read_from: The files of the task and the model. They are kept even if they are of that kind,
            by whatever name or link they are reached.
        force: Replace any file.

    Raises:
        InputError: A path is a folder or a device. Or, without `force`, it is one of `read_from` or
            a file of another kind.
    """
    paths = list(paths)
    taken = [path for path in paths if path.exists()]
    inputs = {_identity(path) for path in read_from} if taken else set()
    for path in taken:
        if not path.is_file():
            what = "a folder" if path.is_dir() else "not a regular file"
            raise InputError(f"{path} is {what}. Name a file to write.")
        if force:
            continue
        if _identity(path) in inputs:
            raise InputError(f"{path} is a file that the task or model was read from. {_REMEDY}")
        if path.stat().st_size and not is_earlier(path):
            raise InputError(f"{path} exists, and is not an earlier output of this kind. {_REMEDY}")
    for folder in {path.parent for path in paths}:
        clear_stale_drafts(folder)


def files_of(videos: Iterable[Video]) -> set[Path]:
    """The files that these videos, and the rest of their task, were read from."""
    videos = list(videos)
    of_tasks = {video.read_from for video in videos}  # The videos of a task share one set.
    return {video.path for video in videos if video.path}.union(*of_tasks)


def starts_with(pattern: bytes) -> IsEarlier:
    """Know a kind of file by a regular expression for its start. A dot matches any byte."""

    def matches(path: Path) -> bool:
        with reading(path), path.open("rb") as file:
            return re.match(pattern, file.read(_HEAD_BYTES), re.DOTALL) is not None

    return matches


def _identity(path: Path) -> tuple[int, int] | None:
    """What all the names of one file share: links, and other letter cases on some disks."""
    with suppress(OSError):
        status = path.stat()
        return status.st_dev, status.st_ino
    return None
