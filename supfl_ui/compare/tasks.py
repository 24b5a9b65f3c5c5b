"""The tasks that a comparison runs on, and whether they are still what it ran on."""

import streamlit as st

from supfl_core.base.errors import AmbiguousError, InputError
from supfl_core.base.task import Task
from supfl_core.compare.design import folds_of
from supfl_core.compare.results import Results
from supfl_core.compare.store import Record
from supfl_core.datasets import DOWNLOADS, is_fetched, load_task
from supfl_core.datasets.folder.activities import each_activity
from supfl_core.project.jobs.tasks import TaskRequest
from supfl_core.project.uploads import collections
from supfl_core.system.workspace import Workspace
from supfl_ui.frame.context import Context, source_of
from supfl_ui.frame.text import md
from supfl_ui.server.access import without_paths


def ask_for_tasks(context: Context, earlier: list[str]) -> list[str]:
    workspace = context.workspace
    known = [name for name in DOWNLOADS if is_fetched(name, workspace)]
    known += [without_paths(str(path)) for path in collections(workspace)]
    return st.multiselect(
        "More tasks",
        list(dict.fromkeys([*earlier, *known])),
        earlier,
        key="more-tasks",
        accept_new_options=True,
        placeholder="Type a path",
        help="A folder of several activities, the open one too, gives a task for each.",
    )


def further_sources(context: Context, typed: list[str]) -> list[TaskRequest]:
    """A source for each task under the typed paths, but for the open task."""
    sources = [source for text in typed for source in _under(text, context.workspace)]
    return [source for source in sources if _place(source) != _place(context.source)]


def is_current(task: Task, task_key: str, results: Results) -> bool:
    return _is_current(task_key, task.name, str(results.path), task, results.record)


def warn_of_change(task: Task) -> None:
    st.warning(
        f"The videos or marks of {md(task.name)} have changed since this run. Run it again.",
        icon=":material/history:",
    )


@st.cache_data(max_entries=32, show_spinner=False)
def _is_current(task_key: str, name: str, path: str, _task: Task, _record: Record) -> bool:
    return folds_of(_task, _record.design) == [fold for fold in _record.folds if fold.task == name]


def _under(path: str, workspace: Workspace) -> list[TaskRequest]:
    def readable(activity: str | None) -> TaskRequest:
        source = source_of({"task": path} | ({"activity": activity} if activity else {}), workspace)
        load_task(**source, workspace=workspace)  # Headers only. The job reads the features.
        return source

    try:
        return each_activity(readable)
    except AmbiguousError as error:
        # The page would put the question about the open task, and not about this one.
        raise InputError(f"{error} Put that in its task.toml.") from error


def _place(source: TaskRequest) -> tuple[str, str | None]:
    return source["path"], source.get("activity")
