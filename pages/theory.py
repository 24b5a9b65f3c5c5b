"""Theorem 1: a playground in the plane, then the same checks on a real video."""

import streamlit as st

from supfl_ui.frame import navigation
from supfl_ui.frame.shell import page
from supfl_ui.theory import solver, tour, training, video

with page("Theory", "When is the answer guaranteed?") as context:
    sections = {
        "Playground": tour.tour,
        "Training": training.in_the_plane,
        "In 64 dimensions": training.in_many_dimensions,
        "On your video": lambda: video.real_video(context),
        "Inside ADMM": lambda: solver.admm(context.dark),
        "Phase diagram": solver.phases,
    }
    linked = st.query_params.get("section")
    section = linked if linked in sections else "Playground"
    tabs = st.tabs(list(sections), **navigation.bound("section", section))
    with tabs[list(sections).index(section)]:
        sections[section]()
