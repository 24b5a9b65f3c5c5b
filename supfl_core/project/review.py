"""The review: which moment of all recordings is most worth a person's look, and how much is left.

A moment is worth the time around it that is probably wrong, since its answer can mend about so
much. Each answer becomes a mark, around which that recording is solved and judged again.
"""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from supfl_core.base.annotations import Mark
from supfl_core.base.arrays import Floats
from supfl_core.base.errors import InputError, SupFLError
from supfl_core.base.special_marks import IDLE, IDLE_ENDS, is_step, mark_fields
from supfl_core.base.summary import Summary
from supfl_core.base.video import Video
from supfl_core.datasets import pending
from supfl_core.marking.meaning import constraints, honouring
from supfl_core.marking.sheet import Sheet
from supfl_core.methods.protocol import Method
from supfl_core.methods.step_method import StepMethod
from supfl_core.procedure.report import report
from supfl_core.project.project import Project

REACH = 0.25  # In typical steps: how far from its moment an answer usually mends the steps.
OFFERED = 3
_QUESTION = 0.5  # A question of the report counts as a moment that is as likely wrong as right.
_CLIP_SECONDS = 0.5, 2.0  # The least and the most that is played on either side of a moment.


@dataclass(frozen=True)
class Question:
    """A moment at which the table of runs suggests a mistake, such as a step that was missed."""

    time: float
    step: str
    reason: str


@dataclass(frozen=True)
class Moment:
    """What to ask.

    Attributes:
        clip: The start and end of what to play, in seconds.
        idle: The stretch that an answer of "(idle)" speaks for.
        shown: The name that the moment has now, or "(idle)".
        others: The likeliest other names.
        worth: The seconds around it that are probably wrong.
        reason: Why it is asked, if there is more to that than doubt.
    """

    video: str
    time: float
    clip: tuple[float, float]
    idle: tuple[float, float]
    shown: str
    others: tuple[str, ...]
    worth: float
    reason: str = ""

    def answer(self, name: str) -> list[Mark]:
        """The marks which say that this moment shows `name`."""
        if name == IDLE:
            return [Mark(self.idle[0], IDLE), Mark(self.idle[1], IDLE_ENDS)]
        return [Mark(self.time, name)]


class Outlook:
    """What is known and what is doubted in one unfinished recording.

    Args:
        method: The model.
        video: The recording.
        sheet: What the person has said of it.

    Attributes:
        summary: Its steps.
        checked: The seconds that lie in the person's steps and idle time.
        wrong: The seconds that probably have the wrong name.
    """

    def __init__(self, method: StepMethod[Any], video: Video, sheet: Sheet) -> None:
        self.video = video = method.check(video)
        self.pins, evidence = sheet.pins, method.evidence(video)
        self.summary = honouring(sheet, video, Summary(video.name, "", (), video.edges), method)
        self._names = [IDLE if label.dropped else label.name for label in method.labels] + [IDLE]
        self._chances, self._reach = evidence.chances, max(REACH * evidence.length, 1.0)
        self._doubt = method.doubt(video, constraints(sheet, video))
        self._said = [mark.time for mark in sheet.marks if is_step(mark)]
        self._idle = mark_fields(sheet.marks, video.duration)["idle"]
        own = [(s.start, s.end) for s in self.summary.steps if s.source == "person"]
        self.checked = sum(end - start for start, end in (*own, *self._idle))
        self.wrong = float(self._doubt @ np.diff(video.edges))

    def best(
        self, skipped: Iterable[float] = (), questions: Iterable[Question] = ()
    ) -> Moment | None:
        """The moment most worth a look, away from the answers and from the `skipped` times."""
        video, said = self.video, self._said
        places = np.arange(video.n_segments)
        is_open = self._doubt > 0
        for place in video.segment_at([*said, *(sum(x) / 2 for x in self._idle), *skipped]):
            is_open &= abs(places - place) > self._reach
        worth = self._around(self._doubt * np.diff(video.edges)) * is_open
        place = int(worth.argmax())
        moments = [self.moment(place, float(worth[place]))] if is_open[place] else []
        for question in questions:
            if is_open[place := int(video.segment_at(question.time))]:
                least = _QUESTION * self._around(np.diff(video.edges))[place]
                moment = self.moment(place, float(max(worth[place], least)))
                first = [question.step] * (question.step in {*self._names} - {moment.shown})
                others = tuple(dict.fromkeys([*first, *moment.others]))[:OFFERED]
                moments.insert(0, replace(moment, others=others, reason=question.reason))
        return max(moments, key=lambda moment: moment.worth, default=None)

    def moment(self, place: int, worth: float = 0.0) -> Moment:
        """The question about a segment."""
        video = self.video
        time, seconds = float(video.centres[place]), video.duration / video.n_segments
        shown = next((s.name for s in self.summary.steps if s.start <= time < s.end), IDLE)
        near = self._chances[max(place - 1, 0) : place + 2].sum(axis=0)
        likeliest = dict.fromkeys(self._names[label] for label in np.argsort(-near))
        others = tuple(name for name in likeliest if name != shown)[:OFFERED]

        def about(reach: float) -> tuple[float, float]:
            return max(time - reach, 0.0), min(time + reach, video.duration)

        clip = about(float(np.clip(self._reach * seconds, *_CLIP_SECONDS)))
        return Moment(video.name, time, clip, about(seconds / 2), shown, others, worth)

    def _around(self, values: Floats) -> Floats:
        """Each segment's sum over its neighbours, of which the farther count less."""
        radius = int(3 * self._reach)
        weights = np.exp(-((np.arange(-radius, radius + 1) / self._reach) ** 2) / 2)
        return np.convolve(values, weights)[radius : radius + len(values)]


