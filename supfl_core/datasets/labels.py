"""From what the files say about each video to its steps and marks, in seconds."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from supfl_core.base.annotations import Mark, Step, is_step, mark_fields
from supfl_core.base.errors import AmbiguousError, InputError
from supfl_core.base.limits import check_step_count
from supfl_core.base.notes import Notes, listed
from supfl_core.base.text import timestamp
from supfl_core.base.video import Video
from supfl_core.datasets.folder.lists import names_in
from supfl_core.datasets.formats.source import Annotation
from supfl_core.datasets.options import TaskFile
from supfl_core.datasets.parsing.text import folded, tidy
from supfl_core.signals.marked_parts import note_tails
from supfl_core.task import Task

UNNAMED = "(unnamed)"
_OVERLAP = 1e-6
_ROUNDING = 0.051  # Times are often written to a tenth of a second.


def in_seconds(annotation: Annotation, rate: float) -> Annotation:
    """Convert times that count frames or labels, `rate` of them a second."""
    steps = annotation.steps
    return replace(
        annotation,
        steps=steps and tuple(Step(s.name, s.start / rate, s.end / rate) for s in steps),
        marks=tuple(Mark(mark.time / rate, mark.name) for mark in annotation.marks),
    )


def with_labels(
    videos: Sequence[Video], found: Sequence[Annotation], settings: TaskFile, notes: Notes
) -> list[Video]:
    """The videos with what the annotations, which count seconds, say of them.

    A person's steps come from the first file that has any, and so do their marks.
    """
    labeller, by_video = _Labeller(found, settings, notes), defaultdict(list)
    origins: dict[object, Path] = {}
    for one in found:
        kind = one.video, folded(one.user), one.steps is None
        if origins.setdefault(kind, one.path) == one.path:
            by_video[one.video].append(one)
        else:
            notes.add("Where two files annotate a video, this one was not used", one.path.name)
    read = frozenset(origins.values()).union(*{video.read_from for video in videos})
    idle = _idle_labels(found, labeller.idle)
    videos = [labeller.labelled(video, by_video[video.name]) for video in videos]
    if (n_outside := sum(labeller.outside)) > max(2 * labeller.outside.count(False), 2):
        raise InputError(
            f"{n_outside} of {len(labeller.outside)} steps and marks lie after the end of their "
            "video. Times must be seconds: if they are not, say so in the header, as in "
            "start_frame or start_ms. If they are, check `fps`."
        )
    return [replace(video, idle_labels=idle, read_from=read) for video in videos]


class _Labeller:
    """Applies a task's rules on names, background and people to one video after another.

    Attributes:
        idle: The names that mean no step, as they are written.
        outside: For each step and mark so far, whether it lay after its video's end.
    """

    def __init__(self, found: Sequence[Annotation], settings: TaskFile, notes: Notes) -> None:
        self._marks_at, self._notes = settings.marks, notes
        written = [step.name for one in found for step in one.steps or ()]
        self._names = _one_spelling(written + [m.name for one in found for m in one.marks], notes)
        self._users = _one_spelling((one.user for one in found), notes)
        self._user = _chosen_user(settings.user, sorted(set(self._users.values()) - {""}))
        background = set(map(folded, settings.background))
        self.idle = {name for name in self._names if folded(name) in background}
        self.idle.update(*(one.idle for one in found))
        self.outside: list[bool] = []

    def labelled(self, video: Video, found: Sequence[Annotation]) -> Video:
        steps: dict[str, list[Step]] = defaultdict(list)
        marks: dict[str, list[Mark]] = defaultdict(list)
        counts, marks_at = Counter[Path](), self._marks_at
        for one in found:
            counts[one.path] += len(one.steps or ()) + len(one.marks)
            check_step_count(counts[one.path], f"Video {video.name!r} in {one.path}")
            if one.steps is not None:
                steps[self._users[one.user]] += one.steps
            if one.marks:
                marks[self._users[one.user]] += one.marks
                marks_at = one.marks_at or marks_at
        every = {user: self._marks(video, marks[user]) for user in sorted(marks)}
        of_steps = {user: tuple(filter(is_step, own)) for user, own in every.items()}
        of_steps = {user or UNNAMED: own for user, own in of_steps.items() if own}
        chosen = self._whose_steps(video.name, steps)
        return replace(
            video,
            steps=None if chosen is None else self._steps(video, chosen),
            marks_at=marks_at,
            user_marks=of_steps if every.keys() - {""} else {},
            **mark_fields(self._whose_marks(video.name, every), video.duration),
        )

    def _whose_steps(self, video: str, steps: Mapping[str, list[Step]]) -> list[Step] | None:
        if self._user is None and len(steps) > 1:
            users = sorted(steps.keys() - {""})
            raise AmbiguousError(
                f"Several people gave the steps of video {video!r}: {listed(users)}. "
                "Set `user` to the one whose steps are the ground truth.",
                "user",
                users,
            )
        return steps.get(self._user or next(iter(steps), ""), steps.get(""))

    def _whose_marks(self, video: str, marks: Mapping[str, tuple[Mark, ...]]) -> tuple[Mark, ...]:
        """An oracle of several people's marks has no idle time, since they may disagree on it."""
        marked = [user for user in marks if any(map(is_step, marks[user]))]
        if self._user is None and len(marked) > 1:
            from supfl_core.scores.keyframes import oracle_marks

            decision = "Where several people marked a video, training uses their oracle"
            self._notes.add(f"{decision}; `user` picks one of them", *filter(None, marked))
            return oracle_marks({user: tuple(filter(is_step, marks[user])) for user in marked})
        user = self._user or next(iter(marked or marks), "")
        if marks and not marks.keys() & {user, ""}:
            self._notes.add(f"{user} did not mark these videos", video)
        return marks.get(user, marks.get("", ()))

    def _steps(self, video: Video, written: Sequence[Step]) -> tuple[Step, ...]:
        kept: dict[Step, None] = {}
        steps = (step for step in written if step.name not in self.idle)
        for step in sorted(steps, key=lambda step: (step.start, step.end, step.name)):
            name = self._names[step.name] or UNNAMED
            step = Step(name, step.start, step.end if math.isfinite(step.end) else video.duration)
            self.outside.append(step.start >= video.duration)
            if step.start >= video.duration:
                decision = "Steps that start after their video's end were left out"
            elif step in kept:
                decision = "Steps that are listed twice were counted once"
            else:
                kept[step] = None
                if name == UNNAMED:
                    self._notes.add(f"Steps with no name are called {UNNAMED}", video.name)
                if step.end <= video.duration + _ROUNDING:
                    continue
                decision = "Steps that run past their video's end count only up to it"
            self._notes.add(decision, _place(video, name, step.start))
        return tuple(kept)

    def _marks(self, video: Video, written: Sequence[Mark]) -> tuple[Mark, ...]:
        kept = []
        for mark in sorted(written, key=lambda mark: (mark.time, mark.name)):
            where = _place(video, mark.name, mark.time)
            if mark.name in self.idle:
                self._notes.add("Marks with the name of background were left out", where)
                continue
            self.outside.append(is_outside := mark.time > video.duration + _ROUNDING)
            if is_outside:
                self._notes.add("Marks after their video's end were left out", where)
            else:
                kept.append(Mark(mark.time, self._names[mark.name]))
        return tuple(kept)


