"""Which of a task's steps a model's steps are, so that a renaming reaches its file unchanged."""

from collections.abc import Mapping
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeVar

from supfl_core.base.errors import FormatError
from supfl_core.marking.files import read_steps
from supfl_core.marking.meaning import Solver
from supfl_core.marking.steps import KeyStep, ModelSteps, Naming, Steps
from supfl_core.system.storage import file_key
from supfl_core.system.stored import StoredFile

M = TypeVar("M", bound=Solver)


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


def naming(method: Solver, name: str) -> Naming:
    """What one of a method's `step_names` is worth."""
    if name in getattr(method, "proposed", ()):
        return "proposed"
    labels = (label for label in getattr(method, "labels", ()) if label.name == name)
    return "numbered" if any(label.naming == "numbered" for label in labels) else "named"


def found_steps(method: Solver, path: Path, facts: ModelFacts) -> ModelSteps:
    """The steps that a model found without marks, if it is of that kind."""
    model, steps = ModelSteps(file_key(path)), []
    for name in method.step_names if hasattr(method, "proposed") else ():
        kind = naming(method, name)
        id = facts.steps.get(name, name if kind == "named" else model.own_id(name))
        steps.append(KeyStep(id, name, kind))
    return replace(model, steps=tuple(steps))


def step_ids(method: Solver, steps: Steps, facts: ModelFacts | None) -> dict[str, str]:
    """The id of each of a method's `step_names`.

    A model with no `facts` comes from elsewhere, and may be younger than any renaming.
    """
    if steps.model.steps:
        return {step.name: step.id for step in steps.model.steps}
    if facts is None:
        return {name: steps.meant_by(name).id for name in method.step_names}
    return {name: facts.steps.get(name, steps.label(name)) for name in method.step_names}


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
        steps, facts = read_steps(path.parents[1]), facts_of(path)
        if steps != Steps():
            return with_task_names(method, steps.seen_by(found_steps(method, path, facts)), facts)
    return method
