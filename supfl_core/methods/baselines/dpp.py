"""`dpp-mle` and `dpp-lme`: one quality-diversity DPP, fitted by likelihood or by large margin.

`view_dpp` opens up the DPP that these or `dpplstm` give a video.
"""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np
from pydantic import NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from supfl_core.base.arrays import Floats, Ints
from supfl_core.base.errors import InputError
from supfl_core.base.video import Video, as_video
from supfl_core.dpp import KernelParameters, base_similarities, greedy_map, marginals, sample
from supfl_core.dpp.inference import most_typical
from supfl_core.dpp.kernel import Examples, fit_kernel, mean_loss
from supfl_core.learning.pointwise import unit_radius
from supfl_core.methods.baselines.common import (
    MAX_CANDIDATES,
    Baseline,
    BaselineSettings,
    Epochs,
    SettingsT,
    epoch_order,
    evenly,
    thinned,
)
from supfl_core.methods.protocol import Method, capabilities

WIDTHS = (0.25, 0.5, 1.0, 2.0, 4.0)
"""The σ of the Gaussian base kernels, in units of the video's RMS radius."""
_STEPS_PER_EPOCH = 4
SHOWN_SEGMENTS, SAMPLES = 400, 200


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


def _ground_set(video: Video, quality: Floats, most: int, rng: np.random.Generator) -> Examples:
    n, marks = len(quality), video.representatives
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

    def _train(self, videos: list[Video], rng: np.random.Generator) -> Epochs:
        """A few steps of L-BFGS in each epoch, on freshly thinned videos."""
        title, omega, tradeoff = "likelihood", 1.0, 0.0
        if isinstance(self.settings, MarginSettings):
            title, omega, tradeoff = "margin", self.settings.omega, self.settings.tradeoff
        quality = [self._quality(video) for video in videos]

        def draw() -> list[Examples]:
            order = epoch_order(videos, rng)
            return [_ground_set(videos[i], quality[i], self.settings.segments, rng) for i in order]

        parameters = KernelParameters.neutral(quality[0].shape[1], len(WIDTHS) + 1)
        loss = mean_loss(parameters, draw(), omega, tradeoff)[0]
        while True:
            yield {"theta": parameters.theta, "mixture": parameters.weights}, {title: loss}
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
        return parameters.kernel(self._quality(video)[kept], _bases(video.features, kept))


class DppLme(DppMle):
    """Minimises the hinge on the likelihood and the softmax term, eq. (26) of the supplement."""

    name = "dpp-lme"
    settings_type = MarginSettings
    tuning = ({"tradeoff": 16.0}, {"tradeoff": 1.0}, {"tradeoff": 16.0, "omega": 4.0})


@dataclass(frozen=True, eq=False)
class DppView:
    """One video's DPP. Samples and choices hold segment numbers.

    Attributes:
        video: The video.
        segments: (m,) the segments that the DPP is on: all, or evenly spaced ones.
        L: (m, m) the kernel.
        marginals: (m,) the chance that a sample holds each of `segments`.
        samples: Subsets drawn from the DPP.
        greedy: The choice of greedy MAP, for the expected size of a sample.
        least_risk: The sample that agrees best with the others.
    """

    video: Video
    segments: Ints
    L: Floats
    marginals: Floats
    samples: tuple[Ints, ...]
    greedy: Ints
    least_risk: Ints


def view_dpp(video: Video, method: Method[Any] | None = None, seed: int = 0) -> DppView:
    """Look into the DPP that a method gives a video.

    Args:
        video: The video. A long one is thinned to 400 segments.
        method: A trained `dpp-mle`, `dpp-lme` or `dpplstm`. Without one, all qualities are 1 and
            the similarity is Gaussian.
        seed: Decides the samples.

    Returns:
        The kernel, its marginals, 200 samples and two ways to choose.

    Raises:
        InputError: If the method has no DPP, or `video` is not a `Video`.
    """
    if method is None:
        segments = evenly(as_video(video).n_segments, SHOWN_SEGMENTS)
        points = unit_radius(video.features.astype(float))[segments]
        L = base_similarities(points, [2.0], linear=False)[0]
    elif kernel := capabilities(method).kernel:
        segments, L = kernel(video, SHOWN_SEGMENTS)
    else:
        raise InputError(f"Method {method.name} has no DPP. Use dpp-mle, dpp-lme or dpplstm.")
    chances = marginals(L)
    samples = tuple(segments[items] for items in sample(L, SAMPLES, seed))
    greedy = segments[greedy_map(L, expected_size(chances))]
    return DppView(video, segments, L, chances, samples, greedy, most_typical(samples))
