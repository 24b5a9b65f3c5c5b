"""How many videos are marked, which to mark next, and the way on to training."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

import streamlit as st

from supfl_core.base.errors import SupFLError
from supfl_core.base.text import counted
from supfl_core.base.video import Video
from supfl_core.datasets import pending
from supfl_core.marking.store import Stage
from supfl_ui.frame import navigation
from supfl_ui.frame.context import Context
from supfl_ui.frame.text import md

_ENOUGH_TO_TRAIN = 3
_MOST_COMPARED = 40  # Choosing reads the features of every video that it compares.
_STAGES = {
    "finished": "✓ finished",
    "started": "started",
    "labelled": "has labels",
    "unmarked": "not marked",
    "unreadable": "cannot be read",
}


def choose_video(context: Context, stages: Mapping[str, Stage]) -> None:
    labels = {v.name: f"{v.name} · {_STAGES[stages[v.name]]}" for v in context.task.videos}
    look = {"label_visibility": "collapsed", "width": 300}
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
        name, reason = started[0], "You began this one. It trains only once it is finished."
    elif unmarked:
        name, reason = _most_useful(context, unmarked)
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


def _most_useful(context: Context, names: list[str]) -> tuple[str, str]:
    """The best of the unmarked videos, and why. The one on screen counts as marked."""
    task = context.task
    marked = [context.video, *task.annotated[:_MOST_COMPARED]]
    unmarked = [task.video(name) for name in names[:_MOST_COMPARED]]
    if not pending(replace(task, videos=(*unmarked, *marked)), context.workspace):
        # The editor already says why a model does not fit, and any video is worth marking.
        with suppress(SupFLError):
            best = _best((context.key, context.video.name, names), context, unmarked, marked)
            return best, "It shows the most of what the videos marked so far do not."
    return names[0], "The first video without marks."


@st.cache_data(max_entries=32, show_spinner=False)
def _best(key: object, _context: Context, _unmarked: list[Video], _marked: list[Video]) -> str:
    from supfl_core.procedure.priorities import next_to_mark

    return next_to_mark(_context.method, _unmarked, _marked)[0]
