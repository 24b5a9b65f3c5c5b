"""Train: fit a model in the background, and say how good it is and what to do next."""

import streamlit as st

from supfl_ui import train
from supfl_ui.frame.shell import messages, page
from supfl_ui.frame.widgets import needs

with page("Train", "How good is the model?", applies_model=False) as context:
    job = context.last_job("train")
    busy = bool(job and job.running)
    with messages():
        if context.task.annotated:
            train.training_form(context, busy)
        else:
            needs(
                "Training needs a few videos that are marked and ticked as finished.",
                page="mark",
                label="Mark key-steps",
            )
    with st.container(), messages():
        if job and busy:
            train.follow_training(job)
        else:
            train.training_outcome(context, job)
            train.verdict_of_model(context)
    context.offer_extraction()

    st.subheader("Saved models", anchor=False)
    train.saved_models(context)
    with st.expander("Load a model or embeddings", icon=":material/upload:"), messages():
        train.model_loader(context)
    if not busy:
        train.saved_curves(context)
