"""Getting at users' files: folders without their clutter, zip files, and errors that name the file.

Nothing strays outside the folders that may be opened, and no zip's index is trusted. Archives,
.npz and .xlsx are all zip files.
"""

import os
import re
import shutil
import stat
import struct
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path

from supfl_core.base.content import fingerprint
from supfl_core.base.errors import FormatError, InputError, LimitError, StorageError
from supfl_core.base.limits import (
    MAX_ARCHIVE_BYTES,
    MAX_ARCHIVE_ENTRIES,
    MAX_FOLDER_ENTRIES,
    MAX_NESTING,
    check_bytes,
)
from supfl_core.system.storage import draft_folder
from supfl_core.system.workspace import Workspace

_CLUTTER = re.compile(r"\..*|~\$.*|.*~|__macosx|__pycache__|thumbs\.db|desktop\.ini", re.I | re.S)
_PAPERWORK = re.compile(r"(readme|licen[cs]e|copying|citation|notice)([._-].*)?", re.I)

_INDEX_BYTES_PER_ENTRY = 400
_TAIL_BYTES = 2**16 + 100
DEFLATE_RATIO = 1040  # No deflate stream unpacks to more than about 1,032 times its size.
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, UnicodeError)
_UTF8_FLAG = 0x800
_ALWAYS_UNPACKED = 2**30
_LARGEST_RATIO = 100  # Features and videos barely compress, and labels are small.


def is_clutter(name: str) -> bool:
    """Whether a name is hidden, or was made by a file manager or an editor."""
    return bool(_CLUTTER.fullmatch(name))


def is_paperwork(path: Path) -> bool:
    return bool(_PAPERWORK.fullmatch(path.name))


@dataclass(frozen=True)
class Files:
    """Access to the disk. With `roots`, nothing that resolves outside them is touched.

    Of the folder `private`, only those roots are open that lie inside it.
    """

    roots: tuple[Path, ...] | None = None
    private: Path | None = None

    @classmethod
    def within(
        cls, roots: str | Path | Iterable[str | Path] | None, private: Path | None = None
    ) -> "Files":
        if roots is None:
            return cls()
        folders = [roots] if isinstance(roots, str | Path) else roots
        resolved = tuple(Path(folder).resolve() for folder in folders)
        return cls(resolved, private and private.resolve())

    def including(self, *folders: Path) -> "Files":
        """The same access, and to some of SupFL's own folders as well."""
        return self if self.roots is None else self.within((*self.roots, *folders), self.private)

    def allows(self, path: Path) -> bool:
        if self.roots is None:
            return True
        real = Path(os.path.realpath(path))
        holding = [root for root in self.roots if real.is_relative_to(root)]
        if self.private and real.is_relative_to(self.private):
            return any(self.private in root.parents for root in holding)
        return bool(holding)

    def check(self, path: Path) -> Path:
        if not self.allows(path):
            raise InputError(f"{path} leads outside the folders that may be opened here.")
        return path

    def check_tree(self, path: str | Path) -> None:
        """Check a file, or a folder with everything in it."""
        if self.roots is not None and self.check(Path(path)).is_dir():
            self.walk(Path(path))

    def children(self, folder: Path) -> tuple[list[Path], list[Path]]:
        """The regular files and the folders in `folder`, each sorted by name.

        A link to nothing counts as a file, so that reading it fails and is reported.
        """
        files, folders = [], []
        with os.scandir(folder) as entries:
            for count, entry in enumerate(entries):
                _check_count(count, folder)
                if is_clutter(entry.name):
                    continue
                path = folder / entry.name
                dangling = entry.is_symlink() and not self.check(path).exists()
                if dangling or entry.is_file():
                    files.append(path)
                elif entry.is_dir() and self.allows(path):
                    folders.append(path)
        return sorted(files, key=str), sorted(folders, key=str)

    def walk(self, top: Path) -> list[Path]:
        """Every file under `top`, shallow ones first. Links that form a loop are followed once."""
        found: list[Path] = []
        queue, seen = [top], set()
        for folder in queue:
            real = folder.resolve()
            if real not in seen:
                seen.add(real)
                files, folders = self.children(folder)
                found += files
                queue += folders
                _check_count(len(found) + len(queue), top)
        return found


def _check_count(count: int, folder: Path) -> None:
    if count > MAX_FOLDER_ENTRIES:
        raise LimitError(
            f"{folder} holds more than {MAX_FOLDER_ENTRIES:,} files, which is the limit. "
            "Open a folder that holds only the task."
        )


@contextmanager
def refusing(problem: str, remedy: str) -> Iterator[None]:
    """Make a FormatError of whatever a library raises, since a faulty file can cause any error."""
    try:
        yield
    except (FormatError, LimitError, MemoryError):
        raise
    except Exception as error:
        if isinstance(error, OSError) and error.filename:
            raise FormatError(f"Could not read {error.filename}: {error.strerror}.") from error
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error).rstrip(".")
        raise FormatError(f"{problem} ({cause or 'it ends too early'}). {remedy}") from error


def damaged(path: Path, cause: object) -> FormatError:
    """The error for a file that is not as its format requires."""
    return FormatError(f"{path} is damaged ({cause}). Copy or save it again.")


def reporting_damage(path: Path) -> AbstractContextManager[None]:
    """Name the file in whatever is raised while it is parsed."""
    return refusing(f"{path} is damaged", "Copy or save it again.")


