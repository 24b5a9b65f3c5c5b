"""The large-margin DPP on videos: a learned quality for each segment, and a learned similarity."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from supfl_core.base.arrays import Floats, Ints
from supfl_core.dpp import Examples, KernelParameters, base_similarities, fit_kernel
from supfl_core.dpp.training import mean_loss
from supfl_core.learning.baselines.common import (
    BaselineSettings,
    Checkpoint,
    Example,
    Weights,
    epoch_order,
    thinned,
)
from supfl_core.learning.baselines.cues import segment_cues
from supfl_core.learning.pointwise import unit_radius
from supfl_core.learning.settings import check_numbers

WIDTHS = (0.25, 0.5, 1.0, 2.0, 4.0)
"""The σ of the Gaussian base kernels, in units of the video's RMS radius."""
_STEPS_PER_EPOCH = 4


@dataclass(frozen=True)
class LikelihoodSettings(BaselineSettings):
    epochs: int = 10
    patience: int = 5
    weight_decay: float = 1.0
    segments: int = 96
    """Unmarked segments of a video that one epoch looks at."""

    def __post_init__(self) -> None:
        super().__post_init__()
        check_numbers(self, ("weight_decay",))
        check_numbers(self, ("segments",), whole=True, positive=True)


@dataclass(frozen=True)
class MarginSettings(LikelihoodSettings):
    tradeoff: float = 4.0
    """The weight t of the softmax term."""
    omega: float = 1.0
    """The cost of a missed mark, where a wrong pick costs 1."""

    def __post_init__(self) -> None:
        super().__post_init__()
        check_numbers(self, ("tradeoff",))
        check_numbers(self, ("omega",), positive=True)


def kernel(weights: Weights, features: Floats, inputs: Floats, kept: Ints) -> Floats:
    """L for the segments in `kept`, each standing for an equal share of the video."""
    parameters = KernelParameters(weights["theta"], weights["mixture"])
    bases = base_similarities(unit_radius(features.astype(np.float64))[kept], WIDTHS)
    return parameters.kernel(segment_cues(inputs)[kept], bases) * len(features) / len(kept)


def train(
    examples: Sequence[Example], settings: LikelihoodSettings, rng: np.random.Generator
) -> Iterator[Checkpoint]:
    """A few steps of L-BFGS in each epoch, on freshly thinned videos."""
    title, omega, tradeoff = "likelihood", 1.0, 0.0
    if isinstance(settings, MarginSettings):
        title, omega, tradeoff = "margin", settings.omega, settings.tradeoff
    cues = [segment_cues(example.inputs) for example in examples]

    def draw() -> list[Examples]:
        order = epoch_order(examples, rng)
        return [_ground_set(examples[i], cues[i], settings.segments, rng) for i in order]

    parameters = KernelParameters.neutral(cues[0].shape[1], len(WIDTHS) + 1)
    loss = mean_loss(parameters, draw(), omega, tradeoff)[0]
    while True:
        yield Checkpoint({"theta": parameters.theta, "mixture": parameters.weights}, {title: loss})
        parameters, loss = fit_kernel(
            draw(),
            parameters,
            omega=omega,
            tradeoff=tradeoff,
            decay=settings.weight_decay,
            iterations=_STEPS_PER_EPOCH,
        )


def _ground_set(example: Example, cues: Floats, most: int, rng: np.random.Generator) -> Examples:
    n, marks = len(cues), example.marks
    kept = thinned(n, marks, most, rng)
    marked = np.isin(kept, marks)
    # A kept segment stands for the dropped ones too, so that det(L + I) stays about the same.
    stands_for = (n - len(marks)) / max(len(kept) - len(marks), 1)
    bases = base_similarities(unit_radius(example.features.astype(np.float64))[kept], WIDTHS)
    return Examples(cues[kept], bases, marked, np.where(marked, 1, stands_for))
