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
from supfl_core.learning.time_aware.lessons import Lesson, make_lessons
from supfl_core.learning.time_aware.naming import Grammar
from supfl_core.learning.time_aware.reading import Blend, Reader, Reading
from supfl_core.learning.time_aware.settings import TimeSettings
from supfl_core.learning.validation import FEW_VIDEOS, folds
from supfl_core.methods.facility import FacilityMethod, Problem
from supfl_core.methods.protocol import State
from supfl_core.methods.supfl_time_tuning import Judge, problem_of
from supfl_core.scores.tally import benchmark_k, mean_scores

INPUT_SIZE = 64
LONGEST_STEP = 28  # In segments. Longer steps are read at a coarser pace.


class SupflTime(FacilityMethod[TimeSettings]):
    """Learns distances and opening costs from marks, and cuts a video into its best intervals.

    A network is trained for each fold of the marked videos. What they make of their held-out
    videos sets the blend of costs and λ. One more then learns from all videos, and all vote.
    """

    name = "supfl-time"
    settings_type = TimeSettings
    learns = True
    solver = "intervals"
    tuning = ({"learning_rate": 3e-3}, {"epochs": 40}, {"rho_inter": 1.0})

    def __init__(self, seed: int = 0, **settings: Any) -> None:
        super().__init__(seed, **settings)
        self.blend = Blend()
        self.step_names: tuple[str, ...] = ()
        """The steps that the marks were sorted into; a name is empty where the marks had none."""
        self._reader: Reader
        self._grammar: Grammar
        self._last_read: tuple[Reader, Video, Reading] | None = None

    def problem(self, video: Video) -> Problem:
        return problem_of(self.read(video), self.blend, self.settings)

    def read(self, video: Video) -> Reading:
        """For each segment, the chances of each step, of a step's middle and of a boundary."""
        self.check(video)
        # A summary asks several times, and Explore again for each λ.
        reader, last = self._reader, self._last_read
        if last is None or last[0] is not reader or last[1] is not video:
            last = self._last_read = reader, video, reader.read(video.features)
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
        reader = self._reader
        arrays = vars(reader.projection) | vars(self._grammar)
        for name in reader.networks[0]:
            arrays[name] = np.array([net[name] for net in reader.networks], dtype=np.float16)
        values = {"length": reader.length, "stride": reader.stride, "blend": asdict(self.blend)}
        return State(arrays, values | {"step_names": self.step_names})

    def restore(self, state: State) -> None:
        arrays, values = dict(state.arrays), state.values
        self.blend, self.step_names = Blend(**values["blend"]), tuple(values["step_names"])
        self._grammar = Grammar(arrays.pop("follows"), arrays.pop("returns"))
        projection = Projection(arrays.pop("mean"), arrays.pop("basis"))
        networks = tuple(
            {name: stack[i].astype(np.float32) for name, stack in arrays.items()}
            for i in range(len(arrays["input"]))
        )
        self._reader = Reader(
            projection, values["length"], values["stride"], self.settings.context, networks
        )

    def _embed(self, video: Video) -> Floats:
        reading = self.read(video)
        return (reading.embedding if self.settings.intervals else reading.looks)(self.blend)

    def _fit(self, train: list[Video], validation: list[Video], on_epoch: OnEpoch) -> None:
        taught = train + validation if self.settings.refit else train
        # A video or two of validation would tune by chance, so few videos all take turns.
        pooled = self.settings.refit and len(taught) <= FEW_VIDEOS
        pairs = folds(taught, [], self.seed) if pooled else folds(train, validation, self.seed)
        lessons = self._prepare(taught)
        judge = Judge(self.settings, benchmark_k(train))
        runs = [(f"fold {i + 1} of {len(pairs)}", *pair) for i, pair in enumerate(pairs)]
        if len(pairs) == 1:
            runs = [("", *pairs[0])]
        if self.settings.refit:
            runs.append(("refit", taught, []))
        networks: list[Mapping[str, Floats]] = []
        held_out: list[tuple[Video, Reading]] = []
        for index, (stage, fit_on, score_on) in enumerate(runs):
            course = [lessons[video] for video in fit_on]
            stopped = self._train(course, score_on, judge, index, stage, on_epoch)
            # A network that was cut short would only outvote those that were finished.
            if not networks or self.history[-1].number == self.settings.epochs:
                networks += self._reader.networks
                held_out += [(video, self.read(video)) for video in score_on]
            if stopped:
                break
        self._reader = replace(self._reader, networks=tuple(networks))
        if len(train + validation) == 1:
            # The networks know a lone video by heart, which would set λ too high for any other.
            # Played backwards it is new to them, and has as many steps.
            held_out = [(train[0], self._reader.read(train[0].features[::-1]))]
        self.blend = judge.best_blend(held_out, self.blend)
        self.lam = judge.calibrated_lam(held_out, self.blend)

    def _prepare(self, videos: Sequence[Video]) -> dict[Video, Lesson]:
        """Set everything that needs no network, and return what the networks will be taught."""
        length = float(np.median([v.n_segments / len(v.representatives) for v in videos]))
        projection = Projection.fit([video.features for video in videos], INPUT_SIZE)
        stride = int(np.ceil(length / LONGEST_STEP))
        self.blend = Blend.after(len(videos))
        self._reader = Reader(projection, length, stride, self.settings.context)
        lessons, self.step_names = make_lessons(videos, self._reader, self.settings)
        self._grammar = Grammar.fit(lessons, len(self.step_names))
        return dict(zip(videos, lessons, strict=True))

    def _train(
        self,
        lessons: Sequence[Lesson],
        validation: Sequence[Video],
        judge: Judge,
        index: int,
        stage: str,
        on_epoch: OnEpoch,
    ) -> bool:
        """Train one network, left as the reader's only one. Returns whether told to stop."""
        from supfl_core.learning.time_aware.training import train_network

        rng = np.random.default_rng([self.seed, index])
        total = self.settings.epochs
        for state in train_network(lessons, len(self.step_names), self._reader, self.settings, rng):
            self._reader = replace(self._reader, networks=(state.weights,))
            scores = mean_scores(judge.scores(v, self.read(v), self.blend) for v in validation)
            if on_epoch(Epoch(state.number, total, state.losses, state.violated, scores, stage)):
                return True
        return False
