"""Tables with no header, whose columns are known by their place.

These are steps.csv and marks.csv saved without one, and three published formats:

- Audacity's label tracks: start, end and label, separated by tabs.
- CrossTask: step id,start,end, in annotations/TASK_VIDEO.csv.
- EgoProceL: start,end,step.

Any other table of times, with no header or one that is not understood, gets a question.
"""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from operator import le

from supfl_core.datasets.folder.lists import crosstask_id
from supfl_core.datasets.formats.roles import AnnotationTable, header_above_data
from supfl_core.datasets.formats.source import Annotation, Format, Source
from supfl_core.datasets.formats.table import ends_in_numbers, read_rows
from supfl_core.datasets.parsing.cells import looks_like_time
from supfl_core.datasets.parsing.tables import TableRow
from supfl_core.datasets.parsing.text import as_number

_CHAPTER = re.compile(r"[\d:]+:\d\d \D")  # As in "0:42 Mix, 2, 3", whose commas divide no cells.
_CROSSTASK_FPS = 1.0  # The published features have a row a second.


def _below(source: Source, first: TableRow, rows: list[TableRow]) -> AnnotationTable:
    """The table from the row `first` on. Audacity starts lines of frequencies with a backslash."""
    return AnnotationTable(
        source, TableRow(first.number - 1, ()), [r for r in rows if r[0] != "\\"]
    )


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


def _places(source: Source) -> tuple[TableRow, tuple[str, ...]] | None:
    """The first row of data, and the titles that a header would have."""
    name, is_text = source.path.stem.lower(), source.path.suffix.lower() == ".txt"
    from_0, from_1 = _first_with_times(source, 0, 1), _first_with_times(source, 1, 2)
    if name == "steps" and from_1 and len(from_1.cells) == 4:
        return from_1, ("video", "start", "end", "step")
    if name == "marks" and (first := _first_with_times(source, 1)) and len(first.cells) <= 3:
        return first, ("video", "time", "step")
    is_audacity = from_0 and is_text and source.delimiter == "\t"
    if from_1 and len(from_1.cells) <= 3 and not is_audacity and _has_step_first(source, from_1):
        return from_1, ("step", "start", "end")
    # With spaces for delimiters, "0:42 3 eggs" is a line of a chapter list.
    if from_0 and not (source.spaced and (":" in from_0[0]) != (":" in from_0[1])):
        return from_0, ("start", "end", "step")
    return None


def _has_step_first(source: Source, first: TableRow) -> bool:
    """Three numbers may also be start,end,step. The id is the column that can be nothing else."""
    rows = [row for row in source.first_rows if all(looks_like_time(row[i]) for i in range(3))]
    if not rows:  # Steps by name, unless this is text such as "Step 2 0:42".
        return source.path.suffix.lower() != ".txt"
    if not all(as_number(row[0]).isdecimal() for row in rows):
        return False
    if crosstask_id(source.path) or not all(as_number(row[2]).isdecimal() for row in rows):
        return True
    table = _below(source, first, rows)
    left, middle, right = table.columns[:3]
    id_first = table.always(middle, le, right)
    has_mapping = any(map(str.isdecimal, source.step_names))
    if id_first and table.always(left, le, middle) and not has_mapping:
        cause = "the columns may be step,start,end or start,end,step; add a header that says which"
        raise table.question(cause)
    return id_first


def _read_by_place(source: Source) -> Iterator[Annotation]:
    if (found := _places(source)) is None:
        return
    first, places = found
    table = _below(source, first, source.rows)
    if _has_other_columns(table, places):
        _ask(table)
        return
    for role, column in zip(places, table.columns, strict=False):
        column.role = role
        table.chosen["start" if role == "time" else role] = column
    source.note(f"Tables with no header were read as {','.join(places)}")
    if places[0] == "step":
        table.rows = [replace(r, cells=(_named(source, r[0]), *r.cells[1:])) for r in table.rows]
    fps = _CROSSTASK_FPS if places[0] == "step" and crosstask_id(source.path) else None
    yield from (replace(one, fps=fps) for one in read_rows(table))


def _has_other_columns(table: AnnotationTable, places: tuple[str, ...]) -> bool:
    """Whether the cells speak against `places`: there are more, or the names are something else."""
    name = places.index("step")
    names = [row[name] for row in table.sample if row[name]]
    if names and all(looks_like_time(one) and not as_number(one).isdecimal() for one in names):
        return True
    if "video" not in places and names and all(map(table.source.find_video, names)):
        return not all(map(str.isdecimal, names))
    if not table.source.spaced:
        return len(table.columns) > len(places)
    # In "Step 1" and "Step 2", the numbers belong to the names.
    numbered = len(set(names)) == 1 and not looks_like_time(names[0])
    return ends_in_numbers(table.sample, len(places) - 1) and not numbered


def _named(source: Source, cell: str) -> str:
    """The name of a step that is given by its id, as in CrossTask."""
    number, names = as_number(cell), source.step_names
    name = names.get(f"{crosstask_id(source.path)}/{number}") or names.get(number)
    if number.isdecimal() and name is None:
        source.notes.add("Step ids that mapping.txt does not name keep their number", number)
    return name or number


def _is_unclear(source: Source) -> bool:
    """Whether the file has a column of times, and could hold a video's annotations."""
    header, rows = header_above_data(source.first_rows), source.first_rows
    is_list = sum(bool(_CHAPTER.match(row[0])) for row in rows) > 1
    if header is None or is_list or source.head.startswith(("<", "[", "{")):
        return False
    table = AnnotationTable(source, header, rows)
    below = sum(row.number > header.number for row in rows)
    ((width, n_rows),) = Counter(row.width for row in table.sample).most_common(1)
    times = [one for one in table.free if 2 * len(one.cells) > below and one.holds_times]
    if not times or width < 2 or 4 * n_rows < 3 * below:
        return False
    # A time and a name, in either order, are a line of a chapter list.
    if any(":" in one.cells[0] for one in times) and (width == 2 or source.spaced):
        return False
    if source.expected:
        return not source.spaced or len(times) > 1 or width == 2
    if len(times) == len(table.free) or (source.spaced and len(times) < 2):
        return False
    # A list of the videos, with their lengths or sizes, has one row for each.
    naming = [one.cells for one in table.free if table.names_videos(one)]
    return bool(source.find_video("")) or any(len(set(cells)) < len(cells) for cells in naming)


def _read_unclear(source: Source) -> list[Annotation]:
    if header := header_above_data(source.first_rows):
        _ask(AnnotationTable(source, header, source.rows))
    return []


def _ask(table: AnnotationTable) -> None:
    cause = (
        "its titles do not say which column is which; it needs the header video,start,end,step"
        if table.header.cells
        else "it has no header, so it is unclear which of its columns is which; add one, such as "
        "start,end,step or start_frame,end_frame,step,id"
    )
    table.ask_or_leave_out(table.question(cause))


BY_PLACE = Format("Audacity, CrossTask, EgoProceL", lambda s: bool(_places(s)), _read_by_place)
UNCLEAR = Format("a table of steps or marks", _is_unclear, _read_unclear, names_videos=True)
