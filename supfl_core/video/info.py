"""What a video file holds, found from its first picture and its last packets.

Headers may omit the length, or keep it when the file is cut short, so the packets decide it.
"""

import struct
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import islice, pairwise
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from supfl_core.base.arrays import Floats
from supfl_core.base.errors import FormatError
from supfl_core.base.signals import Footage, Stretch
from supfl_core.base.text import timestamp
from supfl_core.system.storage import FileStamp
from supfl_core.video.files import (
    LONGEST_PAUSE,
    OpenVideo,
    Part,
    ignoring_damage,
    moving_streams,
    open_video,
    seconds,
)

if TYPE_CHECKING:
    from av.video.frame import VideoFrame

_PACKETS_TO_A_PICTURE = 600
_MICROSECONDS = 1_000_000
_TAIL = 1.0  # Seconds. Pictures are stored out of order, so the last packet is not enough.
# Seconds by which the header of a whole file may overstate its length, and by which its sound may
# outlast its pictures without making the video longer.
_SLACK = 0.5
_JOINABLE = ("mpegts", "mpeg")  # Their files still play when they are copied end to end into one.
_SMALL_FILE = 2**25  # Bytes. Reading all of such a file is as quick as looking at samples.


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
    with open_video(stamp.path) as video:
        container, stream = video
        picture = _first_picture(video, stamp.path.name)
        # Players start their clock at the first picture, or at sound that comes before it. But
        # sound that starts before 0 only primes its decoder, and is not played.
        first_of_all = max((container.start_time or 0) / _MICROSECONDS, 0.0)
        origin = min(seconds(stream.start_time or 0, stream), first_of_all)
        parts = _parts(stamp.path) if container.format.name in _JOINABLE else ()
        if parts:
            pictures_end, sound_end = parts[-1].pictures_end, parts[-1].end
        else:
            pictures_end, sound_end = _ends(video, stamp.path)
        held = sound_end - pictures_end if sound_end > pictures_end + _SLACK else 0.0
        turns, mirrored = _orientation(picture)
        width = max(1, round(picture.width * (stream.sample_aspect_ratio or 1)))
        width, height = (picture.height, width) if turns % 2 else (width, picture.height)
        return VideoInfo(
            duration=max(round(pictures_end + held - origin, 6), 1e-3),
            fps=video.fps,
            width=width,
            height=height,
            codec=stream.codec_context.codec.canonical_name,
            container=container.format.name.partition(",")[0],
            pixel_format=picture.format.name,
            audio_codec=video.sound[0].codec_context.codec.canonical_name if video.sound else None,
            origin=origin,
            decoding_delay=seconds(picture.dts or 0, stream) - origin,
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
    with open_video(stamp.path) as video:
        return np.unique(video.timetable(video.stream, parts=info.parts)["shown"]) - info.origin


def _first_picture(video: OpenVideo, name: str) -> "VideoFrame":
    video.stream.thread_count = 1
    with ignoring_damage():
        for packet in islice(video.container.demux(video.stream), _PACKETS_TO_A_PICTURE):
            with ignoring_damage():  # A recording may begin in the middle of a picture.
                if pictures := packet.decode():
                    return pictures[0]
    raise FormatError(f"{name} is damaged: no picture in it can be decoded. Copy it again.")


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


def _ends(video: OpenVideo, path: Path) -> tuple[float, float]:
    """The timestamps at which pictures and sound end. Refuses a file that stops before it says."""
    container, stream = video
    stated = (seconds(each.duration or 0, each) for each in (stream, *container.streams.audio))
    claimed = max(stated) or (container.duration or 0) / _MICROSECONDS
    if container.format.name == "avi":  # FFmpeg scales a cut AVI's duration down to its size.
        claimed = seconds(stream.frames, stream)

    def is_whole(ends: dict[int, float]) -> bool:
        return stream.index in ends and max(ends.values()) >= claimed - _SLACK

    ends = {}
    if claimed > _TAIL:
        with ignoring_damage():
            tail = int((claimed - _TAIL) * _MICROSECONDS)
            container.seek(max(container.start_time or 0, 0) + tail)
            ends = _track_ends(video)
    if not is_whole(ends):
        with open_video(path) as from_the_start:
            ends = _track_ends(from_the_start)
    if not is_whole(ends):
        raise FormatError(
            f"{path.name} is cut short: it should last {timestamp(claimed)} but stops at "
            f"{timestamp(max([0, *ends.values()]))}. Copy it again, or save what is left as a new "
            "file."
        )
    sound = max((ends.get(audio.index, 0.0) for audio in container.streams.audio), default=0.0)
    return ends[stream.index], sound


def _track_ends(video: OpenVideo) -> dict[int, float]:
    packets, ends = video.timetable(), {}
    for track in np.unique(packets["track"]):
        own = packets[packets["track"] == track]
        # MP4 lists lengths in the order of decoding: the last belongs to the latest picture.
        ends[int(track)] = float(own["shown"].max() + (own["length"][-1] or 1 / video.fps))
    return ends


def _parts(path: Path) -> tuple[Part, ...]:
    """The recordings in a file whose clock starts anew somewhere. Empty if it does not."""
    with open_video(path) as video:
        if not _may_be_joined(video):
            return ()
    with open_video(path) as video:
        packets = video.timetable(video.stream, *video.container.streams.audio, parts=[Part()])
        packets = packets[~np.isnan(packets["decoded"])]
        is_picture = packets["track"] == video.stream.index
        packets["length"][is_picture & (packets["length"] == 0)] = 1 / video.fps
    positions, ends = packets["position"], packets["shown"] + packets["length"]

    def jumps(track: NDArray[np.bool_]) -> list[tuple[float, float]]:
        """The positions of the packets before and after each jump in one track's clock."""
        own, leaps = positions[track], np.diff(packets["decoded"][track])
        return [
            (own[i], own[i + 1]) for i in np.flatnonzero((leaps < -0.5) | (leaps > LONGEST_PAUSE))
        ]

    # The sound of a recording may be stored before its first picture.
    tracks = [packets["track"] == track for track in np.unique(packets["track"])]
    restarts = [after for track in tracks for _, after in jumps(track)]
    lasts = [before for before, after in jumps(is_picture) if after > before]
    cuts = {min(restart for restart in restarts if restart > last) for last in lasts}
    parts: list[Part] = []
    for first, last in pairwise([0, *sorted(cuts), np.inf]) if cuts else ():
        inside = (first <= positions) & (positions < last)
        shift = float(parts[-1].end - packets["shown"][inside].min()) if parts else 0.0
        end, pictures_end = ends[inside].max(), ends[inside & is_picture].max(initial=0)
        parts.append(Part(int(first), shift, shift + float(end), shift + float(pictures_end)))
    return tuple(parts)


def _may_be_joined(video: OpenVideo) -> bool:
    """False if the clock runs on steadily at some 150 places, which crowd towards both ends."""
    container, stream = video
    if (size := container.size or 0) <= _SMALL_FILE:
        return True
    near = np.geomspace(2**16, size / 64, 40)
    times: list[float] = []
    for place in sorted({0, *near, *np.linspace(0, size, 64), *(size - near)}):
        with ignoring_damage():
            container.seek(int(place), unsupported_byte_offset=True)
            coming = islice(container.demux(stream), _PACKETS_TO_A_PICTURE)
            times += islice((seconds(p.dts, stream) for p in coming if p.dts is not None), 1)
    leaps = np.diff(times)
    usual = np.quantile(leaps, 0.8) if leaps.size else 0
    return bool(np.any((leaps < 0) | (leaps > LONGEST_PAUSE + 2 * usual)))
