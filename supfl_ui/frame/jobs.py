"""Showing a background job: its progress, a stop button, and why it failed."""

from collections.abc import Callable

import streamlit as st

from supfl_core.base.text import timestamp
from supfl_core.jobs import Job, Status
from supfl_ui.frame.text import md, message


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
        st.fragment(_follow, run_every=0.7)(job, title, show, stoppable)
        return status
    if status.state == "failed":
        st.error(f"{title or 'The job'} failed. {message(status.error)}", icon=":material/error:")
    if show:
        show(status)
    return status


def _follow(job: Job, title: str, show: Callable[[Status], None] | None, stoppable: bool) -> None:
    status = job.status()
    if status.state != "running":
        st.rerun()
    left = f"about {timestamp(status.seconds_left, 0)} left" if status.seconds_left else ""
    words = (title, "Stopping" if job.stopping else md(status.what), left)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        share = min(status.done / status.total, 1.0) if status.total else 0.0
        st.progress(share, " · ".join(filter(None, words)))
        if job.stopping:
            st.button("Stop now", key=f"kill-{job.id}", on_click=job.kill, help="Keeps nothing new")
        elif stoppable:
            st.button("Stop", key=f"stop-{job.id}", on_click=job.stop, icon=":material/stop:")
    if show:
        show(status)
