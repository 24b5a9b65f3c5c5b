"""Laying the user's work over a task and over a model's summaries."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

import numpy as np

from supfl_core.base.annotations import Mark, MarksAt
from supfl_core.base.arrays import Ints
from supfl_core.base.content import fingerprint
from supfl_core.base.errors import FormatError
from supfl_core.base.notes import Notes
from supfl_core.base.special_marks import IDLE, all_marks, is_step, mark_fields
from supfl_core.base.summary import FoundStep, NameKind, Summary, numbered
from supfl_core.base.task import Task
from supfl_core.base.text import csv_text
from supfl_core.base.video import Video, as_video
from supfl_core.datasets.align.steps import renewed_notes
from supfl_core.datasets.folder.lists import note_order
from supfl_core.marking.sheet import Pins
from supfl_core.marking.steps import Steps
from supfl_core.marking.store import MarkStore, lost_marks
from supfl_core.system.work import has_work, other_work
from supfl_core.system.workspace import Workspace

_SAME_MOMENT = 0.002  # In seconds. Pins are rounded to milliseconds.


def with_marks(task: Task, workspace: Workspace | None = None) -> Task:
    """The task with the user's finished marks, and with the corrections offered for training.

    Such corrections become marks of step starts, and take precedence over the video's marks. A
    video whose marks are unfinished has none. One whose file cannot be read has none either, and
    `notes` says why. Steps have the names that the user gave them, also in the task's own labels.
    Names that differ only in letter case become one, as they do in a table.

    Args:
        task: The task as it was loaded, without the user's marks.
        workspace: Where the marks are kept. By default `Workspace.default()`.

    Returns:
        A task with the same videos, ready to train on. `task` is not changed.
    """
    store, notes = MarkStore(task, workspace), Notes()
    if store.work.problem:
        notes.add(f"{store.work.problem} So marks go by the videos' names alone", kind="work")
    if not has_work(store.work.folder):
        decision = "Work that is kept for another task can be taken over on Mark, or with take_over"
        for other in other_work(store.work):
            notes.add(decision, other.title, kind="work")
        return replace(task, notes=(*task.notes, *new)) if (new := notes.sentences()) else task
    marked, errors = _marked(store)
    note_order(marked.order, marked.videos, notes)
    decision = "Marks that no video has now are kept, and the Mark page can give them to one"
    for lost in lost_marks(store):
        notes.add(decision, f"{lost.video} ({lost.reason})", kind="work")
    kept = [note for note in task.notes if getattr(note, "kind", None) != "order"]
    renewed = renewed_notes(kept, marked.videos, loaded=task.path is not None)
    return replace(marked, notes=(*renewed, *dict.fromkeys(map(str, errors)), *notes.sentences()))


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
    marked, errors = _marked(MarkStore(store.task, store.workspace))
    if errors:
        raise errors[0]
    rows: list[list[object]] = [["video", "time", "step", "marks"]]
    for video in (video for video in marked.videos if video.marks):
        rows += [[video.name, m.time, m.name, video.marks_at] for m in all_marks(video)]
    starts = any(video.marks_at == "start" for video in (*marked.videos, *store.task.videos))
    return csv_text([row[: 4 if starts else 3] for row in rows])


def corrected(
    task: Task, video: Video, summary: Summary, workspace: Workspace | None = None
) -> Summary:
    """Put the user's corrections of a video, and their names for its steps, into a summary.

    An edit vouches only for the steps whose name, start or end it changed. Those have the `source`
    "person". The others stay the model's, with its confidence for as long as it still finds them
    so. Finished corrections vouch for every step, and set `finished`. A chapter that the user
    marked as idle is a gap between the steps.

    Args:
        task: The task that the video belongs to.
        video: The video.
        summary: The model's summary of it.
        workspace: Where the marks are kept. By default `Workspace.default()`.

    Returns:
        The corrected summary, or `summary` itself if the user has changed nothing in it.

    Raises:
        InputError: `video` is not a `Video`.
        FormatError: The file of corrections cannot be read.
    """
    return corrected_in(MarkStore(task, workspace), as_video(video), summary)


def corrected_in(store: MarkStore, video: Video, summary: Summary) -> Summary:
    summary, sheet = _with_names(summary, store.steps()), store.sheet(video.name, "chapters")
    if not sheet.pins:
        return summary
    # Earlier releases did not keep what a correction began with. The model's steps stand in.
    untouched = _spans((sheet.shown or step_pins(summary)).values(), video.duration)
    found = {(_own_name(step), step.start, step.end): step for step in summary.steps}
    numbers = {step.name for step in store.steps().known if step.naming == "numbered"}
    steps = []
    for i, span in enumerate(_spans(sheet.marks, video.duration)):
        name, start, end = span
        pick = _representative(video, start, end, summary.representatives)
        naming: NameKind = "numbered" if name in numbers else "named" if name else "unnamed"
        step = FoundStep(name or numbered(i + 1), start, end, None, pick, naming=naming)
        if sheet.finished or not any(_same(span, other) for other in untouched):
            step = replace(step, source="person", confidence=1.0)
        elif own := next((found[other] for other in found if _same(span, other)), None):
            step = replace(own, name=step.name, start=start, end=end)
        steps.append(step)
    return replace(summary, steps=tuple(steps), lam=None, clusters=None, finished=sheet.finished)


def step_pins(summary: Summary) -> Pins:
    """A summary's steps and idle time as pins to correct, for the `shown` of `MarkStore.apply`.

    Args:
        summary: A model's summary.

    Returns:
        Each start in seconds with its name, in order of time, under a key made from that time.
        Idle time is named "(idle)". An unnamed step gets no name, since a split would renumber it.
    """
    starts = [Mark(step.start, _own_name(step)) for step in summary.steps]
    starts += [Mark(start, IDLE) for start, _ in summary.idle]
    first, *rest = sorted(starts, key=lambda pin: pin.time)
    return {f"cut-{pin.time:.3f}": pin for pin in (Mark(0.0, first.name), *rest)}


def revision(store: MarkStore, marked: Task) -> str:
    """A hash that changes whenever `corrected` would, or `marked`, the result of `with_marks`.

    Work on unfinished marks of known steps leaves it as it is, so caches outlast each key press.
    """
    parts: list[object] = [marked.steps, marked.notes]
    parts += [(v.name, all_marks(v), v.marks_at) for v in marked.videos if v.marks]
    for video in store.in_use():
        with suppress(FormatError):  # The notes have it.
            if (sheet := store.sheet(video.name, "chapters")).pins:
                parts.append((video.name, sheet.marks, sheet.finished, sheet.shown))
    with suppress(FormatError):
        parts.append(store.steps().changes)
    return fingerprint(*parts)


def _marked(store: MarkStore) -> tuple[Task, list[FormatError]]:
    """The task as it trains, and the errors of the files that cannot be read."""
    task, errors = store.task, []
    try:
        steps, names = store.steps(), store.step_names()
    except FormatError as error:
        steps, names, errors = Steps(), (), [error]
    steps = steps.including(map(steps.label, task.steps))

    def name_of(label: str) -> str:
        step = steps.get(steps.label(label))
        unchanged = step.id == step.name and step.is_called(label)
        return "" if step.dropped else label if unchanged else step.name

    videos = {video.name: video for video in task.videos}
    for video in task.videos if steps.changes or steps.labels else ():
        labels = (replace(step, name=name_of(step.name)) for step in video.steps or ())
        named = video.steps and tuple(step for step in labels if step.name)
        order = tuple(filter(None, map(name_of, video.order)))
        videos[video.name] = replace(video, steps=named, order=order)
    for video in store.in_use():
        try:
            marks, marks_at = _training_marks(store, video)
        except FormatError as error:
            marks, marks_at = (), video.marks_at
            errors.append(error)
        # Edited marks take the place of those of the several people that they came from.
        moved = marks and [m.time for m in marks] != [m.time for m in all_marks(video)]
        people = {} if moved else video.user_marks
        fields = mark_fields(marks, video.duration)
        videos[video.name] = replace(
            videos[video.name], marks_at=marks_at, user_marks=people, **fields
        )
    order = tuple(dict.fromkeys(filter(None, map(name_of, task.order))))
    return replace(task, videos=tuple(videos.values()), order=order, step_names=names), errors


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


def _with_names(summary: Summary, steps: Steps) -> Summary:
    """A model that was loaded from its file alone still has the names that it learned."""
    if not (steps.changes or steps.labels):
        return summary
    named = []
    for found in summary.steps:
        if found.naming != "named":
            named.append(found)
        elif not (step := steps.meant_by(found.name)).dropped:
            named.append(replace(found, name=step.name))
    if len(named) < len(summary.steps):
        return replace(summary, steps=tuple(named), clusters=None)
    return summary if tuple(named) == summary.steps else replace(summary, steps=tuple(named))


def _own_name(step: FoundStep) -> str:
    return "" if step.naming == "unnamed" else step.name


def _starts(pins: Iterable[Mark], duration: float) -> tuple[Mark, ...]:
    """Leave out chapters of no length: two tabs may cut at one time, and a video may shrink."""
    names: dict[float, str] = {}
    for pin in sorted(pins, key=lambda pin: pin.time):
        if pin.time < duration:
            names[pin.time] = names.get(pin.time) or pin.name
    return tuple(Mark(time, name) for time, name in ({0.0: ""} | names).items())


def _spans(pins: Iterable[Mark], duration: float) -> list[tuple[str, float, float]]:
    """The name, start and end of each chapter that is not idle time."""
    starts = _starts(pins, duration)
    ends = [*(start.time for start in starts[1:]), duration]
    return [(s.name, s.time, end) for s, end in zip(starts, ends, strict=True) if is_step(s)]


def _same(one: tuple[str, float, float], other: tuple[str, float, float]) -> bool:
    near = abs(one[1] - other[1]) < _SAME_MOMENT and abs(one[2] - other[2]) < _SAME_MOMENT
    return near and one[0] == other[0]


def _representative(video: Video, start: float, end: float, picks: Ints) -> int:
    """The model's pick where the stretch holds one, and else its middle segment."""
    middle = (start + end) / 2
    inside = picks[(start <= video.centres[picks]) & (video.centres[picks] < end)]
    candidates = inside if inside.size else np.arange(video.n_segments)
    return int(candidates[np.abs(video.centres[candidates] - middle).argmin()])
