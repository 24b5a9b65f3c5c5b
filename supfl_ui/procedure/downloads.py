"""The report and the work instruction as files."""

from functools import partial
from mimetypes import guess_type

import streamlit as st

from supfl_core.export.report import Document
from supfl_core.system.escaping import safe_name
from supfl_ui.procedure.sections import asked_comparison
from supfl_ui.summaries.results import Shown

_DOWNLOADS = {
    "Report": ("report.html", Document.html),
    "Times and findings": ("report.csv", Document.csv),
    "Work instruction": ("instruction.html", Document.instruction_html),
    "Instruction as Markdown": ("instruction.md", Document.instruction_markdown),
}


def downloads(shown: Shown) -> None:
    """The buttons come with a new run of the page, so a note that was just typed is saved first."""
    menu = st.popover("Download", icon=":material/download:", key="download", on_change="rerun")
    if not menu.open:
        return
    context, task, asked = shown.context, shown.context.task, asked_comparison(shown)
    by, pair = (asked[0].by, asked[1]) if asked else (None, None)
    report = context.project.reviewed(shown.report)
    about = task.name, task.credit, shown.steps, context.workspace
    document = Document(report, *about, by, pair)
    for label, (name, write) in _DOWNLOADS.items():
        menu.download_button(
            f"{label} (.{name.partition('.')[2]})",
            partial(write, document),
            f"{safe_name(task.name)}-{name}",
            guess_type(name)[0],
            on_click="ignore",
            width="stretch",
        )
    menu.caption("Each file holds its own pictures. Notes are written under “One step”.")
