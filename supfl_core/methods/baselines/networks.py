"""The baselines that are a network over the sequence of segments: training and applying it."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from typing import Any, ClassVar, TypeVar

import numpy as np
import torch
from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt
from torch import Tensor, nn

from supfl_core.base.arrays import Bools, Floats
from supfl_core.base.video import Video
from supfl_core.learning.algorithm import check_finite
from supfl_core.learning.runtime import as_arrays, as_tensor, device, seeded
from supfl_core.methods.baselines.common import (
    Baseline,
    BaselineSettings,
    Epochs,
    epoch_order,
    near_marks,
)
from supfl_core.scores.picks import mean_scores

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


SettingsT = TypeVar("SettingsT", bound=NetworkSettings)


class NetworkBaseline(Baseline[SettingsT]):
    """Trains a `network_type`, built from the number of inputs and the settings, by AdamW."""

    network_type: ClassVar[type[nn.Module]]

    @abstractmethod
    def _losses(
        self, output: Tensor, marked: Bools, important: Bools, rng: np.random.Generator
    ) -> dict[str, Tensor]:
        """Of a batch of crops, whose masks are (b, n). The first is minimised during the warm-up,
        and the last after it.
        """

    def _train(self, videos: list[Video], rng: np.random.Generator) -> Epochs:
        settings, examples = self.settings, [self._example(video) for video in videos]
        with seeded(int(rng.integers(2**31))):
            network = self.network_type(examples[0][0].shape[1], settings).to(device())
        optimizer = torch.optim.AdamW(
            network.parameters(), settings.learning_rate, weight_decay=settings.weight_decay
        )
        for epoch in count():
            reports = []
            for inputs, marked, important in _batches(examples, settings.noise, rng):
                with torch.set_grad_enabled(epoch > 0):
                    losses = self._losses(network(as_tensor(inputs)), marked, important, rng)
                if epoch > 0:
                    optimizer.zero_grad()
                    torch.autograd.backward([*losses.values()][0 if epoch <= self._warm_up else -1])
                    nn.utils.clip_grad_norm_(network.parameters(), 1.0)
                    optimizer.step()
                reports.append({name: value.item() for name, value in losses.items()})
            check_finite(weights := as_arrays(network.state_dict()))
            yield weights, mean_scores(reports)

    def _inputs(self, video: Video) -> Floats:
        # They come at unit RMS radius, and PyTorch's initial weights expect unit variance.
        inputs = super()._inputs(video)
        return np.asarray(inputs * inputs.shape[1] ** 0.5)

    def _example(self, video: Video) -> tuple[Floats, Bools, Bools]:
        n, marks = video.n_segments, video.representatives
        marked = np.isin(np.arange(n), marks)
        return self._inputs(video), marked, near_marks(marks, n, self.settings.near)

    def _output(self, video: Video) -> Floats:
        """The network's output for one video, (n, outputs) in float64."""
        inputs = as_tensor(self._inputs(video))
        with torch.device("meta"):
            network = self.network_type(inputs.shape[1], self.settings)
        weights = {name: as_tensor(array) for name, array in self.weights.items()}
        network.load_state_dict(weights, assign=True)
        with torch.no_grad():
            return np.asarray(network(inputs[None])[0].cpu().double().numpy())


def balanced_cross_entropy(logits: Tensor, wanted: Bools) -> Tensor:
    """Cross-entropy in which both classes weigh the same, however rare one is."""
    targets = as_tensor(wanted)
    positive = targets.mean().clamp(0.01, 0.99)
    weights = torch.where(targets > 0, 0.5 / positive, 0.5 / (1 - positive))
    return nn.functional.binary_cross_entropy_with_logits(logits, targets, weights)


def _batches(
    examples: list[tuple[Floats, Bools, Bools]], noise: float, rng: np.random.Generator
) -> Iterator[list[Any]]:
    """Videos of like length, cropped to the shortest. A small task is gone through repeatedly."""
    sizes, groups = [len(inputs) for inputs, _, _ in examples], list[list[int]]()
    while len(groups) < _LEAST_UPDATES:
        group: list[int] = []
        for i in sorted(epoch_order(examples, rng), key=lambda i: sizes[i] * rng.uniform(0.9, 1.1)):
            if not (0 < len(group) < _BATCH and sizes[i] <= 1.5 * sizes[group[0]]):
                groups.append(group := [])
            group.append(i)
    for group in (groups[index] for index in rng.permutation(len(groups))):
        length, crops = min(_LONGEST_CROP, *(sizes[i] for i in group)), []
        for i in group:
            first = rng.integers(sizes[i] - length + 1)
            inputs, *masks = (part[first : first + length] for part in examples[i])
            crops.append((inputs + noise * rng.standard_normal(inputs.shape, np.float32), *masks))
        yield [np.stack(part) for part in zip(*crops, strict=True)]
