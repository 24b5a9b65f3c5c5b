"""Summaries: every video's steps at a glance, the way into review, and their export."""

import streamlit as st

from supfl_ui import summaries
from supfl_ui.frame.shell import page
from supfl_ui.results import TaskResults

with page("Summaries", "Which videos went wrong?") as context:
    context.require_features()
    asking, exports = st.columns([3, 7])
    with asking.container(horizontal=True):
        request = summaries.ask_request(context)
    review, split = st.columns([4, 1], vertical_alignment="center")
    with split:
        listed = {video.name for video in summaries.ask_videos(context)}
    # Names and findings come from all videos, so that the filter changes neither.
    with st.container():
        shown = TaskResults(context, request)
    results = [result for result in shown.results if result.video.name in listed]
    chosen = [result for result in shown.results if result.video.name == context.video.name]
    if results or chosen:
        with exports:
            summaries.export_bar(shown, results, chosen)
    with review:
        summaries.way_into_review(results)
    with st.container():
        summaries.score_line(context, results)
    shown.legend()
    if results:
        summaries.video_table(shown, results)
    st.caption(
        "Unfamiliar videos come first, then those with the most findings. Click a row to see its "
        "video, or a heading to sort."
    )
    if chosen:
        summaries.chosen_video(shown, chosen[0])
