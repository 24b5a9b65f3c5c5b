"""What a model learned from, and so which recordings it has seen, can read, and can be trusted on.

A recording that looks different may still be familiar: after a bottle is moved or the light
changes, a model works. It stops working where nothing moves, where the values are far out of their
range, or where a recording both looks different and changes in other ways than the marked ones do.

The limits were set on the train splits of the five-marked benchmark and on `robot-lerobot`.
`benchmarks.familiarity` measures them, and how well models work on either side.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from supfl_core.base.arrays import Floats
from supfl_core.base.content import Content, agreement
from supfl_core.base.errors import InputError, ModelError
from supfl_core.base.segments import FeatureSpec
from supfl_core.base.summary import Summary
from supfl_core.base.video import Video
from supfl_core.learning.pointwise import Scaling, channels
from supfl_core.selection.search import spread
from supfl_core.signals.sources import as_trained

WIDTH = 128
SAMPLE = 200  # Segments of a video that are looked at.
MOST_VIDEOS = 32
STILLER = 0.2  # Than the stillest training video.
# In standard deviations. A spike, or one joint that rests elsewhere today, counts only so much.
CLIP, OUT_OF_RANGE = 5.0, 3.0
# How far a video's mean may lie from the training videos', as a share of the features' own size.
# Those that are more than `APART` from one another each have their own scene, as new ones will.
ONE_SCENE, APART, ANY_SCENE = 0.45, 0.55, 0.95
ALIKE = 0.2  # The correlation from which two patterns of change are the same.
FEWEST_CHANNELS = 16  # Fewer agree or disagree by chance.


@dataclass(frozen=True, eq=False)
class Provenance:
    """The training and validation videos of a model. It is empty before any fit.

    Attributes:
        spec: How their features were made.
        n_features: The size d of those.
        names: What the videos were called.
        contents: What each is known by, whatever it is called.
        familiarity: What they look like, if the method learns from that.
        file: The model file that this was read from, if any.
    """

    spec: FeatureSpec | None = None
    n_features: int | None = None
    names: tuple[str, ...] = ()
    contents: tuple[Content, ...] = ()
    familiarity: "Familiarity | None" = None
    file: Path | None = None

    @classmethod
    def of(cls, videos: Sequence[Video], parts: Sequence[Video], learns: bool) -> "Provenance":
        """Of a model that is given such `parts` of these recordings. Their features must agree."""
        signals = {", ".join(part.spec.signals) or "none": part.name for part in parts}
        sizes = {str(part.features.shape[1]): part.name for part in parts}
        for what, kinds in ("their signals", signals), ("feature size", sizes):
            if len(kinds) > 1:
                found = "; ".join(f"{kind} in {name!r}" for kind, name in kinds.items())
                raise InputError(f"The training videos differ in {what}: {found}.")
        return cls(
            parts[0].spec,
            parts[0].features.shape[1],
            tuple(video.name for video in videos),
            tuple(dict(video.source.content()) for video in videos),
            Familiarity.fit(parts) if learns else None,
        )

    def includes(self, video: Video) -> bool:
        """By the video's content. Its name decides only where there is no content to compare."""
        for name, known in zip(self.names, self.contents, strict=True):
            same = agreement(video.source.content(), known)
            if (any(same) or not same) if name == video.name else (same and all(same)):
                return True
        return False

    def readable(self, video: Video) -> Video:
        """The video with just the signals of training, or a `ModelError` if they do not fit."""
        video = as_trained(video, self.spec)
        if (size := video.features.shape[1]) != self.n_features:
            raise ModelError(
                f"The model was trained on features of size {self.n_features}, but video "
                f"{video.name!r} has features of size {size}. Train a model on these features."
            )
        return video

    def is_familiar(self, video: Video) -> bool:
        """Whether the model can be expected to work on a `readable` video."""
        return self.familiarity is None or self.familiarity.accepts(channels(video))


