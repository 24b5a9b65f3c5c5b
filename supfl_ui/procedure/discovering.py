"""Finding the steps that recordings share, with no marks, as a job."""

import streamlit as st

from supfl_core.base.text import counted
from supfl_core.methods.discovery.method import MOST_STEPS, suggest_steps
from supfl_core.project.discovery import discover
from supfl_ui.frame.context import Context
from supfl_ui.frame.jobs import watch
from supfl_ui.frame.navigation import choose


def follow_discovery(context: Context) -> bool:
    """Show the job, and choose its model when it ends. True while it runs."""
    job = context.last_job("discover")
    status = watch(job, "Finding the steps") if job else None
    if job and status and status.state == "running":
        st.session_state["followed-discovery"] = job.id
        return True
    if job and status and st.session_state.get("followed-discovery") == job.id:
        if status.result in context.models:
            del st.session_state["followed-discovery"]
            choose(model=status.result)
        if status.result:  # Also if the job ended after the models were listed.
            st.rerun()
    return False


def discovery_form(context: Context, again: bool) -> None:
    task = context.task
    suggested = _suggested(context.task_key, context)
    advice = f"The recordings suggest about {counted(suggested, 'step')}, as a rule of thumb."
    if task.order:
        advice += f" order.txt lists {len(task.order)}, and that many get its names as a proposal."
    if not again:
        st.markdown(
            f"SupFL can look for the steps that these {counted(len(task.videos), 'recording')} "
            "share, with no marks at all. You then name each step once. A few marked videos "
            "usually give better steps."
        )
    with st.form("discover", border=False):
        with st.container(horizontal=True, vertical_alignment="bottom"):
            usual = min(len(task.order) or suggested, MOST_STEPS)
            count = st.number_input("Number of steps", 1, MOST_STEPS, usual, width=160)
            start = st.form_submit_button(
                "Find the steps", type="primary", icon=":material/search:"
            )
        st.caption(f"{advice} It makes a new model, and keeps this one." if again else advice)
    if start:
        job = context.start_job("discover", discover, count=count)
        st.session_state["followed-discovery"] = job.id
        st.rerun()


@st.cache_resource(max_entries=16, show_spinner="Counting the steps…")
def _suggested(key: str, _context: Context) -> int:
    return suggest_steps(_context.task.videos)
