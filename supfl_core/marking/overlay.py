"""Laying the user's work over a task, over a model's summaries, and over the model itself.

A model's file is never rewritten: its steps get today's names each time that it is read.
"""

from collections.abc import Mapping
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeVar

from supfl_core.base.content import fingerprint
from supfl_core.base.errors import FormatError
from supfl_core.base.notes import Notes
from supfl_core.base.summary import Summary
from supfl_core.base.video import Video, all_marks, as_video
from supfl_core.datasets.labels import with_notes_on_marks
from supfl_core.datasets.videos import with_fitting_segments
from supfl_core.marking.files import ATTRIBUTES, read_steps
from supfl_core.marking.meaning import MethodLike, as_trained_on, honouring
from supfl_core.marking.sheet import Sheet
from supfl_core.marking.steps import KeyStep, ModelSteps, NameStatus, Steps
from supfl_core.marking.store import MarkStore, lost_marks
from supfl_core.system.escaping import csv_text
from supfl_core.system.storage import file_key
from supfl_core.system.stored import StoredFile
from supfl_core.system.work import folder_with_marks, has_work
from supfl_core.system.workspace import Workspace
from supfl_core.task import Task

M = TypeVar("M", bound=MethodLike)


def with_marks(task: Task, workspace: Workspace | None = None) -> Task:
    """The task with the user's marks, boundaries and idle time.

    A finished video is among its `annotated`. An unfinished one has what was marked so far, and is
    not `exhaustive`. One whose file cannot be read has no marks, and `notes` says why. Steps have
    the names that the user gave them, also in the task's own labels. Names that differ only in
    letter case become one, as they do in a table. `attributes` have what was edited on Home.

    Args:
        task: The task as it was loaded, without the user's marks.
        workspace: Where the marks are kept. By default `Workspace.default()`.

    Returns:
        A task with the same videos, ready to train on. Its segments are shorter if the marked steps
        are short. `task` is not changed.
    """
    store, notes = MarkStore(task, workspace), Notes()
    if store.work.problem:
        notes.add(f"{store.work.problem} So marks go by the videos' names alone", kind="work")
    if not has_work(store.work.folder):
        decision = "Work that is kept for another task can be taken over on Mark, or with take_over"
        for other in store.work.others():
            notes.add(decision, other.title, kind="work")
        if not any(video.boundaries for video in task.videos):  # Those fix steps, as below.
            return replace(task, notes=(*task.notes, *new)) if (new := notes.sentences()) else task
    marked, errors = _marked(store)
    marked = with_notes_on_marks(with_fitting_segments(marked), loaded=task.path is not None)
    decision = "Marks that no video has now are kept, and the Mark page can give them to one"
    for lost in lost_marks(store):
        notes.add(decision, f"{lost.video} ({lost.reason})", kind="work")
    faults = dict.fromkeys(map(str, errors))
    return replace(marked, notes=(*marked.notes, *faults, *notes.sentences()))


def marks_csv(store: MarkStore) -> str:
    """Give the marks of the finished videos, as the `marks.csv` of a task folder.

    Args:
        store: The task's marks.

    Returns:
        The table's text, with the columns video, time (in seconds) and step. Where marks may be of
        step starts, a fourth column says which are. Boundaries, idle time and the end of the
        marking are rows with the steps "(boundary)", "(idle)", "(end of idle)" and "(not marked)".

    Raises:
        FormatError: One of the stored files cannot be read.
    """
    marked, errors = _marked(MarkStore(store.task, store.workspace))
    if errors:
        raise errors[0]
    rows: list[list[object]] = [["video", "time", "step", "marks"]]
    for video in (video for video in marked.annotated if video.marks):
        rows += [[video.name, m.time, m.name, video.marks_at] for m in all_marks(video)]
    starts = any(video.marks_at == "start" for video in (*marked.videos, *store.task.videos))
    return csv_text([row[: 4 if starts else 3] for row in rows])


