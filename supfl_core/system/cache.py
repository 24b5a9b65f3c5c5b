"""Keeping the cache within its size: what was used longest ago goes first.

cache/KIND/KEY…     an entry: the files and folders whose names start with one key
cache/used/KIND/KEY the processes that have used it. The file's time is that of the last use
"""

import math
import os
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from supfl_core.base.errors import InputError
from supfl_core.system.storage import clear_stale_drafts, remove

DEFAULT_LIMIT_GB = 20
_USED = "used"
_IN_USE_SECONDS = 3600
# A task reads its unpacked files when it needs them, which may be days after it was opened.
_IN_USE_WHILE_RUNNING = ("archives",)
# Files' hashes take a few bytes, and without them the other entries would not be found.
_NEVER_TRIMMED = ("contents", "array-contents")

_added_since_trim: Counter[Path] = Counter()


@dataclass(frozen=True)
class CacheEntry:
    """Something that was computed from one input, and can be computed again.

    Attributes:
        kind: The name of its folder in the cache, such as "proxies".
        paths: Its files and folders.
        size: In bytes.
        last_used: In seconds since 1970.
        in_use: Whether a running process may still need it.
    """

    kind: str
    paths: tuple[Path, ...]
    size: int
    last_used: float
    in_use: bool


def cache_limit() -> int:
    """The most bytes that the cache keeps: `SUPFL_CACHE_GB` gigabytes, or by default 20."""
    text = os.environ.get("SUPFL_CACHE_GB") or str(DEFAULT_LIMIT_GB)
    with suppress(ValueError):
        if 0 <= float(text) < math.inf:
            return round(float(text) * 1e9)
    raise InputError(f"SUPFL_CACHE_GB must be a number of gigabytes, such as 5, not {text!r}.")


@dataclass(frozen=True)
class Cache:
    """A workspace's cache folder. Nothing outside it is ever deleted.

    Attributes:
        folder: It need not exist.
    """

    folder: Path

    def use(self, path: Path) -> None:
        """Record that this process reads, or is about to write, an entry.

        Args:
            path: One of the entry's paths, from `Workspace.cache_path`.
        """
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
        """Trim after this process's first write, and then after each hundredth of the limit.

        Args:
            size: The bytes that were just written.
        """
        first, limit = self.folder not in _added_since_trim, cache_limit()
        _added_since_trim[self.folder] += size
        if first or _added_since_trim[self.folder] > limit / 100:
            _added_since_trim[self.folder] = 0
            self.trim(limit)

    def trim(self, limit: int) -> int:
        """Delete entries that are not in use, the least recently used first.

        Args:
            limit: The bytes that may stay. With 0, all goes that is not in use.

        Returns:
            The bytes that were freed.
        """
        for kind in self._kinds():
            clear_stale_drafts(kind)
        entries = sorted(self.entries(), key=lambda entry: entry.last_used)
        total, freed = sum(entry.size for entry in entries), 0
        # The hashes go only with the last of the entries that are found by them.
        keep = _NEVER_TRIMMED if limit or any(entry.in_use for entry in entries) else ()
        for entry in entries:
            if (total - freed > limit or not limit) and not entry.in_use and entry.kind not in keep:
                with suppress(OSError):
                    for path in entry.paths:
                        remove(path)
                    freed += entry.size
        return freed

    def entries(self) -> Iterator[CacheEntry]:
        """Look through the cache.

        Yields:
            Each entry, in no particular order.
        """
        for kind in self._kinds():
            by_key = defaultdict(list)
            for path in kind.glob("*"):
                by_key[_key(path.name)].append(path)
            for key, paths in by_key.items():
                with suppress(OSError):  # Another process may delete it meanwhile.
                    yield self._entry(kind.name, key, paths)

    def _kinds(self) -> list[Path]:
        return [path for path in self.folder.glob("*/") if path.name != _USED]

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
            in_use = (recent or kind in _IN_USE_WHILE_RUNNING) and bool(_running(record))
        return CacheEntry(kind, tuple(paths), size, last_used, in_use)


def _key(name: str) -> str:
    return name.partition(".")[0] or name


def _running(record: Path) -> list[int]:
    """Those of the processes in a record of use that have not ended."""
    import psutil

    with suppress(OSError, ValueError, OverflowError):
        return [pid for pid in map(int, record.read_text().split()) if psutil.pid_exists(pid)]
    return []
