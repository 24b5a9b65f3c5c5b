"""WebVTT and SRT, in which each cue is a step, and telling steps from subtitles and telemetry.

Subtitles, transcripts and telemetry have times and text too, in the same formats. No sign is sure
alone, and none needs a dictionary: speech comes in many short passages, is punctuated, and fills
its time with words.
"""

import html
import re
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import groupby, pairwise
from statistics import mean, median

from supfl_core.base.annotations import Step
from supfl_core.base.errors import FormatError
from supfl_core.datasets.formats.source import Annotation, Format, Source
from supfl_core.datasets.parsing.text import folded, quoted

_TIMING = re.compile(r"\s*+([\d:.,-]*[\d])\s*+(?:[-–—]{1,3} ?>|→)\s*+(\S*).*")
_TAG = re.compile(r"</?(?:[biucv]|ruby|rt|lang|font)(?:[. ][^<>]{0,200})?>|<[\d:.]+>|\{\\an\d\}")
_NOT_A_CUE = re.compile(r"(WEBVTT|NOTE|STYLE|REGION)\b", re.I)
_SAMPLE_CHARACTERS = 50_000
_MANY = 10
_SHORT_SECONDS = 8
_LETTERS_A_SECOND = 6  # People speak about 15, and subtitles stay up for longer.
_LETTERS_A_WORD = 5
_LETTERS_IN_A_WIDE_CHARACTER = 3  # As in Chinese and Japanese, which have no spaces either.
_CLAUSE_END = re.compile(r"[.,?!…。、，？！؟،।]\W*$")
_SOUND = re.compile(r"\[.*\]|[♪♫].*")
_NUMBER = re.compile(r"-?\d+(?:\.\d+)?")
_NUMBERED_NAME = re.compile(r"\D*\d+")
_CAPTIONS = re.compile(r"^Kind: *(captions|subtitles|metadata)", re.I | re.M)
_DECLARED = re.compile(r"^(NOTE )?(steps|chapters):?$", re.I | re.M)
_STEP_COLUMN = re.compile(r"(steps?|label|action|activity|behaviou?r|chapter|phase)([ _]?name)?")
_SPEECH_COLUMNS = {"transcript", "transcription", "word", "utterance", "subtitle"}


def _recognises(source: Source) -> bool:
    if source.head.upper().startswith("WEBVTT"):
        return True
    return "-->" in source.head and any(map(_TIMING.fullmatch, source.head.split("\n")))


def _read(source: Source) -> Iterator[Annotation]:
    if steps := tuple(_cue(source, *one) for one in _blocks(source.lines)):
        yield Annotation(steps=steps)


def _blocks(lines: list[str]) -> Iterator[tuple[int, list[str], bool]]:
    """Each cue's row, its lines from its timing to the next cue's, and whether it is the last."""
    starts = [i for i, line in enumerate(lines) if "-->" in line or _TIMING.fullmatch(line)]
    for start, end in pairwise([*starts, len(lines)]):
        yield start + 1, lines[start:end], end == len(lines)


def _cue(source: Source, row: int, lines: list[str], is_last: bool) -> Step:
    if not (timing := _TIMING.fullmatch(lines[0])):
        model = "00:01:23.500 --> 00:01:30.000"
        raise source.error(row, f"{quoted(lines[0])} is not like {model!r}; correct it")
    lines = [line.strip() for line in lines[1:]]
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
    name = html.unescape(_TAG.sub("", " ".join(blocks[0] if blocks else ())))
    return source.step(row, name, timing[1], timing[2])


FORMAT = Format("WebVTT, SRT", _recognises, _read)


def is_speech_or_telemetry(source: Source) -> bool:
    """Whether a cue file or a table holds no steps. Faults in the file do not matter here."""
    if not _recognises(source):
        return not _says_steps(source) and not _SPEECH_COLUMNS.isdisjoint(_titles(source))
    heading, first, unnoted = source.head.partition("-->")[0], [], Source(source.path)
    if _CAPTIONS.search(heading) or _DECLARED.search(heading):
        return bool(_CAPTIONS.search(heading))
    for block in _blocks(source.text[:_SAMPLE_CHARACTERS].split("\n")):
        with suppress(FormatError):
            first.append(_cue(unnoted, *block))
    # SupFL's own cues are numbered, and each starts where the last one ends.
    numbered = source.head.startswith("WEBVTT\n") and "\n\n1\n00:00:00.000 --> " in source.head
    if numbered and all(one.end == following.start for one, following in pairwise(first)):
        return _is_speech(first, signs_needed=4) or _are_readings(first, longest=0)
    return _is_speech(first) or _are_readings(first) or _are_single_words(first)


