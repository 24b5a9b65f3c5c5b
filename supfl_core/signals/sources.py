"""A video's signals as the source of its features, and the video as a model needs it."""

import math
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import suppress
from copy import copy
from dataclasses import astuple, replace
from functools import partial
from typing import NamedTuple, Self

import numpy as np

from supfl_core.base.arrays import Bools, Floats, Ints
from supfl_core.base.content import Content, array_key
from supfl_core.base.errors import FormatError, InputError, ModelError, SupFLError
from supfl_core.base.notes import listed
from supfl_core.base.segments import FeatureSpec, pool
from supfl_core.base.signals import FEATURES, VIDEO, Signal
from supfl_core.base.video import FeatureSource, Video
from supfl_core.signals.grid import changes_of, on_segments, segments_of
from supfl_core.system.storage import file_key
from supfl_core.system.workspace import Workspace
from supfl_core.video import frame_count, probe
from supfl_core.video.features import Extraction

_FARTHEST = 5.0  # Standard deviations, so that one spike is not all that a channel shows.
_MOST_LACKING = 1.0  # Seconds at the end of a camera's file, for which its last picture can stand.


class Leeway(NamedTuple):
    """How a recording may be cut where nothing states its segments.

    Attributes:
        coarsest: The cut that it has before its steps are known.
        fastest: The most frames a second that the grid may count.
    """

    coarsest: FeatureSpec
    fastest: float


class SignalSource(FeatureSource):
    """The signals of one recording, each put on its segments when it is first needed.

    Attributes:
        used: The signals that make the features, by name: those of `spec`, or the only one.
        spec: How the segments are cut, and how a camera is read.
        times: (n, 2) the start and end of each segment, in seconds.
        windows: (n, 2) the rows that each segment averages, where a data set brings its own
            segments. With None, the rows' times decide.
        leeway: None if the segments were stated, and so are not to be fitted to the steps.
    """

    leeway: Leeway | None = None

    def __init__(
        self,
        recorded: Mapping[str, Signal],
        spec: FeatureSpec,
        times: Floats,
        content: Content | Callable[[], Content] | None = None,
        windows: Ints | None = None,
    ) -> None:
        super().__init__(self._join, content or partial(_content_of, recorded))
        self.used = {name: recorded[name] for name in spec.signals or recorded}
        self.raw = recorded if spec.signals else {}
        self.spec, self.times, self.windows = spec, times, windows
        self._rows: dict[tuple[object, ...], Floats] = {}

    def rows(self, signal: Signal) -> Floats:
        """(n, d) one of the signals on the segments, in its own units."""
        if not self.has_read(signal):
            self._rows[self._key(signal)] = self._on_segments(signal)
        return self._rows[self._key(signal)]

    def has_read(self, signal: Signal) -> bool:
        """Whether `rows` has the signal in hand."""
        return self._key(signal) in self._rows

    def signals(self) -> Mapping[str, Floats]:
        return {name: self.rows(self.used[name]) for name in self.spec.signals}

    def unrest(self) -> Mapping[str, Floats]:
        sensors = {name: one for name, one in self.used.items() if one.kind == "sensor"}
        return {
            name if self.spec.signals else "": self._unrest_of(sensors[name]) for name in sensors
        }

    def derived(
        self, spec: FeatureSpec, names: Iterable[str] = (), times: Floats | None = None
    ) -> Self:
        """A copy with only these signals in use, or other segments. The two share what is read."""
        other = copy(self)
        other.used = {name: self.used[name] for name in names or self.used}
        other.spec, other.raw, other._features = spec, self.raw if spec.signals else {}, other._join
        other.times = self.times if times is None else times
        return other

    def _key(self, signal: Signal) -> tuple[object, ...]:
        """All that a signal's rows depend on."""
        precision = self.spec.precision if signal.kind == "camera" else "float32"
        return signal.name, *astuple(replace(self.spec, signals=(), precision=precision))

    def _unrest_of(self, signal: Signal) -> Floats:
        if (key := ("unrest", self._key(signal))) not in self._rows:
            self._rows[key] = self._on_segments(changes_of(signal))
        return self._rows[key]

    def _on_segments(self, signal: Signal) -> Floats:
        if self.windows is None:
            return on_segments(signal, self.times)
        return pool(signal.read(copy=False)[1], self.windows)

    def _join(self) -> Floats:
        """Named signals side by side, each with the same total variance, whatever its units.

        The scale comes from this recording alone, so it does not depend on which others are open.
        """
        blocks = []
        for rows in map(self.rows, self.used.values()):
            if not self.spec.signals:
                return rows
            spread = rows.std(axis=0, dtype=np.float64)
            varies = spread > 1e-6 * np.abs(rows).max(axis=0)
            scaled = (rows - rows.mean(axis=0, dtype=np.float64)) / np.where(varies, spread, np.inf)
            blocks.append(scaled.clip(-_FARTHEST, _FARTHEST) / math.sqrt(rows.shape[1]))
        return np.hstack(blocks, dtype=np.float32)


