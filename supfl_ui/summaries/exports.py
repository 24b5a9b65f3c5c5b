"""Downloading summaries. Formats that hold video are made by a job, and served from disk."""

from collections.abc import Iterable
from html import escape
from mimetypes import guess_type
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import streamlit as st

from supfl_core.base.summary import Summary
from supfl_core.base.text import counted
from supfl_core.export import FORMATS, Item, about, cautions, export_archive
from supfl_core.export.files import archive_name
from supfl_core.export.formats import COVERS_VIDEO
from supfl_core.export.lerobot import data_set_of, is_v3
from supfl_core.project import targets
from supfl_core.project.project import VideoResult
from supfl_core.system.outputs import unrecorded
from supfl_ui.frame.context import Context
from supfl_ui.frame.jobs import watch
from supfl_ui.frame.text import md
from supfl_ui.server.routes import file_url
from supfl_ui.summaries.results import Shown


def export_bar(shown: Shown, results: list[VideoResult], this: list[VideoResult]) -> None:
    """Offer all `results`, or `this` video's. Either is empty if it could not be summarized."""
    context = shown.context
    formats = [key for key in FORMATS if _is_offered(key, context)]
    with st.container(horizontal=True, vertical_alignment="bottom"):
        format = st.selectbox(
            "Export as", formats, format_func=lambda key: FORMATS[key].title, width=220
        )
        scopes = {False: "This video", True: f"All {counted(len(results), 'video')}"}
        offered = [every for every in scopes if (results if every else this)]
        kind = FORMATS[format]
        if kind.check_folder:  # A data set is wanted whole, so that choice comes first.
            offered.reverse()
        everything = st.selectbox("Videos", offered, format_func=scopes.__getitem__, width=170)
        chosen = results if everything else this
        items = [Item(result.video, result.final, method=context.method) for result in chosen]
        is_large = kind.needs_video or kind.check_folder is not None
        if is_large:
            start = st.button("Make the file", type="primary", icon=":material/movie:")
        else:
            _download_button(shown, items, format)
    if kind.covers_video:
        st.caption(COVERS_VIDEO)
    unfamiliar = cautions(items)  # The page has warned of these already.
    for caution in cautions(items, kind):
        if caution not in unfamiliar:
            st.warning(
                md(f"{caution} On this page, set “Least length”."), icon=":material/warning:"
            )
        elif format == "chapters":
            silent = "This format has no room for that warning, but “Steps (CSV)” has."
            st.warning(md(f"{caution} {silent}"), icon=":material/warning:")
    if is_large:
        large_export(context, [result.final for result in chosen], start, format)


def _is_offered(format: str, context: Context) -> bool:
    kind, root = FORMATS[format], data_set_of(context.video)
    if kind.check_folder:
        return root is not None and (format == "lerobot" or is_v3(root))
    if kind.needs_probabilities:
        return hasattr(context.method, "probabilities")
    # As a download "steps" is the same as "csv", and a step's clips are on the Procedure page.
    elsewhere = format == "steps" or kind.needs_step
    return not elsewhere and (context.video.path is not None or not kind.needs_video)


def _download_button(shown: Shown, items: list[Item], format: str) -> None:
    context, task = shown.context, shown.context.task
    options: dict[str, Any] = {**about(task), "steps": shown.steps, "workspace": context.workspace}

    def content() -> bytes:
        with TemporaryDirectory() as folder, unrecorded():
            return export_archive(items, folder, format, **options).read_bytes()

    name = archive_name([item.video for item in items], format, task.name)
    st.download_button(
        f"Download {Path(name).suffix or 'the file'}",
        content,
        name,
        guess_type(name)[0],
        on_click="ignore",
        type="primary",
        icon=":material/download:",
    )


def large_export(
    context: Context,
    summaries: Iterable[Summary],
    start: bool,
    format: str,
    step: str | None = None,
) -> None:
    """Follow the job, which is begun if `start`. Its file is offered while the page shows that."""
    what = "clips" if step else "export"
    request = {"summaries": targets.summaries_for_export(summaries), "format": format, "step": step}
    if start:
        context.start_job(what, targets.export, **request)
    job = context.last_job(what)
    current = job and job.arguments == {"source": context.source, **request}
    if job and (current or job.running) and (made := watch(job, "The export").result):
        name = escape(Path(made).name)
        st.html(f'<a href="{file_url(Path(made))}" download="{name}">Download {name}</a>')