def corrected(
    task: Task,
    video: Video,
    summary: Summary,
    workspace: Workspace | None = None,
    *,
    method: MethodLike | None = None,
) -> Summary:
    """Make a summary agree with the user's marks of its video, and with their names for the steps.

    Each mark lies in a step of its name, whose `source` is "person". Each boundary is a cut, and
    idle time is a gap. The other steps stay the model's. A finished video has no others, and sets
    `finished`.

    Args:
        task: The task as it was loaded, without the user's marks.
        video: One of its videos.
        summary: The model's summary of it.
        workspace: Where the marks are kept. By default `Workspace.default()`.
        method: The model. With it the steps are solved again around the marks, as in the app.
            Without it they keep the summary's boundaries, where those do not contradict the user.

    Returns:
        The corrected summary, or `summary` itself if the user has changed nothing in it.

    Raises:
        InputError: `video` is not a `Video`.
        FormatError: The file of its marks cannot be read.
    """
    store = MarkStore(task, workspace)
    method = method and with_task_names(method, store.steps())
    return corrected_in(store, as_video(video), summary, method)


def corrected_in(
    store: MarkStore, video: Video, summary: Summary, method: MethodLike | None = None
) -> Summary:
    steps, sheet = store.steps(), store.sheet(video.name)
    summary = _with_names(summary, steps)
    if not sheet.pins:
        return summary
    summary = honouring(sheet, video, method, summary)
    numbers = {step.name for step in steps.known if step.naming == "numbered"}
    found = (replace(s, naming="numbered") if s.name in numbers else s for s in summary.steps)
    return replace(summary, steps=tuple(found))


def revision(store: MarkStore, marked: Task) -> str:
    """A hash that changes whenever `corrected` would, or `marked`, the result of `with_marks`."""
    parts: list[object] = [marked.steps, marked.notes, [v.attributes for v in marked.videos]]
    for video, sheet in store.sheets().items():
        if isinstance(sheet, Sheet):  # The notes name the others.
            parts.append((video, sorted(sheet.pins.items()), sheet.finished))
    with suppress(FormatError):
        parts.append(store.steps().changes)
    return fingerprint(*parts)


