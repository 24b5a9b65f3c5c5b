"""Summaries to watch: the video with its chapters, a reel of its picks, and clips of a step."""

from math import inf
from pathlib import Path

from supfl_core.base.annotations import Step
from supfl_core.base.errors import InputError
from supfl_core.base.text import timestamp
from supfl_core.export.item import Contents, Item, one_line
from supfl_core.video.encode import Cut, can_remux, remux, transcode, writing_mp4
from supfl_core.video.info import probe

_CLIP_SECONDS = 2.0  # Long enough to see what happens.
_REEL_SHORT_SIDE = 1080


def write_chaptered(contents: Contents, path: Path) -> None:
    """The whole video. It is encoded again only if an MP4 cannot take it as it is."""
    (item,) = contents.items
    whole = _cut(item, 0.0, inf)
    chapters = [Step(chapter.name, chapter.start, chapter.end) for chapter in item.chapters]
    with writing_mp4(path, chapters, one_line(item.video.name), _comment(contents)) as output:
        if can_remux(probe(whole.path)):
            remux(whole.path, output, contents.progress)
        else:
            transcode([whole], output, contents.progress)


def write_reel(contents: Contents, path: Path) -> None:
    """A short clip around each pick that stays inside its step, each a chapter of the reel."""
    (item,), parts = contents.items, []
    for step in item.steps or item.chapters:  # With no step, it shows the middle of the video.
        first, last = item.video.times[step.representative].tolist()
        length = min(max(last - first, _CLIP_SECONDS), step.end - step.start)
        start = max(min(item.moment(step) - length / 2, step.end - length), step.start)
        parts.append((step.name, _cut(item, start, start + length)))
    _write_joined(parts, one_line(item.video.name), contents, path)


def write_steps(contents: Contents, path: Path) -> None:
    """All the steps that the items have, whole and one after the other. One step is a clip."""
    parts = [
        (
            f"{one_line(item.video.name)} at {timestamp(step.start)}",
            _cut(item, step.start, step.end),
        )
        for item in contents.items
        for step in item.steps
    ]
    _write_joined(parts, contents.items[0].steps[0].name, contents, path)


def _write_joined(parts: list[tuple[str, Cut]], title: str, contents: Contents, path: Path) -> None:
    """Each cut becomes a chapter, with the name beside it."""
    cuts, chapters, length = [], [], 0.0
    for name, cut in parts:
        if cut.start < cut.end:
            cuts.append(cut)
            chapters.append(Step(name, length, length + cut.end - cut.start))
            length += cut.end - cut.start
    if not cuts:
        name = contents.items[0].video.name
        raise InputError(f"The video of {name!r} ends before what was to be shown.")
    with writing_mp4(path, chapters, title, _comment(contents)) as output:
        transcode(cuts, output, contents.progress, short_side=_REEL_SHORT_SIDE)


def _comment(contents: Contents) -> str:
    return one_line(f"{max(item.warning for item in contents.items)} {contents.credit}")


def _cut(item: Item, start: float, end: float) -> Cut:
    """As much of it as the file has."""
    assert item.video.path is not None, "`export` checks this for formats that need a video"
    return Cut(item.video.path, start, min(end, probe(item.video.path).duration))
