"""A video's signals as the source of its features, and the video as a model needs it."""

import math
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import suppress
from copy import copy
from dataclasses import replace
from functools import partial
from typing import Self

import numpy as np

from supfl_core.base.arrays import Floats, Ints
from supfl_core.base.content import Content, array_key
from supfl_core.base.errors import InputError, ModelError, SupFLError
from supfl_core.base.notes import listed
from supfl_core.base.segments import FeatureSpec, pool
from supfl_core.base.signals import FEATURES, VIDEO, Signal
from supfl_core.base.video import FeatureSource, Video
from supfl_core.signals.grid import on_segments, segments_of
from supfl_core.system.storage import file_key

_FARTHEST = 5.0  # Standard deviations, so that one spike is not all that a channel shows.


class SignalSource(FeatureSource):
    """The signals of one recording, each put on its segments when it is first needed.

    Attributes:
        used: The signals that make the features, by name: those of `spec`, or the only one.
        spec: How the segments are cut, and how a camera is read.
        times: (n, 2) the start and end of each segment, in seconds.
        windows: (n, 2) the rows that each segment averages, where a data set brings its own
            segments. With None, the rows' times decide.
    """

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
        self._rows: dict[tuple[str, str], Floats] = {}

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

    def using(self, names: Iterable[str], spec: FeatureSpec) -> Self:
        """A copy with some of the signals in use. The two share the rows that either reads."""
        other = copy(self)
        other.used, other.raw = {n: self.used[n] for n in names}, self.raw if spec.signals else {}
        other.spec, other._features = spec, other._join
        return other

    def cut(self, times: Floats, spec: FeatureSpec) -> Self:
        """A copy with other segments."""
        other = self.using(self.used, spec)
        other.times, other.windows, other._rows = times, None, {}
        return other

    def _key(self, signal: Signal) -> tuple[str, str]:
        return signal.name, self.spec.precision if signal.kind == "camera" else ""

    def _on_segments(self, signal: Signal) -> Floats:
        if self.windows is None:
            return on_segments(signal, self.times)
        return pool(signal.read(copy=False)[1], self.windows)

    def _join(self) -> Floats:
        return _features_of([self.rows(signal) for signal in self.used.values()], self.spec)


def _features_of(signals: list[Floats], spec: FeatureSpec) -> Floats:
    """Named signals side by side, each with the same total variance, whatever its units and width.

    The scale comes from this recording alone, so it does not depend on which others are open.
    """
    if not spec.signals:
        return signals[0]
    blocks = []
    for rows in signals:
        spread = rows.std(axis=0, dtype=np.float64)
        varies = spread > 1e-6 * np.abs(rows).max(axis=0)
        scaled = (rows - rows.mean(axis=0, dtype=np.float64)) / np.where(varies, spread, np.inf)
        blocks.append(scaled.clip(-_FARTHEST, _FARTHEST) / math.sqrt(rows.shape[1]))
    return np.hstack(blocks, dtype=np.float32)


def _content_of(recorded: Mapping[str, Signal]) -> Content:
    """Of all signals, so that marks stay when one is switched off. These keys must never change."""
    keys = {}
    for name, signal in recorded.items():
        if signal.file and not signal.shares_file:
            keys[name] = file_key(signal.file)
        elif signal.reader:
            with suppress(SupFLError):
                keys[name] = array_key(signal.read(copy=False)[1])
    return keys


def recut(video: Video, segment_frames: int, stride_frames: int) -> Video:
    """The video in segments of another length. Its steps and marks count seconds, and so stay.

    No picture is decoded again, except for C3D, whose rows describe whole segments.

    Raises:
        InputError: The video has only the rows of its segments, as a worker's copy does.
    """
    if not isinstance(video.source, SignalSource):
        raise InputError(f"Video {video.name!r} has no frames to cut anew. Open its task again.")
    spec = replace(video.spec, segment_frames=segment_frames, stride_frames=stride_frames)
    times = segments_of(video.duration, spec, video.name)
    return replace(video, times=times, source=video.source.cut(times, spec), spec=spec)


def in_memory(video: Video) -> Video:
    """The video with its features and signals in hand, for a worker that may not see our files."""
    return replace(video, source=FeatureSource(video.features, signals=video.signals))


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
    if isinstance(source, SignalSource):
        source = source.using(names or source.used, spec)
    elif spec.signals != own.signals:
        features = _features_of([video.signals[name] for name in names], spec)
        source = FeatureSource(features, signals={n: video.signals[n] for n in spec.signals})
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
