"""From steps that were found without marks to marks, which any method can learn from."""

from collections.abc import Sequence

from supfl_core.base.annotations import Mark
from supfl_core.base.summary import Summary
from supfl_core.base.task import Task
from supfl_core.base.video import Video
from supfl_core.marking import IDLE, Add, Finish, MarkStore
from supfl_core.methods.discovery.method import DiscoveredSteps
from supfl_core.system.workspace import Workspace


def keep_as_marks(
    task: Task,
    method: DiscoveredSteps,
    videos: Sequence[Video],
    workspace: Workspace | None = None,
) -> list[str]:
    """Give videos a finished mark for each step that was found in them.

    Only a name that the user gave or confirmed goes into the marks. The other steps get marks
    without a name, since training would take a step with no mark for idle time.

    Args:
        task: The task as it was loaded, without the user's marks.
        method: The steps, as the user has named them.
        videos: Those whose steps the user confirms. One is passed over if it is unfamiliar, or has
            labels, marks or corrections already.
        workspace: Where the marks are kept. By default `Workspace.default()`.

    Returns:
        The names of the videos that got marks.
    """
    store, done = MarkStore(task, workspace), []
    for video in videos:
        if video.steps or store.sheet(video.name).pins or store.sheet(video.name, "chapters").pins:
            continue
        summary = method.summarize(video)
        if summary.familiar and summary.steps:
            marks = _marks(summary, store.marks_at(video.name) == "start")
            store.apply(video.name, Add({f"found-{mark.time:.3f}": mark for mark in marks}))
            store.apply(video.name, Finish())
            done.append(video.name)
    return done


def _marks(summary: Summary, at_start: bool) -> list[Mark]:
    marks = [Mark(start, IDLE) for start, _ in summary.idle if at_start]
    for step in summary.steps:
        name = step.name if step.naming == "named" else ""
        marks.append(Mark(step.start if at_start else (step.start + step.end) / 2, name))
    return marks
