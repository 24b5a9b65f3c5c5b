"""The Compare page's choice of study, tasks and settings."""

from typing import Any

import streamlit as st

from supfl_core.base.errors import AmbiguousError, InputError
from supfl_core.base.text import counted
from supfl_core.compare.store import DEFAULT_TUNING, Design
from supfl_core.compare.studies import (
    ALWAYS,
    PAPER_METHOD,
    WITH_LOSSES,
    grouping_columns,
    splits_of,
)
from supfl_core.datasets import DOWNLOADS, is_fetched, load_task
from supfl_core.datasets.folder.recordings import each_activity
from supfl_core.methods.registry import METHODS
from supfl_core.project.jobs import Job
from supfl_core.project.opening import TaskRequest
from supfl_core.project.uploads import collections
from supfl_core.task import Task
from supfl_ui.frame.context import Context, source_of
from supfl_ui.frame.navigation import bound, one_of
from supfl_ui.frame.widgets import switch
from supfl_ui.server.access import without_paths

_STUDIES = {
    "benchmark": (
        "Methods",
        "Each method learns from the same videos, and finds the steps of others.",
    ),
    "ceiling": (
        "What learning gives",
        "Could any linear map beat the raw features? One that is fitted to every true label shows "
        "about the most that Algorithm 1 could gain. Then time is added.",
    ),
    "ablation": (
        "Losses",
        "Does SupFL need all three losses? Tries each combination, as in the paper's Table 3.",
    ),
    "curves": (
        "Epochs",
        "Does training help? Scores the test videos as it goes on, as in the paper's Figure 1.",
    ),
    "sweep": (
        "λ and ρ",
        "Do the settings matter? Moves one at a time, as in the paper's Figure 2.",
    ),
}
_FIRST_METHODS = ["supfl-linear", "supfl-time"]
_MOST_SEEDS, _MOST_SETTINGS = 20, 8


def chosen_study() -> str:
    """The study on show. It is in the URL, so that a reload comes back to the same job."""
    titles = {name: title for name, (title, _) in _STUDIES.items()}
    study = switch("Study", titles, **bound("study", one_of("study", titles)))
    st.caption(_STUDIES[study][1])
    return study


def ask(context: Context, study: str, jobs: list[Job]) -> dict[str, Any] | None:
    """Draw the settings, starting from the last job's. Returns a new job's once asked to run."""
    blank: dict[str, Any] = {"methods": None, "design": {}, "typed": []}
    earlier = next((job.arguments for job in reversed(jobs) if "design" in job.arguments), blank)
    with st.container(border=True, horizontal=True, vertical_alignment="bottom"):
        methods = _methods(study, earlier["methods"])
        design = _division(context.task, study, earlier["design"])
        if any(video.steps for video in context.task.annotated):
            design["loose_marks"] = _loose_marks(study, earlier["design"])
        with st.popover("More"):
            typed = _more_tasks(context, earlier["typed"])
            design |= _repeats(study, earlier["design"])
        running = any(job.running for job in jobs)
        hint = "Fits that finished in an earlier run are not made again."
        run = st.button(
            "Run", type="primary", icon=":material/play_arrow:", disabled=running, help=hint
        )
    if not run:
        return None
    others = [source for path in typed for source in _sources_under(path, context)]
    return {"methods": methods, "design": design, "typed": typed, "others": others}


def _methods(study: str, earlier: list[str] | None) -> list[str]:
    if study == "ceiling":
        return []
    if study != "benchmark":
        index = WITH_LOSSES.index(earlier[0] if earlier else PAPER_METHOD)
        return [st.selectbox("Method", WITH_LOSSES, index, key=f"method-{study}")]
    return st.multiselect(
        f"Methods, beside {', '.join(ALWAYS)}",
        [name for name in METHODS if name not in ALWAYS],
        _FIRST_METHODS if earlier is None else earlier,
        key="methods",
        help="\n".join(f"- **{name}**: {entry.about}" for name, entry in METHODS.items()),
    )


def _division(task: Task, study: str, earlier: dict[str, Any]) -> dict[str, Any]:
    """How the videos are divided into those to learn from and those to score."""
    usual = list(splits_of(task, Design()))
    ways: dict[str, dict[str, Any]] = {}
    if usual[0].startswith("fold"):
        ways[f"{len(usual)} folds"] = {}
        ways["70/15/15, once"] = {"split": 1}
    elif task.splits:
        ways[counted(len(usual), "published split")] = {}
        if len(usual) > 1:
            ways["The first split"] = {"split": min(task.splits)}
    else:
        ways["70/15/15"] = {}
    ways["60/20/20"] = {"fractions": [60, 20, 20]}
    ways |= {f"Hold out each {column}": {"hold_out": column} for column in grouping_columns(task)}
    before: dict[str, Any] = {
        key: earlier[key] for key in ("split", "fractions", "hold_out") if key in earlier
    }
    index = list(ways.values()).index(before) if before in ways.values() else 0
    return dict(ways[st.selectbox("Videos", list(ways), index, key=f"videos-{study}", width=190)])


def _loose_marks(study: str, earlier: dict[str, Any]) -> bool:
    return st.selectbox(
        "Learn from",
        (False, True),
        int(earlier.get("loose_marks", False)),
        format_func=lambda loose: "Loose marks" if loose else "All there is",
        key=f"loose-{study}",
        width=140,
        help="Loose marks stand in for a hasty person: one mark at a random place in each true "
        "step. Methods that need every frame's label keep them.",
    )


def _repeats(study: str, earlier: dict[str, Any]) -> dict[str, int]:
    """How often each learned method is fitted on a split."""
    seeds = st.number_input(
        "Seeds",
        1,
        _MOST_SEEDS,
        int(earlier.get("seeds", 1)),
        key=f"seeds-{study}",
        help="How many times each learned method is trained on each split.",
    )
    if study != "benchmark":
        return {"seeds": seeds}
    tuning = st.number_input(
        "Settings to try",
        1,
        _MOST_SETTINGS,
        int(earlier.get("tuning", DEFAULT_TUNING)),
        key="tuning",
        help="Each learned method gets this many tries. The validation videos choose.",
    )
    return {"seeds": seeds, "tuning": tuning}


def _more_tasks(context: Context, earlier: list[str]) -> list[str]:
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


def _sources_under(path: str, context: Context) -> list[TaskRequest]:
    """A source for each task under a typed path, but for the open task."""
    workspace, opened = context.workspace, (context.source["path"], context.source.get("activity"))

    def readable(activity: str | None) -> TaskRequest:
        source = source_of({"task": path} | ({"activity": activity} if activity else {}), workspace)
        load_task(**source, workspace=workspace)  # Headers only. The job reads the features.
        return source

    try:
        sources = each_activity(readable)
    except AmbiguousError as error:
        # The page would put the question about the open task, and not about this one.
        raise InputError(f"{error} Put that in its task.toml.") from error
    return [source for source in sources if (source["path"], source.get("activity")) != opened]
