"""Pictures as a stream, found by their timestamps."""

import math
from bisect import bisect_left
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from functools import lru_cache
from itertools import takewhile
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from supfl_core.base.errors import FormatError
from supfl_core.base.signals import Footage, Stretch, file_of
from supfl_core.base.text import timestamp
from supfl_core.video.files import OpenVideo, VideoInfo, ignoring_damage, open_video, probe, seconds

if TYPE_CHECKING:
    from av.packet import Packet
    from av.video.frame import VideoFrame

Picture: TypeAlias = NDArray[np.uint8]
"""(height, width, 3) RGB."""
Painter: TypeAlias = Callable[["VideoFrame"], Picture]
TimedFrames: TypeAlias = Generator[tuple[float, "VideoFrame"], None, None]
_Packets: TypeAlias = Iterator["Packet[Any]"]

BT709 = 1  # Its number among FFmpeg's colour matrices, primaries and transfer curves alike.
_TICK = 1e-3  # Matroska rounds timestamps to milliseconds.
_UNCONVERTIBLE_COLOURS = (8, *range(10, 18))  # YCgCo, ICtCp and others that FFmpeg's scaler lacks.
_UNTAGGED = 2  # The colour matrix of a file that names none.
_LARGEST_SD = (1279, 576)
_LONGEST_DAMAGE = 1.0  # Seconds for which the last good picture may stand in for damaged ones.
_LONGEST_SKIP = 0.25  # Seconds, so that long damage cannot hide between two samples.
# The most bytes that each format spends around a packet, on headers and padding. Where MP4 and AVI
# lose bytes, their index shows it.
_WRAPPING = {"matroska": 64, "flv": 64, "mpegts": 512, "mpeg": 2048, "asf": 8192}
_REMEDY = "Copy it again, or save what is left as a new file."


def painter(
    info: VideoInfo, size: tuple[int, int], as_players: bool = True, grey: bool = False
) -> Painter:
    """What turns a file's decoded frames into upright RGB pictures of one size.

    Where a file names no colour matrix, players take BT.709 for HD pictures and BT.601 for smaller
    ones. With `as_players=False` it is always BT.601. With `grey`, a picture is (height, width).
    """
    from av.video.reformatter import VideoReformatter

    scaler, format = VideoReformatter(), "gray" if grey else "rgb24"
    width, height = size[::-1] if info.turns % 2 else size

    @lru_cache(maxsize=1)  # One frame may be on show at many moments.
    def paint(frame: "VideoFrame") -> Picture:
        # A rare colour matrix tints all of a video alike, which is better than no video.
        matrix = BT709 if frame.colorspace in _UNCONVERTIBLE_COLOURS else None
        short, long = sorted((frame.width, frame.height))
        is_hd = long > _LARGEST_SD[0] or short > _LARGEST_SD[1]
        if as_players and is_hd and frame.colorspace == _UNTAGGED:
            matrix = BT709
        scaled = scaler.reformat(frame, width, height, format, matrix, interpolation="AREA")
        picture = np.rot90(scaled.to_ndarray(), info.turns)
        return np.ascontiguousarray(picture[:, ::-1] if info.mirrored else picture, np.uint8)

    return paint


def pictures_at(
    path: Footage, times: Iterable[float], size: tuple[int, int], as_players: bool = True
) -> Generator[Picture, None, None]:
    """Yield the picture on show at each of the ascending `times`, at `size` (width, height)."""
    with closing(frames_at(path, times)) as frames:
        yield from map(painter(probe(path), size, as_players), frames)


def frames_at(path: Footage, times: Iterable[float]) -> Generator["VideoFrame", None, None]:
    """Yield the frame on show at each of the ascending `times`, as it was decoded."""
    moments = list(times)
    if not moments:
        return
    with closing(timed_frames(path, moments[0], moments)) as frames:
        _, shown = next(frames)
        coming = next(frames, None)
        for moment in moments:
            while coming is not None and coming[0] <= moment + _TICK:
                shown, coming = coming[1], next(frames, None)
            yield shown


def timed_frames(path: Footage, start: float = 0.0, moments: Sequence[float] = ()) -> TimedFrames:
    """Yield frames with their times in seconds, beginning no later than the one shown at `start`.

    There is always at least one. Given ascending `moments`, frames that are on show at none of them
    may be left out.
    """
    info = probe(path)
    # Not every format has an index, so a seek may land late. Then try from further back.
    back = 0.0
    beginning = -path.start if isinstance(path, Stretch) else 0.0  # Of the file.
    end = info.duration - _TICK if isinstance(path, Stretch) else math.inf
    latest = min(start + _TICK, end)
    moments = [min(moment, end - 2 * _TICK) for moment in moments]
    while True:
        target = min(start, end, info.duration - info.held) - back
        with open_video(path) as video:
            if target <= beginning or _seek(video, info, info.origin + target):
                frames = _decode(video, info, file_of(path).name, moments)
                first = next(frames, None)
                if first is not None and (target <= beginning or first[0] <= latest):
                    yield first
                    yield from takewhile(lambda timed: timed[0] < end, frames)
                    return
        if target <= beginning:
            raise _damaged(file_of(path).name, 0.0)
        back = 4 * back + 1


