"""Chapters as text for players: WebVTT, and the list that video sites read from a description."""

from html import escape
from itertools import pairwise
from math import floor, inf
from pathlib import Path

from supfl_core.base.annotations import Step
from supfl_core.base.text import timestamp
from supfl_core.datasets.formats.speech import could_pass_for_speech
from supfl_core.datasets.parsing.times import parse_time
from supfl_core.export.item import Contents, Item, one_line
from supfl_core.system.storage import write_atomically

_YOUTUBE_CHAPTERS, _YOUTUBE_SECONDS = 3, 10


def write_webvtt(contents: Contents, path: Path) -> None:
    """A cue per chapter. Escaping `>` also keeps an arrow in a name from passing for a timing."""
    (item,) = contents.items
    blocks = ["WEBVTT"]
    steps = [Step(name, round(c.start, 3), round(c.end, 3)) for c, name in item.named_chapters]
    if could_pass_for_speech(steps):
        blocks.append("NOTE Chapters")
    if contents.credit:
        blocks.append(f"NOTE {one_line(contents.credit).replace('-->', '→')}")
    if item.warning:
        blocks.append(f"NOTE {item.warning}")
    for number, (chapter, name) in enumerate(item.named_chapters, 1):
        timing = f"{_clock(chapter.start)} --> {_clock(chapter.end)}"
        blocks.append(f"{number}\n{timing}\n{escape(name, quote=False)}")
    write_atomically(path, "\n\n".join(blocks) + "\n")


def _clock(seconds: float) -> str:
    minutes, milliseconds = divmod(round(seconds * 1000), 60_000)
    return f"{minutes // 60:02d}:{minutes % 60:02d}:{milliseconds / 1000:06.3f}"


def write_chapter_list(contents: Contents, path: Path) -> None:
    """A line per chapter, as in "0:42 Pour the milk".

    Sites want whole seconds. Decimals are added only where two chapters would share a time.
    """
    (item,) = contents.items
    for decimals in range(4):
        starts = [timestamp(chapter.start, decimals) for chapter in item.summary.chapters]
        if len(set(starts)) == len(starts):
            break
    names, times = [name for _, name in item.named_chapters], list(map(parse_time, starts))
    steps = list(map(Step, names, times, [*times[1:], inf]))  # As a reader gets them.
    lines = ["Chapters"] * could_pass_for_speech(steps)
    lines += [f"{start} {name}" for start, name in zip(starts, names, strict=True)]
    write_atomically(path, "\n".join(lines) + "\n")


def ignored_by_youtube(item: Item) -> str:
    """Why YouTube would ignore this video's chapter list, or "" if it would take it."""
    chapters = item.summary.chapters
    # It sees the starts as they are written, in whole seconds.
    times = [*(floor(chapter.start + 0.5) for chapter in chapters), chapters[-1].end]
    shortest = min(end - start for start, end in pairwise(times))
    faults = {
        "it does not start at 0:00": times[0] > 0,
        "it has too few chapters": len(chapters) < _YOUTUBE_CHAPTERS,
        f"a chapter lasts under {_YOUTUBE_SECONDS} s": shortest < _YOUTUBE_SECONDS,
    }
    if not (found := [fault for fault, applies in faults.items() if applies]):
        return ""
    return (
        f"YouTube would ignore this chapter list: {' and '.join(found)}. It needs "
        f"{_YOUTUBE_CHAPTERS} chapters from 0:00, each of {_YOUTUBE_SECONDS} s or more. Summarize "
        f"with --min-length {_YOUTUBE_SECONDS} (in Python, min_length={_YOUTUBE_SECONDS}), and ask "
        "for more picks if there are too few."
    )
