"""Summaries as files for other tools: tables, subtitles, storyboards and videos with chapters.

Start with `export`, which takes an `Item` per video. `FORMATS` lists what it can write.

To add a format, write a function that takes the `Contents` of one file and a path, and give it a
line in `formats.FORMATS`. The writers are in `writers`, `pages` and `lerobot`. `report` writes a
procedure.
"""

from supfl_core.export.files import (
    ExportWarning,
    about,
    cautions,
    export,
    export_archive,
    plan_export,
)
from supfl_core.export.formats import FORMATS, ExportFormat, format_of
from supfl_core.export.item import Item
from supfl_core.export.writers import as_json

__all__ = [
    "FORMATS",
    "ExportFormat",
    "ExportWarning",
    "Item",
    "about",
    "as_json",
    "cautions",
    "export",
    "export_archive",
    "format_of",
    "plan_export",
]
