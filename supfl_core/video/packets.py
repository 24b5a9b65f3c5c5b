"""A file's run of packets: where recordings were joined, bytes are lost, or decoding can skip."""

from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import islice, pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

if TYPE_CHECKING:
    from av.container import InputContainer
    from av.packet import Packet
    from av.video.stream import VideoStream

JOINABLE = ("mpegts", "mpeg")
"""The formats whose files still play when they are copied end to end into one."""

_LONGEST_PAUSE = 60.0  # Seconds. A clock that jumps further ahead is another recording's.
_SMALL_FILE = 2**25  # Bytes. Reading all of such a file is as quick as looking at samples.
_PACKETS_TO_A_PICTURE = 200
_LONGEST_SKIP = 0.25  # Seconds, so that long damage cannot hide between two samples.
# The most bytes that each format spends around a packet, on headers and padding. Where MP4 and AVI
# lose bytes, their index shows it.
_WRAPPING = {"matroska": 64, "flv": 64, "mpegts": 512, "mpeg": 2048, "asf": 8192}


class Part(NamedTuple):
    """One of the recordings in a joined file.

    Attributes:
        position: Its first byte.
        shift: The seconds to add to its timestamps, so that it follows the part before.
        end: Where its pictures and sound end, on that shifted clock.
        pictures_end: Where its pictures alone end.
    """

    position: int
    shift: float
    end: float
    pictures_end: float


def may_be_joined(container: "InputContainer", stream: "VideoStream") -> bool:
    """False if the clock runs on steadily at some 150 places, which crowd towards both ends."""
    import av

    if (size := container.size or 0) <= _SMALL_FILE:
        return True
    near = np.geomspace(2**16, size / 64, 40)
    places = {0, *near, *np.linspace(0, size, 64), *(size - near)}
    times: list[Any] = []
    for place in sorted(places):
        with suppress(av.FFmpegError, OSError):
            container.seek(int(place), unsupported_byte_offset=True)
            coming = islice(container.demux(stream), _PACKETS_TO_A_PICTURE)
            times += islice((p.dts * p.time_base for p in coming if p.dts is not None), 1)
    leaps = np.diff(np.array(times, dtype=np.float64))
    usual = np.quantile(leaps, 0.8) if leaps.size else 0
    return bool(np.any((leaps < 0) | (leaps > _LONGEST_PAUSE + 2 * usual)))


def find_parts(container: "InputContainer", stream: "VideoStream", fps: float) -> tuple[Part, ...]:
    """Read a whole file for the places where its clock starts anew. Empty if there is none."""
    import av

    rows = []
    with suppress(av.FFmpegError, OSError):
        for position, packet in _placed(container.demux(stream, *container.streams.audio)):
            if packet.dts is not None:
                shown = packet.dts if packet.pts is None else packet.pts
                ticks = (packet.dts, shown, shown + (packet.duration or 0))
                tick = float(packet.time_base)
                rows.append((packet.stream.index, position, *(tick * each for each in ticks)))
    tracks, positions, clock, starts, ends = np.array(rows).reshape(-1, 5).T
    ends[(ends == starts) & (tracks == stream.index)] += 1 / fps  # A picture may state no length.

    def jumps(track: float) -> list[tuple[float, float]]:
        """The positions of the packets before and after each jump in one track's clock."""
        own, leaps = positions[tracks == track], np.diff(clock[tracks == track])
        return [
            (own[i], own[i + 1]) for i in np.flatnonzero((leaps < -0.5) | (leaps > _LONGEST_PAUSE))
        ]

    # The sound of a recording may be stored before its first picture.
    restarts = [after for track in np.unique(tracks) for _, after in jumps(track)]
    cuts = {
        min(r for r in restarts if r > last) for last, next_ in jumps(stream.index) if next_ > last
    }
    parts: list[Part] = []
    for first, last in pairwise([0, *sorted(cuts), np.inf]) if cuts else ():
        inside = (first <= positions) & (positions < last)
        shift = float(parts[-1].end - starts[inside].min()) if parts else 0.0
        pictures = ends[inside & (tracks == stream.index)]
        end = shift + float(ends[inside].max())
        parts.append(Part(int(first), shift, end, shift + float(pictures.max(initial=0))))
    return tuple(parts)


