"""A page of chapters and their pictures, in one HTML file that loads nothing and runs nothing."""

from base64 import b64encode
from collections.abc import Sequence
from html import escape
from pathlib import Path

from supfl_core.base.colours import COLOURS, of_chapters, step_names
from supfl_core.base.text import counted, timestamp
from supfl_core.export.item import Contents, Item
from supfl_core.export.pages import page, text
from supfl_core.system.storage import write_atomically
from supfl_core.video import thumbnails

_PICTURE_HEIGHT = 240


def write_storyboard(contents: Contents, path: Path) -> None:
    """Videos that have only features get their timeline and their chapters, without pictures."""
    items = contents.items
    sections = []
    for number, item in enumerate(items):
        sections.append(_section(item, f"v{number}", _pictures(item, contents), contents.steps))
        contents.progress(number + 1, len(items), item.video.name)
    chapters = counted(sum(len(item.summary.chapters) for item in items), "chapter")
    methods = text(", ".join(dict.fromkeys(item.summary.method for item in items)))
    lead = (
        f"{counted(len(items), 'video')} · {chapters} · found by SupFL with <code>{methods}</code>"
    )
    title = contents.title or "Storyboard"
    write_atomically(path, page(title, lead, contents.credit, "".join(sections)))


def _pictures(item: Item, contents: Contents) -> list[str]:
    if item.video.path is None:
        return [""] * len(item.summary.chapters)
    moments = [item.moment(chapter) for chapter in item.summary.chapters]
    jpegs = thumbnails(
        item.video.path, moments, height=_PICTURE_HEIGHT, workspace=contents.workspace
    )
    return [
        f'<img src="data:image/jpeg;base64,{b64encode(jpeg).decode()}" '
        f'alt="The picture at {timestamp(moment)}">'
        for jpeg, moment in zip(jpegs, moments, strict=True)
    ]


def _section(item: Item, anchor: str, pictures: list[str], steps: Sequence[str]) -> str:
    """A video's timeline, on which each chapter links to its card below."""
    codes = of_chapters(item.video, item.summary.chapters, step_names(item.video, steps or None))
    confidences = {step.representative: step.confidence for step in item.summary.steps}
    stretches, cards = [], []
    for number, ((chapter, name), picture, code) in enumerate(
        zip(item.named_chapters, pictures, codes, strict=True), 1
    ):
        colour, label = f"--colour:{COLOURS[code]}", escape(name)
        confidence = confidences.get(chapter.representative)
        sure = "" if confidence is None else f"<br>Confidence {confidence:.0%}"
        times = f"{timestamp(chapter.start)} – {timestamp(chapter.end)}"
        length = chapter.end - chapter.start
        stretches.append(
            f'<a href="#{anchor}-{number}" title="{label}" '
            f'style="{colour};flex-grow:{1000 * length:.0f}"><span>{number}</span></a>'
        )
        cards.append(
            f'<li id="{anchor}-{number}" style="{colour}">{picture}<div>'
            f'<span class="number">{number}</span><h3>{label}</h3>'
            f'<p class="quiet">{times}{sure}</p></div></li>\n'
        )
    length_label = f'<span class="quiet">{timestamp(item.video.duration)}</span>'
    warning = f'<p class="warning">{item.warning}</p>\n' if item.warning else ""
    return (
        f"<section>\n<h2>{text(item.video.name)} {length_label}</h2>\n{warning}"
        f"<nav>{''.join(stretches)}</nav>\n<ol>\n{''.join(cards)}</ol>\n</section>\n"
    )
