"""Pictures as a stream, found by their timestamps."""

import math
from bisect import bisect_left
from collections.abc import Generator, Iterable, Sequence
from contextlib import closing, suppress
from itertools import takewhile
from typing import TYPE_CHECKING, TypeAlias

import numpy as np
from numpy.typing import NDArray

from supfl_core.base.errors import FormatError
from supfl_core.base.signals import Footage, Stretch, file_of
from supfl_core.base.text import timestamp
from supfl_core.video.files import open_video
from supfl_core.video.info import VideoInfo, probe
from supfl_core.video.packets import LostPictures, needed_groups, on_one_clock

if TYPE_CHECKING:
    from av.container import InputContainer
    from av.video.frame import VideoFrame
    from av.video.stream import VideoStream

Picture: TypeAlias = NDArray[np.uint8]
"""(height, width, 3) RGB."""
TimedFrames: TypeAlias = Generator[tuple[float, "VideoFrame"], None, None]

BT709 = 1  # Its number among FFmpeg's colour matrices, primaries and transfer curves alike.
_TICK = 1e-3  # Matroska rounds timestamps to milliseconds.
_UNCONVERTIBLE_COLOURS = (8, *range(10, 18))  # YCgCo, ICtCp and others that FFmpeg's scaler lacks.
_UNTAGGED = 2  # The colour matrix of a file that names none.
_LARGEST_SD = (1279, 576)
_LONGEST_DAMAGE = 1.0  # Seconds for which the last good picture may stand in for damaged ones.


class Painter:
    """Turns a file's decoded frames into upright RGB pictures of one size.

    Where a file names no colour matrix, players take BT.709 for HD pictures and BT.601 for smaller
    ones. With `as_players=False` it is always BT.601. With `grey`, a picture is (height, width).
    """

    def __init__(
        self, info: VideoInfo, size: tuple[int, int], as_players: bool = True, grey: bool = False
    ) -> None:
        from av.video.reformatter import VideoReformatter

        self.size, self._info, self._as_players = size, info, as_players
        self._scaler, self._format = VideoReformatter(), "gray" if grey else "rgb24"
        self._last: tuple[VideoFrame, Picture] | None = None

    def __call__(self, frame: "VideoFrame") -> Picture:
        if self._last is None or self._last[0] is not frame:
            self._last = frame, self._paint(frame)
        return self._last[1]

    def _paint(self, frame: "VideoFrame") -> Picture:
        width, height = self.size[::-1] if self._info.turns % 2 else self.size
        # A rare colour matrix tints all of a video alike, which is better than no video.
        matrix = BT709 if frame.colorspace in _UNCONVERTIBLE_COLOURS else None
        sides = max(frame.width, frame.height), min(frame.width, frame.height)
        is_hd = sides[0] > _LARGEST_SD[0] or sides[1] > _LARGEST_SD[1]
        if self._as_players and is_hd and frame.colorspace == _UNTAGGED:
            matrix = BT709
        scaled = self._scaler.reformat(
            frame, width, height, self._format, matrix, interpolation="AREA"
        )
        picture = np.rot90(scaled.to_ndarray(), self._info.turns)
        return np.ascontiguousarray(picture[:, ::-1] if self._info.mirrored else picture, np.uint8)


def pictures_at(
    path: Footage, times: Iterable[float], size: tuple[int, int], as_players: bool = True
) -> Generator[Picture, None, None]:
    """Yield the picture on show at each of the ascending `times`, at `size` (width, height)."""
    with closing(frames_at(path, times)) as frames:
        yield from map(Painter(probe(path), size, as_players), frames)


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
        with open_video(path) as (container, stream):
            if target <= beginning or _seek(container, stream, info, info.origin + target):
                frames = _decode(container, stream, info, file_of(path).name, moments)
                first = next(frames, None)
                if first is not None and (target <= beginning or first[0] <= latest):
                    yield first
                    yield from takewhile(lambda timed: timed[0] < end, frames)
                    return
        if target <= beginning:
            raise _damaged(file_of(path).name, 0.0)
        back = 4 * back + 1


def _seek(
    container: "InputContainer", stream: "VideoStream", info: VideoInfo, seconds: float
) -> bool:
    import av

    with suppress(av.FFmpegError, OSError):
        if info.parts:  # FFmpeg's search takes the file's own timestamps to ascend.
            times = [info.origin, *(part.end for part in info.parts)]
            places = [*(part.position for part in info.parts), container.size or 0]
            container.seek(int(np.interp(seconds, times, places)), unsupported_byte_offset=True)
        else:
            container.seek(int(seconds / (stream.time_base or 1)), stream=stream)
        return True
    return False


def _decode(
    container: "InputContainer",
    stream: "VideoStream",
    info: VideoInfo,
    name: str,
    moments: Sequence[float],
) -> TimedFrames:
    """Decode from where the container stands, stepping over brief damage as players do."""
    import av

    stream.thread_type = "AUTO"
    ticks = float(1 / (stream.time_base or 1))
    time: float | None = None
    failures, stamped, losses = 0, False, LostPictures(info.container, stream)
    longest_gap = _LONGEST_DAMAGE + 1 / info.fps

    def is_needed(start: float, end: float) -> bool:
        """Damage is followed to its end, to tell how long it lasts."""
        first, last = (bisect_left(moments, at - info.origin - _TICK) for at in (start, end))
        return first < last or failures > 0

    packets = on_one_clock(container.demux(), info.parts)
    if moments and (info.codec, info.container) == ("av1", "mov"):  # As LeRobot writes them.
        packets = needed_groups(packets, stream, is_needed)
    try:
        for packet in packets:
            if losses.before(packet) > longest_gap:
                raise _damaged(name, time or 0.0)
            if packet.stream.index != stream.index:
                continue
            try:
                frames = packet.decode()
            except av.FFmpegError:
                failures += 1
                if time is not None and failures > _LONGEST_DAMAGE * info.fps:
                    raise
                continue
            for frame in frames:
                time, failures = _time(frame, ticks, info, time), 0
                stamped = stamped or frame.dts is not None
                yield time, frame
    except (av.FFmpegError, OSError) as error:
        raise _damaged(name, time or 0.0) from error
    # An AVI's clock counts the pictures found, so lost ones show only in an early end.
    early = info.duration - info.held - (time or 0.0)
    if info.container == "avi" and stamped and early > longest_gap + 1 / info.fps:
        raise FormatError(
            f"{name} is damaged: {timestamp(early)} of its pictures cannot be found. "
            "Copy it again, or save what is left as a new file."
        )


def _time(frame: "VideoFrame", ticks: float, info: VideoInfo, previous: float | None) -> float:
    """When a frame appears on our clock, from a stream that counts `ticks` a second."""
    # AVI stores only when to decode. FFmpeg's guesses of when to show come late and out of order.
    tick, delay = (frame.dts, info.decoding_delay) if info.container == "avi" else (frame.pts, 0)
    if tick is None:
        return 0.0 if previous is None else previous + 1 / info.fps
    return tick / ticks - delay - info.origin


def _damaged(name: str, time: float) -> FormatError:
    return FormatError(
        f"{name} is damaged: its pictures cannot be decoded after {timestamp(max(time, 0))}. "
        "Copy it again, or save what is left as a new file."
    )
