"""Writing MP4 files that any player opens."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING, Any

from supfl_core.base.annotations import Step
from supfl_core.base.errors import StorageError
from supfl_core.system.storage import atomic_path
from supfl_core.video.decode import BT709, Picture

if TYPE_CHECKING:
    from av.container import OutputContainer
    from av.packet import Packet
    from av.video.stream import VideoStream

_CLOCK = 90_000  # Ticks a second: a whole number for each of the usual frame rates.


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
