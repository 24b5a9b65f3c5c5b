"""Procedure: the steps in their order, their times, how groups differ, and what was not normal."""

import streamlit as st

from supfl_ui import naming, procedure
from supfl_ui.frame.navigation import switch
from supfl_ui.frame.shell import page
from supfl_ui.frame.widgets import md, needs
from supfl_ui.results import TaskResults

SECTIONS = {
    "times": ("Steps", procedure.times),
    "step": ("One step", procedure.one_step),
    "order": ("Order", procedure.order),
    "groups": ("Groups", procedure.groups),
    "runs": ("Runs", procedure.runs),
    "findings": ("Findings", procedure.findings),
}

with page("Procedure", "What are the steps, where does the time go, and what was odd?") as context:
    context.require_features()
    titles = {name: title for name, (title, _) in SECTIONS.items()}
    if context.has_found_steps:
        titles = {"steps": "Name the steps"} | titles
    elif not (context.model.path or context.task.annotated):
        titles = {"steps": "Find the steps"} | titles
    bar = st.container(horizontal=True, horizontal_alignment="distribute")
    with bar:
        section = switch("section", "Section", titles, on_change=procedure.open_section)
    with st.container(key=f"section-{section}"):
        if section == "steps":
            naming.steps(context)
            st.stop()
        with st.container():
            shown = TaskResults(context)
            st.caption(md(shown.report.basis))
        with bar:
            procedure.downloads(shown)
        if shown.report.order or section == "findings":
            SECTIONS[section][1](shown)
        else:
            needs("This model found no step that it can vouch for in these videos.", "train")
