"""The editor on the Mark page, and the controls around it."""

from collections.abc import Mapping

import streamlit as st

from supfl_core.marking import MarkStore, marks_csv
from supfl_core.marking.store import Stage
from supfl_core.system.stored import UnreadableFile
from supfl_core.views.editor import editor_view
from supfl_core.views.editor.service import EditorService
from supfl_ui.frame import navigation
from supfl_ui.frame.context import Context
from supfl_ui.frame.text import md, message
from supfl_ui.server.mounting import mount

_SERVICE = "editor-service"


def follow_review() -> None:
    """Choose the video that the review went on to. This comes before the page opens one."""
    if is_reviewing() and (service := st.session_state.get(_SERVICE)) and service.wanted:
        navigation.choose(video=service.wanted)


def editor(context: Context, source: str | None, offset: float) -> None:
    """Edit the chosen video, which plays from `source` and starts at `offset`.

    The editor's service answers it without a rerun of the page.
    """
    # One for each task, kept for good: edits may still be on their way after the user moves on.
    key = f"{_SERVICE}-{context.project.work.own_folder}"
    service = st.session_state.setdefault(key, EditorService(context.project))
    if not is_reviewing():
        service.wanted = ""
    service.open(context.project, context.task)
    st.session_state[_SERVICE] = service
    at = navigation.parameter("at", float) or 0.0
    video, review = context.video, is_reviewing()
    at = at if 0 < at < video.duration else 0.0
    mount(editor_view(service, context.task, video, source, offset, review=review, at=at))


def retrain_if_due(context: Context) -> None:
    """A recording was finished, so a model that was trained here learns it in the background."""
    service = st.session_state[_SERVICE]
    due, service.finished_one = service.finished_one, False
    if due and context.model.modified:
        from supfl_core.project.training import retrain

        if retrain(context.project, context.source):
            st.rerun()  # The sidebar then follows the job.


def offer_review(context: Context) -> None:
    """The choice is in the URL, so that it survives a reload."""
    st.session_state["mark-review"] = is_reviewing()
    st.toggle(
        "Review",
        key="mark-review",
        on_change=lambda: navigation.show("review", 1 if st.session_state["mark-review"] else None),
        disabled=not (context.model.path or is_reviewing()),
        help="Go through the moments that the model is least sure of, in all recordings."
        + ("" if context.model.path else " Train a model first."),
    )


def is_reviewing() -> bool:
    return st.query_params.get("review") == "1"


def offer_download(store: MarkStore, stages: Mapping[str, Stage]) -> None:
    unreadable = [name for name, stage in stages.items() if stage == "unreadable"]
    st.download_button(
        "marks.csv",
        lambda: marks_csv(store).encode("utf-8-sig"),  # Excel needs the byte-order mark.
        "marks.csv",
        "text/csv",
        help=f"First open {md(unreadable[0])}, whose marks cannot be read."
        if unreadable
        else "The marks of the finished videos. In a task's folder, this file is read with it.",
        icon=":material/download:",
        disabled=bool(unreadable) or "finished" not in stages.values(),
        on_click="ignore",
    )


def require_readable(store: MarkStore, video: str) -> None:
    """End the page here, with a way out, if a file that the editor needs cannot be read."""
    try:
        store.sheet(video)
    except UnreadableFile as error:
        st.error(message(error), icon=":material/error:")
        if st.button("Set the file aside", help="It is renamed, and stays in its folder."):
            store.work.set_aside(error.path)
            st.rerun()
        st.stop()
