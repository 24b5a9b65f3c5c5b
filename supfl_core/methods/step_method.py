"""The methods that know a task's steps, and find them with the decoder."""

from abc import abstractmethod
from collections.abc import Iterable, Mapping
from copy import copy
from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Self

import numpy as np

from supfl_core.base.annotations import IDLE, Mark, Step
from supfl_core.base.arrays import Floats, Ints
from supfl_core.base.summary import Summary
from supfl_core.base.video import Video, as_video
from supfl_core.methods.constraints import Goal, Marks, steps_around
from supfl_core.methods.decoding import (
    UNNAMED,
    Evidence,
    Habits,
    Label,
    StepPiece,
    StepProblem,
    StepSelection,
    by_name,
)
from supfl_core.methods.facility import FacilityMethod
from supfl_core.methods.model_file import State, prefixed, under
from supfl_core.methods.problems import Problem
from supfl_core.methods.protocol import SettingsT
from supfl_core.methods.verdict import Validation, Verdict
from supfl_core.selection import Piece, Selection
from supfl_core.signals.sources import recut

if TYPE_CHECKING:
    import pandas as pd


class StepMethod(FacilityMethod[SettingsT]):
    """Chooses steps, their names and idle time together. λ is the price of a step.

    A subclass implements `_evidence`. Its `_fit` sets `labels`, `habits`, and `lam` to
    `decoding.LAM`.

    Attributes:
        labels: What each column of the evidence's chances stands for.
        habits: The order and the lengths of the steps.
        validation: What held-out videos showed, if the method was tried on any.
    """

    learns = True
    finds_steps = True
    solver = "intervals"
    labels: tuple[Label, ...] = ()
    habits: Habits
    validation = Validation()

    @abstractmethod
    def _evidence(self, video: Video) -> Evidence:
        """What the decoder needs, of a video that has passed `check` in the model's segments."""

    def evidence(self, video: Video) -> Evidence:
        """Say what each segment shows.

        Args:
            video: A video with features like those of the training videos.

        Returns:
            What the decoder needs. It is read in the model's own segments, and interpolated if
            the video was opened in others.
        """
        cut = self.check(recut(as_video(video), self.spec))
        seen = self._evidence(cut)
        if cut.n_segments == video.n_segments:
            return seen
        places = np.interp(video.centres, cut.centres, np.arange(cut.n_segments))
        return seen.at(places, video.n_segments / cut.n_segments)

    @property
    def step_names(self) -> tuple[str, ...]:
        """The names of the steps that it finds."""
        return tuple(name for name in dict.fromkeys(self.columns) if name != IDLE)

    @property
    def columns(self) -> list[str]:
        """The name of each column of the evidence's chances: a step's, or else "(idle)"."""
        return [IDLE if label.dropped else label.name for label in self.labels] + [IDLE]

    @property
    def verdict(self) -> Verdict | None:
        """What to expect in new recordings. None unless the method was tried on held-out marks."""
        return self.validation.verdict(self.columns)

    @property
    def signal_worth(self) -> Mapping[str, tuple[float, float]]:
        """For each of several signals, the held-out share named right with it alone and without."""
        return self.validation.signals

    def with_names(self, names: Mapping[str, str | None]) -> Self:
        # A step that joins another takes on what that one's name is worth.
        staying = {x.name: x for x in self.labels if not x.dropped and x.name not in names}

        def changed(label: Label) -> Label:
            if label.dropped or label.name not in names:
                return label
            name = names[label.name]
            return replace(label, dropped=True) if name is None else staying.get(name, Label(name))

        method = copy(self)
        method.labels = tuple(map(changed, self.labels))
        method.reference = tuple(run.with_names(names) for run in self.reference)
        return method

    def problem(self, video: Video) -> Problem:
        return self._decoder(video)

    def summary_of(
        self,
        video: Video,
        picks: Ints | Selection | Piece,
        assignment: Ints | None = None,
        lam: float | None = None,
    ) -> Summary:
        if not isinstance(picks, StepSelection | StepPiece):
            # The best steps that have these picks as their representatives.
            if isinstance(picks, Selection | Piece):
                assignment, picks = picks.assignment, picks.representatives
            pinned = np.unique(picks).tolist()
            picks = self._decoder(video).solve(len(pinned), pinned=pinned)
        labels = (*self.labels, UNNAMED)
        sure = self.validation.confidences(self.evidence(video), self.habits, picks.steps)
        steps = tuple(
            labels[label].found(i + 1, video.edges[[first, end]], sure[i], picks.representatives[i])
            for i, (label, first, end) in enumerate(picks.steps)
        )
        return Summary(video.name, self.name, steps, video.edges, lam, clusters=assignment)

    def probabilities(self, video: Video) -> "pd.DataFrame":
        """Say how likely each step is in each segment, before the decoder weighs order and length.

        Args:
            video: A video with features like those of the training videos.

        Returns:
            A row for each segment, with a column for each of `step_names` and one for "(idle)".
        """
        import pandas as pd

        chances, names = self.evidence(video).chances, np.array(self.columns)
        return pd.DataFrame(
            {x: chances[:, names == x].sum(axis=1) for x in (*self.step_names, IDLE)}
        )

    def doubt(self, video: Video, marks: Iterable[Mark | Step] = ()) -> Floats:
        """Say where the steps are likeliest to be wrong.

        Args:
            video: A video with features like those of the training videos.
            marks: What a person has said of it, as for `summarize`.

        Returns:
            (n,) each segment's chance of having the wrong name, or of being wrongly idle.
        """
        marks, chances = list(marks), self.evidence(video).chances
        names = np.array([name.casefold() for name in self.columns])
        right = chances[:, names == IDLE].sum(axis=1)
        for step in self.summarize(video, marks=marks).steps:
            inside = slice(*np.searchsorted(video.centres, [step.start, step.end]))
            shown = chances[inside][:, names == step.name.casefold()].sum(axis=1)
            right[inside] = shown if step.confidence is None else (shown + 2 * step.confidence) / 3
        said = Marks.checked(marks, video, False)
        for start, end in (*said.idle, *((step.start, step.end) for step in said.steps)):
            right[slice(*np.searchsorted(video.centres, [start, end]))] = 1
        right[video.segment_at([mark.time for mark in said.moments])] = 1
        return np.asarray(1 - right.clip(max=1))

    def state(self) -> State:
        return State(
            prefixed("habits", vars(self.habits)), {"labels": list(map(asdict, self.labels))}
        )

    def restore(self, state: State) -> None:
        self.habits = Habits(**under("habits", state.arrays))
        self.labels = tuple(Label(**label) for label in state.values["labels"])

    def _embed(self, video: Video) -> Floats:
        return self.evidence(video).points

    def _meet_goal(self, video: Video, goal: Goal) -> Summary:
        if goal.marks:
            steps = steps_around(video, goal, self._decoder(video), self.validation)
            lam = self.lam if goal.k is None and goal.lam is None else goal.lam
            return Summary(video.name, self.name, steps, video.edges, lam)
        own = self._summarize(video, goal.k, goal.lam)
        if goal.met_by(own):
            return own
        cut = self._decoder(video).solve(goal.k, goal.lam, **goal.lengths(video.edges))
        return self.summary_of(video, cut, lam=cut.lam)

    def _decoder(self, video: Video) -> StepProblem:
        order = [by_name(self.labels).get(name.casefold(), -1) for name in video.order]
        if len(order) == len(self.labels) and all(x.naming != "named" for x in self.labels):
            # Steps without names are taken to come in their usual order, if there are as many.
            order = self.habits.usual_order()
        return StepProblem(self.evidence(video), self.habits, self.labels, order)
