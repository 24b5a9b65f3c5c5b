"""Small pieces that several pages draw."""

from collections.abc import Iterable, Mapping
from html import escape
from typing import Any

import plotly.graph_objects as go
import streamlit as st

from supfl_ui.frame.navigation import PAGES, page_button


def chart(figure: go.Figure, key: str | None = None, **options: Any) -> Any:
    """Draw a figure from `supfl_core.plots`, with text in the colour of the current theme."""
    ink = "#D5D9E0" if st.context.theme.type == "dark" else "#3C414D"
    themed = go.Figure(figure).update_layout(
        font_color=ink, paper_bgcolor="rgba(0,0,0,0)", plot_bgcolor="rgba(0,0,0,0)"
    )
    return st.plotly_chart(themed, key=key, theme=None, config={"displaylogo": False}, **options)


def step_chips(colours: Mapping[str, str], steps: Iterable[str], between: str = " &ensp;") -> str:
    """HTML that names each step beside its colour."""
    swatches = (f'<span style="color: {colours[step]}">■</span> {escape(step)}' for step in steps)
    chips = (f'<span style="display: inline-block">{swatch}</span>' for swatch in swatches)
    return f'<div style="font-size: .9rem">{between.join(chips)}</div>'


def needs(message: str, page: str | None = None, label: str | None = None) -> None:
    """Say what is missing, with a button that leads to the page where it can be had."""
    st.info(message, icon=":material/info:")
    if page:
        page_button(page, label or f"Go to {PAGES[page].title}", primary=True)


def switch(label: str, titles: Mapping[str, str], key: str, **options: Any) -> str:
    """Titled choices side by side, of which one is always on. Only screen readers get the label."""
    options |= {"key": key, "required": True, "label_visibility": "collapsed"}
    return str(st.segmented_control(label, titles, format_func=titles.__getitem__, **options))
