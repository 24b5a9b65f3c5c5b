"""Background jobs on a page and in the sidebar: their progress, Stop, and how they ended."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import streamlit as st

from supfl_core.base.text import timestamp
from supfl_core.project.jobs import Job, Status, advance, unseen_jobs
from supfl_core.project.project import Project
from supfl_core.system.workspace import Workspace
from supfl_ui.frame import navigation
from supfl_ui.frame.widgets import md, message

_WATCHED = "watched-jobs"  # The ids of the running jobs that the page shows, and will announce.

# By how a job's kind starts: what to call it, and the page that shows its result.
_KINDS = {
    "train": ("Training", "train"),
    "discover": ("Finding the steps", "procedure"),
    "extract": ("Feature extraction", "home"),
    "proxy": ("Copy for the browser", None),
    "fetch": ("Download", "home"),
    "export": ("Export", "summaries"),
    "clips": ("Export", "procedure"),
    "compare": ("Comparison", "compare"),
    "dpp-sweep": ("DPP curve", "dpp"),
    "dpp-study": ("DPP study", "dpp"),
}


def watch(
    job: Job,
    title: str = "",
    *,
    show: Callable[[Status], None] | None = None,
    stoppable: bool = True,
) -> Status:
    """Follow `job` while it runs, and rerun the page when it ends.

    `show` draws what the job has published, and is called again as that changes.
    """

    def follow() -> None:
        status = _while_running(job)
        with st.container(horizontal=True, vertical_alignment="bottom"):
            _progress(job, status, title, md(status.what))
            if stoppable:
                _stop_button(job, job.id)
        if show:
            show(status)

    if (status := job.status()).state == "running":
        st.session_state.setdefault(_WATCHED, set()).add(job.id)
        await_job(job)
        navigation.repeat(0.7, follow)
        return status
    if status.state == "failed":
        st.error(f"{title or 'The job'} failed. {message(status.error)}", icon=":material/error:")
    if show:
        show(status)
    return status


def await_job(job: Job) -> None:
    st.session_state[f"awaited-{job.id}"] = True


def was_awaited(job: Job) -> bool:
    """True once, if the user has started or watched this job, and so expects its result."""
    return bool(st.session_state.pop(f"awaited-{job.id}", False))


def job_list(workspace: Workspace, project: Project | None, path: str | None) -> None:
    """A person's jobs that are under way, and how the others ended. `path` is the open task's."""

    def follow() -> None:
        if any(job.waiting for job in active):
            advance(workspace.root)  # The job before it may have been killed.
        for job, status in [(job, _while_running(job)) for job in active]:
            with st.container(border=True, gap=None):
                _progress(job, status, _title(job, path), "waiting" if job.waiting else "")
                _stop_button(job, f"listed-{job.id}", type="tertiary")

    watched, jobs = st.session_state.pop(_WATCHED, set()), unseen_jobs(workspace)
    with st.container(key="jobs", gap="xsmall"):
        if active := [job for job in jobs if job.running]:
            navigation.repeat(1.0, follow)
        for job in (job for job in jobs if job not in active):
            _announce(job, project, path, watched=job.id in watched)


def _while_running(job: Job) -> Status:
    if (status := job.status()).state != "running":
        st.rerun()
    return status


def _progress(job: Job, status: Status, *words: str) -> None:
    left = f"about {timestamp(status.seconds_left, 0)} left" if status.seconds_left else ""
    share = min(status.done / status.total, 1.0) if status.total else 0.0
    st.progress(share, " · ".join(filter(None, (*words, "Stopping" if job.stopping else left))))


def _stop_button(job: Job, key: str, **options: Any) -> None:
    if job.stopping:
        hint = "Keeps nothing new"
        st.button("Stop now", key=f"kill-{key}", on_click=job.kill, help=hint, **options)
    else:
        st.button("Stop", key=f"stop-{key}", on_click=job.stop, icon=":material/stop:", **options)


def _announce(job: Job, project: Project | None, path: str | None, watched: bool) -> None:
    """Say how a job ended, until that is dismissed. A new model is offered until it is in use."""
    status, page, model = job.status(), _about(job)[1], None
    if project and status.result and job.kind.startswith(("train", "discover")):
        model = project.model_of(job)
    if (project and model == project.model) or (not model and (watched or page is None)):
        job.dismiss()
        return
    ended = {"done": "has finished", "stopped": "was stopped", "failed": "has failed"}[status.state]
    with st.container(border=True, gap="xxsmall"):
        offer = f"Its model, **{md(model.title)}**, is not in use yet." if model else ""
        st.markdown(f":small[{_title(job, path)} {ended}. {offer}{message(status.error[:200])}]")
        with st.container(horizontal=True, vertical_alignment="center"):
            if model:
                use = partial(navigation.choose, model=model.id)
                st.button("Use it", key=f"use-job-{job.id}", on_click=use, type="primary")
            elif page and not _other_task(job, path):
                study = job.arguments.get("study")
                navigation.link(page, "See", **{"study": study} if study else {})
            st.button("Dismiss", key=f"dismiss-{job.id}", on_click=job.dismiss, type="tertiary")


def _title(job: Job, path: str | None) -> str:
    title = _about(job)[0]
    subject = job.arguments.get("path") or _other_task(job, path)
    return f"{title} ({md(Path(subject).name)})" if subject else title


def _other_task(job: Job, path: str | None) -> str | None:
    """The path of the job's task, unless that is the open one."""
    own: str | None = job.arguments.get("source", {}).get("path")
    return None if own == path else own


def _about(job: Job) -> tuple[str, str | None]:
    return next((_KINDS[kind] for kind in _KINDS if job.kind.startswith(kind)), ("A job", None))
