"""From what the files say about each video to its steps and marks, in seconds."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from supfl_core.base.annotations import Mark, MarksAt, Step
from supfl_core.base.errors import AmbiguousError, InputError
from supfl_core.base.limits import check_step_count
from supfl_core.base.notes import Notes, listed
from supfl_core.base.special_marks import is_step, mark_fields
from supfl_core.base.text import timestamp
from supfl_core.base.video import Video
from supfl_core.datasets.folder.task_file import TaskFile
from supfl_core.datasets.formats.source import Annotation
from supfl_core.datasets.parsing.text import folded, tidy
from supfl_core.signals.marked_parts import note_tails

UNNAMED = "(unnamed)"
_OVERLAP = 1e-6
_ROUNDING = 0.051  # Times are often written to a tenth of a second.


@dataclass(frozen=True)
class Labels:
    """The fields of a `Video` that annotations fill."""

    steps: tuple[Step, ...] | None = None
    marks: tuple[Mark, ...] = ()
    marks_at: MarksAt = "middle"
    user_marks: Mapping[str, tuple[Mark, ...]] = field(default_factory=dict)
    idle: tuple[tuple[float, float], ...] = ()
    marked_until: float | None = None
    boundaries: tuple[float, ...] = ()


def in_seconds(annotation: Annotation, rate: float) -> Annotation:
    """Convert times that count frames or labels, `rate` of them a second."""
    steps = annotation.steps
    return replace(
        annotation,
        steps=steps and tuple(Step(s.name, s.start / rate, s.end / rate) for s in steps),
        marks=tuple(Mark(mark.time / rate, mark.name) for mark in annotation.marks),
    )


class Labeller:
    """Applies a task's rules on names, background and people to one video after another.

    Attributes:
        used: The files that have given steps or marks so far.
        idle_labels: As `Video.idle_labels`.
    """

    def __init__(self, annotations: Iterable[Annotation], settings: TaskFile, notes: Notes) -> None:
        self._settings, self._notes = settings, notes
        written: Counter[str] = Counter()
        users: Counter[str] = Counter()
        annotations = list(annotations)
        for annotation in annotations:
            written.update(step.name for step in annotation.steps or ())
            written.update(mark.name for mark in annotation.marks)
            users[annotation.user] += 1
        self._names = _one_spelling(written, notes)
        self._users = _one_spelling(users, notes)
        idle = set(map(folded, settings.background))
        self._idle = {name for name in written if folded(name) in idle}
        self._idle.update(*(annotation.idle for annotation in annotations))
        self._user = _chosen_user(settings.user, sorted(set(self._users.values()) - {""}))
        self._n_inside = self._n_outside = 0
        self.used: set[Path] = set()
        self.idle_labels = _idle_labels(annotations, self._idle)

    def label(
        self, video: str, by_file: Mapping[Path, Sequence[Annotation]], duration: float
    ) -> Labels:
        """Steps come from the first file that has any, and so do each person's marks."""
        steps: dict[str, list[Step]] = {}
        marks: dict[str, list[Mark]] = {}
        origins: dict[tuple[bool, str], Path] = {}
        marks_at = self._settings.marks
        for path, annotations in by_file.items():
            count = sum(len(one.steps or ()) + len(one.marks) for one in annotations)
            check_step_count(count, f"Video {video!r} in {path}")
            for one in annotations:
                user = self._users[one.user]
                if origins.setdefault((one.steps is None, user), path) != path:
                    decision = "Where two files annotate a video, this one was not used"
                    self._notes.add(decision, path.name)
                    continue
                self.used.add(path)
                if one.steps is not None:
                    steps.setdefault(user, []).extend(one.steps)
                if one.marks:
                    marks.setdefault(user, []).extend(one.marks)
                    marks_at = one.marks_at or marks_at
        every = {user: self._marks(video, marks[user], duration) for user in sorted(marks)}
        by_user = {user: tuple(filter(is_step, own)) for user, own in every.items()}
        # An oracle of several people's marks has no idle time, since they may disagree on it.
        ours = every.get(self._user or "") if len(every) > 1 else next(iter(every.values()), ())
        special = mark_fields(ours or (), duration)
        chosen = self._whose_steps(video, steps)
        named = {user or UNNAMED: own for user, own in by_user.items() if own}
        return Labels(
            None if chosen is None else self._steps(video, chosen, duration),
            self._training_marks(video, by_user),
            marks_at,
            named if by_user.keys() - {""} else {},
            special["idle"],
            special["marked_until"],
            special["boundaries"],
        )

    def check_times(self) -> None:
        """Refuse a task in which most of what was labelled lies outside its videos."""
        if self._n_outside > max(2 * self._n_inside, 2):
            raise InputError(
                f"{self._n_outside} of {self._n_outside + self._n_inside} steps and marks lie "
                "after the end of their video. Times must be seconds: if they are not, say so in "
                "the header, as in start_frame or start_ms. If they are, check `fps`."
            )

    def _whose_steps(self, video: str, steps: Mapping[str, list[Step]]) -> list[Step] | None:
        if self._user is not None:
            return steps.get(self._user, steps.get(""))
        if len(steps) > 1:
            users = sorted(steps.keys() - {""})
            raise AmbiguousError(
                f"Several people gave the steps of video {video!r}: {listed(users)}. "
                "Set `user` to the one whose steps are the ground truth.",
                "user",
                users,
            )
        return next(iter(steps.values()), None)

    def _training_marks(
        self, video: str, by_user: Mapping[str, tuple[Mark, ...]]
    ) -> tuple[Mark, ...]:
        if self._user is not None:
            if by_user and not by_user.keys() & {self._user, ""}:
                self._notes.add(f"{self._user} did not mark these videos", video)
            return by_user.get(self._user, by_user.get("", ()))
        marked = {user: marks for user, marks in by_user.items() if marks}
        if len(marked) <= 1:
            return next(iter(marked.values()), ())
        from supfl_core.scores.oracle import oracle_marks

        decision = "Where several people marked a video, training uses their oracle"
        self._notes.add(f"{decision}; `user` picks one of them", *filter(None, marked))
        return oracle_marks(marked)

    def _steps(self, video: str, written: Sequence[Step], duration: float) -> tuple[Step, ...]:
        kept: dict[Step, None] = {}
        for step in sorted(written, key=lambda step: (step.start, step.end, step.name)):
            if step.name in self._idle:
                continue
            name = self._names[step.name] or UNNAMED
            step = Step(name, step.start, step.end if math.isfinite(step.end) else duration)
            if self._is_outside(step.start >= duration):
                decision = "Steps that start after their video's end were left out"
            elif step in kept:
                decision = "Steps that are listed twice were counted once"
            else:
                kept[step] = None
                if name == UNNAMED:
                    self._notes.add(f"Steps with no name are called {UNNAMED}", video)
                if step.end <= duration + _ROUNDING:
                    continue
                decision = "Steps that run past their video's end count only up to it"
            self._notes.add(decision, place(video, name, step.start))
        return tuple(kept)

    def _marks(self, video: str, written: Sequence[Mark], duration: float) -> tuple[Mark, ...]:
        kept = []
        for mark in sorted(written, key=lambda mark: (mark.time, mark.name)):
            where = place(video, mark.name, mark.time)
            if mark.name in self._idle:
                self._notes.add("Marks with the name of background were left out", where)
            elif self._is_outside(mark.time > duration + _ROUNDING):
                self._notes.add("Marks after their video's end were left out", where)
            else:
                kept.append(Mark(mark.time, self._names[mark.name]))
        return tuple(kept)

    def _is_outside(self, outside: bool) -> bool:
        self._n_outside += outside
        self._n_inside += not outside
        return outside


