"""Naming a file by its content, so that caches follow it when it is moved, copied or changed."""

import hashlib
import re
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from supfl_core.base.errors import FormatError, StorageError
from supfl_core.base.storage import fingerprint, write_atomically
from supfl_core.base.workspace import Workspace
from supfl_core.video.files import FileStamp


def content_key(path: str | Path, workspace: Workspace) -> str:
    """The SHA-256 of a file. It is read once, and again only when it has been changed or moved."""
    stamp = FileStamp.of(path)
    where = fingerprint(str(stamp.path), stamp.modified, stamp.changed)
    note = _notes_for_size(stamp, workspace) / where
    with suppress(OSError, ValueError):
        if re.fullmatch(r"[0-9a-f]{64}", key := note.read_text()):
            return key
    key = _digest(stamp)
    with suppress(StorageError):
        write_atomically(note, key)
    return key


def may_be_known(path: str | Path, workspace: Workspace) -> bool:
    """False where nothing can be cached for a file, since none of its size was ever read.

    This lets a new folder of large videos be listed without reading them.
    """
    return _notes_for_size(FileStamp.of(path), workspace).is_dir()


def _notes_for_size(stamp: FileStamp, workspace: Workspace) -> Path:
    return workspace.cache_path("contents", str(stamp.size))


@lru_cache(maxsize=1024)
def _digest(stamp: FileStamp) -> str:
    try:
        with stamp.path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise FormatError(f"Could not read {stamp.path}: {error.strerror}.") from error
