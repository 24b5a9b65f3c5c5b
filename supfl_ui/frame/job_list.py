"""The sidebar's list of all of a person's jobs: those under way, and how the others ended."""

from functools import partial
from pathlib import Path

import streamlit as st

from supfl_core.project.jobs import Job, Status, advance, unseen_jobs
from supfl_core.system.workspace import Workspace
from supfl_ui.frame import navigation
from supfl_ui.frame.context import Context
from supfl_ui.frame.jobs import WATCHED, progress_bar, stop_button
from supfl_ui.frame.text import md, message

# By the name of a job's function: what to call it, and the page that shows its result.
_KINDS = {
    "train": ("Training", "train"),
    "discover": ("Finding the steps", "procedure"),
    "extract": ("Feature extraction", "home"),
    "make_proxy": ("Copy for the browser", None),
    "fetch": ("Download", "home"),
    "export": ("Export", "summaries"),
    "clips": ("Export", "procedure"),
    "compare": ("Comparison", "compare"),
    "dpp_sweep": ("DPP curve", "dpp"),
    "dpp_study": ("DPP study", "dpp"),
}


def job_list(workspace: Workspace, context: Context | None) -> None:
    watched = st.session_state.pop(WATCHED, set())
    statuses = {job: job.status() for job in unseen_jobs(workspace)}
    with st.container(key="jobs", gap="xsmall"):
        if active := [job for job, status in statuses.items() if status.state == "running"]:
            navigation.repeat(1.0, _follow, active, workspace, context)
        for job, status in statuses.items():
            if job not in active:
                _announce(job, status, context, watched=job.id in watched)


def _follow(jobs: list[Job], workspace: Workspace, context: Context | None) -> None:
    if any(job.waiting for job in jobs):
        advance(workspace.root)  # The job before it may have been killed.
    statuses = {job: job.status() for job in jobs}
    if any(status.state != "running" for status in statuses.values()):
        st.rerun()
    for job, status in statuses.items():
        with st.container(border=True, gap=None):
            progress_bar(job, status, _title(job, context), "waiting" if job.waiting else "")
            stop_button(job, f"listed-{job.id}", type="tertiary")


def _announce(job: Job, status: Status, context: Context | None, watched: bool) -> None:
    """Say how a job ended, until that is dismissed. A new model is offered until it is in use."""
    page, model = _KINDS.get(_target(job), ("", None))[1], None
    if context and status.result and _target(job) in ("train", "discover"):
        model = context.project.model_of(job)
    if (context and model == context.model) or (not model and (watched or page is None)):
        job.dismiss()
        return
    ended = {"done": "has finished", "stopped": "was stopped", "failed": "has failed"}[status.state]
    with st.container(border=True, gap="xxsmall"):
        offer = f"Its model, **{md(model.title)}**, is not in use yet." if model else ""
        st.markdown(f":small[{_title(job, context)} {ended}. {offer}{message(status.error[:200])}]")
        with st.container(horizontal=True, vertical_alignment="center"):
            if model:
                use = partial(navigation.choose, model=model.id)
                st.button("Use it", key=f"use-job-{job.id}", on_click=use, type="primary")
            elif page and not _other_task(job, context):
                study = job.arguments.get("study")
                navigation.link(page, "See", **{"study": study} if study else {})
            st.button("Dismiss", key=f"dismiss-{job.id}", on_click=job.dismiss, type="tertiary")


def _title(job: Job, context: Context | None) -> str:
    title = _KINDS.get(_target(job), ("A job",))[0]
    subject = job.arguments.get("path") or _other_task(job, context)
    return f"{title} ({md(Path(subject).name)})" if subject else title


def _other_task(job: Job, context: Context | None) -> str | None:
    """The path of the job's task, unless that is the open one."""
    path: str | None = job.arguments.get("source", {}).get("path")
    return None if context and path == context.source["path"] else path


def _target(job: Job) -> str:
    return str(job.request["target"]).rpartition(":")[2]
