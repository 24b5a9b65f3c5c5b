"""From a video's signals, in any units, to the few dimensions that the networks read."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from supfl_core.base.arrays import Floats, Ints
from supfl_core.base.video import Video
from supfl_core.learning.pointwise import Projection, Scaling, channels

SIGNAL_SIZE = 64
LEAST_WEIGHT = 0.1  # A channel's use may lie in what no step's mean shows.
TELLING_VELOCITY = 0.3  # The relevance from which a channel's rate of change is a channel too.


class SignalGroup(NamedTuple):
    """Signals that one network reads together, and its share of the vote. None stands for all."""

    signals: Sequence[str] | None = None
    share: float = 1.0


@dataclass(frozen=True, eq=False)
class Inputs:
    """Scales the channels, and narrows each signal to its own principal axes.

    Attributes:
        projection: The map from scaled channels to inputs.
        scaling: Brings the channels to one scale.
        signals: The range of inputs that each signal gives, if there are several.
        moving: The channels whose rate of change is read as well, as a joint's speed is.
        unrest: The sensors whose mean absolute change within each segment is read as well.
        views: A backbone's features get networks of their own, apart from motion and sensors. A
            network that has both learns the marked recordings' looks by heart, and little else.
    """

    projection: Projection
    scaling: Scaling
    signals: Mapping[str, tuple[int, int]]
    moving: Sequence[int]
    unrest: Sequence[str]
    views: Sequence[SignalGroup]

    @classmethod
    def fit(cls, videos: Sequence[Video], steps: Sequence[Ints] | None = None) -> "Inputs":
        """Given each segment's rough step, or -1, a channel counts by how well it tells them.

        Signals count equally, however many channels they have, unless one tells less than half as
        much as the best.
        """
        unrest = sorted(videos[0].source.unrest())
        raw = [_channels(video, unrest) for video in videos]
        scaling = Scaling.fit(raw)
        scaled = [scaling(points) for points in raw]
        signals = videos[0].signals or {"": videos[0].features}
        widths = {name: rows.shape[1] for name, rows in sorted(signals.items())}
        sizes = list(widths.values())
        signal_of = np.repeat(np.arange(len(sizes)), sizes)
        # Wide signals are a network's features, whose single channels mean little.
        narrow = np.flatnonzero(np.repeat(sizes, sizes) <= SIGNAL_SIZE)
        restless = np.isin(np.array(list(widths))[signal_of], unrest)
        signal_of = np.append(signal_of, signal_of[restless])

        moving = np.zeros(0, int)
        relevance: Floats = np.ones(len(signal_of))
        if steps is not None:
            speeds = [_velocity(points[:, narrow]) for points in scaled]
            moving = narrow[_relevance(speeds, steps) > TELLING_VELOCITY]
            scaled = [_with_velocity(points, moving) for points in scaled]
            relevance = _relevance(scaled, steps)
            signal_of = np.append(signal_of, signal_of[moving])
        spread = np.sqrt(np.mean([np.square(points).mean(axis=0) for points in scaled], axis=0))
        weights = (relevance + LEAST_WEIGHT) / spread.clip(min=1e-3)

        columns = [np.flatnonzero(signal_of == i) for i in range(len(sizes))]
        worth = np.array([np.quantile(relevance[own], 0.75) for own in columns]) + 0.01
        gains = (2 * worth / worth.max()).clip(max=1) ** 2
        blocks = []
        for own, gain in zip(columns, gains / np.linalg.norm(gains), strict=True):
            axes = Projection.fit([x[:, own] * weights[own] for x in scaled], SIGNAL_SIZE).basis
            axes = axes if axes.ndim else axes * np.eye(len(own))
            blocks.append(np.zeros((len(weights), axes.shape[1]), np.float32))
            blocks[-1][own] = gain * weights[own, None] * axes
        ends = np.cumsum([0, *(block.shape[1] for block in blocks)]).tolist()
        ranges = {name: (ends[i], ends[i + 1]) for i, name in enumerate(widths)}
        projection = Projection(np.zeros(len(weights), np.float32), np.hstack(blocks))
        views = [SignalGroup()]
        if 0 < (wide := np.array(sizes) > SIGNAL_SIZE).sum() < len(sizes):
            shares = np.array([gains[~wide].max(), gains[wide].max()])
            names = np.array(list(widths))[~wide].tolist(), np.array(list(widths))[wide].tolist()
            views = list(map(SignalGroup, names, (shares / shares.sum()).tolist()))
        several = ranges if len(ranges) > 1 else {}
        return cls(projection, scaling, several, moving.tolist(), unrest, views)

    def __call__(self, video: Video) -> Floats:
        """(n, inputs) at an RMS radius of about 1."""
        scaled = self.scaling(_channels(video, self.unrest))
        return self.projection(_with_velocity(scaled, self.moving))

    def only(self, points: Floats, signals: Iterable[str] | None) -> Floats:
        """What `__call__` gave, with all other signals silent. None stands for all."""
        if signals is None:
            return points
        seen = np.zeros_like(points)
        for columns in (slice(*self.signals[name]) for name in signals):
            seen[:, columns] = points[:, columns]
        return seen


def _channels(video: Video, sensors: Sequence[str]) -> Floats:
    """The root keeps a burst of movement from drowning the rest."""
    unrest = video.source.unrest() if sensors else {}
    return np.hstack([channels(video), *(np.sqrt(unrest[name]) for name in sensors)])


def _velocity(points: Floats) -> Floats:
    padded = np.pad(points, ((2, 2), (0, 0)), mode="edge")
    return np.asarray(padded[4:] + 2 * padded[3:-1] - 2 * padded[1:-3] - padded[:-4]) / 8


def _with_velocity(points: Floats, moving: Sequence[int] | Ints) -> Floats:
    return np.hstack([points, _velocity(points[:, moving])]) if len(moving) else points


def _relevance(scaled: Sequence[Floats], steps: Sequence[Ints]) -> Floats:
    """(d,) each channel's correlation with the means that its steps have in the other videos."""
    identity = np.eye(max(int(own.max()) for own in steps) + 2, dtype=np.float32)
    centred = [points - points.mean(axis=0) for points in scaled]
    sums = np.array([identity[own].T @ x for x, own in zip(centred, steps, strict=True)])
    counts = np.array([identity[own].sum(axis=0) for own in steps])[..., None]
    agreement, predicted, actual = np.zeros((3, scaled[0].shape[1]))
    for points, own_sums, own_counts in zip(centred, sums, counts, strict=True):
        own = len(scaled) > 1  # A lone video can only be held against itself.
        means = (sums.sum(axis=0) - own * own_sums) / (counts.sum(axis=0) - own * own_counts + 1)
        agreement += (means * own_sums).sum(axis=0)
        predicted += (means**2 * own_counts).sum(axis=0)
        actual += np.square(points).sum(axis=0)
    return np.asarray((agreement / (np.sqrt(predicted * actual) + 1e-9)).clip(min=0))
