"""The warning about an unfamiliar recording, and the user's last word on it."""

from functools import partial

import streamlit as st

from supfl_core.base.summary import UNFAMILIAR, Summary
from supfl_core.base.video import Video
from supfl_ui.frame.context import Context


def unfamiliar(context: Context, video: Video, summary: Summary) -> None:
    """Draw nothing for a recording that the model itself finds familiar."""
    trust, key = partial(context.project.trust, video.name), f"trust-{video.name}"
    if not summary.familiar:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.warning(UNFAMILIAR, icon=":material/warning:")
            hint = "It then counts on Procedure and in all exports, with later models too."
            st.button("It is sound: count it", key=key, help=hint, on_click=trust, args=(True,))
    elif video.name in context.project.trusted:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption("You said that this recording is sound.", width="content")
            st.button("Take that back", key=key, type="tertiary", on_click=trust, args=(False,))
