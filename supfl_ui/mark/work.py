"""The task's work as a whole: rename a step, download or load all of it, and what is not in use."""

from pathlib import Path
from tempfile import TemporaryDirectory

import streamlit as st

from supfl_core import marking
from supfl_core.base.text import counted, safe_name
from supfl_core.project.transfer import Transfer, load_work, pack_work, take_over
from supfl_core.project.uploads import store_upload
from supfl_core.system.work import Related, settle
from supfl_ui.frame.context import Context, forget_tasks
from supfl_ui.frame.navigation import choose
from supfl_ui.frame.shell import messages
from supfl_ui.frame.text import md, message

_OUTCOME = "work-outcome"


def offer_renaming(context: Context, store: marking.MarkStore, standing: marking.Standing) -> None:
    names = list(dict.fromkeys([*context.task.steps, *standing.names]))
    last = f"renaming-{store.folder}"
    with st.popover("Rename a step", icon=":material/edit:", disabled=not names), messages():
        with st.form("rename-step", border=False, clear_on_submit=True):
            old = st.selectbox("Step", names)
            new = st.text_input("New name, in all videos", max_chars=200)
            st.caption("Another step's name merges the two. Models keep the names they learned.")
            renamed = st.form_submit_button("Rename", type="primary")
        if renamed and old:
            st.session_state[last] = marking.rename_step(store, old, new)
            _report(f"“{old}” is now “{new.strip()}” in all videos.")
        if last in st.session_state and st.button("Undo the last renaming"):
            kept = st.session_state.pop(last).undo()
            but = f", except in {', '.join(kept)}, where it was edited since" if kept else ""
            _report(f"The old name is back{but}.")


def offer_transfer(context: Context, standing: marking.Standing) -> None:
    task, workspace, unreadable = context.loaded, context.workspace, standing.at("unreadable")
    with st.popover("All work", icon=":material/inventory_2:"), messages():
        st.caption("Marks, corrections, models and choices in one file, without the videos.")
        st.download_button(
            "Download all work",
            lambda: pack_work(task, workspace),
            f"{safe_name(task.name)}-work.zip",
            "application/zip",
            help=f"First open {md(unreadable[0])}, whose marks cannot be read."
            if unreadable
            else None,
            icon=":material/download:",
            disabled=bool(unreadable),
            on_click="ignore",
        )
        with st.form("load-work", border=False, clear_on_submit=True):
            upload = st.file_uploader("Add work from such a file. Nothing here is overwritten.")
            submitted = st.form_submit_button("Add the work")
        if submitted and upload:
            with TemporaryDirectory() as folder:
                path = store_upload(upload.name, upload, Path(folder))
                _transferred(load_work(task, path, workspace))


def work_notices(context: Context) -> None:
    """Say what was just done, offer other tasks' work, and name the marks that have no video."""
    if outcome := st.session_state.pop(_OUTCOME, None):
        st.toast(message(outcome), icon=":material/check:", duration="long")
    with messages():
        for other in context.workspace.related_work(context.loaded)[:1]:
            _offer(context, other)
        store = marking.MarkStore(context.loaded, context.workspace)
        if lost := marking.lost_marks(store):
            names = ", ".join(dict.fromkeys(each.video for each in lost[:5]))
            title = f"Marks that no video has now: {md(names)}{', …' if len(lost) > 5 else ''}"
            with st.expander(title, icon=":material/link_off:"):
                _lost(context, store, lost)


def _offer(context: Context, other: Related) -> None:
    videos = counted(other.shared, "video")
    alike = f"{videos} of the same name, which may be others" if other.by_name else videos
    words = f"**There is work on these videos for {message(other.title)}.** It shares {alike}."
    with st.container(horizontal=True, vertical_alignment="center", border=True):
        st.markdown(words, width="stretch")
        if st.button("Take it over", type="primary", help="Its marks and models are copied here."):
            _transferred(take_over(context.loaded, context.workspace, other))
        if st.button("Keep them apart"):
            settle(context.workspace.work(context.loaded), other.folder)
            st.rerun()


def _lost(context: Context, store: marking.MarkStore, lost: list[marking.LostMarks]) -> None:
    st.caption(
        "They are kept, and come back with their recording. If a video is the same one, converted "
        "or with new features, give them to it. Its own marks are then listed here."
    )
    names = [video.name for video in context.task.videos]
    for each in lost:
        with st.container(horizontal=True, vertical_alignment="center"):
            words = f"**{md(each.video)}**: {counted(each.count, 'mark')}; {each.reason}"
            st.markdown(words, width="stretch")
            video = st.selectbox(
                f"Video for the marks of {md(each.video)}",
                names,
                names.index(each.video) if each.video in names else None,
                key=f"lost-video-{each.key}",
                placeholder="Choose a video",
                label_visibility="collapsed",
                width=240,
            )
            if st.button("Give them to it", key=f"lost-{each.key}", disabled=not video) and video:
                marking.reattach(store, each, video)
                _report(f"{video} now has these marks.")


def _transferred(transfer: Transfer) -> None:
    forget_tasks()  # The work may have brought choices of how to read the task.
    if transfer.models:
        choose(model=None)  # The newest, as for any task that is opened.
    _report(str(transfer))


def _report(outcome: str) -> None:
    st.session_state[_OUTCOME] = outcome
    st.rerun()
