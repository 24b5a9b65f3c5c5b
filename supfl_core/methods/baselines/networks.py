"""`fcsn` and `dpplstm`: the baselines that are a network over the sequence of segments.

`fcsn` (Rochan, Ye and Wang, ECCV 2018) is a 1-D convolutional encoder and decoder. `dpplstm`
(Zhang, Chao, Sha and Grauman, ECCV 2016) has an LSTM give the DPP kernel Lᵢⱼ = yᵢ yⱼ φᵢ·φⱼ.
"""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from typing import Any, ClassVar, TypeVar

import numpy as np
import torch
from pydantic import NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt
from scipy.special import expit
from torch import Tensor, nn

from supfl_core.base.arrays import Bools, Floats, Ints
from supfl_core.base.video import Video
from supfl_core.dpp.kernel import JITTER
from supfl_core.learning.runtime import as_arrays, as_tensor, check_finite, device, seeded
from supfl_core.methods.baselines.common import (
    Baseline,
    BaselineSettings,
    Epochs,
    epoch_order,
    near_marks,
    usual_k,
)
from supfl_core.methods.baselines.dpp import DppMethod
from supfl_core.scores.picks import mean_scores, runs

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


@dataclass(frozen=True)
class ConvolutionalSettings(NetworkSettings):
    """The settings of `fcsn`.

    Attributes:
        epochs: The most passes over the training videos.
        patience: Epochs without a better validation score before training stops; 0 never stops.
        inputs: Features are first narrowed to this many principal axes.
        width: The size of the network's hidden layers.
        learning_rate: AdamW's step size.
        weight_decay: AdamW's decay of the weights.
        noise: Gaussian noise added to the inputs in training, relative to their spread.
        near: Segments within this share of the way from one mark to the next count as important.
        depth: How many times the encoder halves the sequence.
        spacing: Picks keep this far apart, as a share of the video's length over k.
    """

    epochs: NonNegativeInt = 40
    patience: NonNegativeInt = 15
    learning_rate: PositiveFloat = 0.01
    noise: NonNegativeFloat = 0.6
    depth: NonNegativeInt = 3
    spacing: NonNegativeFloat = 0.45


class EncoderDecoder(nn.Module):
    """(b, n, f) to (b, n, 1): the logit of being a key segment. Each scale skips to the decoder."""

    def __init__(self, n_inputs: int, settings: ConvolutionalSettings) -> None:
        super().__init__()
        width, levels = settings.width, range(settings.depth)
        self.first = _convolution(n_inputs, width)
        self.down = nn.ModuleList(
            nn.Sequential(nn.MaxPool1d(2, ceil_mode=True), _convolution(width, width))
            for _ in levels
        )
        self.up = nn.ModuleList(nn.ConvTranspose1d(width, width, 4, 2, padding=1) for _ in levels)
        self.last = nn.Sequential(_convolution(width, width), nn.Conv1d(width, 1, 1))

    def forward(self, inputs: Tensor) -> Tensor:
        scales = [self.first(inputs.mT)]
        for down in self.down:
            scales.append(down(scales[-1]))
        decoded = scales.pop()
        for up, skipped in zip(self.up, reversed(scales), strict=True):
            decoded = skipped + up(decoded)[..., : skipped.shape[-1]].relu()
        logits: Tensor = self.last(decoded).mT
        return logits


def peaks(scores: Floats, k: int, spacing: float) -> Ints:
    """The k best segments that keep `spacing`·n/k apart, or as far as leaves room for all k.

    The k best outright would be neighbours, in two or three steps.
    """
    reach = int(min(spacing * len(scores) / k, (len(scores) / k - 1) / 2))
    open_scores, picks = scores.copy(), []
    for _ in range(k):
        picks.append(best := int(open_scores.argmax()))
        open_scores[max(best - reach, 0) : best + reach + 1] = -np.inf
    return np.sort(picks)


def _convolution(n_inputs: int, n_outputs: int) -> nn.Module:
    return nn.Sequential(nn.Conv1d(n_inputs, n_outputs, 3, padding=1), nn.ReLU())


class Fcsn(NetworkBaseline[ConvolutionalSettings]):
    """Picks the peaks of the key-segment score; with no k, as many as a training video has."""

    name = "fcsn"
    settings_type = ConvolutionalSettings
    network_type = EncoderDecoder
    tuning = ({"near": 0.08}, {"noise": 0.2}, {"depth": 4})

    def _losses(
        self, output: Tensor, marked: Bools, important: Bools, rng: np.random.Generator
    ) -> dict[str, Tensor]:
        return {"cross-entropy": balanced_cross_entropy(output[..., 0], important)}

    def _pick(self, video: Video, k: int | None) -> Ints:
        return peaks(self._output(video)[:, 0], k or usual_k(self, video), self.settings.spacing)


