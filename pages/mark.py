"""Mark: one timeline, on which the model's steps follow the user's marks, and the review."""

import streamlit as st

from supfl_ui import mark, work
from supfl_ui.frame.playback import choose_camera, player_url
from supfl_ui.frame.shell import messages, page

mark.follow_review()
with page("Mark", "How do I teach it my task, or correct it?") as context:
    stages = context.project.stages()

    with st.container(horizontal=True, vertical_alignment="center"):
        mark.choose_video(context, stages)
        next_video = st.container(width="content")
        mark.show_progress(context, stages)
    mark.require_readable(context)

    # The editor keeps its place on the page whatever comes before it, or playback would restart.
    source, camera = None, choose_camera(context.video)
    with st.container(), messages():
        work.work_notices(context)
        source = player_url(context, camera.video)
    mark.editor(context, source, camera.offset)
    context.offer_extraction()

    with st.container(horizontal=True, vertical_alignment="center"):
        work.offer_renaming(context)
        work.offer_files(context, stages)
    mark.retrain_if_due(context)

    if not mark.is_reviewing():
        with next_video:  # Last, because it may have to look at many videos.
            mark.offer_next(context, stages)
