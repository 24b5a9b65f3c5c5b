"""The frame of an exported HTML page, which loads nothing and runs nothing."""

from base64 import b64encode
from collections.abc import Sequence
from html import escape
from pathlib import Path

from supfl_core.base.video import Video
from supfl_core.export.item import one_line
from supfl_core.system.workspace import Workspace
from supfl_core.video import thumbnails

_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"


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
