"""The editor on the Mark page. Its services answer it without a rerun of the page."""

from collections.abc import Sequence

import streamlit as st

from supfl_core.marking import Layer, MarkStore
from supfl_core.views.editor import editor_view
from supfl_core.views.editor.marks import MarkService
from supfl_core.views.editor.suggestions import SuggestionService
from supfl_ui.frame.context import Context
from supfl_ui.server.mounting import mount


def editor(
    context: Context,
    store: MarkStore,
    layer: Layer,
    names: Sequence[str],
    source: str | None,
    offset: float,
) -> None:
    """Edit one layer of the chosen video, offering the step `names`.

    It plays from `source`, which starts at the second `offset`.
    """
    # One for each task, kept for good: edits may still be on their way after the user moves on.
    marks = st.session_state.setdefault(f"mark-service-{store.folder}", MarkService(store))
    marks.store = store
    suggestions: SuggestionService = st.session_state.get("mark-suggestions", None)
    same_task = suggestions and suggestions.task is context.loaded
    if not (same_task and suggestions.model == context.model):
        suggestions = SuggestionService(context.loaded, context.model, context.workspace)
        st.session_state["mark-suggestions"] = suggestions
    mount(
        editor_view(marks, suggestions, context.task, context.video, layer, names, source, offset)
    )
