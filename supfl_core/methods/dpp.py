"""`dpp-mle` and `dpp-lme`: one quality-diversity DPP, fitted by likelihood or by large margin."""

from abc import abstractmethod
from collections.abc import Iterator

import numpy as np

from supfl_core.base.arrays import Floats, Ints
from supfl_core.base.video import Video
from supfl_core.dpp import greedy_map, marginals
from supfl_core.learning.baselines import quality_diversity
from supfl_core.learning.baselines.common import MAX_CANDIDATES, Checkpoint, Example, evenly
from supfl_core.learning.baselines.quality_diversity import LikelihoodSettings, MarginSettings
from supfl_core.methods.baseline import Baseline, SettingsT


def expected_size(chances: Floats) -> int:
    """How many picks to make, from the marginals: the mean size of a sample, and at least one.

    Neighbours share a step's probability, so the likeliest subset of any size has too few.
    """
    return max(1, round(float(chances.sum())))


class DppMethod(Baseline[SettingsT]):
    """Picks by greedy MAP; with no k, as many as a sample holds on average."""

    def kernel(self, video: Video, most: int = MAX_CANDIDATES) -> tuple[Ints, Floats]:
        """The segments, or `most` evenly spaced ones, and the kernel L on them."""
        self.check(video)
        kept = evenly(video.n_segments, most)
        return kept, self._kernel(video, kept)

    @abstractmethod
    def _kernel(self, video: Video, kept: Ints) -> Floats: ...

    def _pick(self, video: Video, k: int | None) -> Ints:
        kept, L = self.kernel(video)
        return np.asarray(kept[greedy_map(L, k or expected_size(marginals(L)))])


class DppMle(DppMethod[LikelihoodSettings]):
    """Maximises the likelihood of the marks, eq. (25) of the supplement."""

    name = "dpp-mle"
    settings_type = LikelihoodSettings
    tuning = ({"weight_decay": 0.1}, {"weight_decay": 5.0}, {"inputs": 64})

    def _train(self, examples: list[Example], rng: np.random.Generator) -> Iterator[Checkpoint]:
        return quality_diversity.train(examples, self.settings, rng)

    def _kernel(self, video: Video, kept: Ints) -> Floats:
        return quality_diversity.kernel(self.weights, video.features, self._inputs(video), kept)


class DppLme(DppMle):
    """Minimises the hinge on the likelihood and the softmax term, eq. (26) of the supplement."""

    name = "dpp-lme"
    settings_type = MarginSettings
    tuning = ({"tradeoff": 16.0}, {"tradeoff": 1.0}, {"tradeoff": 16.0, "omega": 4.0})
