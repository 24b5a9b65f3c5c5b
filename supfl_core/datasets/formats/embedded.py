"""Chapters inside a video file, as MP4 and MKV hold them."""

from pathlib import Path

from supfl_core.base.annotations import Step
from supfl_core.base.errors import FormatError
from supfl_core.datasets.formats.source import Annotation
from supfl_core.video import probe
from supfl_core.video.files import open_video


def read_chapters(path: Path) -> Annotation | None:
    """The chapters as steps. None if there are none, or if the file does not open."""
    try:
        with open_video(path) as (container, _):
            chapters = container.chapters()
        origin = probe(path).origin if chapters else 0
    except FormatError:
        return None
    steps = []
    for chapter in chapters:
        tick = float(chapter["time_base"] or 0)
        start, end = (max(at * tick - origin, 0.0) for at in (chapter["start"], chapter["end"]))
        tags = {key.lower(): value for key, value in chapter["metadata"].items()}
        if end > start:
            steps.append(Step(tags.get("title", ""), start, end))
    return Annotation(steps=tuple(steps)) if steps else None
