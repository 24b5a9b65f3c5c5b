"""`fcsn` (Rochan, Ye and Wang, ECCV 2018): a 1-D convolutional encoder and decoder."""

from dataclasses import dataclass

import numpy as np
from pydantic import NonNegativeFloat, NonNegativeInt, PositiveFloat
from torch import Tensor, nn

from supfl_core.base.arrays import Bools, Floats, Ints
from supfl_core.base.video import Video
from supfl_core.methods.baselines.common import usual_k
from supfl_core.methods.baselines.networks import (
    NetworkBaseline,
    NetworkSettings,
    balanced_cross_entropy,
)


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
