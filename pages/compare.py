"""Compare: the methods side by side, on the same splits."""

import streamlit as st

from supfl_core.jobs import latest_job, start_job, targets
from supfl_core.jobs.tasks import job_kind
from supfl_ui.compare import form, results
from supfl_ui.frame.jobs import watch
from supfl_ui.frame.shell import page
from supfl_ui.frame.widgets import needs

with page("Compare", "Which method should I use?") as context:
    if len(context.task.annotated) < 2:
        needs(
            "A comparison needs at least two videos with steps or marks: one to learn from and "
            "one to score. Five or more give a firmer answer.",
            page="mark",
            label="Mark some videos",
        )
        st.stop()
    context.require_features()

    study = form.chosen_study()
    kind = job_kind(f"compare-{study}", context.source)
    job = latest_job(context.workspace, kind)
    if request := form.ask(context, study, job):
        start_job(
            context.workspace, kind, targets.compare, source=context.source, study=study, **request
        )
        st.rerun()
    if job:
        others = job.arguments["others"]
        watch(job, "Comparing", show=lambda status: results.show(context, status, others))
