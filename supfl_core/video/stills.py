"""Small JPEG pictures of chosen moments."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import numpy as np

from supfl_core.base.arrays import Ints
from supfl_core.base.content import fingerprint
from supfl_core.base.errors import InputError, StorageError
from supfl_core.base.signals import Footage
from supfl_core.system.storage import write_atomically
from supfl_core.system.workspace import Workspace
from supfl_core.video.cache import content_key
from supfl_core.video.decode import Picture, pictures_at
from supfl_core.video.info import probe

_VERSION = 2
_QUALITY = 82
_WORTH_A_SEEK = 1.5  # Seconds. To reach a nearer moment, decoding on is quicker.
_JPEG_START, _JPEG_END = b"\xff\xd8", b"\xff\xd9"


def thumbnails(
    path: Footage,
    times: Iterable[float],
    *,
    height: int = 90,
    workspace: Workspace | None = None,
) -> list[bytes]:
    """An upright JPEG of the picture on show at each time. Cached, and safe from many threads.

    Args:
        path: A video file on this computer, or a `Stretch` of one.
        times: In seconds, in any order. One outside the video gives its first or last picture.
        height: In pixels. The width follows from the video's shape.
        workspace: Where the cache is kept. By default `Workspace.default()`.

    Returns:
        The bytes of a JPEG file for each time, in the order of `times`.

    Raises:
        InputError: `height` is less than 1.
        FormatError: The file is missing, damaged, or not a video that can be decoded.
    """
    if height < 1:
        raise InputError(f"A thumbnail's height must be at least 1 pixel, not {height}.")
    workspace = workspace or Workspace.default()
    key = fingerprint(_VERSION, content_key(path, workspace), height)
    folder = workspace.cache_path("thumbnails", key)
    workspace.cache.use(folder)
    wanted = [max(round(float(time) * 1000), 0) for time in times]
    found = {moment: _read(folder / f"{moment}.jpg") for moment in set(wanted)}
    for run in _runs(sorted(moment for moment, jpeg in found.items() if not jpeg)):
        info = probe(path)
        size = (max(round(height * info.width / info.height), 1), height)
        pictures = pictures_at(path, run / 1000, size)
        for moment, picture in zip(run.tolist(), pictures, strict=True):
            found[moment] = _jpeg(picture)
            with suppress(StorageError):
                write_atomically(folder / f"{moment}.jpg", found[moment])
                workspace.cache.added(len(found[moment]))
    return [found[moment] for moment in wanted]


def _read(file: Path) -> bytes:
    """A cached JPEG, or nothing if it is absent or cut short."""
    try:
        jpeg = file.read_bytes()
    except OSError:
        return b""
    return jpeg if jpeg.startswith(_JPEG_START) and jpeg.endswith(_JPEG_END) else b""


def _runs(moments: list[int]) -> list[Ints]:
    """Split ascending milliseconds wherever the gap is worth a seek."""
    gaps = np.flatnonzero(np.diff(moments) > 1000 * _WORTH_A_SEEK)
    return np.split(np.array(moments), gaps + 1) if moments else []


def _jpeg(picture: Picture) -> bytes:
    import cv2

    bgr = cv2.cvtColor(picture, cv2.COLOR_RGB2BGR)
    return bytes(cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, _QUALITY])[1])
