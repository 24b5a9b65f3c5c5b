"""Train: fit a model in the background, and say how good it is and what to do next."""

import streamlit as st

from supfl_ui.frame.extraction import offer_extraction
from supfl_ui.frame.shell import messages, page
from supfl_ui.frame.widgets import needs
from supfl_ui.train.curves import follow_training, saved_curves
from supfl_ui.train.form import training_form
from supfl_ui.train.saved_models import model_loader, saved_models
from supfl_ui.train.verdict import training_outcome, verdict_of_model

with page("Train", "How good is the model?", applies_model=False) as context:
    job = context.last_job("train")
    busy = bool(job and job.running)
    with messages():
        if context.task.annotated:
            training_form(context, busy)
        else:
            needs(
                "Training needs a few videos that are marked and ticked as finished.",
                page="mark",
                label="Mark key-steps",
            )
    with st.container(), messages():
        if job and busy:
            follow_training(job)
        else:
            training_outcome(context, job)
            verdict_of_model(context)
    offer_extraction(context.task, context.source, context.workspace)

    st.subheader("Saved models", anchor=False)
    saved_models(context)
    with st.expander("Load a model or embeddings", icon=":material/upload:"), messages():
        model_loader(context)
    if not busy:
        saved_curves(context)
