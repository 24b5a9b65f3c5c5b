"""Training one network by Adam: the three losses of eq. (6), and a loss for each other head."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, count, islice

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from supfl_core.base.arrays import Floats, Ints
from supfl_core.learning.algorithm import by_condition, check_finite
from supfl_core.learning.losses import sampled_losses
from supfl_core.learning.pointwise import unit_radius
from supfl_core.learning.runtime import as_arrays, as_parameters, as_tensor
from supfl_core.methods.supfl_time.ensemble import CostWeights, Ensemble
from supfl_core.methods.supfl_time.inputs import SignalGroup
from supfl_core.methods.supfl_time.lessons import Course, Lesson, Targets, nearest_marks
from supfl_core.methods.supfl_time.network import Heads, forward, initial_weights, network_inputs
from supfl_core.methods.supfl_time.settings import TimeSettings

BATCH_VIDEOS = 2
MIN_UPDATES, MAX_UPDATES = 7, 40  # In an epoch, however few or many the videos.
MAX_CROP = 800
ANSWER_REACH = 200
SAMPLES = 4
MARGIN = 0.5  # λ/|G| for a step of typical length.
WARP = 0.25
MIX = 0.15
FEATURE_DROPOUT = 0.25
DROPOUT = 0.2
PLACE_DROPOUT = 0.2  # Share of videos that are seen as if they were part of a longer recording.
SIGNAL_DROPOUT = 0.5  # Share that lack one of several signals, so that each is learned.
WEIGHT_DECAY = 0.05


@dataclass(frozen=True, eq=False)
class TrainedNetwork:
    """A network after one epoch. Losses and violated shares are means over its batches."""

    number: int
    weights: Mapping[str, Floats]
    losses: Mapping[str, float]
    violated: Mapping[str, float]


def train_network(
    course: Course,
    answers: Sequence[Lesson],
    view: SignalGroup,
    settings: TimeSettings,
    rng: np.random.Generator,
) -> Iterator[TrainedNetwork]:
    """Yield a new network before any update, and then after each epoch.

    Each batch has whole lessons of the course, and the stretch around one of the `answers`.
    """
    ensemble, n_steps, aligned = course.ensemble, len(course.names), course.lessons
    length, n_features = ensemble.length / ensemble.stride, aligned[0].points.shape[1]

    def inputs_of(lesson: Lesson) -> Floats:
        seen = ensemble.inputs.in_view(lesson.points, view)
        return network_inputs(seen, settings.context, lesson.whole)

    videos = list(map(inputs_of, aligned))
    answered = [
        (inputs_of(each), each.targets(n_steps, length))
        for each in answers
        if each.known is not None and each.known.any()
    ]
    parameters = as_parameters(initial_weights(videos[0].shape[1], n_steps, rng))
    optimizer = torch.optim.AdamW(
        parameters.values(), betas=(0.9, 0.98), weight_decay=WEIGHT_DECAY, fused=True
    )
    ranges = ensemble.inputs.signals or {}
    signals = [ranges[name] for name in view.signals or ranges]
    updates = min(max(-(-len(aligned) // BATCH_VIDEOS), MIN_UPDATES), MAX_UPDATES)
    rates = _learning_rates(settings.learning_rate, updates * settings.epochs)
    order = chain.from_iterable(rng.permutation(len(aligned)) for _ in count())
    targets = [video.targets(n_steps, length) for video in aligned]
    dropout = _Dropout(rng)
    for number in range(settings.epochs + 1):
        records: list[list[float]] = []
        for _ in range(updates if number else 1):
            batch = [(videos[i], targets[i]) for i in islice(order, BATCH_VIDEOS)]
            batch += (
                [_around_an_answer(*answered[rng.integers(len(answered))], rng)] if answered else []
            )
            others = [videos[rng.integers(len(videos))] for _ in batch]
            batch = [
                _augmented(*own, x, n_features, rng) for own, x in zip(batch, others, strict=True)
            ]
            inputs, wanted = zip(*batch, strict=True)
            for each in inputs:
                if rng.random() < PLACE_DROPOUT:
                    each[:, n_features : n_features + 1] = 0
                if len(signals) > 1 and rng.random() < SIGNAL_DROPOUT:
                    each[:, slice(*signals[rng.integers(len(signals))])] = 0
            stacked, lengths = as_tensor(np.concatenate(inputs)), [len(each) for each in inputs]
            heads = forward(parameters, stacked, lengths, settings.context, _take, dropout)
            loss, weight = _heads_loss(heads, wanted), settings.paper_weight
            # Without a weight, eq. (6) is only measured, once in an epoch.
            if weight or not records:
                paper, record = _facility_loss(heads.embedding, wanted[0], length, settings, rng)
                loss = loss + weight * paper if weight else loss
                records.append(record)
            if number:
                optimizer.param_groups[0]["lr"] = next(rates)
                optimizer.zero_grad()
                torch.autograd.backward(loss)
                optimizer.step()
        # Half precision is plenty, and halves the model file.
        weights = {
            name: array.astype(np.float32)
            for name, array in as_arrays({k: v.half() for k, v in parameters.items()}).items()
        }
        check_finite(weights)
        yield TrainedNetwork(number, weights, *by_condition(records))
        if not settings.time_clusters:
            targets = [
                _reclustered(each, ensemble, weights).targets(n_steps, length) for each in aligned
            ]


def _learning_rates(peak: float, total: int) -> Iterator[float]:
    """A short warm-up, a plateau, and a descent to zero that takes the place of early stopping."""
    return (peak * min((update + 1) / 10, 1, 2 * (1 - update / total)) for update in range(total))


def _around_an_answer(
    inputs: Floats, targets: Targets, rng: np.random.Generator
) -> tuple[Floats, Targets]:
    centre = int(rng.choice(np.flatnonzero(targets.weight)))
    index = np.arange(max(centre - ANSWER_REACH, 0), min(centre + ANSWER_REACH, len(inputs)))
    return inputs[index], targets.at(index)


def _augmented(
    inputs: Floats, targets: Targets, other: Floats, n_features: int, rng: np.random.Generator
) -> tuple[Floats, Targets]:
    """A video at an uneven pace, with some of an `other` mixed in and some features missing."""
    n = len(inputs)
    size = max(round(n * rng.lognormal(0, WARP)), 1)
    knots = np.cumsum([0, *rng.lognormal(0, WARP, 8)])
    moments = np.interp((np.arange(size) + 0.5) / size, knots / knots[-1], np.linspace(0, n, 9))
    first = int(rng.integers(max(size - MAX_CROP, 0) + 1))
    index = moments[first : first + MAX_CROP].astype(np.int64).clip(max=n - 1)
    augmented = inputs[index]
    features = augmented[:, :n_features]
    distraction = other[(np.arange(len(index)) + rng.integers(len(other))) % len(other)]
    features += rng.uniform(0, 2 * MIX) * distraction[:, :n_features]
    features *= (rng.random(n_features) >= FEATURE_DROPOUT) / np.float32(1 - FEATURE_DROPOUT)
    return augmented, targets.at(index)


def _facility_loss(
    embedding: Tensor,
    wanted: Targets,
    length: float,
    settings: TimeSettings,
    rng: np.random.Generator,
) -> tuple[Tensor, list[float]]:
    """Eq. (7) per sampled point, on the batch's first video and without its idle time."""
    inside = np.flatnonzero(wanted.owners >= 0)
    if not inside.size:
        return embedding.new_zeros(()), [0.0] * 6
    owners = wanted.owners[inside]
    # A change of pace may have dropped the representative, so the most central survivor stands in.
    ranked = np.lexsort((-wanted.middle[inside], owners))
    assignment = ranked[np.searchsorted(owners[ranked], owners)]
    points = unit_radius(_take(embedding, inside))
    losses, shares = sampled_losses(points, assignment, MARGIN * length, SAMPLES, rng)
    rho = as_tensor([settings.rho_medoid, settings.rho_inter, settings.rho_intra])
    sampled = int(np.bincount(owners).clip(max=SAMPLES + 1).sum())
    return rho @ torch.stack(losses) / sampled, [value.item() for value in (*losses, *shares)]


