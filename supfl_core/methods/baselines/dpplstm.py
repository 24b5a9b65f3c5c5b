"""`dpplstm` (Zhang, Chao, Sha and Grauman, ECCV 2016): Lᵢⱼ = yᵢ yⱼ φᵢ·φⱼ, from an LSTM."""

from dataclasses import dataclass

import numpy as np
import torch
from pydantic import NonNegativeFloat, NonNegativeInt, PositiveInt
from scipy.special import expit
from torch import Tensor, nn

from supfl_core.base.arrays import Bools, Floats, Ints
from supfl_core.base.video import Video
from supfl_core.dpp.kernel import JITTER
from supfl_core.methods.baselines.dpp import DppMethod
from supfl_core.methods.baselines.networks import (
    NetworkBaseline,
    NetworkSettings,
    balanced_cross_entropy,
)
from supfl_core.scores.picks import runs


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
