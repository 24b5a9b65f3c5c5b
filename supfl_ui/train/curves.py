"""The live curves of a training job, and the saved ones of a model."""

from collections.abc import Sequence

import streamlit as st

from supfl_core import plots
from supfl_core.base.progress import Epoch
from supfl_core.project.jobs import Job, Status
from supfl_core.views.view import View
from supfl_ui.frame.context import Context
from supfl_ui.frame.jobs import watch
from supfl_ui.frame.text import md, percent
from supfl_ui.frame.widgets import chart
from supfl_ui.server.mounting import mount

FOLLOWED = "followed-training"
"""The session's key for the id of the training that this page has shown."""


def follow_training(job: Job) -> None:
    st.session_state[FOLLOWED] = job.id
    watch(job, f"Training {job.arguments['method']}", show=_live_curves)


def saved_curves(context: Context) -> None:
    if context.method.history:
        st.subheader("How it learned", anchor=False)
        _curves(context.method.history)
    if worth := context.method.signal_worth:
        lines = (
            f"\n- The signal **{md(name)}**: {percent(alone)} alone, "
            f"and {percent(without)} without it."
            for name, (alone, without) in worth.items()
        )
        st.markdown("**What each signal is worth**\n" + "".join(lines))
        st.caption(
            "Held-out marks that were named right when the same networks were given fewer signals. "
            "Trained on just those, they may do better."
        )


def _curves(history: Sequence[Epoch], live: bool = False) -> None:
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
            if figure.data and live:  # The user's zoom and hidden lines outlast each update.
                mount(View("live_chart", figure.update_layout(uirevision=1).to_json()), title)
            elif figure.data:
                chart(figure, f"curves-{title}")


def _live_curves(status: Status) -> None:
    if history := status.details.get("history"):
        _curves([Epoch(**epoch) for epoch in history], live=True)
