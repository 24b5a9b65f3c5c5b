"""Editing who made each recording, and whatever else recordings.csv can say of it."""

import pandas as pd
import streamlit as st

from supfl_core.marking.files import set_attributes
from supfl_core.procedure.groups import PERSON, values_of
from supfl_core.system.escaping import csv_text
from supfl_ui.frame.context import Context


def recordings_editor(context: Context) -> None:
    panel = st.expander("People and groups", icon=":material/groups:", on_change="rerun")
    if not panel.open:
        return
    videos = context.task.videos
    table = pd.DataFrame(map(values_of, videos), pd.Index([v.name for v in videos], name="video"))
    with panel:
        st.caption(
            f"Procedure compares the recordings by any column. With one called “{PERSON}”, each "
            "person counts once. You can paste from a spreadsheet. What you save is kept with your "
            "work, and the task's own recordings.csv is not changed."
        )
        added = st.multiselect(
            "Add columns",
            [name for name in (PERSON, "skill", "day", "trial") if name not in table],
            placeholder="Choose, or type a name",
            accept_new_options=True,
        )
        new = [name.strip() for name in added if name.strip().casefold() not in ("", "video")]
        table = table.reindex(columns=list(dict.fromkeys([*table, *new]))).fillna("").astype(str)
        with st.form("recordings", border=False):
            key = f"recordings-{hash((context.task_key, *table))}"
            edited = st.data_editor(table, key=key, disabled=["video"]).fillna("")
            if st.form_submit_button("Save", type="primary", disabled=table.columns.empty):
                cells: dict[str, dict[str, str]] = {}
                for (name, column), value in edited.stack().items():
                    if value != table.loc[name, column]:
                        cells.setdefault(name, {})[column] = value.strip()
                set_attributes(context.project.work, cells)
                st.toast("Saved.")
                st.rerun()
        rows = csv_text([["video", *table], *table.itertuples()])
        st.download_button("Download as recordings.csv", rows, "recordings.csv", on_click="ignore")
