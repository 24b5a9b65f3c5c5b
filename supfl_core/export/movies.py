"""Summaries to watch: the video with its chapters, a reel of its picks, and clips of a step."""

from collections.abc import Sequence
from pathlib import Path

from supfl_core.base.annotations import Step
from supfl_core.base.errors import InputError
from supfl_core.base.signals import Footage
from supfl_core.base.summary import Chapter, FoundStep
from supfl_core.base.text import timestamp
from supfl_core.export.item import Contents, Item, one_line
from supfl_core.video.encode import Cut, can_remux, remux, transcode, writing_mp4
from supfl_core.video.info import probe

_CLIP_SECONDS = 2.0  # Long enough to see what happens.
_REEL_SHORT_SIDE = 1080


def write_chaptered(contents: Contents, path: Path) -> None:
    """The whole video. It is encoded again only if an MP4 cannot take it as it is."""
    (item,) = contents.items
    source = _file_of(item)
    chapters = [Step(chapter.name, chapter.start, chapter.end) for chapter in item.chapters]
    with writing_mp4(path, chapters, *_title_and_comment(item, contents)) as out:
        if can_remux(probe(source)):
            remux(source, out, contents.progress)
        else:
            transcode([Cut.whole(source)], out, contents.progress)


def write_reel(contents: Contents, path: Path) -> None:
    """A short clip around each pick, one after the other, each a chapter of the reel."""
    (item,) = contents.items
    shown = item.steps or item.chapters  # With no step, it shows the middle of the video.
    parts = [(item, step.name, *_clip(item, step)) for step in shown]
    _write_joined(parts, contents, path, *_title_and_comment(item, contents))


def write_steps(contents: Contents, path: Path) -> None:
    """All the steps that the items have, whole and one after the other. One step is a clip."""
    steps = [(item, step) for item in contents.items for step in item.steps]
    parts = [
        (item, f"{one_line(item.video.name)} at {timestamp(step.start)}", step.start, step.end)
        for item, step in steps
    ]
    warning = max(item.warning for item in contents.items)
    _write_joined(parts, contents, path, steps[0][1].name, one_line(f"{warning} {contents.credit}"))


def _write_joined(
    parts: Sequence[tuple[Item, str, float, float]],
    contents: Contents,
    path: Path,
    title: str,
    comment: str,
) -> None:
    """Each part is a stretch of an item's video, and becomes a chapter of that name."""
    spans, chapters, length = [], [], 0.0
    for item, name, start, end in parts:
        if start < (end := min(end, probe(_file_of(item)).duration)):
            spans.append(Cut(_file_of(item), start, end))
            chapters.append(Step(name, length, length + end - start))
            length += end - start
    if not spans:
        raise InputError(
            f"The video of {parts[0][0].video.name!r} ends before what was to be shown."
        )
    with writing_mp4(path, chapters, title, comment) as out:
        transcode(spans, out, contents.progress, short_side=_REEL_SHORT_SIDE)


def _title_and_comment(item: Item, contents: Contents) -> tuple[str, str]:
    return one_line(item.video.name), one_line(f"{item.warning} {contents.credit}")


def _clip(item: Item, step: FoundStep | Chapter) -> tuple[float, float]:
    """The pick's segment, widened to a clip that stays inside its step."""
    first, last = item.video.times[step.representative].tolist()
    length = min(max(last - first, _CLIP_SECONDS), step.end - step.start)
    start = max(min(item.moment(step) - length / 2, step.end - length), step.start)
    return start, start + length


def _file_of(item: Item) -> Footage:
    assert item.video.path is not None, "`export` checks this for formats that need a video"
    return item.video.path
