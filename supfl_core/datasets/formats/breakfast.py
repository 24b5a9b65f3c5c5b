"""Breakfast as published: lines such as "31-150 take_bowl", or MotionLabeling XML."""

import re
from collections.abc import Iterator

from supfl_core.base.annotations import Step
from supfl_core.datasets.formats.source import Annotation, Format, Source
from supfl_core.datasets.parsing.text import quoted, tidy
from supfl_core.datasets.parsing.trees import parse_xml

_FPS = 15.0
_LINE = re.compile(r'"?(\d+) ?[-–] ?(\d+)[ ,;]+([^"]+)"?')


def _is_list(source: Source) -> bool:
    lines = [line for line in map(tidy, source.head.split("\n")[:20]) if line]
    return 0 < len(lines) <= 2 * sum(bool(_LINE.fullmatch(line)) for line in lines)


def _read_list(source: Source) -> Iterator[Annotation]:
    steps: list[Step] = []
    for number, line in enumerate(map(tidy, source.lines), start=1):
        if not line or line.startswith("#"):
            continue
        if found := _LINE.fullmatch(line):
            steps.append(step_in_frames(source, number, found[3], found[1], found[2]))
        elif steps or line[0].isdigit():
            raise source.error(number, f"{quoted(line)} is not like '31-150 take_bowl'; correct it")
        else:
            source.notes.add("Titles and remarks were skipped", f"{source.path.name} row {number}")
    yield Annotation(steps=tuple(steps))


def _is_xml(source: Source) -> bool:
    return source.head.startswith("<") and "<MotionLabel" in source.text


def _read_xml(source: Source) -> Iterator[Annotation]:
    steps = []
    for number, label in enumerate(parse_xml(source.text, source.path).iter("MotionLabel"), 1):
        parts = (label.get(key, "") for key in ("name", "startPoint", "endPoint"))
        steps.append(step_in_frames(source, f"MotionLabel {number}", *parts))
    yield Annotation(steps=tuple(steps))


def step_in_frames(source: Source, row: int | str, name: str, first: str, last: str) -> Step:
    """Frames count from 1, at 15 a second, and both ends are included."""
    frames = source.step(row, name, source.time(row, first), source.time(row, last))
    rate = source.settings.label_fps or _FPS
    return Step(name, max(frames.start - 1, 0) / rate, frames.end / rate)


LIST = Format("Breakfast", _is_list, _read_list)
XML = Format("Breakfast", _is_xml, _read_xml)