@dataclass(frozen=True)
class LstmSettings(NetworkSettings):
    """The settings of `dpplstm`.

    Attributes:
        epochs: The most passes over the training videos.
        patience: Epochs without a better validation score before training stops; 0 never stops.
        inputs: Features are first narrowed to this many principal axes.
        width: The size of the network's hidden layers.
        learning_rate: AdamW's step size.
        weight_decay: AdamW's decay of the weights.
        noise: Gaussian noise added to the inputs in training, relative to their spread.
        near: Segments within this share of the way from one mark to the next count as important.
        importance_epochs: The first epochs fit the importance alone; the rest fit the likelihood.
        rank: The size of φ, and so the most picks that the kernel can keep apart.
    """

    near: NonNegativeFloat = 0.4
    importance_epochs: NonNegativeInt = 5
    rank: PositiveInt = 64


class LstmNetwork(nn.Module):
    """(b, n, f) to (b, n, 1 + rank): the logit of the importance y, then φ."""

    def __init__(self, n_inputs: int, settings: LstmSettings) -> None:
        super().__init__()
        self.lstm = nn.LSTM(n_inputs, settings.width, batch_first=True, bidirectional=True)
        seen, hidden = n_inputs + 2 * settings.width, 2 * settings.width
        self.importance = nn.Sequential(nn.Linear(seen, hidden), nn.Tanh(), nn.Linear(hidden, 1))
        # This gives φ. Its name is a key in model files.
        self.look = nn.Sequential(
            nn.Linear(seen, hidden), nn.Tanh(), nn.Linear(hidden, settings.rank)
        )

    def forward(self, inputs: Tensor) -> Tensor:
        seen = torch.cat([inputs, self.lstm(inputs)[0]], dim=-1)
        phi = self.look(seen)
        return torch.cat([self.importance(seen), phi / phi.shape[-1] ** 0.5], dim=-1)


def low_rank_surprise(B: Tensor, marked: Tensor) -> Tensor:
    """−Σ log P(y) for the kernels BBᵀ, (b, n, rank), in O(n·rank²): det(BBᵀ + I) = det(BᵀB + I).

    L_y gets a little on its diagonal, since there may be more marks than the rank.
    """
    B = B.double()
    total = _log_determinant(B.mT @ B, 1.0).sum()
    for rows, mask in zip(B, marked, strict=True):
        total = total - _log_determinant(rows[mask] @ rows[mask].T, JITTER**2)
    return total.float()


def _moved(marked: Bools, important: Bools, rng: np.random.Generator) -> Bools:
    """Move each mark to a random segment of the important stretch around it.

    With fixed marks the network learns a few videos by heart, and then picks next to nothing.
    """
    moved = np.zeros_like(marked)
    for row, (marks, near) in enumerate(zip(marked, important, strict=True)):
        for first, last in runs(near):
            count = int(marks[first:last].sum())
            moved[row, first + rng.choice(last - first, count, replace=False)] = True
    return moved


def _log_determinant(gram: Tensor, shift: float) -> Tensor:
    return torch.logdet(gram + shift * torch.eye(gram.shape[-1], device=gram.device))


class DppLstm(NetworkBaseline[LstmSettings], DppMethod[LstmSettings]):
    """Fits each segment's importance first, then the likelihood of the marks."""

    name = "dpplstm"
    settings_type = LstmSettings
    network_type = LstmNetwork
    tuning = ({"learning_rate": 0.01}, {"near": 0.25}, {"noise": 0.6})

    @property
    def _warm_up(self) -> int:
        return self.settings.importance_epochs

    def _losses(
        self, output: Tensor, marked: Bools, important: Bools, rng: np.random.Generator
    ) -> dict[str, Tensor]:
        B = torch.sigmoid(output[..., :1]) * output[..., 1:]
        moved = torch.as_tensor(_moved(marked, important, rng), device=B.device)
        return {
            "importance": balanced_cross_entropy(output[..., 0], important),
            "likelihood": low_rank_surprise(B, moved) / moved.sum().clamp_min(1),
        }

    def _kernel(self, video: Video, kept: Ints) -> Floats:
        output = self._output(video)[kept]
        B = expit(output[:, :1]) * output[:, 1:]
        return np.asarray(B @ B.T)
