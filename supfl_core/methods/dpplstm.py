"""`dpplstm`: a bidirectional LSTM that gives the kernel of a DPP."""

from collections.abc import Iterator

import numpy as np

from supfl_core.base.arrays import Floats, Ints
from supfl_core.base.video import Video
from supfl_core.learning.baselines import lstm
from supfl_core.learning.baselines.common import Checkpoint, Example
from supfl_core.methods.dpp import DppMethod


class DppLstm(DppMethod[lstm.LstmSettings]):
    """Fits each segment's importance first, then the likelihood of the marks."""

    name = "dpplstm"
    settings_type = lstm.LstmSettings
    tuning = ({"learning_rate": 0.01}, {"near": 0.25}, {"noise": 0.6})

    @property
    def _warm_up(self) -> int:
        return self.settings.importance_epochs

    def _train(self, examples: list[Example], rng: np.random.Generator) -> Iterator[Checkpoint]:
        return lstm.train(examples, self.settings, rng)

    def _kernel(self, video: Video, kept: Ints) -> Floats:
        return lstm.kernel(self.weights, self.settings, self._inputs(video), kept)
