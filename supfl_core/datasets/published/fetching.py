"""Downloading a public data set into the workspace."""

import logging
import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

from supfl_core.base.errors import InputError, NetworkError, StorageError
from supfl_core.base.progress import Progress
from supfl_core.datasets.published import DOWNLOADS, Download, RemoteFile
from supfl_core.system.progress_bar import progress_bar
from supfl_core.system.storage import write_atomically
from supfl_core.system.workspace import Workspace

_TIMEOUT_SECONDS = 30
_CHUNK_BYTES = 2**16
_KEPT = "The files that were finished are kept, and the next try goes on from there."


def is_fetched(name: str, workspace: Workspace | None = None) -> bool:
    """Whether a data set has been downloaded. Its folder appears only once all files are there.

    Args:
        name: A key of `DOWNLOADS`.
        workspace: Where to look. By default the user's.

    Returns:
        True if `load_task(name)` will find it. False for an unknown name too.
    """
    return name in DOWNLOADS and ((workspace or Workspace.default()).downloads / name).is_dir()


def download_named(name: str) -> Download:
    if name not in DOWNLOADS:
        raise InputError(f"There is no data set {name!r}. Choose from {', '.join(DOWNLOADS)}.")
    return DOWNLOADS[name]


def fetch(
    name: str, *, workspace: Workspace | None = None, progress: Progress | None = None
) -> Path:
    """Download a public data set, and check every file's SHA-256.

    Files that are there and whole are not fetched again. If the variable `SUPFL_MIRROR` is set,
    files come from SUPFL_MIRROR/NAME/PATH in place of their own addresses.

    Args:
        name: A key of `DOWNLOADS`: "breakfast-coffee", "salads" or "robot-bottle".
        workspace: Where to keep it. By default the user's.
        progress: Called with the bytes that are done, their total, and a file's name.

    Returns:
        The task's folder. `load_task(name)` opens it.

    Raises:
        InputError: No data set has that name.
        NetworkError: A download failed, or did not match its checksum.
        StorageError: The workspace cannot be written to.
    """
    download = download_named(name)
    downloads = (workspace or Workspace.default()).downloads
    folder = downloads / name
    total, done, tell = download.size, 0, progress or progress_bar("Downloading")

    def report(file: RemoteFile, received: int) -> None:
        tell(done + received, total, Path(file.path).name)

    from filelock import FileLock

    try:
        downloads.mkdir(parents=True, exist_ok=True)
        with FileLock(downloads / f".{name}.lock"):
            unfinished = downloads / f".{name}"
            target = folder if folder.is_dir() else unfinished
            for draft in unfinished.rglob("tmp" + "?" * 8):  # Left by a download that was killed.
                draft.unlink()
            for file in download.files:
                _retrieve(file, _address(name, file), target / file.path, partial(report, file))
                done += file.size
            for path, text in download.extras().items():
                if not (target / path).exists():
                    write_atomically(target / path, text)
            target.replace(folder)
    except OSError as error:
        raise StorageError(f"Could not write to {downloads}: {error.strerror}. {_KEPT}") from error
    return folder


def _address(name: str, file: RemoteFile) -> str:
    mirror = os.environ.get("SUPFL_MIRROR")
    return f"{mirror.rstrip('/')}/{name}/{file.path}" if mirror else file.url


def _retrieve(file: RemoteFile, url: str, path: Path, report: Callable[[int], None]) -> None:
    """Pooch skips a file that is whole, and puts a new one in place only if its sum is right."""
    import pooch
    import requests

    def download(url: str, draft: str, registry: object) -> None:
        # Pooch's own downloader would go on for as long as a server sends.
        with requests.get(url, stream=True, timeout=_TIMEOUT_SECONDS) as response:
            response.raise_for_status()
            with Path(draft).open("wb") as written:
                for chunk in response.iter_content(_CHUNK_BYTES):
                    written.write(chunk)
                    if written.tell() > file.size:
                        return
                    report(written.tell())

    pooch.get_logger().setLevel(logging.WARNING)
    try:
        pooch.retrieve(url, f"sha256:{file.sha256}", path.name, path.parent, downloader=download)
    except requests.HTTPError as error:
        raise NetworkError(f"Could not download {file.path}: {error}. {_KEPT}") from error
    except requests.RequestException as error:
        raise NetworkError(
            f"Could not download {file.path} from {urlsplit(url).netloc or url}: there is no "
            f"network connection, or it broke off. {_KEPT}"
        ) from error
    except ValueError as error:
        if "SHA256" not in str(error):
            raise
        raise NetworkError(
            f"{url} does not match its SHA-256 checksum and was discarded. A proxy or a sign-in "
            f"page may have answered in the server's place. {_KEPT}"
        ) from error
    report(file.size)