def on_one_clock(
    packets: Iterator["Packet[Any]"], parts: Sequence[Part]
) -> Iterator["Packet[Any]"]:
    """The packets, with the timestamps of a joined file's parts made to follow each other."""
    if not parts:
        yield from packets
        return
    cuts = [part.position for part in parts]
    for position, packet in _placed(packets):
        ticks = round(parts[bisect_right(cuts, position) - 1].shift / packet.time_base)
        packet.pts = None if packet.pts is None else packet.pts + ticks
        packet.dts = None if packet.dts is None else packet.dts + ticks
        yield packet


def needed_groups(
    packets: Iterator["Packet[Any]"],
    stream: "VideoStream",
    is_needed: Callable[[float, float], bool],
) -> Iterator["Packet[Any]"]:
    """The stream's packets, less unneeded groups. A group runs from one key frame to the next.

    `is_needed` takes a group's start and end on the file's clock. The codec's key frames must start
    afresh, as AV1's do. Robot data sets have one every second picture.
    """
    group: list[Packet[Any]] = []
    start = kept_until = -np.inf
    for packet in packets:
        if packet.stream.index != stream.index:
            continue
        if group and packet.is_keyframe and packet.pts is not None:
            end = float(packet.pts * packet.time_base)
            if end - kept_until > _LONGEST_SKIP or is_needed(start, end):
                yield from group
                kept_until = end
            group, start = [], end
        group.append(packet)
    yield from group


def _placed(packets: Iterator["Packet[Any]"]) -> Iterator[tuple[int, "Packet[Any]"]]:
    """Each packet's first byte. Of several that are stored together, only the first states it."""
    positions: dict[int, int] = {}
    for packet in packets:
        if packet.pos is not None:
            positions[packet.stream.index] = packet.pos
        # FFmpeg guesses when the last picture of a part is shown from the next part's clock.
        if (
            packet.pts
            and packet.dts
            and (packet.pts - packet.dts) * packet.time_base > _LONGEST_PAUSE
        ):
            packet.pts = packet.dts
        yield positions.get(packet.stream.index, 0), packet


class LostPictures:
    """Notices pictures that a demuxer skips in silence, as it looks for the next that is whole.

    A leap in time alone proves nothing, since a screen recording stores no picture while nothing
    moves. Footage is lost where the leap also passes over bytes that belong to no packet.
    """

    def __init__(self, container: str, stream: "VideoStream") -> None:
        self._wrapping, self._track = _WRAPPING.get(container), stream.index
        self._latest: float | None = None
        self._position = 0  # Of the last picture.
        self._stated: dict[int, int] = {}
        # The position and bytes of each packet from there on. Tracks may come out of that order.
        self._found: list[tuple[int, int]] = []

    def before(self, packet: "Packet[Any]") -> float:
        """The seconds of pictures lost just before this packet. Give it those of every track."""
        if self._wrapping is None:
            return 0.0
        track, lost = packet.stream.index, 0.0
        previous = self._stated.get(track, 0)
        here = self._stated[track] = packet.pos or previous
        if track == self._track and packet.pos is not None and packet.pts is not None:
            time = float(packet.pts * packet.time_base)
            found = sum(size for position, size in self._found if position < here)
            if self._latest is not None and here - self._position > found + 3 * self._wrapping:
                lost = time - self._latest
            self._latest = time if self._latest is None else max(time, self._latest)
            self._position = here
            self._found = [(position, size) for position, size in self._found if position >= here]
        extras = sum(extra.data_size for extra in packet.iter_sidedata())  # Such as transparency.
        wrapping = self._wrapping if here != previous else 0
        self._found.append((here, packet.size * 9 // 8 + extras + wrapping))
        return lost
