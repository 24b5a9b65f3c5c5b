"""Procedure: the recordings' common steps, their times, and the runs that went differently."""

import streamlit as st

from supfl_core.export.handout import basis
from supfl_ui.frame import navigation
from supfl_ui.frame.shell import page
from supfl_ui.frame.widgets import needs, switch
from supfl_ui.procedure import figures, runs
from supfl_ui.procedure.findings import findings
from supfl_ui.procedure.handing_on import handing_on
from supfl_ui.procedure.shown import Shown

SECTIONS = {
    "times": ("Times", figures.times),
    "order": ("Order", figures.order),
    "step": ("One step", runs.one_step),
    "runs": ("Two runs", runs.two_runs),
    "map": ("Map", figures.picks),
    "findings": ("Findings", findings),
    "cycles": ("Cycles", figures.cycles),
    "download": ("Hand it on", handing_on),
}

with page("Procedure", "What are the steps, and which runs went differently?") as context:
    context.require_features()
    asked = st.query_params.get("section", "")
    section = asked if asked in SECTIONS else "times"
    titles = {name: title for name, (title, _) in SECTIONS.items()}
    switch("Section", titles, **navigation.bound("section", section))
    with st.container():
        shown = Shown.of(context)
        st.caption(basis(shown.report))
    with st.container(key=f"section-{section}"):
        if shown.report.order or section == "findings":
            SECTIONS[section][1](shown)
        else:
            needs("This model found no step that it can vouch for in these videos.", "train")
