"""The downloads, and the note on each step that they carry."""

import time
from collections.abc import Callable
from functools import partial
from mimetypes import guess_type

import streamlit as st

from supfl_core.base.text import safe_name
from supfl_core.export.report import (
    Document,
    duration,
    instruction_html,
    instruction_markdown,
    report_csv,
    report_html,
)
from supfl_ui.frame.text import md
from supfl_ui.procedure.shown import Shown

_DOWNLOADS = {
    "Work instruction": ("instruction.html", instruction_html),
    "As Markdown": ("instruction.md", instruction_markdown),
    "Report": ("report.html", report_html),
    "Times and findings": ("report.csv", report_csv),
}


def downloads(shown: Shown) -> None:
    context = shown.context

    def content(write: Callable[[Document], str]) -> str:
        time.sleep(0.5)  # The click may be what left a note's field, and that is still being saved.
        report = context.project.reviewed(shown.report)
        task = context.task
        return write(Document(report, task.name, task.credit, shown.steps, context.workspace))

    with st.container(horizontal=True):
        for i, (label, (name, write)) in enumerate(_DOWNLOADS.items()):
            st.download_button(
                f"{label} (.{name.partition('.')[2]})",
                partial(content, write),
                f"{safe_name(context.task.name)}-{name}",
                guess_type(name)[0],
                on_click="ignore",
                type="secondary" if i else "primary",
                icon=":material/download:",
            )
    st.caption(
        "Each file holds its own pictures, and the pages print well. The work instruction has "
        "what you see below. A note is saved when you leave its field."
    )
    notes = context.project.notes
    pictures = Document(shown.report, workspace=context.workspace)
    for number, (step, _, usual, *_) in enumerate(shown.report.steps.to_numpy(), 1):
        with st.container(horizontal=True, vertical_alignment="bottom"):
            if picture := pictures.picture(step, 150):
                st.html(f'<img alt="" src="{picture}" style="height: 6rem">', width="content")
            key = f"note-{step}"
            st.session_state[key] = notes.get(step, "")
            st.text_area(
                f"**{number}\\. {md(step)}** :gray[usually {duration(usual)}]",
                key=key,
                height=96,
                placeholder="A note on this step",
                on_change=partial(_save, shown, step, key),
            )


def _save(shown: Shown, step: str, key: str) -> None:
    shown.context.project.set_note(step, st.session_state[key])
    st.toast("The note is saved.")
