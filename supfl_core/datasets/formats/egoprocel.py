"""EgoProceL: start,end,step with no header."""

from collections.abc import Iterator

from supfl_core.datasets.formats.headless import first_with_times, read_by_place
from supfl_core.datasets.formats.source import Annotation, Format, Source


def _recognises(source: Source) -> bool:
    first = first_with_times(source, 0, 1)
    # With spaces for delimiters, "0:42 3 eggs" is a line of a chapter list.
    return first is not None and not (source.spaced and (":" in first[0]) != (":" in first[1]))


def _read(source: Source) -> Iterator[Annotation]:
    if first := first_with_times(source, 0, 1):
        yield from read_by_place(source, first, source.rows, "start", "end", "step")


FORMAT = Format("EgoProceL", _recognises, _read)
