"""Compare: the methods side by side, on the same splits."""

import streamlit as st

from supfl_ui import compare
from supfl_ui.frame.jobs import watch
from supfl_ui.frame.shell import messages, page
from supfl_ui.frame.widgets import needs

with page("Compare", "Which method should I use?", applies_model=False) as context:
    if len(context.task.annotated) < 2:
        needs(
            "A comparison needs at least two videos with steps or marks: one to learn from and "
            "one to score. Five or more give a firmer answer.",
            page="mark",
            label="Mark some videos",
        )
        st.stop()
    context.require_features()

    study = compare.chosen_study()
    jobs = context.project.jobs(f"compare-{study}")
    with messages():
        compare.settings_form(context, study, jobs)
    with st.container():
        for job in jobs[-1:]:
            watch(job, "Comparing", show=compare.show_so_far if job.running else None)
    compare.earlier_runs(context, study, jobs)
