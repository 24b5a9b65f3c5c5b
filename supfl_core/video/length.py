"""Where a video ends. Headers omit that or outlive a cut file, so the packets decide."""

import math
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from supfl_core.base.errors import FormatError
from supfl_core.base.text import timestamp
from supfl_core.video.files import open_video

if TYPE_CHECKING:
    from av.container import InputContainer
    from av.stream import Stream
    from av.video.stream import VideoStream

MICROSECONDS = 1_000_000
_UNKNOWN_RATE = 25
_TAIL = 1.0  # Seconds. Pictures are stored out of order, so the last packet is not enough.
_SLACK = 0.5  # Seconds by which the header of a whole file may overstate its length.


def average_rate(stream: "VideoStream") -> float:
    return float(stream.average_rate or stream.guessed_rate or _UNKNOWN_RATE)


def pictures_end(path: Path, container: "InputContainer", stream: "VideoStream") -> float:
    """The timestamp at which the last picture ends. Refuses a file that stops before it says."""
    import av

    claimed = _claimed_end(container, stream)
    if claimed > _TAIL:
        with suppress(av.FFmpegError, OSError, OverflowError):
            tail = int((claimed - _TAIL) * MICROSECONDS)
            container.seek(max(container.start_time or 0, 0) + tail)
            last_picture, last_of_all = _scan(container, stream)
            if last_picture is not None and last_of_all >= claimed - _SLACK:
                return last_picture
    with open_video(path) as from_the_start:
        last_picture, last_of_all = _scan(*from_the_start)
    if last_picture is None or last_of_all < claimed - _SLACK:
        raise FormatError(
            f"{path.name} is cut short: it should last {timestamp(claimed)} but stops at "
            f"{timestamp(max(last_of_all, 0))}. Copy it again, or save what is left as a new file."
        )
    return last_picture


def _claimed_end(container: "InputContainer", stream: "VideoStream") -> float:
    """The header's word on the length, or 0."""
    if container.format.name == "avi":  # FFmpeg scales a cut AVI's duration down to its size.
        return _seconds(stream.frames, stream)
    stated = [_seconds(each.duration, each) for each in (stream, *container.streams.audio)]
    return max(stated) or (container.duration or 0) / MICROSECONDS


def _scan(container: "InputContainer", stream: "VideoStream") -> tuple[float | None, float]:
    """Read on to the end without decoding. Return where the pictures end, and where all ends."""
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
            length = _seconds(packet.duration, packet.stream) or 1 / average_rate(stream)
            ends[track] = latest[track] + length
    return ends.get(stream.index), max(ends.values(), default=0.0)


def _seconds(ticks: int | None, stream: "Stream") -> float:
    return float((ticks or 0) * (stream.time_base or 0))
