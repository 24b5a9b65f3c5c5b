"""A task's key-steps, each an identity with a name, a place and a note.

Sheets, models, notes and verdicts hold a step's id, and never change when the step does. So to
rename, merge or drop is one small change here, and to undo it is to take that change back. An id is
the step's first name where that is free, so a name in the task's own files is an id as well.
"""

import secrets
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import count
from typing import Literal, Self, TypeAlias

from supfl_core.base.annotations import SPECIAL
from supfl_core.base.errors import InputError
from supfl_core.marking.colours import with_places
from supfl_core.marking.sheet import UNDO_DEPTH, tidy_name

NameStatus: TypeAlias = Literal["named", "numbered", "proposed"]


@dataclass(frozen=True)
class KeyStep:
    """One step of the procedure, however often it occurs.

    Attributes:
        naming: A step that a model found without marks is "numbered", or its name is "proposed",
            until the user names it. So far it is that model's alone: another's Step 2 is another.
    """

    id: str
    name: str
    naming: NameStatus = "named"
    merged_into: str | None = None
    dropped: bool = False

    def is_called(self, name: str) -> bool:
        return self.name.casefold() == name.casefold()


@dataclass(frozen=True)
class StepChange:
    """A renaming, a merge or a drop: what was done, in words, and the steps as they were before."""

    words: str
    before: tuple[KeyStep, ...]


@dataclass(frozen=True)
class ModelSteps:
    """The model in use: a key for it, and the steps that it found or numbered itself, if any."""

    key: str = ""
    steps: tuple[KeyStep, ...] = ()

    def own_id(self, name: str) -> str:
        """The id of a step that nobody has named, and that so belongs to this model alone."""
        return f"{self.key}/{name}"