def _content_of(recorded: Mapping[str, Signal]) -> Content:
    """Of all signals, so that marks stay when one is switched off. These keys must never change."""
    keys = {}
    for name, signal in recorded.items():
        if signal.motion_of:
            continue
        if signal.file and not signal.shares_file:
            keys[name] = file_key(signal.file)
        elif signal.reader:
            with suppress(SupFLError):
                keys[name] = array_key(signal.read(copy=False)[1])
    return keys


def origin_of(video: Video) -> str:
    """What the features in use come from, as in "the dinov2 backbone and motion"."""
    spec = video.spec
    words = {"camera": spec.backbone and f"the {spec.backbone} backbone", "motion": "motion"}
    kinds = [video.raw_signals[name].kind for name in spec.signals] or ["camera"]
    *others, last = sorted({words.get(kind) or "files" for kind in kinds}, reverse=True)
    return f"{', '.join(others)} and {last}" if others else last


def recut(video: Video, like: FeatureSpec | None) -> Video:
    """The video in the segments of another spec, such as a model's, as `load_task` would cut it.

    Steps and marks count seconds, and so stay. A video whose segments cannot change is returned as
    it is: one that a data set has cut, or that holds only its rows, as a worker's copy does.
    """
    own, source = video.spec, video.source
    if like is None or not isinstance(source, SignalSource) or source.windows is not None:
        return video
    cameras = any(signal.reader is None for signal in source.used.values())
    if own.signals or (cameras and like.backbone):
        spec = replace(own, fps=like.fps, backbone_fps=like.backbone_fps if own.backbone else None)
    else:
        spec = own  # A lone array keeps the rate that it has.
    segment, stride = like.frames_at(spec.fps)
    if (spec := replace(spec, segment_frames=segment, stride_frames=stride)) == own:
        return video
    times = segments_of(video.duration, spec, video.name)
    return replace(video, times=times, source=source.derived(spec, times=times), spec=spec)


def rows_of(video: Video, kept: Bools | slice) -> FeatureSource:
    """Some of a video's segments, with their features and signals in hand."""
    signals = {name: rows[kept] for name, rows in video.signals.items()}
    unrest = {name: rows[kept] for name, rows in video.source.unrest().items()}
    return FeatureSource(video.features[kept], signals=signals, unrest=unrest)


def in_memory(video: Video) -> Video:
    """The video with its rows in hand, for a worker that may not see our files."""
    return replace(video, source=rows_of(video, slice(None)))