def _marked(store: MarkStore) -> tuple[Task, list[FormatError]]:
    """The task as it trains, and the errors of the files that cannot be read."""
    task, work, sheets = store.task, store.work, store.sheets()
    errors = [sheet for sheet in sheets.values() if isinstance(sheet, FormatError)]
    steps, names, attributes = Steps(), tuple[str, ...](), None
    try:
        steps, names = store.steps(), store.step_names()
        attributes = ATTRIBUTES.read(work.folder)
    except FormatError as error:
        errors.insert(0, error)
    steps = steps.including(map(steps.label, task.steps))

    def name_of(label: str) -> str:
        step = steps.get(steps.label(label))
        unchanged = step.id == step.name and step.is_called(label)
        return "" if step.dropped else label if unchanged else step.name

    def renamed(order: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(filter(None, map(name_of, order)))

    def worked_on(video: Video) -> Video:
        if steps.changes or steps.labels:
            labels = (replace(step, name=name_of(step.name)) for step in video.steps or ())
            named = video.steps and tuple(step for step in labels if step.name)
            video = replace(video, steps=named, order=renamed(video.order))
        if own := attributes and attributes.get(work.stems[video.name]):
            merged = {**video.attributes, **own}
            video = replace(video, attributes={k: v for k, v in merged.items() if v != ""})
        if (sheet := sheets.get(video.name)) is None:
            return video
        marked = as_trained_on(sheet if isinstance(sheet, Sheet) else Sheet({}), video)
        # Edited marks take the place of those of the several people that they came from.
        moved = [m.time for m in all_marks(marked)] != [m.time for m in all_marks(video)]
        return replace(marked, user_marks={}) if marked.marks and moved else marked

    videos, order = tuple(map(worked_on, task.videos)), tuple(dict.fromkeys(renamed(task.order)))
    return replace(task, videos=videos, order=order, step_names=names), errors


def _with_names(summary: Summary, steps: Steps) -> Summary:
    """A model from outside the task's work still has the names that it learned."""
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


@dataclass(frozen=True)
class ModelFacts:
    """The circumstances in which a model was saved. They are no part of the model.

    Attributes:
        stopped: Whether its training was cut short.
        marks: A hash of the marks that it learned from. The first release kept none.
        job: The id of the job that made it.
        steps: The id of each step, by the name that the model's file has for it.
        split_from: The model that it is a copy of, but for one step that was split.
        step_changes: How many changes of the steps there had been.
        recipe: The method, seed, settings and plan of its training, to train again in that way.
        automatic: Whether it was trained unasked, so that later ones take its place.
    """

    stopped: bool = False
    marks: str | None = None
    job: str = ""
    steps: Mapping[str, str] = field(default_factory=dict)
    split_from: str = ""
    step_changes: int = 0
    recipe: Mapping[str, Any] = field(default_factory=dict)
    automatic: bool = False


FACTS = StoredFile[ModelFacts]("{}.json", "model-facts", 2, ModelFacts)
"""It lies beside its model."""


def facts_of(model: Path) -> ModelFacts:
    with suppress(FormatError):
        return FACTS.read(model.parent, model.stem) or ModelFacts()
    return ModelFacts()


def naming(method: MethodLike, name: str) -> NameStatus:
    """What one of a method's `step_names` is worth."""
    if name in getattr(method, "proposed", ()):
        return "proposed"
    labels = (label for label in getattr(method, "labels", ()) if label.name == name)
    return "numbered" if any(label.naming == "numbered" for label in labels) else "named"


def found_steps(method: MethodLike, path: Path, facts: ModelFacts) -> ModelSteps:
    """The steps that a model discovered, or that it numbered because their marks had no names.

    Training again numbers the same steps, so models with as many of those share them.
    """
    kinds = {name: naming(method, name) for name in method.step_names}
    model, steps = ModelSteps(file_key(path)), []
    if not hasattr(method, "proposed"):
        kinds = {name: kind for name, kind in kinds.items() if kind == "numbered"}
        model = ModelSteps(fingerprint(*kinds))
    for name, kind in kinds.items():
        id = facts.steps.get(name, name if kind == "named" else model.own_id(name))
        steps.append(KeyStep(id, name, kind))
    return replace(model, steps=tuple(steps))


def step_ids(method: MethodLike, steps: Steps, facts: ModelFacts | None) -> dict[str, str]:
    """The id of each of a method's `step_names`.

    A model with no `facts` comes from elsewhere, and may be younger than any renaming.
    """
    own = {step.name: step.id for step in steps.model.steps}
    if facts is None:
        return {name: steps.meant_by(name).id for name in method.step_names} | own
    return {name: facts.steps.get(name, steps.label(name)) for name in method.step_names} | own


def with_task_names(method: M, steps: Steps, facts: ModelFacts | None = None) -> M:
    """A copy of a method as its file has it, whose steps are called as the task's are now."""
    now = {name: steps.get(id) for name, id in step_ids(method, steps, facts).items()}
    # `with_names` takes each name for one that a person gave, as when a proposal is confirmed.
    names = {
        name: None if step.dropped else step.name
        for name, step in now.items()
        if step.dropped or step.name != name or steps.model.steps
    }
    named = copy(method.with_names(names))
    if unnamed := {step.name for step in now.values() if step.naming != "named"}:
        found: Any = named
        found.labels = tuple(
            replace(label, naming="numbered") if label.name in unnamed else label
            for label in found.labels
        )
    return named


def as_named_in_its_work(method: M, path: Path) -> M:
    """`with_task_names`, for a model that lies in a folder of work. Any other stays as it is."""
    with suppress(FormatError):
        steps, facts = read_steps(folder_with_marks(path.parents[1])), facts_of(path)
        if steps != Steps():
            return with_task_names(method, steps.seen_by(found_steps(method, path, facts)), facts)
    return method
