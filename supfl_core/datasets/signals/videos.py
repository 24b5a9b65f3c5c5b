"""From opened signals to videos: rates, offsets, one segment grid, and annotations on its clock."""

import statistics
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TypeAlias

from supfl_core.base.arrays import Floats
from supfl_core.base.errors import AmbiguousError, InputError, ModelError, SupFLError
from supfl_core.base.joining import JoinedSignals, durations_of, grid_for, segments_of
from supfl_core.base.notes import Notes, listed
from supfl_core.base.options import LoadOptions
from supfl_core.base.segments import FeatureSpec
from supfl_core.base.signals import Signal, note_gaps, on_segments
from supfl_core.base.video import FeatureSource, Video
from supfl_core.datasets.align import frames
from supfl_core.datasets.align.steps import Labeller, in_seconds
from supfl_core.datasets.align.units import check_assumed_rate, settle_units
from supfl_core.datasets.backbone import Backbones
from supfl_core.datasets.folder.annotation_files import Annotations
from supfl_core.datasets.folder.task_file import SignalSettings, TaskFile
from supfl_core.datasets.formats.source import Annotation
from supfl_core.datasets.signals.opening import TaskSignals
from supfl_core.signals.features import CameraFeatures
from supfl_core.system.workspace import Workspace

Signals: TypeAlias = dict[str, Signal]

_SEARCHED_VALUES = 2**26  # Reading more than these for gaps would make opening slow.
_LATEST_START = 60.0  # Seconds.


