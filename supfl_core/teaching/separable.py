"""A synthetic task in 64 dimensions, on which training makes all three conditions hold.

It shows the mechanism at work, and is no evidence of quality on real video.
"""

from dataclasses import dataclass

import numpy as np

from supfl_core.base.arrays import Floats
from supfl_core.base.task import Task
from supfl_core.learning.settings import Settings
from supfl_core.selection import distances
from supfl_core.teaching.video_check import VideoCheck, check_embedding
from supfl_core.theory import check_recovery

DIMENSIONS, STEPS, DISTRACTIONS = 64, 6, 6
_TRAINING_VIDEOS, _NEW_VIDEOS = 10, 4
_LAM = 6.0


@dataclass(frozen=True, eq=False)
class SeparableResult:
    """One video of `separable_task` after training.

    Attributes:
        check: Theorem 1 in its raw features and in the embedding.
        embedding: (n, e) its segments after the learned map.
        trained_on: Whether it was one of the training videos.
        recovered_before: Whether ADMM recovers its true representatives from the raw features.
        recovered_after: Whether it does from the embedding.
    """

    check: VideoCheck
    embedding: Floats
    trained_on: bool
    recovered_before: bool
    recovered_after: bool


def separable_task(seed: int = 1) -> Task:
    """Videos whose steps differ in 6 directions, drowned by louder noise in 6 others.

    A random rotation mixes both into every feature, and a linear map can undo it.

    Args:
        seed: The same seed gives the same task.

    Returns:
        14 videos of six steps, with 64 features and a segment per second.
    """
    rng = np.random.default_rng(seed)
    rotation = np.linalg.qr(rng.normal(size=(DIMENSIONS, DIMENSIONS)))[0]
    features, labels = {}, {}
    for number in range(1, _TRAINING_VIDEOS + _NEW_VIDEOS + 1):
        steps = [_step(look, rng) for look in np.eye(STEPS)]
        signal = np.concatenate(steps)
        frames = rng.normal(0, 0.003, (len(signal), DIMENSIONS))
        frames[:, :STEPS] += signal
        frames[:, -DISTRACTIONS:] = rng.normal(0, 0.55, (len(signal), DISTRACTIONS))
        name = f"video {number}"
        features[name] = frames @ rotation
        labels[name] = [f"step {i}" for i, step in enumerate(steps, 1) for _ in step]
    return Task.from_arrays(
        features, labels, fps=1, segment_frames=1, stride_frames=1, name="separable"
    )


def train_separable() -> tuple[SeparableResult, ...]:
    """Train SupFL(L) on ten videos of `separable_task`, and check them and four new ones."""
    from supfl_core.learning.algorithm import algorithm_one
    from supfl_core.learning.pointwise import unit_radius

    videos = separable_task().videos
    training = videos[:_TRAINING_VIDEOS]
    settings = Settings(epochs=80, lam=_LAM, learning_rate=0.006, samples=0, batch_videos=2)
    *_, last = algorithm_one(
        [video.features for video in training],
        [video.representatives for video in training],
        settings,
    )
    outcomes = []
    for video in videos:
        marks, embedding = video.representatives, last.transformation(video.features)
        before, after = (
            check_recovery(distances(points), marks, _LAM).recovered
            for points in (unit_radius(video.features), embedding)
        )
        check = check_embedding(video, embedding, marks, _LAM)
        outcomes.append(SeparableResult(check, embedding, video in training, before, after))
    return tuple(outcomes)


def _step(look: Floats, rng: np.random.Generator) -> Floats:
    """9 to 13 segments around `look`, mirrored about the middle one, which so is their medoid."""
    wobble = rng.normal(size=(rng.integers(4, 7), STEPS))
    # Within the span of the steps' differences, so that no map can shrink one and keep the other.
    wobble -= wobble.mean(axis=1, keepdims=True)
    wobble *= 0.22 / np.linalg.norm(wobble, axis=1, keepdims=True)
    return np.asarray(look + np.vstack([wobble, np.zeros(STEPS), -wobble[::-1]]))
