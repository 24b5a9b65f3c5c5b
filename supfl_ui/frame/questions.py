"""Asking how to read a task, and keeping the answers with it."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import streamlit as st

from supfl_core.base.errors import (
    AmbiguousError,
    ColumnsError,
    RolesError,
    SupFLError,
    TablePreview,
)
from supfl_core.datasets.options import (
    CLOCK_UNITS,
    COLUMN_ROLES,
    TIME_UNITS,
    columns_text,
    parse_columns,
    parse_signal_columns,
    signal_columns_text,
)
from supfl_core.project.opening import KEPT_OPTIONS, keep_options, load_source
from supfl_ui.frame import navigation
from supfl_ui.frame.context import source_of
from supfl_ui.frame.widgets import message
from supfl_ui.server.access import visitor_workspace

_ROLE_LABELS = {
    "video": ("Video", "As the file is named"),
    "start": ("Start, or time", "Choose a column"),
    "end": ("End", "None"),
    "step": ("Step's name", "None"),
}
_UNIT_LABELS = {
    "": "As the table has it",
    "minutes.seconds": "1.23 stands for 1:23",
    "mm:ss:00": "1:23:00 stands for 1:23",
    "days": "Fractions of a day",
    "days/60": "Fractions of a day, where 1:23 was taken for hours",
}
_SIGNAL_ROLE_LABELS = {
    "time": "The clock",
    "frame": "The frame's number",
    "track": "The track, such as an animal",
    "recording": "The recording",
    "label": "The step's name",
    "channels": "A channel",
    "ignore": "To be ignored",
}


def reading_choices() -> dict[str, Any]:
    """The load options in force, whether kept with the task or named in the URL."""
    chosen = navigation.choices()
    with suppress(SupFLError):  # The page has shown the error already.
        chosen = source_of(chosen, visitor_workspace())
    return {name: chosen[name] for name in KEPT_OPTIONS if name in chosen}


def keep(**changes: Any) -> None:
    """Change how the task is read from now on. None clears a choice."""
    chosen, workspace = navigation.choices(), visitor_workspace()
    navigation.choose(**dict.fromkeys(changes))
    path = source_of({"task": chosen["task"]}, workspace)["path"]
    keep_options(path, chosen.get("activity"), workspace, changes)


def undo_choices() -> None:
    """Clear every choice, as a way out of a task that does not open."""
    with suppress(SupFLError):  # A task that is not there has them only in the URL.
        keep(**dict.fromkeys(KEPT_OPTIONS))
    navigation.choose(activity=None)


def try_reading(**changes: Any) -> None:
    """Keep the changes and rerun, or say why the task cannot be read so and keep nothing."""
    workspace = visitor_workspace()
    try:
        with suppress(AmbiguousError):  # The next question, which the rerun asks.
            load_source(source_of(navigation.choices(), workspace) | changes, workspace)
        keep(**changes)
    except SupFLError as error:
        st.error(message(error), icon=":material/error:")
    else:
        st.rerun()


def ask(error: AmbiguousError) -> None:
    """Show a question, with a form for its answer."""
    st.warning(message(error.question), icon=":material/help:")
    if isinstance(error, RolesError):
        table_roles(error.table, error.choices)
        return
    if isinstance(error, ColumnsError):
        _ask_columns(error)
        return
    label = "Frames per second" if error.option.endswith("fps") else error.option.capitalize()
    with st.form("ambiguity", width=420):
        answer: str | float | None
        if error.choices:
            answer = st.selectbox(label, error.choices)
        else:
            answer = st.number_input(label, min_value=0.001, value=None, format="%g")
        if st.form_submit_button("Open it this way", type="primary") and answer is not None:
            if error.option in KEPT_OPTIONS:
                try_reading(**{error.option: answer})
            else:
                navigation.choose(**{error.option: answer})
                st.rerun()


def _ask_columns(error: ColumnsError) -> None:
    titles = {key: f"Column {key}" if key.isdecimal() else key for key in error.keys}
    st.dataframe(
        {title: [row[i] for row in error.rows] for i, title in enumerate(titles.values())},
        hide_index=True,
        height="content",
    )
    with st.form(f"columns-{hash(str(error))}", border=False):
        answer: dict[str, str] = {}
        with st.container(horizontal=True):
            for role, (label, empty) in _ROLE_LABELS.items():
                options = {"": empty} | titles
                index = list(options).index(error.known.get(role, ""))
                answer[role] = st.selectbox(label, options, index, options.__getitem__)
            known = error.known.get("unit", "")
            offered = {parse_columns(choice).get("unit", ""): None for choice in error.choices}
            units = list(offered) if offered.keys() - {known} else ["", *TIME_UNITS]
            index = units.index(known) if known in units else 0
            unit = st.selectbox("Unit", units, index, lambda unit: _UNIT_LABELS.get(unit, unit))
        with st.container(horizontal=True):
            answered = st.form_submit_button("Open it this way", type="primary")
            left_out = st.form_submit_button("Leave it out")
    if left_out:
        try_reading(columns=columns_text({"start": ""}))
    elif answered and not answer["start"]:
        st.error("Choose the column that has the starts, or the times.", icon=":material/error:")
    elif answered:
        # Only the answer is kept, so that it fits the task's other tables too.
        new = {
            role: answer[role] for role in COLUMN_ROLES if answer[role] != error.known.get(role, "")
        }
        if not new and unit == error.known.get("unit", ""):  # Then "None" is the answer.
            new = {role: "" for role in ("end", "step") if not answer[role]}
        earlier = parse_columns(reading_choices().get("columns", ""))
        try_reading(columns=columns_text(earlier | new | ({"unit": unit} if unit else {})))


def table_roles(table: TablePreview, choices: Sequence[str] = ()) -> None:
    """Show a sensor's first rows under their roles, with a form to choose, or to give another."""
    headings = [f"{key} · {role}" for key, role in table.roles.items()]
    rows = {heading: [row[i] for row in table.rows] for i, heading in enumerate(headings)}
    st.dataframe(rows, hide_index=True, height="content")
    stated = parse_signal_columns(reading_choices().get("signal_columns", ""))
    own = stated.setdefault(table.signal, {})
    form = st.form(f"roles-{table.signal}-{hash((*headings, *choices))}", border=False)
    with form, st.container(horizontal=True, vertical_alignment="bottom"):
        if choices:
            choice = st.selectbox("Answer", choices, format_func=_answer_in)
            new = parse_signal_columns(choice)[table.signal]
        else:
            keys = tuple(st.multiselect("Columns", list(table.roles)))
            labels = _SIGNAL_ROLE_LABELS
            role = st.selectbox("What they are", labels, format_func=labels.__getitem__)
            unit = st.selectbox("The clock's unit", CLOCK_UNITS, None, placeholder="As it is read")
            for other in [other for other in own if set(own[other]) & set(keys)]:
                own[other] = tuple(key for key in own[other] if key not in keys)
            earlier = own.get(role, ()) if role in ("channels", "ignore") else ()
            new = ({role: earlier + keys} if keys else {}) | ({"unit": (unit,)} if unit else {})
        submitted = st.form_submit_button(
            "Read the table so", type="primary" if choices else "secondary"
        )
    if submitted and new:
        own |= new
        try_reading(signal_columns=signal_columns_text(stated))


def _answer_in(choice: str) -> str:
    return choice.partition("=")[2] or "None"
