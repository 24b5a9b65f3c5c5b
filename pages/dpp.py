import streamlit as st

from supfl_ui import dpp
from supfl_ui.frame.shell import page

with page("DPP", "What does the margin buy?") as context:
    st.markdown(
        "A determinantal point process (DPP) favours sets of segments that are each good and "
        "unlike one another. Likelihood makes the marked set probable. A large margin also makes "
        "wrong sets improbable, the more so the more wrong they are. Its authors claim two "
        "gains: **tolerance of a wrong similarity**, and **a dial between precision and recall**. "
        "On our real videos the two kinds of fit score alike."
    )
    left, right = st.columns(2, gap="large")
    with left:
        dpp.study(context)
    with right:
        dpp.sweep(context)
    st.subheader("Inside the DPP of this video", anchor=False)
    context.require_features()
    dpp.video(context)
