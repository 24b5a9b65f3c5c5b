"""WebVTT and SRT: each cue is a step."""

import html
import re
from collections.abc import Iterator
from itertools import groupby

from supfl_core.datasets.formats.source import Annotation, Format, Source
from supfl_core.datasets.parsing.text import quoted

_TIMING = re.compile(r"\s*+([\d:.,-]*[\d])\s*+(?:[-–—]{1,3} ?>|→)\s*+(\S*).*")
_TAG = re.compile(r"</?(?:[biucv]|ruby|rt|lang|font)(?:[. ][^<>]{0,200})?>|<[\d:.]+>|\{\\an\d\}")
_NOT_A_CUE = re.compile(r"(WEBVTT|NOTE|STYLE|REGION)\b", re.I)


def _recognises(source: Source) -> bool:
    if source.head.upper().startswith("WEBVTT"):
        return True
    return "-->" in source.head and any(map(_TIMING.fullmatch, source.head.split("\n")))


def _read(source: Source) -> Iterator[Annotation]:
    lines = source.lines
    starts = [i for i, line in enumerate(lines) if "-->" in line or _TIMING.fullmatch(line)]
    steps = []
    for start, following in zip(starts, [*starts[1:], None], strict=False):
        row, timing = start + 1, _TIMING.fullmatch(lines[start])
        if timing is None:
            model = "00:01:23.500 --> 00:01:30.000"
            raise source.error(row, f"{quoted(lines[start])} is not like {model!r}; correct it")
        name = _text(source, row, lines[row:following], is_last=following is None)
        times = source.time(row, timing[1]), source.time(row, timing[2])
        steps.append(source.step(row, name, *times))
    if steps:
        yield Annotation(steps=tuple(steps))


def _text(source: Source, row: int, lines: list[str], is_last: bool) -> str:
    """A cue's text, from the lines between its timing and the next one."""
    lines = [line.strip() for line in lines]
    blocks = [list(block) for filled, block in groupby(lines, bool) if filled]
    if blocks and not is_last:
        # What stands last is the next cue's identifier, unless it is all the text there is.
        apart = len(blocks) > 1 or not lines[0]
        numbered = blocks[-1][-1].isdecimal() and (apart or (len(blocks[0]) > 1 and lines[-1]))
        if numbered or (apart and lines[-1]):
            blocks[-1].pop()
    own = 1 if lines and lines[0] else 0
    blocks = blocks[:own] + [b for b in blocks[own:] if b and not _NOT_A_CUE.match(b[0])]
    if len(blocks) > 1:
        source.notes.add("Text outside any cue was skipped", f"{source.path.name} after row {row}")
    return html.unescape(_TAG.sub("", " ".join(blocks[0] if blocks else ())))


FORMAT = Format("WebVTT, SRT", _recognises, _read)
