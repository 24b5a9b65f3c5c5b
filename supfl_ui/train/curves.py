"""The live curves of a training job, the saved ones of a model, and what validation decided."""

from collections.abc import Callable, Sequence
from typing import Any

import plotly.graph_objects as go
import streamlit as st

from supfl_core import plots
from supfl_core.base.progress import Epoch
from supfl_core.methods.protocol import Method, capabilities
from supfl_core.project.jobs import Job, Status
from supfl_core.views.live_chart import live_chart
from supfl_ui.frame.context import Context
from supfl_ui.frame.jobs import watch
from supfl_ui.frame.navigation import choose, page_button
from supfl_ui.frame.text import md, percent
from supfl_ui.frame.widgets import chart
from supfl_ui.server.mounting import mount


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
        _decisions(context.method)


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


def _decisions(method: Method[Any]) -> None:
    """A line for each thing that was tried both ways. Most methods try nothing."""
    validation: Any = getattr(method, "validation", None)
    shares, lines = getattr(validation, "accuracy", {}), []
    if "with eq. (6)" in shares:
        outcomes = {0: " They were **left out** from then on.", 1: " They were **kept**."}
        outcome = outcomes.get(validation.loss_weight, "")
        lines.append(
            f"The three losses of eq. (6): {percent(shares['with eq. (6)'])} with them, and "
            f"{percent(shares['without eq. (6)'])} without.{outcome}"
            " Only a gain beyond the noise between videos drops them."
        )
    if "with unmarked videos" in shares:
        before, after = shares["marked videos alone"], shares["with unmarked videos"]
        lines.append(
            f"The unmarked videos: {percent(after)} with them, and {percent(before)} without. "
            f"They were **{'used' if after > before else 'left out'}**."
        )
    lines += _signal_worth(method, shares.get("all signals"))
    if lines:
        st.markdown("**What validation decided**\n" + "".join(f"\n- {line}" for line in lines))
        st.caption(
            "Shares of segments named as the marks suggest, in held-out videos and harder copies "
            "of them. They compare the choices, and are no score for new videos."
        )


def _signal_worth(method: Method[Any], together: float | None) -> list[str]:
    silent = getattr(method, "silent_signals", ())
    lines = [
        f"The signal **{md(name)}**: {percent(alone)} alone, and {percent(without)} without it."
        + " It did harm, and is **left out**." * (name in silent)
        for name, (alone, without) in capabilities(method).signal_worth.items()
    ]
    if lines and together is not None:
        lines.insert(
            0,
            f"All signals together: {percent(together)}. Below, the same networks are given fewer "
            "signals. Trained on just those, they may do better.",
        )
    return lines
