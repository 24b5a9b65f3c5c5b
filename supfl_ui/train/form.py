"""Choosing a method and its settings, and starting the job."""

from dataclasses import fields
from typing import Any, get_args, get_type_hints

import streamlit as st

from supfl_core.base.text import counted
from supfl_core.learning.settings import PRESETS
from supfl_core.methods.registry import DEFAULT_METHOD, METHODS, make_method, method_class
from supfl_core.project.training import train, training_plan
from supfl_ui.frame.context import Context
from supfl_ui.frame.extraction import say_what_trains

_FEWEST_TO_HOLD_OUT = 8
_TITLES = {
    "lam": "Training λ",
    "rho_medoid": "Weight of the medoid loss",
    "rho_inter": "Weight ρ of the inter-cluster loss",
    "rho_intra": "Weight ρ of the intra-cluster loss",
}


def training_form(context: Context, busy: bool) -> None:
    """One row, so that the verdict below it is in view."""
    row = st.container(horizontal=True, vertical_alignment="center")
    # A model that knows all the marks leads to another step than training it again.
    is_due = not context.model.modified or context.project.cautions(context.model, context.task)
    kind: Any = "primary" if is_due else "secondary"
    start = row.button("Train", type=kind, icon=":material/play_arrow:", disabled=busy)
    with row.popover("Settings"):
        names = [name for name, entry in METHODS.items() if entry.learns]
        with st.container(horizontal=True, vertical_alignment="bottom"):
            method = st.selectbox(
                "Method",
                names,
                names.index(DEFAULT_METHOD),
                format_func=lambda name: f"{name} · {METHODS[name].about}",
            )
            seed = st.number_input("Seed", min_value=0, width=130)
        plan = _plan_widgets(context)
        settings = _settings_widgets(method)
    videos = training_plan(context.task, **plan)
    sources = " and ".join(videos.learns_from(method_class(method)))
    unseen = f" {counted(len(videos.test), 'test video')} stay unseen." if videos.test else ""
    row.caption(f"It learns from {sources}, with {method}.{unseen}")
    say_what_trains(context.task)
    if start:
        make_method(method, seed, **settings)  # Refuse bad settings here, not in the worker.
        request = {"method": method, "seed": seed, "settings": settings, "plan": plan}
        context.start_job("train", train, **request)
        st.rerun()


def _plan_widgets(context: Context) -> dict[str, Any]:
    task = context.task
    if task.splits:
        return {"split": st.selectbox("Split", sorted(task.splits), width=100)}
    labelled = sum(video.steps is not None for video in task.videos)
    hold_out = st.checkbox(
        "Keep test videos back",
        labelled >= _FEWEST_TO_HOLD_OUT,
        help="Leaves 15% of the videos out, for honest scores. With few videos, train on all.",
    )
    return {"hold_out": hold_out}


def _settings_widgets(method: str) -> dict[str, Any]:
    """A widget per field of the method's settings. Returns those that were changed."""
    settings_type = method_class(method).settings_type
    types, columns = get_type_hints(settings_type), st.columns(4, vertical_alignment="bottom")
    changed = {}
    for i, field in enumerate(fields(settings_type)):
        if i and i % len(columns) == 0:
            columns = st.columns(4, vertical_alignment="bottom")
        with columns[i % len(columns)]:
            value = _widget(f"{method}-{field.name}", field.name, types[field.name], field.default)
        if value != field.default:
            changed[field.name] = value
    return changed


def _widget(key: str, name: str, kind: Any, default: Any) -> Any:
    title = _TITLES.get(name, name.replace("_", " ").capitalize())
    kinds = get_args(kind) if default is None else (kind,)
    if name == "preset":
        return st.selectbox(title, PRESETS, key=key, help="“paper” has the paper's settings.")
    if bool in kinds and default is None:
        words = {None: "automatic", True: "on", False: "off"}
        return st.selectbox(title, words, format_func=words.__getitem__, key=key)
    if bool in kinds:
        return st.toggle(title, default, key=key)
    if int in kinds:
        return st.number_input(title, 0, value=default, key=key, placeholder="automatic")
    if float in kinds:
        value = None if default is None else float(default)
        return st.number_input(
            title, 0.0, value=value, format="%g", key=key, placeholder="automatic"
        )
    return default
