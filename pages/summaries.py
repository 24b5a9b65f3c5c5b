"""Summaries: every video's steps at a glance, and their export."""

import streamlit as st

from supfl_ui.frame.shell import page
from supfl_ui.frame.widgets import step_legend
from supfl_ui.procedure.shown import Shown
from supfl_ui.summaries import table
from supfl_ui.summaries.exports import export_bar
from supfl_ui.summaries.results import ask_request, ask_videos

with page("Summaries", "Which videos went wrong?") as context:
    context.require_features()
    asking, exports = st.columns([3, 7])
    with asking.container(horizontal=True):
        request = ask_request(context)
    scores, split = st.columns([5, 1])
    with split:
        listed = {video.name for video in ask_videos(context)}
    # Names and findings come from all videos, so that the filter changes neither.
    shown = Shown.of(context, request)
    findings = table.findings_by_video(shown)
    results = [result for result in shown.results if result.video.name in listed]
    chosen = [result for result in shown.results if result.video.name == context.video.name]
    if results or chosen:
        with exports:
            export_bar(shown, results, chosen, request)
    with scores:
        table.score_line(context, results, request)
    with st.container():
        table.doubtful_places(results, request)

    step_legend(shown.steps)
    if results:
        table.video_table(shown, results, findings)
    st.caption(
        "Unfamiliar videos come first, then those with the most findings. Click a row to see its "
        "video, or a heading to sort."
    )
    if chosen:
        table.chosen_video(shown, chosen[0], request, findings)
