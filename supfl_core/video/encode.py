"""Writing MP4 files that any player opens: copies of videos, or of parts of them, on our clock."""

from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from fractions import Fraction
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, cast

import numpy as np

from supfl_core.base.annotations import Step
from supfl_core.base.arrays import Floats
from supfl_core.base.errors import FormatError, StorageError
from supfl_core.base.progress import Progress, no_progress
from supfl_core.base.signals import Footage, file_of
from supfl_core.system.storage import atomic_path
from supfl_core.video.decode import BT709, Painter, Picture, painter, timed_frames
from supfl_core.video.files import VideoInfo, open_video, probe

if TYPE_CHECKING:
    from av.container import OutputContainer
    from av.video.codeccontext import VideoCodecContext
    from av.video.frame import VideoFrame

_CLOCK = 90_000  # Ticks a second: a whole number for each of the usual frame rates.
_RATE = 48_000
_JITTER = _RATE // 25  # Timestamps that are off by less are rounding, not a gap in the recording.
_RUN_UP = 1.0  # Seconds. A decoder needs the packets before the one that is wanted.
_MP4_SOUND = ("aac", "mp3")
_SAME_SHAPE = 0.04  # Less than this is the rounding to even sides.
_SHORTEST_SHOWING = 1 / 62  # Seconds. Slow-motion footage has frames that no screen would show.


class Cut(NamedTuple):
    """The part of a video between two of its seconds."""

    path: Footage
    start: float
    end: float


@contextmanager
def writing_mp4(
    path: str | Path, chapters: Sequence[Step] = (), title: str = "", comment: str = ""
) -> Iterator["OutputContainer"]:
    """Yield a container that replaces `path` once whole. Its index goes first, for the web."""
    import av

    with atomic_path(path) as draft:
        try:
            # Absolute, so that no folder's name can be taken for a protocol.
            with av.open(str(draft.absolute()), "w", "mp4", {"movflags": "+faststart"}) as output:
                tags = {"title": title, "comment": comment}
                output.metadata.update({tag: text for tag, text in tags.items() if text})
                output.set_chapters([_chapter(*each) for each in enumerate(chapters)])
                yield output
        except av.FFmpegError as error:
            raise StorageError(f"Could not write {path}: {error.strerror}.") from error


def _chapter(number: int, step: Step) -> Any:
    span = {"start": round(step.start * 1000), "end": round(step.end * 1000)}
    return {"id": number, **span, "time_base": Fraction(1, 1000), "metadata": {"title": step.name}}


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

    info, file = probe(path), file_of(path)
    with open_video(path) as video:
        sound = (one for one in video.sound if one.codec_context.codec.canonical_name in _MP4_SOUND)
        streams = [video.stream, *sound]
        copies = {s.index: output.add_stream_from_template(s, opaque=True) for s in streams}
        codec = cast("VideoCodecContext", copies[video.stream.index].codec_context)
        if ratio := video.stream.sample_aspect_ratio:  # The container alone may state it.
            codec.sample_aspect_ratio = ratio
        if info.codec == "hevc":  # FFmpeg would write hev1, which Apple's players refuse.
            codec.codec_tag = "hvc1"
        try:
            for packet in video.container.demux(streams):
                if packet.size:
                    packet.stream = copies[packet.stream.index]
                    time = float((packet.pts or 0) * packet.time_base)
                    output.mux(packet)
                    if packet.is_keyframe:
                        progress(min(max(time, 0), info.duration), info.duration, file.stem)
        except av.InvalidDataError as error:
            raise FormatError(f"{file.name} is damaged. Copy it again.") from error
    progress(info.duration, info.duration, file.stem)


def transcode(
    cuts: Sequence[Cut],
    output: "OutputContainer",
    progress: Progress = no_progress,
    *,
    short_side: int | None = None,
    quality: int = 20,
) -> None:
    """Encode cuts one after another as H.264 and AAC, in the shape of the first.

    The pictures come out upright and keep their timing. `quality` is x264's CRF: less is better.
    """
    info, name = probe(cuts[0].path), file_of(cuts[0].path).stem
    total, fps = sum(cut.end - cut.start for cut in cuts), min(info.fps, 60)
    scale = min(1.0, short_side / min(info.width, info.height)) if short_side else 1.0
    # H.264 keeps colour at half the resolution, so both sides must be even.
    width, height = (2 * max(round(side * scale / 2), 1) for side in (info.width, info.height))
    # A key frame every second keeps seeking instant. With B-frames, MP4 would attach the lengths
    # of pictures at a variable rate to their neighbours, and players would seek to the wrong one.
    options = {"crf": str(quality), "preset": "veryfast", "bf": "0", "g": str(max(round(fps), 1))}
    track = PictureTrack(output, (width, height), fps, options)
    sound = _SoundTrack(output, cuts) if any(probe(cut.path).audio_codec for cut in cuts) else None
    with closing(_pictures(cuts, (width, height))) as pictures:
        for time, until, picture in pictures:
            if sound:
                sound.play(time)
            track.show(picture, until)
            progress(time, total, name)
    track.close()
    if sound:
        sound.close()
    progress(total, total, name)


