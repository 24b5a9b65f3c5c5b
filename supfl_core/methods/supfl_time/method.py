"""`supfl-time`: SupFL that knows about time, and returns chapters."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from supfl_core.base.arrays import Floats, Ints
from supfl_core.base.progress import Epoch, OnEpoch
from supfl_core.base.summary import Summary
from supfl_core.base.video import Video
from supfl_core.learning.inputs import Projection
from supfl_core.learning.validation import FEW_VIDEOS, folds
from supfl_core.methods.facility import FacilityMethod
from supfl_core.methods.protocol import Capabilities, Problem, State
from supfl_core.methods.supfl_time.ensemble import CostWeights, Ensemble, Prediction
from supfl_core.methods.supfl_time.naming import Grammar
from supfl_core.methods.supfl_time.settings import TimeSettings
from supfl_core.methods.supfl_time.targets import AlignedVideo, align_videos
from supfl_core.methods.supfl_time.tuner import Tuner, problem_of
from supfl_core.scores.tally import benchmark_k, mean_scores

INPUT_SIZE = 64
LONGEST_STEP = 28  # In segments. Longer steps are read at a coarser pace.


class SupflTime(FacilityMethod[TimeSettings]):
    """Learns distances and opening costs from marks, and cuts a video into its best intervals.

    A network is trained for each fold of the marked videos. Their predictions for their held-out
    videos set the costs' weights and λ. One more then learns from all videos, and all vote.

    Attributes:
        blend: How much each term counts in the distances and in the opening costs.
        step_names: The steps that the marks were sorted into; "" where the marks had no name.
    """

    name = "supfl-time"
    settings_type = TimeSettings
    learns = True
    solver = "intervals"
    tuning = ({"learning_rate": 3e-3}, {"epochs": 40}, {"rho_inter": 1.0})

    def __init__(self, seed: int = 0, **settings: Any) -> None:
        super().__init__(seed, **settings)
        self.blend = CostWeights()
        self.step_names: tuple[str, ...] = ()
        self._ensemble: Ensemble
        self._grammar: Grammar
        self._last_prediction: tuple[Ensemble, Video, Prediction] | None = None

    def problem(self, video: Video) -> Problem:
        return problem_of(self.read(video), self.blend, self.settings)

    def read(self, video: Video) -> Prediction:
        """Predict what each segment shows.

        Args:
            video: A video with features like those of the training videos.

        Returns:
            Each segment's chances of each step, of a step's middle and of a boundary.
        """
        self.check(video)
        # A summary asks several times, and Explore again for each λ.
        ensemble, last = self._ensemble, self._last_prediction
        if last is None or last[0] is not ensemble or last[1] is not video:
            last = self._last_prediction = ensemble, video, ensemble.predict(video.features)
        return last[2]

    def summary_of(
        self, video: Video, picks: Ints, assignment: Ints | None = None, lam: float | None = None
    ) -> Summary:
        """Complete picks into a summary whose chapters bear the names of the marks."""
        summary = super().summary_of(video, picks, assignment, lam)
        if not any(self.step_names):
            return summary
        starts = np.searchsorted(video.edges, [chapter.start for chapter in summary.chapters])
        steps = self._grammar.decode(self.read(video).steps, np.append(starts, video.n_segments))
        names = (*self.step_names, "")
        chapters = tuple(
            replace(chapter, name=names[step] or chapter.name)
            for chapter, step in zip(summary.chapters, steps, strict=True)
        )
        return replace(summary, chapters=chapters)

    def state(self) -> State:
        ensemble = self._ensemble
        arrays = vars(ensemble.projection) | vars(self._grammar)
        for name in ensemble.networks[0]:
            arrays[name] = np.array([net[name] for net in ensemble.networks], dtype=np.float16)
        values = {"length": ensemble.length, "stride": ensemble.stride, "blend": asdict(self.blend)}
        return State(arrays, values | {"step_names": self.step_names})

    def restore(self, state: State) -> None:
        arrays, values = dict(state.arrays), state.values
        self.blend, self.step_names = CostWeights(**values["blend"]), tuple(values["step_names"])
        self._grammar = Grammar(arrays.pop("follows"), arrays.pop("returns"))
        projection = Projection(arrays.pop("mean"), arrays.pop("basis"))
        networks = tuple(
            {name: stack[i].astype(np.float32) for name, stack in arrays.items()}
            for i in range(len(arrays["input"]))
        )
        self._ensemble = Ensemble(
            projection, values["length"], values["stride"], self.settings.context, networks
        )

    def __supfl_capabilities__(self) -> Capabilities:
        return Capabilities(lambda video: self.read(video).appearance(self.blend), self.problem)

    def _embed(self, video: Video) -> Floats:
        prediction = self.read(video)
        return (prediction.embedding if self.settings.intervals else prediction.appearance)(
            self.blend
        )

    def _fit(self, train: list[Video], validation: list[Video], on_epoch: OnEpoch) -> None:
        marked = train + validation if self.settings.refit else train
        # A video or two of validation would tune by chance, so few videos all take turns.
        pooled = self.settings.refit and len(marked) <= FEW_VIDEOS
        pairs = folds(marked, [], self.seed) if pooled else folds(train, validation, self.seed)
        aligned = self._prepare(marked)
        tuner = Tuner(self.settings, benchmark_k(train))
        runs = [(f"fold {i + 1} of {len(pairs)}", *pair) for i, pair in enumerate(pairs)]
        if len(pairs) == 1:
            runs = [("", *pairs[0])]
        if self.settings.refit:
            runs.append(("refit", marked, []))
        networks: list[Mapping[str, Floats]] = []
        held_out: list[tuple[Video, Prediction]] = []
        for index, (stage, fit_on, score_on) in enumerate(runs):
            subset = [aligned[video] for video in fit_on]
            stopped = self._train(subset, score_on, tuner, index, stage, on_epoch)
            # A network that was cut short would only outvote those that were finished.
            if not networks or self.history[-1].number == self.settings.epochs:
                networks += self._ensemble.networks
                held_out += [(video, self.read(video)) for video in score_on]
            if stopped:
                break
        self._ensemble = replace(self._ensemble, networks=tuple(networks))
        if len(train + validation) == 1:
            # The networks know a lone video by heart, which would set λ too high for any other.
            # Played backwards it is new to them, and has as many steps.
            held_out = [(train[0], self._ensemble.predict(train[0].features[::-1]))]
        self.blend = tuner.best_weights(held_out, self.blend)
        self.lam = tuner.calibrated_lam(held_out, self.blend)

    def _prepare(self, videos: Sequence[Video]) -> dict[Video, AlignedVideo]:
        """Set everything that needs no network, and return the videos to train on."""
        length = float(np.median([v.n_segments / len(v.representatives) for v in videos]))
        projection = Projection.fit([video.features for video in videos], INPUT_SIZE)
        stride = int(np.ceil(length / LONGEST_STEP))
        self.blend = CostWeights.default_for(len(videos))
        self._ensemble = Ensemble(projection, length, stride, self.settings.context)
        aligned, self.step_names = align_videos(videos, self._ensemble, self.settings)
        self._grammar = Grammar.fit(aligned, len(self.step_names))
        return dict(zip(videos, aligned, strict=True))

    def _train(
        self,
        aligned: Sequence[AlignedVideo],
        validation: Sequence[Video],
        tuner: Tuner,
        index: int,
        stage: str,
        on_epoch: OnEpoch,
    ) -> bool:
        """Train one network, left as the ensemble's only one. Returns whether told to stop."""
        from supfl_core.methods.supfl_time.optimization import train_network

        rng = np.random.default_rng([self.seed, index])
        total = self.settings.epochs
        for state in train_network(
            aligned, len(self.step_names), self._ensemble, self.settings, rng
        ):
            self._ensemble = replace(self._ensemble, networks=(state.weights,))
            scores = mean_scores(tuner.scores(v, self.read(v), self.blend) for v in validation)
            if on_epoch(Epoch(state.number, total, state.losses, state.violated, scores, stage)):
                return True
        return False
