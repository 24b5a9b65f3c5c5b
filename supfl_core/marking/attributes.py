"""What the user said of the recordings in the app, laid over the task's own recordings.csv."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeAlias

from supfl_core.base.task import Task
from supfl_core.system.storage import write_document
from supfl_core.system.work import Work, claim, locked, read_stored

ATTRIBUTES, _KIND, _VERSION = "attributes.json", "attributes", 1
Cells: TypeAlias = Mapping[str, Mapping[str, str]]
"""For each recording, a value by its column. An empty one hides that of recordings.csv."""


@dataclass(frozen=True)
class _File:
    recordings: dict[str, dict[str, str]]


def read_attributes(folder: Path) -> Cells:
    """By the recordings' stems. A file that is damaged or newer raises a `FormatError`."""
    return (read_stored(folder / ATTRIBUTES, _KIND, _VERSION, _File) or _File({})).recordings


def set_attributes(work: Work, cells: Cells, *, overwrite: bool = True) -> None:
    """Store values by the videos' names. Without `overwrite`, those that are stored stay."""
    if not any(cells.values()):
        return
    work = claim(work)
    with locked(work.folder):
        stored = dict(read_attributes(work.folder))
        for name, new in cells.items():
            old = stored.get(work.stems[name], {})
            stored[work.stems[name]] = {**old, **new} if overwrite else {**new, **old}
        write_document(work.folder / ATTRIBUTES, _KIND, _VERSION, {"recordings": stored})


def with_attributes(task: Task, work: Work) -> Task:
    """The task, with the stored values among its videos' `attributes`."""
    stored, videos = read_attributes(work.folder), []
    for video in task.videos:
        if own := stored.get(work.stems[video.name]):
            merged = {**video.attributes, **own}
            video = replace(video, attributes={k: v for k, v in merged.items() if v != ""})
        videos.append(video)
    return replace(task, videos=tuple(videos))
