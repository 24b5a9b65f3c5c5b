"""How many videos are marked, which to mark next, and the way on to training."""

from collections.abc import Mapping

import streamlit as st

from supfl_core.base.errors import ModelError
from supfl_core.base.text import counted
from supfl_core.marking.store import Stage
from supfl_ui.frame import navigation
from supfl_ui.frame.context import Context
from supfl_ui.frame.text import md

_ENOUGH_TO_TRAIN = 3
_STAGES = {
    "finished": "✓ finished",
    "started": "started",
    "labelled": "has labels",
    "unmarked": "not marked",
    "unreadable": "cannot be read",
}


def choose_video(context: Context, stages: Mapping[str, Stage]) -> None:
    labels = {v.name: f"{v.name} · {_STAGES[stages[v.name]]}" for v in context.task.videos}
    look = {"label_visibility": "collapsed", "width": 230}
    navigation.chooser("video", "Video to mark", labels, context.video.name, **look)


def show_progress(context: Context, stages: Mapping[str, Stage]) -> None:
    finished, usable = list(stages.values()).count("finished"), len(context.task.annotated)
    words = f"**{finished} of {counted(len(stages), 'video')} finished**"
    if usable > finished:
        words += f" · {usable - finished} labelled in the task's files"
    elif usable < _ENOUGH_TO_TRAIN < len(stages):
        words += " · mark three to five, then train"
    st.progress(finished / len(stages), words)


def offer_training(context: Context) -> None:
    usable = len(context.task.annotated)
    if st.button(
        "Train",
        type="primary" if usable >= _ENOUGH_TO_TRAIN else "secondary",
        icon=navigation.PAGES["train"].icon,
        disabled=not usable,
        help=None if usable else "Mark a video and tick it as finished first.",
    ):
        navigation.open_page("train")


def offer_next(context: Context, stages: Mapping[str, Stage]) -> None:
    """Propose half-marked videos first, and then the one that would teach the model most."""
    others = [video.name for video in context.task.videos if video is not context.video]
    started, unmarked = ([n for n in others if stages[n] == at] for at in ("started", "unmarked"))
    if started:
        name, reason = started[0], "You began this one. It teaches most once it is finished."
    elif unmarked:
        name = _most_useful(
            (context.source, context.project.model_key, len(context.task.annotated)),
            unmarked,
            context,
        )
        reason = (
            "Of the videos that have features, it shows the most of what the marked ones do not."
        )
    else:
        return
    done = stages[context.video.name] == "finished"
    st.button(
        f"Next: {md(name)}",
        key="mark-next",
        type="primary" if done and len(context.task.annotated) < _ENOUGH_TO_TRAIN else "secondary",
        icon=":material/skip_next:",
        help=reason,
        on_click=lambda: navigation.choose(video=name),
    )


@st.cache_data(max_entries=32, show_spinner=False)
def _most_useful(key: object, unmarked: list[str], _context: Context) -> str:
    from supfl_core.project.training import worth_marking

    others = {video.name for video in _context.task.videos}.difference(unmarked)
    try:
        return worth_marking(_context.method, _context.task, others) or unmarked[0]
    except ModelError:  # The editor says why the model cannot be used.
        return unmarked[0]
