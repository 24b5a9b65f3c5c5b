"""`ms-tcn`: MS-TCN++ (Li, Abu Farha, Liu, Cheng and Gall, TPAMI 2020), trained on every label.

One stage predicts each segment's step from the features, and three more refine the prediction of
the stage before. All are stacks of dilated convolutions. The sizes are the published ones.
"""

from dataclasses import dataclass

import numpy as np
import torch
from pydantic import NonNegativeFloat, NonNegativeInt, PositiveFloat
from torch import Tensor, nn

from supfl_core.base.arrays import Ints
from supfl_core.base.progress import Epoch, OnEpoch
from supfl_core.base.summary import FoundStep, Summary
from supfl_core.base.video import Video
from supfl_core.learning.pointwise import Scaling, channels
from supfl_core.learning.runtime import as_arrays, as_tensor, check_finite, device, seeded
from supfl_core.learning.settings import check_settings
from supfl_core.methods.baselines.common import true_labels
from supfl_core.methods.decoding import LAM, Evidence, Habits, Label
from supfl_core.methods.model_file import State, prefixed, under
from supfl_core.methods.step_method import StepMethod
from supfl_core.scores.picks import runs

WIDTH = 64
PREDICTION_LAYERS, REFINEMENT_LAYERS, REFINEMENTS = 11, 10, 3
TRUNCATION = 4.0  # A larger jump in log-chance is a true boundary, and costs no more.


@dataclass(frozen=True)
class TcnSettings:
    """The settings of `ms-tcn`. The defaults are the published ones.

    Attributes:
        epochs: The passes over the training videos, a video to an update. The last one is kept.
        learning_rate: Adam's step size.
        smoothing: The weight of the loss on changes from one segment to the next.
        refit: Whether it learns from the validation videos too. It has no choice to make on them.
    """

    epochs: NonNegativeInt = 100
    learning_rate: PositiveFloat = 5e-4
    smoothing: NonNegativeFloat = 0.15
    refit: bool = True

    def __post_init__(self) -> None:
        check_settings(self)


class Layer(nn.Module):
    """A residual layer with one dilated convolution, or two side by side: the paper's dual one."""

    def __init__(self, *dilations: int) -> None:
        super().__init__()
        self.dilated = nn.ModuleList(
            nn.Conv1d(WIDTH, WIDTH, 3, padding=dilation, dilation=dilation)
            for dilation in dilations
        )
        self.mix = nn.Conv1d(len(dilations) * WIDTH, WIDTH, 1)

    def forward(self, hidden: Tensor) -> Tensor:
        change = self.mix(torch.cat([each(hidden) for each in self.dilated], dim=1).relu())
        if not self.training:
            return torch.add(hidden, change)
        # Dropout of a half. On a CPU, `nn.Dropout` takes half as long as the convolutions do.
        return torch.addcmul(hidden, change, torch.rand_like(change).round_(), value=2)


class MultiStage(nn.Module):
    """(n, d) features to (stages, classes, n) log-chances."""

    def __init__(self, n_features: int, n_classes: int) -> None:
        super().__init__()

        def stage(n_inputs: int, layers: list[Layer]) -> nn.Module:
            first, last = nn.Conv1d(n_inputs, WIDTH, 1), nn.Conv1d(WIDTH, n_classes, 1)
            return nn.Sequential(first, *layers, last, nn.LogSoftmax(dim=1))

        top = PREDICTION_LAYERS - 1
        self.prediction = stage(n_features, [Layer(2**i, 2 ** (top - i)) for i in range(top + 1)])
        self.refinements = nn.ModuleList(
            stage(n_classes, [Layer(2**i) for i in range(REFINEMENT_LAYERS)])
            for _ in range(REFINEMENTS)
        )

    def forward(self, features: Tensor) -> Tensor:
        outputs = [self.prediction(features.T[None])]
        for refinement in self.refinements:
            outputs.append(refinement(outputs[-1].exp()))
        return torch.cat(outputs)


def stage_losses(log_chances: Tensor, labels: Tensor) -> tuple[Tensor, Tensor]:
    """Cross-entropy, and the truncated squared change of the log-chances, summed over the stages.

    A change moves only the later of its two segments, as the paper has it.
    """
    stages, classes, n = log_chances.shape
    wrong = nn.functional.nll_loss(log_chances, labels.expand(stages, n), reduction="sum")
    changes = (log_chances[..., 1:] - log_chances[..., :-1].detach()).square()
    return wrong / n, changes.clamp(max=TRUNCATION**2).sum() / (n * classes)


