"""Summaries: every video's chapters at a glance, and their export."""

import streamlit as st

from supfl_core import plots
from supfl_ui.frame.navigation import page_button
from supfl_ui.frame.shell import page
from supfl_ui.frame.storyboard import storyboard
from supfl_ui.frame.text import md
from supfl_ui.frame.widgets import chart, step_legend
from supfl_ui.summaries.exports import export_bar
from supfl_ui.summaries.results import all_results, by_concern
from supfl_ui.summaries.table import score_line, video_table

with page("Summaries", "Which videos went wrong?") as context:
    context.require_features()
    task, video = context.task, context.video
    picks, exports = st.columns([1, 3], vertical_alignment="bottom")
    k = picks.number_input(
        "Picks per video",
        min_value=1,
        max_value=min(each.n_segments for each in task.videos),
        value=None,
        placeholder="As each one needs",
        help="Benchmarks fix this at the task's number of steps, so their scores differ.",
    )
    results = all_results(context, k)
    with exports:
        export_bar(context, results, k)

    score_line(results)
    ordered, concerns, grid = by_concern(context, results, k)
    by_video, by_step = st.tabs(["Videos, the most doubtful first", "Steps across videos"])
    with by_video:
        step_legend(task.steps)
        video_table(context, ordered, concerns)
        st.caption("Click a row to see its video below, or a heading to sort.")
    with by_step, st.container(border=False, height=560 if len(results) > 16 else "content"):
        chart(plots.step_grid(grid, task.steps), "grid")

    (chosen,) = (result for result in results if result.video.name == video.name)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.subheader(md(video.name), anchor=False)
        page_button("explore", "Explore it")
        page_button("mark", "Correct its chapters", mode="chapters")
    if reasons := concerns[video.name].reasons:
        st.caption(f"Against the other videos, and without labels. {md('. '.join(reasons))}.")
    if chosen.missed:
        st.caption(f"True steps that have no pick: {md(', '.join(chosen.missed))}.")
    chart(plots.timeline(video, chosen.final, steps=task.steps, show_clusters=False), "chosen")
    if video.path:
        storyboard(video, chosen.final, task.steps, context.workspace)