def with_notes_on_marks(task: Task, loaded: bool) -> Task:
    """The task with new notes on what its marks leave out, and on how they fit order.txt.

    A task that was not `loaded` from files has no note on its videos without marks.
    """
    notes, videos = Notes(), task.videos
    note_tails(videos, notes)
    bare = [video.name for video in videos if loaded and not video.steps and not video.marks]
    if len(bare) == len(videos):
        decision = "No video has steps or marks, so none can be trained on or scored yet"
        notes.add(decision, kind="unmarked")
    elif bare:
        decision = "Videos with no steps or marks are summarized, not trained on or scored"
        notes.add(decision, *bare, kind="unmarked")
    marked, ordered = names_in(videos), {folded(name): name for name in task.order}
    if marked and (unmarked := [name for key, name in ordered.items() if key not in marked]):
        notes.add("These names in order.txt match no step or mark", *unmarked, kind="order")
    if ordered and (unlisted := [name for key, name in marked.items() if key not in ordered]):
        notes.add("These steps are not in order.txt", *unlisted, kind="order")
    kept = (n for n in task.notes if getattr(n, "kind", "") not in ("unmarked", "tail", "order"))
    return replace(task, notes=(*kept, *notes.sentences()))


def note_lost_annotations(video: Video, notes: Notes) -> None:
    """Report where the segments cannot hold the steps and marks as they were written."""
    steps, reach = video.steps or (), 0.0
    for step in steps:
        if step.start < reach - _OVERLAP:
            where = _place(video, step.name, step.start)
            notes.add("Where steps overlap, the one that starts later holds the time", where)
        reach = max(reach, step.end)
    held = set() if video.occurrences is None else set(video.occurrences.tolist())
    if lost := [_place(video, s.name, s.start) for i, s in enumerate(steps) if i not in held]:
        decision = "Steps too short to fill most of any segment have no representative"
        notes.add(f"{decision} (a smaller `segment_frames` keeps them)", *lost)
    for i in np.flatnonzero(np.diff(video.segment_at([mark.time for mark in video.marks])) == 0):
        where = _place(video, video.marks[i + 1].name, video.marks[i + 1].time)
        notes.add("Marks in one segment with the mark before them count as one", where)


def _place(video: Video, name: str, time: float) -> str:
    return f"{name} at {timestamp(time)} in {video.name}".lstrip()


def _idle_labels(annotations: Iterable[Annotation], idle: set[str]) -> tuple[str, str, str]:
    """The usual name of idle time at a video's start, between its steps, and at its end."""
    places: tuple[Counter[str], ...] = (Counter(), Counter(), Counter())
    for annotation in annotations:
        names = [step.name for step in annotation.steps or ()]
        for counts, there in zip(places, (names[:1], names[1:-1], names[-1:]), strict=True):
            counts.update(name for name in there if name in idle)
    before, between, after = (max(counts, key=counts.__getitem__, default="") for counts in places)
    if len(names_used := {before, between, after} - {""}) == 1:
        between = names_used.pop()
    return before or between, between, after or between


def _one_spelling(written: Iterable[str], notes: Notes) -> dict[str, str]:
    """Map each spelling to the commonest that differs from it only in case or spacing."""
    counts = Counter(written)
    usual: dict[str, str] = {}
    for name, _ in Counter(map(tidy, counts.elements())).most_common():
        if (first := usual.setdefault(folded(name), name)) != name:
            notes.add("Names that differ only in case were taken as one", f"{name!r} is {first!r}")
    return {name: usual[folded(name)] for name in counts}


def _chosen_user(wanted: str | None, users: Sequence[str]) -> str | None:
    if wanted is None:
        return None
    if alike := [user for user in users if folded(user) == folded(wanted)]:
        return alike[0]
    others = f"Set `user` to one of {listed(users)}." if users else "Leave `user` out."
    raise AmbiguousError(f"Nobody called {wanted!r} annotated this task. {others}", "user", users)
