"""The one rule on which files a command, an export or a save may replace.

Without `force`, only a file that is byte for byte what SupFL wrote at that path. The workspace
keeps the hash of each output to tell.
"""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from tempfile import TemporaryFile

from supfl_core.base.content import fingerprint
from supfl_core.base.errors import InputError, StorageError
from supfl_core.base.signals import file_of
from supfl_core.base.video import Video
from supfl_core.system.storage import clear_stale_drafts, sha256_of, write_atomically
from supfl_core.system.workspace import Workspace

_REMEDY = "Choose another name, or replace it with --force (in Python, force=True)."
_recording = ContextVar("recording", default=True)


def write_output(
    path: Path, content: bytes | str, *, force: bool = False, read_from: Iterable[Path] = ()
) -> Path:
    """Write a file that the user named, if `check_outputs` allows it, and record it."""
    check_outputs([path], force=force, read_from=read_from)
    return record_output(write_atomically(path, content))


def check_outputs(
    paths: Iterable[Path], *, force: bool = False, read_from: Iterable[Path] = ()
) -> None:
    """Refuse to replace anything but an unchanged output, and clear what killed writes left there.

    Args:
        paths: All the files that are about to be written. An empty one holds nothing to lose.
        force: Replace any file.
        read_from: The files of the task and the model. They are kept even if SupFL wrote them, by
            whatever name or link they are reached.

    Raises:
        InputError: A path is a folder or a device. Or, without `force`, it is one of `read_from`,
            is a link, or is not as SupFL wrote it.
        StorageError: Nothing can be written where a path lies.
    """
    paths = list(paths)
    taken = list(filter(os.path.lexists, paths))
    inputs = {_identity(path) for path in read_from} - {None} if taken else set()
    for path in taken:
        if path.exists() and not path.is_file():
            what = "a folder" if path.is_dir() else "not a regular file"
            raise InputError(f"{path} is {what}. Name a file to write.")
        if force:
            continue
        if _identity(path) in inputs:
            raise InputError(f"{path} is a file that the task or model was read from. {_REMEDY}")
        if path.is_symlink():  # The new file would take the link's place, and not its target's.
            raise InputError(f"{path} is a link to {path.readlink()}. {_REMEDY}")
        if path.stat().st_size and not _is_as_written(path):
            raise InputError(
                f"{path} exists, and is not an earlier output as SupFL wrote it. {_REMEDY}"
            )
    for folder, path in {path.absolute().parent: path for path in paths}.items():
        clear_stale_drafts(folder)
        try:  # Only trying tells: permissions say nothing of a read-only or a network disk.
            TemporaryFile(dir=next(filter(os.path.lexists, (folder, *folder.parents)))).close()
        except OSError as error:
            raise StorageError(f"Could not write {path}: {error.strerror}.") from error


def record_output(path: Path) -> Path:
    """Note what a file holds that was just written, so that the next output may replace it."""
    # A workspace that cannot be written must not fail an export. Repeating that then takes `force`.
    with suppress(OSError):
        if _recording.get() and path.is_file():
            _record_of(path).parent.mkdir(parents=True, exist_ok=True)
            _record_of(path).write_text(sha256_of(path))
    return path


@contextmanager
def unrecorded() -> Iterator[None]:
    """For files that only pass through, as a download does. Their records would never be used."""
    token = _recording.set(False)
    try:
        yield
    finally:
        _recording.reset(token)


def files_of(videos: Iterable[Video]) -> set[Path]:
    """The files that these videos, and the rest of their task, were read from."""
    videos = list(videos)
    of_tasks = {video.read_from for video in videos}  # The videos of a task share one set.
    return {file_of(video.path) for video in videos if video.path}.union(*of_tasks)


def _is_as_written(path: Path) -> bool:
    with suppress(OSError):
        return _record_of(path).read_bytes() == sha256_of(path).encode()
    return False


def _record_of(path: Path) -> Path:
    """It goes by the path, so a copy that the user has put aside is theirs."""
    folder = Workspace.default().root / "outputs"
    return folder / fingerprint(os.fsencode(path.resolve()))


def _identity(path: Path) -> tuple[int, int] | None:
    """What all the names of one file share: links, and other letter cases on some disks."""
    with suppress(OSError):
        status = path.stat()
        return status.st_dev, status.st_ino
    return None
