"""What a page shows of a video: a file that browsers play on our clock, and small pictures."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import numpy as np

from supfl_core.base.content import fingerprint
from supfl_core.base.errors import FormatError, InputError, StorageError
from supfl_core.base.progress import Progress
from supfl_core.base.signals import Footage, file_of
from supfl_core.system.progress_bar import progress_bar
from supfl_core.system.workspace import Workspace
from supfl_core.video.decode import pictures_at
from supfl_core.video.encode import Cut, can_remux, transcode, writing_mp4
from supfl_core.video.files import probe

_VERSION = 2  # Of the cached copies and pictures.
_SHORT_SIDE = 540
_QUALITY = 82
_WORTH_A_SEEK = 1500  # Milliseconds. To reach a nearer moment, decoding on is quicker.


def playable(
    path: Footage,
    workspace: Workspace | None = None,
    progress: Progress | None = None,
    *,
    copy: bool = False,
) -> Path:
    """Find or make a file that a browser plays with the same times as SupFL.

    Args:
        path: A video file on this computer, or a `Stretch` of one.
        workspace: Where the cache is kept. By default `Workspace.default()`.
        progress: While a copy is made, called with the seconds done, the seconds in all, and a
            name.
        copy: Give the copy in any case, for a browser that lacks a codec which most have, as AV1.

    Returns:
        The video if browsers play it as it is. Otherwise a cached H.264 copy, with at most 540
        pixels on its short side, which is made on first use.

    Raises:
        FormatError: The file is missing, damaged, or not a video that can be decoded.
        StorageError: The copy could not be written.
    """
    workspace = workspace or Workspace.default()
    if ready := ready_playable(path, workspace, copy=copy):
        return ready
    proxy, report = _proxy_path(path, workspace), progress or progress_bar("Copying for browsers")
    with workspace.cache.making(proxy):
        if not _is_whole(proxy):
            with writing_mp4(proxy) as output:
                whole = Cut(path, 0.0, probe(path).duration)
                transcode([whole], output, report, short_side=_SHORT_SIDE, quality=24)
            workspace.cache.added(proxy.stat().st_size)
    return proxy


def ready_playable(
    path: Footage, workspace: Workspace | None = None, *, copy: bool = False
) -> Path | None:
    """Like `playable`, but without waiting for a copy to be made.

    Args:
        path: A video file on this computer, or a `Stretch` of one.
        workspace: Where the cache is kept. By default `Workspace.default()`.
        copy: Give the copy in any case.

    Returns:
        What `playable` would return, or None if it would have to encode first.

    Raises:
        FormatError: The file is missing, damaged, or not a video that can be decoded.
    """
    info = probe(path)
    # Of several tracks, a browser makes its own choice.
    is_plain = can_remux(info) and info.tracks == 1 and info.codec in ("h264", "av1")
    if is_plain and info.pixel_format in ("yuv420p", "yuvj420p") and not copy:
        return file_of(path)
    workspace = workspace or Workspace.default()
    if workspace.cache.may_know(path) and _is_whole(proxy := _proxy_path(path, workspace)):
        workspace.cache.use(proxy)
        return proxy
    return None


def _proxy_path(path: Footage, workspace: Workspace) -> Path:
    key = fingerprint(_VERSION, workspace.cache.key_of(path))
    return workspace.cache.path("proxies", key, ".mp4")


def _is_whole(proxy: Path) -> bool:
    try:
        probe(proxy)
    except FormatError:
        return False
    return True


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
    cache = (workspace or Workspace.default()).cache
    key = fingerprint(_VERSION, cache.key_of(path), height)
    wanted = [max(round(float(time) * 1000), 0) for time in times]  # In milliseconds.
    found = {moment: cache.read("thumbnails", f"{key}/{moment}") for moment in set(wanted)}
    jpegs = {moment: jpeg for moment, jpeg in found.items() if jpeg is not None}
    if missing := sorted(found.keys() - jpegs.keys()):
        import cv2

        info = probe(path)
        size = (max(round(height * info.width / info.height), 1), height)
        for run in np.split(missing, np.flatnonzero(np.diff(missing) > _WORTH_A_SEEK) + 1):
            for moment, rgb in zip(run.tolist(), pictures_at(path, run / 1000, size), strict=True):
                bgr = cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR)
                _, jpegs[moment] = cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, _QUALITY])
                with suppress(StorageError):
                    cache.write("thumbnails", f"{key}/{moment}", jpegs[moment])
    return [jpegs[moment].tobytes() for moment in wanted]
