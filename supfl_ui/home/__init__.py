"""Home: what this is, what was read, and how to open something else."""

import threading

import streamlit as st

from supfl_core.project.models import is_demo
from supfl_ui.frame import shell
from supfl_ui.home.contents import demo_showcase, next_step, task_contents
from supfl_ui.home.opener import opener
from supfl_ui.home.recordings import recordings_editor
from supfl_ui.mark.work import work_notices


def home() -> None:
    shell.frame("SupFL", "Mark the key-steps in a few videos, and it finds them in the rest.")
    context = shell.open_context(applies_model=False)
    with shell.messages():
        if context is None:
            opener()
        elif is_demo(context.task):
            demo_showcase(context)
            st.subheader("Open your own task", anchor=False)
            opener()
            recordings_editor(context)
            task_contents(context)
        else:
            with st.expander("Open another task", icon=":material/folder_open:"):
                opener()
            work_notices(context)
            with shell.messages():  # The form below may be the way out.
                next_step(context)
            recordings_editor(context)
            task_contents(context)
    warm_up()


@st.cache_resource(show_spinner=False)
def warm_up() -> None:
    """Load the compiled solvers while the visitor reads Home."""

    def load() -> None:
        from supfl_core import selection

        selection.warm_up()

    # The pause leaves the processor to the browser until the first page is drawn.
    timer = threading.Timer(2.0, load)
    timer.daemon = True
    timer.start()
