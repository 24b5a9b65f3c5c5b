"""Annotation formats, told apart by their content.

Loading wraps each annotation file in a `Source` and asks the entries of `FORMATS`, in order,
whether they recognise it. The first `Format` that does reads the file into one `Annotation` for
each video and person. Loading then finds the video and puts the times on its segments.

To add a format:

1. Write a module in this package with two functions of a `Source`: one that recognises the file,
   and one that reads it. Join them in a `Format`.
2. List it in `FORMATS`, above any format that might take its files by mistake.
3. Add a sample to `tests/datasets/samples.py`. It is then tested in every encoding and with
   seeded damage.

Examples:
    A tool that writes the line MYTOOL, and then a time and a name for each mark:

    >>> from pathlib import Path
    >>> from supfl_core import Mark
    >>> def recognises(source):
    ...     return source.head.startswith("MYTOOL")
    >>> def read(source):
    ...     marks = [Mark(source.time(row.number, row[0]), row[1]) for row in source.rows[1:]]
    ...     yield Annotation(marks=tuple(marks))
    >>> FORMAT = Format("MyTool", recognises, read)
    >>> _ = Path("tea.txt").write_text("MYTOOL\\n0:42;Boil\\n1:05;Pour\\n")
    >>> source = Source(Path("tea.txt"))
    >>> FORMAT.recognises(source)
    True
    >>> [(mark.time, mark.name) for found in FORMAT.read(source) for mark in found.marks]
    [(42.0, 'Boil'), (65.0, 'Pour')]
"""

from supfl_core.datasets.formats import chapter_list, cues, data_sets, headerless, table, tools
from supfl_core.datasets.formats.source import Annotation, Format, Source

__all__ = ["FORMATS", "Annotation", "Format", "Source", "detect"]

_OF_LINES = (
    data_sets.GTEA,
    chapter_list.OGM,
    cues.FORMAT,
    data_sets.FRAME_LABELS,
    tools.BORIS,
    data_sets.HAPT,
    table.FORMAT,
    data_sets.BREAKFAST_LIST,
    headerless.BY_PLACE,
    headerless.UNCLEAR,
    chapter_list.FORMAT,
    data_sets.IN_GROUND_TRUTH,
)
# The first that recognises a file reads it, so those with the surest signs come first.
FORMATS = _BUILT_IN = (
    data_sets.PROCEL,
    tools.ELAN,
    data_sets.BREAKFAST_XML,
    tools.LABEL_STUDIO,
    data_sets.DATABASE,
    data_sets.YT_DLP,
    *_OF_LINES,
)


def detect(source: Source) -> Format | None:
    """Tell which format a file is in.

    Args:
        source: The file.

    Returns:
        The first of `FORMATS` that recognises it, or None.

    Raises:
        FormatError: The file is damaged, or could be read in two ways.
        LimitError: The file is past a limit.
    """
    # Commas and numbers in other programs' XML and JSON must not pass for a table.
    is_tree = source.path.suffix.lower() in (".json", ".jsonl", ".xml")
    is_tree = is_tree or source.head.startswith(("<?xml", '{"', "{\n"))
    offered = [known for known in FORMATS if not (is_tree and known in _OF_LINES)]
    found = next((known for known in offered if known.recognises(source)), None)
    if found is headerless.UNCLEAR:  # It only asks, so an added format knows better.
        added = (known for known in offered if known not in _BUILT_IN)
        return next((known for known in added if known.recognises(source)), found)
    return found