@dataclass(frozen=True)
class SignalVideos:
    """`settings` is task.toml under the caller's keywords, and `given` those keywords alone."""

    signals: TaskSignals
    annotations: Annotations
    settings: TaskFile
    given: LoadOptions
    model: FeatureSpec | None
    backbones: Backbones
    workspace: Workspace
    notes: Notes

    def videos(self, labeller: Labeller) -> list[Video]:
        """A video for each recording that has all of the chosen signals."""
        chosen = self.signals.chosen
        raw = {video: self._shifted(own) for video, own in self._at_their_rates().items()}
        # A camera keeps the clock when it is switched off, since it is still played.
        timing = {
            video: [one for one in own.values() if one.name in chosen or one is _shown(own)]
            for video, own in raw.items()
        }
        durations = durations_of(timing, self.notes)
        spec = replace(self._grid(raw, durations.values()), signals=tuple(chosen))
        self._note_gaps(raw)
        settle_units(self.annotations.by_video, durations, self.settings, self.notes)
        videos = []
        for name, own in raw.items():
            times = segments_of(durations[name], spec, name)
            timed = {
                path: [self._in_seconds(one, path, name, own) for one in found]
                for path, found in self.annotations.by_video[name].items()
            }
            labels = labeller.label(name, timed, float(times[-1, 1]))
            source = JoinedSignals({key: self._part(own[key], times, spec) for key in chosen}, own)
            camera = _shown({key: own[key] for key in chosen}) or _shown(own)
            path = camera.path if camera else None
            videos.append(Video(name, times, source, spec, path=path, **vars(labels)))
        return videos

    def _stated(self, name: str) -> SignalSettings:
        return self.settings.signal_settings.get(name, SignalSettings())

    def _at_their_rates(self) -> dict[str, Signals]:
        """Each recording's signals. A rate that nothing states follows from the others' lengths."""
        opened = self.signals.opened
        raw = {
            one.name: {n: o.by_video[one.name] for n, o in opened.items() if one.name in o.by_video}
            for one in self.signals.recordings
        }
        lengths: dict[str, float] = {}
        for name in sorted(opened, key=lambda n: (bool(opened[n].without_rate), not self._fps(n))):
            rows = {v: int(raw[v][name].duration) for v in raw if v in opened[name].without_rate}
            if rows:
                fps = self._fps(name) or self._unstated_fps(name, rows, lengths)
                for video, count in rows.items():
                    raw[video][name] = replace(raw[video][name], fps=fps, duration=count / fps)
            if name in self.signals.chosen or opened[name].is_camera:
                lengths = {v: own[name].duration for v, own in raw.items() if name in own} | lengths
        return raw

    def _fps(self, name: str) -> float | None:
        return self._stated(name).fps or self.settings.fps

    def _unstated_fps(
        self, name: str, rows: Mapping[str, int], lengths: Mapping[str, float]
    ) -> float:
        is_chosen = name in self.signals.chosen
        known = [(video, one) for video, one in self.annotations if video in rows and is_chosen]
        usual = next((one.fps for _, one in known if one.fps), frames.DEFAULT_FPS)
        others, said = {video: lengths[video] for video in rows if video in lengths}, Notes()
        try:
            last = frames.last_times(known)
            fps = frames.unstated_fps(
                rows, others, last, self.model.fps if self.model else usual, said
            )
        except SupFLError as error:
            raise AmbiguousError(f"Signal {name!r}: {error}", "fps") from error
        for sentence in said.sentences() if is_chosen else ():
            self.notes.add(f"Signal {name!r}: {sentence.removesuffix('.')}")
        return fps

    def _shifted(self, signals: Signals) -> Signals:
        """Add the offsets, and count times of day from the earliest of them."""
        longest = max(_LATEST_START, *(one.duration for one in signals.values()))
        clocks = {
            name: one.offset
            for name, one in signals.items()
            if min(one.offset, one.offset + self._stated(name).offset) > longest
        }
        shifted = {}
        for name, one in signals.items():
            start = min((t for t in clocks.values() if 0 <= one.offset - t < longest), default=0.0)
            start = start if name in clocks else 0.0
            if start and name in self.signals.chosen:
                decision = "Times that do not start near 0 were counted from the earliest"
                self.notes.add(f"{decision} in their recording; `offset` moves a signal", name)
            shifted[name] = replace(one, offset=one.offset - start + self._stated(name).offset)
        return shifted

    def _grid(self, raw: Mapping[str, Signals], durations: Collection[float]) -> FeatureSpec:
        signals, stated, model = self.signals, self.settings, self.model
        cameras = [name for name, opened in signals.opened.items() if opened.is_camera]
        in_use = [name for name in cameras if name in signals.chosen]
        if model is not None:
            stated = replace(
                stated,
                fps=model.fps,
                segment_frames=self.given.segment_frames or model.segment_frames,
                stride_frames=self.given.stride_frames or model.stride_frames,
            )
            if model.backbone and self.given.backbone in (None, model.backbone):
                weights = self.given.weights or model.weights
                precision = self.given.precision or model.precision
                stated = replace(
                    stated, backbone=model.backbone, weights=weights, precision=precision
                )
            if in_use and not stated.backbone:
                raise ModelError(
                    f"The model was trained on arrays, so it cannot read the video files of signal "
                    f"{listed(map(repr, in_use))}. Compute the same features for them."
                )
        if in_use:
            return self.backbones.settled(self.backbones.sampling(durations, stated))
        if set(cameras) & set(signals.usual):
            sampled = self.backbones.sampling(durations, stated)
            return FeatureSpec(sampled.fps, sampled.segment_frames, sampled.stride_frames)
        cut = (stated.segment_frames, stated.stride_frames)
        rates = [statistics.median(own[n].fps for own in raw.values()) for n in signals.chosen]
        return grid_for([stated.fps] if stated.fps else rates, *cut)

    def _note_gaps(self, raw: Mapping[str, Signals]) -> None:
        sensors = [name for name in self.signals.chosen if not self.signals.opened[name].is_camera]
        searched = []
        for name in sensors:
            every = [own[name] for own in raw.values()]
            if sum(one.duration * one.fps * len(one.channels) for one in every) < _SEARCHED_VALUES:
                searched.append(name)
            else:
                self.notes.add("Large signals were not searched for gaps; any are filled", name)
        for video, own in raw.items():
            for name in searched:
                note_gaps(own[name], video, self.notes)

    def _part(self, signal: Signal, times: Floats, spec: FeatureSpec) -> FeatureSource:
        if signal.kind == "camera" and signal.path:
            centres = times.mean(axis=1) - signal.offset
            return CameraFeatures(signal.path, spec, self.workspace, centres)
        return FeatureSource(partial(on_segments, signal, times))

    def _in_seconds(
        self, annotation: Annotation, path: Path, video: str, signals: Signals
    ) -> Annotation:
        timed = [one for one in signals.values() if abs(one.offset) < 1 / one.fps]
        timed = [one for one in timed if one.name in self.signals.chosen or one.kind == "camera"]
        if annotation.n_labels is not None:
            return in_seconds(annotation, self._label_rate(annotation.n_labels, path, video, timed))
        if not annotation.in_frames:
            return annotation
        if self.settings.label_fps:
            return in_seconds(annotation, self.settings.label_fps)
        camera = _shown(signals)
        rates = {camera.fps} if camera else {one.fps for one in timed}
        if len(rates) != 1:
            raise AmbiguousError(
                f"{path} counts frames, and the signals have no one rate. Set `label_fps`.",
                "label_fps",
            )
        (rate,) = rates
        check_assumed_rate(annotation, rate, max(one.end for one in signals.values()), path)
        self.notes.add(f"Frame numbers were read at {rate:.4g} a second; `label_fps` sets another")
        return in_seconds(annotation, rate)

    def _label_rate(self, n_labels: int, path: Path, video: str, signals: list[Signal]) -> float:
        """The rate of a label per frame, from the signal that has as many rows, or a multiple."""
        rows = {one: round(one.duration * one.fps) for one in signals}
        for one in sorted(signals, key=lambda one: abs(rows[one] - n_labels)):
            if fit := frames.fit_lengths(rows[one], n_labels):
                if rows[one] != n_labels:
                    lengths = f"{video} ({rows[one]} rows of {one.name}, {n_labels} labels)"
                    self.notes.add("Labels were fitted to the signal nearest in length", lengths)
                return one.fps / fit.frames_per_label
        if self.settings.label_fps:
            return self.settings.label_fps
        found = listed(f"{count} in {one.name}" for one, count in rows.items()) or "all are offset"
        raise InputError(
            f"Video {video!r} has {n_labels} labels in {path}, which fit the rows of no signal "
            f"({found}). Set `label_fps` to the labels' rate."
        )


def _shown(signals: Signals) -> Signal | None:
    """The first camera on the recording's own clock, which is the one to play."""
    return next((one for one in signals.values() if one.kind == "camera" and not one.offset), None)
