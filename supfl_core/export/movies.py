"""Summaries to watch: the video with its chapters embedded, and a reel of its picks."""

from pathlib import Path

from supfl_core.base.annotations import Step
from supfl_core.base.signals import Footage
from supfl_core.base.summary import Chapter, FoundStep
from supfl_core.export.item import Contents, Item, one_line
from supfl_core.video.encode import writing_mp4
from supfl_core.video.info import probe
from supfl_core.video.transcode import can_remux, remux, transcode

_CLIP_SECONDS = 2.0  # Long enough to see what happens.
_REEL_SHORT_SIDE = 1080


def write_chaptered(contents: Contents, path: Path) -> None:
    """The whole video. It is encoded again only if an MP4 cannot take it as it is."""
    (item,) = contents.items
    source = _file_of(item)
    chapters = [Step(chapter.name, chapter.start, chapter.end) for chapter in item.chapters]
    copy = remux if can_remux(probe(source)) else transcode
    with writing_mp4(path, chapters, *_title_and_comment(item, contents)) as out:
        copy(source, out, progress=contents.progress)


def write_reel(contents: Contents, path: Path) -> None:
    """A short clip around each pick, one after the other, each a chapter of the reel."""
    (item,) = contents.items
    source = _file_of(item)
    duration = probe(source).duration
    spans, chapters, length = [], [], 0.0
    for step in item.steps or item.chapters:  # With no step, it shows the middle of the video.
        start, end = _clip(item, step)
        if start < (end := min(end, duration)):
            spans.append((start, end))
            chapters.append(Step(step.name, length, length + end - start))
            length += end - start
    with writing_mp4(path, chapters, *_title_and_comment(item, contents)) as out:
        transcode(source, out, spans, short_side=_REEL_SHORT_SIDE, progress=contents.progress)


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
