"""Writing files so that a crash or a full disk loses nothing, and knowing a file by its content."""

import hashlib
import json
import os
import platform
import re
import secrets
import shutil
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from functools import lru_cache
from itertools import islice
from pathlib import Path
from stat import S_ISREG
from typing import Any, NamedTuple, TypeVar

import numpy as np

from supfl_core.base.content import Content, fingerprint
from supfl_core.base.errors import FormatError, StorageError
from supfl_core.base.signals import Footage, file_of

# A draft's name says which computer and process write it. Older names do not.
_DRAFT = re.compile(r"\.draft-(?:(?P<host>[0-9a-f]{8})-(?P<pid>\d{1,9})-)?[0-9a-f]{12}(\.[^.]*)?")
_HOST = hashlib.sha256(platform.node().encode(errors="replace")).hexdigest()[:8]
_STALE_SECONDS = 3600
_WINDOWS = os.name == "nt"
_PAUSES = (0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1.0)  # In seconds.
# Stored work is found by `file_key` and `folder_contents`, so these must never change.
_BLOCKS, _BLOCK_BYTES = 16, 4096
_MOST_LISTED, _MOST_READ = 200, 16

T = TypeVar("T")


def draft_name(suffix: str = "") -> str:
    """A hidden name for a file or folder that is being written, as `clear_stale_drafts` knows."""
    return f".draft-{_HOST}-{os.getpid()}-{secrets.token_hex(6)}{suffix}"


def clear_stale_drafts(folder: Path) -> None:
    """Delete the drafts whose writer has ended, or else is unknown and an hour idle."""
    import psutil

    for path in folder.glob(".draft-*"):
        if not (name := _DRAFT.fullmatch(path.name)):
            continue
        with suppress(OSError):
            if name["host"] == _HOST:
                stale = not psutil.pid_exists(int(name["pid"]))
            else:
                stale = time.time() - path.lstat().st_mtime > _STALE_SECONDS
            if stale:
                remove(path)


def remove(path: Path) -> None:
    """Delete a file, a link, or a folder with all that is in it."""
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


@contextmanager
def draft_folder(parent: Path) -> Iterator[Path]:
    """Yield a new hidden folder in `parent`, and delete it afterwards."""
    folder = parent / draft_name()
    folder.mkdir(parents=True)
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def atomic_path(path: str | Path) -> Iterator[Path]:
    """Yield a hidden path beside `path`, with the same suffix; on success it replaces `path`."""
    path = Path(path)
    draft = path.parent / draft_name(path.suffix)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield draft
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        _when_free(lambda: draft.replace(path))
    except OSError as error:
        raise StorageError(f"Could not write {path}: {error.strerror or error}.") from error
    finally:
        with suppress(OSError):
            draft.unlink()


@contextmanager
def exclusive(lock: Path) -> Iterator[None]:
    """Keep other processes and threads from doing the same work at the same time.

    Results are written atomically, so where no lock can be made, going without costs only time.
    """
    from filelock import FileLock

    with ExitStack() as stack:
        with suppress(OSError):
            lock.parent.mkdir(parents=True, exist_ok=True)
            stack.enter_context(FileLock(lock))
        yield


@contextmanager
def reading(path: str | Path) -> Iterator[None]:
    """Report the system's refusal to read a file as a `FormatError` that names it."""
    try:
        yield
    except OSError as error:
        cause = error.strerror or error
        raise FormatError(f"Could not read {error.filename or path}: {cause}.") from error


def write_atomically(path: str | Path, content: bytes | str) -> Path:
    """Write all of `content` or nothing. Text is stored as UTF-8."""
    with atomic_path(path) as draft:
        draft.write_bytes(content.encode() if isinstance(content, str) else content)
    return Path(path)


def dump_document(kind: str, version: int, content: Mapping[str, Any]) -> str:
    """JSON that says which of our formats it is in, and in which version."""
    document = {"format": f"supfl-{kind}", "version": version, **content}
    return json.dumps(document, default=_plain, ensure_ascii=False)


def parse_document(text: str | bytes, kind: str, version: int, origin: object) -> dict[str, Any]:
    """Read what `dump_document` wrote, refusing damage and versions newer than `version`."""
    try:
        document = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise FormatError(f"{origin} is damaged: {error}.") from error
    ours = isinstance(document, dict) and document.get("format") == f"supfl-{kind}"
    if not ours or not isinstance(document.get("version"), int):
        raise FormatError(f"{origin} is not a SupFL {kind} file.")
    if document["version"] > version:
        raise FormatError(
            f"{origin} is in {kind} format version {document['version']}, from a newer SupFL; "
            f"this one reads up to version {version}. Upgrade SupFL to open it."
        )
    return dict(document)


def write_document(path: Path, kind: str, version: int, content: Mapping[str, Any]) -> Path:
    return write_atomically(path, dump_document(kind, version, content))


def read_document(path: Path, kind: str, version: int) -> dict[str, Any]:
    with reading(path):
        return parse_document(_when_free(path.read_bytes), kind, version, path)


class FileStamp(NamedTuple):
    """Tells one state of a file from another without reading it."""

    path: Path
    size: int
    modified: int
    changed: int

    @classmethod
    def of(cls, path: Footage) -> "FileStamp":
        with reading(path := file_of(path)):
            status = path.stat()
        if not S_ISREG(status.st_mode):
            raise FormatError(f"{path} is not a file. Give the path of a file on this computer.")
        return cls(path.absolute(), status.st_size, status.st_mtime_ns, status.st_ctime_ns)


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def file_key(path: Path) -> str:
    """A hash of a file's size and of 64 KiB spread over it. Empty if it cannot be read."""
    with suppress(OSError, FormatError):
        return _sampled(FileStamp.of(path))
    return ""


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


@lru_cache(maxsize=8192)
def _sampled(stamp: FileStamp) -> str:
    blocks = []
    with stamp.path.open("rb") as file:
        for i in range(_BLOCKS):
            file.seek(i * max(stamp.size - _BLOCK_BYTES, 0) // (_BLOCKS - 1))
            blocks.append(file.read(_BLOCK_BYTES))
    return fingerprint(stamp.size, *blocks)


def _when_free(action: Callable[[], T]) -> T:
    """Windows refuses to replace a file while it is read, and to read it while it is replaced."""
    for pause in _PAUSES if _WINDOWS else ():
        with suppress(PermissionError):
            return action()
        time.sleep(pause)
    return action()


def _plain(value: object) -> object:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, Path):
        return str(value)
    raise TypeError(f"Cannot store a {type(value).__name__} as JSON.")
