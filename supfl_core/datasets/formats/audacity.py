"""Audacity's label tracks: start, end and label, separated by tabs."""

from collections.abc import Iterator
from dataclasses import replace

from supfl_core.base.annotations import Mark
from supfl_core.datasets.formats.headless import first_with_times, read_by_place
from supfl_core.datasets.formats.source import Annotation, Format, Source


def _recognises(source: Source) -> bool:
    is_text = source.path.suffix.lower() == ".txt" and source.delimiter == "\t"
    return is_text and first_with_times(source, 0, 1) is not None


def _read(source: Source) -> Iterator[Annotation]:
    """A label at a point, with no length, is a mark."""
    # A line that starts with a backslash has the frequency range of the label above it.
    rows = [row for row in source.rows if row[0] != "\\"]
    if first := first_with_times(source, 0, 1):
        for found in read_by_place(source, first, rows, "start", "end", "label"):
            labels = found.steps or ()
            steps = tuple(label for label in labels if label.end > label.start)
            marks = tuple(Mark(one.start, one.name) for one in labels if one.end == one.start)
            if marks:
                source.notes.add("Labels with no length were read as marks", source.path.name)
            yield replace(found, steps=steps or None, marks=marks)


FORMAT = Format("Audacity", _recognises, _read)
