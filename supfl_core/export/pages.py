"""HTML pages that load nothing and run nothing: their frame, and the storyboard of steps."""

from base64 import b64encode
from collections.abc import Sequence
from html import escape
from pathlib import Path

from supfl_core.base.summary import how_sure
from supfl_core.base.text import counted, timestamp
from supfl_core.base.video import Video
from supfl_core.export.item import Contents, Item, one_line
from supfl_core.marking.colours import of_chapters, step_names
from supfl_core.system.storage import write_atomically
from supfl_core.system.workspace import Workspace
from supfl_core.video import thumbnails

_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"

_PICTURE_HEIGHT = 240


def text(words: object) -> str:
    return escape(one_line(words))


def stills(
    video: Video, times: Sequence[float], height: int, workspace: Workspace | None
) -> list[str]:
    """The pictures at these times as data URIs. Each is "" if there is no video file."""
    if video.path is None:
        return [""] * len(times)
    jpegs = thumbnails(video.path, times, height=height, workspace=workspace)
    return [f"data:image/jpeg;base64,{b64encode(jpeg).decode()}" for jpeg in jpegs]


def page(title: str, lead: str, credit: str, body: str, *sheets: str) -> str:
    """`lead` and `body` are HTML. `sheets` name style sheets to lay over the storyboard's."""
    files = (Path(__file__).with_name(name) for name in ("storyboard.css", *sheets))
    style = "".join(file.read_text(encoding="utf-8") for file in files)
    credit = f'<p class="quiet">{text(credit)}</p>' if credit else ""
    return f"""<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{_POLICY}">
<title>{text(title)}</title>
<style>{style}</style>
</head>
<body>
<header>
<h1>{text(title)}</h1>
<p>{lead}</p>
{credit}
</header>
{body}
</body>
</html>
"""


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
