"""Summaries as files for other tools: tables, subtitles, storyboards and videos with chapters.

Start with `export`, which takes an `Item` per video. `FORMATS` lists what it can write.

To add a format, write a function that takes the `Contents` of one file and a path, and give it a
line in `formats.FORMATS`. The writers are in `data` (CSV, JSON, NumPy), `cues` (WebVTT, chapter
lists), `frames`, `storyboard` and `movies`. `tables` writes an experiment's tables.
`earlier` tells an earlier export, which may be replaced, from somebody's own file.
"""

from supfl_core.export.data import as_json
from supfl_core.export.files import (
    ExportWarning,
    about,
    cautions,
    export,
    export_archive,
    plan_export,
)
from supfl_core.export.formats import FORMATS, Format, format_of
from supfl_core.export.item import Item

__all__ = [
    "FORMATS",
    "ExportWarning",
    "Format",
    "Item",
    "about",
    "as_json",
    "cautions",
    "export",
    "export_archive",
    "format_of",
    "plan_export",
]
