"""What is computed from a video is cached under a hash of the file's content.

So the cache follows a file that is moved or copied, and not one that is changed. A table of
features is saved as it grows, so an interrupted extraction resumes.
"""

import hashlib
import re
import shutil
import time
import zipfile
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, suppress
from functools import lru_cache
from itertools import count
from pathlib import Path

import numpy as np

from supfl_core.base.arrays import Floats
from supfl_core.base.content import fingerprint
from supfl_core.base.errors import StorageError
from supfl_core.base.signals import Footage, Stretch
from supfl_core.system.cache import cache_limit
from supfl_core.system.storage import exclusive, reading, write_atomically
from supfl_core.system.workspace import Workspace
from supfl_core.video.decode import Picture
from supfl_core.video.files import FileStamp

SECONDS_BETWEEN_SAVES = 5.0
_KIND, _PICTURES = "video-features", "video-pictures"
_PICTURES_IN_A_FILE = 128


def content_key(path: Footage, workspace: Workspace) -> str:
    """The SHA-256 of a file. It is read once, and again only when it has been changed or moved."""
    if isinstance(path, Stretch):
        return fingerprint(content_key(path.file, workspace), path.start, path.end)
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


def may_be_known(path: Footage, workspace: Workspace) -> bool:
    """False where nothing can be cached for a file, since none of its size was ever read.

    This lets a new folder of large videos be listed without reading them.
    """
    return _notes_for_size(FileStamp.of(path), workspace).is_dir()


def _notes_for_size(stamp: FileStamp, workspace: Workspace) -> Path:
    return workspace.cache_path("contents", str(stamp.size))


@lru_cache(maxsize=1024)
def _digest(stamp: FileStamp) -> str:
    with reading(stamp.path), stamp.path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def is_complete(workspace: Workspace, key: str) -> bool:
    """Whether the finished table is there. Only its last bytes are read."""
    path = workspace.cache_path(_KIND, key, ".npz")
    if complete := zipfile.is_zipfile(path):
        workspace.cache.use(path)  # Whoever asks counts on finding it later.
    return complete


def resumable_table(
    workspace: Workspace, key: str, rows_from: Callable[[int], Generator[Floats, None, None]]
) -> Floats:
    """Read the table `key`, or finish it. `rows_from(i)` yields blocks of the rows from i on."""
    table = workspace.read_array(_KIND, key)
    if table is not None:
        return table
    workspace.cache.use(lock := workspace.cache_path(_KIND, key, ".lock"))
    with exclusive(lock):
        table = workspace.read_array(_KIND, key)  # Another process may have made it meanwhile.
        if table is None:
            table = _finish(workspace, key, rows_from)
            with suppress(StorageError):  # A full disk should not cost the user the result too.
                store_table(workspace, key, table)
    return table


def store_table(workspace: Workspace, key: str, table: Floats) -> None:
    """Keep the finished table, and drop its parts and the pictures that were kept for it."""
    workspace.write_array(_KIND, key, table)
    for kind in (_KIND, _PICTURES):
        shutil.rmtree(workspace.cache_path(kind, key), ignore_errors=True)


def _finish(
    workspace: Workspace, key: str, rows_from: Callable[[int], Generator[Floats, None, None]]
) -> Floats:
    """Each saved part is named by its first row, so the parts form a chain from row 0."""
    saved: list[Floats] = []
    fresh: list[Floats] = []
    done = 0
    while (part := workspace.read_array(_KIND, f"{key}/{done}")) is not None and len(part):
        saved.append(part)
        done += len(part)

    def save() -> None:
        nonlocal done
        if fresh:
            saved.append(np.concatenate(fresh))
            fresh.clear()
            with suppress(StorageError):
                workspace.write_array(_KIND, f"{key}/{done}", saved[-1])
            done += len(saved[-1])

    last_save = time.monotonic()
    try:
        with closing(rows_from(done)) as blocks:
            for block in blocks:
                fresh.append(block)
                if time.monotonic() - last_save >= SECONDS_BETWEEN_SAVES:
                    save()
                    last_save = time.monotonic()
    except BaseException:
        save()
        raise
    return np.concatenate(saved + fresh)


class SparePictures:
    """The pictures that a backbone will need, kept from the pass over a video that finds motion.

    Decoding can cost more than the backbone, so it should happen once. Together such pictures take
    at most a tenth of the cache, and they go when the backbone's table is stored.
    """

    def __init__(self, workspace: Workspace, key: str) -> None:
        self._workspace, self._key = workspace, key
        self._waiting: list[Picture] = []
        self._files = 0

    def has_room(self, size: int) -> bool:
        """Whether so many bytes more may be kept."""
        with suppress(OSError):  # Another process may delete a file meanwhile.
            files = (self._workspace.cache.folder / _PICTURES).glob("*/*")
            return size + sum(file.stat().st_size for file in files) <= cache_limit() / 10
        return False

    def add(self, picture: Picture, is_last: bool) -> None:
        """Keep the picture of the next sample, beginning with sample 0."""
        self._waiting.append(picture)
        if is_last or len(self._waiting) == _PICTURES_IN_A_FILE:
            with suppress(StorageError):
                key = f"{self._key}/{self._files}"
                self._workspace.write_array(_PICTURES, key, np.array(self._waiting))
            self._waiting, self._files = [], self._files + 1

    def starting_at(self, sample: int) -> Iterator[Picture]:
        """Yield the pictures from this sample on, as far as they were kept."""
        first_file, skipped = divmod(sample, _PICTURES_IN_A_FILE)
        for file in count(first_file):
            if (pictures := self._workspace.read_array(_PICTURES, f"{self._key}/{file}")) is None:
                return
            yield from pictures[skipped if file == first_file else 0 :]
