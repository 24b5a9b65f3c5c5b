"""Theorem 1 on a video, in its raw features and in a learned embedding."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from supfl_core.base.arrays import Floats, Ints
from supfl_core.base.video import Video, as_video
from supfl_core.methods.protocol import Method
from supfl_core.selection import distances, select
from supfl_core.theory import Conditions, check_conditions


@dataclass(frozen=True, eq=False)
class VideoCheck:
    """The conditions on raw features, and in the learned embedding if there is one.

    Attributes:
        video: The video that was checked.
        raw: The conditions on its features. Beside an embedding they are scaled to its spread, so
            that one λ means the same in both.
        learned: The conditions in the embedding. None if the method leaves the features unchanged.
    """

    video: Video
    raw: Conditions
    learned: Conditions | None

    @property
    def conditions(self) -> Conditions:
        """Those of the space in which the method selects."""
        return self.learned or self.raw


def check_video(method: Method[Any], video: Video, lam: float | None = None) -> VideoCheck:
    """Check Theorem 1 for the video's true representatives, or the method's picks if it has none.

    Args:
        method: A fitted method, which gives the embedding.
        video: The video to check.
        lam: The price of a pick. By default the λ that the method was trained with, or else the one
            that gives as many representatives.

    Returns:
        The conditions before and after the embedding.

    Raises:
        ModelError: The method is untrained, or was made for other features.
        InputError: `lam` is no finite number from 0 up.
    """
    video = as_video(video)
    picks = video.representatives if video.annotated else method.summarize(video).representatives
    embedding = method.embed(video)
    lam = getattr(method, "training_lam", None) if lam is None else lam
    if lam is None:
        lam = select(distances(embedding), k=len(picks), solver="greedy").lam
    return check_embedding(video, embedding, picks, lam)


def check_embedding(video: Video, embedding: Floats, picks: Ints, lam: float) -> VideoCheck:
    """Check an (n, e) embedding of the video beside its raw features."""
    conditions = check_conditions(distances(embedding), picks, lam)
    if np.array_equal(embedding, video.features):
        return VideoCheck(video, conditions, None)
    scale = (_spread(embedding) or 1.0) / (_spread(video.features) or 1.0)
    raw = check_conditions(distances(video.features * scale), picks, lam)
    return VideoCheck(video, raw, conditions)


def _spread(points: Floats) -> float:
    return float(np.sqrt(points.var(axis=0, dtype=np.float64).sum()))
