"""A summary's steps as plain HTML: a row of pictures, and bars along time."""

from collections.abc import Sequence
from html import escape

import streamlit as st

from supfl_core.base.annotations import Step
from supfl_core.base.summary import FoundStep, Summary, how_sure
from supfl_core.base.text import timestamp
from supfl_core.base.video import Video
from supfl_core.export.pages import stills
from supfl_core.marking.colours import ink_on, of_chapters, of_names
from supfl_core.system.workspace import Workspace

_STYLE = """<style>
.storyboard { display: grid; grid-template-columns: repeat(auto-fill, minmax(8.2rem, 1fr)); }
.storyboard { gap: .6rem; }
.storyboard figure { margin: 0; font-size: .85rem; line-height: 1.3; overflow-wrap: anywhere; }
.storyboard img { display: block; width: 100%; border-radius: .4rem .4rem 0 0; }
.storyboard figcaption { border-top: 4px solid; padding-top: .2rem; }
.storyboard small { display: block; opacity: .7; }
</style>"""
_BARS_STYLE = """<style>
.timeline { display: grid; grid-template-columns: auto 1fr; gap: .4rem .8rem; font-size: .85rem; }
.timeline > * { position: relative; height: 2rem; line-height: 2rem; }
.timeline span { text-overflow: ellipsis; }
.timeline span { position: absolute; overflow: hidden; text-align: center; white-space: nowrap; }
</style>"""


def storyboard(video: Video, summary: Summary, steps: Sequence[str], workspace: Workspace) -> None:
    """Draw a card per step, with its pick's frame if the video's file is there."""
    moments = [video.centres[step.representative] for step in summary.steps]
    pictures, colours = (
        stills(video, moments, 150, workspace),
        of_chapters(video, summary.steps, steps),
    )
    cards = []
    for step, picture, colour in zip(summary.steps, pictures, colours, strict=True):
        image = picture and f'<img alt="" src="{picture}">'
        cards.append(
            f'<figure>{image}<figcaption style="border-color: {colour}">'
            f"<b>{escape(step.name)}</b>"
            f"<small>{timestamp(step.start)} to {timestamp(step.end)}</small>"
            f"<small>{how_sure(step)}</small></figcaption></figure>"
        )
    st.html(f'<div class="storyboard">{"".join(cards)}</div>{_STYLE}')


def step_bars(video: Video, summary: Summary, steps: Sequence[str]) -> None:
    """Draw the found steps under the true ones. Unlike a figure, this need not wait for Plotly."""
    rows = []
    both: dict[str, Sequence[Step | FoundStep]]
    both = {"True steps": video.steps or (), "Steps found": summary.steps}
    for title, spans in both.items():
        bars = (
            f'<span style="left: {span.start / video.duration:.2%}; color: {ink_on(colour)}; '
            f'width: {(span.end - span.start) / video.duration:.2%}; background: {colour}">'
            f"{escape(span.name)}</span>"
            for span, colour in zip(spans, of_names([s.name for s in spans], steps), strict=True)
        )
        rows.append(f"<div>{title}</div><div>{''.join(bars)}</div>")
    st.html(f'<div class="timeline">{"".join(rows)}</div>{_BARS_STYLE}')
