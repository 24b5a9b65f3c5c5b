"""Theorem 1: a playground in the plane, then the same checks on a real video."""

import streamlit as st

from supfl_ui import theory
from supfl_ui.frame import navigation
from supfl_ui.frame.shell import page

with page("Theory", "When is the answer guaranteed?") as context:
    sections = {
        "Playground": theory.tour,
        "Training": theory.in_the_plane,
        "In 64 dimensions": theory.in_many_dimensions,
        "On your video": lambda: theory.real_video(context),
        "Inside ADMM": lambda: theory.admm(context.dark),
        "Phase diagram": theory.phases,
    }
    section = navigation.one_of("section", sections)
    tabs = st.tabs(list(sections), **navigation.bound("section", section))
    with tabs[list(sections).index(section)]:
        sections[section]()
