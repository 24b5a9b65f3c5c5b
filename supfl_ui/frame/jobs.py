"""A page's background jobs: starting them, their progress and Stop button, and why they failed."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from supfl_core.base.text import timestamp
from supfl_core.project.jobs import Job, Status
from supfl_ui.frame.navigation import repeat
from supfl_ui.frame.text import md, message

WATCHED = "watched-jobs"
"""The session's key for the ids of the running jobs that the page shows, and will announce."""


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
    status = job.status()
    if status.state == "running":
        st.session_state.setdefault(WATCHED, set()).add(job.id)
        repeat(0.7, _follow, job, title, show, stoppable)
        return status
    if status.state == "failed":
        st.error(f"{title or 'The job'} failed. {message(status.error)}", icon=":material/error:")
    if show:
        show(status)
    return status


def progress_bar(job: Job, status: Status, *words: str) -> None:
    left = f"about {timestamp(status.seconds_left, 0)} left" if status.seconds_left else ""
    share = min(status.done / status.total, 1.0) if status.total else 0.0
    st.progress(share, " · ".join(filter(None, (*words, "Stopping" if job.stopping else left))))


def stop_button(job: Job, key: str, **options: Any) -> None:
    if job.stopping:
        hint = "Keeps nothing new"
        st.button("Stop now", key=f"kill-{key}", on_click=job.kill, help=hint, **options)
    else:
        st.button("Stop", key=f"stop-{key}", on_click=job.stop, icon=":material/stop:", **options)


def _follow(job: Job, title: str, show: Callable[[Status], None] | None, stoppable: bool) -> None:
    status = job.status()
    if status.state != "running":
        st.rerun()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        progress_bar(job, status, title, md(status.what))
        if stoppable:
            stop_button(job, job.id)
    if show:
        show(status)
