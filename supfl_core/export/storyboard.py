"""A page of steps and their pictures, in one HTML file that loads nothing and runs nothing."""

from html import escape
from pathlib import Path

from supfl_core.base.colours import of_chapters, step_names
from supfl_core.base.summary import how_sure
from supfl_core.base.text import counted, timestamp
from supfl_core.export.item import Contents, Item
from supfl_core.export.pages import page, stills, text
from supfl_core.system.storage import write_atomically

_PICTURE_HEIGHT = 240


def write_storyboard(contents: Contents, path: Path) -> None:
    """Videos that have only features get their timeline and their steps, without pictures."""
    items = contents.items
    sections = []
    for number, item in enumerate(items):
        sections.append(_section(item, f"v{number}", contents))
        contents.progress(number + 1, len(items), item.video.name)
    steps = counted(sum(len(item.summary.steps) for item in items), "step")
    methods = text(", ".join(dict.fromkeys(item.summary.method for item in items)))
    lead = f"{counted(len(items), 'video')} · {steps} · found by SupFL with <code>{methods}</code>"
    title = contents.title or "Storyboard"
    write_atomically(path, page(title, lead, contents.credit, "".join(sections)))


def _section(item: Item, anchor: str, contents: Contents) -> str:
    """A video's timeline, on which each step links to its card below. Gaps are idle time."""
    video, steps = item.video, item.steps
    colours = of_chapters(video, item.summary.steps, step_names(video, contents.steps or None))
    pictures = stills(video, list(map(item.moment, steps)), _PICTURE_HEIGHT, contents.workspace)
    stretches, cards = [], []
    for number, (step, picture, fill) in enumerate(zip(steps, pictures, colours, strict=True), 1):
        colour, label = f"--colour:{fill}", escape(step.name)
        left, width = step.start / video.duration, (step.end - step.start) / video.duration
        stretches.append(
            f'<a href="#{anchor}-{number}" title="{label}" '
            f'style="{colour};left:{left:.2%};width:{width:.2%}">{number}</a>'
        )
        alt = f"The picture at {timestamp(item.moment(step))}"
        image = picture and f'<img src="{picture}" alt="{alt}">'
        times = f"{timestamp(step.start)} – {timestamp(step.end)}"
        cards.append(
            f'<li id="{anchor}-{number}" style="{colour}">{image}<div>'
            f'<span class="number">{number}</span><h3>{label}</h3>'
            f'<p class="quiet">{times}<br>{how_sure(step)}</p></div></li>\n'
        )
    length_label = f'<span class="quiet">{timestamp(video.duration)}</span>'
    warning = f'<p class="warning">{item.warning}</p>\n' if item.warning else ""
    return (
        f"<section>\n<h2>{text(video.name)} {length_label}</h2>\n{warning}"
        f"<nav>{''.join(stretches)}</nav>\n<ol>\n{''.join(cards)}</ol>\n</section>\n"
    )