def note_unmarked(videos: Sequence[Video], notes: Notes) -> None:
    """Report the videos that have neither steps nor marks, or none for long before their end."""
    note_tails(videos, notes)
    names = [video.name for video in videos if not video.steps and not video.marks]
    if len(names) == len(videos):
        decision = "No video has steps or marks, so none can be trained on or scored yet"
        notes.add(decision, kind="unmarked")
    elif names:
        decision = "Videos with no steps or marks are summarized, not trained on or scored"
        notes.add(decision, *names, kind="unmarked")


def note_lost_annotations(video: Video, notes: Notes) -> None:
    """Report where the segments cannot hold the steps and marks as they were written."""
    _note_lost_steps(video, notes)
    segments = video.segment_at([mark.time for mark in video.marks])
    for i in np.flatnonzero(np.diff(segments) == 0):
        mark = video.marks[i + 1]
        where = place(video.name, mark.name, mark.time)
        notes.add("Marks in one segment with the mark before them count as one", where)


def _note_lost_steps(video: Video, notes: Notes) -> None:
    steps = video.steps or ()
    overlapping, reach = False, 0.0
    for step in steps:
        if step.start < reach - _OVERLAP:
            overlapping = True
            where = place(video.name, step.name, step.start)
            notes.add("Where steps overlap, the one that starts later holds the time", where)
        reach = max(reach, step.end)
    # A step longer than this contains a whole segment, which spares most videos the full check.
    safe = float((video.times[1:, 1] - video.times[:-1, 0]).max(initial=0)) or video.duration
    if overlapping or any(min(step.end, video.duration) - step.start < safe for step in steps):
        held = set(np.asarray(video.occurrences).tolist())
        for step in (step for i, step in enumerate(steps) if i not in held):
            notes.add(
                "Steps too short to fill most of any segment have no representative (a smaller "
                "`segment_frames` keeps them)",
                place(video.name, step.name, step.start),
            )


def renewed_notes(earlier: Sequence[str], videos: Sequence[Video], loaded: bool) -> tuple[str, ...]:
    """A task's notes, once its videos have gained or lost marks.

    A task that was not `loaded` from files has no note on its videos without marks.
    """
    notes = Notes()
    (note_unmarked if loaded else note_tails)(videos, notes)
    kept = (note for note in earlier if getattr(note, "kind", None) not in ("unmarked", "tail"))
    return (*kept, *notes.sentences())


def place(video: str, name: str, time: float) -> str:
    return f"{name} at {timestamp(time)} in {video}".lstrip()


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


def _one_spelling(written: Counter[str], notes: Notes) -> dict[str, str]:
    """Map each spelling to the commonest that differs from it only in case or spacing."""
    counts: Counter[str] = Counter()
    for name, count in written.items():
        counts[tidy(name)] += count
    usual: dict[str, str] = {}
    for name, _ in counts.most_common():
        if (first := usual.setdefault(folded(name), name)) != name:
            notes.add("Names that differ only in case were taken as one", f"{name!r} is {first!r}")
    return {name: usual[folded(name)] for name in written}


def _chosen_user(wanted: str | None, users: Sequence[str]) -> str | None:
    if wanted is None:
        return None
    if alike := [user for user in users if folded(user) == folded(wanted)]:
        return alike[0]
    others = f"Set `user` to one of {listed(users)}." if users else "Leave `user` out."
    raise AmbiguousError(f"Nobody called {wanted!r} annotated this task. {others}", "user", users)
