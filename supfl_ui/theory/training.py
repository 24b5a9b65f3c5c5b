"""The Theory page's sections on training: in the plane, and in 64 dimensions."""

import numpy as np
import plotly.graph_objects as go
import streamlit as st

from supfl_core.base.text import counted
from supfl_core.plots.theory.plane import training_in_plane
from supfl_core.plots.theory.slack import distance_picture
from supfl_core.teaching import separable
from supfl_core.teaching.plane_training import PlaneTraining, train_in_plane
from supfl_core.theory import CONDITIONS, Condition
from supfl_ui.frame.widgets import chart
from supfl_ui.theory.video import slack_chart, violated_shares

_EFFECTS: dict[Condition, str] = {
    "medoid": "Moves each star to the centre of its cluster.",
    "inter": "Pushes the clusters apart, by their margins.",
    "intra": "Pulls each cluster inside its margin.",
}
_SPINNER = "Training. The first time, loading PyTorch takes a few seconds…"


def in_the_plane() -> None:
    st.markdown(
        "In training the stars are given, by someone's marks, and λ is fixed. All that can change "
        "is where the points lie. **Each broken inequality becomes a loss**, as large as the "
        "amount by which it fails. Algorithm 1 repeats two steps: give each point to its nearest "
        "star, then nudge a network that moves the points, to lower the losses. Press **Play**, "
        "then switch a loss off."
    )
    losses = []
    for name, column in zip(CONDITIONS, st.columns(3), strict=True):
        with column.container(border=True, gap=None):
            if st.toggle(f"**{CONDITIONS[name]} loss**", value=True):
                losses.append(name)
            st.caption(_EFFECTS[name])
    run, figure = _in_plane(tuple(losses))
    chart(figure, key="theory-training")
    st.caption("Discs are the margins, to scale. A ringed point breaks a condition.")
    last = run.conditions[-1]
    after = f"After {counted(len(run.points) - 1, 'epoch')}"
    if last.holds:
        st.success(f"{after} all three conditions hold, so ADMM is sure to pick the stars.")
    else:
        broken = [title.lower() for name, title in CONDITIONS.items() if last.violated[name]]
        admm = "still picks" if run.recovery.recovered else "misses"
        st.warning(
            f"{after}, still broken: **{', '.join(broken)}**. "
            f"Nothing is guaranteed, and here ADMM {admm} the stars."
        )


def in_many_dimensions() -> None:
    st.markdown(
        f"The same training, on **synthetic** videos with {separable.DIMENSIONS} features a "
        f"segment. Their {separable.STEPS} steps are drowned by noise in {separable.DISTRACTIONS} "
        "directions, as a change of light drowns a real step. From one mark per step, a linear "
        "map learns to ignore that noise."
    )
    outcomes = _separable()
    numbers, before, after = st.columns([2, 1, 1], gap="medium")
    with numbers:
        st.markdown(
            "| Before → after | All three hold | ADMM picks the marks |\n|-|-|-|\n"
            + _tally("Training videos", [o for o in outcomes if o.trained_on])
            + _tally("New videos", [o for o in outcomes if not o.trained_on])
        )
        st.caption("The losses see only the training videos. For a new one nothing is promised.")
        titles = {
            f"{o.check.video.name} ({'training' if o.trained_on else 'new'})": o for o in outcomes
        }
        outcome = titles[st.selectbox("Look at", list(titles), width=260)]
    with before:
        chart(distance_picture(outcome.check.video.features, height=220))
        st.caption(
            "**Raw features.** Each segment against each other, in order of time: blue is near."
        )
    with after:
        chart(distance_picture(outcome.embedding, height=220))
        st.caption("**After training.** Each step is a tight block, far from the rest.")
    violated_shares(outcome.check)
    slack_chart(outcome.check)


def _tally(title: str, group: list[separable.SeparableResult]) -> str:
    holding = [(o.check.raw.holds, o.check.conditions.holds) for o in group]
    recovered = [(o.recovered_before, o.recovered_after) for o in group]
    counts = (np.sum(pairs, axis=0) for pairs in (holding, recovered))
    cells = (f"{before} → **{after}** of {len(group)}" for before, after in counts)
    return f"| {title} | {' | '.join(cells)} |\n"


@st.cache_resource(show_spinner=_SPINNER)
def _in_plane(losses: tuple[Condition, ...]) -> tuple[PlaneTraining, go.Figure]:
    run = train_in_plane(losses)
    return run, training_in_plane(run.points, run.conditions)


@st.cache_resource(show_spinner=_SPINNER)
def _separable() -> tuple[separable.SeparableResult, ...]:
    return separable.train_separable()
