"""Procedure: the recordings' common steps, their times, and the runs that went differently."""

import streamlit as st

from supfl_core.base.notes import listed
from supfl_core.export.report import basis
from supfl_ui.frame import navigation
from supfl_ui.frame.shell import page
from supfl_ui.frame.text import md
from supfl_ui.frame.widgets import needs, switch
from supfl_ui.procedure import figures, naming
from supfl_ui.procedure.downloads import downloads
from supfl_ui.procedure.findings import findings
from supfl_ui.procedure.shown import Shown

SECTIONS = {
    "times": ("Times", figures.times),
    "order": ("Order", figures.order),
    "step": ("One step", figures.one_step),
    "runs": ("Two runs", figures.two_runs),
    "findings": ("Findings", findings),
    "cycles": ("Cycles", figures.cycles),
    "download": ("Hand it on", downloads),
}

with page("Procedure", "What are the steps, and which runs went differently?") as context:
    context.require_features()
    titles = {"steps": "Steps"} | {name: title for name, (title, _) in SECTIONS.items()}
    has_no_names = not (context.model.path or context.task.annotated)
    asked = st.query_params.get("section", "")
    section = (
        asked
        if asked in titles
        else "steps"
        if context.has_found_steps or has_no_names
        else "times"
    )
    switch("Section", titles, **navigation.bound("section", section))
    with st.container(key=f"section-{section}"):
        if section == "steps":
            naming.steps(context)
            st.stop()
        with st.container():
            shown = Shown.of(context)
            st.caption(basis(shown.report))
            if proposed := getattr(context.method, "proposed", ()):
                names = md(listed(proposed))
                st.warning(f"These names are only proposed: {names}. Confirm them under Steps.")
        if shown.report.order or section == "findings":
            SECTIONS[section][1](shown)
        else:
            needs("This model found no step that it can vouch for in these videos.", "train")
