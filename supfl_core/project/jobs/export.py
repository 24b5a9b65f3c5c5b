"""The job that makes the large exports, such as videos, of the very steps that a page shows."""

from collections.abc import Iterable
from typing import Any

from supfl_core.base.summary import FoundStep, Summary
from supfl_core.export import Item, about, export_archive
from supfl_core.project.jobs.job import JobContext
from supfl_core.project.opening import TaskRequest, open_project
from supfl_core.system.outputs import unrecorded


def as_argument(summaries: Iterable[Summary]) -> list[dict[str, Any]]:
    """Summaries as JSON, for `export`."""
    return [
        {"video": own.video, "method": own.method, "familiar": own.familiar}
        | {"steps": [vars(step) for step in own.steps]}
        for own in summaries
    ]


def export(
    context: JobContext,
    source: TaskRequest,
    summaries: list[dict[str, Any]],
    format: str,
    step: str | None = None,
) -> str:
    """Return the path of the file."""
    task, items = open_project(source, context.workspace)[1], []
    for own in summaries:
        video, steps = task.video(own["video"]), tuple(FoundStep(**each) for each in own["steps"])
        items.append(Item(video, Summary(**{**own, "steps": steps, "edges": video.edges})))
    options: dict[str, Any] = {"step": step, "progress": context.progress, **about(task)}
    with unrecorded():
        return str(export_archive(items, context.folder, format, **options))


def clips(context: JobContext, **arguments: Any) -> str:
    """`export` of one step. By this name, the list of jobs knows which page has the file."""
    return export(context, **arguments)
