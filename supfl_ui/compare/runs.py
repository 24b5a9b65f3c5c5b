"""Choosing which of a task's runs the Compare page shows."""

from pathlib import Path

import streamlit as st

from supfl_core.compare.history import stored_runs
from supfl_core.project.jobs import Job
from supfl_ui.compare import results
from supfl_ui.frame import navigation
from supfl_ui.frame.context import Context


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
    results.show(context, path, others)
