"""`supfl-linear` and `supfl-net`: the paper's SupFL(L) and SupFL(N)."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, ClassVar

from supfl_core.base.arrays import Floats
from supfl_core.base.progress import Epoch, OnEpoch
from supfl_core.base.video import Video
from supfl_core.learning.inputs import Projection
from supfl_core.learning.pointwise import Transformation, unit_radius
from supfl_core.learning.settings import Settings
from supfl_core.learning.validation import EarlyStopping, Scores, folds, headline
from supfl_core.methods.facility import FacilityMethod
from supfl_core.methods.protocol import State
from supfl_core.scores.tally import available_scores, benchmark_k, mean_scores
from supfl_core.selection import distances, select

if TYPE_CHECKING:
    from supfl_core.learning.algorithm import Round


class SupflLinear(FacilityMethod[Settings]):
    """Learns a linear map by Algorithm 1, and selects by ADMM on its output.

    Attributes:
        best_epoch: The epoch whose weights were kept. With the identity start, 0 is raw features.
    """

    name = "supfl-linear"
    settings_type = Settings
    learns = True
    tuning = ({"lam": 8.0, "rho_inter": 1.0}, {"lam": 2.0}, {"rho_intra": 1.0})
    network: ClassVar[bool] = False

    best_epoch = 0
    _transformation: Transformation | None = None

    @property
    def training_lam(self) -> float:
        """The λ of the losses, as opposed to the calibrated `lam` of summaries."""
        return float(self._plan().lam)

    def state(self) -> State:
        arrays: dict[str, Floats] = {}
        if learned := self._transformation:
            arrays = vars(learned.projection) | dict(learned.weights)
        return State(arrays, {"best_epoch": self.best_epoch})

    def restore(self, state: State) -> None:
        self.best_epoch = state.values["best_epoch"]
        if weights := dict(state.arrays):
            projection = Projection(weights.pop("mean"), weights.pop("basis"))
            self._transformation = Transformation(projection, weights, self._plan().normalize)

    def _embed(self, video: Video) -> Floats:
        if self._transformation:
            return self._transformation(video.features)
        return unit_radius(video.features) if self._plan().normalize else video.features

    def _fit(self, train: list[Video], validation: list[Video], on_epoch: OnEpoch) -> None:
        pairs = folds(train, validation, self.seed)
        refits = not validation and len(train) > 1
        stopped = self._search(pairs, benchmark_k(train), refits, on_epoch)
        if refits and self.best_epoch and not stopped:
            self._refit(train, on_epoch)
        self.calibrate(train + validation)

    def _search(
        self,
        pairs: Sequence[tuple[list[Video], list[Video]]],
        k: int,
        refits: bool,
        on_epoch: OnEpoch,
    ) -> bool:
        """Train the folds in step and keep the best epoch. Returns whether told to stop."""
        stage = "cross-validation" if refits else ""
        runs = [self._rounds(videos, self.settings) for videos, _ in pairs]
        stopping = EarlyStopping(self._plan().min_gain, self.settings.patience)
        for rounds in zip(*runs, strict=True):
            scores = []
            for state, (_, held_out) in zip(rounds, pairs, strict=True):
                self._adopt(state)
                scores += [self._score(video, k) for video in held_out]
            if stopping.is_best([headline(each) for each in scores]):
                kept = state
            losses = mean_scores(each.losses for each in rounds)
            violated = mean_scores(each.violated for each in rounds)
            total = self.settings.epochs
            epoch = Epoch(state.number, total, losses, violated, mean_scores(scores), stage)
            stopped = bool(on_epoch(replace(epoch, runs=1 + refits)))
            if stopped or stopping.exhausted:
                break
        self._adopt(kept)
        return stopped

    def _refit(self, videos: list[Video], on_epoch: OnEpoch) -> None:
        """Train on all videos for as long as cross-validation found best."""
        chosen, total = self._transformation, self.best_epoch
        for state in self._rounds(videos, replace(self.settings, epochs=total)):
            self._adopt(state)
            epoch = Epoch(state.number, total, state.losses, state.violated, {}, "refit", 1, 2)
            if on_epoch(epoch) and state.number < total:
                self._transformation, self.best_epoch = chosen, total
                return

    def _rounds(self, videos: Sequence[Video], settings: Settings) -> Iterator["Round"]:
        from supfl_core.learning.algorithm import algorithm_one

        datasets = [video.features for video in videos]
        marks = [video.representatives for video in videos]
        return algorithm_one(datasets, marks, settings, network=self.network, seed=self.seed)

    def _adopt(self, state: "Round") -> None:
        # The identity start may have been narrowed by PCA; the candidate is the features in full.
        raw = state.number == 0 and self._plan().identity_start
        self._transformation = None if raw else state.transformation
        self.best_epoch = state.number

    def _score(self, video: Video, k: int) -> Scores:
        # Local search nearly always finds ADMM's answer, and spares it the proof.
        selection = select(
            distances(self._embed(video)), k=min(k, video.n_segments), solver="greedy"
        )
        return available_scores(video, selection.assignment)

    def _plan(self) -> Any:
        return self.settings.resolved(self.n_features or 1, len(self.trained_on))


class SupflNet(SupflLinear):
    """Learns a network with one ReLU layer by Algorithm 1, and selects by ADMM on its output."""

    name = "supfl-net"
    network = True
