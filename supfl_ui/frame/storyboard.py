"""A summary's chapters as a row of pictures."""

from collections.abc import Sequence
from html import escape

import streamlit as st

from supfl_core.base.summary import Chapter, Summary
from supfl_core.base.text import timestamp
from supfl_core.base.video import Video
from supfl_core.plots import colour_codes
from supfl_core.plots.words import card
from supfl_core.system.workspace import Workspace
from supfl_core.video import thumbnails
from supfl_core.views.view import jpeg_uri

_STYLE = """<style>
.storyboard { display: grid; grid-template-columns: repeat(auto-fill, minmax(8.2rem, 1fr)); }
.storyboard { gap: .6rem; }
.storyboard figure { margin: 0; font-size: .85rem; line-height: 1.3; overflow-wrap: anywhere; }
.storyboard img { display: block; width: 100%; border-radius: .4rem .4rem 0 0; }
.storyboard figcaption { border-top: 4px solid; padding-top: .2rem; }
.storyboard small { display: block; opacity: .7; }
</style>"""


def storyboard(video: Video, summary: Summary, steps: Sequence[str], workspace: Workspace) -> None:
    """Draw a card per chapter, with its pick's frame if the video's file is there."""
    chapters = summary.chapters
    colours = colour_codes.of_chapters(video, chapters, steps)
    images = [""] * len(chapters)
    if video.path:
        times = video.centres[[chapter.representative for chapter in chapters]]
        stills = thumbnails(video.path, times, height=150, workspace=workspace)
        images = [f'<img alt="" src="{jpeg_uri(still)}">' for still in stills]
    cards = "".join(
        f'<figure>{image}<figcaption style="border-color: {colour_codes.COLOURS[code]}">'
        f"{_caption(summary, chapter)}</figcaption></figure>"
        for chapter, image, code in zip(chapters, images, colours, strict=True)
    )
    st.html(f'<div class="storyboard">{cards}</div>{_STYLE}')


def _caption(summary: Summary, chapter: Chapter) -> str:
    name, sure = card(summary, chapter)
    steps = [step for step in summary.steps if step.representative == chapter.representative]
    start, end = (steps[0].start, steps[0].end) if steps else (chapter.start, chapter.end)
    times = f"{timestamp(start)} to {timestamp(end)}"
    return f"<b>{escape(name)}</b><small>{times}</small><small>{sure}</small>"
