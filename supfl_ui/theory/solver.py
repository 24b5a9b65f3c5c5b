"""The Theory page's sections on the solver: ADMM step by step, and the phase diagram."""

import plotly.graph_objects as go
import streamlit as st

from supfl_core.plots.theory.admm import admm_steps
from supfl_core.plots.theory.phases import phase_diagram
from supfl_core.plots.theory.plane import margins_in_plane
from supfl_core.teaching.plane import NAMES, Arrangement
from supfl_core.teaching.tour import TOUR
from supfl_core.theory import recovery_phases
from supfl_ui.frame.navigation import bound
from supfl_ui.frame.widgets import chart
from supfl_ui.theory.tour import current_playground

_OWN = "Your playground"


def admm(dark: bool) -> None:
    st.markdown(
        "ADMM fills in a table **Z**: how much of each point (column) is served by each point "
        "(row). A row pays λ times its size, so most rows die out, and those that survive are the "
        "representatives. It stops when the cost of Z meets a proof that nothing costs less."
    )
    scenes = {_OWN: current_playground().state} | {
        TOUR[name].title: (TOUR[name].arrangement, list(NAMES))
        for name in ("sufficient", "fractional", "tie")
    }
    linked = st.query_params.get("points")
    chosen = linked if linked in scenes else _OWN
    st.pills(
        "Points",
        list(scenes),
        required=True,
        label_visibility="collapsed",
        **bound("points", chosen),
    )
    arrangement, names = scenes[chosen]
    chart(_steps(arrangement, tuple(names), dark))
    words, picture = st.columns([3, 2], gap="large", vertical_alignment="center")
    words.markdown(
        "With **p = ∞** a row's size is its largest entry, so a row that is already open serves "
        "more points for free. That is the case of Theorem 1. With **p = 2** the size is its "
        "length, which grows with every point served, so Z often stays fractional."
    )
    with picture:
        chart(margins_in_plane(arrangement.points, arrangement.conditions, names, height=210))


def phases() -> None:
    st.markdown(
        "Two round clusters are moved apart. The **floor** of the green region is condition 3: "
        "the larger cluster's margin must cover its radius. The **ceiling** is condition 2: the "
        "margins must stay narrower than the gap, and the smaller cluster's is the wider one. "
        "ADMM succeeds in all of the blue, so the theorem is safe but cautious."
    )
    left, right = st.columns(2, gap="large")
    one = left.slider("Points in one cluster", 3, 16, 8)
    other = right.slider("Points in the other", 3, 16, 8)
    chart(_phases((one, other)))


@st.cache_resource(max_entries=16, show_spinner="Running ADMM…", hash_funcs={Arrangement: repr})
def _steps(arrangement: Arrangement, names: tuple[str, ...], dark: bool) -> go.Figure:
    return admm_steps(arrangement.D, arrangement.lam, names, dark=dark)


@st.cache_resource(max_entries=64, show_spinner="Running ADMM at each separation…")
def _phases(sizes: tuple[int, int]) -> go.Figure:
    return phase_diagram(recovery_phases(sizes))
