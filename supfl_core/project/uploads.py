"""Keeping uploaded files in the workspace, as a task folder."""

import filecmp
import re
import shutil
from collections.abc import Sequence
from contextlib import suppress
from os import SEEK_END
from pathlib import Path
from typing import BinaryIO

from supfl_core.base import limits
from supfl_core.base.errors import FormatError, InputError, StorageError
from supfl_core.datasets.arrays import BINARY_SUFFIXES, GENERAL_SUFFIXES
from supfl_core.datasets.files import open_zip
from supfl_core.datasets.folder.layout import NAMED_ZIPS
from supfl_core.datasets.folder.names import is_trackers_name
from supfl_core.system.escaping import safe_name
from supfl_core.system.storage import atomic_path
from supfl_core.system.workspace import Workspace
from supfl_core.video import VIDEO_SUFFIXES

_ARRAYS = BINARY_SUFFIXES + GENERAL_SUFFIXES


def store_uploads(files: Sequence[tuple[str, BinaryIO]], name: str, workspace: Workspace) -> Path:
    """Add named files to the collection `name`, and return the path to open.

    A table or task.toml replaces an earlier one of its name. A video or an array does not, since
    marks may have been made on it. A .zip replaces one with which it shares a recording. With
    `name` empty, a .zip keeps its own name.
    """
    check_quota(sum(content.seek(0, SEEK_END) for _, content in files), workspace)
    for _, content in files:
        content.seek(0)
    if any(file_name.lower().endswith(".zip") for file_name, _ in files):
        if len(files) > 1:
            raise InputError("Upload a .zip on its own, or upload its files without it.")
        if name.strip():
            return store_upload(
                f"{safe_name(name)}.zip", files[0][1], workspace.uploads / NAMED_ZIPS
            )
        return store_upload(*files[0], workspace.uploads)
    folder = workspace.uploads / safe_name(name.strip() or "my-videos")
    for file_name, content in files:
        is_array = file_name.lower().endswith(_ARRAYS) and not is_trackers_name(file_name)
        store_upload(file_name, content, folder / "features" if is_array else folder)
    return folder


def store_upload(file_name: str, content: BinaryIO, folder: Path) -> Path:
    # The name comes from a browser, so only its last part counts.
    path = folder / (re.split(r"[/\\:\x00]", file_name)[-1].lstrip(".") or "upload")
    kept = path.exists() and path.suffix.lower() in (".zip", *VIDEO_SUFFIXES, *_ARRAYS)
    with atomic_path(path) as draft:
        with draft.open("wb") as copy:
            shutil.copyfileobj(content, copy)
        if kept and not (filecmp.cmp(draft, path, shallow=False) or _corrects(draft, path)):
            raise InputError(
                f"A different file named {path.name} was uploaded before. Type another name for "
                "the task, and upload it again."
            )
    return path


def _corrects(new: Path, old: Path) -> bool:
    """Whether a .zip is a new version of an earlier one, and not another task of the same name."""
    if old.suffix.lower() != ".zip":
        return False
    earlier = set()
    with suppress(FormatError):  # A damaged upload holds nothing to lose.
        earlier = _recordings_in(old)
    return not earlier or bool(earlier & _recordings_in(new))


def _recordings_in(path: Path) -> set[tuple[int, int]]:
    """The checksum and size of each video and array."""
    with open_zip(path) as archive:
        entries = [(Path(entry.filename.lower()), entry) for entry in archive.infolist()]
    return {
        (entry.CRC, entry.file_size)
        for name, entry in entries
        if not entry.is_dir() and not name.name.startswith(".")
        if name.suffix in (*VIDEO_SUFFIXES, *BINARY_SUFFIXES) or "features" in name.parts
    }


def check_quota(size: int, workspace: Workspace) -> None:
    """Refuse bytes that would take a visitor of a shared app past their share of the disk."""
    if workspace.visitor is None:
        return
    for path in workspace.own.rglob("*"):
        with suppress(OSError):  # A job may have replaced it meanwhile.
            size += path.lstat().st_size
    remedy = "Upload less, or ask the app's owner to put the files under its root."
    limits.check_bytes(size, limits.MAX_VISITOR_BYTES, "With this upload, your work here", remedy)


def collections(workspace: Workspace) -> list[Path]:
    """What was uploaded before."""
    return sorted(
        [*workspace.uploads.glob("[!.]*"), *workspace.uploads.glob(f"{NAMED_ZIPS}/[!.]*")]
    )


def remove_upload(path: Path, workspace: Workspace) -> None:
    """Delete one of the `collections`. Its marks and models stay, for its next upload."""
    if path not in collections(workspace):
        raise InputError(f"{path.name} is not among the uploads.")
    try:
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    except OSError as error:
        raise StorageError(f"Could not remove {path.name}: {error.strerror or error}.") from error