class Review:
    """The queue through a project's unfinished recordings. It follows the marks as they change.

    Raises:
        InputError: The method knows no steps.

    Attributes:
        checked: The share of all recordings' time that is the person's, as of the last `next`.
        wrong: The share of the unfinished ones' time that probably has the wrong name.
    """

    def __init__(self, project: Project, method: Method[Any]) -> None:
        if not isinstance(method, StepMethod):
            raise InputError("A review needs a model that knows the steps. Train one first.")
        self._project, self._method = project, method
        self._outlooks: dict[str, Outlook] = {}
        self._questions: dict[str, list[Question]] | None = None
        self.checked = self.wrong = 0.0

    def next(
        self, skipped: Mapping[str, Sequence[float]], only: str | None = None
    ) -> Moment | None:
        """The moment most worth a look, in all recordings or `only` in one of them."""
        task, stages = self._project.task, self._project.marks.stages()
        finished = [video for video in task.videos if stages[video.name] == "finished"]
        outlooks = self._look_at([video for video in task.videos if video not in finished], stages)
        if self._questions is None:
            self._questions = self._ask_the_report(finished, outlooks)
        checked = sum(video.duration for video in finished) + sum(x.checked for x in outlooks)
        self.checked = checked / sum(video.duration for video in task.videos)
        self.wrong = sum(x.wrong for x in outlooks) / (sum(x.video.duration for x in outlooks) or 1)
        moments = (
            outlook.best(skipped.get(name, ()), self._questions.get(name, ()))
            for outlook in outlooks
            if only in (None, name := outlook.video.name)
        )
        return max(filter(None, moments), key=lambda moment: moment.worth, default=None)

    def _look_at(self, videos: Sequence[Video], stages: Mapping[str, str]) -> list[Outlook]:
        """One that cannot be judged is passed over. The editor says why when it is opened."""
        project, outlooks, faults = self._project, [], []
        new = tuple(video for video in videos if video.name not in self._outlooks)
        waiting = pending(replace(project.task, videos=new), project.workspace) if new else []
        for video in (video for video in videos if video not in waiting):
            try:
                is_bare = stages[video.name] in ("unmarked", "labelled")
                sheet = Sheet({}) if is_bare else project.marks.sheet(video.name)
                if not (known := self._outlooks.get(video.name)) or known.pins != sheet.pins:
                    self._outlooks[video.name] = Outlook(self._method, video, sheet)
                outlooks.append(self._outlooks[video.name])
            except SupFLError as error:
                faults.append(error)
        if videos and not outlooks:
            raise faults[0] if faults else InputError("Extract the features first, to review.")
        return outlooks

    def _ask_the_report(
        self, finished: Sequence[Video], outlooks: Sequence[Outlook]
    ) -> dict[str, list[Question]]:
        project, method = self._project, self._method
        summaries = {outlook.video: outlook.summary for outlook in outlooks}
        waiting = pending(project.task, project.workspace)
        for video in (video for video in finished if video not in waiting):
            with suppress(SupFLError):
                summaries[video] = project.corrected(video, method.summarize(video), method)
        questions: dict[str, list[Question]] = {}
        if outlooks:
            table = project.reviewed(report(method, list(summaries), list(summaries.values())))
            for row in table.questions.to_dict("records"):
                asked = Question(row["moment"], row["step"], row["reason"])
                questions.setdefault(row["video"], []).append(asked)
        return questions
