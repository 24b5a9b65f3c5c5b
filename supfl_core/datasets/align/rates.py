"""The frame rate of a task's arrays, and the length of its segments."""

import math
import statistics
from collections.abc import Iterable, Mapping
from dataclasses import replace

from supfl_core.base.errors import AmbiguousError
from supfl_core.base.notes import Notes
from supfl_core.base.segments import FeatureSpec
from supfl_core.datasets.formats.source import Annotation
from supfl_core.datasets.options import LoadOptions

DEFAULT_FPS = FeatureSpec().fps
_OVERRUN = 1.1


def last_times(annotations: Iterable[tuple[str, Annotation]]) -> dict[str, float]:
    """For each video, the latest moment that annotations in seconds speak of."""
    last: dict[str, float] = {}
    for name, annotation in annotations:
        if annotation.n_labels is None and not annotation.in_frames:
            times = [mark.time for mark in annotation.marks]
            times += [s.end if math.isfinite(s.end) else s.start for s in annotation.steps or ()]
            if times:
                last[name] = max(last.get(name, 0.0), *times)
    return last


def unstated_fps(
    n_frames: Mapping[str, int],
    durations: Mapping[str, float],
    last: Mapping[str, float],
    usual: float,
    notes: Notes,
) -> float:
    """Work the rate out from the video files, or else take `usual` if the annotations fit it."""
    rates = [n_frames[name] / duration for name, duration in durations.items()]
    if rates and max(rates) <= _OVERRUN * min(rates):
        rate = statistics.median(rates)
        rate = round(rate) if abs(rate - round(rate)) < 0.02 * rate else float(f"{rate:.4g}")
        notes.add(f"No fps is set; the videos' lengths give {rate:g} feature frames a second")
        return rate
    for name, time in last.items():
        if time > _OVERRUN * n_frames[name] / usual + 1:
            raise AmbiguousError(
                f"No frame rate is set, and it cannot be {usual:g}: video {name!r} has "
                f"{n_frames[name]:,} frames of features and annotations up to {time:g} s. "
                "Set `fps` to the features' frames a second.",
                "fps",
            )
    notes.add(f"No fps is set, so {usual:g} frames a second was assumed; set `fps` if it is not")
    return usual


def array_spec(
    fps: float, settings: LoadOptions, given: LoadOptions, model: FeatureSpec | None, notes: Notes
) -> FeatureSpec:
    """Segments as the caller's keywords say, else as long as the model's, else as task.toml's."""
    segment, stride = settings.segment_frames, settings.stride_frames
    if model is not None:
        segment, stride = model.frames_at(fps)
        segment, stride = given.segment_frames or segment, given.stride_frames or stride
        if fps != model.fps:
            notes.add(
                f"The model was trained at {model.fps:g} frames a second and these features have "
                f"{fps:g}, so segments of {segment} frames were used"
            )
    spec = FeatureSpec.for_frames(fps, segment, stride)
    if spec.stride_frames > spec.segment_frames:
        notes.add("The stride is longer than a segment, so the frames between segments are unused")
    return replace(spec, backbone=settings.backbone, weights=settings.weights)
