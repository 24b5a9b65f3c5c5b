"""`supfl-time`: SupFL that knows about time, and finds named steps with idle time between them."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, fields, replace
from typing import Any

import numpy as np

from supfl_core.base.arrays import Floats
from supfl_core.base.progress import OnEpoch
from supfl_core.base.video import Video
from supfl_core.learning.pointwise import Projection
from supfl_core.learning.scaling import Scaling
from supfl_core.methods.decoding import LAM, Evidence, StepProblem
from supfl_core.methods.problems import Problem, problem_on
from supfl_core.methods.protocol import State
from supfl_core.methods.step_method import Label, StepMethod
from supfl_core.methods.supfl_time import confidence
from supfl_core.methods.supfl_time.ensemble import CostWeights, Ensemble, Prediction
from supfl_core.methods.supfl_time.fitting import Training, Validation
from supfl_core.methods.supfl_time.inputs import Inputs
from supfl_core.methods.supfl_time.network import WEIGHT_NAMES
from supfl_core.methods.supfl_time.settings import TimeSettings
from supfl_core.selection.labelled import Interval

USUAL_PACE = 1.45  # Training varies the pace about this much, so the networks need no help.
MOST_PACE = 4.5


class SupflTime(StepMethod[TimeSettings]):
    """Learns from marks what the steps look like, their order and their lengths.

    Attributes:
        blend: How much each term counts in the distances and in the opening costs.
        validation: What the held-out videos showed.
    """

    name = "supfl-time"
    settings_type = TimeSettings
    uses_unmarked = True
    tuning = ({"learning_rate": 3e-3}, {"epochs": 40}, {"rho_inter": 1.0})

    def __init__(self, seed: int = 0, **settings: Any) -> None:
        super().__init__(seed, **settings)
        self.blend = CostWeights()
        self.validation = Validation()
        self._ensemble: Ensemble
        self._last_prediction: tuple[Ensemble, Video, Prediction] | None = None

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
            channels, ensemble = self.check(video), self._ensemble
            points = ensemble.inputs(channels)
            prediction = ensemble.at_pace(self._pace(points)).predict(points)
            last = self._last_prediction = ensemble, video, prediction
        return last[2]

    def evidence(self, video: Video) -> Evidence:
        """The networks' prediction, as the decoder takes it."""
        evidence = self.read(video).evidence(self.blend)
        return (
            evidence if self.settings.opening else replace(evidence, opening=0 * evidence.opening)
        )

    def problem(self, video: Video) -> Problem:
        """The labelled programme, or with `intervals` off, eq. (1) as the paper has it."""
        if self.settings.intervals:
            return super().problem(video)
        return problem_on(self.embed(video), "admm", self.evidence(video).opening)

    def appearance(self, video: Video) -> Floats:
        """The embedding without its clock."""
        return self.read(video).appearance(self.blend)

    @property
    def found(self) -> Mapping[str, tuple[int, ...]]:
        """For each step, in how many held-out videos it was found, and how many had it."""
        records = zip(self.labels, self.validation.found, strict=False)
        return {label.name: tuple(record) for label, record in records if not label.dropped}

    @property
    def signal_worth(self) -> Mapping[str, tuple[float, float]]:
        """For each of several signals, the held-out accuracy with it alone, and without it."""
        return self.validation.signals

    @property
    def silent_signals(self) -> list[str]:
        """The signals that validation showed to do harm, and that the trained model leaves out."""
        return self._ensemble.inputs.silent

    def state(self) -> State:
        ensemble, inputs, steps = self._ensemble, self._ensemble.inputs, super().state()
        arrays = vars(inputs.projection) | dict(steps.arrays)
        arrays |= {f"scaling.{name}": array for name, array in vars(inputs.scaling).items()}
        for name in ensemble.networks[0]:
            arrays[name] = np.array([net[name] for net in ensemble.networks], dtype=np.float16)
        values = {name: getattr(ensemble, name) for name in ("length", "stride", "usual_size")}
        values |= {"blend": asdict(self.blend), "validation": vars(self.validation)}
        values |= {"signals": inputs.signals, "moving": inputs.moving}
        return State(arrays, values | dict(steps.values))

    def restore(self, state: State) -> None:
        super().restore(state)
        arrays, values = state.arrays, state.values
        self.blend = CostWeights(**values["blend"])
        self.validation = Validation(**values["validation"])
        projection = Projection(arrays["mean"], arrays["basis"])
        scaling = Scaling(*(arrays[f"scaling.{each.name}"] for each in fields(Scaling)))
        inputs = Inputs(projection, scaling, values["signals"], values["moving"])
        networks = tuple(
            {name: arrays[name][i].astype(np.float32) for name in WEIGHT_NAMES}
            for i in range(len(arrays["input"]))
        )
        length, stride, usual = values["length"], values["stride"], values["usual_size"]
        self._ensemble = Ensemble(inputs, length, stride, self.settings.context, networks, usual)

    def _embed(self, video: Video) -> Floats:
        if self.settings.intervals:
            return self.read(video).embedding(self.blend)
        return self.appearance(video)

    def _confidences(self, video: Video, steps: Sequence[Interval]) -> Sequence[float | None]:
        if self.validation.calibration is None or not steps:
            return super()._confidences(video, steps)
        rows = confidence.evidence(self.read(video), steps)
        return list(confidence.confidences(rows, np.asarray(self.validation.calibration)).tolist())

    def _fit_with(
        self, train: list[Video], validation: list[Video], on_epoch: OnEpoch, unmarked: list[Video]
    ) -> None:
        def show(ensemble: Ensemble) -> None:
            self._ensemble = ensemble

        training = Training(train, validation, self.settings, self.seed, show, on_epoch)
        self.habits, self.lam = training.habits(), LAM
        places = np.argsort(self.habits.usual_order())
        self.labels = tuple(
            Label(name) if name else Label(f"Step {place + 1}", "numbered")
            for name, place in zip(training.step_names, places, strict=True)
        )
        self.blend, self.validation = training.weights, Validation()
        self.validation = training.run(unmarked)
        self._ensemble, self.blend = training.ensemble, training.weights
        if not self.settings.intervals:
            self.calibrate(train + validation)

    def _pace(self, points: Floats) -> float:
        """How many times as long as in training the steps take, or 1 if that is near enough.

        A video of twice the usual length is a slow run, or else two runs or one with more steps.
        It is read both ways, and the reading whose steps have their usual lengths wins.
        """
        ratio = len(points) / (self._ensemble.usual_size or len(points))
        if not (1 / MOST_PACE <= ratio < 1 / USUAL_PACE or USUAL_PACE < ratio <= MOST_PACE):
            return 1.0

        def misfit(pace: float) -> float:
            evidence = self._ensemble.at_pace(pace).predict(points).evidence(self.blend)
            steps = StepProblem(replace(evidence, one_run=False), self.habits).steps()
            return abs(self.habits.log_pace(steps, evidence.length))

        return min((1.0, ratio), key=misfit)
