"""A file that a browser plays on our clock: the video itself, or a cached H.264 copy."""

from pathlib import Path

from supfl_core.base.content import fingerprint
from supfl_core.base.errors import FormatError
from supfl_core.base.progress import Progress
from supfl_core.base.signals import Footage, file_of
from supfl_core.system.progress_bar import progress_bar
from supfl_core.system.workspace import Workspace
from supfl_core.video.cache import content_key, exclusive, may_be_known
from supfl_core.video.encode import writing_mp4
from supfl_core.video.info import VideoInfo, probe
from supfl_core.video.transcode import can_remux, transcode

_VERSION = 2
_SHORT_SIDE = 540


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
    workspace.cache.use(proxy)
    with exclusive(proxy.with_suffix(".lock")):
        if not _is_whole(proxy):
            with writing_mp4(proxy) as output:
                transcode(path, output, short_side=_SHORT_SIDE, quality=24, progress=report)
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
    if _browsers_play(probe(path)) and not copy:
        return file_of(path)
    workspace = workspace or Workspace.default()
    if may_be_known(path, workspace) and _is_whole(proxy := _proxy_path(path, workspace)):
        workspace.cache.use(proxy)
        return proxy
    return None


def _browsers_play(info: VideoInfo) -> bool:
    """Whether current browsers play this, with a clock that agrees with ours."""
    return (
        can_remux(info)
        and info.codec in ("h264", "av1")
        and info.pixel_format in ("yuv420p", "yuvj420p")
    )


def _proxy_path(path: Footage, workspace: Workspace) -> Path:
    key = fingerprint(_VERSION, content_key(path, workspace))
    return workspace.cache_path("proxies", key, ".mp4")


def _is_whole(proxy: Path) -> bool:
    try:
        probe(proxy)
    except FormatError:
        return False
    return True
