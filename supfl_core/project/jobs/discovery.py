"""The job that finds steps without marks. It takes seconds, so it loads none of the other jobs."""

from supfl_core.base.text import counted
from supfl_core.methods.discovery.method import discover_steps
from supfl_core.project.jobs.worker import JobContext
from supfl_core.project.opening import TaskRequest, open_project


def discover(context: JobContext, source: TaskRequest, count: int) -> str:
    """Save the steps as a model, and return its id."""
    context.progress(0, 0, "Reading the videos")
    project, task = open_project(source, context.workspace)
    model = discover_steps(task.videos, count, order=task.order, progress=context.progress)
    name = f"discovered-in-{counted(len(task.videos), 'video')}"
    return project.add_model(model, name, marked=task, job=context.job_id).name
