"""The pages, and the choices of task, model and video that travel with the URL."""

import os
from typing import Any, Literal, NamedTuple, NoReturn

import streamlit as st

from supfl_core.base.options import LOAD_OPTIONS


class Page(NamedTuple):
    script: str
    title: str
    icon: str


WORKFLOW = {
    "home": Page("app.py", "Home", ":material/home:"),
    "explore": Page("pages/explore.py", "Explore", ":material/scatter_plot:"),
    "mark": Page("pages/mark.py", "Mark", ":material/flag:"),
    "train": Page("pages/train.py", "Train", ":material/model_training:"),
    "summaries": Page("pages/summaries.py", "Summaries", ":material/view_timeline:"),
}
STUDY = {
    "compare": Page("pages/compare.py", "Compare", ":material/leaderboard:"),
    "theory": Page("pages/theory.py", "Theory", ":material/function:"),
    "dpp": Page("pages/dpp.py", "DPP", ":material/grain:"),
}
PAGES = WORKFLOW | STUDY

_KEPT = ("task", "model", "video", *LOAD_OPTIONS)


def choices() -> dict[str, str]:
    """What is chosen. The URL decides; a link that names no task keeps the earlier choices."""
    in_url = {key: st.query_params[key] for key in _KEPT if key in st.query_params}
    if "task" in in_url:
        return in_url
    first = {"task": os.environ.get("SUPFL_TASK", "demo")}
    return {**st.session_state.get("choices", first), **in_url}


def choose(**changes: Any) -> None:
    """Change some choices, or clear them with None. A new task clears all the others."""
    merged = ({} if "task" in changes else choices()) | changes
    chosen = {key: str(value) for key, value in merged.items() if value is not None}
    st.session_state["choices"] = chosen
    others = {key: value for key, value in st.query_params.items() if key not in _KEPT}
    if st.query_params.to_dict() != chosen | others:
        st.query_params.from_dict(chosen | others)


def chooser(choice: str, label: str, titles: dict[str, str], chosen: str, **options: Any) -> None:
    """Draw a select box for one of the choices. `titles` maps its values to the words shown."""
    # The browser reports a pick by its words, and Streamlit takes outdated ones for a pick of the
    # first option. New titles therefore get a new widget.
    key = f"chosen-{label}-{hash(tuple(titles.items()))}"
    st.session_state[key] = chosen

    def changed() -> None:
        choose(**{choice: st.session_state[key]})

    st.selectbox(
        label, titles, format_func=titles.__getitem__, key=key, on_change=changed, **options
    )


def link(name: str, label: str | None = None, **parameters: Any) -> None:
    """Draw a link to a page."""
    page = PAGES[name]
    query = choices() | {key: str(value) for key, value in parameters.items()}
    st.page_link(page.script, label=label or page.title, icon=page.icon, query_params=query)


def open_page(name: str, **parameters: Any) -> NoReturn:
    query = choices() | {key: str(value) for key, value in parameters.items()}
    st.switch_page(PAGES[name].script, query_params=query)


def page_button(name: str, label: str, *, primary: bool = False, **parameters: Any) -> None:
    """Draw a button that leads to a page."""
    kind: Literal["primary", "secondary"] = "primary" if primary else "secondary"
    if st.button(label, key=f"to-{name}-{label}", icon=PAGES[name].icon, type=kind):
        open_page(name, **parameters)
