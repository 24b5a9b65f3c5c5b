"""The editor on the Mark page, and the row above it: which video, how far, and what next."""

from collections.abc import Mapping
from contextlib import suppress

import streamlit as st

from supfl_core.base.errors import ModelError
from supfl_core.base.text import counted
from supfl_core.marking.store import Stage
from supfl_core.system.stored import UnreadableFile
from supfl_core.views.editor import EditorService
from supfl_ui.frame import navigation
from supfl_ui.frame.context import Context
from supfl_ui.frame.widgets import md, message
from supfl_ui.server.mounting import mount

_SERVICE = "editor-service"
_ENOUGH_TO_TRAIN = 3
_STAGES = {
    "finished": "✓ finished",
    "started": "started",
    "labelled": "has labels",
    "unmarked": "not marked",
    "unreadable": "cannot be read",
}


def is_reviewing() -> bool:
    return st.query_params.get("review") == "1"


def follow_review() -> None:
    """Choose the video that the review went on to. This comes before the page opens one."""
    if (service := st.session_state.get(_SERVICE)) and service.wanted:
        if is_reviewing():
            navigation.choose(video=service.wanted)
        else:
            service.wanted = ""


def choose_video(context: Context, stages: Mapping[str, Stage]) -> None:
    labels = {v.name: f"{v.name} · {_STAGES[stages[v.name]]}" for v in context.task.videos}
    look = {"label_visibility": "collapsed", "width": 230}
    navigation.chooser("video", "Video to mark", labels, context.video.name, **look)


def show_progress(context: Context, stages: Mapping[str, Stage]) -> None:
    """With the ways on from here: the review, and training."""
    finished, usable = list(stages.values()).count("finished"), len(context.task.annotated)
    words = f"**{finished} of {counted(len(stages), 'video')} finished**"
    if usable > finished:
        words += f" · {usable - finished} labelled in the task's files"
    elif usable < _ENOUGH_TO_TRAIN < len(stages):
        words += " · mark three to five, then train"
    st.progress(finished / len(stages), words)

    st.session_state["mark-review"] = is_reviewing()
    st.toggle(
        "Review",
        key="mark-review",
        on_change=lambda: navigation.show("review", 1 if st.session_state["mark-review"] else None),
        disabled=not (context.model.path or is_reviewing()),
        help="Go through the moments that the model is least sure of, in all recordings."
        + ("" if context.model.path else " Train a model first."),
    )
    if st.button(
        "Train",
        type="primary" if usable >= _ENOUGH_TO_TRAIN else "secondary",
        icon=navigation.PAGES["train"].icon,
        disabled=not usable,
        help=None if usable else "Mark a video and tick it as finished first.",
    ):
        navigation.open_page("train")


def require_readable(context: Context) -> None:
    """End the page here, with a way out, if a file that the editor needs cannot be read."""
    try:
        context.project.sheet(context.video.name)
    except UnreadableFile as error:
        st.error(message(error), icon=":material/error:")
        if st.button("Set the file aside", help="It is renamed, and stays in its folder."):
            context.project.work.set_aside(error.path)
            st.rerun()
        st.stop()


def editor(context: Context, source: str | None, offset: float) -> None:
    """Edit the chosen video, which plays from `source` and starts at `offset`.

    The editor's service answers it without a rerun of the page.
    """
    # One for each task, kept for good: edits may still be on their way after the user moves on.
    key = f"{_SERVICE}-{context.project.work.own_folder}"
    service = st.session_state.setdefault(key, EditorService(context.project))
    st.session_state[_SERVICE] = service
    service.open(context.project, context.task)
    video, at = context.video, navigation.parameter("at", float) or 0.0
    at = at if 0 < at < video.duration else 0.0
    mount(service.view(video, source, offset, review=is_reviewing(), at=at))


def retrain_if_due(context: Context) -> None:
    """A recording was finished, so a model that was trained here learns it in the background."""
    service = st.session_state[_SERVICE]
    due, service.finished_one = service.finished_one, False
    if due and context.model.modified:
        from supfl_core.project.training import retrain

        if retrain(context.project, context.source):
            st.rerun()  # The sidebar then follows the job.


def offer_next(context: Context, stages: Mapping[str, Stage]) -> None:
    """Propose half-marked videos first, and then the one that would teach the model most."""
    others = [video.name for video in context.task.videos if video is not context.video]
    started, unmarked = ([n for n in others if stages[n] == at] for at in ("started", "unmarked"))
    if started:
        name, reason = started[0], "You began this one. It teaches most once it is finished."
    elif unmarked:
        name = unmarked[0]
        with suppress(ModelError):  # The editor says why the model cannot be used.
            name = context.next_to_mark(but=stages.keys() - set(unmarked)) or name
        reason = (
            "Of the videos that have features, it shows the most of what the marked ones do not."
        )
    else:
        return
    too_few = len(context.task.annotated) < _ENOUGH_TO_TRAIN
    st.button(
        f"Next: {md(name)}",
        key="mark-next",
        type="primary" if too_few and stages[context.video.name] == "finished" else "secondary",
        icon=":material/skip_next:",
        help=reason,
        on_click=lambda: navigation.choose(video=name),
    )
