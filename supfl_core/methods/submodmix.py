"""`submodmix`: a learned mixture of representativeness, coverage of time and interest."""

from collections.abc import Iterator

import numpy as np

from supfl_core.base.arrays import Ints
from supfl_core.base.video import Video
from supfl_core.learning.baselines import mixture
from supfl_core.learning.baselines.common import MAX_CANDIDATES, Checkpoint, Example, evenly
from supfl_core.methods.baseline import Baseline


class SubmodMix(Baseline[mixture.MixtureSettings]):
    """Maximises the mixture greedily; with no k, for as many picks as a training video has."""

    name = "submodmix"
    settings_type = mixture.MixtureSettings
    tuning = ({"learning_rate": 0.02}, {"ridge": 0.3}, {"learning_rate": 0.5})

    def _train(self, examples: list[Example], rng: np.random.Generator) -> Iterator[Checkpoint]:
        return mixture.train(examples, self.settings, rng)

    def _pick(self, video: Video, k: int | None) -> Ints:
        k = k or self._usual_k(video)
        kept = evenly(video.n_segments, MAX_CANDIDATES)
        return mixture.pick(self.weights, video.features, self._inputs(video), kept, k)
