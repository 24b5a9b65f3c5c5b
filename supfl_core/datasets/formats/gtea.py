"""GTEA's own labels: lines such as "<take><bread> (16-90) [0]"."""

import re
from collections.abc import Iterator

from supfl_core.datasets.formats.breakfast import step_in_frames
from supfl_core.datasets.formats.source import Annotation, Format, Source
from supfl_core.datasets.parsing.text import quoted, tidy

_LINE = re.compile(r"<([^<>]+)> ?(?:<([^<>]*)>)? ?\( ?(\d+) ?- ?(\d+) ?\)(?: ?\[\d+\])?")


def _recognises(source: Source) -> bool:
    return bool(_LINE.fullmatch(tidy(source.head.partition("\n")[0])))


def _read(source: Source) -> Iterator[Annotation]:
    steps = []
    for number, line in enumerate(map(tidy, source.lines), start=1):
        found = _LINE.fullmatch(line)
        if line and not found:
            cause = f"{quoted(line)} is not like '<take><bread> (16-90) [0]'; correct it"
            raise source.error(number, cause)
        # A line with one name says when an object is in view.
        if found and found[2] is not None:
            name = tidy(f"{found[1]} {found[2].replace(',', ' ')}")
            steps.append(step_in_frames(source, number, name, found[3], found[4]))
    yield Annotation(steps=tuple(steps))


FORMAT = Format("GTEA", _recognises, _read)
