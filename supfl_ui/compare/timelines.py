"""Every method's picks on one test video, of whichever task of the run is chosen."""

from collections.abc import Sequence
from dataclasses import replace

import streamlit as st

from supfl_core.compare.results import Results
from supfl_core.plots.compare import method_timelines
from supfl_core.project.jobs.tasks import TaskRequest
from supfl_ui.compare.tasks import is_current, warn_of_change
from supfl_ui.frame.context import Context, open_source
from supfl_ui.frame.widgets import chart


def show(context: Context, results: Results, others: Sequence[TaskRequest]) -> None:
    """`others` are the run's further tasks. One is read only when it is chosen."""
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
    if not is_current(task, task_key, results):
        warn_of_change(task)
        return
    chart(method_timelines(results, task, video), key="timelines")
    st.caption(
        "A diamond is a pick. The segments it stands for take the colour of the step it lies in, "
        "so a good summary looks like the top row."
    )
