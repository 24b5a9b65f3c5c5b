"""Putting channels of any unit on one scale, so that no spike and no loud channel takes over."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from supfl_core.base.arrays import Floats
from supfl_core.base.video import Video

_MAX_ROWS = 20_000
_LASTING = 7  # Segments. A value that holds for less than half of these is a spike.
_HEADROOM = 0.5  # Of the range of lasting values, on each side.


def channels(video: Video) -> Floats:
    """(n, d) the video's signals side by side, in their own units and by name."""
    signals = video.signals
    return np.hstack([signals[name] for name in sorted(signals)]) if signals else video.features


@dataclass(frozen=True, eq=False)
class Scaling:
    """Clips each channel to `low` and `high`, and brings it to mean 0 and variance 1. All are (d,).

    A channel that never changes has a `scale` of 0.
    """

    low: Floats
    high: Floats
    mean: Floats
    scale: Floats

    @classmethod
    def fit(cls, datasets: Sequence[Floats]) -> "Scaling":
        """Take the range from a running median, which no single frame can move."""
        lasting = [_running_median(points) for points in datasets]
        low = np.min([points.min(axis=0) for points in lasting], axis=0).astype(float)
        high = np.max([points.max(axis=0) for points in lasting], axis=0).astype(float)
        every = -(-sum(map(len, datasets)) // _MAX_ROWS)
        rows = np.concatenate([points[::every] for points in datasets], dtype=float)
        # Brief pulses, as of a switch, are no spikes if they are common.
        common = np.quantile(rows, [0.02, 0.98], axis=0, method="nearest")
        if len(rows) >= 500:
            low, high = np.minimum(low, common[0]), np.maximum(high, common[1])
        low, high = low - _HEADROOM * (high - low), high + _HEADROOM * (high - low)
        rows = rows.clip(low, high)
        spread = rows.std(axis=0)
        varies = spread > 1e-6 * np.abs(rows).max(axis=0)
        return cls(low, high, rows.mean(axis=0), varies / np.where(varies, spread, 1))

    def __call__(self, points: Floats) -> Floats:
        scaled = np.empty(points.shape, np.float32)
        for first in range(0, len(points), 4096):  # Double precision, on a little at a time.
            rows = slice(first, first + 4096)
            scaled[rows] = (points[rows].clip(self.low, self.high) - self.mean) * self.scale
        return scaled


def _running_median(points: Floats) -> Floats:
    if len(points) < 2 * _LASTING:
        return points
    windows = np.lib.stride_tricks.sliding_window_view(points, _LASTING, axis=0)
    return np.asarray(np.sort(windows[:: max(2, len(points) // 2000)])[..., _LASTING // 2])
