"""The live curves of a training job, and the saved ones of a model."""

from collections.abc import Callable, Sequence

import plotly.graph_objects as go
import streamlit as st

from supfl_core import plots
from supfl_core.base.progress import Epoch
from supfl_core.project.jobs import Job, Status
from supfl_core.views.live_chart import live_chart
from supfl_ui.frame.context import Context
from supfl_ui.frame.jobs import watch
from supfl_ui.frame.navigation import choose, page_button
from supfl_ui.frame.text import md
from supfl_ui.frame.widgets import chart
from supfl_ui.server.mounting import mount
from supfl_ui.train.decisions import decisions


def training_progress(context: Context, job: Job | None) -> None:
    """Follow the job while it runs. Afterwards, show the curves of the chosen model."""
    if job and job.running:
        st.session_state["followed-training"] = job.id
        watch(job, f"Training {job.arguments['method']}", show=_live_curves)
        return
    if job:
        _outcome(context, job, watch(job, "Training"))
    if context.method.history:
        st.subheader(f"Curves of “{md(context.model.title)}”", anchor=False)
        _curves(context.method.history, chart)
        decisions(context.method)


def _curves(history: Sequence[Epoch], draw: Callable[[go.Figure, str], object]) -> None:
    panels = (
        ("Losses", "Lower is better.", plots.loss_curves),
        ("Violated conditions", "Theorem 1's inequalities that fail.", plots.violation_curves),
        (
            "Validation",
            "Scores on videos that this run does not train on.",
            plots.validation_curves,
        ),
    )
    for column, (title, note, plot) in zip(st.columns(3), panels, strict=True):
        with column:
            figure = plot(history)
            st.markdown(f"**{title}**  \n:small[{note if figure.data else 'None in this run.'}]")
            if figure.data:
                draw(figure, f"curves-{title}")


def _live_curves(status: Status) -> None:
    if history := status.details.get("history"):
        _curves(
            [Epoch(**epoch) for epoch in history],
            lambda figure, key: mount(live_chart(figure, key), key),
        )


def _outcome(context: Context, job: Job, status: Status) -> None:
    if status.state == "stopped" and status.result is None:
        st.info("Training was stopped before it had learned anything, so no model was saved.")
    if (model := context.project.model_of(job)) is None:
        return
    if st.session_state.pop("followed-training", None) == job.id:
        choose(model=model.id)
        st.rerun()
    saved = f"**{md(model.title)}**"
    stopped = status.state == "stopped"
    st.success(
        f"Stopped. What it has learned so far is saved as {saved}."
        if stopped
        else f"Training is done, and the model is saved as {saved}.",
        icon=":material/check_circle:",
    )
    with st.container(horizontal=True):
        labelled = context.video.steps is not None
        page_button("summaries", "See all videos", primary=not labelled, model=model.id)
        page_button("explore", "Explore its picks", primary=labelled, model=model.id)
