"""Procedure: the steps in their order, their times, how groups differ, and what was not normal."""

import streamlit as st

from supfl_ui.frame.navigation import one_of
from supfl_ui.frame.shell import page
from supfl_ui.frame.text import md
from supfl_ui.frame.widgets import needs, switch
from supfl_ui.procedure import naming, sections
from supfl_ui.procedure.downloads import downloads
from supfl_ui.procedure.findings import findings
from supfl_ui.procedure.playing import open_section
from supfl_ui.summaries.results import Shown

SECTIONS = {
    "times": ("Steps", sections.times),
    "step": ("One step", sections.one_step),
    "order": ("Order", sections.order),
    "groups": ("Groups", sections.groups),
    "runs": ("Runs", sections.runs),
    "findings": ("Findings", findings),
}

with page("Procedure", "What are the steps, where does the time go, and what was odd?") as context:
    context.require_features()
    titles = {name: title for name, (title, _) in SECTIONS.items()}
    if context.has_found_steps:
        titles = {"steps": "Name the steps"} | titles
    elif not (context.model.path or context.task.annotated):
        titles = {"steps": "Find the steps"} | titles
    section = st.session_state["section"] = one_of("section", titles)
    bar = st.container(horizontal=True, horizontal_alignment="distribute")
    with bar:
        switch("Section", titles, "section", on_change=open_section)
    with st.container(key=f"section-{section}"):
        if section == "steps":
            naming.steps(context)
            st.stop()
        with st.container():
            shown = Shown(context)
            st.caption(md(shown.report.basis))
        with bar:
            downloads(shown)
        if shown.report.order or section == "findings":
            SECTIONS[section][1](shown)
        else:
            needs("This model found no step that it can vouch for in these videos.", "train")
