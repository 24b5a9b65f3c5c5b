"""Mark: one timeline, on which the model's steps follow the user's marks, and the review."""

import streamlit as st

from supfl_ui.frame.playback import choose_camera, player_url
from supfl_ui.frame.shell import messages, page
from supfl_ui.mark import controls, progress, work

controls.follow_review()
with page("Mark", "How do I teach it my task, or correct it?") as context:
    store = context.project
    stages = store.stages()

    with st.container(horizontal=True, vertical_alignment="center"):
        progress.choose_video(context, stages)
        next_video = st.container(width="content")
        progress.show_progress(context, stages)
        controls.offer_review(context)
        progress.offer_training(context)
    controls.require_readable(store, context.video.name)

    # The editor keeps its place on the page whatever comes before it, or playback would restart.
    source, camera = None, choose_camera(context.video)
    with st.container(), messages():
        work.work_notices(context)
        source = player_url(context, camera.video)
    controls.editor(context, source, camera.offset)
    context.offer_extraction()

    with st.container(horizontal=True, vertical_alignment="center"):
        work.offer_renaming(context)
        controls.offer_download(store, stages)
        work.offer_transfer(context, stages)
    controls.retrain_if_due(context)

    if not controls.is_reviewing():
        with next_video:  # Last, because it may have to look at many videos.
            progress.offer_next(context, stages)
