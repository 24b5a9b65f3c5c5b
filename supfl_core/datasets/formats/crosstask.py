"""CrossTask: step id,start,end with no header, in annotations/TASK_VIDEO.csv."""

from collections.abc import Iterator
from dataclasses import replace

from supfl_core.datasets.folder.step_names import crosstask_id
from supfl_core.datasets.formats.headless import first_with_times, read_by_place
from supfl_core.datasets.formats.source import Annotation, Format, Source
from supfl_core.datasets.parsing.text import as_number
from supfl_core.datasets.parsing.times import looks_like_time, parse_time

_FPS = 1.0  # The published features have a row a second.


def _recognises(source: Source) -> bool:
    """Three numbers may also be start,end,step. The id is the column that can be nothing else."""
    first = first_with_times(source, 1, 2)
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


def _read(source: Source) -> Iterator[Annotation]:
    first = first_with_times(source, 1, 2)
    if first is None:
        return
    names = source.step_names
    for found in read_by_place(source, first, source.rows, "step", "start", "end"):
        steps = [replace(step, name=as_number(step.name)) for step in found.steps or ()]
        if unnamed := [s.name for s in steps if s.name.isdecimal() and s.name not in names]:
            source.notes.add("Step ids that mapping.txt does not name keep their number", *unnamed)
        named = tuple(replace(step, name=names.get(step.name, step.name)) for step in steps)
        yield replace(found, steps=named, fps=_FPS if crosstask_id(source.path) else None)


FORMAT = Format("CrossTask", _recognises, _read)
