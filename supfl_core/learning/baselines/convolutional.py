"""FCSN (Rochan, Ye and Wang, ECCV 2018): a 1-D convolutional encoder and decoder over segments."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from torch import Tensor, nn

from supfl_core.base.arrays import Floats, Ints
from supfl_core.learning.baselines.common import Checkpoint, Example, Weights
from supfl_core.learning.baselines.networks import (
    Batch,
    NetworkSettings,
    apply_network,
    balanced_cross_entropy,
    train_network,
)
from supfl_core.learning.settings import check_numbers


@dataclass(frozen=True)
class ConvolutionalSettings(NetworkSettings):
    epochs: int = 40
    patience: int = 15
    learning_rate: float = 0.01
    noise: float = 0.6
    depth: int = 3
    """How many times the encoder halves the sequence."""
    spacing: float = 0.45
    """Picks keep this far apart, as a share of the video's length over k."""

    def __post_init__(self) -> None:
        super().__post_init__()
        check_numbers(self, ("depth",), whole=True)
        check_numbers(self, ("spacing",))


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


def key_logits(weights: Weights, settings: ConvolutionalSettings, inputs: Floats) -> Floats:
    """(n,) above 0 where a segment is classed as a key segment."""
    return apply_network(partial(EncoderDecoder, inputs.shape[1], settings), weights, inputs)[:, 0]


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


def train(
    examples: Sequence[Example], settings: ConvolutionalSettings, rng: np.random.Generator
) -> Iterator[Checkpoint]:
    def objective(network: nn.Module, batch: Batch, _: int) -> tuple[Tensor, dict[str, Tensor]]:
        loss = balanced_cross_entropy(network(batch.inputs)[..., 0], batch.important)
        return loss, {"cross-entropy": loss}

    build = partial(EncoderDecoder, examples[0].inputs.shape[1], settings)
    return train_network(build, objective, examples, settings, rng)


def _convolution(n_inputs: int, n_outputs: int) -> nn.Module:
    return nn.Sequential(nn.Conv1d(n_inputs, n_outputs, 3, padding=1), nn.ReLU())
