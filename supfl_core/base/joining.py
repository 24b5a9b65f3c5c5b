"""How the signals of a recording meet: on one grid of segments, and in one row of features."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace

import numpy as np

from supfl_core.base.arrays import Floats
from supfl_core.base.content import Content, array_key, file_key
from supfl_core.base.errors import InputError, ModelError, SupFLError
from supfl_core.base.notes import Notes, listed
from supfl_core.base.segments import FeatureSpec
from supfl_core.base.signals import Signal
from supfl_core.base.video import FeatureSource, Video

FEATURES, VIDEO = "features", "video"
"""The names that a task's features/ and videos/ have beside other signals."""

_FARTHEST = 5.0  # Standard deviations, so that one spike is not all that a channel shows.
_SLOWEST_GRID = 1.0  # Rows a second. A thermometer must not make the segments a minute long.
_FASTEST_USUAL = 32.0  # Above this rate, the usual 16 frames last less than half a second.
_MISFIT = 1.25


class JoinedSignals(FeatureSource):
    """`parts` gives the (n, d) rows of each signal in use, and `raw` describes all there are."""

    def __init__(self, parts: Mapping[str, FeatureSource], raw: Mapping[str, Signal]) -> None:
        super().__init__(self._join, self._keys)
        self.parts, self.raw = dict(sorted(parts.items())), raw

    def signals(self) -> Mapping[str, Floats]:
        return {name: part.get() for name, part in self.parts.items()}

    def in_precision(self, precision: str) -> FeatureSource:
        parts = {name: part.in_precision(precision) for name, part in self.parts.items()}
        return JoinedSignals(parts, self.raw)

    def _join(self) -> Floats:
        return joined(self.signals().values())

    def _keys(self) -> Content:
        """Of all signals, so that marks stay when one is switched off."""
        keys = {}
        for name, signal in self.raw.items():
            if signal.file and not signal.shares_file:
                keys[name] = file_key(signal.file)
            elif signal.reader:
                with suppress(SupFLError):
                    keys[name] = array_key(signal.read()[1])
        return keys


def joined(signals: Iterable[Floats]) -> Floats:
    """Signals side by side, each with the same total variance, whatever its units and width.

    The scale comes from this recording alone, so it does not depend on which others are open.
    """
    blocks = []
    for rows in signals:
        spread = rows.std(axis=0, dtype=np.float64)
        varies = spread > 1e-6 * np.abs(rows).max(axis=0)
        scaled = (rows - rows.mean(axis=0, dtype=np.float64)) / np.where(varies, spread, np.inf)
        blocks.append(scaled.clip(-_FARTHEST, _FARTHEST) / math.sqrt(rows.shape[1]))
    return np.hstack(blocks, dtype=np.float32)


def grid_for(
    rates: Collection[float], segment_frames: int | None, stride_frames: int | None
) -> FeatureSpec:
    """Segments that count frames of the slowest signal, so that each has rows of all."""
    fps = min((rate for rate in rates if rate >= _SLOWEST_GRID), default=max(rates))
    if segment_frames is None and fps > _FASTEST_USUAL:
        segment_frames = round(fps / 2)
    return FeatureSpec.for_frames(fps, segment_frames, stride_frames)


def segments_of(duration: float, spec: FeatureSpec, video: str) -> Floats:
    """(n, 2) the start and end of each segment of a recording, in seconds."""
    n_frames = max(1, math.ceil(duration * spec.fps - 0.05))  # Time columns are rounded.
    return np.minimum(spec.windows(n_frames, f"Video {video!r}") / spec.fps, duration)


def durations_of(recordings: Mapping[str, Collection[Signal]], notes: Notes) -> dict[str, float]:
    """How long each recording lasts. Signals that cover more or less than that are reported.

    Raises:
        InputError: A signal misses a recording, or has another length in every one of them.
    """
    durations = {}
    misfits = defaultdict(list)
    for video, signals in recordings.items():
        lead = _leading(signals)
        duration = durations[video] = lead.end
        for signal in signals:
            span = f"from {signal.offset:.5g} to {signal.end:.5g} s"
            problem = (
                f"Signal {signal.name!r} of video {video!r} runs {span} at {signal.fps:g} rows a "
                f"second, and {lead.name!r} ends at {duration:.5g} s"
            )
            if signal.offset >= duration or signal.end <= 0:
                raise InputError(f"{problem}. Check its offset, and its time column if it has one.")
            row = 1 / min(signal.fps, lead.fps)
            shorter, longer = sorted((signal.end, duration))
            if longer > _MISFIT * shorter + max(row, 1):
                misfits[signal.name].append(problem)
            where = f"{signal.name} in {video} ({span} of {duration:.5g} s)"
            if signal.end > duration + row / 2:
                notes.add("Signals that are longer than their recording were trimmed", where)
            if signal.offset > row / 2 or signal.end < duration - row / 2:
                decision = "Signals that are shorter than their recording hold their nearest value"
                notes.add(decision, where)
    for problems in misfits.values():
        if len(problems) == len(recordings):
            raise InputError(
                f"{problems[0]}. Their lengths agree in no recording. Check the `fps` of both, the "
                "unit of a time column, and that rows are frames; or trim the longer one."
            )
    return durations


def _leading(signals: Collection[Signal]) -> Signal:
    """The signal that a recording ends with: its pictures, or the slowest that lasts throughout."""
    for signal in signals:
        if signal.offset == 0 and (signal.kind == "camera" or signal.name == FEATURES):
            return signal
    quick = [signal for signal in signals if signal.fps >= _SLOWEST_GRID] or signals
    longest = max(signal.end for signal in quick)
    whole = [signal for signal in quick if signal.end >= longest - max(1, 0.02 * longest)]
    return min(whole, key=lambda signal: (signal.fps, -signal.end))


def in_memory(video: Video) -> Video:
    """The video with its features and signals in hand, for a worker that may not see our files."""
    parts = {name: FeatureSource(rows) for name, rows in video.signals.items()}
    source = JoinedSignals(parts, {}) if parts else FeatureSource(video.features)
    return replace(video, source=source)


def as_trained(video: Video, trained: FeatureSpec | None) -> Video:
    """The video with just the signals that a model was trained on, computed in its precision.

    Raises:
        ModelError: The video lacks one of them.
    """
    if trained is None:
        return video
    if (
        trained.backbone in (None, video.spec.backbone)
        and trained.precision != video.spec.precision
    ):
        spec = replace(video.spec, precision=trained.precision)
        video = replace(video, source=video.source.in_precision(spec.precision), spec=spec)
    if trained.signals == video.spec.signals:
        return video
    own, source = video.spec.signals, video.source
    if missing := [name for name in trained.signals if name not in own]:
        raise missing_signals(trained, missing, f"video {video.name!r}", own)
    names = trained.signals or (stand_in(own, trained),)
    parts = {
        name: source.parts[name]
        if isinstance(source, JoinedSignals)
        else FeatureSource(video.signals[name])
        for name in names
    }
    source = JoinedSignals(parts, source.raw) if trained.signals else parts[names[0]]
    return replace(video, source=source, spec=replace(video.spec, signals=trained.signals))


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
