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

from supfl_core.datasets.folder.lists import crosstask_id
from supfl_core.datasets.formats.roles import Column, Roles, header_above_data
from supfl_core.datasets.formats.source import Annotation, Format, Source
from supfl_core.datasets.formats.table import AnnotationTable, ask_or_leave_out, ends_in_numbers
from supfl_core.datasets.parsing.tables import TableRow
from supfl_core.datasets.parsing.text import as_number
from supfl_core.datasets.parsing.times import looks_like_time, parse_time

_CHAPTER = re.compile(r"[\d:]+:\d\d \D")  # As in "0:42 Mix, 2, 3", whose commas divide no cells.
_CROSSTASK_FPS = 1.0  # The published features have a row a second.


def _first_with_times(source: Source, *columns: int) -> TableRow | None:
    """The first row of data, if in most rows these columns hold times.

    A row with one faulty time counts as data, so that it is refused and not skipped as a title.
    """
    rows = _without_frequencies(source.first_rows)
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


def _read_by_place(source: Source) -> Iterator[Annotation]:
    if (found := _places(source)) is None:
        return
    first, places = found
    roles = Roles(source, TableRow(first.number - 1, ()), _without_frequencies(source.rows))
    if _has_other_columns(roles, places):
        _ask(roles)
        return
    for index, role in enumerate(places):
        roles.chosen["start" if role == "time" else role] = Column(index, "", role)
    source.notes.add(f"Tables with no header were read as {','.join(places)}", source.path.name)
    for one in AnnotationTable(roles).annotations():
        yield _with_names(source, one) if places[0] == "step" else one


def _without_frequencies(rows: list[TableRow]) -> list[TableRow]:
    """Audacity puts a label's frequency range below it, on a line that starts with a backslash."""
    return [row for row in rows if row[0] != "\\"]


def _has_other_columns(roles: Roles, places: tuple[str, ...]) -> bool:
    """Whether the cells speak against `places`: there are more, or the names are something else."""
    name = places.index("step")
    names = [row[name] for row in roles.sample if row[name]]
    if names and all(looks_like_time(one) and not as_number(one).isdecimal() for one in names):
        return True
    if "video" not in places and names and all(map(roles.source.find_video, names)):
        return not all(map(str.isdecimal, names))
    if not roles.source.spaced:
        return len(roles.columns) > len(places)
    # In "Step 1" and "Step 2", the numbers belong to the names.
    numbered = len(set(names)) == 1 and not looks_like_time(names[0])
    return ends_in_numbers(roles.sample, len(places) - 1) and not numbered


def _ask(roles: Roles) -> None:
    cause = (
        "its titles do not say which column is which; it needs the header video,start,end,step"
        if roles.header.cells
        else "it has no header, so it is unclear which of its columns is which; add one, such as "
        "start,end,step or start_frame,end_frame,step,id"
    )
    ask_or_leave_out(roles, roles.question(cause))


def _has_step_first(source: Source, first: TableRow) -> bool:
    """Three numbers may also be start,end,step. The id is the column that can be nothing else."""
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
        raise Roles(source, TableRow(first.number - 1, ()), source.first_rows).question(cause)
    return id_first


def _in_order(start: str, end: str) -> bool:
    try:
        return parse_time(start) <= parse_time(end)
    except ValueError:
        return False


def _with_names(source: Source, found: Annotation) -> Annotation:
    """Give ids their names, as CrossTask needs."""
    names = source.step_names
    steps = [replace(step, name=as_number(step.name)) for step in found.steps or ()]
    if unnamed := [s.name for s in steps if s.name.isdecimal() and s.name not in names]:
        source.notes.add("Step ids that mapping.txt does not name keep their number", *unnamed)
    named = tuple(replace(step, name=names.get(step.name, step.name)) for step in steps)
    marks = tuple(replace(m, name=names.get(as_number(m.name), m.name)) for m in found.marks)
    fps = _CROSSTASK_FPS if crosstask_id(source.path) else None
    return replace(found, steps=named or None, marks=marks, fps=fps)


def _unclear(source: Source) -> Roles | None:
    """The file as a table, if it has a column of times and could hold a video's annotations."""
    header = header_above_data(source.first_rows)
    if header is None or source.head.startswith(("<", "[", "{")):
        return None
    if sum(bool(_CHAPTER.match(row[0])) for row in source.first_rows) > 1:
        return None
    roles = Roles(source, header, source.first_rows)
    widths = Counter(max(row.width, len(row.cells)) for row in roles.sample)
    ((width, n_rows),) = widths.most_common(1)
    below = sum(row.number > header.number for row in source.first_rows)
    times = [
        one for one in roles.free if 2 * len(roles.cells(one)) > below and roles.holds_times(one)
    ]
    if not times or width < 2 or 4 * n_rows < 3 * below:
        return None
    # A time and a name, in either order, are a line of a chapter list.
    if any(":" in roles.cells(one)[0] for one in times) and (width == 2 or source.spaced):
        return None
    if source.expected:
        return roles if not source.spaced or len(times) > 1 or width == 2 else None
    if len(times) == len(roles.free) or (source.spaced and len(times) < 2):
        return None
    # A list of the videos, with their lengths or sizes, has one row for each.
    naming = [roles.cells(one) for one in roles.free if roles.names_videos(one)]
    return roles if source.find_video("") or any(len(set(c)) < len(c) for c in naming) else None


def _read_unclear(source: Source) -> Iterator[Annotation]:
    if roles := _unclear(source):
        _ask(Roles(source, roles.header, source.rows))
    yield from ()


UNCLEAR = Format(
    "a table of steps or marks",
    lambda source: bool(_unclear(source)),
    _read_unclear,
    names_videos=True,
)
BY_PLACE = Format("Audacity, CrossTask, EgoProceL", lambda s: bool(_places(s)), _read_by_place)
