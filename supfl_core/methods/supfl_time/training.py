"""A whole fit: the model from all marked recordings, and then the same again with some held out.

Each fold starts from nothing. Its scaling, its alignment and its network see none of the marks that
it is scored on.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from supfl_core.base.arrays import Bools, Floats, Ints
from supfl_core.base.errors import LimitError
from supfl_core.base.limits import MAX_STEP_NAMES
from supfl_core.base.progress import Epoch, OnEpoch
from supfl_core.base.video import Video
from supfl_core.learning.validation import FEW_VIDEOS, Scores
from supfl_core.methods.decoding import StepProblem
from supfl_core.methods.problems import problem_on
from supfl_core.methods.supfl_time import confidence
from supfl_core.methods.supfl_time.ensemble import CostWeights, Ensemble, Prediction
from supfl_core.methods.supfl_time.lessons import Course
from supfl_core.methods.supfl_time.settings import TimeSettings
from supfl_core.methods.verdict import (
    HeldOutRecording,
    Timed,
    Validation,
    folds_by_person,
    person_of,
)
from supfl_core.scores.picks import available_scores, benchmark_k, mean_scores, runs
from supfl_core.selection.labelled import Interval

NETWORKS = 3  # At least. Each view of the signals gets equally many.
MOST_SCORED = 400  # Selection takes quadratic time, so longer videos are scored on a sample.
MOST_GUESSES = 8


class _Stopped(Exception):
    """The watcher has asked to stop."""


class Training:
    """One fit of `supfl-time`.

    `partial` has the recordings of which only some moments are known. They only train.

    Attributes:
        course: What all marked recordings teach.
        ensemble: The model's networks as they stand, during the fit too.
    """

    def __init__(
        self,
        train: list[Video],
        validation: list[Video],
        partial: list[Video],
        settings: TimeSettings,
        seed: int,
    ) -> None:
        self._settings, self._seed, self._partial = settings, seed, partial
        self._marked = marked = train + validation if settings.refit else train
        names = {mark.name for video in marked for mark, _ in video.marked_steps}
        if settings.use_names and len(names) > MAX_STEP_NAMES:
            raise LimitError(
                f"The marks have {len(names):,} different names, and supfl-time takes up to "
                f"{MAX_STEP_NAMES}. Give all marks of a step one name, or set use_names=False."
            )
        # A video or two of validation would say little, so few videos all take turns.
        given = validation and not (settings.refit and len(marked) <= FEW_VIDEOS)
        self._folds = [(train, validation)] if given else folds_by_person(marked, seed)
        self.course = Course.of(marked, settings)
        self.ensemble, self.weights = self.course.ensemble, CostWeights.default_for(len(marked))
        self._rounds = -(-NETWORKS // len(self.ensemble.inputs.views))
        self._k, self._run, self._runs = benchmark_k(train), 0, self._rounds + len(self._folds)

    def run(self, on_epoch: OnEpoch) -> Validation:
        """Train, and return what the held-out recordings showed. A stop keeps what is finished."""
        results: list[tuple[HeldOutRecording, Floats, Bools]] = []
        with suppress(_Stopped):
            for i in range(self._rounds):
                finished, stage = self.ensemble.networks, f"network {i + 1} of {self._rounds}"
                for latest in self._epochs(self.course, [], stage, on_epoch):
                    # A network that was cut short would only outvote those that were finished.
                    self.ensemble = replace(latest, networks=finished or latest.networks)
                self.ensemble = replace(latest, networks=finished + latest.networks)
            for i, (marked, held_out) in enumerate(self._folds):
                stage = f"fold {i + 1} of {len(self._folds)}"
                course = Course.of(marked, self._settings)
                *_, ensemble = self._epochs(course, held_out, stage, on_epoch)
                fold = replace(course, ensemble=ensemble)
                results += [self._try(fold, marked, video) for video in held_out]
        if not results:
            return Validation()
        trials, signs, right = zip(*results, strict=True)
        calibration = confidence.calibrate(np.vstack(signs), np.hstack(right))
        sizes = [len(marked) for marked, held_out in self._folds for _ in held_out]
        learned = float(np.mean(sizes)) / len(self._marked)
        return Validation.of(trials, calibration, self.course.idle_unclear, learned)

    def _epochs(
        self, course: Course, held_out: Sequence[Video], stage: str, on_epoch: OnEpoch
    ) -> Iterator[Ensemble]:
        """Train a network for each view, and give them as an ensemble after each epoch."""
        from supfl_core.methods.supfl_time.optimization import train_network

        rng, total = np.random.default_rng([self._seed, self._run]), self._settings.epochs
        scored = set(map(person_of, held_out))
        answers = [course.outlined(v) for v in self._partial if person_of(v) not in scored]
        inputs = [course.ensemble.inputs(video) for video in held_out]
        views = course.ensemble.inputs.views
        trainings = [train_network(course, answers, view, self._settings, rng) for view in views]
        for states in zip(*trainings, strict=True):
            state = states[0]
            ensemble = replace(course.ensemble, networks=tuple(each.weights for each in states))
            yield ensemble
            scores = mean_scores(map(self._scores, held_out, map(ensemble.predict, inputs)))
            curves = state.losses, state.violated, scores
            if on_epoch(Epoch(state.number, total, *curves, stage, self._run, self._runs)):
                raise _Stopped
        self._run += 1

    def _scores(self, video: Video, prediction: Prediction) -> Scores:
        """The paper's scores of eq. (1) alone, which are quick enough to have after every epoch."""
        n, intervals, weights = video.n_segments, self._settings.intervals, self.weights
        every = -(-n // MOST_SCORED)
        points = (prediction.embedding if intervals else prediction.appearance)(weights)[::every]
        opening = prediction.opening(weights)[::every] / every if self._settings.opening else None
        # Local search nearly always finds ADMM's answer, and spares it the proof.
        problem = problem_on(points, "intervals" if intervals else "greedy", opening)
        assignment = problem.solve(min(self._k, len(points))).assignment
        return available_scores(video, np.repeat(assignment * every, every)[:n])

    def _try(
        self, fold: Course, marked: list[Video], video: Video
    ) -> tuple[HeldOutRecording, Floats, Bools]:
        """A fold on a held-out recording: the trial, and the found steps' signs and rightness."""
        labels, ensemble = self._translation(fold, marked), fold.ensemble

        def found(*silent: str) -> tuple[Prediction, list[Interval]]:
            points = ensemble.inputs.without(*silent)(video)
            prediction = ensemble.read(points, fold.habits, self.weights)
            return prediction, StepProblem(prediction.evidence(self.weights), fold.habits).steps()

        def timed(steps: Iterable[Sequence[int]], edges: Floats = video.edges) -> list[Timed]:
            return [Timed(labels[label], edges[a], edges[b]) for label, a, b in steps if label >= 0]

        (prediction, steps), signals = found(), set(ensemble.inputs.signals or ())
        truth, names = self._labels(self.course, self._marked, video), self.course.names
        trial = HeldOutRecording(
            video,
            [
                names.index(mark.name)
                if mark.name and mark.name in names
                else int(truth[video.segment_at(mark.time)])
                for mark, _ in video.marked_steps
            ],
            timed(steps),
            [
                timed(
                    ((own[a], a, b) for a, b in runs(own)),
                    np.linspace(0, video.duration, len(own) + 1),
                )
                for own in (lesson.labels for lesson in fold.lessons[:MOST_GUESSES])
            ],
            {x: (timed(found(*signals - {x})[1]), timed(found(x)[1])) for x in sorted(signals)},
        )
        right = [np.bincount(truth[a:b] + 1).argmax() - 1 == labels[label] for label, a, b in steps]
        return trial, confidence.signs(prediction, fold.habits, steps), np.array(right)

    def _translation(self, fold: Course, marked: list[Video]) -> list[int]:
        """The whole model's label for each of a fold's: by its name, or else by what they share."""
        ours, theirs = (
            np.concatenate([self._labels(course, videos, video) for video in marked])
            for course, videos in ((self.course, self._marked), (fold, marked))
        )
        return [
            self.course.names.index(name)
            if name
            else int(np.bincount(ours[(theirs == i) & (ours >= 0)], minlength=1).argmax())
            for i, name in enumerate(fold.names)
        ]

    @staticmethod
    def _labels(course: Course, marked: list[Video], video: Video) -> Ints:
        """(n,) the step of each of a video's segments by its marks, or -1."""
        lesson = course.lessons[marked.index(video)] if video in marked else course.outlined(video)
        return np.repeat(lesson.labels, int(course.ensemble.stride))[: video.n_segments]
