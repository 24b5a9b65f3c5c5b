"""Cutting a run of frames into the overlapping segments that selection works on."""

import math
import re
from dataclasses import dataclass, field
from numbers import Real

import numpy as np

from supfl_core.base.arrays import Floats, Ints, as_whole
from supfl_core.base.errors import InputError
from supfl_core.base.limits import PRECISIONS, check_recording_length


@dataclass(frozen=True)
class FeatureSpec:
    """How segment features are made. A model stores it, to treat new videos the same way.

    Attributes:
        fps: Frame features per second. For video files, the rate at which they are sampled.
        segment_frames: The number of frames that are averaged into one segment.
        stride_frames: The number of frames from the start of one segment to the next.
        backbone: The name of what turns pictures into features. None if they came as arrays.
        weights: The backbone's file or folder, where the user supplies one.
        signals: The names of the signals in use, sorted. Empty for one source with no name.
        revision: The backbone's commit, if it is from the model hub. With None it is the one that
            was last downloaded. `==` passes over it.
        precision: The numbers that the backbone computes with: "float32", or for DINOv2 the
            quicker "int8". `==` passes over it too.
        backbone_fps: The backbone's samples a second, where short steps have raised `fps` above
            that. Only motion is then sampled at `fps`, and the backbone's rows are interpolated.

    Raises:
        InputError: `fps` is not positive, or a number of frames is no whole number from 1 up.
    """

    fps: float = 15.0
    segment_frames: int = 16
    stride_frames: int = 8
    backbone: str | None = None
    weights: str | None = None
    signals: tuple[str, ...] = ()
    revision: str | None = field(default=None, compare=False)
    precision: str = field(default="float32", compare=False)
    backbone_fps: float | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "fps", check_fps(self.fps))
        if self.backbone_fps is not None:
            check_fps(self.backbone_fps)
        object.__setattr__(self, "signals", tuple(sorted(self.signals)))
        for name in ("segment_frames", "stride_frames"):
            object.__setattr__(self, name, as_whole(getattr(self, name), name))
        if self.revision is not None and not re.fullmatch("[0-9a-f]{40}", str(self.revision)):
            raise InputError(f"revision must be a commit's 40 digits, not {self.revision!r}.")
        if self.precision not in PRECISIONS:
            raise InputError(f"precision must be one of {PRECISIONS}, not {self.precision!r}.")

    @classmethod
    def for_frames(
        cls, fps: float, segment_frames: int | None = None, stride_frames: int | None = None
    ) -> "FeatureSpec":
        """Make a spec for frame features, with defaults for the lengths that are not given.

        Args:
            fps: Frame features per second.
            segment_frames: Frames per segment. By default the paper's 16, or a second's worth
                below 10 fps.
            stride_frames: Frames between segments. By default half a segment.

        Returns:
            A spec with no backbone.

        Raises:
            InputError: A rate or length is not positive.

        Examples:
            >>> spec = FeatureSpec.for_frames(fps=4)
            >>> spec.segment_frames, spec.stride_frames
            (4, 2)
        """
        if segment_frames is None:
            segment_frames = 16 if check_fps(fps) >= 10 else max(1, round(fps))
        if stride_frames is None:
            stride_frames = max(1, cls(fps, segment_frames).segment_frames // 2)
        return cls(fps, segment_frames, stride_frames)

    def frames_at(self, fps: float) -> tuple[int, int]:
        """Convert the lengths to another frame rate, so that they last as long.

        Args:
            fps: The other rate, in frames per second.

        Returns:
            The segment and the stride, in frames. Each is at least 1.
        """
        lengths = (self.segment_frames, self.stride_frames)
        segment, stride = (max(1, round(frames * fps / self.fps)) for frames in lengths)
        return segment, stride

    def windows(self, n_frames: int, what: str = "This video") -> Ints:
        """Cut a run of frames into segments.

        The last segment takes in the frames left over, so none is dropped. A video shorter than
        one segment is one segment.

        Args:
            n_frames: The number of frames.
            what: Names the video in an error.

        Returns:
            (n, 2) the first and the past-the-last frame of each segment.

        Raises:
            LimitError: There would be more than `limits.MAX_RECORDING_SEGMENTS`.
        """
        n = max(n_frames - self.segment_frames, 0) // self.stride_frames + 1
        check_recording_length(n, self.stride_frames, what)
        first = np.arange(n) * self.stride_frames
        last = np.append(first[:-1] + self.segment_frames, n_frames)
        return np.column_stack([first, last])


def check_fps(fps: object) -> float:
    """Return `fps` as a float, if it is a frame rate."""
    if isinstance(fps, bool) or not isinstance(fps, Real) or not 0 < float(fps) < math.inf:
        raise InputError(f"fps must be a positive number, not {fps!r}.")
    return float(fps)


def pool(frames: Floats, windows: Ints) -> Floats:
    """Average the frame features over each window: (frames, d) to (n, d), float32."""
    means = [frames[first:last].mean(axis=0, dtype=np.float64) for first, last in windows]
    return np.asarray(means, dtype=np.float32)
