"""The one place where frames and annotations become a `Video` of segments."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from supfl_core.base.arrays import Floats, Ints
from supfl_core.base.content import Content, array_key, file_key, fingerprint
from supfl_core.base.errors import AmbiguousError, InputError, SupFLError
from supfl_core.base.limits import check_recording_length
from supfl_core.base.notes import Notes
from supfl_core.base.segments import FeatureSpec
from supfl_core.base.video import FeatureSource, Video
from supfl_core.datasets.align.frames import Fit, fit_lengths, fit_window
from supfl_core.datasets.align.steps import Labeller, in_seconds, place
from supfl_core.datasets.align.units import check_assumed_rate
from supfl_core.datasets.arrays.stored import StoredArray
from supfl_core.datasets.folder.layout import Recording
from supfl_core.datasets.folder.task_file import TaskFile
from supfl_core.datasets.formats.source import Annotation, OwnSegments
from supfl_core.signals.features import ExtractedFeatures, StoredFeatures
from supfl_core.system.storage import write_atomically
from supfl_core.system.workspace import Workspace
from supfl_core.video import frame_count, probe

_OVERLAP = 1e-6


@dataclass(frozen=True)
class Segmenter:
    """Makes the videos of one task. `frame_axes` is for the recordings that have an array."""

    spec: FeatureSpec
    frame_axes: Mapping[str, int]
    settings: TaskFile
    labeller: Labeller
    workspace: Workspace
    notes: Notes

    def video(self, recording: Recording, by_file: Mapping[Path, Sequence[Annotation]]) -> Video:
        every = [annotation for found in by_file.values() for annotation in found]
        own = next((one.segments for one in every if one.segments is not None), None)
        n_frames, duration = self.length(recording)
        first_row = 0
        timed: dict[Path, list[Annotation]] = {path: [] for path in by_file}
        for path, found in by_file.items():
            for annotation in found:
                if annotation.n_labels is not None:
                    annotation, fit = self._aligned(annotation, path, recording, n_frames)
                    if recording.array:
                        n_frames, duration = fit.n_frames, fit.n_frames / self.spec.fps
                        first_row = first_row or fit.first_row
                elif annotation.in_frames:
                    rate = self._frame_rate(path, recording)
                    if not self.settings.label_fps:
                        check_assumed_rate(annotation, rate, duration, path)
                    annotation = in_seconds(annotation, rate)
                timed[path].append(annotation)
        times, source = self._segments(recording, n_frames, duration, own, first_row)
        labels = self.labeller.label(recording.name, timed, float(times[-1, 1]))
        return Video(recording.name, times, source, self.spec, path=recording.video, **vars(labels))

    def length(self, recording: Recording) -> tuple[int, float]:
        """The number of frames that have features, and the seconds that they cover."""
        if recording.array:
            n_frames = recording.array.table_shape[self.frame_axes[recording.name]]
            return n_frames, n_frames / self.spec.fps
        duration = probe(_video_file(recording)).duration
        return frame_count(duration, self.spec), duration

    def _segments(
        self,
        recording: Recording,
        n_frames: int,
        duration: float,
        own: OwnSegments | None,
        first_row: int,
    ) -> tuple[Floats, FeatureSource]:
        what = f"Video {recording.name!r}"
        if own is None or self.settings.segment_frames:
            own, windows = None, self.spec.windows(n_frames, what)
            times = np.minimum(windows / self.spec.fps, duration)
        else:
            check_recording_length(len(own.times), None, what)
            self.notes.add("The data set's own segments were used; `segment_frames` overrides them")
            times = own.times
            windows = self._own_windows(own, recording, n_frames, duration)
        if array := recording.array:
            axis = self.frame_axes[recording.name]
            if first_row:  # The first and the last row stand in for the frames around them.
                windows = _filled(windows - first_row, array.table_shape[axis])
            read, size = partial(_row_per_frame, array, axis), array.table_shape[1 - axis]
            content = partial(_content, array, recording, self.workspace)
            return times, StoredFeatures(array.path, read, windows, size, array.nbytes, content)
        path = _video_file(recording)
        return times, ExtractedFeatures(path, self.spec, self.workspace, windows if own else None)

    def _own_windows(
        self, own: OwnSegments, recording: Recording, n_frames: int, duration: float
    ) -> Ints:
        """The rows that each of a data set's segments averages: frames, or a video's segments."""
        last_frame, last_time = int(own.frames[-1, 1]), float(own.times[-1, 1])
        if recording.array and n_frames == len(own.times):
            return np.arange(n_frames)[:, None] + np.array([0, 1])
        if recording.array and (fit := fit_lengths(n_frames, last_frame)):
            return _filled(own.frames * fit.frames_per_label, n_frames)
        if abs(duration - last_time) > max(1, 0.05 * duration):
            raise InputError(
                f"Video {recording.name!r} has {n_frames} frames of features in {duration:g} s, "
                f"and its segments cover {last_frame} frames in {last_time:g} s. Check `fps`."
            )
        if recording.array:
            return _filled(own.times * self.spec.fps, n_frames)
        centres = self.spec.windows(n_frames).mean(axis=1) / self.spec.fps
        return _filled(np.searchsorted(centres, own.times), len(centres))

    def _aligned(
        self, annotation: Annotation, path: Path, recording: Recording, n_frames: int
    ) -> tuple[Annotation, Fit]:
        """Lay a label per frame on the frames. Returns it in seconds, and how it fits."""
        n_labels = annotation.n_labels or 0
        if recording.array:
            available, rate, unit = n_frames, self.spec.fps, "frames of features"
        else:
            info = probe(_video_file(recording))
            available, rate, unit = (
                round((info.duration - info.held) * info.fps),
                info.fps,
                "frames",
            )
        fit = fit_lengths(available, n_labels)
        stated = self.settings.window_frames
        if recording.array and (stated or fit is None or fit.frames_per_label == 1):
            fit = fit_window(available, n_labels, stated) or fit
        if fit is None:
            raise InputError(
                f"Video {recording.name!r} has {available} {unit} but {n_labels} labels in {path}. "
                "They differ by more than a few frames and not by a whole ratio; check that both "
                "were made from the same video. If each row describes a sliding window, set "
                "`window_frames` in task.toml to the window's length."
            )
        lengths = f"{recording.name} ({available} frames, {n_labels} labels)"
        if fit.window:
            self.notes.add(
                f"The rows fit a sliding window of {fit.window} frames, so each was placed at its "
                "window's middle",
                lengths,
            )
        elif fit.frames_per_label != 1:
            self.notes.add("Labels at a whole ratio to the frames were resampled to them", lengths)
        elif available != n_labels:
            decision = "Where frames and labels differ by a few, the longer was trimmed"
            self.notes.add(decision, lengths)
        last = fit.n_frames / fit.frames_per_label
        begun = (step for step in annotation.steps or () if step.start < last)
        cut = replace(annotation, steps=tuple(replace(s, end=min(s.end, last)) for s in begun))
        return in_seconds(cut, rate / fit.frames_per_label), fit

    def _frame_rate(self, path: Path, recording: Recording) -> float:
        """The rate at which a file counts frames, where the file does not say."""
        if self.settings.label_fps:
            rate, whose = self.settings.label_fps, "the stated rate"
        elif recording.video:
            rate, whose = probe(recording.video).fps, "the video's own rate"
        elif self.settings.fps:
            rate, whose = self.settings.fps, "the features' rate"
        else:
            raise AmbiguousError(
                f"{path} counts frames and does not say how many make a second. Set `fps`.", "fps"
            )
        decision = f"Frame numbers were read at {whose}, {rate:.5g} a second"
        self.notes.add(f"{decision}; `label_fps` sets another", path.name)
        return rate


def _content(array: StoredArray, recording: Recording, workspace: Workspace) -> Content:
    content = {"video": file_key(recording.video)} if recording.video else {}
    if not recording.shares_file:
        return content | {"features": file_key(array.path)}
    # One file holds all videos, and changes when one is added. So the values are read, once.
    with suppress(SupFLError, OSError):
        state = fingerprint(file_key(array.path), array.path.stat().st_mtime_ns, array.key)
        note = workspace.cache_path("array-contents", state)
        content["frames"] = note.read_text() if note.exists() else array_key(array.read())
        if not note.exists():
            write_atomically(note, content["frames"])
    return content


def _row_per_frame(array: StoredArray, frame_axis: int) -> Floats:
    return array.read().T if frame_axis else array.read()


def _video_file(recording: Recording) -> Path:
    assert recording.video is not None, "A recording has an array or a video file."
    return recording.video


def _filled(spans: Floats | Ints, n: int) -> Ints:
    """Round, move and widen spans so that each holds at least one of n rows."""
    windows = np.rint(spans.clip(0, n)).astype(np.int64)
    first = np.minimum(windows[:, 0], n - 1)
    return np.column_stack([first, np.maximum(windows[:, 1], first + 1)])


def note_lost_annotations(video: Video, notes: Notes) -> None:
    """Report where the segments cannot hold the steps and marks as they were written."""
    _note_lost_steps(video, notes)
    segments = video.segment_at([mark.time for mark in video.marks])
    for i in np.flatnonzero(np.diff(segments) == 0):
        mark = video.marks[i + 1]
        where = place(video.name, mark.name, mark.time)
        notes.add("Marks in one segment with the mark before them count as one", where)


def _note_lost_steps(video: Video, notes: Notes) -> None:
    steps = video.steps or ()
    overlapping, reach = False, 0.0
    for step in steps:
        if step.start < reach - _OVERLAP:
            overlapping = True
            where = place(video.name, step.name, step.start)
            notes.add("Where steps overlap, the one that starts later holds the time", where)
        reach = max(reach, step.end)
    # A step longer than this contains a whole segment, which spares most videos the full check.
    safe = float((video.times[1:, 1] - video.times[:-1, 0]).max(initial=0)) or video.duration
    if overlapping or any(min(step.end, video.duration) - step.start < safe for step in steps):
        held = set(np.asarray(video.occurrences).tolist())
        for step in (step for i, step in enumerate(steps) if i not in held):
            notes.add(
                "Steps too short to fill most of any segment have no representative (a smaller "
                "`segment_frames` keeps them)",
                place(video.name, step.name, step.start),
            )
