"""How often to look at a video, and how to group those looks into segments."""

import math
import statistics
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from supfl_core.base.limits import MAX_SEGMENTS
from supfl_core.base.segments import FeatureSpec, check_fps
from supfl_core.video.backbones import DEFAULT_BACKBONE, backbone_class, full_name

# Up to so many seconds, so many samples a second. Steps last longer in longer recordings.
_RATES = ((20, 6.0), (90, 4.0), (600, 2.0), (5400, 1.0), (math.inf, 0.5))
_USUAL_SEGMENTS = 1500  # Up to here, moving λ feels instant.


def default_spec(
    durations: Iterable[float],
    backbone: str | None = None,
    weights: str | Path | None = None,
    fps: float | None = None,
    segment_frames: int | None = None,
    stride_frames: int | None = None,
    precision: str | None = None,
) -> FeatureSpec:
    """Fill in the settings left at None with what suits videos of these lengths.

    Args:
        durations: The videos' lengths, in seconds.
        backbone: A key of `BACKBONES`, a model on the hub, or a folder. By default "dinov2".
        weights: The path of the backbone's weights, to use in place of its own.
        fps: Samples a second. By default the backbone's own rate if it has one, and else from 6 for
            short videos down to 0.5 for very long ones.
        segment_frames: Samples in a segment. By default two strides.
        stride_frames: Samples from one segment's start to the next one's. With `segment_frames`
            also left out, it keeps the median video within 1,500 segments.
        precision: By default "int8" for DINOv2 with its published weights, and else "float32".

    Returns:
        The settings in full.

    Raises:
        InputError: The backbone is unknown, or a number is out of range.

    Examples:
        >>> default_spec([60.0, 75.0], "quick").fps
        4.0
    """
    lengths = list(durations) or [0.0]
    typical = statistics.median(lengths)
    backbone = full_name(str(backbone or DEFAULT_BACKBONE))
    precision = precision or ("int8" if backbone == "dinov2" and not weights else "float32")
    kind = backbone_class(backbone, precision)
    if fps is None:
        fps = kind.native_fps or next(rate for longest, rate in _RATES if typical <= longest)
    fps = check_fps(fps)
    if stride_frames is None and segment_frames is None:
        stride_frames = max(
            kind.shortest_stride,
            math.ceil(typical * fps / _USUAL_SEGMENTS),
            math.ceil(max(lengths) * fps / MAX_SEGMENTS),
        )
    if segment_frames is None and stride_frames is not None:
        segment_frames = 2 * FeatureSpec(stride_frames=stride_frames).stride_frames
    cut = FeatureSpec.for_frames(fps, segment_frames, stride_frames)
    # A model keeps this path, and may be used from another folder.
    source = None if weights is None else str(Path(weights).expanduser().absolute())
    return replace(cut, backbone=backbone, weights=source, precision=precision)


def frame_count(duration: float, spec: FeatureSpec) -> int:
    """How many samples cover a video. Sample i is the picture on show at (i + ½) / fps.

    Args:
        duration: The video's length, in seconds.
        spec: Its `fps` is the number of samples a second.

    Returns:
        The number of samples, which is at least 1.
    """
    return max(1, math.ceil(round(duration * spec.fps, 6)))
