"""Tables with no header, whose columns are known by their place.

These are steps.csv and marks.csv saved without one, and three published formats:

- Audacity's label tracks: start, end and label, separated by tabs.
- CrossTask: step id,start,end, in annotations/TASK_VIDEO.csv.
- EgoProceL: start,end,step.
"""

from collections.abc import Iterator
from dataclasses import replace

from supfl_core.base.annotations import Mark
from supfl_core.datasets.folder.step_names import crosstask_id
from supfl_core.datasets.formats.columns import header_of
from supfl_core.datasets.formats.source import Annotation, Format, Source
from supfl_core.datasets.formats.table import AnnotationTable, annotations_in
from supfl_core.datasets.parsing.tables import TableRow
from supfl_core.datasets.parsing.text import as_number
from supfl_core.datasets.parsing.times import looks_like_time, parse_time

_CROSSTASK_FPS = 1.0  # The published features have a row a second.


def _first_with_times(source: Source, *columns: int) -> TableRow | None:
    """The first row of data, if in most rows these columns hold times.

    A row with one faulty time counts as data, so that it is refused and not skipped as a title.
    """
    rows = [row for row in source.first_rows if row[0] != "\\"]
    timed = [[looks_like_time(row[column]) for column in columns] for row in rows]
    is_data = all if source.spaced else any
    start = next((i for i, found in enumerate(timed) if is_data(found)), len(rows))
    if 2 * sum(map(all, timed[start:])) < max(len(rows) - start, 1):
        return None
    # Columns under a header that we do not know may be in any order.
    titles = (row for row in rows[:start] if not source.spaced and not row[0].startswith("#"))
    return None if any(len(row.cells) > max(columns) for row in titles) else rows[start]


def _read_by_place(
    source: Source, first: TableRow, rows: list[TableRow], *roles: str
) -> Iterator[Annotation]:
    """Read `rows` as if a header with these roles stood above `first`."""
    if source.spaced:  # The last column then runs to the end of the line.
        last = len(roles) - 1
        rows = [
            replace(row, cells=(*row.cells[:last], " ".join(row.cells[last:])))
            if len(row.cells) > len(roles)
            else row
            for row in rows
        ]
    header = header_of(TableRow(first.number - 1, roles))
    return annotations_in(AnnotationTable(source, header, rows))


def _steps_or_marks(source: Source) -> tuple[TableRow, tuple[str, ...]] | None:
    name = source.path.stem.lower()
    if name == "steps" and (first := _first_with_times(source, 1, 2)) and len(first.cells) == 4:
        return first, ("video", "start", "end", "step")
    if name == "marks" and (first := _first_with_times(source, 1)) and len(first.cells) <= 3:
        return first, ("video", "time", "step")
    return None


def _read_steps_or_marks(source: Source) -> Iterator[Annotation]:
    if found := _steps_or_marks(source):
        first, roles = found
        source.notes.add(f"{source.path.name} has no header, and was read as {','.join(roles)}")
        yield from _read_by_place(source, first, source.rows, *roles)


def _is_audacity(source: Source) -> bool:
    is_text = source.path.suffix.lower() == ".txt" and source.delimiter == "\t"
    return is_text and _first_with_times(source, 0, 1) is not None


def _read_audacity(source: Source) -> Iterator[Annotation]:
    """A label at a point, with no length, is a mark."""
    # A line that starts with a backslash has the frequency range of the label above it.
    rows = [row for row in source.rows if row[0] != "\\"]
    if first := _first_with_times(source, 0, 1):
        for found in _read_by_place(source, first, rows, "start", "end", "label"):
            labels = found.steps or ()
            steps = tuple(label for label in labels if label.end > label.start)
            marks = tuple(Mark(one.start, one.name) for one in labels if one.end == one.start)
            if marks:
                source.notes.add("Labels with no length were read as marks", source.path.name)
            yield replace(found, steps=steps or None, marks=marks)


def _is_crosstask(source: Source) -> bool:
    """Three numbers may also be start,end,step. The id is the column that can be nothing else."""
    first = _first_with_times(source, 1, 2)
    if first is None or len(first.cells) > 3:
        return False
    rows = [row for row in source.first_rows if all(looks_like_time(row[i]) for i in range(3))]
    if not rows:  # Steps by name, unless this is text such as "Step 2 0:42".
        return source.path.suffix.lower() != ".txt"
    if not all(as_number(row[0]).isdecimal() for row in rows):
        return False
    if crosstask_id(source.path) or not all(as_number(row[2]).isdecimal() for row in rows):
        return True
    id_first = all(_in_order(row[1], row[2]) for row in rows)
    if id_first and all(_in_order(row[0], row[1]) for row in rows) and not source.step_names:
        cause = "the columns may be step,start,end or start,end,step; add a header that says which"
        raise source.error(first.number, cause)
    return id_first


def _in_order(start: str, end: str) -> bool:
    try:
        return parse_time(start) <= parse_time(end)
    except ValueError:
        return False


def _read_crosstask(source: Source) -> Iterator[Annotation]:
    first = _first_with_times(source, 1, 2)
    if first is None:
        return
    names = source.step_names
    for found in _read_by_place(source, first, source.rows, "step", "start", "end"):
        steps = [replace(step, name=as_number(step.name)) for step in found.steps or ()]
        if unnamed := [s.name for s in steps if s.name.isdecimal() and s.name not in names]:
            source.notes.add("Step ids that mapping.txt does not name keep their number", *unnamed)
        named = tuple(replace(step, name=names.get(step.name, step.name)) for step in steps)
        yield replace(found, steps=named, fps=_CROSSTASK_FPS if crosstask_id(source.path) else None)


def _is_egoprocel(source: Source) -> bool:
    first = _first_with_times(source, 0, 1)
    # With spaces for delimiters, "0:42 3 eggs" is a line of a chapter list.
    return first is not None and not (source.spaced and (":" in first[0]) != (":" in first[1]))


def _read_egoprocel(source: Source) -> Iterator[Annotation]:
    if first := _first_with_times(source, 0, 1):
        yield from _read_by_place(source, first, source.rows, "start", "end", "step")


STEPS_OR_MARKS = Format(
    "a table of steps or marks",
    lambda source: bool(_steps_or_marks(source)),
    _read_steps_or_marks,
    names_videos=True,
)
AUDACITY = Format("Audacity", _is_audacity, _read_audacity)
CROSSTASK = Format("CrossTask", _is_crosstask, _read_crosstask)
EGOPROCEL = Format("EgoProceL", _is_egoprocel, _read_egoprocel)
