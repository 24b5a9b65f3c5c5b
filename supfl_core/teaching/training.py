"""Theorem 1 before and after training: on a video, in the plane, and in 64 dimensions.

The last two are synthetic. They show Algorithm 1 making the three conditions hold, and say nothing
of quality on real video.
"""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from supfl_core.base.arrays import Floats, Ints
from supfl_core.base.errors import InputError
from supfl_core.base.video import Video, as_video
from supfl_core.learning.settings import Settings
from supfl_core.methods.protocol import Method
from supfl_core.selection import distances, select
from supfl_core.task import Task
from supfl_core.theory import CONDITIONS, Conditions, Recovery, check_conditions, check_recovery

_CENTRES = ((-1.0, -0.45), (1.0, -0.45), (0.0, 0.9))
_SIZES = (9, 8, 5)
_PLANE_LAM, _EPOCHS = 3.5, 80

DIMENSIONS, STEPS, DISTRACTIONS = 64, 6, 6
_TRAINING_VIDEOS, _NEW_VIDEOS = 10, 4
_SEPARABLE_LAM = 6.0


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


@dataclass(frozen=True, eq=False)
class PlaneTraining:
    """The course of `train_in_plane`, from epoch 0.

    Attributes:
        points: (n, 2) where the network puts the points, at each epoch.
        conditions: Theorem 1 for those points, at each epoch.
        recovery: ADMM's answer after the last epoch.
    """

    points: tuple[Floats, ...]
    conditions: tuple[Conditions, ...]
    recovery: Recovery


def train_in_plane(losses: Collection[str] = tuple(CONDITIONS)) -> PlaneTraining:
    """Train a small network on three loose clusters, with only the named losses of eq. (6).

    Training ends when their conditions hold, or after 80 epochs.

    Args:
        losses: Any of "medoid", "inter" and "intra". Leaving one out is the paper's ablation
            (Table 3).

    Returns:
        The points and their conditions at each epoch, and whether ADMM recovers them in the end.

    Raises:
        InputError: A loss is unknown.
    """
    from supfl_core.learning.algorithm import algorithm_one

    if unknown := sorted(set(losses) - set(CONDITIONS)):
        raise InputError(f"There is no loss {unknown[0]!r}. Choose from {', '.join(CONDITIONS)}.")
    start = np.repeat(_CENTRES, _SIZES, axis=0)
    start += np.random.default_rng(0).normal(0, 0.36, start.shape)
    stars = np.cumsum([0, *_SIZES[:-1]])
    settings = Settings(
        epochs=_EPOCHS,
        lam=_PLANE_LAM,
        rho_medoid=1.0 * ("medoid" in losses),
        rho_inter=0.3 * ("inter" in losses),
        rho_intra=0.3 * ("intra" in losses),
        learning_rate=0.004,
        hidden=128,
        # Nothing but the chosen losses may move the points.
        samples=0,
        weight_decay=0,
        normalize=False,
    )
    points, conditions = [], []
    for state in algorithm_one([start], [stars], settings, network=True):
        points.append(state.transformation(start))
        conditions.append(check_conditions(distances(points[-1]), stars, _PLANE_LAM))
        if all(getattr(conditions[-1], name) for name in losses):
            break
    recovery = check_recovery(distances(points[-1]), stars, _PLANE_LAM)
    return PlaneTraining(tuple(points), tuple(conditions), recovery)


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
    task = Task.from_arrays(
        features, labels, fps=1, segment_frames=1, stride_frames=1, name="separable"
    )
    return replace(task, credit="Synthetic, and made so that a linear map helps.")


def train_separable() -> tuple[SeparableResult, ...]:
    """Train SupFL(L) on ten videos of `separable_task`, and check them and four new ones."""
    from supfl_core.learning.algorithm import algorithm_one
    from supfl_core.learning.pointwise import unit_radius

    videos = separable_task().videos
    training = videos[:_TRAINING_VIDEOS]
    settings = Settings(
        epochs=80, lam=_SEPARABLE_LAM, learning_rate=0.006, samples=0, batch_videos=2
    )
    *_, last = algorithm_one(
        [video.features for video in training],
        [video.representatives for video in training],
        settings,
    )
    outcomes = []
    for video in videos:
        marks, embedding = video.representatives, last.transformation(video.features)
        before, after = (
            check_recovery(distances(points), marks, _SEPARABLE_LAM).recovered
            for points in (unit_radius(video.features), embedding)
        )
        check = check_embedding(video, embedding, marks, _SEPARABLE_LAM)
        outcomes.append(SeparableResult(check, embedding, video in training, before, after))
    return tuple(outcomes)


def _step(look: Floats, rng: np.random.Generator) -> Floats:
    """9 to 13 segments around `look`, mirrored about the middle one, which so is their medoid."""
    wobble = rng.normal(size=(rng.integers(4, 7), STEPS))
    # Within the span of the steps' differences, so that no map can shrink one and keep the other.
    wobble -= wobble.mean(axis=1, keepdims=True)
    wobble *= 0.22 / np.linalg.norm(wobble, axis=1, keepdims=True)
    return np.asarray(look + np.vstack([wobble, np.zeros(STEPS), -wobble[::-1]]))
