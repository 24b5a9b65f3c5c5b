"""Summaries: every video's steps at a glance, and their export."""

import streamlit as st

from supfl_ui.frame.shell import page
from supfl_ui.frame.steps import step_names
from supfl_ui.frame.widgets import step_legend
from supfl_ui.summaries.chosen import chosen_video
from supfl_ui.summaries.controls import ask_request, ask_videos
from supfl_ui.summaries.doubts import doubtful_places
from supfl_ui.summaries.exports import export_bar
from supfl_ui.summaries.results import all_results, by_concern
from supfl_ui.summaries.table import score_line, video_table

with page("Summaries", "Which videos went wrong?") as context:
    context.require_features()
    video = context.video
    asking, exports = st.columns([3, 7])
    with asking.container(horizontal=True):
        request = ask_request(context)
    scores, split = st.columns([5, 1])
    with split:
        videos = ask_videos(context)
    # The chosen video is shown below even where the table leaves it out.
    computed = all_results(context, videos if video in videos else [*videos, video], request)
    ordered, concerns, grid = by_concern(context, computed, request)
    # By name: results are kept between runs, and a video with marks is a new object in each.
    names = {one.name for one in videos}
    results = [result for result in computed if result.video.name in names]
    chosen = [result for result in computed if result.video.name == video.name]
    with exports:
        export_bar(context, results, chosen, request)
    with scores:
        score_line(context, results, request)
    with st.container():
        doubtful_places(results, request)

    step_legend(step_names(context))
    if results:
        video_table(context, [result for result in ordered if result in results], concerns)
    st.caption("The most doubtful come first. Click a row to see its video, or a heading to sort.")
    if chosen:
        chosen_video(context, chosen[0], request, concerns[video.name], grid)
