"""What can be computed again, kept within a size: what was used longest ago goes first.

cache/KIND/KEY…     an entry: the files and folders whose names start with one key
cache/used/KIND/KEY the processes that have used it. The file's time is that of the last use

A key is a `fingerprint` of all that the entry depends on. A video counts by its content, so the
cache follows a file that is moved or copied, and not one that is changed.
"""

import math
import os
import re
import time
import zipfile
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from supfl_core.base.content import fingerprint
from supfl_core.base.errors import InputError, StorageError
from supfl_core.base.signals import Footage, Stretch
from supfl_core.system.storage import (
    FileStamp,
    atomic_path,
    clear_stale_drafts,
    exclusive,
    reading,
    remove,
    sha256_of,
    write_atomically,
)

DEFAULT_LIMIT_GB = 20
_USED = "used"
_IN_USE_SECONDS = 3600
# A task reads its unpacked files when it needs them, which may be days after it was opened.
_IN_USE_WHILE_RUNNING = "archives"
# Files' hashes take a few bytes, and without them the other entries would not be found.
_HASHES = "contents"

_added_since_trim: Counter[Path] = Counter()


class CacheEntry(NamedTuple):
    """Something that was computed from one input, and can be computed again."""

    kind: str  # The name of its folder in the cache, such as "proxies".
    paths: list[Path]
    size: int  # In bytes.
    last_used: float  # In seconds since 1970.
    in_use: bool  # Whether a running process may still need it.


def cache_limit() -> int:
    """The most bytes that the cache keeps: `SUPFL_CACHE_GB` gigabytes, or by default 20."""
    text = os.environ.get("SUPFL_CACHE_GB") or str(DEFAULT_LIMIT_GB)
    with suppress(ValueError):
        if 0 <= float(text) < math.inf:
            return round(float(text) * 1e9)
    raise InputError(f"SUPFL_CACHE_GB must be a number of gigabytes, such as 5, not {text!r}.")


@dataclass(frozen=True)
class Cache:
    """A workspace's cache folder, which need not exist. Nothing outside it is ever deleted."""

    folder: Path

    def path(self, kind: str, key: str, suffix: str = "") -> Path:
        """Where an entry is kept. A key with a slash in it names a file inside an entry."""
        return self.folder / kind / f"{key}{suffix}"

    def read(self, kind: str, key: str) -> NDArray[Any] | None:
        """The array that `write` kept, or None if it is absent or fails its checksum."""
        path = self.path(kind, key, ".npz")
        try:
            with path.open("rb") as file:
                self.use(path)
                return np.asarray(np.load(file, allow_pickle=False)["array"])
        except (OSError, ValueError, LookupError, EOFError, RuntimeError, zipfile.BadZipFile):
            return None

    def write(self, kind: str, key: str, array: NDArray[Any]) -> None:
        """Keep an array, whole or not at all. Raises a `StorageError` if it cannot be written."""
        self.use(path := self.path(kind, key, ".npz"))
        with atomic_path(path) as draft:
            np.savez(draft, array=array)
        self.added(np.asarray(array).nbytes)

    @contextmanager
    def making(self, path: Path) -> Iterator[None]:
        """Keep others from making this entry too. Look inside the block whether one just has."""
        self.use(path)
        with exclusive(path.with_suffix(".lock")):
            yield

    def remembered(self, key: str, compute: Callable[[], str]) -> str:
        """A hash that takes long to compute, and so is computed once for each key."""
        with suppress(OSError, ValueError):
            if re.fullmatch("[0-9a-f]{24,}", known := self.path(_HASHES, key).read_text()):
                return known
        computed = compute()
        with suppress(StorageError):
            write_atomically(self.path(_HASHES, key), computed)
        return computed

    def key_of(self, video: Footage) -> str:
        """A hash of all of a file. It is read again only when it has been changed or moved."""
        if isinstance(video, Stretch):
            return fingerprint(self.key_of(video.file), video.start, video.end)
        stamp = FileStamp.of(video)
        state = fingerprint(str(stamp.path), stamp.modified, stamp.changed)
        return self.remembered(f"{stamp.size}/{state}", lambda: _digest(stamp))

    def may_know(self, video: Footage) -> bool:
        """False where nothing can be cached for a file, since none of its size was ever read.

        This lets a new folder of large videos be listed without reading them.
        """
        return self.path(_HASHES, str(FileStamp.of(video).size)).is_dir()

    def use(self, path: Path) -> None:
        """Record that this process reads, or is about to write, the entry with this path."""
        kind, name, *_ = path.relative_to(self.folder).parts
        record = self.folder / _USED / kind / _key(name)
        with suppress(OSError):  # A cache that cannot be written to can still be read.
            record.parent.mkdir(parents=True, exist_ok=True)
            running = _running(record)
            if os.getpid() not in running:
                with record.open("a" if running else "w") as file:
                    file.write(f"{os.getpid()}\n")
            record.touch()

    def added(self, size: int) -> None:
        """Count new bytes. Trim after a process's first, and after each hundredth of the limit."""
        first, limit = self.folder not in _added_since_trim, cache_limit()
        _added_since_trim[self.folder] += size
        if first or _added_since_trim[self.folder] > limit / 100:
            _added_since_trim[self.folder] = 0
            self.trim(limit)

    def trim(self, limit: int) -> int:
        """Delete entries that are not in use until `limit` bytes stay. Return the bytes freed."""
        for kind in self.folder.glob("*/"):
            clear_stale_drafts(kind)
        entries = sorted(self.entries(), key=lambda entry: entry.last_used)
        total, freed = sum(entry.size for entry in entries), 0
        # The hashes go only with the last of the entries that are found by them.
        kept = _HASHES if limit or any(entry.in_use for entry in entries) else None
        for entry in entries:
            if (total - freed > limit or not limit) and not entry.in_use and entry.kind != kept:
                with suppress(OSError):
                    for path in entry.paths:
                        remove(path)
                    freed += entry.size
        return freed

    def entries(self) -> Iterator[CacheEntry]:
        """Look through the cache, in no particular order."""
        found = defaultdict(list)
        for kind in set(self.folder.glob("*/")) - {self.folder / _USED}:
            for path in kind.glob("*"):
                found[kind.name, _key(path.name)].append(path)
        for (name, key), paths in found.items():
            with suppress(OSError):  # Another process may delete it meanwhile.
                yield self._entry(name, key, paths)

    def _entry(self, kind: str, key: str, paths: list[Path]) -> CacheEntry:
        record = self.folder / _USED / kind / key
        inner = [file for path in paths if not path.is_symlink() for file in path.rglob("*")]
        size = sum(file.lstat().st_size for file in paths + inner if not file.is_dir())
        paths = [*paths, record] if record.exists() else paths
        last_used = max(path.lstat().st_mtime for path in paths)
        recent = time.time() - last_used < _IN_USE_SECONDS
        if key.startswith("."):  # A draft.
            in_use = recent
        else:
            in_use = (recent or kind == _IN_USE_WHILE_RUNNING) and bool(_running(record))
        return CacheEntry(kind, paths, size, last_used, in_use)


@lru_cache(maxsize=1024)
def _digest(stamp: FileStamp) -> str:
    with reading(stamp.path):
        return sha256_of(stamp.path)


def _key(name: str) -> str:
    return name.partition(".")[0] or name


def _running(record: Path) -> list[int]:
    """Those of the processes in a record of use that have not ended."""
    import psutil

    with suppress(OSError, ValueError, OverflowError):
        return [pid for pid in map(int, record.read_text().split()) if psutil.pid_exists(pid)]
    return []
