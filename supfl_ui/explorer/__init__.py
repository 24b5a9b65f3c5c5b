"""The explorer: λ slider, timeline, maps and player in one component, sharing one segment."""

from pathlib import Path
from typing import Any

import streamlit as st

from supfl_core.base.video import Video
from supfl_core.methods.protocol import Method
from supfl_core.workflow.explore import Exploration
from supfl_ui.explorer.service import ExplorerService
from supfl_ui.frame.context import Context
from supfl_ui.frame.playback import player_url
from supfl_ui.server.components import component


def explorer(context: Context) -> None:
    """Draw the explorer for the chosen video and model. It reruns nothing while it is used."""
    key = (*context.key, context.video.name)
    if st.session_state.get("explorer-key") != key:
        exploration = _exploration(key, context.video, context.method)
        service = ExplorerService(exploration, context.task.steps, context.workspace)
        st.session_state.update({"explorer-key": key, "explorer-service": service})
    service = st.session_state["explorer-service"]
    service.follow_link({name: st.query_params.pop(name, "") for name in ("segment", "lam")})
    # The notice of a proxy in the making has its own place, or its going would move the player.
    with st.container():
        video_url = player_url(context)
    data = {"service": service.url, "video": video_url}
    component("explorer", Path(__file__).parent)(key="explorer", data=data)


@st.cache_resource(max_entries=4, ttl=3600, show_spinner="Measuring distances…")
def _exploration(key: tuple[str, ...], _video: Video, _method: Method[Any]) -> Exploration:
    return Exploration(_video, _method)