def _seek(video: OpenVideo, info: VideoInfo, time: float) -> bool:
    container, stream = video
    with ignoring_damage():
        if info.parts:  # FFmpeg's search takes the file's own timestamps to ascend.
            times = [info.origin, *(part.end for part in info.parts)]
            places = [*(part.position for part in info.parts), container.size or 0]
            container.seek(int(np.interp(time, times, places)), unsupported_byte_offset=True)
        else:
            container.seek(int(time / (stream.time_base or 1)), stream=stream)
        return True
    return False


def _decode(video: OpenVideo, info: VideoInfo, name: str, moments: Sequence[float]) -> TimedFrames:
    """Decode from where the file stands, stepping over brief damage as players do."""
    import av

    video.stream.thread_type = "AUTO"
    # AVI stores only when to decode. FFmpeg's guesses of when to show come late and out of order.
    is_avi, ticks = info.container == "avi", float(1 / (video.stream.time_base or 1))
    time: float | None = None
    failures, stamped = 0, False

    def is_needed(start: float, end: float) -> bool:
        """Damage is followed to its end, to tell how long it lasts."""
        first, last = (bisect_left(moments, at - info.origin - _TICK) for at in (start, end))
        return first < last or failures > 0

    packets = _without_holes(video, info)
    if moments and (info.codec, info.container) == ("av1", "mov"):  # As LeRobot writes them.
        packets = _needed_groups(packets, is_needed)
    try:
        for packet in packets:
            try:
                frames = packet.decode()
            except av.FFmpegError:
                failures += 1
                if time is not None and failures > _LONGEST_DAMAGE * info.fps:
                    raise
                continue
            for frame in frames:
                tick, delay = (frame.dts, info.decoding_delay) if is_avi else (frame.pts, 0)
                if tick is None:
                    time = 0.0 if time is None else time + 1 / info.fps
                else:
                    time, stamped = tick / ticks - delay - info.origin, True
                failures = 0
                yield time, frame
    except (av.FFmpegError, OSError) as error:
        raise _damaged(name, time or 0.0) from error
    # An AVI's clock counts the pictures found, so lost ones show only in an early end.
    early = info.duration - info.held - (time or 0.0)
    if is_avi and stamped and early > _LONGEST_DAMAGE + 2 / info.fps:
        lost = f"{timestamp(early)} of its pictures cannot be found"
        raise FormatError(f"{name} is damaged: {lost}. {_REMEDY}")


def _damaged(name: str, time: float) -> FormatError:
    lost = f"its pictures cannot be decoded after {timestamp(max(time, 0))}"
    return FormatError(f"{name} is damaged: {lost}. {_REMEDY}")


def _without_holes(video: OpenVideo, info: VideoInfo) -> _Packets:
    """The pictures' packets, up to a hole that the demuxer would skip in silence.

    A leap in time alone proves nothing, since a screen recording stores no picture while nothing
    moves. Footage is lost where the leap also passes over bytes that belong to no packet.
    """
    wrapping = _WRAPPING.get(info.container)
    latest, last_picture = -math.inf, 0  # Its time, and its position.
    previous: dict[int, int] = {}  # The position of each track's last packet.
    # The position and bytes of each packet from there on. Tracks may come out of that order.
    found: list[tuple[int, int]] = []
    for here, packet in video.packets(parts=info.parts):
        is_picture = packet.stream.index == video.stream.index
        if wrapping and is_picture and packet.pos is not None and packet.pts is not None:
            time = seconds(packet.pts, video.stream)
            unexplained = here - last_picture - sum(size for at, size in found if at < here)
            leaps = _LONGEST_DAMAGE + 1 / info.fps < time - latest < math.inf
            if leaps and unexplained > 3 * wrapping:
                raise OSError("Pictures are lost.")
            latest, last_picture = max(time, latest), here
            found = [(at, size) for at, size in found if at >= here]
        if wrapping:
            extras = sum(extra.data_size for extra in packet.iter_sidedata())  # As transparency.
            headers = wrapping if here != previous.get(packet.stream.index, 0) else 0
            previous[packet.stream.index] = here
            found.append((here, packet.size * 9 // 8 + extras + headers))
        if is_picture:
            yield packet


def _needed_groups(packets: _Packets, is_needed: Callable[[float, float], bool]) -> _Packets:
    """The packets, less unneeded groups. A group runs from one key frame to the next.

    `is_needed` takes a group's start and end on the file's clock. The codec's key frames must start
    afresh, as AV1's do. Robot data sets have one every second picture.
    """
    group: list[Packet[Any]] = []
    start = kept_until = -math.inf
    for packet in packets:
        if group and packet.is_keyframe and packet.pts is not None:
            end = seconds(packet.pts, packet.stream)
            if end - kept_until > _LONGEST_SKIP or is_needed(start, end):
                yield from group
                kept_until = end
            group, start = [], end
        group.append(packet)
    yield from group
