"""`fcsn`: a convolutional network that classes segments as key segments or not."""

from collections.abc import Iterator

import numpy as np

from supfl_core.base.arrays import Ints
from supfl_core.base.video import Video
from supfl_core.learning.baselines import convolutional
from supfl_core.learning.baselines.common import Checkpoint, Example
from supfl_core.methods.baseline import Baseline


class Fcsn(Baseline[convolutional.ConvolutionalSettings]):
    """Picks the peaks of the key-segment score; with no k, as many as a training video has."""

    name = "fcsn"
    settings_type = convolutional.ConvolutionalSettings
    tuning = ({"near": 0.08}, {"noise": 0.2}, {"depth": 4})

    def _train(self, examples: list[Example], rng: np.random.Generator) -> Iterator[Checkpoint]:
        return convolutional.train(examples, self.settings, rng)

    def _pick(self, video: Video, k: int | None) -> Ints:
        logits = convolutional.key_logits(self.weights, self.settings, self._inputs(video))
        return convolutional.peaks(logits, k or self._usual_k(video), self.settings.spacing)
