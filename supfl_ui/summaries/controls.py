"""What the visitor can ask of Summaries. All of it is in the address."""

import streamlit as st

from supfl_core.base.video import Video
from supfl_ui.frame import navigation
from supfl_ui.frame.context import Context
from supfl_ui.summaries.results import Request


def ask_request(context: Context) -> Request:
    """Draw the number of picks and the least length. A value out of range counts as none."""
    most = min(video.n_segments for video in context.task.videos)
    longest = max(video.duration for video in context.task.videos)
    k, least = navigation.parameter("picks", int), navigation.parameter("least", float)
    k = st.number_input(
        "Picks per video",
        min_value=1,
        max_value=most,
        value=None,
        placeholder="Auto",
        help="Benchmarks fix this at the task's number of steps, so their scores differ.",
        width=130,
        **navigation.bound("picks", k if k and 1 <= k <= most else None),
    )
    least = st.number_input(
        "Least length, s",
        min_value=0.0,
        max_value=longest,
        value=None,
        step=1.0,
        format="%g",
        placeholder="Any",
        help="No step or chapter is shorter than this, here or in the exports.",
        width=130,
        **navigation.bound("least", least if least and 0 < least <= longest else None),
    )
    return Request(k, least or 0)


def ask_videos(context: Context) -> list[Video]:
    """All videos, or the test videos alone where the task has both kinds."""
    videos = list(context.task.videos)
    test = [video for video in videos if context.roles.get(video.name) == "test"]
    if not 0 < len(test) < len(videos):
        return videos

    def changed() -> None:
        only = st.session_state["test-only"]
        navigation.show("split", "test" if only else None)
        if only and context.video not in test:
            navigation.choose(video=test[0].name)

    st.session_state["test-only"] = st.query_params.get("split") == "test"
    return test if st.toggle("Test videos only", key="test-only", on_change=changed) else videos
