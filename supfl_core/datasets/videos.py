"""The one place where a recording's signals and annotations become a `Video` of segments.

The segments then follow the steps: a golf swing needs shorter ones than a salad.
"""

import statistics
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from supfl_core.base.arrays import Floats, Ints
from supfl_core.base.content import Content, array_key, fingerprint
from supfl_core.base.errors import AmbiguousError, InputError, SupFLError
from supfl_core.base.limits import MAX_RECORDING_SEGMENTS, MAX_SEGMENTS, check_recording_length
from supfl_core.base.notes import listed
from supfl_core.base.segments import FeatureSpec
from supfl_core.base.signals import FEATURES, Signal
from supfl_core.base.video import Video
from supfl_core.datasets.arrays import StoredArray
from supfl_core.datasets.folder.layout import RecordingFiles
from supfl_core.datasets.formats.source import Annotation, OwnSegments
from supfl_core.datasets.formats.table import FAR_PAST_THE_END, with_units
from supfl_core.datasets.labels import in_seconds, with_labels
from supfl_core.datasets.signals.opening import TaskSignals
from supfl_core.datasets.signals.timing import LabelFit, Signals, fit_lengths, fit_window, pictured
from supfl_core.signals.grid import durations_of, segments_of
from supfl_core.signals.sources import Leeway, SignalSource, camera_centres, content_of, recut
from supfl_core.system.storage import file_key
from supfl_core.system.workspace import Workspace
from supfl_core.task import Task
from supfl_core.video import frame_count, probe
from supfl_core.video.backbones import describes_segments

_STRIDES_IN_A_STEP = 10  # At least, in the median step.


def make_videos(
    task: TaskSignals,
    timed: Mapping[str, Signals],
    annotations: Sequence[Annotation],
    workspace: Workspace,
) -> list[Video]:
    """A video for each recording, whose signals are `timed`. No rows are read."""
    settings, notes = task.request.settings, task.request.notes
    # A camera keeps the clock when it is switched off, since it is still played.
    timing = {
        video: [one for one in own.values() if one.name in task.chosen or one is _shown(own)]
        for video, own in timed.items()
    }
    durations = durations_of(timing, notes)
    spec, leeway = _grid(task, timed, durations.values())
    by_video = defaultdict(list)
    for one in with_units(annotations, durations, settings.label_fps, notes):
        by_video[one.video].append(one)
    videos, placed = [], list[Annotation]()
    for recording in task.recordings:
        name = recording.name
        clock = _Clock(recording, timed[name], durations[name], task)
        placed += map(clock.in_seconds, by_video[name])
        own = next((one.segments for one in by_video[name] if one.segments), None)
        times, windows = clock.segments(spec, own)
        motions = {
            motion: replace(clock.signals[camera], name=motion, motion_of=camera)
            for motion, camera in task.motions.items()
            if camera in clock.signals
        }
        known_by = partial(content_of, clock.signals)
        if clock.array:
            known_by = partial(_content, clock.array, recording, workspace)
        free = leeway if windows is None else None
        source = SignalSource(
            clock.signals | motions, spec, times, known_by, windows, free, workspace
        )
        camera = _shown(source.used) or _shown(clock.signals)
        path = recording.video if clock.array else camera.path if camera else None
        videos.append(Video(name, times, source, spec, path=path, label_frames=clock.label_frames))
    return with_labels(videos, placed, settings, notes)


def _grid(
    task: TaskSignals, timed: Mapping[str, Signals], durations: Iterable[float]
) -> tuple[FeatureSpec, Leeway | None]:
    """How the recordings are cut, and how far short steps may change that."""
    request = task.request
    in_use = [
        [own[n] for n in task.chosen if n in own] or [*own.values()] for own in timed.values()
    ]
    arrays = [first for first, *_ in in_use if first.reader and not task.used]
    if arrays:
        spec = request.for_arrays(arrays[0].fps)
        spec = request.pinned(spec) if len(arrays) < len(timed) else spec
    elif task.cameras:
        is_used = any(name in task.cameras for name in task.chosen)
        spec = request.for_cameras(durations, is_used, alone=len(task.opened) == 1)
    else:
        rates = (statistics.median(own[n].fps for own in timed.values()) for n in task.chosen)
        spec = request.for_sensors(list(rates))
    spec, settings = replace(spec, signals=tuple(task.used)), request.settings
    is_stated = request.model or settings.segment_frames or settings.stride_frames
    if is_stated or (spec.backbone and describes_segments(spec)):
        return spec, None
    # The grid may get as fast as the cameras, or else as the quickest sensor.
    fastest = (max(own, key=lambda one: (one.kind == "camera", one.fps)).fps for own in in_use)
    return spec, Leeway(spec, spec.fps if settings.fps else statistics.median(fastest))


