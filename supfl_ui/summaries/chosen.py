"""The chosen video's steps, below the table."""

import streamlit as st

from supfl_core import plots
from supfl_core.base.summary import UNFAMILIAR
from supfl_core.procedure.grid import StepGrid
from supfl_core.procedure.priorities import Concern
from supfl_core.project.summaries import VideoResult, named_after_steps, renamed
from supfl_ui.frame.context import Context
from supfl_ui.frame.navigation import page_button
from supfl_ui.frame.steps import step_names
from supfl_ui.frame.storyboard import storyboard
from supfl_ui.frame.text import md
from supfl_ui.frame.widgets import chart
from supfl_ui.summaries.results import Request


def chosen_video(
    context: Context, result: VideoResult, request: Request, concern: Concern, grid: StepGrid
) -> None:
    video, steps = result.video, step_names(context)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.subheader(md(video.name), anchor=False)
        page_button("explore", "Explore it", primary=False, **request.link())
        page_button("mark", "Correct its chapters", mode="chapters")
    if not result.summary.familiar:
        st.warning(UNFAMILIAR, icon=":material/warning:")
    if concern.reasons:
        st.caption(
            f"Against the other videos, and without labels. {md('. '.join(concern.reasons))}."
        )
    if result.missed:
        st.caption(f"True steps that have no pick: {md(', '.join(result.missed))}.")
    # The reasons speak of the grid's steps, and a video's second chapter need not be its Step 2.
    (row,) = (row for row in grid.rows if row.video == video.name)
    own = named_after_steps(result.final)
    shown = renamed(own, [grid.steps[step] for step in row.steps])
    chart(plots.timeline(video, shown, steps=steps, show_clusters=False), "chosen")
    if shown.steps != own.steps:
        st.caption("Chapters are named here as on Procedure. Exports number them.")
    if video.path:
        storyboard(video, shown, steps, context.workspace)
