"""Laying the user's work over a task and over a model's summaries."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from supfl_core.base.annotations import Mark, MarksAt
from supfl_core.base.arrays import Ints
from supfl_core.base.content import fingerprint
from supfl_core.base.errors import FormatError
from supfl_core.base.notes import Notes
from supfl_core.base.special_marks import IDLE, all_marks, is_step, mark_fields
from supfl_core.base.summary import FoundStep, Summary, numbered
from supfl_core.base.task import Task
from supfl_core.base.text import csv_text
from supfl_core.base.video import Video, as_video
from supfl_core.datasets.align.steps import renewed_notes
from supfl_core.datasets.folder.order import note_order
from supfl_core.marking.lost import note_lost
from supfl_core.marking.sheet import Pins
from supfl_core.marking.store import MarkStore
from supfl_core.system.work import has_work
from supfl_core.system.workspace import Workspace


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
    store, notes = MarkStore(task, workspace), Notes()
    _note_work_elsewhere(store, notes)
    if not store.folder.is_dir():
        return replace(task, notes=(*task.notes, *new)) if (new := notes.sentences()) else task
    errors: list[FormatError] = []
    names = _new_names(store, errors)
    videos = _marked_videos(store, names, errors)
    order = tuple(names.get(name, name) for name in task.order)
    note_order(order, videos, notes)
    note_lost(store, notes)
    unreadable = dict.fromkeys(map(str, errors))
    kept = [note for note in task.notes if getattr(note, "kind", None) != "order"]
    said = (*renewed_notes(kept, videos, loaded=task.path is not None), *unreadable)
    return replace(task, videos=videos, order=order, notes=(*said, *notes.sentences()))


def marks_csv(store: MarkStore) -> str:
    """Give the marks that train, as the `marks.csv` of a task folder.

    These are the marks of `with_marks`: of finished videos only, and chapters in place of marks
    where those are offered for training.

    Args:
        store: The task's marks.

    Returns:
        The table's text, with the columns video, time (in seconds) and step. Where marks may be of
        step starts, a fourth column says which are. Idle time and the end of the marking are rows
        with the steps "(idle)", "(end of idle)" and "(not marked)".

    Raises:
        FormatError: One of the stored files cannot be read.
    """
    errors: list[FormatError] = []
    videos = _marked_videos(store, _new_names(store, errors), errors)
    if errors:
        raise errors[0]
    rows: list[list[object]] = [["video", "time", "step", "marks"]]
    for video in (video for video in videos if video.marks):
        rows += [[video.name, m.time, m.name, video.marks_at] for m in all_marks(video)]
    starts = any(video.marks_at == "start" for video in (*videos, *store.task.videos))
    return csv_text([row[: 4 if starts else 3] for row in rows])


def corrected(
    task: Task, video: Video, summary: Summary, workspace: Workspace | None = None
) -> Summary:
    """Put the user's corrections of a video's chapters in the place of a model's summary.

    A chapter keeps the model's pick where it holds one, and else takes its middle segment. One that
    the user marked as idle is a gap between the `steps`, which have a confidence of 1. The
    `chapters` still cover the video: idle time goes to the one before it.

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
    spans = zip(starts, [start.time for start in starts[1:]] + [video.duration], strict=True)
    steps = tuple(
        FoundStep(
            start.name or numbered(i + 1),
            start.time,
            end,
            1.0,
            _representative(video, start.time, end, summary.representatives),
            "person",
            "named" if start.name else "unnamed",
        )
        for i, (start, end) in enumerate(span for span in spans if is_step(span[0]))
    )
    return replace(summary, steps=steps, lam=None, clusters=None, finished=sheet.finished)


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
    try:
        parts += store.new_names().items()
    except FormatError as error:
        parts.append(str(error))
    for video in store.in_use() if store.folder.is_dir() else ():
        try:
            marks, marks_at = _training_marks(store, video)
            chapters = store.sheet(video.name, "chapters").marks
        except FormatError as error:
            parts.append((video.name, str(error)))
            continue
        if chapters or (marks, marks_at) != (all_marks(video), video.marks_at):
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
    for i, step in enumerate(summary.steps):
        start = step.start if i else 0.0
        pins[f"cut-{start:.3f}"] = Mark(start, _own_name(step))
    return pins


def step_pins(summary: Summary) -> Pins:
    """Like `chapter_pins`, but from the summary's steps, with a pin for each stretch of idle time.

    Args:
        summary: A model's summary.

    Returns:
        The pins in order of time. Those of idle time are named "(idle)".
    """
    starts = [Mark(step.start, _own_name(step)) for step in summary.steps]
    starts += [Mark(start, IDLE) for start, _ in summary.idle]
    first, *rest = sorted(starts, key=lambda pin: pin.time)
    return {f"cut-{pin.time:.3f}": pin for pin in (Mark(0.0, first.name), *rest)}


def _own_name(step: FoundStep) -> str:
    return "" if step.naming == "unnamed" else step.name


def _new_names(store: MarkStore, errors: list[FormatError]) -> Mapping[str, str]:
    try:
        return store.new_names()
    except FormatError as error:
        errors.append(error)
        return {}


def _marked_videos(
    store: MarkStore, names: Mapping[str, str], errors: list[FormatError]
) -> tuple[Video, ...]:
    """The task's videos as they train. Files that cannot be read are added to `errors`."""
    videos = {video.name: _renamed(video, names) for video in store.task.videos}
    known = [*(names.get(name, name) for name in store.task.steps), *names.values()]
    spellings = {name.casefold(): name for name in known}
    for video in store.in_use():
        try:
            marks, marks_at = _training_marks(store, video)
        except FormatError as error:
            marks, marks_at = (), video.marks_at
            errors.append(error)
        # Edited marks take the place of those of the several people that they came from.
        people = {} if marks and marks != all_marks(video) else video.user_marks
        spelled = (Mark(m.time, spellings.setdefault(m.name.casefold(), m.name)) for m in marks)
        fields = mark_fields(spelled, video.duration)
        videos[video.name] = replace(
            videos[video.name], marks_at=marks_at, user_marks=people, **fields
        )
    return tuple(videos.values())


def _renamed(video: Video, names: Mapping[str, str]) -> Video:
    if not names:
        return video
    steps = video.steps and tuple(replace(s, name=names.get(s.name, s.name)) for s in video.steps)
    return replace(video, steps=steps, order=tuple(names.get(name, name) for name in video.order))


def _note_work_elsewhere(store: MarkStore, notes: Notes) -> None:
    work = store.workspace.work(store.task)
    if work.problem:
        notes.add(f"{work.problem} So marks go by the videos' names alone", kind="work")
    if not has_work(work.folder):
        decision = "Work that is kept for another task can be taken over on Mark, or with take_over"
        for other in store.workspace.related_work(store.task):
            notes.add(decision, other.title, kind="work")


def _training_marks(store: MarkStore, video: Video) -> tuple[tuple[Mark, ...], MarksAt]:
    """The marks that train, the special ones among them."""
    chapters = store.sheet(video.name, "chapters")
    if chapters.finished:
        return _starts(chapters.marks, video.duration), "start"
    sheet = store.sheet(video.name)
    if not sheet.finished:
        return (), video.marks_at
    # Marks that were made on another recording, and given to this one, may lie past its end.
    marks = tuple(mark for mark in sheet.marks if mark.time <= video.duration + 1)
    return marks, store.marks_at(video.name)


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
