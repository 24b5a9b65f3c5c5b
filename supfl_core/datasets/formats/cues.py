"""WebVTT and SRT: each cue is a step."""

import html
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import groupby

from supfl_core.base.annotations import Step
from supfl_core.base.errors import FormatError
from supfl_core.datasets.formats.source import Annotation, Format, Source
from supfl_core.datasets.parsing.text import quoted

_TIMING = re.compile(r"\s*+([\d:.,-]*[\d])\s*+(?:[-–—]{1,3} ?>|→)\s*+(\S*).*")
_TAG = re.compile(r"</?(?:[biucv]|ruby|rt|lang|font)(?:[. ][^<>]{0,200})?>|<[\d:.]+>|\{\\an\d\}")
_NOT_A_CUE = re.compile(r"(WEBVTT|NOTE|STYLE|REGION)\b", re.I)
_SAMPLE_CHARACTERS = 50_000


def _recognises(source: Source) -> bool:
    if source.head.upper().startswith("WEBVTT"):
        return True
    return "-->" in source.head and any(map(_TIMING.fullmatch, source.head.split("\n")))


def _read(source: Source) -> Iterator[Annotation]:
    if steps := tuple(_cue(source, *span) for span in _spans(source)):
        yield Annotation(steps=steps)


def first_cues(source: Source) -> list[Step]:
    """The cues at the top of a file of any length, without the faulty ones."""
    sample, found = Source(source.path), []
    sample.lines = source.text[:_SAMPLE_CHARACTERS].split("\n")
    for span in _spans(sample):
        with suppress(FormatError):
            found.append(_cue(sample, *span))
    return found


def _spans(source: Source) -> Iterator[tuple[int, int | None]]:
    """The index of each cue's timing line, and that of the next one."""
    starts = [i for i, line in enumerate(source.lines) if "-->" in line or _TIMING.fullmatch(line)]
    return zip(starts, [*starts[1:], None], strict=False)


def _cue(source: Source, start: int, following: int | None) -> Step:
    lines = source.lines
    row, timing = start + 1, _TIMING.fullmatch(lines[start])
    if timing is None:
        model = "00:01:23.500 --> 00:01:30.000"
        raise source.error(row, f"{quoted(lines[start])} is not like {model!r}; correct it")
    name = _text(source, row, lines[row:following], is_last=following is None)
    return source.step(row, name, source.time(row, timing[1]), source.time(row, timing[2]))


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
