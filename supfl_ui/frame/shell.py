"""What surrounds every page. A link may lead straight to any of them, so each sets itself up."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

import streamlit as st
from streamlit.errors import FragmentHandledException

from supfl_core.base.errors import AmbiguousError, SupFLError
from supfl_ui.frame import navigation
from supfl_ui.frame.context import Context
from supfl_ui.frame.jobs import job_list
from supfl_ui.frame.questions import ask, reading_choices, undo_choices
from supfl_ui.frame.widgets import md, message
from supfl_ui.server.access import is_shared, visitor_workspace
from supfl_ui.server.mounting import complete_address

_STYLE = """<style>
[data-testid="stMainBlockContainer"] { padding: 2.6rem 2.5rem 3rem; max-width: 96rem; }
[data-testid="stHeader"] { background: transparent; pointer-events: none; }
[data-testid="stHeader"] button { pointer-events: auto; }
[data-testid="stToolbar"] { pointer-events: none; }
[data-testid="stSidebarHeader"] { height: 2rem; margin: 0; }
/* The jobs stay in view at the foot of a sidebar that is longer than the window. */
:has(> .st-key-jobs) { position: sticky; bottom: 0.5rem; z-index: 1; backdrop-filter: blur(2rem); }
.st-key-jobs { max-height: 30vh; overflow-y: auto; }
.st-key-jobs [data-testid="stElementContainer"] { min-width: 0; }
h1 { padding: 0 !important; }
</style>"""


@contextmanager
def page(title: str, question: str, *, applies_model: bool = True) -> Iterator[Context]:
    """Draw the frame, open the chosen task, and show any `SupFLError` as a message."""
    frame(title, question)
    context = open_context(applies_model)
    if context is None:
        navigation.link("home", "Open another task")
        st.stop()
    with messages():
        yield context


def frame(title: str, question: str) -> None:
    name = title if title == "SupFL" else f"{title} · SupFL"
    st.set_page_config(name, "🎞️", layout="wide", initial_sidebar_state=240)
    st.html(_STYLE)
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        st.title(title, anchor=False, width="content")
        st.caption(question)


def open_context(applies_model: bool) -> Context | None:
    """Open the task and draw the sidebar. If it will not open, say why and return None."""
    context = None
    with messages():
        context = Context.current(applies_model)
    if context is None and (reading_choices() or "activity" in navigation.choices()):
        st.button("Undo my choices of how to read it", on_click=undo_choices)
    with st.sidebar:
        _sidebar(context)
        complete_address(navigation.choices())
        with messages():
            project, path = (context.project, context.source["path"]) if context else (None, None)
            job_list(visitor_workspace(), project, path)
    with st.container():  # Always there, so that what follows keeps its place.
        if context:
            _say_missing(context)
    return context


def _say_missing(context: Context) -> None:
    shown = {"model": context.model.title, "video": context.video.name}
    for kind, name in context.missing.items():
        st.warning(
            f"The link names the {kind} “{md(name)}”, which this task does not have here. "
            f"This is **{md(shown[kind])}** instead.",
            icon=":material/link_off:",
        )


@contextmanager
def messages() -> Iterator[None]:
    """Show bad input as a message, an ambiguity as a question, and any other error as a fault."""
    try:
        yield
    except AmbiguousError as error:
        ask(error)
    except SupFLError as error:
        st.error(message(error), icon=":material/error:")
    except FragmentHandledException:  # Streamlit has called `show_fault` already.
        pass
    except Exception as error:
        logging.getLogger(__name__).exception("A page failed.")
        show_fault(error)


def show_fault(error: Exception) -> bool:
    """Own up to an unexpected error, and offer ways on. True tells Streamlit that it is shown."""
    details = "The app's owner can find the details in its log." if is_shared() else ""
    st.error(
        f"SupFL met an error that it did not expect. What you have saved is safe. {details}",
        icon=":material/error:",
    )
    with st.container(horizontal=True, vertical_alignment="center"):
        navigation.link("home", "Back to Home")
        home = navigation.PAGES["home"].script
        st.page_link(home, label="Start afresh with the demo", query_params={"task": "demo"})
    if not is_shared():
        st.expander("Details, for a bug report").exception(error)
    return True


def _sidebar(context: Context | None) -> None:
    with st.container(gap="xxsmall"):
        for name in navigation.WORKFLOW:
            navigation.link(name)
    st.caption("Study")
    with st.container(gap="xxsmall"):
        for name in navigation.STUDY:
            navigation.link(name)
    if context is None:
        return
    st.caption("Task")
    st.markdown(f"**{md(context.task.name)}**")
    titles = {key: model.title for key, model in context.models.items()}
    navigation.chooser("model", "Model", titles, context.model.id)
    names = {video.name: video.name for video in context.task.videos}
    names |= {name: f"{name} · {role}" for name, role in context.roles.items()}
    navigation.chooser("video", "Video", names, context.video.name)
    if context.task.credit:
        st.caption(md(context.task.credit))
