"""The pages, and what the address holds.

The *choices* of task, model and video travel from page to page. Any other parameter belongs to the
view of one page, such as the number of picks on Summaries.
"""

import os
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import suppress
from typing import Any, Literal, NamedTuple, NoReturn, TypeVar

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from supfl_core.datasets.options import LOAD_OPTIONS
from supfl_ui.server.access import without_paths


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
    "procedure": Page("pages/procedure.py", "Procedure", ":material/account_tree:"),
}
STUDY = {
    "compare": Page("pages/compare.py", "Compare", ":material/leaderboard:"),
    "theory": Page("pages/theory.py", "Theory", ":material/function:"),
    "dpp": Page("pages/dpp.py", "DPP", ":material/grain:"),
}
PAGES = WORKFLOW | STUDY

_KEPT = ("task", "model", "video", *LOAD_OPTIONS)
EXPLORER_VIEW = ("k", "lam", "min_length", "lead", "space", "pinned", "forbidden", "segment")
"""The explorer's parameters. They describe one video under one model, and end with that choice."""

T = TypeVar("T")


def choices() -> dict[str, str]:
    """What is chosen. The URL decides; a link that names no task keeps the earlier choices."""
    in_url = {key: st.query_params[key] for key in _KEPT if key in st.query_params}
    earlier = st.session_state.get("choices", {"task": os.environ.get("SUPFL_TASK", "demo")})
    if "task" not in in_url:
        return {**earlier, **in_url}
    # The browser adds the defaults of `settle` to its address, but Streamlit is not told of that.
    settled = ("model", "video") if in_url["task"] == earlier["task"] else ()
    return {key: earlier[key] for key in settled if key in earlier} | in_url


def choose(**changes: Any) -> None:
    """Change some choices, or clear them with None. A new task clears all the others."""
    before = choices()
    merged = ({} if "task" in changes else before) | changes
    chosen = {key: str(value) for key, value in merged.items() if value is not None}
    if "task" in chosen:
        chosen["task"] = without_paths(chosen["task"])
    st.session_state["choices"] = chosen
    if chosen != before or "task" in changes:
        ended = (*_KEPT, *EXPLORER_VIEW)
        others = {key: value for key, value in st.query_params.items() if key not in ended}
        st.query_params.from_dict(chosen | others)


def settle(**opened: str) -> dict[str, str]:
    """Record the choices that were opened, and return those that a link asked for in vain."""
    asked, earlier = choices(), st.session_state.get("choices", {})
    wrong = {key: asked[key] for key, value in opened.items() if asked.get(key, value) != value}
    if wrong:
        choose(**opened)
    # Defaults are not written to `st.query_params`, which would cost a second press of Back.
    st.session_state["choices"] = asked | opened
    return {key: value for key, value in wrong.items() if value != earlier.get(key)}


def parameter(name: str, parse: Callable[[str], T]) -> T | None:
    """A parameter of this page's view, or None if it is absent or makes no sense."""
    with suppress(KeyError, ValueError):
        return parse(st.query_params[name])
    return None


def one_of(name: str, offered: Collection[str], usual: str = "") -> str:
    """A parameter of this page's view. One that is not on offer counts as `usual`, or the first."""
    asked = st.query_params.get(name, "")
    return asked if asked in offered else usual or next(iter(offered))


def show(name: str, value: object) -> None:
    """Set a parameter of this page's view, or clear it with None."""
    query = {**st.query_params, **choices(), name: value}
    st.query_params.from_dict({key: str(each) for key, each in query.items() if each is not None})


def bound(name: str, value: object) -> dict[str, Any]:
    """Keywords for a widget that has `value`, and writes any change to the parameter `name`.

    Streamlit's own `bind` writes a value's title, and refuses changes through `st.query_params`.
    """
    st.session_state[name] = value
    return {"key": name, "on_change": lambda: show(name, st.session_state[name])}


def switch(
    name: str, label: str, titles: Mapping[str, str], usual: str = "", **options: Any
) -> str:
    """Draw the values of a parameter side by side. Only screen readers get the label."""
    options = bound(name, chosen := one_of(name, titles, usual)) | options
    look: dict[str, Any] = {"format_func": titles.get, "label_visibility": "collapsed"}
    st.segmented_control(label, titles, required=True, **look, **options)
    return chosen


def chooser(name: str, label: str, offered: Iterable[str], usual: str = "", **options: Any) -> str:
    """Draw a select box for a choice or another parameter. A dict gives the values their titles."""
    titles = offered if isinstance(offered, dict) else {value: value for value in offered}
    # The browser reports a pick by its words, and Streamlit takes outdated ones for a pick of the
    # first option. New titles therefore get a new widget.
    key = f"chosen-{label}-{hash(tuple(titles.items()))}"
    st.session_state[key] = chosen = one_of(name, titles, usual)

    def changed() -> None:
        if name in _KEPT:
            choose(**{name: st.session_state[key]})
        else:
            show(name, st.session_state[key])

    st.selectbox(
        label, titles, format_func=titles.__getitem__, key=key, on_change=changed, **options
    )
    return chosen


def link(name: str, label: str | None = None, **parameters: Any) -> None:
    """Draw a link to a page."""
    page = PAGES[name]
    query = choices() | parameters
    st.page_link(page.script, label=label or page.title, icon=page.icon, query_params=query)


def open_page(name: str, **parameters: Any) -> NoReturn:
    if run := get_script_run_ctx():
        run.fragment_storage.clear()  # See `repeat`.
    st.switch_page(PAGES[name].script, query_params=choices() | parameters)


def repeat(seconds: float, draw: Callable[[], None]) -> None:
    """Call `draw`, a local function, now, and again every so often without rerunning the page.

    The browser's timer goes on for a moment after `open_page`, and each tick names the page that
    set it. Were such a tick run, the browser would take that for a change of page and clear
    everything. Streamlit drops the ticks of fragments that it does not know. So `open_page` makes
    it forget them all, and a fragment's name differs from page to page.
    """
    run = get_script_run_ctx()
    draw.__qualname__ += f"-{run.page_script_hash if run else ''}"
    st.fragment(draw, run_every=seconds)()


def page_button(name: str, label: str, *, primary: bool = False, **parameters: Any) -> None:
    """Draw a button that leads to a page."""
    kind: Literal["primary", "secondary"] = "primary" if primary else "secondary"
    if st.button(label, key=f"to-{name}-{label}", icon=PAGES[name].icon, type=kind):
        open_page(name, **parameters)
