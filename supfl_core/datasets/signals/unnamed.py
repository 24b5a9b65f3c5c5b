"""The one signal of a task that names none: the arrays in features/, or else the video files."""

from collections.abc import Sequence
from dataclasses import replace

from supfl_core.base.errors import FormatError, ModelError
from supfl_core.base.signals import FEATURES, VIDEO, Signal
from supfl_core.datasets.align import frames
from supfl_core.datasets.align.videos import TimedSignals
from supfl_core.datasets.folder.annotation_files import Annotations
from supfl_core.datasets.folder.layout import RecordingFiles
from supfl_core.datasets.request import LoadRequest
from supfl_core.video import probe


def choose_features(
    recordings: Sequence[RecordingFiles], request: LoadRequest
) -> tuple[list[RecordingFiles], LoadRequest]:
    """Use the arrays, unless other features are asked for and there are videos to make them from.

    task.toml describes the arrays where there are any. Returns the recordings to use, and the
    request with what of task.toml still applies.
    """
    stated, given, model, notes = request.stated, request.given, request.model, request.notes
    recordings = [one for one in recordings if one.features or one.video]
    with_video = [one for one in recordings if one.video]
    if not any(one.features for one in recordings):
        if model is not None and not (model.backbone or given.backbone or stated.backbone):
            raise ModelError(
                "The model was trained on features that came as arrays, so it cannot read video "
                "files. Compute the same features for them, and put those in features/."
            )
        return with_video, request
    backbone = given.backbone or (model.backbone if model else None)
    fps = given.fps or (model.fps if model and model.backbone else None)
    other_rate = stated.backbone and stated.fps and fps not in (None, stated.fps)
    if with_video and (backbone not in (None, stated.backbone) or other_rate or given.weights):
        notes.add("Other features were asked for, so they come from the videos, not the arrays")
        if lacking := [one.name for one in recordings if not one.video]:
            notes.add("Videos that have features but no video file were left out", *lacking)
        stated = replace(stated, fps=None, segment_frames=None, stride_frames=None, weights=None)
        with_video = [replace(one, features=None, array=None) for one in with_video]
        return with_video, replace(request, stated=stated)
    lacking = [one.name for one in recordings if not one.features]
    if lacking and not stated.backbone:
        notes.add("Videos with no features were left out, since the others have them", *lacking)
        return [one for one in recordings if one.features], request
    return list(recordings), request


def timed_features(
    recordings: Sequence[RecordingFiles], annotations: Annotations, request: LoadRequest
) -> TimedSignals:
    """Each recording's array, or its video file if it has none."""
    signals = _arrays(recordings, annotations, request)
    cameras = {one.name: one.video for one in recordings if one.video and not one.array}
    if signals:
        spec = request.for_arrays(next(iter(signals.values())).fps)
        spec = request.pinned(spec) if cameras else spec
    else:
        spec = request.for_videos(probe(file).duration for file in cameras.values())
    for name, file in cameras.items():
        signals[name] = Signal(VIDEO, probe(file).fps, probe(file).duration, file=file)
    durations = {name: signal.duration for name, signal in signals.items()}
    return TimedSignals({name: {one.name: one} for name, one in signals.items()}, durations, spec)


def _arrays(
    recordings: Sequence[RecordingFiles], annotations: Annotations, request: LoadRequest
) -> dict[str, Signal]:
    """Where nothing states the arrays' axis and rate, annotations and video files tell them."""
    settings, notes = request.settings, request.notes
    arrays = {one.name: one.array for one in recordings if one.array}
    if not arrays:
        return {}
    known = [(name, annotation) for name, annotation in annotations if name in arrays]
    fps = settings.fps or frames.usual_fps(known, request.model)
    last = frames.last_times(known)
    counts = {name: one.n_labels for name, one in known if one.n_labels}
    for name, one in known:
        if own := one.segments:
            per_segment = len(own.times) in arrays[name].table_shape
            counts[name] = len(own.times) if per_segment else int(own.frames[-1, 1])
    last_frames = {name: time * fps for name, time in last.items()}
    axes = frames.frame_axes(arrays, settings.orientation, counts, last_frames, notes)
    n_frames = {name: array.table_shape[axes[name]] for name, array in arrays.items()}
    if settings.fps is None:
        # Arrays with a row for each of the data set's own segments say nothing of a rate.
        cut = {name for name, one in known if one.segments is not None}
        last = {name: time for name, time in last.items() if name not in cut}
        durations = _durations([one for one in recordings if one.name not in cut])
        fps = frames.unstated_fps(n_frames, durations, last, fps, notes)
    return {name: arrays[name].signal(FEATURES, axes[name], fps, gaps=False) for name in arrays}


def _durations(recordings: Sequence[RecordingFiles]) -> dict[str, float]:
    both = [(one.name, one.video) for one in recordings if one.video and one.array]
    try:
        return {name: probe(video).duration - probe(video).held for name, video in both}
    except FormatError:
        return {}
