"""`supfl-linear` and `supfl-net`: the paper's SupFL(L) and SupFL(N)."""

from collections.abc import Mapping
from functools import cached_property
from typing import ClassVar

from supfl_core.base.arrays import Floats
from supfl_core.base.progress import Epoch, OnEpoch
from supfl_core.base.video import Video
from supfl_core.learning.learner import MapLearner, quick_assignment
from supfl_core.learning.pointwise import UNCHANGED, Transformation
from supfl_core.learning.settings import Settings
from supfl_core.learning.validation import Scores, folds, headline
from supfl_core.methods.facility import FacilityMethod
from supfl_core.methods.protocol import State
from supfl_core.scores.picks import available_scores, benchmark_k

_EPOCHS_APART = 1.4  # Most of the movement is early, so 50 epochs leave 12 maps.
_MOST_WEIGHTS = 250_000  # With larger maps, those of the epochs would add tens of megabytes.


class SupflLinear(FacilityMethod[Settings]):
    """Learns a linear map by Algorithm 1, and selects by ADMM on its output.

    Attributes:
        epoch_maps: The map at some epochs of the last run of training, by the epoch's number, for
            Explore to play. That run is the refit if there was one, or else the last fold. A map
            takes (n, d) features to their embedding.
    """

    name = "supfl-linear"
    settings_type = Settings
    learns = True
    tuning = ({"lam": 8.0, "rho_inter": 1.0}, {"lam": 2.0}, {"rho_intra": 1.0})
    network: ClassVar[bool] = False
    epoch_maps: Mapping[int, Transformation] = {}

    @property
    def best_epoch(self) -> int:
        """The epoch whose weights were kept. With the identity start, 0 is raw features."""
        return self._learner.epoch

    @property
    def training_lam(self) -> float:
        """The λ of the losses, as opposed to the calibrated `lam` of summaries."""
        return float(self.settings.resolved(1, 1).lam)

    def state(self) -> State:
        arrays = self._learner.transformation.arrays()
        for number, each in self.epoch_maps.items():
            # The epochs share one projection, which can be larger than all their weights.
            if each.projection is not UNCHANGED:
                arrays |= {f"epoch.{name}": array for name, array in vars(each.projection).items()}
            arrays |= {f"epoch.{number}.{name}": array for name, array in each.weights.items()}
        return State(arrays, {"best_epoch": self.best_epoch, "epochs": list(self.epoch_maps)})

    def restore(self, state: State) -> None:
        def under(prefix: str) -> dict[str, Floats]:
            named = {name.rpartition("."): array for name, array in state.arrays.items()}
            return {name: array for (before, _, name), array in named.items() if before == prefix}

        self._learner.restore(under(""), state.values["best_epoch"])
        normalize, maps = self._learner.transformation.normalize, {}
        for number in state.values.get("epochs", ()):
            weights = under(f"epoch.{number}")
            arrays = weights and weights | under("epoch")
            maps[number] = Transformation.from_arrays(arrays, normalize)
        self.epoch_maps = maps

    @cached_property
    def _learner(self) -> MapLearner:
        return MapLearner(self.settings, self.network, self.seed)

    def _embed(self, video: Video) -> Floats:
        return self._learner.transformation(video.features)

    def _fit(self, train: list[Video], validation: list[Video], on_epoch: OnEpoch) -> None:
        k = benchmark_k(train)

        def score(video: Video, embedding: Floats) -> Scores:
            return available_scores(video, quick_assignment(embedding, k))

        maps: dict[int, Transformation] = {}

        def keeping(epoch: Epoch) -> bool | None:
            # The latest map is always kept, until the next shows whether it is worth its room.
            if epoch.number == 0:
                maps.clear()
            elif len(maps) > 1 and list(maps)[-1] < _EPOCHS_APART * list(maps)[-2]:
                maps.popitem()
            maps[epoch.number] = self._learner.transformation
            return on_epoch(epoch)

        refit_on = train if len(train) > 1 and not validation else []
        self._learner = MapLearner(self.settings, self.network, self.seed)
        self._learner.fit(folds(train, validation, self.seed), score, headline, keeping, refit_on)
        small = all(sum(w.size for w in x.weights.values()) <= _MOST_WEIGHTS for x in maps.values())
        self.epoch_maps = maps if small and len(maps) > 1 else {}
        self.calibrate(train + validation)


class SupflNet(SupflLinear):
    """Learns a network with one ReLU layer by Algorithm 1, and selects by ADMM on its output."""

    name = "supfl-net"
    network = True
