"""Choosing which of a recording's cameras is played."""

from dataclasses import replace
from typing import NamedTuple

import streamlit as st

from supfl_core.base.video import Video
from supfl_ui.frame import navigation


class Camera(NamedTuple):
    """The recording with this camera's `path`, and the second at which its file starts."""

    video: Video
    offset: float = 0.0


def choose_camera(video: Video) -> Camera:
    """Draw a select box in the sidebar, if there are several. The address keeps the choice."""
    cameras = {name: one for name, one in video.raw_signals.items() if one.kind == "camera"}
    if len(cameras) < 2 or video.path is None:
        return Camera(video)
    name = st.query_params.get("camera", "")
    if name not in cameras:
        name = next(name for name, one in cameras.items() if one.path == video.path)
    st.sidebar.selectbox(
        "Camera",
        cameras,
        format_func=lambda name: name.removeprefix("observation.images."),
        **navigation.bound("camera", name),
    )
    return Camera(replace(video, path=cameras[name].path), cameras[name].offset)
