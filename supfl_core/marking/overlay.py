"""Laying the user's work over a task and over a model's summaries."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from supfl_core.base.annotations import Mark, MarksAt
from supfl_core.base.arrays import Ints
from supfl_core.base.errors import FormatError
from supfl_core.base.storage import fingerprint
from supfl_core.base.summary import Chapter, Summary, numbered, own_name
from supfl_core.base.task import Task
from supfl_core.base.video import Video, as_video
from supfl_core.base.workspace import Workspace
from supfl_core.datasets.align.steps import renewed_notes
from supfl_core.marking.sheet import Pins
from supfl_core.marking.store import MarkStore


def with_marks(task: Task, workspace: Workspace | None = None) -> Task:
    """The task with the user's finished marks, and with the corrections offered for training.

    Such corrections become marks of step starts, and take precedence over the video's marks. A
    video whose marks are unfinished has none. One whose file cannot be read has none either, and
    `notes` says why. Names that differ only in letter case become one, as they do in a table.

    Args:
        task: The task as it was loaded, without the user's marks.
        workspace: Where the marks are kept. By default `Workspace.default()`.

    Returns:
        A task with the same videos, ready to train on. `task` is not changed.
    """
    store = MarkStore(task, workspace)
    if not store.folder.is_dir():
        return task
    changed, notes = {}, []
    spellings = {name.casefold(): name for name in task.steps}
    for video in store.in_use():
        try:
            marks, marks_at = _training_marks(store, video)
        except FormatError as error:
            marks, marks_at = (), video.marks_at
            notes.append(str(error))
        # Edited marks take the place of those of the several people that they came from.
        people = {} if marks and marks != video.marks else video.user_marks
        marks = tuple(
            Mark(mark.time, spellings.setdefault(mark.name.casefold(), mark.name)) for mark in marks
        )
        changed[video.name] = replace(video, marks=marks, marks_at=marks_at, user_marks=people)
    videos = tuple(changed.get(video.name, video) for video in task.videos)
    earlier = renewed_notes(task.notes, videos) if task.path else task.notes
    return replace(task, videos=videos, notes=(*earlier, *dict.fromkeys(notes)))


def corrected(
    task: Task, video: Video, summary: Summary, workspace: Workspace | None = None
) -> Summary:
    """Put the user's corrections of a video's chapters in the place of a model's summary.

    A chapter keeps the model's pick where it holds one, and else takes its middle segment.

    Args:
        task: The task that the video belongs to.
        video: The video.
        summary: The model's summary of it.
        workspace: Where the marks are kept. By default `Workspace.default()`.

    Returns:
        A summary with the user's chapters, or `summary` itself if there are no corrections.

    Raises:
        InputError: `video` is not a `Video`.
        FormatError: The file of corrections cannot be read.
    """
    video = as_video(video)
    sheet = MarkStore(task, workspace).stored(video.name, "chapters")
    if sheet is None or not sheet.pins:
        return summary
    starts = _starts(sheet.marks, video.duration)
    ends = [start.time for start in starts[1:]] + [video.duration]
    chapters = tuple(
        Chapter(
            start.time,
            end,
            start.name or numbered(i + 1),
            _representative(video, start.time, end, summary.representatives),
        )
        for i, (start, end) in enumerate(zip(starts, ends, strict=True))
    )
    picks = np.array([chapter.representative for chapter in chapters])
    assignment = picks[np.searchsorted(ends[:-1], video.centres, side="right")]
    assignment[picks] = picks  # A chapter shorter than a segment may hold no centre.
    return Summary(video.name, summary.method, np.unique(picks), assignment, chapters)


def revision(task: Task, workspace: Workspace | None = None) -> str:
    """A value that changes whenever `with_marks` or `corrected` would give something else.

    Work on unfinished marks leaves it as it is, so caches keyed on it outlast each key press.

    Args:
        task: The task as it was loaded, without the user's marks.
        workspace: Where the marks are kept. By default `Workspace.default()`.

    Returns:
        A hash, to use in the key of a cache.
    """
    store = MarkStore(task, workspace)
    parts: list[object] = []
    for video in store.in_use() if store.folder.is_dir() else ():
        try:
            marks, marks_at = _training_marks(store, video)
            chapters = store.sheet(video.name, "chapters").marks
        except FormatError as error:
            parts.append((video.name, str(error)))
            continue
        if chapters or (marks, marks_at) != (video.marks, video.marks_at):
            parts.append((video.name, marks, marks_at, chapters))
    return fingerprint(*parts)


def chapter_pins(summary: Summary) -> Pins:
    """A summary's chapters as pins to correct, for the `shown` of `MarkStore.apply`.

    Args:
        summary: A model's summary.

    Returns:
        Each chapter's start in seconds and its name, under a key made from that time. A chapter
        that is only numbered gets no name, since a split would renumber it.
    """
    pins = {}
    for i, chapter in enumerate(summary.chapters):
        start = chapter.start if i else 0.0
        pins[f"cut-{start:.3f}"] = Mark(start, own_name(chapter))
    return pins


def _training_marks(store: MarkStore, video: Video) -> tuple[tuple[Mark, ...], MarksAt]:
    chapters = store.sheet(video.name, "chapters")
    if chapters.finished:
        return _starts(chapters.marks, video.duration), "start"
    sheet = store.sheet(video.name)
    return (sheet.marks, store.marks_at()) if sheet.finished else ((), video.marks_at)


def _starts(pins: Sequence[Mark], duration: float) -> tuple[Mark, ...]:
    """Leave out chapters of no length: two tabs may cut at one time, and a video may shrink."""
    names: dict[float, str] = {}
    for pin in pins:
        if pin.time < duration:
            names[pin.time] = names.get(pin.time) or pin.name
    return tuple(Mark(time, name) for time, name in ({0.0: ""} | names).items())


def _representative(video: Video, start: float, end: float, picks: Ints) -> int:
    middle = (start + end) / 2
    inside = picks[(start <= video.centres[picks]) & (video.centres[picks] < end)]
    candidates = inside if inside.size else np.arange(video.n_segments)
    return int(candidates[np.abs(video.centres[candidates] - middle).argmin()])
