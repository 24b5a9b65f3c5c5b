"""Users' text, made safe for the places where Streamlit reads Markdown."""

import re

from supfl_core.datasets.options import LOAD_OPTIONS
from supfl_ui.server.access import without_paths

_NAMES = ("video", "end", "frame", "label", "min_likelihood", "grammar", "quick")
_QUOTED = re.compile(rf"`({'|'.join([*LOAD_OPTIONS, *_NAMES])})`")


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


def percent(fraction: float) -> str:
    return f"{100 * fraction:.1f}%"
