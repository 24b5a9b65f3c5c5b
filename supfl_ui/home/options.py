"""Home's forms for reading the open task another way, and for switching its signals."""

from collections import defaultdict
from typing import Any

import streamlit as st

from supfl_core.base.signals import Signal
from supfl_core.base.text import counted
from supfl_core.task import Task
from supfl_core.video.backbones import BACKBONES
from supfl_ui.frame.questions import keep, reading_choices, try_reading
from supfl_ui.frame.text import md
from supfl_ui.server.access import offered_backbones, without_paths

_NUMBERS: dict[str, tuple[str, float]] = {
    "fps": ("Frames per second", 0.001),
    "segment_frames": ("Frames in a segment", 1),
    "stride_frames": ("Stride, in frames", 1),
}


def reading_options(task: Task) -> None:
    """The choices stay with the task. An empty field keeps what the task or its model says."""
    chosen = reading_choices()
    _list_choices(chosen)
    wanted: dict[str, Any] = {}
    with st.expander("Read it another way", icon=":material/tune:"), st.form("read", border=False):
        with st.container(horizontal=True):
            for name, (label, least) in _NUMBERS.items():
                wanted[name] = st.number_input(
                    label,
                    min_value=least,
                    value=type(least)(chosen[name]) if name in chosen else None,
                    placeholder=f"{getattr(task.spec, name):g}",
                    format="%g" if name == "fps" else "%d",
                )
            if people := sorted({user for video in task.videos for user in video.user_marks}):
                index = people.index(chosen["user"]) if chosen.get("user") in people else None
                wanted["user"] = st.selectbox("Whose marks train", people, index, placeholder="All")
        if any(video.path for video in task.videos):
            with st.container(horizontal=True):
                wanted["backbone"] = _backbone(task, chosen.get("backbone"))
                weights = st.text_input(
                    "Its weights",
                    chosen.get("weights", ""),
                    placeholder="A path. Only c3d needs one.",
                )
                wanted["weights"] = weights.strip() or None
        st.caption(
            "These hold for training and comparing. A trained model keeps the features and "
            "segments that it learned from."
        )
        columns = st.text_input(
            "Columns of its tables",
            chosen.get("columns", ""),
            placeholder="As their titles say. Or write: start=In,end=Out,step=Name,unit=frames",
        )
        wanted["columns"] = columns.strip() or None
        with st.container(horizontal=True):
            submitted = st.form_submit_button("Read it this way")
            if wanted.keys() & chosen.keys():
                defaults = dict.fromkeys(wanted)
                st.form_submit_button("Back to the defaults", on_click=keep, kwargs=defaults)
        if submitted:
            try_reading(**wanted)


def _list_choices(chosen: dict[str, Any]) -> None:
    """Taking an answer back asks its question again."""
    if not chosen:
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown("**Your choices**, kept with the task:", width="content")
        for name, value in chosen.items():
            st.button(
                md(f"{name}: {value}"),
                icon=":material/close:",
                help="Take this choice back. If it answered a question, you are asked again.",
                on_click=keep,
                kwargs={name: None},
            )


def _backbone(task: Task, chosen: str | None) -> str | None:
    offered = offered_backbones()
    options = offered or list(dict.fromkeys([*BACKBONES, *filter(None, [chosen])]))
    return st.selectbox(
        "Backbone",
        options,
        options.index(chosen) if chosen in options else None,
        without_paths,
        help=None
        if offered
        else "Or type a model on the hub, as microsoft/resnet-50, or a folder.",
        placeholder=without_paths(task.spec.backbone or "The feature files"),
        accept_new_options=offered is None,
    )


def signal_switches(task: Task) -> None:
    """Nothing is drawn for a task whose one source has no name."""
    found: dict[str, list[Signal]] = defaultdict(list)
    for video in task.videos:
        for name, signal in video.raw_signals.items():
            found[name].append(signal)
    lines = {name: _described(every, len(task.videos)) for name, every in found.items()}
    if len(lines) < 2:
        for line in lines.values():
            st.markdown(f"**Its one signal:** {line}")
        return
    used = task.spec.signals
    with st.form("signals"):
        st.markdown(
            "**Signals** that models learn from. One that is switched off is still shown on Mark "
            "and Explore."
        )
        with st.container(gap="xsmall"):
            # With `used` in its key, a box follows a change of model or a choice taken back.
            wanted = [
                name
                for name, line in lines.items()
                if st.checkbox(line, name in used, key=f"signal-{name}-{used}")
            ]
        if st.form_submit_button("Use these signals"):
            if wanted:
                try_reading(signals=",".join(wanted))
            else:
                st.error("Keep at least one signal on.", icon=":material/error:")


def _described(every: list[Signal], n_videos: int) -> str:
    signal = every[0]
    size = "camera" if signal.kind == "camera" else counted(len(signal.channels), "channel")
    facts = [size, f"{signal.fps:.4g} a second"]
    if signal.motion_of:
        facts = [f"how things move in {md(signal.motion_of)}"]
    if len(every) < n_videos:
        facts.append(f"in {len(every)} of {n_videos} recordings")
    return f"{md(signal.name)} :gray[{', '.join(facts)}]"
