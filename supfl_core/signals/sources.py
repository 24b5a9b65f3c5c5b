"""A video's signals as the source of its features, and the video as a model needs it."""

import math
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import astuple, dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np

from supfl_core.base.arrays import Bools, Floats, Ints
from supfl_core.base.content import Content, array_key
from supfl_core.base.errors import FormatError, ModelError, SupFLError
from supfl_core.base.notes import listed
from supfl_core.base.segments import FeatureSpec, pool
from supfl_core.base.signals import FEATURES, VIDEO, Signal
from supfl_core.base.video import FeatureSource, Video
from supfl_core.signals.grid import changes_of, on_segments, segments_of
from supfl_core.system.storage import file_key
from supfl_core.system.workspace import Workspace
from supfl_core.video import frame_count, probe
from supfl_core.video.features import Extraction

T = TypeVar("T")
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


@dataclass(eq=False, repr=False)
class SignalSource(FeatureSource):
    """The signals of one recording, each put on its segments when it is first needed.

    A copy by `dataclasses.replace` shares what is read. All must be picklable, for workers.

    Attributes:
        recorded: The signals by name, whether in use or not.
        spec: How the segments are cut, and how a camera is read.
        times: (n, 2) the start and end of each segment, in seconds.
        known_by: Gives the `content`.
        windows: (n, 2) the rows that each segment averages, where a data set brings its own
            segments. With None, the rows' times decide.
        leeway: None if the segments were stated, and so are not to be fitted to the steps.
        workspace: Caches what is extracted from cameras.
        used: The signals that make the features: those of `spec`, or the only one.
    """

    recorded: Mapping[str, Signal]
    spec: FeatureSpec
    times: Floats
    known_by: Callable[[], Content]
    windows: Ints | None = None
    leeway: Leeway | None = None
    workspace: Workspace = field(default_factory=Workspace.default)
    _read: dict[object, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.used = {name: self.recorded[name] for name in self.spec.signals or self.recorded}
        self.raw = self.recorded if self.spec.signals else {}

    def content(self) -> Content:
        return self._once("content", self.known_by)

    def get(self) -> Floats:
        return self._joined

    def signals(self) -> Mapping[str, Floats]:
        return {name: self.rows(self.used[name]) for name in self.spec.signals}

    def unrest(self) -> Mapping[str, Floats]:
        def of(signal: Signal) -> Floats:
            key = "unrest", self._key(signal)
            return self._once(key, lambda: self._on_segments(changes_of(signal)))

        sensors = (one for one in self.used.values() if one.kind == "sensor")
        return {one.name if self.spec.signals else "": of(one) for one in sensors}

    def rows(self, signal: Signal) -> Floats:
        """(n, d) one of the signals on the segments, in its own units."""
        return self._once(self._key(signal), lambda: self._on_segments(signal))

    def has_read(self, signal: Signal) -> bool:
        """Whether `rows` has the signal in hand."""
        return self._key(signal) in self._read

    def extraction(self, signal: Signal, workspace: Workspace | None = None) -> Extraction | None:
        """How the rows of a camera or its motion are made. None for any other signal."""
        if signal.reader or signal.path is None:
            return None
        # The pass for motion keeps pictures for the backbone, so it names one only if that follows.
        is_seen = (signal.motion_of or signal.name) in self.used
        spec = self.spec if is_seen else replace(self.spec, backbone=None)
        return Extraction(signal.path, spec, workspace or self.workspace, bool(signal.motion_of))

    def _once(self, key: object, read: Callable[[], T]) -> T:
        if key not in self._read:
            self._read[key] = read()
        return cast(T, self._read[key])

    def _key(self, signal: Signal) -> tuple[object, ...]:
        """All that a signal's rows depend on."""
        precision = self.spec.precision if signal.kind == "camera" else "float32"
        return signal.name, *astuple(replace(self.spec, signals=(), precision=precision))

    def _on_segments(self, signal: Signal) -> Floats:
        if (extraction := self.extraction(signal)) is None:
            if self.windows is None:
                return on_segments(signal, self.times)
            return pool(signal.read(copy=False)[1], self.windows)
        duration = checked_duration(signal, extraction)
        for other in self.used.values():
            if other.motion_of == signal.name:
                self.rows(other)  # First, since that pass keeps the backbone's pictures.
        if self.windows is not None:
            return pool(extraction.segments(), self.windows)
        # A camera is cut on its own clock, and a segment takes the nearest of those.
        own, centres = camera_centres(duration, self.spec), self.times.mean(axis=1) - signal.offset
        return extraction.segments()[np.searchsorted((own[:-1] + own[1:]) / 2, centres)]

    @cached_property
    def _joined(self) -> Floats:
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


def content_of(recorded: Mapping[str, Signal]) -> Content:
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
    return replace(video, times=times, source=replace(source, spec=spec, times=times), spec=spec)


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
    if isinstance(source, SignalSource):  # A copy of only the rows is made for one model.
        recorded = source.recorded
        if own.signals and not trained.signals:
            name = stand_in(own.signals, trained)
            recorded = {name: recorded[name]}
        source = replace(source, recorded=recorded, spec=spec)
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


def checked_duration(signal: Signal, extraction: Extraction) -> float:
    """The seconds in a camera's file, if they are as listed.

    A data set may state a camera's length, and a crashed encoder leaves a valid, short file.
    """
    seconds = probe(extraction.path).duration
    if (signal.motion_of or signal.name) == VIDEO and seconds != signal.duration:
        raise FormatError(f"{signal.file} changed after it was listed. Open the task again.")
    if seconds < signal.duration - _MOST_LACKING:
        raise FormatError(
            f"{signal.file} holds {seconds:.3g} of its recording's {signal.duration:.3g} s. Copy "
            "it again, or leave the camera out with `signals`."
        )
    return seconds


def camera_centres(duration: float, spec: FeatureSpec) -> Floats:
    """(n,) the middle, in seconds, of each segment that `segment_features` gives a row for."""
    return np.asarray(spec.windows(frame_count(duration, spec)).mean(axis=1) / spec.fps)
