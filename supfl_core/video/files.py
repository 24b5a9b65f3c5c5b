"""What a video file holds: opening it safely, reading its packets, and describing it.

A file can make us read nothing but itself. Headers may omit the length, or keep it when the file is
cut short, so the packets decide it.
"""

import struct
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import islice, pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from supfl_core.base.arrays import Floats
from supfl_core.base.errors import FormatError
from supfl_core.base.signals import Footage, Stretch, file_of
from supfl_core.base.text import timestamp
from supfl_core.system.storage import FileStamp, reading

if TYPE_CHECKING:
    from av.audio.stream import AudioStream
    from av.container import InputContainer
    from av.packet import Packet
    from av.stream import Stream
    from av.video.frame import VideoFrame
    from av.video.stream import VideoStream

VIDEO_SUFFIXES = (
    *(".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".mts", ".m2ts", ".wmv"),
    *(".ts", ".mpg", ".mpeg", ".flv"),
)
MAX_PIXELS = 40_000_000  # 8K has 33 million. A tiny file can claim far more.
LONGEST_PAUSE = 60.0  # Seconds. A clock that jumps further ahead is another recording's.
_UNKNOWN_RATE = 25

# FFmpeg goes by content, and playlists (HLS, DASH, concat, SDP) name other files and addresses.
# Only self-contained formats are let through, and with no protocol nothing more can be opened.
_ONLY_THIS_FILE = {
    "format_whitelist": "mov,matroska,avi,mpegts,asf,mpeg,flv",
    "protocol_whitelist": "none",
}

PlacedPackets: TypeAlias = Iterator[tuple[int, "Packet[Any]"]]
"""Packets, each after the position of its first byte."""
Timetable: TypeAlias = NDArray[np.void]
"""A row per packet. Times are seconds on the file's own clock, and NaN where it states none."""
_COLUMNS = [(name, float) for name in ("track", "position", "decoded", "shown", "length")]

_PACKETS_TO_A_PICTURE = 600
_MICROSECONDS = 1_000_000
_TAIL = 1.0  # Seconds. Pictures are stored out of order, so the last packet is not enough.
# Seconds by which the header of a whole file may overstate its length, and by which its sound may
# outlast its pictures without making the video longer.
_SLACK = 0.5
_JOINABLE = ("mpegts", "mpeg")  # Their files still play when they are copied end to end into one.
_SMALL_FILE = 2**25  # Bytes. Reading all of such a file is as quick as looking at samples.


class Part(NamedTuple):
    """One of the recordings in a file that was made by copying several end to end.

    Attributes:
        position: Its first byte.
        shift: The seconds to add to its timestamps, so that it follows the part before.
        end: Where its pictures and sound end, on that shifted clock.
        pictures_end: Where its pictures alone end.
    """

    position: int = 0
    shift: float = 0.0
    end: float = 0.0
    pictures_end: float = 0.0


class OpenVideo(NamedTuple):
    """An open file, and the one of its video streams that counts."""

    container: "InputContainer"
    stream: "VideoStream"

    @property
    def fps(self) -> float:
        return float(self.stream.average_rate or self.stream.guessed_rate or _UNKNOWN_RATE)

    @property
    def sound(self) -> list["AudioStream"]:
        """The sound tracks that can be decoded."""
        return [audio for audio in self.container.streams.audio if audio.codec_context]

    def packets(self, *streams: "Stream", parts: Sequence[Part] = ()) -> PlacedPackets:
        """Read on in these streams, or in all. The timestamps of `parts` follow each other."""
        cuts = [part.position for part in parts]
        positions: dict[int, int] = {}
        for packet in self.container.demux(*streams):
            # Of several packets that are stored together, only the first states its position.
            track = packet.stream.index
            position = positions[track] = packet.pos or positions.get(track, 0)
            if parts:
                _shift(packet, parts[bisect_right(cuts, position) - 1].shift)
            yield position, packet

    def timetable(self, *streams: "Stream", parts: Sequence[Part] = ()) -> Timetable:
        """List the `packets` from here to the end, or to damage, without decoding them."""
        by_decoding = self.container.format.name == "avi"  # It stores only when to decode.

        def rows() -> Iterator[tuple[float, ...]]:
            with ignoring_damage():
                for position, packet in self.packets(*streams, parts=parts):
                    stream = packet.stream
                    shown = packet.dts if by_decoding or packet.pts is None else packet.pts
                    # A camera's time code is one packet of data that claims the whole length.
                    if shown is not None and not packet.is_discard and stream.type != "data":
                        decoded = np.nan if packet.dts is None else packet.dts
                        yield stream.index, position, decoded, shown, packet.duration or 0

        table = np.fromiter(rows(), _COLUMNS)
        for stream in self.container.streams:
            own = table["track"] == stream.index
            for column in ("decoded", "shown", "length"):
                table[column][own] = seconds(table[column][own], stream)
        return table


@contextmanager
def open_video(path: Footage) -> Iterator[OpenVideo]:
    """Yield the open file, or raise a FormatError that names it."""
    import av

    path = file_of(path)
    if FileStamp.of(path).size == 0:
        raise FormatError(f"{path.name} is empty. Copy or download it again.")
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
                f"{path.name} cannot be opened as a video: it is damaged, cut short, or another "
                "kind of file, such as a playlist. Copy it again, or convert it to MP4, MOV, MKV, "
                "WebM or AVI."
            ) from error
        with container:
            yield OpenVideo(container, _main_stream(container, path.name))


def ignoring_damage() -> AbstractContextManager[None]:
    """Leave the block in silence where FFmpeg cannot read, seek or decode."""
    import av

    return suppress(av.FFmpegError, OSError, OverflowError)


def seconds(ticks: Any, stream: "Stream") -> Any:
    """A number or an array of a stream's ticks, in seconds."""
    numerator, denominator = (stream.time_base or 0).as_integer_ratio()
    return ticks * numerator / denominator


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


def _shift(packet: "Packet[Any]", shift: float) -> None:
    # FFmpeg guesses when the last picture of a part is shown from the next part's clock.
    if packet.pts and packet.dts and (packet.pts - packet.dts) * packet.time_base > LONGEST_PAUSE:
        packet.pts = packet.dts
    ticks = round(shift / packet.time_base)
    packet.pts = None if packet.pts is None else packet.pts + ticks
    packet.dts = None if packet.dts is None else packet.dts + ticks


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
