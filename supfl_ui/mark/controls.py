"""The controls around the editor on the Mark page."""

from typing import get_args

import streamlit as st

from supfl_core.base.errors import FormatError
from supfl_core.marking import Layer, MarkStore, Standing, marks_csv
from supfl_core.marking.store import NAMES
from supfl_ui.frame.shell import messages
from supfl_ui.frame.text import md, message
from supfl_ui.frame.widgets import switch

_MODES = {"marks": ":material/flag: Marks", "chapters": ":material/view_week: Chapters"}
_PLACES = {"middle": "Inside steps", "start": "At step starts"}


def choose_layer() -> Layer:
    """Marks or chapters. The choice is in the URL, so that it survives a reload."""

    def changed() -> None:
        st.query_params["mode"] = st.session_state["mark-mode"]

    layer: Layer = "chapters" if st.query_params.get("mode") == "chapters" else "marks"
    st.session_state["mark-mode"] = layer
    switch("Edit", _MODES, "mark-mode", on_change=changed)
    return layer


def choose_marks_at(store: MarkStore, video: str) -> None:
    def changed() -> None:
        with messages():
            store.set_marks_at(st.session_state["marks-at"])

    its_own = store.marks_at(video) != store.marks_at()
    st.session_state["marks-at"] = store.marks_at(video)
    st.caption(
        "Marks sit",
        width="content",
        help="For all videos of this task. A mark inside a step may be anywhere near its middle. "
        "Marks at step starts take more care, and give the boundaries outright.",
    )
    switch("Marks sit", _PLACES, "marks-at", on_change=changed, disabled=its_own)


def offer_download(store: MarkStore, standing: Standing) -> None:
    unreadable = standing.at("unreadable")
    st.download_button(
        "marks.csv",
        lambda: marks_csv(store).encode("utf-8-sig"),  # Excel needs the byte-order mark.
        "marks.csv",
        "text/csv",
        help=f"First open {md(unreadable[0])}, whose marks cannot be read."
        if unreadable
        else "The marks that train. In a task's folder, this file is read with it.",
        icon=":material/download:",
        disabled=bool(unreadable) or not standing.at("finished"),
        on_click="ignore",
    )


def require_readable(store: MarkStore, video: str) -> None:
    """End the page here, with a way out, if a file that the editor needs cannot be read."""
    path = store.settings_path
    try:
        store.marks_at()
        path = store.folder / NAMES
        store.new_names()
        for layer in get_args(Layer):
            path = store.path(video, layer)
            store.stored(video, layer)
    except FormatError as error:
        st.error(message(error), icon=":material/error:")
        if st.button("Set the file aside", help="It is renamed, and stays in its folder."):
            store.set_aside(path)
            st.rerun()
        st.stop()
