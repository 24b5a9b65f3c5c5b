"""`supfl-linear` and `supfl-net`: the paper's SupFL(L) and SupFL(N)."""

from functools import cached_property
from typing import ClassVar

from supfl_core.base.arrays import Floats
from supfl_core.base.progress import OnEpoch
from supfl_core.base.video import Video
from supfl_core.learning.learner import MapLearner, quick_assignment
from supfl_core.learning.settings import Settings
from supfl_core.learning.validation import Scores, folds, headline
from supfl_core.methods.facility import FacilityMethod
from supfl_core.methods.protocol import State
from supfl_core.scores.picks import available_scores, benchmark_k


class SupflLinear(FacilityMethod[Settings]):
    """Learns a linear map by Algorithm 1, and selects by ADMM on its output."""

    name = "supfl-linear"
    settings_type = Settings
    learns = True
    tuning = ({"lam": 8.0, "rho_inter": 1.0}, {"lam": 2.0}, {"rho_intra": 1.0})
    network: ClassVar[bool] = False

    @property
    def best_epoch(self) -> int:
        """The epoch whose weights were kept. With the identity start, 0 is raw features."""
        return self._learner.epoch

    @property
    def training_lam(self) -> float:
        """The λ of the losses, as opposed to the calibrated `lam` of summaries."""
        return float(self.settings.resolved(1, 1).lam)

    def state(self) -> State:
        return State(self._learner.transformation.arrays(), {"best_epoch": self.best_epoch})

    def restore(self, state: State) -> None:
        self._learner.restore(state.arrays, state.values["best_epoch"])

    @cached_property
    def _learner(self) -> MapLearner:
        return MapLearner(self.settings, self.network, self.seed)

    def _embed(self, video: Video) -> Floats:
        return self._learner.transformation(video.features)

    def _fit(self, train: list[Video], validation: list[Video], on_epoch: OnEpoch) -> None:
        k = benchmark_k(train)

        def score(video: Video, embedding: Floats) -> Scores:
            return available_scores(video, quick_assignment(embedding, k))

        refit_on = train if len(train) > 1 and not validation else []
        self._learner = MapLearner(self.settings, self.network, self.seed)
        self._learner.fit(folds(train, validation, self.seed), score, headline, on_epoch, refit_on)
        self.calibrate(train + validation)


class SupflNet(SupflLinear):
    """Learns a network with one ReLU layer by Algorithm 1, and selects by ADMM on its output."""

    name = "supfl-net"
    network = True