def _shown(signals: Mapping[str, Signal]) -> Signal | None:
    """The first camera on the recording's own clock, which is the one to play."""
    return next((one for one in signals.values() if one.kind == "camera" and not one.offset), None)


class _Clock:
    """One recording's time, in which annotations that count frames or labels are placed.

    Attributes:
        array: The recording's features, if they are its one signal. Only then may a label per
            frame move the signal and change the `duration`: it tells which frames the rows are for.
    """

    def __init__(
        self, recording: RecordingFiles, signals: Signals, duration: float, task: TaskSignals
    ) -> None:
        self.recording, self.signals, self.duration = recording, signals, duration
        self.settings, self.notes = task.request.settings, task.request.notes
        self.array = None if task.used else recording.array
        self.label_frames: tuple[int, float] | None = None
        # The signals whose frames an annotation may count.
        self._counted = [
            one
            for name, one in signals.items()
            if (name in task.chosen or one.kind == "camera") and abs(one.offset) < 1 / one.fps
        ]

    def in_seconds(self, annotation: Annotation) -> Annotation:
        if annotation.n_labels is not None:
            return self._from_labels(annotation, annotation.n_labels)
        if not annotation.in_frames:
            return annotation
        rate = self._frame_rate(path := annotation.path)
        last = max(annotation.times, default=0) / rate
        if last > FAR_PAST_THE_END * self.duration and not self.settings.label_fps:
            raise AmbiguousError(
                f"{path} counts frames, and at {rate:.5g} a second they lie after the end of their "
                "video. Set `label_fps` to the rate at which they were counted.",
                "label_fps",
            )
        return in_seconds(annotation, rate)

    def segments(self, spec: FeatureSpec, own: OwnSegments | None) -> tuple[Floats, Ints | None]:
        """The segments' times and, if they are a data set's `own`, the rows that each averages."""
        name, duration = self.recording.name, self.duration
        is_alone = self.array or (len(self.signals) == 1 and _shown(self.signals))
        if own is None or self.settings.segment_frames or not is_alone:
            return segments_of(duration, spec, name), None
        check_recording_length(len(own.times), None, f"Video {name!r}")
        self.notes.add("The data set's own segments were used; `segment_frames` overrides them")
        n_frames = frame_count(duration, spec)
        last_frame, last_time = int(own.frames[-1, 1]), float(own.times[-1, 1])
        if self.array and n_frames == len(own.times):
            return own.times, np.arange(n_frames)[:, None] + np.array([0, 1])
        if self.array and (fit := fit_lengths(n_frames, last_frame)):
            return own.times, _filled(own.frames * fit.frames_per_label, n_frames)
        if abs(duration - last_time) > max(1, 0.05 * duration):
            raise InputError(
                f"Video {name!r} has {n_frames} frames of features in {duration:g} s, "
                f"and its segments cover {last_frame} frames in {last_time:g} s. Check `fps`."
            )
        if self.array:
            return own.times, _filled(own.times * spec.fps, n_frames)
        centres = camera_centres(duration, spec)
        return own.times, _filled(np.searchsorted(centres, own.times), len(centres))

    def _frame_rate(self, path: Path) -> float:
        """The rate at which a file counts frames, where the file does not say."""
        rates = {one.fps for one in self._counted}
        if self.settings.label_fps:
            rate, whose = self.settings.label_fps, "the stated rate"
        elif camera := _shown(self.signals):
            rate, whose = camera.fps, "the video's own rate"
        elif self.array and self.recording.video:
            rate, whose = probe(self.recording.video).fps, "the video's own rate"
        elif len(rates) == 1 and (self.settings.fps or not self.array):
            rate, whose = rates.pop(), "the features' rate"
        else:
            option = "fps" if self.array else "label_fps"
            raise AmbiguousError(
                f"{path} counts frames and does not say how many make a second. Set `{option}`.",
                option,
            )
        decision = f"Frame numbers were read at {whose}, {rate:.5g} a second"
        self.notes.add(f"{decision}; `label_fps` sets another", path.name)
        return rate

    def _from_labels(self, annotation: Annotation, n_labels: int) -> Annotation:
        """Lay a label per frame on the signal that has as many rows, or a multiple."""
        rows = {one: round(pictured(one) * one.fps) for one in self._counted}
        for signal in sorted(rows, key=lambda one: abs(rows[one] - n_labels)):
            if fit := self._fit(rows[signal], n_labels):
                break
        else:
            if self.settings.label_fps and not self.array:
                self.label_frames = self.label_frames or (n_labels, self.settings.label_fps)
                return in_seconds(annotation, self.settings.label_fps)
            raise self._misfit(rows, n_labels, annotation.path)
        unit = "frames" if self.array or not signal.reader else f"rows of {signal.name}"
        lengths = f"{self.recording.name} ({rows[signal]} {unit}, {n_labels} labels)"
        if fit.window:
            decision = f"The rows fit a sliding window of {fit.window} frames"
            self.notes.add(f"{decision}, so each was placed at its window's middle", lengths)
        elif fit.frames_per_label != 1:
            self.notes.add("Labels at a whole ratio to the frames were resampled to them", lengths)
        elif rows[signal] != n_labels:
            decision = "Where frames and labels differ by a few, the longer was trimmed"
            self.notes.add(decision, lengths)
        if self.array:
            self.signals = {FEATURES: replace(signal, offset=fit.first_row / signal.fps)}
            self.duration = fit.n_frames / signal.fps
        self.label_frames = self.label_frames or (n_labels, signal.fps / fit.frames_per_label)
        last = fit.n_frames / fit.frames_per_label
        begun = (step for step in annotation.steps or () if step.start < last)
        cut = replace(annotation, steps=tuple(replace(s, end=min(s.end, last)) for s in begun))
        return in_seconds(cut, signal.fps / fit.frames_per_label)

    def _fit(self, n_rows: int, n_labels: int) -> LabelFit | None:
        fit, stated = fit_lengths(n_rows, n_labels), self.settings.window_frames
        if self.array and (stated or fit is None or fit.frames_per_label == 1):
            return fit_window(n_rows, n_labels, stated) or fit
        return fit

    def _misfit(self, rows: Mapping[Signal, int], n_labels: int, path: Path) -> InputError:
        found = listed(f"{n} frames of {one.name}" for one, n in rows.items())
        remedy = (
            "If each row describes a sliding window, set `window_frames` in task.toml to its length"
            if self.array
            else "If they were, set `label_fps` to the labels' rate"
        )
        return InputError(
            f"Video {self.recording.name!r} has {found or 'no frames without an offset'} but "
            f"{n_labels} labels in {path}. They differ by more than a few frames and not by a "
            f"whole ratio; check that both were made from the same video. {remedy}."
        )


def _content(array: StoredArray, recording: RecordingFiles, workspace: Workspace) -> Content:
    """What a recording with one unnamed array is known by. These keys must never change."""
    content = {"video": file_key(recording.video)} if recording.video else {}
    if not recording.shares_file:
        return content | {"features": file_key(array.path)}
    # One file holds all videos, and changes when one is added. So the values are read, once.
    with suppress(SupFLError, OSError):
        state = fingerprint(file_key(array.path), array.path.stat().st_mtime_ns, array.key)
        content["frames"] = workspace.cache.remembered(state, lambda: array_key(array.read()))
    return content


def _filled(spans: Floats | Ints, n: int) -> Ints:
    """Round, move and widen spans so that each holds at least one of n rows."""
    windows = np.rint(spans.clip(0, n)).astype(np.int64)
    first = np.minimum(windows[:, 0], n - 1)
    return np.column_stack([first, np.maximum(windows[:, 1], first + 1)])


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
    if spec == task.spec:
        return task
    return replace(task, videos=tuple(recut(video, spec) for video in task.videos))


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
