"""Videos from arrays in memory, for `Task.from_arrays`."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, TypeAlias

from supfl_core.base.arrays import as_features
from supfl_core.base.errors import InputError
from supfl_core.base.joining import JoinedSignals, durations_of, grid_for, segments_of
from supfl_core.base.notes import Notes, listed
from supfl_core.base.segments import FeatureSpec
from supfl_core.base.signals import Signal, note_gaps, on_segments, signal_of_array
from supfl_core.base.video import FeatureSource, Video

Rates: TypeAlias = dict[int, float]
"""The frame rate of each of a video's arrays, by its number of rows."""


def videos_of(
    features: Mapping[str, Any],
    fps: float | Mapping[str, float],
    segment_frames: int | None,
    stride_frames: int | None,
    notes: Notes,
) -> list[tuple[Video, Rates]]:
    """Videos with no steps or marks yet, from an array each or from named signals."""
    if any(isinstance(values, Mapping) for values in features.values()):
        return _joined(_signals(features, fps), segment_frames, stride_frames, notes)
    if isinstance(fps, Mapping):
        raise InputError(
            "fps names signals, and the videos have none. Give one number, or give each video its "
            'signals by name, as in {"a": {"video": x, "joints": q}}.'
        )
    spec = FeatureSpec.for_frames(fps, segment_frames, stride_frames)
    videos = []
    for key, values in features.items():
        frames = as_features(values, f"The features of video {key!r}")
        videos.append((Video.from_frames(key, frames, spec), {len(frames): spec.fps}))
    _check_sizes({video.features.shape[1]: video.name for video, _ in videos}, "feature size")
    return videos


def _signals(
    features: Mapping[str, Any], fps: float | Mapping[str, float]
) -> dict[str, dict[str, Signal]]:
    names = {name: None for own in features.values() if isinstance(own, Mapping) for name in own}
    if not names or not all(isinstance(name, str) and name for name in names):
        raise InputError(f"Each signal needs a name as text, and these are {list(names)}.")
    rates = fps if isinstance(fps, Mapping) else dict.fromkeys(names, fps)
    if unknown := [name for name in names if name not in rates]:
        raise InputError(f"fps has no rate for the signal {listed(map(repr, unknown))}.")
    signals = {}
    for key, own in features.items():
        if lacking := [name for name in names if not isinstance(own, Mapping) or name not in own]:
            raise InputError(
                f"Video {key!r} lacks the signal {listed(map(repr, lacking))}, which others have."
            )
        signals[key] = {name: signal_of_array(name, own[name], rates[name], key) for name in names}
    for name in names:
        sizes = {len(own[name].channels): key for key, own in signals.items()}
        _check_sizes(sizes, f"the channels of signal {name!r}")
    return signals


def _joined(
    signals: Mapping[str, Mapping[str, Signal]],
    segment_frames: int | None,
    stride_frames: int | None,
    notes: Notes,
) -> list[tuple[Video, Rates]]:
    first = next(iter(signals.values()))
    grid = grid_for([signal.fps for signal in first.values()], segment_frames, stride_frames)
    spec = replace(grid, signals=tuple(first))
    durations = durations_of({key: own.values() for key, own in signals.items()}, notes)
    videos = []
    for key, own in signals.items():
        times = segments_of(durations[key], spec, key)
        for signal in own.values():
            note_gaps(signal, key, notes)
        parts = {name: FeatureSource(on_segments(signal, times)) for name, signal in own.items()}
        rates = {round(signal.duration * signal.fps): signal.fps for signal in own.values()}
        videos.append((Video(key, times, JoinedSignals(parts, own), spec), rates))
    return videos


def _check_sizes(sizes: Mapping[int, str], what: str) -> None:
    if len(sizes) > 1:
        found = ", ".join(f"{size} in {key!r}" for size, key in sizes.items())
        raise InputError(f"The videos differ in {what}: {found}. Rows must be frames.")
