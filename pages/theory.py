"""Theorem 1: a playground in the plane, then the same checks on a real video."""

import streamlit as st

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
    if (linked := st.query_params.get("section")) in sections:
        st.session_state.setdefault("theory-section", linked)
    tabs = st.tabs(list(sections), key="theory-section", on_change="rerun")
    for tab, (title, draw) in zip(tabs, sections.items(), strict=True):
        if tab.open:
            st.query_params["section"] = title
            with tab:
                draw()
