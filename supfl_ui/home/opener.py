"""Opening a task by path, upload or download."""

from pathlib import Path

import streamlit as st

from supfl_core.datasets import DOWNLOADS
from supfl_core.project import targets
from supfl_core.project.jobs import latest_job, start_job
from supfl_core.project.uploads import collections, remove_upload, store_uploads
from supfl_core.system.workspace import Workspace
from supfl_ui.frame import shell
from supfl_ui.frame.context import forget_tasks
from supfl_ui.frame.jobs import watch
from supfl_ui.frame.navigation import choices, choose
from supfl_ui.frame.text import md
from supfl_ui.server import access


def opener() -> None:
    workspace = access.visitor_workspace()
    by_path, by_upload, by_download = st.tabs(["From a folder", "Upload", "Public data sets"])
    with by_path:
        _path_form()
    with by_upload, shell.messages():
        _upload_form(workspace)
    with by_download:
        for name in DOWNLOADS:
            _download(name, workspace)


def _open(task: object) -> None:
    forget_tasks()
    choose(task=task)
    st.rerun()


def _path_form() -> None:
    with st.form("path", border=False), st.container(horizontal=True, vertical_alignment="bottom"):
        where = "under this app's root" if access.is_shared() else "on this computer"
        path = st.text_input(f"A folder of videos or features, a .zip, or one video, {where}")
        if st.form_submit_button("Open", type="primary") and path.strip():
            _open(path.strip())
        if st.form_submit_button("Open the demo"):
            _open("demo")


def _upload_form(workspace: Workspace) -> None:
    with st.form("upload", border=False, clear_on_submit=True):
        files = st.file_uploader(
            "Videos, features and annotations, or one .zip. Open large files by their path.",
            accept_multiple_files=True,
        )
        with st.container(horizontal=True, vertical_alignment="bottom"):
            name = st.text_input(
                "Name of the task. Use it again to add more files.",
                placeholder="my-videos, or the name of the .zip",
            )
            if st.form_submit_button("Upload and open", type="primary") and files:
                _open(store_uploads([(file.name, file) for file in files], name, workspace))
    for path in collections(workspace):
        with st.container(horizontal=True):
            if st.button(md(path.name), key=f"uploaded-{path}", icon=":material/folder:"):
                _open(path)
            with st.popover("Remove", icon=":material/delete:", type="tertiary"):
                st.caption("This deletes the uploaded files. Your marks and models are kept.")
                if st.button(md(f"Remove {path.name}"), key=f"remove-{path}", type="primary"):
                    _remove(path, workspace)


def _remove(path: Path, workspace: Workspace) -> None:
    was_open = access.without_paths(str(path)) == access.without_paths(choices()["task"])
    remove_upload(path, workspace)
    if was_open:
        _open("demo")
    st.rerun()


def _download(name: str, workspace: Workspace) -> None:
    offer, kind = DOWNLOADS[name], f"fetch-{name}"
    job = latest_job(workspace, kind)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(
            f"**{md(offer.title)}** · {offer.size / 1e6:.0f} MB · {md(offer.licence)}  \n"
            f":small[{md(offer.credit)}]",
            width="stretch",
        )
        if st.button("Download and open", key=kind, disabled=bool(job and job.running)):
            start_job(workspace, kind, targets.fetch, name=name)
            st.session_state["awaited-download"] = name
            st.rerun()
    if job and st.session_state.get("awaited-download", name if job.running else None) == name:
        st.session_state["awaited-download"] = name
        if watch(job, "The download").state == "done":
            del st.session_state["awaited-download"]
            _open(name)
