"""Small pieces that several pages draw, and users' text made safe for Markdown."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from html import escape
from mimetypes import guess_type
from typing import Any

import plotly.graph_objects as go
import streamlit as st

from supfl_core.base.summary import Summary, how_sure
from supfl_core.base.text import timestamp
from supfl_core.base.video import Video
from supfl_core.datasets.options import LOAD_OPTIONS
from supfl_core.export.pages import stills
from supfl_core.marking.colours import of_chapters
from supfl_core.system.workspace import Workspace
from supfl_ui.frame.navigation import PAGES, page_button
from supfl_ui.server.access import without_paths

_NAMES = ("video", "end", "frame", "label", "min_likelihood", "grammar", "quick")
_QUOTED = re.compile(rf"`({'|'.join([*LOAD_OPTIONS, *_NAMES])})`")
_CARDS_STYLE = """<style>
.cards { display: grid; grid-template-columns: repeat(auto-fill, minmax(8.2rem, 1fr)); gap: .6rem; }
.cards.examples { grid-template-columns: repeat(6, minmax(0, 1fr)); }
.cards figure { margin: 0; font-size: .85rem; line-height: 1.3; overflow-wrap: anywhere; }
.cards img { display: block; width: 100%; max-height: 12rem; object-fit: contain; }
.cards figcaption { border-top: 4px solid; padding-top: .2rem; }
.cards small { display: block; opacity: .7; }
</style>"""


def md(text: object) -> str:
    """Escape `text`, so that no name becomes a link, an image, a formula, an emoji or a colour."""
    escaped = re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", " ".join(str(text).splitlines()))
    # Streamlit finds links, emoji and arrows after it has undone the escapes. A word joiner,
    # which has no width, breaks those patterns.
    return re.sub(r"(\\[:@<=]|\\-(?=\\[->])|www)(?=\S)", "\\1\u2060", escaped)


def message(text: object) -> str:
    """Escape an error or a note, and show the settings and columns that it names as code."""
    parts = _QUOTED.split(" ".join(without_paths(str(text)).splitlines()))
    return "".join(f"`{part}`" if i % 2 else md(part) for i, part in enumerate(parts))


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


def needs(words: str, page: str | None = None, label: str | None = None) -> None:
    """Say what is missing, with a button that leads to the page where it can be had."""
    st.info(words, icon=":material/info:")
    if page:
        page_button(page, label or f"Go to {PAGES[page].title}", primary=True)


def download(label: str, data: str | Callable[[], str | bytes], name: str, **options: Any) -> None:
    """A button that reruns nothing. If `data` is a function, it is called at the click."""
    options = {"mime": guess_type(name)[0], "icon": ":material/download:", **options}
    st.download_button(label, data, name, on_click="ignore", **options)


def cards(
    kind: str, pictures: Iterable[str], captions: Iterable[str], colours: Iterable[str]
) -> None:
    """Draw pictures, of which any may be "", each above a caption in HTML and a step's colour."""
    figures = []
    for picture, caption, colour in zip(pictures, captions, colours, strict=True):
        image = picture and f'<img alt="" src="{picture}">'
        caption = f'<figcaption style="border-color: {colour}">{caption}</figcaption>'
        figures.append(f"<figure>{image}{caption}</figure>")
    st.html(f'<div class="cards {kind}">{"".join(figures)}</div>{_CARDS_STYLE}')


def storyboard(video: Video, summary: Summary, steps: Sequence[str], workspace: Workspace) -> None:
    """Draw a card per step, with its pick's frame if the video's file is there."""
    moments = [video.centres[step.representative] for step in summary.steps]
    captions = (
        f"<b>{escape(step.name)}</b><small>{timestamp(step.start)} to {timestamp(step.end)}</small>"
        f"<small>{how_sure(step)}</small>"
        for step in summary.steps
    )
    colours = of_chapters(video, summary.steps, steps)
    cards("storyboard", stills(video, moments, 150, workspace), captions, colours)
