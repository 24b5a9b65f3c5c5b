"""Copies of a video, or of parts of it, as MP4 files on our clock."""

from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from itertools import chain
from typing import TYPE_CHECKING, Any, TypeAlias, cast

import numpy as np

from supfl_core.base.errors import FormatError
from supfl_core.base.progress import Progress, no_progress
from supfl_core.base.signals import Footage, file_of
from supfl_core.video.decode import Painter, Picture, timed_frames
from supfl_core.video.encode import PictureTrack, SoundTrack, sound_between
from supfl_core.video.files import open_video
from supfl_core.video.info import VideoInfo, probe

if TYPE_CHECKING:
    from av.audio.stream import AudioStream
    from av.container import OutputContainer
    from av.video.codeccontext import VideoCodecContext
    from av.video.frame import VideoFrame

Span: TypeAlias = tuple[float, float]

_MP4_SOUND = ("aac", "mp3")

_SAME_SHAPE = 0.04  # Less than this is the rounding to even sides.
_SHORTEST_SHOWING = 1 / 62  # Seconds. Slow-motion footage has frames that no screen would show.


def transcode(
    path: Footage, output: "OutputContainer", spans: Sequence[Span] | None = None, **options: Any
) -> None:
    """`join` stretches of one video, by default all of it."""
    join([(path, span) for span in spans or [(0.0, probe(path).duration)]], output, **options)


def join(
    parts: Sequence[tuple[Footage, Span]],
    output: "OutputContainer",
    *,
    short_side: int | None = None,
    quality: int = 20,
    progress: Progress = no_progress,
) -> None:
    """Encode stretches of videos one after another as H.264 and AAC, at the size of the first.

    The pictures come out upright and keep their timing. `quality` is x264's CRF: less is better.
    """
    path, info = parts[0][0], probe(parts[0][0])
    total = sum(end - start for _, (start, end) in parts)
    size, fps = _even_size(info, short_side), min(info.fps, 60)
    # A key frame every second keeps seeking instant. With B-frames, MP4 would attach the lengths
    # of pictures at a variable rate to their neighbours, and players would seek to the wrong one.
    options = {"crf": str(quality), "preset": "veryfast", "bf": "0", "g": str(max(round(fps), 1))}
    pictures = PictureTrack(output, size, fps, options)
    sound = SoundTrack(output) if any(probe(own).audio_codec for own, _ in parts) else None
    blocks = chain.from_iterable(sound_between(own, *span) for own, span in parts)

    def sound_until(time: float) -> None:
        while sound and sound.time < time and (block := next(blocks, None)) is not None:
            sound.play(block)

    with closing(_pictures(parts, size)) as timed:
        for time, picture in timed:
            pictures.show(picture, time)
            sound_until(time)
            progress(time, total, file_of(path).stem)
    pictures.close(total)
    if sound:
        sound_until(float("inf"))
        sound.close()
    progress(total, total, file_of(path).stem)


def can_remux(info: VideoInfo) -> bool:
    """Whether the streams can go into an MP4 as they are, and stay on our clock."""
    return (
        info.container == "mov"
        and info.codec in ("h264", "hevc", "av1")
        and info.audio_codec in (None, *_MP4_SOUND)
        and abs(info.origin) < 0.01
        and not info.is_stretch
    )


def remux(path: Footage, output: "OutputContainer", progress: Progress = no_progress) -> None:
    """Copy the pictures and the sound without encoding them again, where `can_remux`."""
    import av

    duration = probe(path).duration
    with open_video(path) as (container, video):
        streams = [video, *(audio for audio in container.streams.audio if _is_mp4_sound(audio))]
        copies = {s.index: output.add_stream_from_template(s, opaque=True) for s in streams}
        codec = cast("VideoCodecContext", copies[video.index].codec_context)
        if video.sample_aspect_ratio:  # The container may state one that the codec does not.
            codec.sample_aspect_ratio = video.sample_aspect_ratio
        if probe(path).codec == "hevc":  # FFmpeg would write hev1, which Apple's players refuse.
            codec.codec_tag = "hvc1"
        try:
            for packet in container.demux(streams):
                if packet.size:
                    packet.stream = copies[packet.stream.index]
                    time = float((packet.pts or 0) * packet.time_base)
                    output.mux(packet)
                    if packet.is_keyframe:
                        progress(min(max(time, 0), duration), duration, file_of(path).stem)
        except av.InvalidDataError as error:
            raise FormatError(f"{file_of(path).name} is damaged. Copy it again.") from error
    progress(duration, duration, file_of(path).stem)


def _is_mp4_sound(audio: "AudioStream") -> bool:
    return bool(audio.codec_context) and audio.codec_context.codec.canonical_name in _MP4_SOUND


def _even_size(info: VideoInfo, short_side: int | None) -> tuple[int, int]:
    """H.264 keeps colour at half the resolution, so both sides must be even."""
    scale = min(1.0, short_side / min(info.width, info.height)) if short_side else 1.0
    width, height = (2 * max(round(side * scale / 2), 1) for side in (info.width, info.height))
    return width, height


def _painter(info: VideoInfo, size: tuple[int, int]) -> Callable[["VideoFrame"], Picture]:
    """Pictures of another shape than `size` get black bars."""
    scale = min(size[0] / info.width, size[1] / info.height)
    width, height = (max(round(side * scale), 1) for side in (info.width, info.height))
    across, down = size[0] - width, size[1] - height
    if max(across / size[0], down / size[1]) < _SAME_SHAPE:
        return Painter(info, size)
    paint, bars = Painter(info, (width, height)), [(x // 2, x - x // 2) for x in (down, across, 0)]
    return lambda frame: np.pad(paint(frame), bars)


def _pictures(
    parts: Sequence[tuple[Footage, Span]], size: tuple[int, int]
) -> Generator[tuple[float, Picture], None, None]:
    """The pictures of each stretch, with their times in the joined result."""
    offset = 0.0
    for path, (start, end) in parts:
        paint = _painter(probe(path), size)
        with closing(timed_frames(path, start)) as frames:
            since, shown = start, next(frames)[1]
            for time, frame in frames:
                if time > end - _SHORTEST_SHOWING:
                    break
                if time >= since + _SHORTEST_SHOWING:
                    yield offset + since - start, paint(shown)
                    since = time
                shown = frame
            yield offset + since - start, paint(shown)
        offset += end - start
