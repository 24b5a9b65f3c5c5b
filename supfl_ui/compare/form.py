"""The Compare page's choice of study, tasks and settings."""

from typing import Any

import streamlit as st

from supfl_core.base.errors import AmbiguousError, InputError
from supfl_core.base.task import Task
from supfl_core.base.text import counted
from supfl_core.compare.design import DEFAULT_TUNING, Design, splits_of
from supfl_core.compare.studies import ALWAYS, PAPER_METHOD, WITH_LOSSES
from supfl_core.datasets import DOWNLOADS, is_fetched, load_task
from supfl_core.datasets.folder.activities import each_activity
from supfl_core.methods.registry import METHODS
from supfl_core.project.jobs import Job
from supfl_core.project.opening import TaskRequest
from supfl_core.project.uploads import collections
from supfl_core.system.workspace import Workspace
from supfl_ui.frame.context import Context, source_of
from supfl_ui.frame.navigation import bound
from supfl_ui.frame.widgets import switch
from supfl_ui.server.access import without_paths

_STUDIES = {
    "benchmark": (
        "Methods",
        "Each method learns from the same videos and finds the steps of videos it has not seen: "
        "first by itself, and then with their number given, as in the paper.",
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
_FIRST_METHODS = ["uniform", "supfl-linear", "supfl-time"]
_MOST_SEEDS, _MOST_SETTINGS = 20, 8


def chosen_study() -> str:
    """The study on show. It is in the URL, so that a reload comes back to the same job."""
    asked = st.query_params.get("study")
    titles = {name: title for name, (title, _) in _STUDIES.items()}
    study = switch("Study", titles, **bound("study", asked if asked in _STUDIES else "benchmark"))
    st.caption(_STUDIES[study][1])
    return study


def ask(context: Context, study: str, job: Job | None) -> dict[str, Any] | None:
    """Draw the settings, starting from `job`'s. Returns a new job's arguments once asked to run."""
    earlier = job.arguments if job else {"methods": None, "design": {}, "typed": []}
    box = st.container(border=True)
    with box:
        methods = _methods(study, earlier["methods"])
    with box.container(horizontal=True, vertical_alignment="bottom"):
        typed = _more_tasks(context, earlier["typed"])
        design = _design(context.task, study, earlier["design"])
        running = bool(job and job.running)
        hint = "Fits that finished in an earlier run are not made again."
        run = st.button(
            "Run", type="primary", icon=":material/play_arrow:", disabled=running, help=hint
        )
    if not run:
        return None
    others = _further_sources(context, typed)
    return {"methods": methods, "design": design, "typed": typed, "others": others}


def _methods(study: str, earlier: list[str] | None) -> list[str]:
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


def _design(task: Task, study: str, earlier: dict[str, Any]) -> dict[str, Any]:
    usual = list(splits_of(task, Design()))
    ways: dict[str, dict[str, Any]] = {}
    if usual[0].startswith("fold"):
        ways[f"Cross-validate, {len(usual)} folds"] = {}
        ways["70/15/15, once (quicker)"] = {"split": 1}
    elif task.splits:
        ways[counted(len(usual), "published split")] = {}
        if len(usual) > 1:
            ways["The first split (quicker)"] = {"split": min(task.splits)}
    else:
        ways["70/15/15"] = {}
    ways["60/20/20"] = {"fractions": [60, 20, 20]}
    before: dict[str, Any] = {key: earlier[key] for key in ("split", "fractions") if key in earlier}
    index = list(ways.values()).index(before) if before in ways.values() else 0
    way = st.selectbox("Videos", list(ways), index, key=f"videos-{study}", width=220)
    design = dict(ways[way])
    design["seeds"] = st.number_input(
        "Seeds",
        1,
        _MOST_SEEDS,
        earlier.get("seeds", 1),
        key=f"seeds-{study}",
        width=130,
        help="How many times each learned method is trained on each split.",
    )
    if study == "benchmark":
        design["tuning"] = st.number_input(
            "Settings to try",
            1,
            _MOST_SETTINGS,
            earlier.get("tuning", DEFAULT_TUNING),
            key="tuning",
            width=130,
            help="Each learned method gets this many tries. The validation videos choose.",
        )
    return design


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


def _further_sources(context: Context, typed: list[str]) -> list[TaskRequest]:
    """A source for each task under the typed paths, but for the open task."""
    sources = [source for text in typed for source in _under(text, context.workspace)]
    return [source for source in sources if _place(source) != _place(context.source)]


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
