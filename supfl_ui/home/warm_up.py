"""Loading the compiled solvers while the visitor reads Home."""

import threading

import streamlit as st


@st.cache_resource(show_spinner=False)
def warm_up() -> None:
    def load() -> None:
        from supfl_core import selection

        selection.warm_up()

    # The pause leaves the processor to the browser until the first page is drawn.
    timer = threading.Timer(2.0, load)
    timer.daemon = True
    timer.start()
