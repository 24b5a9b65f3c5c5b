"""Users' text in files: it becomes no formula in a spreadsheet, and no path in a file's name."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from itertools import count


def csv_text(rows: Iterable[Iterable[object]]) -> str:
    """Rows as CSV, in which a spreadsheet takes no text for a formula."""
    text = io.StringIO()
    for row in rows:
        csv.writer(text).writerow(spreadsheet_cell(c) if isinstance(c, str) else c for c in row)
    return text.getvalue()


def spreadsheet_cell(text: str) -> str:
    """Keep a spreadsheet from running `text` as a formula, by a leading apostrophe."""
    return f"'{text}" if _looks_like_formula(text) else text


def from_spreadsheet_cell(text: str) -> str:
    """Undo `spreadsheet_cell`."""
    return text.removeprefix("'") if _looks_like_formula(text) else text


def _looks_like_formula(text: str) -> bool:
    return text.lstrip("'").lstrip().startswith(("=", "+", "-", "@"))


def safe_name(text: str) -> str:
    """Make text usable as a file name on every system."""
    return re.sub(r"[^\w.+-]+", "_", text).strip("._")[:100] or "_"


def numbered_names(name: str) -> Iterator[str]:
    """The names to try until one is free: "name", "name-2", "name-3" and so on."""
    return (f"{name}-{n}" if n > 1 else name for n in count(1))
