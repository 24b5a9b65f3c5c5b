"""A video's sound on our clock, and an AAC stream to write it to."""

from collections.abc import Generator, Iterator
from contextlib import suppress
from fractions import Fraction
from typing import TYPE_CHECKING

import numpy as np

from supfl_core.base.arrays import Floats
from supfl_core.base.signals import Footage
from supfl_core.video.files import open_video
from supfl_core.video.info import probe
from supfl_core.video.packets import on_one_clock

if TYPE_CHECKING:
    from av.container import OutputContainer

RATE = 48_000
_JITTER = RATE // 25  # Timestamps that are off by less are rounding, not a gap in the recording.
_RUN_UP = 1.0  # Seconds. A decoder needs the packets before the one that is wanted.


def sound_between(path: Footage, start: float, end: float) -> Generator[Floats, None, None]:
    """Yield stereo blocks, (2, samples), that fill this stretch exactly. Gaps are silent."""
    position, last = round(start * RATE), round(end * RATE)
    for first, block in _blocks(path, start):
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
