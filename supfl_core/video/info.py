"""What a video file holds, found from its first picture and its last packets.

Headers may omit the length, or keep it when the file is cut short, so the packets decide it.
"""

import math
import struct
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from supfl_core.base.arrays import Floats
from supfl_core.base.errors import FormatError
from supfl_core.base.signals import Footage, Stretch
from supfl_core.base.text import timestamp
from supfl_core.video.files import FileStamp, moving_streams, open_video
from supfl_core.video.packets import JOINABLE, Part, find_parts, may_be_joined, on_one_clock

if TYPE_CHECKING:
    from av.container import InputContainer
    from av.stream import Stream
    from av.video.frame import VideoFrame
    from av.video.stream import VideoStream

_FIRST_PICTURE_PACKETS = 600
_MICROSECONDS = 1_000_000
_UNKNOWN_RATE = 25
_TAIL = 1.0  # Seconds. Pictures are stored out of order, so the last packet is not enough.
# Seconds by which the header of a whole file may overstate its length, and by which its sound may
# outlast its pictures without making the video longer.
_SLACK = 0.5


@dataclass(frozen=True)
class VideoInfo:
    """A video as a viewer sees it: upright, with square pixels, on a clock that starts at 0.

    Attributes:
        duration: In seconds, to the end of the last picture, or of sound that goes on after it.
        fps: The average number of pictures a second. It is never used to tell the time.
        width, height: In pixels, as shown.
        codec: FFmpeg's name of the pictures' codec, such as "h264".
        container: FFmpeg's name of the file's format, such as "mov", which MP4 files have too.
        pixel_format: FFmpeg's name of how colours are stored, such as "yuv420p".
        audio_codec: The codec of the first sound track, or None without sound.
        origin: The file's own timestamp at time 0, in seconds.
        decoding_delay: The seconds between the decoder taking a picture in and giving it out.
        turns: How many quarter turns anticlockwise put a stored picture upright, from 0 to 3.
        mirrored: Whether the turned picture is then mirrored left to right.
        held: The seconds at the end for which the last picture stays up while the sound goes on.
        parts: The recordings that were joined end to end into this file. Empty if it is one.
        is_stretch: Whether the video is only a stretch of its file, from `origin` on.
        tracks: The file's number of video tracks. The one with the largest pictures is the video.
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
    held: float = 0.0
    parts: tuple[Part, ...] = ()
    is_stretch: bool = False
    tracks: int = 1


def probe(path: Footage) -> VideoInfo:
    """Describe a video file, decoding only its first picture.

    Args:
        path: A video file on this computer, or a `Stretch` of one.

    Returns:
        Its length, size, codecs and orientation.

    Raises:
        FormatError: The file is missing, empty, damaged or cut short, has no pictures that can be
            decoded, or has too many pixels in a picture.

    Examples:
        >>> import supfl_core as sf
        >>> task = sf.load_task("demo")
        >>> video = task.videos[0]
        >>> probe(video.path).codec
        'h264'
    """
    info = _probe(FileStamp.of(path))
    if not isinstance(path, Stretch):
        return info
    start, end = path.start, min(path.end, info.duration)
    if not 0 <= start < end or path.end > end + _SLACK:
        raise FormatError(
            f"{path.file.name} lasts {timestamp(info.duration)}, and has no stretch from "
            f"{timestamp(start)} to {timestamp(path.end)}. Copy or download it again."
        )
    return replace(
        info,
        duration=round(end - start, 6),
        origin=info.origin + start,
        held=max(end - (info.duration - info.held), 0.0),
        is_stretch=True,
    )


@lru_cache(maxsize=8192)
def _probe(stamp: FileStamp) -> VideoInfo:
    with open_video(stamp.path) as (container, stream):
        picture = _first_picture(container, stream, stamp.path.name)
        origin = _origin(container, stream)
        parts = _parts(stamp.path) if container.format.name in JOINABLE else ()
        if parts:
            pictures_end, sound_end = parts[-1].pictures_end, parts[-1].end
        else:
            pictures_end, sound_end = _ends(stamp.path, container, stream)
        held = sound_end - pictures_end if sound_end > pictures_end + _SLACK else 0.0
        duration = pictures_end + held - origin
        turns, mirrored = _orientation(picture)
        width = max(1, round(picture.width * (stream.sample_aspect_ratio or 1)))
        width, height = (picture.height, width) if turns % 2 else (width, picture.height)
        sound = [audio.codec_context for audio in container.streams.audio if audio.codec_context]
        return VideoInfo(
            duration=max(round(duration, 6), 1e-3),
            fps=_average_rate(stream),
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
            held=round(held, 6),
            parts=parts,
            tracks=len(moving_streams(container)),
        )


@lru_cache(maxsize=64)
def frame_times(stamp: FileStamp) -> Floats:
    """The second at which each picture appears. It reads the whole file, without decoding."""
    info = _probe(stamp)
    with open_video(stamp.path) as (container, stream):
        packets = (p for p in on_one_clock(container.demux(stream), info.parts) if not p.is_discard)
        ticks = [p.dts if info.container == "avi" or p.pts is None else p.pts for p in packets]
        return (
            np.unique([_seconds(tick, stream) for tick in ticks if tick is not None]) - info.origin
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
    first_of_all = (container.start_time or 0) / _MICROSECONDS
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


def _average_rate(stream: "VideoStream") -> float:
    return float(stream.average_rate or stream.guessed_rate or _UNKNOWN_RATE)


def _parts(path: Path) -> tuple[Part, ...]:
    with open_video(path) as opened:
        if not may_be_joined(*opened):
            return ()
    with open_video(path) as (container, stream):
        return find_parts(container, stream, _average_rate(stream))


def _ends(path: Path, container: "InputContainer", stream: "VideoStream") -> tuple[float, float]:
    """The timestamps at which pictures and sound end. Refuses a file that stops before it says."""
    import av

    claimed = _claimed_end(container, stream)
    if claimed > _TAIL:
        with suppress(av.FFmpegError, OSError, OverflowError):
            tail = int((claimed - _TAIL) * _MICROSECONDS)
            container.seek(max(container.start_time or 0, 0) + tail)
            last_picture, last_sound, last_of_all = _scan(container, stream)
            if last_picture is not None and last_of_all >= claimed - _SLACK:
                return last_picture, last_sound
    with open_video(path) as from_the_start:
        last_picture, last_sound, last_of_all = _scan(*from_the_start)
    if last_picture is None or last_of_all < claimed - _SLACK:
        raise FormatError(
            f"{path.name} is cut short: it should last {timestamp(claimed)} but stops at "
            f"{timestamp(max(last_of_all, 0))}. Copy it again, or save what is left as a new file."
        )
    return last_picture, last_sound


def _claimed_end(container: "InputContainer", stream: "VideoStream") -> float:
    """The header's word on the length, or 0."""
    if container.format.name == "avi":  # FFmpeg scales a cut AVI's duration down to its size.
        return _seconds(stream.frames, stream)
    stated = [_seconds(each.duration, each) for each in (stream, *container.streams.audio)]
    return max(stated) or (container.duration or 0) / _MICROSECONDS


def _scan(container: "InputContainer", stream: "VideoStream") -> tuple[float | None, float, float]:
    """Read on to the end without decoding. Return where pictures, sound and all else end."""
    import av

    by_decoding = container.format.name == "avi"
    latest: dict[int, float] = {}
    ends: dict[int, float] = {}
    with suppress(av.FFmpegError, OSError):
        for packet in container.demux():
            tick = packet.dts if by_decoding or packet.pts is None else packet.pts
            # A camera's time code is one packet of data that claims the whole length.
            if tick is None or packet.is_discard or packet.stream.type == "data":
                continue
            track = packet.stream.index
            latest[track] = max(_seconds(tick, packet.stream), latest.get(track, -math.inf))
            # MP4 lists lengths in the order of decoding: the last belongs to the latest picture.
            length = _seconds(packet.duration, packet.stream) or 1 / _average_rate(stream)
            ends[track] = latest[track] + length
    sound = max((ends.get(audio.index, 0.0) for audio in container.streams.audio), default=0.0)
    return ends.get(stream.index), sound, max(ends.values(), default=0.0)


def _seconds(ticks: int | None, stream: "Stream") -> float:
    return float((ticks or 0) * (stream.time_base or 0))
