"""Segments that fit the steps: a golf swing needs shorter ones than a salad."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from supfl_core.base.limits import MAX_RECORDING_SEGMENTS, MAX_SEGMENTS
from supfl_core.base.segments import FeatureSpec
from supfl_core.base.task import Task
from supfl_core.base.video import Video
from supfl_core.signals.sources import Leeway, SignalSource, recut

_STRIDES_IN_A_STEP = 10  # At least, in the median step.


def with_fitting_segments(task: Task) -> Task:
    """The task in segments that suit its steps, unless something has stated the segments.

    The usual stride is halved until the median step has ten strides or more. So the segments are
    never longer than usual, and one more mark seldom changes them. Test videos have no say,
    nor have those whose marking is unfinished.
    """
    leeways = [v.source.leeway if isinstance(v.source, SignalSource) else None for v in task.videos]
    if not (leeways and leeways[0] and all(leeways)):
        return task
    tested = set(task.splits[min(task.splits)].test if task.splits else ())
    taught = [v for v in task.videos if v.exhaustive and v.name not in tested and _lengths(v)]
    spec = leeways[0].coarsest
    if taught:
        step = float(np.median([length for video in taught for length in _lengths(video)]))
        least = max(_longest(taught) / MAX_SEGMENTS, _longest(task.videos) / MAX_RECORDING_SEGMENTS)
        while step < _STRIDES_IN_A_STEP * _stride(spec):
            if (finer := _finer(spec, leeways[0])) is None or _stride(finer) < least:
                break
            spec = finer
    return (
        replace(task, videos=tuple(recut(v, spec) for v in task.videos))
        if spec != task.spec
        else task
    )


def _lengths(video: Video) -> list[float]:
    """The seconds between the video's marks, or with no marks, those of its steps."""
    if not video.exhaustive:  # Any number of steps may lie between its marks.
        return []
    if video.marks:
        return list(np.diff(sorted({mark.time for mark in video.marks})))
    return [step.end - step.start for step in video.steps or ()]


def _longest(videos: Sequence[Video]) -> float:
    return max(video.duration for video in videos)


def _stride(spec: FeatureSpec) -> float:
    return spec.stride_frames / spec.fps


def _finer(spec: FeatureSpec, leeway: Leeway) -> FeatureSpec | None:
    """Half the stride: by fewer frames, and from one frame on by more frames a second."""
    if stride := spec.stride_frames // 2:
        return replace(spec, segment_frames=2 * stride, stride_frames=stride)
    if (fps := min(2 * spec.fps, round(leeway.fastest))) < 1.2 * spec.fps:
        return None
    backbone_fps = leeway.coarsest.fps if spec.backbone else None
    return replace(spec, fps=fps, segment_frames=2, backbone_fps=backbone_fps)
