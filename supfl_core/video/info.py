"""What a video file holds, found from its first picture and its last packets."""

import struct
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from supfl_core.base.errors import FormatError
from supfl_core.video.files import FileStamp, open_video
from supfl_core.video.length import MICROSECONDS, average_rate, pictures_end

if TYPE_CHECKING:
    from av.container import InputContainer
    from av.video.frame import VideoFrame
    from av.video.stream import VideoStream

_FIRST_PICTURE_PACKETS = 600


@dataclass(frozen=True)
class VideoInfo:
    """A video as a viewer sees it: upright, with square pixels, on a clock that starts at 0.

    `fps` is the average rate, and is never used to tell the time. `origin` is the timestamp in the
    file that is our 0, and the decoder gives out a picture `decoding_delay` seconds after taking
    it in. A stored picture is turned `turns` quarters anticlockwise, and then `mirrored` left to
    right, to show it.
    """

    duration: float
    fps: float
    width: int
    height: int
    codec: str
    container: str
    pixel_format: str
    audio_codec: str | None
    origin: float
    decoding_delay: float
    turns: int
    mirrored: bool


def probe(path: str | Path) -> VideoInfo:
    """Describe a video file, or raise a FormatError that says why it cannot be used."""
    return _probe(FileStamp.of(path))


@lru_cache(maxsize=8192)
def _probe(stamp: FileStamp) -> VideoInfo:
    with open_video(stamp.path) as (container, stream):
        picture = _first_picture(container, stream, stamp.path.name)
        origin = _origin(container, stream)
        duration = pictures_end(stamp.path, container, stream) - origin
        turns, mirrored = _orientation(picture)
        width = max(1, round(picture.width * (stream.sample_aspect_ratio or 1)))
        width, height = (picture.height, width) if turns % 2 else (width, picture.height)
        sound = [audio.codec_context for audio in container.streams.audio if audio.codec_context]
        return VideoInfo(
            duration=max(round(duration, 6), 1e-3),
            fps=average_rate(stream),
            width=width,
            height=height,
            codec=stream.codec_context.codec.canonical_name,
            container=container.format.name.partition(",")[0],
            pixel_format=picture.format.name,
            audio_codec=sound[0].codec.canonical_name if sound else None,
            origin=origin,
            decoding_delay=float((picture.dts or 0) * (stream.time_base or 0)) - origin,
            turns=turns,
            mirrored=mirrored,
        )


def _first_picture(container: "InputContainer", stream: "VideoStream", name: str) -> "VideoFrame":
    import av

    stream.thread_count = 1
    with suppress(av.FFmpegError, OSError):
        for _, packet in zip(range(_FIRST_PICTURE_PACKETS), container.demux(stream), strict=False):
            with suppress(av.FFmpegError):  # A recording may begin in the middle of a picture.
                if pictures := packet.decode():
                    return pictures[0]
    raise FormatError(f"{name} is damaged: no picture in it can be decoded. Copy it again.")


def _origin(container: "InputContainer", stream: "VideoStream") -> float:
    """Where players start their clock: at the first picture, or at sound that comes before it."""
    first_picture = float((stream.start_time or 0) * (stream.time_base or 0))
    first_of_all = (container.start_time or 0) / MICROSECONDS
    # Sound that starts before 0 only primes its decoder, and is not played.
    return min(first_picture, max(first_of_all, 0.0))


def _orientation(picture: "VideoFrame") -> tuple[int, bool]:
    """Read quarter turns and mirroring from the display matrix."""
    matrix = picture.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return 0, False
    a, b, _, c, d, *_ = struct.unpack("9i", bytes(matrix))
    mirrored = a * d < b * c
    if mirrored:
        a = -a
    if abs(a) >= abs(b):
        return (0 if a >= 0 else 2), mirrored
    return (1 if b < 0 else 3), mirrored