def was_read_as_speech(source: Source, found: Sequence[Annotation]) -> bool:
    """The same for what a reader has made of a file, such as a transcript pasted as text."""
    suffix = source.path.suffix.lower()
    is_chosen = suffix == ".json" or (suffix == ".eaf" and source.settings.tier)
    if is_chosen or _says_steps(source) or _DECLARED.match(source.head):
        return False
    if _recognises(source) or any(one.n_labels or one.in_frames for one in found):
        return False
    has_text = "text" in _titles(source)
    return all(
        _is_speech(said) or (has_text and _are_single_words(said)) for said in map(_passages, found)
    )


def could_pass_for_speech(steps: Sequence[Step]) -> bool:
    """Whether a file of these steps needs the heading "Chapters" to be sure of being read."""
    return _is_speech(steps) or _are_readings(steps, longest=0)


def _is_speech(passages: Sequence[Step], signs_needed: int = 3) -> bool:
    if len(passages) < 3:
        return False
    texts = [one.name for one in passages]
    if mean(bool(_SOUND.fullmatch(text)) for text in texts) > 0.5:
        return True
    words, distinct = median(map(_words, texts)), len(set(texts))
    rates = (_letters(one.name) / max(one.end - one.start, 1e-3) for one in passages)
    short = _usual_seconds(passages) <= _SHORT_SECONDS
    dense = median(rates) >= _LETTERS_A_SECOND
    punctuated = mean(bool(_CLAUSE_END.search(text)) for text in texts) >= 0.25
    # Steps come again and again under few names, and what is said does not.
    many = len(texts) >= _MANY and (2 * distinct > len(texts) or words >= 5)
    very_many = distinct >= 2 * _MANY and words >= 4
    wordy = words >= 3 and median(map(_letters, texts)) >= 3 * _LETTERS_A_WORD
    if not (wordy or (punctuated and distinct >= _MANY)) or not (short or dense):
        return False
    return short + dense + punctuated + many + very_many >= signs_needed


def _are_readings(passages: Sequence[Step], longest: float = 2) -> bool:
    """One pattern filled with numbers. "Step 3" is a name if it lasts over `longest` seconds."""
    if len(passages) < 5:
        return False
    texts, seconds = [one.name for one in passages], _usual_seconds(passages)
    numbers = median(len(_NUMBER.findall(text)) for text in texts)
    patterns = {_NUMBER.sub("", text) for text in texts}
    if numbers == 0 or len(patterns) > len(texts) / 3:
        return numbers >= 4
    if all(map(_NUMBERED_NAME.fullmatch, texts)):
        return len(texts) >= _MANY and seconds <= longest
    # Names such as "Add 2 eggs" keep their numbers.
    changing = len(set(texts)) > len(patterns)
    return numbers >= 3 or (changing and seconds <= _SHORT_SECONDS)


def _are_single_words(passages: Sequence[Step]) -> bool:
    return len(passages) >= 2 * _MANY and _usual_seconds(passages) < 1


def _titles(source: Source) -> list[str]:
    rows = [] if source.spaced else source.first_rows[:5]
    return [folded(cell) for row in rows for cell in row.cells]


def _says_steps(source: Source) -> bool:
    return bool(source.settings.columns) or any(map(_STEP_COLUMN.fullmatch, _titles(source)))


def _passages(found: Annotation) -> Sequence[Step]:
    """The steps, or the stretches between marks. Whisper's bare numbers are milliseconds."""
    marks = sorted(found.marks, key=lambda mark: mark.time)
    steps = found.steps or [Step(one.name, one.time, then.time) for one, then in pairwise(marks)]
    unit = 1e-3 if steps and found.unit_question and _usual_seconds(steps) >= 100 else 1
    return [Step(one.name, one.start * unit, one.end * unit) for one in steps]


def _usual_seconds(passages: Sequence[Step]) -> float:
    return median(one.end - one.start for one in passages)


def _letters(text: str) -> int:
    wide = sum(unicodedata.east_asian_width(character) == "W" for character in text)
    return len(text) + (_LETTERS_IN_A_WIDE_CHARACTER - 1) * wide


def _words(text: str) -> float:
    """Counted by length in a script that sets no spaces between words."""
    words = text.split()
    unspaced = _letters(text) > len(text) or any("\u0e00" <= one <= "\u0eff" for one in text)
    return _letters(text) / _LETTERS_A_WORD if unspaced else len(words)
