"""Writing MP4 files that any player opens, with H.264 pictures and AAC sound on our clock."""

from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from supfl_core.base.annotations import Step
from supfl_core.base.arrays import Floats
from supfl_core.base.errors import StorageError
from supfl_core.base.signals import Footage
from supfl_core.system.storage import atomic_path
from supfl_core.video.decode import BT709, Picture
from supfl_core.video.files import open_video
from supfl_core.video.info import probe
from supfl_core.video.packets import on_one_clock

if TYPE_CHECKING:
    from av.container import OutputContainer
    from av.packet import Packet
    from av.video.stream import VideoStream

_CLOCK = 90_000  # Ticks a second: a whole number for each of the usual frame rates.
RATE = 48_000
_JITTER = RATE // 25  # Timestamps that are off by less are rounding, not a gap in the recording.
_RUN_UP = 1.0  # Seconds. A decoder needs the packets before the one that is wanted.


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


class PictureTrack:
    """An H.264 stream that takes RGB pictures, each with the time at which it appears."""

    def __init__(
        self,
        output: "OutputContainer",
        size: tuple[int, int],
        fps: float,
        options: Mapping[str, str],
    ) -> None:
        from av.video.reformatter import VideoReformatter

        self._output = output
        self._converter = VideoReformatter()
        self._stream = output.add_stream(
            "libx264", Fraction(fps).limit_denominator(1001) or 1, dict(options)
        )
        self._stream.width, self._stream.height = size
        self._stream.pix_fmt = "yuv420p"
        codec = self._stream.codec_context
        codec.time_base = self._stream.time_base = Fraction(1, _CLOCK)
        codec.colorspace = codec.color_primaries = codec.color_trc = BT709
        codec.thread_type = "FRAME"
        self._lengths: dict[int, int] = {}
        self._waiting: Picture | None = None
        self._since = 0

    def show(self, picture: Picture, time: float) -> None:
        """Times ascend. The first picture is shown from 0, whatever its time."""
        if self._waiting is not None:
            self._encode_waiting(until=time)
        self._waiting = picture

    def close(self, time: float) -> None:
        """Hold the last picture until `time`, and empty the encoder."""
        self._encode_waiting(until=time)
        self._mux(self._stream.encode())

    def _encode_waiting(self, until: float) -> None:
        import av

        assert self._waiting is not None
        rgb = av.VideoFrame.from_ndarray(self._waiting, "rgb24")
        frame = self._converter.reformat(
            rgb, format="yuv420p", dst_colorspace=BT709, dst_color_range="MPEG"
        )
        frame.pts, frame.time_base = self._since, Fraction(1, _CLOCK)
        self._lengths[self._since] = max(round(until * _CLOCK) - self._since, 1)
        self._since += self._lengths[self._since]
        self._mux(self._stream.encode(frame))

    def _mux(self, packets: Sequence["Packet[VideoStream]"]) -> None:
        for packet in packets:
            packet.duration = self._lengths.pop(packet.pts or 0)
            self._output.mux(packet)


def sound_between(path: Footage, start: float, end: float) -> Generator[Floats, None, None]:
    """Yield stereo blocks, (2, samples), that fill this stretch exactly. Gaps are silent."""
    position, last = round(start * RATE), round(end * RATE)
    for first, block in _blocks(path, start) if probe(path).audio_codec else ():
        if first >= last:
            break
        yield from _silence(first - position)
        position = max(position, first)
        if (wanted := block[:, position - first : last - first]).size:
            yield wanted
            position += wanted.shape[1]
    yield from _silence(last - position)


def _silence(samples: int) -> Iterator[Floats]:
    for done in range(0, samples, RATE):
        yield np.zeros((2, min(RATE, samples - done)), np.float32)


def _blocks(path: Footage, start: float) -> Iterator[tuple[int, Floats]]:
    """Blocks of the first sound track, each with its first sample's number. Damage is skipped."""
    import av

    info = probe(path)
    origin = info.origin
    with open_video(path) as (container, _), suppress(av.FFmpegError):
        stream = next(audio for audio in container.streams.audio if audio.codec_context)
        if (origin if info.is_stretch else 0) + start > _RUN_UP and not info.parts:
            container.seek(int((origin + start - _RUN_UP) * av.time_base))
        resamplers: dict[object, av.AudioResampler] = {}
        position = None
        for packet in on_one_clock(container.demux(stream), info.parts):
            frames = []
            with suppress(av.FFmpegError):
                frames = packet.decode()
            for frame in frames:
                if frame.time is not None:
                    stamped = round((frame.time - origin) * RATE)
                    if position is None or abs(stamped - position) > _JITTER:
                        position = stamped
                position = position or 0
                # A broadcast may change its layout midway, and a resampler takes only one.
                kind = (frame.format.name, frame.layout.name, frame.sample_rate)
                if kind not in resamplers:
                    resamplers[kind] = av.AudioResampler("fltp", "stereo", RATE)
                for stereo in resamplers[kind].resample(frame):
                    yield position, np.asarray(stereo.to_ndarray(), np.float32)
                    position += stereo.samples


class SoundTrack:
    """An AAC stream that takes the blocks of `sound_between`, one after the other."""

    def __init__(self, output: "OutputContainer") -> None:
        self._output = output
        self._stream = output.add_stream("aac", RATE, {"aac_coder": "fast"}, layout="stereo")
        self._samples = 0

    @property
    def time(self) -> float:
        """The seconds written so far."""
        return self._samples / RATE

    def play(self, block: Floats) -> None:
        import av

        samples = np.ascontiguousarray(block, np.float32)
        frame = av.AudioFrame.from_ndarray(samples, "fltp", "stereo")
        frame.sample_rate, frame.pts, frame.time_base = RATE, self._samples, Fraction(1, RATE)
        self._samples += frame.samples
        self._output.mux(self._stream.encode(frame))

    def close(self) -> None:
        self._output.mux(self._stream.encode())
