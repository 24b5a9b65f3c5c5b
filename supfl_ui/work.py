"""The task's work as a whole: rename a step, download or load all of it, and what is not in use."""

from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import streamlit as st

from supfl_core import marking
from supfl_core.base.errors import ModelError
from supfl_core.base.text import counted
from supfl_core.marking.steps import Steps
from supfl_core.marking.store import Stage
from supfl_core.project.transfer import Transfer, load_work, pack_work, take_over
from supfl_core.project.uploads import store_upload
from supfl_core.system.escaping import safe_name
from supfl_core.system.work import OtherWork
from supfl_ui.frame.context import Context, forget_tasks
from supfl_ui.frame.navigation import choose
from supfl_ui.frame.shell import messages
from supfl_ui.frame.widgets import download, md, message


def offer_renaming(context: Context) -> None:
    project, names = context.project, list(context.task.steps)
    with suppress(ModelError):  # The editor says why the model cannot be used.
        names = context.step_names if context.model.modified else names
    changes = project.steps().changes
    usable = bool(names or changes)
    with st.popover("Rename a step", icon=":material/edit:", disabled=not usable), messages():
        with st.form("rename-step", border=False, clear_on_submit=True):
            # Another tab may change the names. The key keeps the pick, and no step is the default.
            old = st.selectbox("Step", names, None, key="step-to-rename")
            new = st.text_input("New name, in all videos", max_chars=200)
            st.caption("Another step's name merges the two. Saved models and notes follow.")
            with st.container(horizontal=True):
                renamed = st.form_submit_button("Rename", type="primary")
                dropped = st.form_submit_button("Drop it", help="Count it as idle time.")
        if (renamed or dropped) and old is None:
            st.error("Choose a step. Another tab may have changed them.", icon=":material/error:")
        if renamed and old:
            project.change_steps(lambda steps: steps.renamed(old, new))
            _report(f"“{old}” is now “{new.strip()}” in all videos.")
        if dropped and old:
            project.change_steps(lambda steps: steps.dropped(old))
            _report(f"“{old}” now counts as idle time in all videos.")
        if changes and st.button("Undo the last change", help=md(changes[-1].words)):
            project.change_steps(Steps.undone)
            _report(f"Undone: {changes[-1].words}.")


def offer_files(context: Context, stages: Mapping[str, Stage]) -> None:
    project, task, workspace = context.project, context.project.task, context.workspace
    unreadable = [name for name, stage in stages.items() if stage == "unreadable"]
    blocked = f"First open {md(unreadable[0])}, whose marks cannot be read." if unreadable else None
    about = "The marks of the finished videos. In a task's folder, this file is read with it."
    download(
        "marks.csv",
        lambda: marking.marks_csv(project).encode("utf-8-sig"),  # Excel needs the byte-order mark.
        "marks.csv",
        help=blocked or about,
        disabled=bool(blocked) or "finished" not in stages.values(),
    )
    with st.popover("All work", icon=":material/inventory_2:"), messages():
        st.caption("Marks, models and choices in one file, without the videos.")
        file = partial(pack_work, task, workspace), f"{safe_name(task.name)}-work.zip"
        download("Download all work", *file, help=blocked, disabled=bool(blocked))
        with st.form("load-work", border=False, clear_on_submit=True):
            upload = st.file_uploader("Add work from such a file. Nothing here is overwritten.")
            submitted = st.form_submit_button("Add the work")
        if submitted and upload:
            with TemporaryDirectory() as folder:
                path = store_upload(upload.name, upload, Path(folder))
                _transferred(load_work(task, path, workspace))


def work_notices(context: Context) -> None:
    """Offer other tasks' work, and name the marks that have no video."""
    with messages():
        for other in context.project.work.others()[:1]:
            _offer(context, other)
        if lost := marking.lost_marks(context.project):
            names = ", ".join(dict.fromkeys(each.video for each in lost[:5]))
            title = f"Marks that no video has now: {md(names)}{', …' if len(lost) > 5 else ''}"
            with st.expander(title, icon=":material/link_off:"):
                _lost(context, lost)


def _offer(context: Context, other: OtherWork) -> None:
    videos = counted(other.shared, "video")
    alike = videos + " of the same name, which may be others" * (other.catalogue.kind == "names")
    words = f"**There is work on these videos for {message(other.title)}.** It shares {alike}."
    if not other.shared:
        words = "**There is work on other recordings that were at this path.**"
    with st.container(horizontal=True, vertical_alignment="center", border=True):
        st.markdown(words, width="stretch")
        if st.button("Take it over", type="primary", help="Its marks and models are copied here."):
            _transferred(take_over(context.project.task, context.workspace, other))
        if st.button("Keep them apart"):
            context.project.work.settle(other)
            st.rerun()


def _lost(context: Context, lost: list[marking.LostMarks]) -> None:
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
                marking.reattach(context.project, each, video)
                _report(f"{video} now has these marks.")


def _transferred(transfer: Transfer) -> None:
    forget_tasks()  # The work may have brought choices of how to read the task.
    if transfer.models:
        choose(model=None)  # The newest, as for any task that is opened.
    _report(str(transfer))


def _report(outcome: str) -> None:
    st.toast(message(outcome), icon=":material/check:", duration="long")
    st.rerun()
