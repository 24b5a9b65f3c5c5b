"""The editor: one timeline, on which the model's steps follow the user's marks.

This is its side in Python, which saves the edits, solves the steps around them, and leads the
review.
"""

from __future__ import annotations

from dataclasses import asdict, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, get_args

from supfl_core import marking
from supfl_core.base.content import fingerprint
from supfl_core.base.errors import FormatError, InputError, LimitError, ModelError, StorageError
from supfl_core.base.summary import UNFAMILIAR, Summary, how_sure
from supfl_core.base.video import Video
from supfl_core.datasets import pending
from supfl_core.marking.colours import PALETTE, step_colours, step_places
from supfl_core.marking.meaning import fixed_steps, honouring
from supfl_core.marking.steps import Steps
from supfl_core.project.project import Project
from supfl_core.signals.marked_parts import unmarked_tails
from supfl_core.system.stored import adapter
from supfl_core.task import Task
from supfl_core.video import thumbnails
from supfl_core.views import Service, View, jpeg_uri
from supfl_core.views.common import curve_choices, curves, places, segment_facts

if TYPE_CHECKING:
    from supfl_core.methods.protocol import Method
    from supfl_core.project.review import Review

_EDITS = {edit.__name__.lower(): edit for edit in get_args(marking.Edit)}


class EditorService(Service):
    """Keep it after its view has gone: edits may be on their way.

    Args:
        project: The task's work.
        method: Finds the steps, in the place of the project's model.

    Attributes:
        finished_one: Whether a recording was finished since the host last cleared this.
        wanted: The video that the review went on to, until the editor shows it. The host should.
    """

    def __init__(self, project: Project, method: Method[Any] | None = None) -> None:
        super().__init__()
        self.project, self._marked = project, project.task
        self.finished_one, self.wanted = False, ""
        self.model = _Model(project, project.task, method)

    def open(self, project: Project, task: Task) -> None:
        """Go on with the model that is chosen now, and the segments that the marked `task` has."""
        self.project, self._marked = project, task
        model = _Model(project, task, self.model.given)
        if model.key != self.model.key:
            self.model = model

    def view(
        self,
        video: Video,
        source: str | None,
        offset: float = 0.0,
        *,
        review: bool = False,
        at: float = 0.0,
    ) -> View:
        """The editor, on one video.

        Args:
            video: The video to edit.
            source: What the host's `videoUrl` turns into the video's address, or None.
            offset: The second of the recording at which that video starts.
            review: Whether to lead through the moments most worth a look. When one lies in another
                video, the editor calls `changed`, and the host shows `wanted`.
            at: The second at which the video opens.
        """
        project, task, colours = self.project, self._marked, step_colours(self._marked.steps)
        by_place = {place: name for name, place in step_places(task.steps).items()}
        starts = [each.marks_at == "start" for each in task.annotated if each.marks]
        data = {
            "task": fingerprint(str(project.work.own_folder / "marks")),
            "service": self.id,
            "video": video.name,
            "duration": video.duration,
            "source": source,
            "offset": offset,
            "at": at,
            "review": review,
            "curves": curve_choices(video),
            "has_file": video.path is not None,
            "has_features": self.model.has_features(video.name),
            "model": project.model.title,
            "model_key": self.model.key,
            "at_starts": all(starts) if starts else project.marks_at() == "start",
            "tail": unmarked_tails(task.videos).get(video),
            "digest": _digest(project.sheet(video.name), project.steps()),
            # So that the editor hears of marks given to it.
            "sheet": project.work.stems[video.name],
            "names": [by_place.get(place, "") for place in range(max(by_place, default=-1) + 1)],
            "palette": PALETTE,
            "labels": [asdict(step) | {"colour": colours[step.name]} for step in video.steps or ()],
        }
        return View("editor", data, (self,))

    def on_sync(self, author: str, video: str, edits: list[dict[str, Any]]) -> dict[str, Any]:
        """Make the edits in order, and return the sheet of `video`. No model is waited for.

        An edit is settled once it is saved, or refused for good. One that met a full disk or an
        unreadable file stays with the browser, and so do the later ones for the same video.
        """
        settled, refusals, blocked = [], [], set()
        failure = sheet = None
        if video == self.wanted:
            self.wanted = ""
        if not all(
            isinstance(each.get(key), str) for each in edits for key in ("video", "receipt")
        ):
            raise InputError("Each edit needs a video and a receipt. Reload the page.")
        for message in (message for message in edits if message["video"] not in blocked):
            try:
                self._apply(author, message)
            except (StorageError, FormatError) as error:
                failure = str(error)
                blocked.add(message["video"])
                continue
            except (InputError, UnicodeError) as error:
                refusals.append(str(error))
            settled.append(message["receipt"])
        try:
            saved = self.project.sheet(video)
            sheet = {
                "pins": {key: asdict(pin) for key, pin in saved.pins.items()},
                "finished": saved.finished,
                "can_undo": any(change.is_by(author) for change in saved.undos),
                "can_redo": any(change.is_by(author) for change in saved.redos),
                "digest": _digest(saved, self.project.steps()),
            }
        except FormatError as error:
            failure = str(error)
        return {"settled": settled, "refusals": refusals, "failure": failure, "sheet": sheet}

    def on_steps(self, video: str, pins: dict[str, Any], finished: bool) -> dict[str, Any]:
        """The steps around these pins, which need not be saved yet."""
        sheet = _checked(marking.Sheet, {"pins": pins, "finished": finished})
        summary, seen, names, warning = self.model.solve(video, sheet)
        fixed = {step.start for step in fixed_steps(sheet, seen)}
        steps = [
            {
                "name": "" if step.naming == "unnamed" else step.name,
                "start": step.start,
                "end": step.end,
                "own": step.source == "person",
                "fixed": step.start in fixed,
                "sure": "" if step.confidence is None else how_sure(step),
                "pictured": float(seen.centres[step.representative]),
            }
            for step in summary.steps
        ]
        return {"steps": steps, "names": names, "warning": warning}

    def on_review(
        self, video: str, skipped: dict[str, list[float]], only: str | None
    ) -> dict[str, Any]:
        """The next moment to ask about, in all videos or `only` in one, and how far it has come."""
        question, checked, wrong = self.model.review.next(skipped, only)
        self.wanted = question.video if question and question.video != video else ""
        return {"question": question and asdict(question), "checked": checked, "wrong": wrong}

    def on_overview(self, video: str) -> dict[str, Any]:
        """A map, for a recording that has no pictures to go by."""
        from supfl_core.plots.maps import project

        points = project(self.model.method.embed(self.model.video(video)))
        return places(points) | segment_facts(self._marked.video(video), self._marked.steps)

    def on_thumbnails(self, video: str, times: list[float]) -> list[str]:
        """A picture of each time, in seconds."""
        path = self.project.task.video(video).path
        pictures = thumbnails(path, times, workspace=self.project.workspace) if path else []
        return [jpeg_uri(jpeg) for jpeg in pictures]

    def on_curves(self, video: str, choice: int) -> list[dict[str, Any]]:
        """Some channels of a sensor, to draw under the timeline."""
        return curves(self.project.task.video(video), choice)

    def _apply(self, author: str, message: dict[str, Any]) -> None:
        if str(message.get("action")) not in _EDITS:
            raise InputError("The editor sent an edit that this version lacks. Reload the page.")
        store, video = self.project, message["video"]
        edit = _checked(_EDITS[message["action"]], message)
        finishes = isinstance(edit, marking.Finish) and edit.finished
        if finishes and (keep := message.get("keep")):
            # The steps on the timeline, or just those of the marks, so that no model changes them.
            sheet = replace(store.sheet(video), finished=keep == "marks")
            edit = marking.Finish(steps=self.model.solve(video, sheet)[0].steps)
        layer = str(message.get("layer", "marks"))  # A tab of an earlier release may name one.
        store.apply(video, edit, layer, author=author, receipt=message["receipt"])
        self.finished_one |= finishes


