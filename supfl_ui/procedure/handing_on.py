"""The downloads, and the note on each step that they carry."""

import time
from dataclasses import replace
from functools import partial

import streamlit as st

from supfl_core.base.text import safe_name
from supfl_core.export import about
from supfl_core.export.handout import Handout, duration
from supfl_core.export.report import INSTRUCTION_FORMATS, REPORT_FORMATS, ReportFormat
from supfl_core.project.review import read_review
from supfl_ui.frame.text import md
from supfl_ui.procedure.shown import Shown

_DOWNLOADS = {
    "Work instruction": ("instruction.html", INSTRUCTION_FORMATS[".html"]),
    "As Markdown": ("instruction.md", INSTRUCTION_FORMATS[".md"]),
    "Report": ("report.html", REPORT_FORMATS[".html"]),
    "Times and findings": ("report.csv", REPORT_FORMATS[".csv"]),
}


def handing_on(shown: Shown) -> None:
    context, review = shown.context, shown.review

    def content(kind: ReportFormat) -> str:
        time.sleep(0.5)  # The click may be what left a note's field, and that is still being saved.
        report = review.applied_to(shown.report)
        handout = Handout(report, **about(context.task), workspace=context.workspace)
        return kind.text(replace(handout, steps=shown.steps, notes=report.notes))

    with st.container(horizontal=True):
        for i, (label, (name, kind)) in enumerate(_DOWNLOADS.items()):
            st.download_button(
                f"{label} (.{name.partition('.')[2]})",
                partial(content, kind),
                f"{safe_name(context.task.name)}-{name}",
                kind.mime,
                on_click="ignore",
                type="secondary" if i else "primary",
                icon=":material/download:",
            )
    st.caption(
        "Each file holds its own pictures, and the pages print well. The work instruction has "
        "what you see below. A note is saved when you leave its field."
    )
    notes = read_review(review.path).notes
    pictures = Handout(shown.report, workspace=context.workspace)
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
    shown.review.set_note(step, st.session_state[key])
    st.toast("The note is saved.")
