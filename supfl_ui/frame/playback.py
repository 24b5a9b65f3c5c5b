"""Which of a recording's cameras is played, and the address from which the browser plays it."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import streamlit as st

from supfl_core.base.content import fingerprint
from supfl_core.base.errors import LimitError
from supfl_core.base.signals import Stretch, file_of
from supfl_core.base.video import Video
from supfl_core.project import targets
from supfl_core.project.jobs import latest_job, start_job
from supfl_core.project.opening import file_stamp
from supfl_core.video import ready_playable
from supfl_ui.frame import navigation
from supfl_ui.frame.context import Context
from supfl_ui.frame.jobs import watch
from supfl_ui.frame.widgets import message
from supfl_ui.server.mounting import unplayable
from supfl_ui.server.routes import file_url


class Camera(NamedTuple):
    """The recording with this camera's `path`, and the second at which its file starts."""

    video: Video
    offset: float = 0.0


def choose_camera(video: Video) -> Camera:
    """Draw a select box in the sidebar, if there are several. The address keeps the choice."""
    cameras = {name: one for name, one in video.raw_signals.items() if one.kind == "camera"}
    if len(cameras) < 2 or video.path is None:
        return Camera(video)
    titles = {name: name.removeprefix("observation.images.") for name in cameras}
    usual = next(name for name, one in cameras.items() if one.path == video.path)
    with st.sidebar:
        name = navigation.chooser("camera", "Camera", titles, usual)
    return Camera(replace(video, path=cameras[name].path), cameras[name].offset)


def player_url(context: Context, video: Video | None = None) -> str | None:
    """The address of `video` or the chosen one. If it needs a proxy, this shows the job for it."""
    video = video or context.video
    path = video.path
    if path is None:
        return None
    copy = isinstance(path, Path) and path.exists() and file_url(path) in unplayable()
    if ready := ready_playable(path, context.workspace, copy=copy):
        if file_url(ready) not in unplayable():
            return file_url(ready)
        st.warning("This browser plays neither the video nor its copy in H.264. Try another one.")
        return None
    kind = f"proxy-{fingerprint(str(path), file_stamp(video))}"
    job = latest_job(context.workspace, kind)
    state = job.status().state if job else None
    retry = state in ("failed", "stopped") and st.button("Try the copy for browsers again", kind)
    if job is None or state == "done" or retry:
        stretch = (path.start, path.end) if isinstance(path, Stretch) else None
        try:
            job = start_job(
                context.workspace, kind, targets.make_proxy, path=file_of(path), stretch=stretch
            )
        except LimitError as error:  # The rest of the page works without a player.
            st.info(message(error), icon=":material/hourglass:")
            return None
    if watch(job, "Making a copy that browsers can play", stoppable=False).state == "done":
        st.rerun()  # It ended since the copy was looked for, so nothing else will rerun the page.
    return None
