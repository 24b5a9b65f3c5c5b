"""Mark: one timeline, on which the model's steps follow the user's marks, and the review."""

import streamlit as st

from supfl_ui.frame.playback import choose_camera, player_url
from supfl_ui.frame.shell import messages, page
from supfl_ui.mark import editing, work

editing.follow_review()
with page("Mark", "How do I teach it my task, or correct it?") as context:
    stages = context.project.stages()

    with st.container(horizontal=True, vertical_alignment="center"):
        editing.choose_video(context, stages)
        next_video = st.container(width="content")
        editing.show_progress(context, stages)
    editing.require_readable(context)

    # The editor keeps its place on the page whatever comes before it, or playback would restart.
    source, camera = None, choose_camera(context.video)
    with st.container(), messages():
        work.work_notices(context)
        source = player_url(context, camera.video)
    editing.editor(context, source, camera.offset)
    context.offer_extraction()

    with st.container(horizontal=True, vertical_alignment="center"):
        work.offer_renaming(context)
        work.offer_files(context, stages)
    editing.retrain_if_due(context)

    if not editing.is_reviewing():
        with next_video:  # Last, because it may have to look at many videos.
            editing.offer_next(context, stages)