def _heads_loss(heads: Heads[Tensor], wanted: Sequence[Targets]) -> Tensor:
    middle, boundary, steps, weight, known = (
        as_tensor(np.concatenate([getattr(each, name) for each in wanted]))
        for name in ("middle", "boundary", "steps", "weight", "known")
    )
    confusion = functional.cross_entropy(heads.steps, steps, reduction="none", label_smoothing=0.05)
    return (
        (weight * confusion).mean()
        + 2 * functional.binary_cross_entropy_with_logits(heads.middle, middle, known)
        + 4 * functional.binary_cross_entropy_with_logits(heads.boundary, boundary, known)
    )


def _reclustered(video: Lesson, ensemble: Ensemble, weights: Mapping[str, Floats]) -> Lesson:
    """Algorithm 1's other half: eq. (5) in the current embedding."""
    embedding = (
        replace(ensemble, networks=(weights,) * len(ensemble.inputs.views))
        .predict_coarse(video.points)
        .appearance(CostWeights())
    )
    return replace(video, membership=nearest_marks(embedding, video.middles))


def _take(rows: Tensor, index: Ints) -> Tensor:
    # Unlike rows[index], this sums its gradients in the same order on any number of threads.
    return rows.index_select(0, torch.as_tensor(index, device=rows.device))


class _Dropout:
    """Cuts its masks from one long random strip: drawing each would cost more than the layer."""

    def __init__(self, rng: np.random.Generator) -> None:
        self._rng = rng
        self._strip = as_tensor((rng.random(2**19) >= DROPOUT) / (1 - DROPOUT))

    def __call__(self, values: Tensor) -> Tensor:
        first = int(self._rng.integers(len(self._strip) - values.numel()))
        return values * self._strip[first : first + values.numel()].view(values.shape)
