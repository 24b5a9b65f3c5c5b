"""The places that most need a look, each a link to Explore."""

import streamlit as st

from supfl_core.base.text import counted, timestamp
from supfl_core.plots.words import confidence_words
from supfl_core.project.summaries import VideoResult, least_sure
from supfl_ui.frame import navigation
from supfl_ui.frame.text import md
from supfl_ui.summaries.results import Request

_COLUMNS, _MOST_STEPS, _MOST_VIDEOS = 2, 4, 8


def doubtful_places(results: list[VideoResult], request: Request) -> None:
    """Unfamiliar videos, and then the least sure steps."""
    if strange := [result.video.name for result in results if not result.summary.familiar]:
        are, their = ("is", "its") if len(strange) == 1 else ("are", "their")
        st.warning(
            f"{counted(len(strange), 'video')} {are} unlike all that the model learned from, so "
            f"{their} steps are not to be trusted.",
            icon=":material/warning:",
        )
        with st.container(horizontal=True):
            for name in strange[:_MOST_VIDEOS]:
                navigation.link("explore", md(name), video=name, **request.link())
    if places := least_sure(results)[:_MOST_STEPS]:
        with st.container(gap=None):
            st.markdown("**The least sure steps**")
            columns = st.columns(_COLUMNS, gap=None)
        for i, (video, step) in enumerate(places):
            label = (
                f"**{confidence_words(step.confidence)}** · {md(step.name)} · "
                f":gray[{md(video.name)} at {timestamp(video.centres[step.representative], 0)}]"
            )
            with columns[i % _COLUMNS]:
                where = {"video": video.name, "segment": step.representative}
                navigation.link("explore", label, **where, **request.link())
    elif all(step.confidence is None for result in results for step in result.summary.steps):
        st.caption("This model's confidence in its steps is not measured.")