@dataclass(frozen=True)
class Steps:
    """All of a task's steps. Each change returns a new value.

    Attributes:
        known: In the order in which they came, which gives them their number keys and colours.
        labels: The id of each name in the task's files that is not its own id.
        notes: By the steps' ids.
        changes: What can be undone, the latest last.
        model: The model in use. A file has none.
    """

    known: tuple[KeyStep, ...] = ()
    labels: Mapping[str, str] = field(default_factory=dict)
    notes: Mapping[str, str] = field(default_factory=dict)
    changes: tuple[StepChange, ...] = ()
    model: ModelSteps = ModelSteps()

    def get(self, id: str) -> KeyStep:
        """The step that an id stands for now. One that is not yet known goes by its name."""
        step = self._by_id.get(id) or self.find(id) or self._once_called(id) or KeyStep(id, id)
        for _ in self.known:  # A bound, since a damaged file may hold a circle.
            if step.merged_into not in self._by_id:
                break
            step = self._by_id[step.merged_into]
        return step

    def find(self, name: str, *, proposed: bool = False) -> KeyStep | None:
        """The step that has this name now, in any letter case. The model's own come first."""
        steps = [step for step in self._visible if step.is_called(name)]
        return next((step for step in steps if proposed or step.naming != "proposed"), None)

    def meant_by(self, name: str) -> KeyStep:
        """The step of a name from outside, such as a model's, which may be a former one."""
        step = self.find(name) or self._once_called(name)
        return self.get(
            step.id if step else name if name in self.labels.values() else self.label(name)
        )

    def label(self, name: str) -> str:
        """The id of a name in the task's own files."""
        return self.labels.get(name, name)

    def is_visible(self, step: KeyStep) -> bool:
        """False for a dropped step, and for one that only another model has."""
        return not step.dropped and (step.naming == "named" or step.id in self._found)

    def names(self, ids: Iterable[str]) -> tuple[str, ...]:
        """The names that these ids stand for, each once and in the order of `known`.

        A step that is merged, dropped or out of use leaves its place empty, and shifts no other.
        """
        steps = self.including(ids := list(ids))
        used, places = {steps.get(id) for id in ids}, dict[str, int]()
        for place, step in enumerate(step for step in steps.known if step.naming == "named"):
            if step in used and not step.dropped:
                places.setdefault(step.name, place)
        return with_places(places)

    def notes_by_name(self) -> dict[str, str]:
        """Steps that were merged show all their notes, and each keeps its own for an undo."""
        notes: dict[str, str] = {}
        for id in self._noted:
            name = self.get(id).name
            notes[name] = joined(notes.get(name, ""), self.notes[id])
        return notes

    def including(self, ids: Iterable[str]) -> Self:
        """Give these ids their places, and fix what they stand for."""
        steps = self
        for id in dict.fromkeys(ids):
            if id not in steps._by_id:
                meant = steps.get(id).id
                steps = steps._with(KeyStep(id, id, merged_into=None if meant == id else meant))
        return steps

    def adding(self, names: Iterable[str]) -> Self:
        """Make a step for each name that none has now."""
        steps = self
        for name in names:
            if steps.find(name) is None:
                taken = name in steps._by_id or name in steps.labels
                steps = steps._with(
                    KeyStep(f"{name} {secrets.token_hex(4)}" if taken else name, name)
                )
        return steps

    def seen_by(self, model: ModelSteps) -> Self:
        new = [s for s in model.steps if s.naming != "named" and s.id not in self._by_id]
        return replace(self._with(*new) if new else self, model=model)

    def shown_as(self, name: str) -> tuple[Self, KeyStep]:
        """The step that a page shows under this name. One that none has is a number of a report."""
        if step := self.find(name, proposed=True):
            return self, step
        step = KeyStep(self.model.own_id(name), name, "numbered")
        return self._with(step), step

    def noted(self, name: str, note: str) -> Self:
        """The notes of merged steps show as one. A change goes to the part that it was made in."""
        note = note.encode(errors="replace").decode().strip()
        steps, step = self.shown_as(name)
        parts = [id for id in steps._noted if steps.get(id).is_called(name)] or [step.id]
        while len(parts) > 1 and f"{note}\n".startswith(f"{self.notes[parts[0]]}\n"):
            note = note.removeprefix(self.notes[parts.pop(0)]).removeprefix("\n")
        while len(parts) > 1 and f"\n{note}".endswith(f"\n{self.notes[parts[-1]]}"):
            note = note.removesuffix(self.notes[parts.pop()]).removesuffix("\n")
        notes = {**self.notes, **dict.fromkeys(parts, ""), parts[0]: note}
        return replace(steps, notes={id: words for id, words in notes.items() if words})

    def renamed(self, old: str, new: str, *, in_model: bool = False) -> Self:
        """Rename a step. Another step's name merges the two, and its own confirms a proposal.

        With `in_model`, a name that the model only borrowed from marks or labels stays theirs: it
        is right there, and the model gave it to the wrong step.
        """
        new = tidy_name(new)
        if not new or new in SPECIAL:
            raise InputError(f"A step needs a name, and cannot be called {new!r}.")
        steps = self._called(old, in_model)
        others = [step for step in self._visible if step.is_called(new) and step not in steps]
        if holder := next((step for step in others if step.naming != "proposed"), None):
            after = [replace(step, merged_into=holder.id) for step in steps]
        else:
            after = [KeyStep(step.id, new) for step in steps]
        # A proposal gives way to the user, and its step is numbered again.
        after += [
            KeyStep(s.id, self._number(s), "numbered") for s in others if s.naming == "proposed"
        ]
        return self._changed(f"“{old}” is now “{new}”", after)

    def merged(self, name: str, into: str) -> Self:
        """Make two of the model's steps one, whatever their names are worth."""
        target, steps = self._called(into, False)[0], self._called(name, True)
        after = [replace(step, merged_into=target.id) for step in steps if step != target]
        return self._changed(f"“{name}” is now “{into}”", after)

    def dropped(self, name: str, *, in_model: bool = False) -> Self:
        """Count a step as idle time."""
        after = [replace(s, merged_into=None, dropped=True) for s in self._called(name, in_model)]
        return self._changed(f"“{name}” is dropped", after)

    def undone(self) -> Self:
        if not self.changes:
            raise InputError("No step was renamed, merged or dropped, so there is nothing to undo.")
        return replace(self._with(*self.changes[-1].before), changes=self.changes[:-1])

    def joined_with(self, theirs: "Steps") -> Self:
        """Take in another folder's steps. Theirs count where the user has not changed ours."""
        untouched = [
            s for s in theirs.known if self._by_id.get(s.id) in (None, KeyStep(s.id, s.id))
        ]
        notes = {id: joined(self.notes.get(id, ""), note) for id, note in theirs.notes.items()}
        return replace(
            self._with(*untouched),
            labels={**theirs.labels, **self.labels},
            notes={**self.notes, **notes},
            changes=self.changes or theirs.changes,
        )

    @cached_property
    def _by_id(self) -> dict[str, KeyStep]:
        return {step.id: step for step in self.known}

    @cached_property
    def _own(self) -> list[str]:
        """The ids of the model's steps."""
        numbered = (id for id in self._by_id if id.startswith(self.model.own_id("")))
        return [*(step.id for step in self.model.steps), *numbered]

    @cached_property
    def _found(self) -> set[str]:
        """What those stand for now."""
        return {self.get(id).id for id in self._own if id in self._by_id}

    @cached_property
    def _visible(self) -> list[KeyStep]:
        steps = (step for step in self.known if not step.merged_into and self.is_visible(step))
        return sorted(steps, key=lambda step: step.id not in self._found)

    @cached_property
    def _noted(self) -> list[str]:
        """The ids of the notes on show. Those of steps that were merged into others come last."""
        shown = (id for id in self.notes if self.is_visible(self.get(id)))
        return sorted(shown, key=lambda id: self.get(id).id != id)

    def _once_called(self, name: str) -> KeyStep | None:
        states = (*self.known, *(step for change in self.changes for step in change.before))
        ids = [step.id for step in states if step.is_called(name) and step.naming == "named"]
        return self._by_id.get(ids[-1]) if ids else None

    def _called(self, name: str, in_model: bool) -> list[KeyStep]:
        steps = [step for step in self._visible if step.is_called(name)]
        if not steps:
            raise InputError(f"No step is called {name!r}.")
        if not in_model:
            return [step for step in steps if step.naming == "named"] or steps
        if own := [step for step in steps if step.id in self._own]:
            return own
        return [s for s in self.known if s.id in self._own and self.get(s.id) in steps] or steps

    def _number(self, step: KeyStep) -> str:
        names = (f"Step {i}" for i in count(self._own.index(step.id) + 1))
        return next(name for name in names if not self.find(name))

    def _changed(self, words: str, after: list[KeyStep]) -> Self:
        before = tuple(self._by_id[step.id] for step in after)
        changes = (*self.changes, StepChange(words, before))[-UNDO_DEPTH:]
        return replace(self._with(*after), changes=changes)

    def _with(self, *steps: KeyStep) -> Self:
        return replace(self, known=tuple((self._by_id | {s.id: s for s in steps}).values()))


def joined(note: str, more: str) -> str:
    """Both notes, unless the first has the other's lines already."""
    return note if f"\n{more}\n" in f"\n{note}\n" else f"{note}\n{more}".strip()
