"""The editor on the Mark page, and the controls around it."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

import streamlit as st

from supfl_core.base.errors import FormatError
from supfl_core.marking import Layer, MarkStore, marks_csv
from supfl_core.marking.sheet import LAYERS
from supfl_core.marking.steps import steps_files
from supfl_core.marking.store import SETTINGS, Stage
from supfl_core.views.editor import editor_view
from supfl_core.views.editor.marks import MarkService
from supfl_core.views.editor.suggestions import SuggestionService
from supfl_ui.frame.context import Context
from supfl_ui.frame.shell import messages
from supfl_ui.frame.text import md, message
from supfl_ui.frame.widgets import switch
from supfl_ui.server.mounting import mount

_MODES = {"marks": ":material/flag: Marks", "chapters": ":material/view_week: Chapters"}
_PLACES = {"middle": "Inside steps", "start": "At step starts"}


def editor(context: Context, layer: Layer, source: str | None, offset: float) -> None:
    """Edit one layer of the chosen video, which plays from `source` and starts at `offset`.

    The editor's services answer it without a rerun of the page.
    """
    store = context.project.marks
    # One for each task, kept for good: edits may still be on their way after the user moves on.
    marks = st.session_state.setdefault(f"marks-{store.work.own_folder}", MarkService(store))
    marks.store = store
    suggestions: SuggestionService = st.session_state.get("mark-suggestions", None)
    if not (suggestions and suggestions.task is store.task and suggestions.model == context.model):
        suggestions = SuggestionService(store.task, context.model, context.workspace)
        st.session_state["mark-suggestions"] = suggestions
    mount(editor_view(marks, suggestions, context.task, context.video, layer, source, offset))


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


def offer_download(store: MarkStore, stages: Mapping[str, Stage]) -> None:
    unreadable = [name for name, stage in stages.items() if stage == "unreadable"]
    st.download_button(
        "marks.csv",
        lambda: marks_csv(store).encode("utf-8-sig"),  # Excel needs the byte-order mark.
        "marks.csv",
        "text/csv",
        help=f"First open {md(unreadable[0])}, whose marks cannot be read."
        if unreadable
        else "The marks that train. In a task's folder, this file is read with it.",
        icon=":material/download:",
        disabled=bool(unreadable) or "finished" not in stages.values(),
        on_click="ignore",
    )


def require_readable(store: MarkStore, video: str) -> None:
    """End the page here, with a way out, if a file that the editor needs cannot be read."""
    readers: list[tuple[Callable[[], object], list[Path]]] = [
        (store.marks_at, [store.folder / SETTINGS]),
        (store.steps, steps_files(store.work.folder)),
        *((partial(store.sheet, video, layer), [store.path(video, layer)]) for layer in LAYERS),
    ]
    for read, paths in readers:
        try:
            read()
        except FormatError as error:
            st.error(message(error), icon=":material/error:")
            if st.button("Set the file aside", help="It is renamed, and stays in its folder."):
                store.set_aside(next((path for path in paths if str(path) in str(error)), paths[0]))
                st.rerun()
            st.stop()