class MsTcn(StepMethod[TcnSettings]):
    """Gives each segment its likeliest step. Given k, λ or marks, its chances go to the decoder."""

    name = "ms-tcn"
    settings_type = TcnSettings
    _scaling: Scaling
    _network: MultiStage
    _length: float

    def _evidence(self, video: Video) -> Evidence:
        """The last stage's chances. A boundary is as likely as they differ across it."""
        with torch.no_grad():
            log_chances = self._network.eval()(as_tensor(self._scaling(channels(video))))
        chances = np.ascontiguousarray(log_chances[-1].exp().T.cpu().numpy())
        boundary = np.abs(np.diff(chances, axis=0, prepend=chances[:1])).sum(axis=1) / 2
        opening = np.zeros(len(chances))
        return Evidence(self._length, chances, opening, chances, boundary, not video.many_runs)

    def state(self) -> State:
        steps = super().state()
        arrays = prefixed("network", as_arrays(self._network.state_dict()))
        arrays |= prefixed("scaling", vars(self._scaling))
        return State(arrays | dict(steps.arrays), {"length": self._length, **steps.values})

    def restore(self, state: State) -> None:
        super().restore(state)
        self._length, self._scaling = (
            state.values["length"],
            Scaling(**under("scaling", state.arrays)),
        )
        with torch.device("meta"):
            self._network = MultiStage(len(self._scaling.mean), len(self.labels) + 1)
        names = self._network.state_dict()
        weights = {name: as_tensor(state.arrays[f"network.{name}"]) for name in names}
        self._network.load_state_dict(weights, assign=True)

    def _summarize(self, video: Video, k: int | None, lam: float | None) -> Summary:
        if k is not None or lam is not None:
            return super()._summarize(video, k, lam)
        chances, steps = self.evidence(video).chances, []
        names = np.array([*("" if x.dropped else x.name for x in self.labels), ""])
        shown = names[chances.argmax(axis=1)]
        for first, end in runs(shown):
            if name := str(shown[first]):
                start, stop = video.edges[[first, end]].tolist()
                surest = int(first + chances[first:end].max(axis=1).argmax())
                steps.append(FoundStep(name, start, stop, None, surest))
        return Summary(video.name, self.name, tuple(steps), video.edges)

    def _fit(self, train: list[Video], validation: list[Video], on_epoch: OnEpoch) -> None:
        names, truth = true_labels(train + validation * self.settings.refit, self.name)
        self.labels, self.lam = tuple(map(Label, names)), LAM
        self._learn_habits(list(truth.values()))
        self._scaling = Scaling.fit([channels(video) for video in truth])
        examples = [
            (as_tensor(self._scaling(channels(video))), torch.as_tensor(labels, device=device()))
            for video, labels in truth.items()
        ]
        with seeded(self.seed):
            self._network = MultiStage(len(self._scaling.mean), len(names) + 1).to(device())
            self._train(examples, on_epoch)
        check_finite(as_arrays(self._network.state_dict()))

    def _train(self, examples: list[tuple[Tensor, Tensor]], on_epoch: OnEpoch) -> None:
        settings, rng = self.settings, np.random.default_rng(self.seed)
        optimizer = torch.optim.Adam(self._network.parameters(), settings.learning_rate, fused=True)
        for number in range(1, settings.epochs + 1):
            self._network.train()
            records = []
            for features, labels in (examples[i] for i in rng.permutation(len(examples))):
                wrong, changes = stage_losses(self._network(features), labels)
                optimizer.zero_grad()
                torch.autograd.backward(wrong + settings.smoothing * changes)
                optimizer.step()
                records.append((wrong.item(), changes.item()))
            means = np.mean(records, axis=0).tolist()
            losses = dict(zip(("cross-entropy", "smoothing"), means, strict=True))
            if on_epoch(Epoch(number, settings.epochs, losses)):
                break

    def _learn_habits(self, truth: list[Ints]) -> None:
        """What the decoder needs besides the chances: the steps' order and lengths."""
        orders, sizes = [], []
        for labels in truth:
            first, end = runs(labels).T
            is_step = labels[first] < len(self.labels)
            orders.append(labels[first][is_step])
            sizes.append((end - first)[is_step])
        self._length = float(np.median(np.concatenate(sizes)))
        self.habits = Habits.fit(orders, [own / self._length for own in sizes], len(self.labels))