class PictureTrack:
    """An H.264 stream that takes RGB pictures, one after the other from time 0."""

    def __init__(
        self,
        output: "OutputContainer",
        size: tuple[int, int],
        fps: float,
        options: Mapping[str, str],
    ) -> None:
        from av.video.reformatter import VideoReformatter

        self._output, self._converter = output, VideoReformatter()
        rate = Fraction(fps).limit_denominator(1001) or 1
        self._stream = output.add_stream("libx264", rate, dict(options))
        self._stream.width, self._stream.height = size
        self._stream.pix_fmt = "yuv420p"
        codec = self._stream.codec_context
        codec.time_base = self._stream.time_base = Fraction(1, _CLOCK)
        codec.colorspace = codec.color_primaries = codec.color_trc = BT709
        codec.thread_type = "FRAME"
        self._lengths: dict[int, int] = {}
        self._since = 0

    def show(self, picture: Picture, until: float) -> None:
        """Add a picture that stays up until this second."""
        import av

        rgb = av.VideoFrame.from_ndarray(picture, "rgb24")
        frame = self._converter.reformat(
            rgb, format="yuv420p", dst_colorspace=BT709, dst_color_range="MPEG"
        )
        frame.pts, frame.time_base = self._since, Fraction(1, _CLOCK)
        self._lengths[self._since] = max(round(until * _CLOCK) - self._since, 1)
        self._since += self._lengths[self._since]
        self._encode(frame)

    def close(self) -> None:
        self._encode(None)

    def _encode(self, frame: "VideoFrame | None") -> None:
        for packet in self._stream.encode(frame):
            packet.duration = self._lengths.pop(packet.pts or 0)
            self._output.mux(packet)


def _pictures(
    cuts: Sequence[Cut], size: tuple[int, int]
) -> Generator[tuple[float, float, Picture], None, None]:
    """The pictures of each cut, each after its start and its end in the joined result."""
    offset = 0.0
    for path, start, end in cuts:
        paint = _fitting(probe(path), size)
        with closing(timed_frames(path, start)) as frames:
            since, shown = start, next(frames)[1]
            for time, frame in frames:
                if time > end - _SHORTEST_SHOWING:
                    break
                if time >= since + _SHORTEST_SHOWING:
                    yield offset + since - start, offset + time - start, paint(shown)
                    since = time
                shown = frame
            yield offset + since - start, offset + (end - start), paint(shown)
        offset += end - start


def _fitting(info: VideoInfo, size: tuple[int, int]) -> Painter:
    """Pictures of another shape than `size` get black bars."""
    scale = min(size[0] / info.width, size[1] / info.height)
    width, height = (max(round(side * scale), 1) for side in (info.width, info.height))
    across, down = size[0] - width, size[1] - height
    if max(across / size[0], down / size[1]) < _SAME_SHAPE:
        return painter(info, size)
    paint, bars = painter(info, (width, height)), [(x // 2, x - x // 2) for x in (down, across, 0)]
    return lambda frame: np.pad(paint(frame), bars)


class _SoundTrack:
    """An AAC stream with the sound of the cuts, which is written as far as the pictures are."""

    def __init__(self, output: "OutputContainer", cuts: Sequence[Cut]) -> None:
        self._output, self._samples = output, 0
        self._stream = output.add_stream("aac", _RATE, {"aac_coder": "fast"}, layout="stereo")
        self._blocks = chain.from_iterable(map(_sound_of, cuts))

    def play(self, until: float) -> None:
        import av

        while self._samples / _RATE < until and (block := next(self._blocks, None)) is not None:
            frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(block), "fltp", "stereo")
            frame.sample_rate, frame.pts, frame.time_base = _RATE, self._samples, Fraction(1, _RATE)
            self._samples += frame.samples
            self._output.mux(self._stream.encode(frame))

    def close(self) -> None:
        self.play(np.inf)
        self._output.mux(self._stream.encode())


def _sound_of(cut: Cut) -> Iterator[Floats]:
    """Yield stereo blocks, (2, samples), that fill the cut exactly. Gaps are silent."""
    position, last = round(cut.start * _RATE), round(cut.end * _RATE)
    for first, block in _blocks(cut.path, cut.start) if probe(cut.path).audio_codec else ():
        if first >= last:
            break
        yield from _silence(first - position)
        position = max(position, first)
        if (wanted := block[:, position - first : last - first]).size:
            yield wanted
            position += wanted.shape[1]
    yield from _silence(last - position)


def _silence(samples: int) -> Iterator[Floats]:
    for done in range(0, samples, _RATE):
        yield np.zeros((2, min(_RATE, samples - done)), np.float32)


def _blocks(path: Footage, start: float) -> Iterator[tuple[int, Floats]]:
    """Blocks of the first sound track, each with its first sample's number. Damage is skipped."""
    import av

    info = probe(path)
    with open_video(path) as video, suppress(av.FFmpegError):
        if (info.origin if info.is_stretch else 0) + start > _RUN_UP and not info.parts:
            video.container.seek(int((info.origin + start - _RUN_UP) * av.time_base))
        resamplers: dict[object, av.AudioResampler] = {}
        position = None
        for _, packet in video.packets(video.sound[0], parts=info.parts):
            frames: list[Any] = []
            with suppress(av.FFmpegError):
                frames = packet.decode()
            for frame in frames:
                if frame.time is not None:
                    stamped = round((frame.time - info.origin) * _RATE)
                    if position is None or abs(stamped - position) > _JITTER:
                        position = stamped
                position = position or 0
                # A broadcast may change its layout midway, and a resampler takes only one.
                kind = (frame.format.name, frame.layout.name, frame.sample_rate)
                if kind not in resamplers:
                    resamplers[kind] = av.AudioResampler("fltp", "stereo", _RATE)
                for stereo in resamplers[kind].resample(frame):
                    yield position, np.asarray(stereo.to_ndarray(), np.float32)
                    position += stereo.samples
