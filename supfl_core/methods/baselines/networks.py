"""Training and applying a network over a sequence of segments."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import torch
from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt
from torch import Tensor, nn

from supfl_core.base.arrays import Floats
from supfl_core.learning.algorithm import check_finite
from supfl_core.learning.runtime import as_arrays, as_tensor, device, seeded
from supfl_core.methods.baselines.common import (
    BaselineSettings,
    EpochResult,
    TrainingVideo,
    Weights,
    epoch_order,
    near_marks,
)

_BATCH = 4
_LEAST_UPDATES = 6
_LONGEST_CROP = 512


@dataclass(frozen=True)
class NetworkSettings(BaselineSettings):
    """The settings that `fcsn` and `dpplstm` share.

    Attributes:
        epochs: The most passes over the training videos.
        patience: Epochs without a better validation score before training stops; 0 never stops.
        inputs: Features are first narrowed to this many principal axes.
        width: The size of the network's hidden layers.
        learning_rate: AdamW's step size.
        weight_decay: AdamW's decay of the weights.
        noise: Gaussian noise added to the inputs in training, relative to their spread.
        near: Segments within this share of the way from one mark to the next count as important.
    """

    width: PositiveInt = 32
    learning_rate: PositiveFloat = 0.003
    weight_decay: NonNegativeFloat = 0.01
    noise: NonNegativeFloat = 0.3
    near: NonNegativeFloat = 0.15


class Batch(NamedTuple):
    """Crops of one length: `inputs` (b, n, f), and 0 or 1 in `marked` and `important` (b, n)."""

    inputs: Tensor
    marked: Tensor
    important: Tensor


Build: TypeAlias = Callable[[int, Any], nn.Module]  # From the number of inputs and the settings.
Loss: TypeAlias = tuple[Tensor, dict[str, Tensor]]  # What to minimise, and what to report.
Objective: TypeAlias = Callable[[nn.Module, Batch, int], Loss]
"""From a network, a batch and the epoch's number: what to minimise, and the losses to report."""


def fit_network(
    build: Build,
    objective: Objective,
    videos: Sequence[TrainingVideo],
    settings: NetworkSettings,
    rng: np.random.Generator,
) -> Iterator[EpochResult]:
    """AdamW on batches of crops. After the start, all chance comes from `rng`."""
    with seeded(int(rng.integers(2**31))):
        network = build(videos[0].inputs.shape[1], settings).to(device())
    optimizer = torch.optim.AdamW(
        network.parameters(), settings.learning_rate, weight_decay=settings.weight_decay
    )
    for epoch in count():
        reports = []
        for batch in _batches(videos, settings, rng):
            with torch.set_grad_enabled(epoch > 0):
                loss, report = objective(network, batch, epoch)
            if epoch > 0:
                optimizer.zero_grad()
                loss.backward()
                nn.utils.clip_grad_norm_(network.parameters(), 1.0)
                optimizer.step()
            reports.append({name: value.item() for name, value in report.items()})
        weights = as_arrays(network.state_dict())
        check_finite(weights)
        means = {name: float(np.mean([each[name] for each in reports])) for name in reports[0]}
        yield EpochResult(weights, means)


def apply_network(
    build: Build, settings: NetworkSettings, weights: Weights, inputs: Floats
) -> Floats:
    """The network's output for one video, (n, outputs) in float64."""
    with torch.device("meta"):
        network = build(inputs.shape[1], settings)
    network.load_state_dict({name: as_tensor(w) for name, w in weights.items()}, assign=True)
    with torch.no_grad():
        return np.asarray(network(as_tensor(_unit_spread(inputs))[None])[0].cpu().double().numpy())


def balanced_cross_entropy(logits: Tensor, targets: Tensor) -> Tensor:
    """Cross-entropy in which both classes weigh the same, however rare one is."""
    positive = targets.mean().clamp(0.01, 0.99)
    weights = torch.where(targets > 0, 0.5 / positive, 0.5 / (1 - positive))
    return nn.functional.binary_cross_entropy_with_logits(logits, targets, weights)


def _batches(
    videos: Sequence[TrainingVideo], settings: NetworkSettings, rng: np.random.Generator
) -> Iterator[Batch]:
    """Videos of like length, cropped to the shortest. A small task is gone through repeatedly."""
    groups: list[list[TrainingVideo]] = []
    while len(groups) < _LEAST_UPDATES:
        groups += _of_like_length([videos[i] for i in epoch_order(videos, rng)], rng)
    for index in rng.permutation(len(groups)):
        length = min(_LONGEST_CROP, *(len(video.inputs) for video in groups[index]))
        crops = [_crop(video, length, settings, rng) for video in groups[index]]
        yield Batch(*(as_tensor(np.stack(part)) for part in zip(*crops, strict=True)))


def _of_like_length(
    videos: list[TrainingVideo], rng: np.random.Generator
) -> list[list[TrainingVideo]]:
    groups: list[list[TrainingVideo]] = []
    for video in sorted(videos, key=lambda e: len(e.inputs) * rng.uniform(0.9, 1.1)):
        last = groups[-1] if groups else []
        if 0 < len(last) < _BATCH and len(video.inputs) <= 1.5 * len(last[0].inputs):
            last.append(video)
        else:
            groups.append([video])
    return groups


def _crop(
    video: TrainingVideo, length: int, settings: NetworkSettings, rng: np.random.Generator
) -> tuple[Floats, ...]:
    n = len(video.inputs)
    first = rng.integers(n - length + 1)
    window = slice(first, first + length)
    inputs = _unit_spread(video.inputs[window])
    marked = np.isin(np.arange(n), video.marks)
    important = near_marks(video.marks, n, settings.near)
    noisy = inputs + settings.noise * rng.standard_normal(inputs.shape, dtype=np.float32)
    return noisy, marked[window].astype(np.float32), important[window].astype(np.float32)


def _unit_spread(inputs: Floats) -> Floats:
    """Inputs come at unit RMS radius, and PyTorch's initial weights expect unit variance."""
    return np.asarray(inputs * inputs.shape[1] ** 0.5)
