"""`supfl-time`: SupFL that knows about time, and finds named steps with idle time between them."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, fields, replace
from typing import Any

import numpy as np

from supfl_core.base.arrays import Floats
from supfl_core.base.progress import Epoch, OnEpoch
from supfl_core.base.video import Video, as_video
from supfl_core.learning.pointwise import Projection
from supfl_core.learning.scaling import Scaling
from supfl_core.methods.decoding import LAM, Evidence, Label
from supfl_core.methods.problems import Problem, problem_on
from supfl_core.methods.protocol import State
from supfl_core.methods.step_method import StepMethod
from supfl_core.methods.supfl_time import confidence
from supfl_core.methods.supfl_time.ensemble import CostWeights, Ensemble, Prediction
from supfl_core.methods.supfl_time.inputs import Inputs, SignalGroup
from supfl_core.methods.supfl_time.network import WEIGHT_NAMES
from supfl_core.methods.supfl_time.settings import TimeSettings
from supfl_core.methods.supfl_time.training import Training
from supfl_core.methods.verdict import Validation, Verdict
from supfl_core.selection.labelled import Interval
from supfl_core.signals.sources import recut

_READING = ("length", "stride", "usual_size", "own_looks")


class SupflTime(StepMethod[TimeSettings]):
    """Learns from marks what the steps look like, their order and their lengths.

    Attributes:
        blend: How much each term counts in the distances and in the opening costs.
        validation: What the held-out videos showed.
    """

    name = "supfl-time"
    settings_type = TimeSettings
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
            cut = self.check(recut(as_video(video), self.spec))
            ensemble = self._ensemble
            prediction = ensemble.read(ensemble.inputs(cut), self.habits, self.blend)
            if cut.n_segments != video.n_segments:
                prediction = prediction.between(cut.edges, video.edges)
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
    def verdict(self) -> Verdict | None:
        """What to expect in new recordings. None if nothing could be held out."""
        return self.validation.verdict([None if x.dropped else x.name for x in self.labels])

    @property
    def signal_worth(self) -> Mapping[str, tuple[float, float]]:
        """For each of several signals, the held-out accuracy with it alone, and without it."""
        return self.validation.signals

    def state(self) -> State:
        ensemble, inputs, steps = self._ensemble, self._ensemble.inputs, super().state()
        arrays = vars(inputs.projection) | dict(steps.arrays)
        arrays |= {f"scaling.{name}": array for name, array in vars(inputs.scaling).items()}
        for name in ensemble.networks[0]:
            arrays[name] = np.array([net[name] for net in ensemble.networks], dtype=np.float16)
        values = {name: getattr(ensemble, name) for name in _READING}
        values |= {"blend": asdict(self.blend), "validation": vars(self.validation)}
        values |= {"signals": inputs.signals, "moving": inputs.moving, "unrest": inputs.unrest}
        values |= {"views": [view._asdict() for view in inputs.views]}
        return State(arrays, values | dict(steps.values))

    def restore(self, state: State) -> None:
        super().restore(state)
        arrays, values = state.arrays, state.values
        self.blend = CostWeights(**values["blend"])
        self.validation = Validation(**values["validation"])
        projection = Projection(arrays["mean"], arrays["basis"])
        scaling = Scaling(*(arrays[f"scaling.{each.name}"] for each in fields(Scaling)))
        views = [SignalGroup(**view) for view in values["views"]]
        inputs = Inputs(
            projection, scaling, values["signals"], values["moving"], values["unrest"], views
        )
        networks = tuple(
            {name: arrays[name][i].astype(np.float32) for name in WEIGHT_NAMES}
            for i in range(len(arrays["input"]))
        )
        reading = {name: values[name] for name in _READING}
        self._ensemble = Ensemble(
            inputs, context=self.settings.context, networks=networks, **reading
        )

    def _embed(self, video: Video) -> Floats:
        if self.settings.intervals:
            return self.read(video).embedding(self.blend)
        return self.appearance(video)

    def _confidences(self, video: Video, steps: Sequence[Interval]) -> Sequence[float | None]:
        if self.validation.calibration is None or not steps:
            return super()._confidences(video, steps)
        rows = confidence.signs(self.read(video), self.habits, steps)
        return list(confidence.confidences(rows, self.validation.calibration).tolist())

    def _fit_with(
        self, train: list[Video], validation: list[Video], on_epoch: OnEpoch, partial: list[Video]
    ) -> None:
        training = Training(train, validation, partial, self.settings, self.seed)
        self.habits, self.lam = training.course.habits, LAM
        places = np.argsort(self.habits.usual_order())
        self.labels = tuple(
            Label(name) if name else Label(f"Step {place + 1}", "numbered")
            for name, place in zip(training.course.names, places, strict=True)
        )
        self.blend, self.validation = training.weights, Validation()

        def watch(epoch: Epoch) -> bool | None:
            self._ensemble = training.ensemble
            return on_epoch(epoch)

        self.validation = training.run(watch)
        self._ensemble = training.ensemble
        if not self.settings.intervals:
            self.calibrate(train + validation)
