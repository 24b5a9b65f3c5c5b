"""Copies of a video, or of parts of it, as MP4 files on our clock."""

from collections.abc import Generator, Sequence
from contextlib import closing
from itertools import chain
from typing import TYPE_CHECKING, TypeAlias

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

Span: TypeAlias = tuple[float, float]

_MP4_SOUND = ("aac", "mp3")

_SHORTEST_SHOWING = 1 / 62  # Seconds. Slow-motion footage has frames that no screen would show.


def transcode(
    path: Footage,
    output: "OutputContainer",
    spans: Sequence[Span] | None = None,
    *,
    short_side: int | None = None,
    quality: int = 20,
    progress: Progress = no_progress,
) -> None:
    """Encode these stretches, by default all of the video, one after another as H.264 and AAC.

    The pictures come out upright and keep their timing. `quality` is x264's CRF: less is better.
    """
    info = probe(path)
    spans = spans or [(0.0, info.duration)]
    total = sum(end - start for start, end in spans)
    size, fps = _even_size(info, short_side), min(info.fps, 60)
    # A key frame every second keeps seeking instant. With B-frames, MP4 would attach the lengths
    # of pictures at a variable rate to their neighbours, and players would seek to the wrong one.
    options = {"crf": str(quality), "preset": "veryfast", "bf": "0", "g": str(max(round(fps), 1))}
    pictures = PictureTrack(output, size, fps, options)
    sound = SoundTrack(output) if info.audio_codec else None
    blocks = chain.from_iterable(sound_between(path, *span) for span in spans)

    def sound_until(time: float) -> None:
        while sound and sound.time < time and (block := next(blocks, None)) is not None:
            sound.play(block)

    with closing(_pictures(path, spans, Painter(info, size))) as timed:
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
        if probe(path).codec == "hevc":  # FFmpeg would write hev1, which Apple's players refuse.
            copies[video.index].codec_context.codec_tag = "hvc1"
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


def _pictures(
    path: Footage, spans: Sequence[Span], paint: Painter
) -> Generator[tuple[float, Picture], None, None]:
    """The pictures of each stretch, with their times in the joined result."""
    offset = 0.0
    for start, end in spans:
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
