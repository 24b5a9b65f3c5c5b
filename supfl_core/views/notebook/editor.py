"""The editor of marks in a notebook."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

import traitlets

from supfl_core.base.errors import FormatError, InputError
from supfl_core.base.text import counted
from supfl_core.base.video import Video, as_video
from supfl_core.marking import BOUNDARY
from supfl_core.methods.protocol import Method
from supfl_core.project.models import ModelEntry
from supfl_core.project.project import Project
from supfl_core.system.workspace import Workspace
from supfl_core.task import Task
from supfl_core.views import View
from supfl_core.views.editor import EditorService
from supfl_core.views.notebook import stills
from supfl_core.views.notebook.widget import ViewWidget


def mark(
    task: Task,
    video: Video | str,
    method: Method[Any] | None = None,
    *,
    workspace: Workspace | None = None,
) -> Editor:
    """Show the app's editor in a notebook. Each edit is saved at once, where the app keeps marks.

    As in the app, the model's steps are solved around the marks. The widget's `task` has the marks,
    and so has `with_marks(task)`.

    Args:
        task: The task as it was loaded.
        video: One of its videos, or the name of one.
        method: Finds the steps. By default the task's newest saved model, as in the app.
        workspace: Where the marks are kept. By default `Workspace.default()`.

    Returns:
        The widget. It shows when it is a cell's last value.

    Raises:
        InputError: The task has no such video.
        FormatError: The video's saved marks cannot be read.

    Examples:
        >>> import supfl_core as sf
        >>> editor = sf.mark(sf.load_task("demo"), "pancakes-01")
        >>> editor.marks, editor.finished
        ((), False)
    """
    if not isinstance(task, Task):
        raise InputError(f"Expected a Task, as load_task gives, not {type(task).__name__}.")
    chosen = task.video(video if isinstance(video, str) else as_video(video).name)
    if method is not None and not isinstance(method, Method):
        raise InputError(f"Expected a method, as make_method gives, not {type(method).__name__}.")
    model = None if method is None else ModelEntry(method.name, method.name)
    project = Project(task, workspace, model)
    project.sheet(chosen.name)
    return Editor(project, chosen, method)


class Editor(ViewWidget):
    """The widget that `mark` returns. `marks` and `finished` follow each saved edit.

    Args:
        project: The task's work, with the model that finds the steps.
        video: The video to edit.
        method: Finds the steps in that model's place.

    Attributes:
        marks: The video's `Mark`s in order of time, without its boundaries. It can be observed.
        finished: Whether the user vouches for the whole video. It can be observed.
    """

    marks = traitlets.Any((), read_only=True)
    finished = traitlets.Bool(read_only=True)
    _service: EditorService

    def __init__(self, project: Project, video: Video, method: Method[Any] | None = None) -> None:
        self._project, self._video, self._service = project, video, EditorService(project, method)
        super().__init__(video.path)

    @property
    def task(self) -> Task:
        """The task with all marks as they are now, ready to train on."""
        return self._project.marked()

    def _view(self) -> View:
        task, source = self.task, "kernel" if self._video.path else None
        self._service.open(self._project, task)
        return self._service.view(task.video(self._video.name), source)

    def _state(self) -> dict[str, Any]:
        with suppress(FormatError):  # The editor's own reply says so, and keeps the edits.
            sheet = self._project.sheet(self._video.name)
            marks = tuple(mark for mark in sheet.marks if mark.name != BOUNDARY)
            return {"marks": marks, "finished": sheet.finished}
        return {}

    def _still(self) -> str:
        count = counted(len(self.marks), "mark")
        title = f"{self._video.name}: {count}{', finished' if self.finished else ''}"
        return stills.of_marks(title, self._video, self.marks, self._project.task.steps)

    def __repr__(self) -> str:
        return f"<Editor of {self._video.name!r}, {counted(len(self.marks), 'mark')}>"
