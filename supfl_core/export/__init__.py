"""Summaries as files for other tools. A new format is one writer and one line in `FORMATS`."""

from supfl_core.export.data import as_json
from supfl_core.export.files import about, export, export_archive
from supfl_core.export.formats import FORMATS, Format, format_of
from supfl_core.export.item import Item

__all__ = ["FORMATS", "Format", "Item", "about", "as_json", "export", "export_archive", "format_of"]
