"""Train: fit a model in the background, watch it learn, and keep it."""

import streamlit as st

from supfl_ui.frame.extraction import offer_extraction
from supfl_ui.frame.shell import messages, page
from supfl_ui.frame.widgets import needs
from supfl_ui.train.curves import training_progress
from supfl_ui.train.form import training_form
from supfl_ui.train.saved_models import model_loader, saved_models

with page("Train", "Is it learning?", applies_model=False) as context:
    ready = offer_extraction(context.task, context.source, context.workspace)
    job = context.last_job("train")
    with messages():
        if context.task.annotated:
            training_form(context, busy=not ready or bool(job and job.running))
        else:
            needs(
                "Training needs a few videos that are marked and ticked as finished.",
                page="mark",
                label="Mark key-steps",
            )
    with st.container(), messages():
        training_progress(context, job)

    st.subheader("Saved models", anchor=False)
    saved_models(context)
    with st.expander("Load a model or embeddings", icon=":material/upload:"), messages():
        model_loader(context)