@contextmanager
def open_zip(path: Path) -> Iterator[zipfile.ZipFile]:
    """Open a zip file. Damage, also that met inside the block, becomes a FormatError."""
    too_many = LimitError(
        f"{path} has more than {MAX_ARCHIVE_ENTRIES:,} entries, which is the limit. "
        "Unpack it and open the folder."
    )
    count, index_bytes = _index_size(path)
    if count > MAX_ARCHIVE_ENTRIES or index_bytes > MAX_ARCHIVE_ENTRIES * _INDEX_BYTES_PER_ENTRY:
        raise too_many
    try:
        with zipfile.ZipFile(path) as archive:
            if len(archive.infolist()) > MAX_ARCHIVE_ENTRIES:
                raise too_many
            for entry in archive.infolist():
                _check_entry(entry, path)
            claimed = sum(entry.file_size for entry in archive.infolist())
            if claimed > path.stat().st_size * DEFLATE_RATIO:  # As where entries overlap.
                raise zipfile.BadZipFile(
                    f"it is too small for the {claimed:,} bytes that it claims"
                )
            yield archive
    except _DAMAGE as error:
        raise damaged(path, error) from error


def _check_entry(entry: zipfile.ZipInfo, path: Path) -> None:
    if entry.flag_bits & 1:
        raise FormatError(f"{path} is protected by a password. Unpack it, or save it without one.")
    # Python unpacks the other methods a whole block at a time, however large that turns out.
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise FormatError(f"{path} uses a compression other than deflate. Unpack it first.")
    if entry.header_offset < 0:
        raise zipfile.BadZipFile("an entry lies before the start of the file")


def _index_size(path: Path) -> tuple[int, int]:
    """The index's entries and bytes, from the end record: `ZipFile` would parse all of it."""
    with path.open("rb") as file:
        file.seek(max(file.seek(0, os.SEEK_END) - _TAIL_BYTES, 0))
        tail = file.read()
    end = tail.rfind(b"PK\x05\x06")
    if end < 0 or end + 16 > len(tail):
        return 0, 0
    if end >= 76 and tail.startswith(b"PK\x06\x06", end - 76):
        return struct.unpack_from("<QQ", tail, end - 44)
    return struct.unpack_from("<HI", tail, end + 10)


def unpack(path: Path, workspace: Workspace) -> Path:
    """The folder with the archive's content. It is unpacked once, and again if files went."""
    with open_zip(path) as archive:
        entries = _entries(archive, path)
        size = sum(entry.file_size for entry in entries)
        limit = min(MAX_ARCHIVE_BYTES, _ALWAYS_UNPACKED + _LARGEST_RATIO * path.stat().st_size)
        check_bytes(size, limit, f"Unpacked, {path}", "Unpack it yourself and open the folder.")
        index = [(entry.filename, entry.file_size, entry.CRC) for entry in entries]
        folder = workspace.cache.path("archives", fingerprint(str(path.resolve()), index))
        try:
            with workspace.cache.making(folder):
                if not _is_complete(folder, entries):
                    _write(archive, entries, folder, size)
                    workspace.cache.added(size)
        except OSError as error:
            raise StorageError(
                f"Could not unpack {path} into {folder.parent}: {error.strerror or error}."
            ) from error
    return folder


def _entries(archive: zipfile.ZipFile, path: Path) -> list[zipfile.ZipInfo]:
    """The files to unpack, each renamed to its place in the folder."""
    entries: dict[str, zipfile.ZipInfo] = {}
    for entry in archive.infolist():
        name = _name(entry)
        parts = [part for part in name.split("/") if part not in ("", ".")]
        on_a_drive = any(re.match(r"[A-Za-z]:", part) for part in parts)
        if name.startswith("/") or ".." in parts or on_a_drive:
            raise _unsafe(path, name, "would be written outside the archive's folder")
        if stat.S_ISLNK(entry.external_attr >> 16):
            raise _unsafe(path, name, "is a symbolic link")
        if len(parts) > MAX_NESTING:
            raise _unsafe(path, name[:100], f"is more than {MAX_NESTING} folders deep")
        if parts and not name.endswith("/") and not any(map(is_clutter, parts)):
            entry.filename = "/".join(parts)
            if entries.setdefault(entry.filename, entry) is not entry:
                raise _unsafe(path, name, "is there twice")
    return list(entries.values())


def _name(entry: zipfile.ZipInfo) -> str:
    """macOS writes UTF-8 without saying so, and some Windows tools write backslashes."""
    name = entry.filename.replace("\\", "/")
    try:
        return name if entry.flag_bits & _UTF8_FLAG else name.encode("cp437").decode()
    except UnicodeError:
        return name


def _unsafe(path: Path, name: str, cause: str) -> FormatError:
    return FormatError(f"{path} was not unpacked: {name!r} {cause}. Zip the task's folder again.")


def _is_complete(folder: Path, entries: list[zipfile.ZipInfo]) -> bool:
    try:
        sizes = ((folder / entry.filename).stat().st_size == entry.file_size for entry in entries)
        return folder.is_dir() and all(sizes)
    except OSError:
        return False


def _write(
    archive: zipfile.ZipFile, entries: list[zipfile.ZipInfo], folder: Path, size: int
) -> None:
    with draft_folder(folder.parent) as scratch:
        if size > shutil.disk_usage(scratch).free:
            raise OSError(f"it needs {size / 2**20:,.0f} MiB, and the disk has less")
        draft = scratch / "task"
        draft.mkdir()
        archive.extractall(draft, entries)
        if not _is_complete(draft, entries):
            raise zipfile.BadZipFile("an entry is shorter than it claims")
        shutil.rmtree(folder, ignore_errors=True)
        draft.rename(folder)
