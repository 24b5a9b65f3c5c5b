"""`supfl-time`: SupFL that knows about time, and finds named steps with idle time between them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, replace
from typing import TYPE_CHECKING, cast

import numpy as np

from supfl_core.base.arrays import Floats
from supfl_core.base.errors import LimitError
from supfl_core.base.limits import MAX_STEP_NAMES
from supfl_core.base.progress import Epoch, OnEpoch
from supfl_core.base.summary import Summary
from supfl_core.base.video import Video
from supfl_core.learning.pointwise import Projection, Scaling
from supfl_core.learning.validation import FEW_VIDEOS, Scores, folds_by_person, person_of
from supfl_core.methods.decoding import LAM, Label, StepProblem, named_chapters
from supfl_core.methods.model_file import State, prefixed, under
from supfl_core.methods.problems import Problem, problem_on
from supfl_core.methods.step_method import StepMethod
from supfl_core.methods.supfl_time.inputs import Inputs, SignalGroup
from supfl_core.methods.supfl_time.network import (
    WEIGHT_NAMES,
    CostWeights,
    Ensemble,
    Prediction,
    TimeSettings,
)
from supfl_core.methods.verdict import HeldOut, Validation, signs
from supfl_core.scores.picks import available_scores, benchmark_k, mean_scores, runs
from supfl_core.selection.labelled import Interval

if TYPE_CHECKING:
    from supfl_core.methods.supfl_time.training import Course

NETWORKS = 3  # At least. Each view of the signals gets equally many.
MOST_SCORED = 400  # Selection takes quadratic time, so longer videos are scored on a sample.
MOST_GUESSES = 8
_READING = ("length", "stride", "usual_size", "own_looks")


class SupflTime(StepMethod[TimeSettings]):
    """Learns from marks what the steps look like, their order and their lengths."""

    name = "supfl-time"
    settings_type = TimeSettings
    learns_from_answers = True
    tuning = ({"learning_rate": 3e-3}, {"epochs": 40}, {"rho_inter": 1.0})
    _ensemble: Ensemble
    _chapter_price: float | None = None  # If it is set, the model's own steps are `named_chapters`.
    _last_prediction: tuple[Ensemble, Video, Prediction] | None = None

    def read(self, video: Video) -> Prediction:
        """Predict what each segment shows.

        Args:
            video: A video with features like those of the training videos.

        Returns:
            Each segment's chances of each step, of a step's middle and of a boundary.
        """
        # A summary asks several times, and Explore again for each λ.
        last = self._last_prediction
        if last is None or last[0] is not self._ensemble or last[1] is not video:
            prediction = cast(Prediction, super().evidence(video))
            last = self._last_prediction = self._ensemble, video, prediction
        return last[2]

    evidence = read

    def problem(self, video: Video) -> Problem:
        """The labelled programme, or with `intervals` off, eq. (1) as the paper has it."""
        if self.settings.intervals:
            return super().problem(video)
        return problem_on(self.embed(video), "admm", self.read(video).opening)

    def appearance(self, video: Video) -> Floats:
        """The embedding without its clock."""
        return self.read(video).appearance

    def state(self) -> State:
        ensemble, inputs, steps = self._ensemble, self._ensemble.inputs, super().state()
        arrays = {
            **steps.arrays,
            **vars(inputs.projection),
            **prefixed("scaling", vars(inputs.scaling)),
        }
        for name in WEIGHT_NAMES:
            arrays[name] = np.array([net[name] for net in ensemble.networks], dtype=np.float16)
        values = {name: getattr(ensemble, name) for name in _READING}
        values |= {"blend": asdict(ensemble.weights), "validation": vars(self.validation)}
        values |= {"signals": inputs.signals, "moving": inputs.moving, "unrest": inputs.unrest}
        values |= {"views": [view._asdict() for view in inputs.views]}
        values |= {"chapter_price": self._chapter_price}
        return State(arrays, {**steps.values, **values})

    def restore(self, state: State) -> None:
        super().restore(state)
        arrays, values = state.arrays, state.values
        inputs = Inputs(
            Projection(arrays["mean"], arrays["basis"]),
            Scaling(**under("scaling", state.arrays)),
            values["signals"] or {},
            values["moving"],
            values["unrest"],
            [SignalGroup(**view) for view in values["views"]],
        )
        networks = tuple(
            {name: arrays[name][i].astype(np.float32) for name in WEIGHT_NAMES}
            for i in range(len(arrays["input"]))
        )
        weights, reading = CostWeights(**values["blend"]), {name: values[name] for name in _READING}
        self._ensemble = Ensemble(inputs, self.settings, weights, networks=networks, **reading)
        self.validation = Validation(**values["validation"])
        self._chapter_price = values.get("chapter_price")

    def _evidence(self, video: Video) -> Prediction:
        return self._ensemble.read(self._ensemble.inputs(video), self.habits)

    def _embed(self, video: Video) -> Floats:
        return self.read(video).points if self.settings.intervals else self.appearance(video)

    def _summarize(self, video: Video, k: int | None, lam: float | None) -> Summary:
        if self._chapter_price is None or k is not None or lam is not None:
            return super()._summarize(video, k, lam)
        chapters = named_chapters(self.read(video), self.habits, self._chapter_price)
        steps = tuple(
            self.labels[label].found(0, video.edges[[first, end]], None, pick)
            for label, first, end, pick in chapters
            if not self.labels[label].dropped
        )
        return Summary(video.name, self.name, steps, video.edges)

    def _fit(self, train: list[Video], validation: list[Video], on_epoch: OnEpoch) -> None:
        self._chapter_price = None
        for epoch in self._epochs(train, validation):
            if on_epoch(epoch):
                break
        if not self.settings.intervals:
            self.calibrate([video for video in train + validation if video.exhaustive])

    def _epochs(self, videos: list[Video], validation: list[Video]) -> Iterator[Epoch]:
        """Train the model, and then try folds. After each epoch the model is fit to be used.

        Each fold starts from nothing. Its scaling, its alignment and its network see none of the
        marks that it is scored on.
        """
        from supfl_core.methods.supfl_time.training import Course

        settings, train = self.settings, [video for video in videos if video.exhaustive]
        marked = train + validation if settings.refit else train
        names = {mark.name for video in marked for mark, _ in video.marked_steps}
        if settings.use_names and len(names) > MAX_STEP_NAMES:
            raise LimitError(
                f"The marks have {len(names):,} different names, and supfl-time takes up to "
                f"{MAX_STEP_NAMES}. Give all marks of a step one name, or set use_names=False."
            )
        # Networks that learn from few videos are unsure, so the raw features count more.
        weights = CostWeights(raw=CostWeights.raw * (1 + 4 / len(marked) ** 2))
        whole = Course(marked, settings, weights)
        self.habits, self.lam, self.validation = whole.habits, LAM, Validation()
        self.labels = tuple(
            Label(name) if name else Label(f"Step {place + 1}", "numbered")
            for name, place in zip(whole.names, np.argsort(self.habits.usual_order()), strict=True)
        )
        # A video or two of validation would say little, so few videos all take turns.
        given = validation and not (settings.refit and len(marked) <= FEW_VIDEOS)
        folds = [(train, validation)] if given else folds_by_person(marked, self.seed)
        rounds = -(-NETWORKS // len(whole.ensemble.inputs.views))

        def epochs(
            course: Course, held_out: list[Video], stage: str, run: int
        ) -> Iterator[tuple[Ensemble, Epoch]]:
            scored, rng = set(map(person_of, held_out)), np.random.default_rng([self.seed, run])
            answered = [v for v in videos if not v.exhaustive and person_of(v) not in scored]
            inputs = {video: course.ensemble.inputs(video) for video in held_out}
            k, place = benchmark_k(train), (stage, run, rounds + len(folds))
            for number, (ensemble, losses, violated) in enumerate(course.train(answered, rng)):
                scores = mean_scores(
                    self._scores(v, ensemble.predict(inputs[v]), k) for v in inputs
                )
                yield ensemble, Epoch(number, settings.epochs, losses, violated, scores, *place)

        finished = whole.ensemble.networks
        for i in range(rounds):
            for ensemble, epoch in epochs(whole, [], f"network {i + 1} of {rounds}", i):
                # A network that was cut short would only outvote those that were finished.
                self._ensemble = replace(ensemble, networks=finished or ensemble.networks)
                yield epoch
            finished += ensemble.networks
            self._ensemble = replace(ensemble, networks=finished)
        trials: list[HeldOut] = []
        for i, (learned, held_out) in enumerate(folds):
            fold, stage = Course(learned, settings, weights), f"fold {i + 1} of {len(folds)}"
            for ensemble, epoch in epochs(fold, held_out, stage, rounds + i):
                fold.ensemble = ensemble
                yield epoch
            trials += [_trial(whole, fold, video) for video in held_out]
            self.validation = Validation.of(trials, whole.idle_unclear)

    def _scores(self, video: Video, prediction: Prediction, k: int) -> Scores:
        """The paper's scores of eq. (1) alone, which are quick enough to have after every epoch."""
        n, intervals = video.n_segments, self.settings.intervals
        every = -(-n // MOST_SCORED)
        points = (prediction.points if intervals else prediction.appearance)[::every]
        # Local search nearly always finds ADMM's answer, and spares it the proof.
        opening = prediction.opening[::every] / every
        problem = problem_on(points, "intervals" if intervals else "greedy", opening)
        assignment = problem.solve(min(k, len(points))).assignment
        return available_scores(video, np.repeat(assignment * every, every)[:n])


def _trial(whole: Course, fold: Course, video: Video) -> HeldOut:
    """Try a trained fold on a recording that it held out, in the labels of the `whole` model."""
    # A fold's step is the whole model's of that name, or else the one that it shares most with.
    ours, theirs = (np.concatenate(list(map(x.labels, fold.videos))) for x in (whole, fold))
    labels = [
        whole.names.index(name)
        if name
        else int(np.bincount(ours[(theirs == i) & (ours >= 0)], minlength=1).argmax())
        for i, name in enumerate(fold.names)
    ]
    inputs, truth = fold.ensemble.inputs, whole.labels(video)
    points, signals = inputs(video), set(inputs.signals)

    def found(heard: Iterable[str] | None) -> tuple[Prediction, list[Interval]]:
        prediction = fold.ensemble.read(inputs.only(points, heard), fold.habits)
        return prediction, StepProblem(prediction, fold.habits).steps()

    def timed(steps: Iterable[Sequence[int]], edges: Floats = video.edges) -> Floats:
        rows = [(labels[label], edges[a], edges[b]) for label, a, b in steps if label >= 0]
        return np.reshape(rows, (-1, 3))

    prediction, steps = found(None)
    guesses = [
        timed(((own[a], a, b) for a, b in runs(own)), np.linspace(0, video.duration, len(own) + 1))
        for own in (lesson.labels for lesson in fold.lessons[:MOST_GUESSES])
    ]
    marks = [
        whole.names.index(mark.name)
        if mark.name and mark.name in whole.names
        else int(truth[video.segment_at(mark.time)])
        for mark, _ in video.marked_steps
    ]
    return HeldOut(
        video,
        marks,
        len(fold.videos) / len(whole.videos),
        timed(steps),
        signs(prediction, fold.habits, steps),
        [np.bincount(truth[a:b] + 1).argmax() - 1 == labels[label] for label, a, b in steps],
        guesses,
        {x: (timed(found({x})[1]), timed(found(signals - {x})[1])) for x in sorted(signals)},
    )
