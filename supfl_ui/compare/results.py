"""The Compare page's results, from however many cells have finished."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import streamlit as st

from supfl_core.base.task import Task
from supfl_core.base.text import csv_text
from supfl_core.compare import tables
from supfl_core.compare.history import as_named_in
from supfl_core.compare.results import Results
from supfl_core.compare.studies import REFERENCE
from supfl_core.plots.compare import study_figure
from supfl_core.project.jobs import Status
from supfl_core.project.jobs.tasks import TaskRequest
from supfl_core.scores.tally import ALL_SCORE_TITLES
from supfl_core.system.workspace import safe_name
from supfl_ui.compare import timelines
from supfl_ui.compare.tasks import is_current, warn_of_change
from supfl_ui.frame.context import Context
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


def show(context: Context, path: Path, others: Sequence[TaskRequest]) -> None:
    """A stored run. `others` are its further tasks, where they are still known."""
    with messages():
        results = _results(str(path), "stored")
        _failures(results)
        task = as_named_in(results.record, context.task, context.workspace)
        if not (current := is_current(task, context.task_key, results)):
            warn_of_change(context.task)
        elif results.pending:
            st.info("This run was cut short. Press Run to finish it.", icon=":material/pause:")
        if not results.rows:
            return
        if any(row.method != REFERENCE for row in results.overall_rows):
            _figure(results)
        _table(results)
        _downloads(results, context.task)
        if current and results.study in _RANKED and len(results.record.credits) == 1 + len(others):
            timelines.show(context, results, others)


@st.cache_resource(max_entries=8, ttl=2, show_spinner=False)
def _results(path: str, stage: object) -> Results:
    return Results.load(Path(path))


def _failures(results: Results) -> None:
    for failure in tables.failure_lines(results):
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
        headline.markdown(md(lead + tables.verdict(results, score)))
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
