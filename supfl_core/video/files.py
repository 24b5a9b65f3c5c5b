"""Opening a video file so that it can make us read nothing but itself."""

import stat
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from supfl_core.base.errors import FormatError
from supfl_core.base.signals import Footage, file_of
from supfl_core.system.storage import reading

if TYPE_CHECKING:
    from av.container import InputContainer
    from av.video.stream import VideoStream

VIDEO_SUFFIXES = (
    *(".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".mts", ".m2ts", ".wmv"),
    *(".ts", ".mpg", ".mpeg", ".flv"),
)
MAX_PIXELS = 40_000_000  # 8K has 33 million. A tiny file can claim far more.

# FFmpeg goes by content, and playlists (HLS, DASH, concat, SDP) name other files and addresses.
# Only self-contained formats are let through, and with no protocol nothing more can be opened.
_ONLY_THIS_FILE = {
    "format_whitelist": "mov,matroska,avi,mpegts,asf,mpeg,flv",
    "protocol_whitelist": "none",
}


@dataclass(frozen=True)
class FileStamp:
    """Tells one state of a file from another without reading it."""

    path: Path
    size: int
    modified: int
    changed: int

    @classmethod
    def of(cls, path: Footage) -> "FileStamp":
        path = file_of(path)
        with reading(path):
            status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise FormatError(f"{path} is not a file. Give the path of a file on this computer.")
        return cls(path.absolute(), status.st_size, status.st_mtime_ns, status.st_ctime_ns)


@contextmanager
def open_video(path: Footage) -> Iterator[tuple["InputContainer", "VideoStream"]]:
    """Yield the container and its main video stream, or raise a FormatError that names the file."""
    import av

    path = file_of(path)
    name = path.name
    if FileStamp.of(path).size == 0:
        raise FormatError(f"{name} is empty. Copy or download it again.")
    with reading(path):
        file = path.open("rb")
    with file:
        try:
            container = av.open(
                file,
                "r",
                options={"max_pixels": str(MAX_PIXELS)},
                container_options=dict(_ONLY_THIS_FILE),
                metadata_errors="replace",
            )
        except (av.FFmpegError, OSError) as error:
            raise FormatError(
                f"{name} cannot be opened as a video: it is damaged, cut short, or another kind of "
                "file, such as a playlist. Copy it again, or convert it to MP4, MOV, MKV, WebM "
                "or AVI."
            ) from error
        with container:
            yield container, _main_stream(container, name)


def moving_streams(container: "InputContainer") -> list["VideoStream"]:
    """The video streams that are not cover art."""
    from av.stream import Disposition

    return [
        one for one in container.streams.video if not one.disposition & Disposition.attached_pic
    ]


def _main_stream(container: "InputContainer", name: str) -> "VideoStream":
    if not (moving := moving_streams(container)):
        raise FormatError(f"{name} has no video stream. It may hold only sound or cover art.")
    decodable = [stream for stream in moving if stream.codec_context is not None]
    if not decodable:
        raise FormatError(f"{name} uses a video codec that cannot be decoded. Convert it to H.264.")
    stream = max(decodable, key=lambda stream: stream.width * stream.height)
    if stream.width * stream.height > MAX_PIXELS:
        raise FormatError(
            f"{name} has pictures of {stream.width:,} × {stream.height:,}, and the limit is "
            f"{MAX_PIXELS:,} pixels. Scale it down."
        )
    return stream
