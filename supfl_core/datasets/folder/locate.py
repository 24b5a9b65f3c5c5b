"""From what the user typed to a task's files: a folder, a .zip, one file, or a name."""

import os
import re
import shutil
import stat
import zipfile
from pathlib import Path

from supfl_core.base.content import fingerprint
from supfl_core.base.errors import FormatError, InputError, StorageError
from supfl_core.base.limits import MAX_ARCHIVE_BYTES, MAX_NESTING, check_bytes
from supfl_core.datasets.folder.files import Files, is_clutter
from supfl_core.datasets.folder.layout import Layout, scan_file, scan_folder
from supfl_core.datasets.folder.video_names import video_name
from supfl_core.datasets.parsing.zips import check_honest_sizes, open_zip
from supfl_core.datasets.published import DOWNLOADS, is_fetched
from supfl_core.system.bundled import DEMO_FOLDER
from supfl_core.system.storage import draft_folder
from supfl_core.system.workspace import Workspace

NAMED_ZIPS = ".named"
"""The folder, among the uploads, of the .zip files whose task the user gave a name."""
_UTF8_FLAG = 0x800
_ALWAYS_UNPACKED = 2**30
_LARGEST_RATIO = 100  # Features and videos barely compress, and labels are small.


def locate(path: str | Path, files: Files, workspace: Workspace) -> Path:
    """The file or folder that `path` means. One that exists goes before a data set's name."""
    if not isinstance(path, str | os.PathLike) or not str(path).strip() or "\0" in str(path):
        raise InputError(f"{path!r} is not a path. Give a folder, a .zip, a video or 'demo'.")
    text = os.fspath(path)
    # Windows' "Copy as path" adds quotation marks. A ".." is resolved by the system, not by us.
    found = Path(text if Path(text).exists() else text.strip().strip("\"'"))
    found = Path(os.path.expanduser(found)).absolute()  # noqa: PTH111 (it never raises)
    found = found.resolve() if ".." in found.parts else found
    if not (files.allows(found) and found.exists()):
        if text == "demo":
            return DEMO_FOLDER
        if text in DOWNLOADS:
            if not is_fetched(text, workspace):
                raise InputError(f"{text} has not been downloaded yet. Run: supfl fetch {text}")
            return workspace.downloads / text
    if not files.check(found).exists():
        raise InputError(
            f"{found} does not exist. Give a task's folder, a .zip, a video, a feature file, "
            "or 'demo'."
        )
    return found


def scan(
    opened: Path, activity: str | None, files: Files, workspace: Workspace
) -> tuple[Layout, str, Files]:
    """The task's files, its name, and the access that reading them needs."""
    top = opened
    if not opened.is_dir():
        if not opened.is_file():
            raise InputError(f"{opened} is neither a folder nor a regular file.")
        if opened.suffix.lower() != ".zip":
            return scan_file(opened, files), video_name(opened), files
        top = _unpack(opened, workspace)
        files = Files.within(None if files.roots is None else top)
    layout = scan_folder(top, activity, files)
    is_named = opened.parent == workspace.uploads / NAMED_ZIPS and not layout.chosen_as
    return (
        layout,
        opened.stem if is_named or layout.root == top != opened else layout.root.name,
        files,
    )


def _unpack(path: Path, workspace: Workspace) -> Path:
    """The folder with the archive's content. It is unpacked once, and again if files went."""
    with open_zip(path) as archive:
        entries = _entries(archive, path)
        size = sum(entry.file_size for entry in entries)
        limit = min(MAX_ARCHIVE_BYTES, _ALWAYS_UNPACKED + _LARGEST_RATIO * path.stat().st_size)
        check_bytes(size, limit, f"Unpacked, {path}", "Unpack it yourself and open the folder.")
        check_honest_sizes(archive, path)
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
