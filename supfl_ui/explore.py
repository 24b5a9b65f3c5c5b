"""The Explore page: the explorer, on the chosen video and model."""

from contextlib import suppress
from functools import partial
from typing import Any

import streamlit as st

from supfl_core.base.errors import FormatError
from supfl_core.base.video import Video
from supfl_core.methods.protocol import Method
from supfl_core.project.explore import Exploration
from supfl_core.views.explorer import ExplorerService
from supfl_core.views.explorer.code import from_files
from supfl_ui.frame.context import Context
from supfl_ui.frame.navigation import EXPLORER_VIEW, choose
from supfl_ui.frame.playback import choose_camera, player_url
from supfl_ui.frame.widgets import md
from supfl_ui.server.mounting import mount


def explorer(context: Context) -> None:
    """Draw the explorer for the chosen video and model. It reruns nothing while it is used."""
    if context.model.lacks([context.video]):
        _offer_another(context)
        return
    key = (*context.key, context.video.name)
    if st.session_state.get("explorer-key") != key:
        exploration = _exploration(key, context.video, context.method)
        service = ExplorerService(exploration, context.step_names, context.workspace)
        st.session_state.update({"explorer-key": key, "explorer-service": service})
    service = st.session_state["explorer-service"]
    service.origin = partial(from_files, context.source, context.video.name, context.model)
    link = {name: st.query_params[name] for name in EXPLORER_VIEW if name in st.query_params}
    # The notice of a proxy in the making has its own place, or its going would move the player.
    with st.container():
        camera = choose_camera(context.video)
        video_url = player_url(context, camera.video)
        if _is_corrected(context):
            st.caption("You marked this video on Mark. Explore shows the model's picks.")
    mount(service.view(video_url, link, camera.offset))


def _is_corrected(context: Context) -> bool:
    with suppress(FormatError):  # Mark offers a way out of that.
        return bool(context.project.sheet(context.video.name).pins)
    return False


def _offer_another(context: Context) -> None:
    model, usual = context.model, next(iter(context.models.values()))
    st.info(f"**{md(model.title)}** has no embedding of **{md(context.video.name)}**.")
    having = [video.name for video in context.task.videos if not model.lacks([video])]
    with st.container(horizontal=True):
        for name in having[:1]:
            st.button(f"Explore {md(name)}", on_click=choose, kwargs={"video": name})
        st.button(f"Use {md(usual.title)}", on_click=choose, kwargs={"model": usual.id})


@st.cache_resource(max_entries=4, ttl=3600, show_spinner="Measuring distances…")
def _exploration(key: tuple[str, ...], _video: Video, _method: Method[Any]) -> Exploration:
    return Exploration(_video, _method)
