"""`submodmix` (Gygli, Grabner and Van Gool, CVPR 2015): a learned mixture of submodular terms."""

from dataclasses import dataclass

import numpy as np
from pydantic import NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from supfl_core.base.arrays import Floats, Ints
from supfl_core.base.video import Video
from supfl_core.methods.baselines.common import (
    MAX_CANDIDATES,
    Baseline,
    BaselineSettings,
    Epochs,
    epoch_order,
    evenly,
    near_marks,
    thinned,
    usual_k,
)
from supfl_core.selection import distances

TERMS = ("representativeness", "coverage of time", "interest")
_NEAR = 0.2


@dataclass(frozen=True)
class MixtureSettings(BaselineSettings):
    """The settings of `submodmix`.

    Attributes:
        epochs: The most passes over the training videos.
        patience: Epochs without a better validation score before training stops; 0 never stops.
        inputs: Features are first narrowed to this many principal axes.
        learning_rate: AdaGrad's step size.
        weight_decay: The L2 penalty on the mixture's weights.
        ridge: The penalty of the regression that scores each segment's interest.
        segments: Unmarked segments of a video that one update looks at.
    """

    epochs: NonNegativeInt = 20
    learning_rate: PositiveFloat = 0.1
    weight_decay: NonNegativeFloat = 0.001
    ridge: PositiveFloat = 0.01
    segments: PositiveInt = 160


@dataclass(frozen=True, eq=False)
class Terms:
    """The three terms on m segments. The first two are facility location; the last is a mean.

    `closeness[t, i, j]` (2, m, m) is how well i stands for j, in appearance and in time.
    """

    closeness: Floats
    interest: Floats

    @classmethod
    def of(cls, features: Floats, interest: Floats, kept: Ints, k: int) -> "Terms":
        """Distances are scaled so that k picks leave about as much to gain in either term."""
        unlike = distances(features[kept])
        time = np.abs(kept[:, None] - kept).astype(np.float32) * k / len(features)
        apart = np.stack([unlike / (unlike.mean() or 1), time], dtype=np.float32)
        return cls(apart.max(axis=(1, 2), keepdims=True) - apart, interest[kept])

    def values(self, picks: Ints) -> Floats:
        """(3,) each term's value for these picks."""
        covered = self.closeness[:, picks].max(axis=1).mean(axis=1, dtype=np.float64)
        return np.append(covered, self.interest[picks].mean())

    def greedy(self, mixture: Floats, k: int, marks: Ints | None = None) -> Ints:
        """k times, add the segment with the largest gain.

        `marks` (m,) gives each segment's nearest mark. With it the search is loss-augmented: a
        second pick for one mark means that another mark is missed, and earns 1/k.
        """
        own = mixture[2] * self.interest / k
        covered = np.zeros_like(self.closeness[:, :1])
        wasted = np.zeros(len(own), dtype=bool)
        picks = []
        for _ in range(k):
            gains = (
                own + wasted / k + mixture[:2] @ np.maximum(self.closeness, covered).mean(axis=2)
            )
            picks.append(best := int(gains.argmax()))
            own[best] = -np.inf
            covered = np.maximum(covered, self.closeness[:, best, None])
            if marks is not None:
                wasted |= marks == marks[best]
        return np.sort(picks)


class SubmodMix(Baseline[MixtureSettings]):
    """Maximises the mixture greedily; with no k, for as many picks as a training video has."""

    name = "submodmix"
    settings_type = MixtureSettings
    tuning = ({"learning_rate": 0.02}, {"ridge": 0.3}, {"learning_rate": 0.5})

    def _train(self, videos: list[Video], rng: np.random.Generator) -> Epochs:
        """Fit the interest, then the mixture by projected AdaGrad steps on the structured hinge.

        The marks must outscore other picks by the share of the marks that those miss.
        """
        from sklearn.linear_model import Ridge

        quality = [self._quality(video) for video in videos]
        wanted = np.concatenate(
            [near_marks(v.representatives, v.n_segments, _NEAR) for v in videos]
        )
        ridge = Ridge(self.settings.ridge * len(wanted), fit_intercept=False)
        regression = ridge.fit(np.concatenate(quality), wanted - wanted.mean()).coef_
        mixture, squares = np.ones(len(TERMS)), np.full(len(TERMS), 1e-12)
        rate = 0.0  # The first pass only measures.
        while True:
            hinges = []
            for i in epoch_order(videos, rng):
                features, marks = videos[i].features, videos[i].representatives
                kept = thinned(len(features), marks, self.settings.segments, rng)
                terms = Terms.of(features, quality[i] @ regression, kept, len(marks))
                nearest = np.abs(kept[:, None] - marks).argmin(axis=1)
                rival = terms.greedy(mixture, len(marks), nearest)
                missed = 1 - len(set(nearest[rival])) / len(marks)
                lead = terms.values(rival) - terms.values(np.searchsorted(kept, marks))
                hinges.append(max(float(mixture @ lead) + missed, 0.0))
                gradient = lead * (hinges[-1] > 0) + self.settings.weight_decay * mixture
                squares += gradient**2
                mixture = np.maximum(mixture - rate * gradient / np.sqrt(squares), 0)
            yield {"interest": regression, "mixture": mixture}, {"margin": float(np.mean(hinges))}
            rate = self.settings.learning_rate

    def _pick(self, video: Video, k: int | None) -> Ints:
        k = k or usual_k(self, video)
        kept = evenly(video.n_segments, MAX_CANDIDATES)
        interest = self._quality(video) @ self.weights["interest"]
        terms = Terms.of(video.features, interest, kept, k)
        return np.asarray(kept[terms.greedy(self.weights["mixture"], k)])
