"""Playing stretches of runs. The one that was clicked last is in the address."""

from collections.abc import Sequence

import plotly.graph_objects as go
import streamlit as st

from supfl_core.base.text import timestamp
from supfl_core.export.pages import stills
from supfl_core.views.view import View
from supfl_ui.frame import navigation
from supfl_ui.frame.playback import player_url
from supfl_ui.frame.text import md
from supfl_ui.frame.widgets import chart
from supfl_ui.server.mounting import mount
from supfl_ui.summaries.results import Shown

_LEAST_SECONDS = 2.0  # A step that is missing has a moment of no length.


def play(run: str, start: float, end: float) -> None:
    for name, value in {"clip": run, "from": round(start, 3), "to": round(end, 3)}.items():
        navigation.show(name, value)


def open_section() -> None:
    """The clip belongs to the section that is left, and would play on in the next."""
    navigation.show("clip", None)
    navigation.show("section", st.session_state["section"])


def clickable(figure: go.Figure, key: str) -> None:
    """Draw a figure of `plots.procedure`, in which a click plays what it is on."""

    def clicked() -> None:
        for point in st.session_state[key].selection.points[-1:]:
            play(*point["customdata"])

    chart(figure, key, on_select=clicked, selection_mode="points")


def chosen_clip(shown: Shown, hint: str) -> None:
    run = shown.report.runs.get(st.query_params.get("clip", ""))
    start, end = navigation.parameter("from", float), navigation.parameter("to", float)
    if run is None or start is None or end is None or not 0 <= start <= end < 2 * run.end:
        st.caption(hint)
        return
    side_by_side(shown, [(run.name, start, end, run.name)], "clip", autoplay=True)
    navigation.link("mark", "Correct its steps", video=run.video.name, at=round(start, 3))


def side_by_side(
    shown: Shown,
    stretches: Sequence[tuple[str, float, float, str]],
    key: str,
    autoplay: bool = False,
) -> None:
    """Each stretch is a run's name, a start, an end and a title."""
    context, runs = shown.context, shown.report.runs
    videos = {runs[name].video.name: runs[name].video for name, *_ in stretches}
    if not any(video.path for video in videos.values()):
        lines = (f"- {md(title)} {timestamp(a)} to {timestamp(b)}" for _, a, b, title in stretches)
        st.markdown("\n".join(lines))
        st.caption("There is no video file to play, only features.")
        return
    with st.container():  # Notices of copies in the making come and go above the players.
        sources = {name: player_url(context, video) for name, video in videos.items()}
    made = []
    for name, start, end, title in stretches:
        video, poster = runs[name].video, ""
        room = max(_LEAST_SECONDS - (end - start), 0) / 2
        if not sources[video.name]:
            (poster,) = stills(video, [start], 270, context.workspace)
        start, end = float(max(start - room, 0)), float(min(end + room, video.duration))
        source = sources[video.name]
        made.append(
            {"title": title, "source": source, "start": start, "end": end, "poster": poster}
        )
    mount(View("clips", {"clips": made, "autoplay": autoplay}), key)
