"""`supfl-linear` and `supfl-net`: the paper's SupFL(L) and SupFL(N)."""

from collections.abc import Mapping
from functools import partial
from typing import ClassVar

from supfl_core.base.arrays import Floats
from supfl_core.base.progress import Epoch, OnEpoch
from supfl_core.base.video import Video
from supfl_core.learning.pointwise import UNCHANGED, Transformation
from supfl_core.learning.settings import Settings
from supfl_core.learning.validation import folds, headline
from supfl_core.methods.facility import FacilityMethod
from supfl_core.methods.model_file import State, prefixed, under
from supfl_core.scores.picks import available_scores, benchmark_k

_EPOCHS_APART = 1.4  # Most of the movement is early, so 50 epochs leave 12 maps.
_MOST_WEIGHTS = 250_000  # With larger maps, those of the epochs would add tens of megabytes.


class SupflLinear(FacilityMethod[Settings]):
    """Learns a linear map by Algorithm 1, and selects by ADMM on its output.

    Attributes:
        best_epoch: The epoch whose weights were kept. With the identity start, 0 is raw features.
        epoch_maps: The map at some epochs of the last run of training, by the epoch's number, for
            Explore to play. That run is the refit if there was one, or else the last fold. A map
            takes (n, d) features to their embedding.
    """

    name = "supfl-linear"
    settings_type = Settings
    learns = True
    tuning = ({"lam": 8.0, "rho_inter": 1.0}, {"lam": 2.0}, {"rho_intra": 1.0})
    network: ClassVar[bool] = False
    best_epoch = 0
    epoch_maps: Mapping[int, Transformation] = {}
    _map: Transformation

    @property
    def training_lam(self) -> float:
        """The λ of the losses, as opposed to the calibrated `lam` of summaries."""
        return float(self.settings.resolved(1, 1).lam)

    def state(self) -> State:
        arrays = self._map.arrays()
        for number, each in self.epoch_maps.items():
            # The epochs share one projection, which can be larger than all their weights.
            if each.projection is not UNCHANGED:
                arrays |= prefixed("epoch", vars(each.projection))
            arrays |= prefixed(f"epoch.{number}", each.weights)
        return State(arrays, {"best_epoch": self.best_epoch, "epochs": list(self.epoch_maps)})

    def restore(self, state: State) -> None:
        normalize, maps = self.settings.resolved(1, 1).normalize, {}
        self._map = Transformation.from_arrays(under("", state.arrays), normalize)
        for number in state.values.get("epochs", ()):
            weights = under(f"epoch.{number}", state.arrays)
            arrays = weights and weights | under("epoch", state.arrays)
            maps[number] = Transformation.from_arrays(arrays, normalize)
        self.best_epoch, self.epoch_maps = state.values["best_epoch"], maps

    def _embed(self, video: Video) -> Floats:
        return self._map(video.features)

    def _fit(self, train: list[Video], validation: list[Video], on_epoch: OnEpoch) -> None:
        from supfl_core.learning.algorithm import Example, learn_map, quick_assignment

        k, maps = benchmark_k(train), dict[int, Transformation]()

        def examples(videos: list[Video]) -> list[Example]:
            return [(v.features, v.representatives, partial(score, v)) for v in videos]

        def score(video: Video, embedding: Floats) -> dict[str, float]:
            return available_scores(video, quick_assignment(embedding, k))

        def report(epoch: Epoch, latest: Transformation) -> bool | None:
            # The latest map is always kept, until the next shows whether it is worth its room.
            if epoch.number == 0:
                maps.clear()
            elif len(maps) > 1 and list(maps)[-1] < _EPOCHS_APART * list(maps)[-2]:
                maps.popitem()
            self._map = maps[epoch.number] = latest
            return on_epoch(epoch)

        pairs = [(examples(a), examples(b)) for a, b in folds(train, validation, self.seed)]
        refit_on = examples(train if len(train) > 1 and not validation else [])
        kept = learn_map(pairs, self.settings, self.network, self.seed, headline, report, refit_on)
        self._map, self.best_epoch = kept.transformation, kept.number
        small = all(sum(w.size for w in x.weights.values()) <= _MOST_WEIGHTS for x in maps.values())
        self.epoch_maps = maps if small and len(maps) > 1 else {}
        self.calibrate(train + validation)


class SupflNet(SupflLinear):
    """Learns a network with one ReLU layer by Algorithm 1, and selects by ADMM on its output."""

    name = "supfl-net"
    network = True
