"""A whole fit: which networks are trained, and what the held-out videos decide.

1. Each fold trains a network with the losses of eq. (6), and one without.
2. With unmarked videos, each fold labels them and trains a student on all that it then has.
3. The last networks learn from all videos, in the way that did best.
4. The held-out predictions set the costs' weights and the confidence.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeAlias

import numpy as np

from supfl_core.base.arrays import Floats, Ints
from supfl_core.base.progress import Epoch, OnEpoch
from supfl_core.base.video import Video
from supfl_core.learning.validation import FEW_VIDEOS, folds, proven_gain
from supfl_core.methods.decoding import Habits, StepProblem
from supfl_core.methods.supfl_time import confidence
from supfl_core.methods.supfl_time.alignment import Alignment
from supfl_core.methods.supfl_time.ensemble import CostWeights, Ensemble, Prediction
from supfl_core.methods.supfl_time.inputs import Inputs
from supfl_core.methods.supfl_time.settings import TimeSettings
from supfl_core.methods.supfl_time.targets import AlignedVideo, align_videos, rough_steps
from supfl_core.methods.supfl_time.tuner import Tuner
from supfl_core.scores.picks import benchmark_k, mean_scores
from supfl_core.selection.labelled import Interval

Network: TypeAlias = Mapping[str, Floats]
LONGEST_STEP = 28  # In segments. Longer steps are read at a coarser pace.
MOST_UNMARKED = 48
BLEND = 0.7  # The largest share of another video in the harder copy of a held-out one.
BLEND_PERIOD = 2.7  # Typical steps in which that share rises from 0 and falls again.


@dataclass(frozen=True, eq=False)
class Validation:
    """What the held-out videos showed.

    Attributes:
        calibration: The coefficients of `confidence`, or None where no video could be held out.
        found: For each step, in how many held-out videos it was found, of how many that have it.
        accuracy: Shares of held-out segments named right, by what was tried.
        signals: For each of several signals, that share with it alone and without it.
        loss_weight: The weight of eq. (6) that the later runs had, if training got that far.
    """

    calibration: Floats | None = None
    found: Sequence[tuple[int, int]] = ()
    accuracy: Mapping[str, float] = field(default_factory=dict)
    signals: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    loss_weight: float | None = None


@dataclass(eq=False)
class _HeldOut:
    marked: list[Video]
    held_out: list[Video]
    networks: list[Network] = field(default_factory=list)


class _Stopped(Exception):
    """The watcher has asked to stop."""


class Training:
    """One fit of `supfl-time`. `show` is given the network in training, as an ensemble of one."""

    def __init__(
        self,
        train: list[Video],
        validation: list[Video],
        settings: TimeSettings,
        seed: int,
        show: Callable[[Ensemble], None],
        on_epoch: OnEpoch,
    ) -> None:
        self._settings, self._seed, self._show, self._on_epoch = settings, seed, show, on_epoch
        self._marked = marked = train + validation if settings.refit else train
        # A video or two of validation would tune by chance, so few videos all take turns.
        pooled = settings.refit and len(marked) <= FEW_VIDEOS
        pairs = folds(marked, [], seed) if pooled else folds(train, validation, seed)
        self._folds = [_HeldOut(*pair) for pair in pairs]
        self._lone = len(train + validation) == 1
        self._tuner = Tuner(settings, benchmark_k(train))
        self._final: list[Network] = []
        self._accuracy: dict[str, float] = {}
        self._run = self._runs = 0

        length = float(np.median([v.n_segments / len(v.representatives) for v in marked]))
        whole = [video.n_segments for video in marked if video.marked_until is None]
        stride, usual = int(np.ceil(length / LONGEST_STEP)), float(np.median(whole or [0]))
        plain = Ensemble(Inputs.fit(marked), length, stride, settings.context, usual_size=usual)
        inputs = Inputs.fit(marked, rough_steps(marked, plain, settings))
        self.ensemble = replace(plain, inputs=inputs)
        aligned, self.step_names = align_videos(train + validation, self.ensemble, settings)
        self._aligned = dict(zip(train + validation, aligned, strict=True))
        self.weights = CostWeights.default_for(len(marked))

    def habits(self, videos: Sequence[Video] = ()) -> Habits:
        """The order and the lengths of the steps in these marked videos, or by default in all."""
        aligned = [self._aligned[video] for video in videos or self._marked]
        typical = self.ensemble.length / self.ensemble.stride
        sizes = [each.alignment.membership.sum(axis=1).clip(min=0.5) / typical for each in aligned]
        return Habits.fit([each.steps for each in aligned], sizes, len(self.step_names))

    def run(self, unmarked: Sequence[Video]) -> Validation:
        """Train, leave all networks in `ensemble`, and return what validation showed."""
        fixed = self._settings.loss_weight
        weights = (
            [1.0, 0.0] if fixed is None and not self._lone else [1 if fixed is None else fixed]
        )
        unmarked = () if self._lone else unmarked[:: -(-len(unmarked) // MOST_UNMARKED) or 1]
        refits = self._settings.refit * (2 if len(self._folds) == 1 and not self._lone else 1)
        self._runs = len(self._folds) * (len(weights) + bool(unmarked)) + refits
        weight = None
        try:
            weight = self._train_folds(weights)
            unmarked = unmarked if unmarked and self._train_students(unmarked, weight) else ()
            everything = _HeldOut(self._marked, [], self._networks())
            videos = self._with_pseudo_labels(everything, unmarked)
            for i in range(refits):
                stage = f"refit {i + 1} of {refits}" if refits > 1 else "refit"
                self._final.append(self._train(videos, [], weight, stage))
        except _Stopped:
            self._folds = [fold for fold in self._folds if fold.networks]
        signals = self._weigh_signals()
        self.ensemble = replace(self.ensemble, networks=tuple(self._networks()))
        self._tune()
        return replace(self._validation(signals), loss_weight=weight)

    def _networks(self) -> list[Network]:
        return [network for fold in self._folds for network in fold.networks] + self._final

    def _train_folds(self, weights: Sequence[float]) -> float:
        """Keep the first weight of eq. (6) and its networks, unless the second is proven better."""
        for weight in weights:
            for fold in self._folds:
                videos = [self._aligned[video] for video in fold.marked]
                stage = self._stage(fold, "" if weight == weights[0] else "without eq. (6)")
                fold.networks.append(self._train(videos, fold.held_out, weight, stage))
        if len(weights) == 1:
            return weights[0]
        merits = [self._merits(slice(i, i + 1)) for i in (0, 1)]
        self._accuracy["with eq. (6)"], self._accuracy["without eq. (6)"] = np.mean(
            merits, 1
        ).tolist()
        best = int(proven_gain(merits[1], merits[0]) > 0)
        for fold in self._folds:
            del fold.networks[1 - best]
        return weights[best]

    def _train_students(self, unmarked: Sequence[Video], weight: float) -> bool:
        """Self-training. The students stay if they improve on their teachers in validation."""
        before, students = self._merits(), []
        for fold in self._folds:
            videos, stage = self._with_pseudo_labels(fold, unmarked), self._stage(fold, "unmarked")
            students.append(self._train(videos, fold.held_out, weight, f"{stage} videos"))
        for fold, student in zip(self._folds, students, strict=True):
            fold.networks.append(student)
        after = self._merits()
        self._accuracy["marked videos alone"] = float(np.mean(before))
        self._accuracy["with unmarked videos"] = float(np.mean(after))
        if np.mean(after) > np.mean(before):
            return True
        for fold in self._folds:
            fold.networks.pop()
        return False

    def _with_pseudo_labels(self, fold: _HeldOut, unmarked: Sequence[Video]) -> list[AlignedVideo]:
        """The fold's marked videos, and the unmarked ones with the steps that it finds in them."""
        ensemble = replace(self.ensemble, networks=tuple(fold.networks))
        habits, labelled = self.habits(fold.marked), []
        for video in unmarked:
            one_run = ensemble.is_one_run(video.n_segments)
            points = ensemble.coarse(ensemble.inputs(video))[: None if one_run else 2000]
            steps = self._steps(ensemble.predict_coarse(points, one_run), habits)
            owners = _painted([s._replace(label=i) for i, s in enumerate(steps)], len(points), -1)
            labels, firsts, ends = np.transpose(steps)
            alignment = Alignment.of(owners, len(steps))
            labelled.append(AlignedVideo(points, (firsts + ends) // 2, labels, alignment, one_run))
        # The marked videos stay about a quarter of what is seen.
        repeats = max(round(len(labelled) / len(fold.marked) / 3), 1)
        return repeats * [self._aligned[video] for video in fold.marked] + labelled

    def _train(
        self, videos: list[AlignedVideo], held_out: Sequence[Video], weight: float, stage: str
    ) -> Network:
        from supfl_core.methods.supfl_time.optimization import train_network

        rng, total = np.random.default_rng([self._seed, self._run]), self._settings.epochs
        settings, n_steps = replace(self._settings, loss_weight=weight), len(self.step_names)
        inputs = [self.ensemble.inputs(video) for video in held_out]
        for state in train_network(videos, n_steps, self.ensemble, settings, rng):
            ensemble = replace(self.ensemble, networks=(state.weights,))
            self._show(ensemble)
            scores = mean_scores(
                self._tuner.scores(video, ensemble.predict(points), self.weights)
                for video, points in zip(held_out, inputs, strict=True)
            )
            curves = state.losses, state.violated, scores
            if self._on_epoch(Epoch(state.number, total, *curves, stage, self._run, self._runs)):
                # A network that was cut short would only outvote those that were finished.
                if not self._networks():
                    self._folds[0].networks.append(state.weights)
                raise _Stopped
        self._run += 1
        return state.weights

    def _steps(self, prediction: Prediction, habits: Habits) -> list[Interval]:
        return StepProblem(prediction.evidence(self.weights), habits).steps()

    def _stage(self, fold: _HeldOut, what: str) -> str:
        count = len(self._folds)
        number = f"fold {self._folds.index(fold) + 1} of {count}" if count > 1 else ""
        return ", ".join(filter(None, (number, what)))

    def _held_out(
        self, networks: slice = slice(None), silent: Sequence[str] = ()
    ) -> list[list[tuple[Prediction, list[Interval], Ints]]]:
        """For each held-out video and a harder copy: the prediction, its steps, and the truth.

        The truth is the alignment with the video's marks. The copy has another video blended in:
        marked videos are often cleaner than new ones, and leave too few mistakes to learn from.
        """
        inputs = self.ensemble.inputs.without(*silent)
        results = []
        for fold in self._folds:
            ensemble = replace(self.ensemble, networks=tuple(fold.networks[networks]))
            habits = self.habits(fold.marked)
            for i, video in enumerate(fold.held_out):
                aligned = self._aligned[video]
                truth = aligned.alignment.chances(aligned.steps, len(self.step_names)).argmax(1)
                points = ensemble.coarse(inputs(video))
                other = ensemble.coarse(inputs(fold.held_out[i - 1]))
                other = other[(np.arange(len(points)) + len(other) // 2) % len(other)]
                period = BLEND_PERIOD * ensemble.length / ensemble.stride
                share = BLEND * np.sin(np.pi * np.arange(len(points))[:, None] / period) ** 2
                copies = points, (points + share * (other - points)).astype(np.float32)
                predictions = [ensemble.predict_coarse(copy, aligned.whole) for copy in copies]
                results.append([(p, self._steps(p, habits), truth) for p in predictions])
        return results

    def _merits(self, networks: slice = slice(None), silent: Sequence[str] = ()) -> list[float]:
        """For each held-out video, the share of its segments that are named right."""
        idle = len(self.step_names)
        return [
            float(np.mean([_painted(steps, len(true), idle) == true for _, steps, true in copies]))
            for copies in self._held_out(networks, silent)
        ]

    def _weigh_signals(self) -> dict[str, tuple[float, float]]:
        """Measure each signal alone and left out, and silence one that clearly does harm."""
        names = [] if self._lone else list(self.ensemble.inputs.signals or ())
        if not names:
            return {}
        together = self._merits()
        self._accuracy["all signals"] = float(np.mean(together))
        without = {name: self._merits(silent=[name]) for name in names}
        alone = {name: self._merits(silent=[n for n in names if n != name]) for name in names}
        worst = max(names, key=lambda name: proven_gain(without[name], together))
        if proven_gain(without[worst], together) > 0.01:
            self.ensemble = replace(self.ensemble, inputs=self.ensemble.inputs.without(worst))
        return {n: (float(np.mean(alone[n])), float(np.mean(without[n]))) for n in names}

    def _tune(self) -> None:
        held_out = []
        for fold in self._folds:
            ensemble = replace(self.ensemble, networks=tuple(fold.networks))
            held_out += [
                (video, ensemble.predict(ensemble.inputs(video))) for video in fold.held_out
            ]
        self.weights = self._tuner.best_weights(held_out, self.weights)

    def _validation(self, signals: Mapping[str, tuple[float, float]]) -> Validation:
        if self._lone:
            return Validation()
        results = self._held_out()
        cases = [case for copies in results for case in copies]
        rows = np.concatenate([confidence.evidence(p, steps) for p, steps, _ in cases])
        right = np.concatenate([confidence.named_right(true, steps) for _, steps, true in cases])
        found = []
        for label in range(len(self.step_names)):
            having = [copies for copies in results if label in copies[0][2]]
            hits = [all(any(s.label == label for s in c[1]) for c in copies) for copies in having]
            found.append((sum(hits), len(hits)))
        return Validation(confidence.calibrate(rows, right), found, self._accuracy, signals)


def _painted(steps: Sequence[Interval], n: int, idle: int) -> Ints:
    """(n,) each segment's label."""
    labels = np.full(n, idle)
    for label, first, end in steps:
        labels[first:end] = label
    return labels