def as_unfamiliar(summary: Summary) -> Summary:
    """The summary of a video that is unlike all that the model learned from."""
    steps = (
        replace(step, confidence=0.0) if step.confidence and step.source == "model" else step
        for step in summary.steps
    )
    return replace(summary, steps=tuple(steps), familiar=False)


@dataclass(frozen=True, eq=False)
class Familiarity:
    """What the training videos look like, and how they change.

    Attributes:
        mean: (d,) of each channel.
        scale: (d,) brings each to variance 1. Its signs are random, so that summing the channels
            into w columns keeps distances about the same.
        pattern: (w, w) how those columns rise and fall together within a video.
        limits: The greatest offset of a video's mean, and the least variation within it.
    """

    mean: Floats
    scale: Floats
    pattern: Floats
    limits: Floats

    @classmethod
    def fit(cls, training: Sequence[Video]) -> "Familiarity":
        """One video says nothing of how videos differ, so it allows any scene."""
        datasets = [channels(training[i]) for i in spread(np.arange(len(training)), MOST_VIDEOS)]
        scaling, count = Scaling.fit(datasets), len(datasets)
        mean = scaling.mean
        scale = scaling.scale * np.random.default_rng(0).choice([-1, 1], len(mean))
        videos = [_scaled(features, mean, scale) for features in datasets]
        # Each lies farther from the others than from a mean that it is part of.
        apart = max(_offset(points, mean, scale) for points in videos) * count / max(count - 1, 1)
        reach = ONE_SCENE if count > 1 and apart < APART else ANY_SCENE
        pattern = np.mean([_pattern(points, WIDTH) for points in videos], axis=0, dtype=np.float32)
        return cls(
            mean,
            scale,
            np.asarray(pattern),
            np.array([reach, STILLER * min(map(_variation, videos))]),
        )

    def accepts(self, features: Floats) -> bool:
        """Whether a model can be expected to work on a video, (n, d)."""
        (reach, stillest), mean, scale = self.limits, self.mean, self.scale
        points, varying = _scaled(features, mean, scale), np.count_nonzero(scale)
        # By the channels' spread and by their size: in a few takes, a joint may hardly move.
        out_of_range = _typical(points) > OUT_OF_RANGE * np.sqrt(varying)
        out_of_range &= _typical(spread(features, SAMPLE) - mean) > reach * _size(mean, scale)
        if out_of_range or _variation(points) < stillest:
            return False
        if varying < FEWEST_CHANNELS or _offset(points, mean, scale) <= reach:
            return True
        return _correlation(_pattern(points, len(self.pattern)), self.pattern) >= ALIKE


def _scaled(features: Floats, mean: Floats, scale: Floats) -> Floats:
    return np.asarray(((spread(features, SAMPLE) - mean) * scale).clip(-CLIP, CLIP))


def _variation(points: Floats) -> float:
    return float(np.quantile(np.linalg.norm(points - np.median(points, axis=0), axis=1), 0.75))


def _typical(points: Floats) -> float:
    return float(np.median(np.linalg.norm(points, axis=1)))


def _size(mean: Floats, scale: Floats) -> float:
    """The length of a training segment's features, in their own units."""
    return float(np.linalg.norm(np.append(mean, 1 / scale[scale != 0]))) or 1


def _offset(points: Floats, mean: Floats, scale: Floats) -> float:
    varying = scale != 0
    return float(np.linalg.norm(points.mean(axis=0)[varying] / scale[varying])) / _size(mean, scale)


def _pattern(points: Floats, width: int) -> Floats:
    padded = np.pad(points - points.mean(axis=0), ((0, 0), (0, -points.shape[1] % width)))
    columns = padded.reshape(len(points), -1, width).sum(axis=1)
    return np.asarray(columns.T @ columns / len(points))


def _correlation(one: Floats, other: Floats) -> float:
    """Without the diagonals, which are positive in any video."""
    a, b = (pattern[np.triu_indices(len(pattern), 1)] for pattern in (one, other))
    return float(a @ b / (np.linalg.norm(a) * np.linalg.norm(b) or 1))