def as_trained(video: Video, trained: FeatureSpec | None) -> Video:
    """The video with just the signals that a model was trained on, computed in its precision.

    Raises:
        ModelError: The video lacks one of them.
    """
    if trained is None:
        return video
    own, source = video.spec, video.source
    precision = trained.precision if trained.backbone in (None, own.backbone) else own.precision
    spec = replace(own, signals=trained.signals, precision=precision)
    if vars(spec) == vars(own):  # Unlike `==`, this counts the precision.
        return video
    if missing := [name for name in trained.signals if name not in own.signals]:
        raise missing_signals(trained, missing, f"video {video.name!r}", own.signals)
    names = trained.signals or ((stand_in(own.signals, trained),) if own.signals else ())
    if isinstance(source, SignalSource):  # A copy of only the rows is made for one model.
        source = source.derived(spec, names)
    return replace(video, source=source, spec=spec)


def stand_in(names: Collection[str], trained: FeatureSpec) -> str:
    """The signal to give a model that was trained on features with no name."""
    usual = (VIDEO, FEATURES) if trained.backbone else (FEATURES, "rgb")
    if name := next((name for name in usual if name in names), None):
        return name
    if len(names) != 1:
        raise ModelError(
            f"The model was trained on one unnamed signal, and here are {listed(names)}. Set "
            "`signals` to the one that it should read, or train a model on these signals."
        )
    return next(iter(names))


def missing_signals(
    trained: FeatureSpec, missing: Iterable[str], what: str, present: Iterable[str]
) -> ModelError:
    """The error for `what`, a task or a video, that has only the signals `present`."""
    has = listed(present) or "no named signal"
    return ModelError(
        f"The model needs the signal {listed(map(repr, missing))}, which {what} lacks. It was "
        f"trained on {listed(trained.signals)}, and here is {has}. Add what is missing, or train "
        "a model on the signals that you have."
    )


class FileSource(SignalSource):
    """Signals from files, which may be cameras. `workspace` caches what is extracted from those."""

    workspace: Workspace

    def extraction(self, signal: Signal, workspace: Workspace | None = None) -> Extraction | None:
        """How the rows of a camera or its motion are made. None for any other signal."""
        if signal.reader or signal.path is None:
            return None
        # The pass for motion keeps pictures for the backbone, so it names one only if that follows.
        is_seen = (signal.motion_of or signal.name) in self.used
        spec = self.spec if is_seen else replace(self.spec, backbone=None)
        return Extraction(signal.path, spec, workspace or self.workspace, bool(signal.motion_of))

    def _on_segments(self, signal: Signal) -> Floats:
        if (extraction := self.extraction(signal)) is None:
            return super()._on_segments(signal)
        check_whole(signal)
        duration = probe(extraction.path).duration
        for other in self.used.values():
            if other.motion_of == signal.name:
                self.rows(other)  # First, since that pass keeps the backbone's pictures.
        if (signal.motion_of or signal.name) == VIDEO and duration != signal.duration:
            raise InputError(f"{signal.file} changed after it was listed. Open the task again.")
        rows = extraction.segments()
        if self.windows is not None:
            return pool(rows, self.windows)
        # A camera is cut on its own clock, and a segment takes the nearest of those.
        own, centres = camera_centres(duration, self.spec), self.times.mean(axis=1) - signal.offset
        return rows[np.searchsorted((own[:-1] + own[1:]) / 2, centres)]


def check_whole(signal: Signal) -> None:
    """A data set may state a camera's length. A crashed encoder leaves a valid, short file."""
    if signal.path is None or (signal.motion_of or signal.name) == VIDEO:
        return
    if (seconds := probe(signal.path).duration) < signal.duration - _MOST_LACKING:
        raise FormatError(
            f"{signal.file} holds {seconds:.3g} of its recording's {signal.duration:.3g} s. Copy "
            "it again, or leave the camera out with `signals`."
        )


def camera_centres(duration: float, spec: FeatureSpec) -> Floats:
    """(n,) the middle, in seconds, of each segment that `segment_features` gives a row for."""
    return np.asarray(spec.windows(frame_count(duration, spec)).mean(axis=1) / spec.fps)
