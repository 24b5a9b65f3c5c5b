"""`supfl-time`: SupFL that knows about time, and finds named steps with idle time between them."""

from collections.abc import Sequence
from dataclasses import asdict, fields, replace
from typing import Any

import numpy as np

from supfl_core.base.arrays import Floats, Ints
from supfl_core.base.errors import InputError
from supfl_core.base.progress import OnEpoch
from supfl_core.base.summary import FoundStep, Summary
from supfl_core.base.video import Video
from supfl_core.learning.inputs import Projection
from supfl_core.learning.scaling import Scaling
from supfl_core.methods.facility import FacilityMethod
from supfl_core.methods.protocol import Capabilities, Problem, State, with_familiarity
from supfl_core.methods.supfl_time.confidence import confidences, evidence
from supfl_core.methods.supfl_time.decoding import Decoder, Durations, trimmed
from supfl_core.methods.supfl_time.ensemble import CostWeights, Ensemble, Prediction
from supfl_core.methods.supfl_time.fitting import Fit, Validation
from supfl_core.methods.supfl_time.inputs import Inputs
from supfl_core.methods.supfl_time.naming import Grammar
from supfl_core.methods.supfl_time.settings import TimeSettings
from supfl_core.methods.supfl_time.tuner import problem_of
from supfl_core.selection import distances
from supfl_core.selection.labelled import Interval
from supfl_core.selection.search import spread

USUAL_PACE = 1.45  # Training varies the pace about this much, so the networks need no help.
MOST_PACE = 4.5


