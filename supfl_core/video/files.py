"""Opening a video file so that it can make us read nothing but itself, and reading its packets."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from supfl_core.base.errors import FormatError
from supfl_core.base.signals import Footage, file_of
from supfl_core.system.storage import FileStamp, reading

if TYPE_CHECKING:
    from av.audio.stream import AudioStream
    from av.container import InputContainer
    from av.packet import Packet
    from av.stream import Stream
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
