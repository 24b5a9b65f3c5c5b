"""The task's saved models: use, download, rename, delete, and load more."""

from datetime import datetime
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import streamlit as st

from supfl_core.base.errors import AmbiguousError
from supfl_core.base.text import brief
from supfl_core.datasets.request import check_offered
from supfl_core.project.models import ModelEntry, first_that_fits, open_model
from supfl_core.project.project import Project
from supfl_core.project.uploads import check_quota, store_upload
from supfl_core.system.outputs import unrecorded
from supfl_ui.frame.context import Context
from supfl_ui.frame.navigation import choose
from supfl_ui.frame.shell import messages
from supfl_ui.frame.text import md, message
from supfl_ui.server import access


def saved_models(context: Context) -> None:
    for model in context.models.values():
        if model.path:
            _row(context, model, model.path)


def model_loader(context: Context) -> None:
    """The form keeps its file, so that a question about it can be answered in the same form."""
    with st.form("load-model", border=False):
        upload = st.file_uploader(
            "A model (.supfl), or embeddings from elsewhere (.npz or .h5, with an array per video)"
        )
        typed = st.text_input("Or its path. A folder with an array file per video works too.")
        array = None
        if question := st.session_state.get("which-array"):
            st.warning(message(question), icon=":material/help:")
            array = st.selectbox("Array", question.choices)
        if not st.form_submit_button("Load") or not (upload or typed.strip()):
            return
    st.session_state["which-array"] = None
    try:
        if upload:
            check_quota([upload], context.workspace)
            upload.seek(0)
            with TemporaryDirectory() as folder:
                _load(context, store_upload(upload.name, upload, Path(folder)), [folder], array)
        else:
            path = access.checked_path(typed, context.workspace)
            _load(context, path, access.allowed_folders(context.workspace), array)
    except AmbiguousError as error:
        st.session_state["which-array"] = error
    st.rerun()


def _load(context: Context, path: Path, within: list[str] | None, array: str | None) -> None:
    def tell(note: str) -> None:
        st.toast(message(brief(note)), duration="long")

    method = open_model(path, tell, within, array)
    if method.spec and method.spec.backbone and context.video.path:
        check_offered(method.spec.backbone, access.offered_backbones())
    else:
        # A model that fits no video of this task is refused, not saved.
        choose(video=first_that_fits(method, [context.video, *context.task.videos]).name)
    choose(model=context.project.add_model(method, path.stem).name)


def _row(context: Context, model: ModelEntry, path: Path) -> None:
    in_use = model == context.model
    badges = (f":orange-badge[{words}]" for words in context.project.cautions(model, context.task))
    when = datetime.fromtimestamp(model.modified / 1e9).strftime("%Y-%m-%d %H:%M")
    with st.container(horizontal=True, vertical_alignment="center"):
        origin = f"saved {when}" if model.modified else "comes with SupFL"
        st.markdown(f"**{md(model.title)}** :gray[{origin}] {' '.join(badges)}", width="stretch")
        label, use = "In use" if in_use else "Use", partial(choose, model=model.id)
        st.button(label, key=f"use-{model.id}", disabled=in_use, on_click=use)
        st.download_button(
            "Download",
            partial(_file, Project(context.project.task, context.workspace, model)),
            path.name,
            key=f"download-{model.id}",
            icon=":material/download:",
            on_click="ignore",
        )
        with (
            st.popover("Change", key=f"change-{model.id}", disabled=not model.modified),
            messages(),
        ):
            if model.modified:
                _change(context, model, in_use)


def _file(project: Project) -> bytes:
    """The model with the names that its steps have now."""
    with TemporaryDirectory() as folder, unrecorded():
        return project.load().save(Path(folder, "model.supfl")).read_bytes()


def _change(context: Context, model: ModelEntry, in_use: bool) -> None:
    with st.form(f"rename-{model.id}", border=False):
        name = st.text_input("Name", model.title, max_chars=100)
        renamed = st.form_submit_button("Rename")
    if renamed:
        new = context.project.rename_model(model, name)
        if in_use:
            choose(model=new.name)
        st.rerun()
    if st.button("Delete for good", key=f"delete-{model.id}", icon=":material/delete:"):
        context.project.delete_model(model)
        if in_use:
            choose(model=None)
        st.rerun()
