"""Small pieces that several pages draw."""

from collections.abc import Mapping, Sequence
from html import escape
from typing import Any

import plotly.graph_objects as go
import streamlit as st

from supfl_core.base.colours import step_colours
from supfl_ui.frame.navigation import PAGES, page_button


def chart(figure: go.Figure, key: str | None = None, **options: Any) -> Any:
    """Draw a figure from `supfl_core.plots`, with text in the colour of the current theme."""
    ink = "#D5D9E0" if st.context.theme.type == "dark" else "#3C414D"
    themed = go.Figure(figure).update_layout(
        font_color=ink, paper_bgcolor="rgba(0,0,0,0)", plot_bgcolor="rgba(0,0,0,0)"
    )
    return st.plotly_chart(themed, key=key, theme=None, config={"displaylogo": False}, **options)


def step_legend(steps: Sequence[str]) -> None:
    """Name each step beside its colour."""
    swatches = "".join(
        f'<span><span style="color: {colour}">■</span> {escape(name)}</span>'
        for name, colour in step_colours(steps).items()
    )
    if swatches:
        layout = "display: flex; flex-wrap: wrap; gap: 0 1rem; font-size: .9rem"
        st.html(f'<div style="{layout}">{swatches}</div>')


def needs(message: str, page: str | None = None, label: str | None = None) -> None:
    """Say what is missing, with a button that leads to the page where it can be had."""
    st.info(message, icon=":material/info:")
    if page:
        page_button(page, label or f"Go to {PAGES[page].title}", primary=True)


def switch(label: str, titles: Mapping[str, str], key: str, **options: Any) -> str:
    """Titled choices side by side, of which one is always on. Only screen readers get the label."""
    options |= {"key": key, "required": True, "label_visibility": "collapsed"}
    return str(st.segmented_control(label, titles, format_func=titles.__getitem__, **options))
