"""Finding steps without marks, and making marks of them, which any method can learn from."""

from collections.abc import Sequence

from supfl_core.base.annotations import Mark
from supfl_core.base.text import counted
from supfl_core.base.video import Video
from supfl_core.marking import Add, Finish, MarkStore
from supfl_core.methods.discovery.method import DiscoveredSteps, discover_steps
from supfl_core.project.jobs import JobContext
from supfl_core.project.opening import TaskRequest, open_project
from supfl_core.system.workspace import Workspace
from supfl_core.task import Task


def discover(context: JobContext, source: TaskRequest, count: int) -> str:
    """The job that saves the steps as a model, and returns its id."""
    context.progress(0, 0, "Reading the videos")
    project, task = open_project(source, context.workspace)
    model = discover_steps(task.videos, count, order=task.order, progress=context.progress)
    name = f"discovered-in-{counted(len(task.videos), 'video')}"
    return project.add_model(model, name, marked=task, job=context.job.id).name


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
            labels or marks already.
        workspace: Where the marks are kept. By default `Workspace.default()`.

    Returns:
        The names of the videos that got marks.
    """
    store, done = MarkStore(task, workspace), []
    for video in videos:
        if video.steps or store.sheet(video.name).pins:
            continue
        summary = method.summarize(video)
        if summary.familiar and summary.steps:
            marks = {
                f"found-{i}": Mark((s.start + s.end) / 2, s.name if s.naming == "named" else "")
                for i, s in enumerate(summary.steps)
            }
            store.apply(video.name, Add(marks, marks_at="middle"))
            store.apply(video.name, Finish())
            done.append(video.name)
    return done