class _Model:
    """The model in use, loaded when it is first needed, and the videos as it reads them."""

    def __init__(self, project: Project, task: Task, given: Method[Any] | None) -> None:
        self._project, self._task, self.given = project, task, given
        self.key = fingerprint(project.model_key, id(project.task), task.spec)
        self._videos: dict[str, Video] = {}

    @cached_property
    def method(self) -> Method[Any]:
        return self.given or self._project.load()

    @cached_property
    def review(self) -> Review:
        from supfl_core.project.review import Review

        return Review(self._project, self.method)

    def has_features(self, name: str) -> bool:
        alone = replace(self._task, videos=(self._task.video(name),))
        return name in self._videos or not pending(alone, self._project.workspace)

    def video(self, name: str) -> Video:
        # The same object each time, so that the method keeps what it has read in it.
        if name not in self._videos:
            self._videos[name] = self.method.check(self._task.video(name))
        return self._videos[name]

    def solve(self, name: str, sheet: marking.Sheet) -> tuple[Summary, Video, tuple[str, ...], str]:
        """The steps, their video, the model's names if it had a part in them, and any warning."""
        video, warning = self._task.video(name), ""
        try:
            if self.has_features(name):
                summary = honouring(sheet, seen := self.video(name), self.method)
                return summary, seen, self.method.step_names, "" if summary.familiar else UNFAMILIAR
        except (ModelError, LimitError) as error:  # Marking goes on without the model.
            warning = str(error)
        return honouring(sheet, video, None), video, (), warning


def _digest(sheet: marking.Sheet, steps: Steps) -> str:
    """What the page shows of a video and of the steps. When it changes, the page must rerun."""
    names = sorted({pin.name for pin in sheet.marks if pin.name != marking.BOUNDARY})
    # Where the marks of a finished video stop decides whether it has an unmarked tail.
    end = [pin.time for pin in sheet.marks[-1:] if sheet.finished]
    return fingerprint(sheet.finished, bool(sheet.pins), names, end, steps.known)


def _checked(shape: Any, value: object) -> Any:
    try:
        return adapter(shape).validate_python(value)
    except ValueError as error:
        raise InputError("The editor sent an edit that is not whole. Reload the page.") from error
