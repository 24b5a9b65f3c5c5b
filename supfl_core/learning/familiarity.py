"""Whether a video is anything like those that a model learned from."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from supfl_core.base.arrays import Floats
from supfl_core.learning.scaling import Scaling
from supfl_core.selection import distances
from supfl_core.selection.search import spread

WIDTH = 64
EXAMPLES = 256
SAMPLE = 200  # Segments of a video that are looked at.
MOST_VIDEOS = 32
FARTHER = 1.6  # Than the training videos lie from one another.
LONE_VIDEO = 2.0  # With no other to compare, the limit in units of the video's own radius.
STILLER = 0.2  # Than the stillest training video.


@dataclass(frozen=True, eq=False)
class Familiarity:
    """A sample of the training videos' segments, and how far from them a video may lie.

    Attributes:
        mean: (d,) of each channel.
        scale: (d,) brings each to variance 1. Its signs are random, so that summing the channels
            into `WIDTH` columns keeps distances about the same.
        examples: (m, WIDTH) training segments in those columns.
        limits: The greatest median distance to the nearest example, and the least variation.
    """

    mean: Floats
    scale: Floats
    examples: Floats
    limits: Floats

    @classmethod
    def fit(cls, datasets: Sequence[Floats]) -> "Familiarity":
        """Set the limits by how each training video, (n, d), compares with the others."""
        datasets = [datasets[i] for i in spread(np.arange(len(datasets)), MOST_VIDEOS)]
        scaling = Scaling.fit(datasets)
        scale = scaling.scale * np.random.default_rng(0).choice([-1, 1], len(scaling.scale))
        videos = [_sketch(points, scaling.mean, scale) for points in datasets]
        examples = [spread(points, EXAMPLES // len(videos)) for points in videos]
        variations = [_variation(points) for points in videos]
        farthest = LONE_VIDEO * variations[0]
        if len(videos) > 1:
            apart = [
                _remoteness(points, np.concatenate(examples[:i] + examples[i + 1 :]))
                for i, points in enumerate(videos)
            ]
            farthest = max(FARTHER * np.quantile(apart, 0.9), np.median(variations) / 2)
        limits = np.array([farthest, STILLER * min(variations)])
        return cls(scaling.mean, scale, np.concatenate(examples), limits)

    def accepts(self, features: Floats) -> bool:
        """Whether a video, (n, d), lies near the examples, and is not black or frozen."""
        points = _sketch(features, self.mean, self.scale)
        near = _remoteness(points, self.examples) <= self.limits[0]
        return bool(near and _variation(points) >= self.limits[1])


def _sketch(features: Floats, mean: Floats, scale: Floats) -> Floats:
    points = ((spread(features, SAMPLE) - mean) * scale).clip(-1e3, 1e3)
    padded = np.pad(points, ((0, 0), (0, -points.shape[1] % WIDTH)))
    return np.asarray(padded.reshape(len(points), -1, WIDTH).sum(axis=1), np.float32)


def _remoteness(points: Floats, examples: Floats) -> float:
    return float(np.median(distances(points, to=examples).min(axis=1)))


def _variation(points: Floats) -> float:
    return float(np.quantile(np.linalg.norm(points - np.median(points, axis=0), axis=1), 0.75))
