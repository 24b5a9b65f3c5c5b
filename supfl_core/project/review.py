"""The review: which moment of all recordings is most worth a person's look, and how much is left.

A moment is worth the time around it that is probably wrong, since its answer can mend about so
much. Each answer becomes a mark, around which that recording is solved and judged again.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from supfl_core.base.annotations import IDLE, is_step, mark_fields
from supfl_core.base.arrays import Floats
from supfl_core.base.errors import FormatError, InputError, SupFLError
from supfl_core.base.video import Video
from supfl_core.datasets import pending
from supfl_core.marking.meaning import constraints, honouring
from supfl_core.marking.sheet import Sheet
from supfl_core.methods.protocol import Method
from supfl_core.methods.step_method import StepMethod
from supfl_core.project.project import Project
from supfl_core.project.report import report

REACH = 0.25  # In typical steps: how far from its moment an answer usually mends the steps.
OFFERED = 3
_HINT = 0.5  # A hint of the report counts as a moment that is as likely wrong as right.
_CLIP_SECONDS = 0.5, 2.0  # The least and the most that is played on either side of a moment.


@dataclass(frozen=True)
class Question:
    """What to ask about one moment.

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


class Outlook:
    """What is known and what is doubted in one recording.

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
        self.sheet, self.summary = sheet, honouring(sheet, video, method)
        evidence = method.evidence(video)
        self._names = method.columns
        self._chances, self._reach = evidence.chances, max(REACH * evidence.length, 1.0)
        self._doubt = method.doubt(video, constraints(sheet, video))
        self._said = [mark.time for mark in sheet.marks if is_step(mark)]
        self._idle = mark_fields(sheet.marks, video.duration)["idle"]
        own = [(s.start, s.end) for s in self.summary.steps if s.source == "person"]
        self.checked = sum(end - start for start, end in (*own, *self._idle))
        self.wrong = float(self._doubt @ np.diff(video.edges))

    def best(
        self, skipped: Iterable[float] = (), hints: Iterable[Mapping[Any, Any]] = ()
    ) -> Question | None:
        """The moment most worth a look, away from the answers and from the `skipped` times.

        `hints` are rows of a report's `questions`, such as a step that may have been missed.
        """
        video, lengths = self.video, np.diff(self.video.edges)
        is_open = self._doubt > 0
        for place in video.segment_at([*self._said, *(sum(x) / 2 for x in self._idle), *skipped]):
            is_open &= abs(np.arange(video.n_segments) - place) > self._reach
        worth = self._around(self._doubt * lengths) * is_open
        place = int(worth.argmax())
        questions = [self.question(place, worth[place])] if is_open[place] else []
        for hint in hints:
            if is_open[place := int(video.segment_at(hint["moment"]))]:
                asked = self.question(
                    place, max(worth[place], _HINT * self._around(lengths)[place])
                )
                first = [hint["step"]] * (hint["step"] in {*self._names} - {asked.shown})
                others = tuple(dict.fromkeys([*first, *asked.others]))[:OFFERED]
                questions.insert(0, replace(asked, others=others, reason=hint["reason"]))
        return max(questions, key=lambda question: question.worth, default=None)

    def question(self, place: int, worth: float = 0.0) -> Question:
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
        return Question(video.name, time, clip, about(seconds / 2), shown, others, float(worth))

    def _around(self, values: Floats) -> Floats:
        """Each segment's sum over its neighbours, of which the farther count less."""
        radius = int(3 * self._reach)
        weights = np.exp(-((np.arange(-radius, radius + 1) / self._reach) ** 2) / 2)
        return np.convolve(values, weights)[radius : radius + len(values)]


class Review:
    """The queue through a project's unfinished recordings. It follows the marks as they change.

    Raises:
        InputError: The method knows no steps.
    """

    def __init__(self, project: Project, method: Method[Any]) -> None:
        if not isinstance(method, StepMethod):
            raise InputError("A review needs a model that knows the steps. Train one first.")
        self._project, self._method = project, method
        self._outlooks: dict[str, Outlook] = {}
        self._hints: list[dict[Any, Any]] | None = None

    def next(
        self, skipped: Mapping[str, Sequence[float]], only: str | None = None
    ) -> tuple[Question | None, float, float]:
        """Find the moment most worth a look, in all recordings or `only` in one of them.

        Returns:
            The question, the share of all recordings' time that is the person's, and the share of
            the unfinished ones' time that probably has the wrong name.
        """
        project, sheets = self._project, self._project.sheets()
        videos, faults = project.task.videos, self._look_at(sheets)
        finished = {name for name, x in sheets.items() if isinstance(x, Sheet) and x.finished}
        left = {name: x for name, x in self._outlooks.items() if name not in finished}
        if not left and len(finished) < len(videos):
            raise faults[0] if faults else InputError("Extract the features first, to review.")
        if left and self._hints is None:
            summaries = {x.video: x.summary for x in self._outlooks.values()}
            table = report(self._method, list(summaries), list(summaries.values()))
            self._hints = project.reviewed(table).questions.to_dict("records")
        questions = (
            x.best(skipped.get(name, ()), [h for h in self._hints or () if h["video"] == name])
            for name, x in left.items()
            if only in (None, name)
        )
        best = max(filter(None, questions), key=lambda question: question.worth, default=None)
        checked = sum(v.duration for v in videos if v.name in finished)
        checked += sum(x.checked for x in left.values())
        wrong = sum(x.wrong for x in left.values()) / (
            sum(x.video.duration for x in left.values()) or 1
        )
        return best, checked / sum(video.duration for video in videos), wrong

    def _look_at(self, sheets: Mapping[str, Sheet | FormatError]) -> list[SupFLError]:
        """Renew the outlooks. Returns why some were passed over, as the editor would say it."""
        task, known = self._project.task, self._outlooks
        new = tuple(video for video in task.videos if video.name not in known)
        waiting = pending(replace(task, videos=new), self._project.workspace) if new else []
        outlooks, faults = {}, []
        for video in (video for video in task.videos if video not in waiting):
            sheet, outlook = sheets.get(video.name, Sheet({})), known.get(video.name)
            try:
                if isinstance(sheet, FormatError):
                    raise sheet
                if outlook is None or outlook.sheet != sheet:
                    outlook = Outlook(self._method, video, sheet)
                outlooks[video.name] = outlook
            except SupFLError as error:
                faults.append(error)
        self._outlooks = outlooks
        return faults
