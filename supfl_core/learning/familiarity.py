"""Whether a video is anything like those that a model learned from."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from supfl_core.base.arrays import Floats
from supfl_core.base.video import Video
from supfl_core.learning.scaling import Scaling, channels
from supfl_core.selection.search import spread

WIDTH = 64
SAMPLE = 200  # Segments of a video that are looked at.
MOST_VIDEOS = 32
SHRINKAGE = 0.05
FARTHER = 1.5  # Than the training videos lie from one another. With few of them, more is allowed.
SENSORS = 1.5  # Times as far again. One joint of a few may rest elsewhere on another day.
STILLER = 0.2  # Than the stillest training video.


@dataclass(frozen=True, eq=False)
class Familiarity:
    """A Gaussian fitted to the training videos' segments, and how far from it a video may lie.

    Attributes:
        mean: (d,) of each channel.
        scale: (d,) brings each to variance 1. Its signs are random, so that summing the channels
            into `WIDTH` columns keeps distances about the same.
        whitening: (WIDTH, WIDTH) turns lengths in those columns into Mahalanobis distances.
        limits: The greatest median of that distance, and the least variation within a video.
    """

    mean: Floats
    scale: Floats
    whitening: Floats
    limits: Floats

    @classmethod
    def fit(cls, training: Sequence[Video]) -> "Familiarity":
        """Set the limits by how each training video compares with the others.

        One video says nothing of how videos differ, so it sets no limit on the distance.
        """
        datasets = [channels(training[i]) for i in spread(np.arange(len(training)), MOST_VIDEOS)]
        scaling = Scaling.fit(datasets)
        scale = scaling.scale * np.random.default_rng(0).choice([-1, 1], len(scaling.scale))
        videos = [_sketch(x.clip(scaling.low, scaling.high), scaling.mean, scale) for x in datasets]
        farthest = np.inf
        if len(videos) > 1:
            apart = []
            for i, points in enumerate(videos):
                others = np.concatenate(videos[:i] + videos[i + 1 :])
                apart.append(_remoteness(points - others.mean(axis=0), _whitening(others)))
            farthest = (FARTHER + 4 / len(videos) ** 2) * np.quantile(apart, 0.9)
        if training[0].signals and len(scale) <= WIDTH:
            farthest *= SENSORS
        limits = np.array([farthest, STILLER * min(map(_variation, videos))])
        return cls(scaling.mean, scale, _whitening(np.concatenate(videos)), limits)

    def accepts(self, features: Floats) -> bool:
        """Whether a video, (n, d), lies near the training videos, and is not black or frozen."""
        points = _sketch(features, self.mean, self.scale)
        near = _remoteness(points, self.whitening) <= self.limits[0]
        return bool(near and _variation(points) >= self.limits[1])


def _sketch(features: Floats, mean: Floats, scale: Floats) -> Floats:
    points = (spread(features, SAMPLE) - mean) * scale
    padded = np.pad(points, ((0, 0), (0, -points.shape[1] % WIDTH)))
    return np.asarray(padded.reshape(len(points), -1, WIDTH).sum(axis=1))


def _whitening(points: Floats) -> Floats:
    covariance = np.cov(points.T, bias=True)
    ridge = SHRINKAGE * np.trace(covariance) / WIDTH + 1e-6
    return np.linalg.inv(np.linalg.cholesky(covariance + ridge * np.eye(WIDTH))).T


def _remoteness(points: Floats, whitening: Floats) -> float:
    return float(np.median(np.linalg.norm(points @ whitening, axis=1)))


def _variation(points: Floats) -> float:
    return float(np.quantile(np.linalg.norm(points - np.median(points, axis=0), axis=1), 0.75))