class SupflTime(FacilityMethod[TimeSettings]):
    """Learns from marks what the steps look like, their order and their lengths.

    With neither `k` nor `lam`, it chooses steps, names and idle time together, and the chapters
    are those steps with the idle time shared out. With one of them, it cuts the video into its
    best chapters, and the steps are those chapters less their idle time.

    Attributes:
        blend: How much each term counts in the distances and in the opening costs.
        step_names: The steps that the marks were sorted into; "" where the marks had no name.
        validation: What the held-out videos showed.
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
        self.validation = Validation()
        self._ensemble: Ensemble
        self._grammar: Grammar
        self._durations: Durations | None = None  # Models of format version 1 have none.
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
            points = ensemble.inputs(video)
            prediction = ensemble.at_pace(self._pace(points)).predict(points)
            last = self._last_prediction = ensemble, video, prediction
        return last[2]

    def summary_of(
        self, video: Video, picks: Ints, assignment: Ints | None = None, lam: float | None = None
    ) -> Summary:
        """Complete picks into a summary whose chapters and steps bear the names of the marks."""
        summary, chances = super().summary_of(video, picks, assignment, lam), self.read(video).steps
        cuts = np.searchsorted(video.edges, [chapter.start for chapter in summary.chapters])
        cuts = np.append(cuts, video.n_segments)
        steps = {
            int(pick): trimmed(chances, Interval(label, cuts[i], cuts[i + 1]), pick)
            for i, (label, pick) in enumerate(
                zip(self._grammar.decode(chances, cuts), summary.representatives, strict=True)
            )
            if label >= 0
        }
        return self._with_steps(video, summary, steps)

    def state(self) -> State:
        ensemble, inputs, validation = self._ensemble, self._ensemble.inputs, self.validation
        arrays = vars(inputs.projection) | vars(self._grammar)
        for prefix, part in (("scaling", inputs.scaling), ("durations", self._durations)):
            arrays |= {f"{prefix}.{k}": v for k, v in vars(part).items()} if part else {}
        for name in ensemble.networks[0]:
            arrays[name] = np.array([net[name] for net in ensemble.networks], dtype=np.float16)
        values = {name: getattr(ensemble, name) for name in ("length", "stride", "usual_size")}
        values |= {"blend": asdict(self.blend), "step_names": self.step_names}
        values |= {"signals": inputs.signals, "moving": inputs.moving}
        return State(arrays, values | {"validation": vars(validation)})

    def restore(self, state: State) -> None:
        arrays, values = dict(state.arrays), state.values

        def take(cls: Any, prefix: str = "") -> Any:
            names = [prefix + each.name for each in fields(cls)]
            return cls(*map(arrays.pop, names)) if not prefix or names[0] in arrays else None

        self.blend, self.step_names = CostWeights(**values["blend"]), tuple(values["step_names"])
        self.validation = Validation(**values.get("validation", {}))
        self._grammar, self._durations = take(Grammar), take(Durations, "durations.")
        inputs = Inputs(
            take(Projection),
            take(Scaling, "scaling."),
            values.get("signals"),
            values.get("moving", ()),
        )
        networks = tuple(
            {name: stack[i].astype(np.float32) for name, stack in arrays.items()}
            for i in range(len(arrays["input"]))
        )
        length, stride, usual = values["length"], values["stride"], values.get("usual_size")
        self._ensemble = Ensemble(inputs, length, stride, self.settings.context, networks, usual)

    @property
    def silent_signals(self) -> list[str]:
        """The signals that validation showed to do harm, and that the trained model leaves out."""
        return self._ensemble.inputs.silent

    def __supfl_capabilities__(self) -> Capabilities:
        found = zip(self._titles(), map(tuple, self.validation.found), strict=False)
        return Capabilities(
            lambda video: self.read(video).appearance(self.blend),
            self.problem,
            steps=self._own_summary if self._durations and self.settings.intervals else None,
            fit_with_unmarked=self._fit,
            found=dict(found) if self.validation.found else {},
            signal_worth=self.validation.signals,
        )

    def _embed(self, video: Video) -> Floats:
        prediction = self.read(video)
        if self.settings.intervals:
            return prediction.embedding(self.blend)
        return prediction.appearance(self.blend)

    def _fit(
        self,
        train: list[Video],
        validation: list[Video],
        on_epoch: OnEpoch,
        unmarked: Sequence[Video] = (),
    ) -> None:
        def show(ensemble: Ensemble) -> None:
            self._ensemble = ensemble

        fit = Fit(train, validation, self.settings, self.seed, show, on_epoch)
        decoder = fit.decoder()
        self._grammar, self._durations = decoder.grammar, decoder.durations
        self.step_names, self.blend, self.validation = fit.step_names, fit.weights, Validation()
        self.lam, self.validation = fit.run(unmarked)
        self._ensemble, self.blend = fit.ensemble, fit.weights

    def _pace(self, points: Floats) -> float:
        """How many times as long as in training the steps take, or 1 if that is near enough.

        A video of twice the usual length is a slow run, or else two runs or one with more steps.
        It is read both ways, and the reading whose steps have their usual lengths wins.
        """
        ratio = len(points) / (self._ensemble.usual_size or len(points))
        if self._durations is None or not USUAL_PACE < max(ratio, 1 / ratio) <= MOST_PACE:
            return 1.0
        decoder = Decoder(self._grammar, self._durations, self.blend)

        def misfit(pace: float) -> float:
            prediction = self._ensemble.at_pace(pace).predict(points)
            steps = decoder.steps(prediction, one_run=False)
            return abs(decoder.durations.log_pace(steps, prediction.length))

        return min((1.0, ratio), key=misfit)

    def _own_summary(self, video: Video, min_length: float) -> Summary:
        assert self._durations
        prediction, n = self.read(video), video.n_segments
        if len(video.order) > n:
            raise InputError(f"Video {video.name!r} has fewer segments than its order has steps.")
        labels = {name.casefold(): i for i, name in enumerate(self.step_names)}
        steps = Decoder(self._grammar, self._durations, self.blend).steps(
            prediction,
            order=[labels.get(name.casefold(), -1) for name in video.order]
            if any(labels)
            else (self._unnamed_order(len(video.order))),
            least=int(np.ceil(min_length / np.diff(video.edges).min() - 1e-6)),
            one_run=prediction.one_run,
        )
        embedding, opening = prediction.embedding(self.blend), prediction.opening(self.blend)
        picks = np.array([_representative(embedding, opening, step) for step in steps])
        _, firsts, ends = np.transpose(steps)
        assignment = picks[np.searchsorted((ends[:-1] + firsts[1:]) // 2, np.arange(n), "right")]
        summary = super().summary_of(video, picks, assignment, self.lam)
        return self._with_steps(
            video, summary, dict(zip(picks.tolist(), steps, strict=True)), video.order
        )

    def _unnamed_order(self, count: int) -> list[int]:
        """Steps without names are taken to come in their usual order, if there are as many."""
        usual = self._grammar.usual_order()
        return usual if len(usual) == count else [-1] * count

    def _with_steps(
        self, video: Video, summary: Summary, steps: dict[int, Interval], names: Sequence[str] = ()
    ) -> Summary:
        """Add the steps, given by their picks, and name the chapters after them."""
        titles, calibration = self._titles(), self.validation.calibration
        sure: list[Any] = [None] * len(steps)
        if calibration is not None and steps:
            rows = evidence(self.read(video), list(steps.values()))
            sure = confidences(rows, np.asarray(calibration)).tolist()
        found, chapter_names = [], {}
        for i, (pick, (label, first, end)) in enumerate(steps.items()):
            chapter_names[pick] = names[i] if names else self.step_names[label]
            start, stop = video.edges[[first, end]].tolist()
            name = chapter_names[pick] or titles[label]
            found.append(FoundStep(name, start, stop, sure[i] if label >= 0 else None, pick))
        chapters = tuple(
            replace(chapter, name=chapter_names.get(chapter.representative) or chapter.name)
            for chapter in summary.chapters
        )
        summary = replace(summary, chapters=chapters, found_steps=tuple(found))
        return with_familiarity(self, video, summary)

    def _titles(self) -> list[str]:
        """The steps' names, with a number by their usual order for those that have none."""
        if all(self.step_names):
            return list(self.step_names)
        places = np.argsort(self._grammar.usual_order())
        return [name or f"Step {i + 1}" for name, i in zip(self.step_names, places, strict=True)]


def _representative(embedding: Floats, opening: Floats, step: Interval) -> int:
    """The step's cheapest representative. Of a very long step, a sample is searched."""
    segments = spread(np.arange(step.first, step.end), 256)
    summed = distances(embedding[segments]).mean(axis=1) * (step.end - step.first)
    return int(segments[(summed + opening[segments]).argmin()])
