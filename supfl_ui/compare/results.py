"""The Compare page's results, from however many cells have finished."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path

import streamlit as st

import supfl_core
from supfl_core.base.task import Task
from supfl_core.base.text import csv_text, safe_name
from supfl_core.compare.design import folds_of
from supfl_core.compare.results import Results, failure_lines, verdict
from supfl_core.compare.store import RunRecord, as_named_in, stored_runs
from supfl_core.compare.studies import REFERENCE
from supfl_core.plots.compare import method_timelines, study_figure
from supfl_core.project.jobs import Job, Status
from supfl_core.project.opening import TaskRequest
from supfl_core.scores.segmentation import ALL_SCORE_TITLES
from supfl_ui.frame import navigation
from supfl_ui.frame.context import Context, open_source
from supfl_ui.frame.shell import messages
from supfl_ui.frame.text import md, message
from supfl_ui.frame.widgets import chart, switch

_RANKED = ("benchmark", "ablation")
_HOW_TO_READ = {
    "curves": "Above zero, training has helped. The band spans the splits and seeds.",
    "sweep": "Flat lines mean that a setting hardly matters. Dotted lines are ufl's scores.",
}
_DOWNLOADS = {"CSV": ".csv", "Markdown": ".md", "LaTeX": ".tex"}


def show_so_far(status: Status) -> None:
    """The table of a job that is still at work."""
    if "run" in status.details:
        with messages():
            results = _results(status.details["run"], (status.done, status.what))
            _failures(results)
            _table(results)


def earlier_runs(context: Context, study: str, jobs: list[Job]) -> None:
    """List the runs that are not under way, and show one: by default the last that finished."""
    made_by = {Path(job.status().details.get("run", "")).name: job for job in jobs}
    under_way = {name for name, job in made_by.items() if job.running}
    stored = stored_runs(study, context.task, context.workspace)
    runs = {run.path.stem: run for run in stored if run.finished or run.path.name not in under_way}
    if not runs:
        return
    newest = next(iter(runs))
    usual = next((key for key, run in runs.items() if run.finished), newest)
    asked = st.query_params.get("run", "")
    chosen = asked if asked in runs else usual
    titles = {key: run.title for key, run in runs.items()}
    navigation.view_chooser("run", "Results of", titles, chosen)
    if chosen == usual != newest:
        st.caption("A later run was cut short. It is in this list, and Run finishes it.")
    path = runs[chosen].path
    others = made_by[path.name].arguments["others"] if path.name in made_by else []
    _show(context, path, others)


def _show(context: Context, path: Path, others: Sequence[TaskRequest]) -> None:
    """A stored run. `others` are its further tasks, where they are still known."""
    with messages():
        results = _results(str(path), "stored")
        _failures(results)
        task = as_named_in(results.record, context.task, context.workspace)
        changed = _warn_of_change(task, context.task_key, results)
        if (version := results.record.versions["supfl"]) != supfl_core.__version__:
            st.info(
                f"This run is from SupFL {md(version)}, and cannot be checked against the videos "
                "and marks as they are now. Run starts a new one.",
                icon=":material/history:",
            )
        elif results.pending and not changed:
            st.info("This run was cut short. Press Run to finish it.", icon=":material/pause:")
        if not results.rows:
            return
        if any(row.method != REFERENCE for row in results.overall_rows):
            _figure(results)
        _table(results)
        _downloads(results, context.task)
        all_at_hand = len(results.record.credits) == 1 + len(others)
        if results.study in _RANKED and all_at_hand and not changed:
            _timelines(context, results, others)


@st.cache_resource(max_entries=8, ttl=2, show_spinner=False)
def _results(path: str, stage: object) -> Results:
    return Results.load(Path(path))


def _warn_of_change(task: Task, task_key: str, results: Results) -> bool:
    """Say so, and return True, if the task is known to differ from what the run was made on."""
    if changed := _has_changed(task_key, task.name, str(results.path), task, results.record):
        st.warning(
            f"The videos or marks of {md(task.name)} have changed since this run. Run it again.",
            icon=":material/history:",
        )
    return changed


@st.cache_data(max_entries=32, show_spinner=False)
def _has_changed(task_key: str, name: str, path: str, _task: Task, _record: RunRecord) -> bool:
    # Each version of SupFL has fingerprints of its own.
    if _record.versions["supfl"] != supfl_core.__version__:
        return False
    return folds_of(_task, _record.design) != [fold for fold in _record.folds if fold.task == name]


def _failures(results: Results) -> None:
    for failure in failure_lines(results):
        st.warning(message(failure), icon=":material/warning:")


def _figure(results: Results) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        headline = st.container()
        named = results.study in _RANKED and any("f1_50" in r.scores for r in results.overall_rows)
        offered = ["f1_50", "accuracy"] * named + results.scores
        titles = {name: ALL_SCORE_TITLES[name] for name in offered}
        score = switch("Score", titles, f"score-{offered}", default=offered[0])
    if results.study in _RANKED:
        lead = "On average over the tasks: " if results.averages else ""
        headline.markdown(md(lead + verdict(results, score)))
    else:
        headline.markdown(_HOW_TO_READ[results.study])
    chart(study_figure(results, score), key="figure")


def _table(results: Results) -> None:
    if not results.rows:
        return
    tables = results.tables()
    for table in tables:
        if len(tables) > 1:
            st.markdown(f"**{md(table.title)}**")
        columns = {name: [row[i] for row in table.rows] for i, name in enumerate(table.header)}
        st.dataframe(columns, hide_index=True, height="content")
        if table.notes:
            st.caption("  \n".join(md(note) for note in table.notes))


def _downloads(results: Results, task: Task) -> None:
    stem = f"{safe_name(task.name)}-{results.study}"
    files = {label: (results.render(end), stem + end) for label, end in _DOWNLOADS.items()}
    if results.study == "curves":
        gains = results.gains()
        curve = csv_text([list(gains.columns), *gains.itertuples(index=False)])
        files = {"The curve, as CSV": (curve, f"{stem}-by-epoch.csv")} | files
    with st.container(horizontal=True):
        for label, (content, name) in files.items():
            st.download_button(label, content, name, on_click="ignore", icon=":material/download:")
        with st.popover("How it was made", icon=":material/fingerprint:"):
            record = results.record
            made = {
                "settings chosen": {row.method: row.chosen for row in results.rows},
                "design": asdict(record.design),
                "splits": [asdict(fold) for fold in record.folds],
                "versions": record.versions,
            }
            st.json(made, expanded=2)


def _timelines(context: Context, results: Results, others: Sequence[TaskRequest]) -> None:
    """Every method's picks on one test video. A further task is read only when it is chosen."""
    sources = dict(zip(results.record.credits, (context.source, *others), strict=True))
    if not (names := [name for name in sources if results.tested(name)]):
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.subheader("Every method on one video", anchor=False)
        name = st.selectbox("Task", names, key="scored-task", width=220) if others else names[0]
        tested = results.tested(name)
        index = tested.index(context.video.name) if context.video.name in tested else 0
        video = st.selectbox("Test video", tested, index, key=f"tested-{name}-{index}", width=280)
    _, task, task_key = open_source(sources[name], context.workspace)
    task = replace(task, name=name)  # A run numbers tasks that share a name.
    if _warn_of_change(task, task_key, results):
        return
    chart(method_timelines(results, task, video), key="timelines")
    st.caption(
        "A diamond is a pick. The segments it stands for take the colour of the step it lies in, "
        "so a good summary looks like the top row."
    )
