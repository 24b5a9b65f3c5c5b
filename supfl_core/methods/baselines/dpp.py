"""`dpp-mle` and `dpp-lme`: one quality-diversity DPP, fitted by likelihood or by large margin."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from pydantic import NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from supfl_core.base.arrays import Floats, Ints
from supfl_core.base.video import Video
from supfl_core.dpp import KernelParameters, base_similarities, greedy_map, marginals
from supfl_core.dpp.training import Examples, fit_kernel, mean_loss
from supfl_core.learning.pointwise import unit_radius
from supfl_core.methods.baselines.common import (
    MAX_CANDIDATES,
    Baseline,
    BaselineSettings,
    EpochResult,
    SettingsT,
    TrainingVideo,
    epoch_order,
    evenly,
    quality_features,
    thinned,
)

WIDTHS = (0.25, 0.5, 1.0, 2.0, 4.0)
"""The σ of the Gaussian base kernels, in units of the video's RMS radius."""
_STEPS_PER_EPOCH = 4


@dataclass(frozen=True)
class LikelihoodSettings(BaselineSettings):
    """The settings of `dpp-mle`.

    Attributes:
        epochs: The most passes over the training videos.
        patience: Epochs without a better validation score before training stops; 0 never stops.
        inputs: Features are first narrowed to this many principal axes.
        weight_decay: The L2 penalty on the kernel's parameters.
        segments: Unmarked segments of a video that one epoch looks at.
    """

    epochs: NonNegativeInt = 10
    patience: NonNegativeInt = 5
    weight_decay: NonNegativeFloat = 1.0
    segments: PositiveInt = 96


@dataclass(frozen=True)
class MarginSettings(LikelihoodSettings):
    """The settings of `dpp-lme`.

    Attributes:
        epochs: The most passes over the training videos.
        patience: Epochs without a better validation score before training stops; 0 never stops.
        inputs: Features are first narrowed to this many principal axes.
        weight_decay: The L2 penalty on the kernel's parameters.
        segments: Unmarked segments of a video that one epoch looks at.
        tradeoff: The weight t of the softmax term.
        omega: The cost of a missed mark, where a wrong pick costs 1.
    """

    tradeoff: NonNegativeFloat = 4.0
    omega: PositiveFloat = 1.0


def _ground_set(
    video: TrainingVideo, quality: Floats, most: int, rng: np.random.Generator
) -> Examples:
    n, marks = len(quality), video.marks
    kept = thinned(n, marks, most, rng)
    marked = np.isin(kept, marks)
    # A kept segment stands for the dropped ones too, so that det(L + I) stays about the same.
    stands_for = (n - len(marks)) / max(len(kept) - len(marks), 1)
    counts = np.where(marked, 1, stands_for)
    return Examples(quality[kept], _bases(video.features, kept), marked, counts)


def _bases(features: Floats, kept: Ints) -> Floats:
    return base_similarities(unit_radius(features.astype(np.float64))[kept], WIDTHS)


def expected_size(chances: Floats) -> int:
    """How many picks to make, from the marginals: the mean size of a sample, and at least one.

    Neighbours share a step's probability, so the likeliest subset of any size has too few.
    """
    return max(1, round(float(chances.sum())))


class DppMethod(Baseline[SettingsT]):
    """Picks by greedy MAP; with no k, as many as a sample holds on average."""

    def kernel(self, video: Video, most: int = MAX_CANDIDATES) -> tuple[Ints, Floats]:
        """The segments, or `most` evenly spaced ones, and the kernel L on them."""
        video = self.check(video)
        kept = evenly(video.n_segments, most)
        # Each kept segment stands for an equal share of the video.
        return kept, self._kernel(video, kept) * video.n_segments / len(kept)

    @abstractmethod
    def _kernel(self, video: Video, kept: Ints) -> Floats:
        """L for the segments in `kept`."""

    def _pick(self, video: Video, k: int | None) -> Ints:
        kept, L = self.kernel(video)
        return np.asarray(kept[greedy_map(L, k or expected_size(marginals(L)))])


class DppMle(DppMethod[LikelihoodSettings]):
    """Maximises the likelihood of the marks, eq. (25) of the supplement."""

    name = "dpp-mle"
    settings_type = LikelihoodSettings
    tuning = ({"weight_decay": 0.1}, {"weight_decay": 5.0}, {"inputs": 64})

    def _train(
        self, videos: list[TrainingVideo], rng: np.random.Generator
    ) -> Iterator[EpochResult]:
        """A few steps of L-BFGS in each epoch, on freshly thinned videos."""
        title, omega, tradeoff = "likelihood", 1.0, 0.0
        if isinstance(self.settings, MarginSettings):
            title, omega, tradeoff = "margin", self.settings.omega, self.settings.tradeoff
        quality = [quality_features(video.inputs) for video in videos]

        def draw() -> list[Examples]:
            order = epoch_order(videos, rng)
            return [_ground_set(videos[i], quality[i], self.settings.segments, rng) for i in order]

        parameters = KernelParameters.neutral(quality[0].shape[1], len(WIDTHS) + 1)
        loss = mean_loss(parameters, draw(), omega, tradeoff)[0]
        while True:
            weights = {"theta": parameters.theta, "mixture": parameters.weights}
            yield EpochResult(weights, {title: loss})
            parameters, loss = fit_kernel(
                draw(),
                parameters,
                omega=omega,
                tradeoff=tradeoff,
                decay=self.settings.weight_decay,
                iterations=_STEPS_PER_EPOCH,
            )

    def _kernel(self, video: Video, kept: Ints) -> Floats:
        parameters = KernelParameters(self.weights["theta"], self.weights["mixture"])
        quality = quality_features(self._inputs(video))[kept]
        return parameters.kernel(quality, _bases(video.features, kept))


class DppLme(DppMle):
    """Minimises the hinge on the likelihood and the softmax term, eq. (26) of the supplement."""

    name = "dpp-lme"
    settings_type = MarginSettings
    tuning = ({"tradeoff": 16.0}, {"tradeoff": 1.0}, {"tradeoff": 16.0, "omega": 4.0})
