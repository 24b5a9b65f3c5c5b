"""Changing a saved model of discovered steps, so that the rest of the task's work follows."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from supfl_core.base.errors import FormatError, InputError
from supfl_core.marking import MarkStore, Renaming, rename_step
from supfl_core.methods.discovery.method import DiscoveredSteps
from supfl_core.methods.registry import load_method
from supfl_core.project.review import Review, read_review
from supfl_core.system.storage import write_atomically


@dataclass(frozen=True)
class Change:
    """One change of the model at `path`, with its file before and after, and what followed it."""

    path: Path
    before: bytes
    after: bytes
    review: Review
    renamed: dict[str, str]
    marks: Renaming | None

    @property
    def is_latest(self) -> bool:
        return self.path.exists() and self.path.read_bytes() == self.after

    def undo(self) -> None:
        """The notes of two merged steps stay together."""
        if not self.is_latest:
            raise InputError("The steps were changed again since, so this cannot be undone.")
        write_atomically(self.path, self.before)
        self.review.rename({new: old for old, new in self.renamed.items()})
        if self.marks:
            self.marks.undo()


def change_steps(
    path: Path,
    store: MarkStore,
    edit: Callable[[DiscoveredSteps], DiscoveredSteps],
    step: str = "",
) -> Change:
    """Edit the model at `path`, and save it there.

    Args:
        path: A model file of discovered steps.
        store: The task's marks.
        edit: Returns the changed model. It gets the file's, which another tab may have changed.
        step: The step that `edit` renames or merges. Its notes, verdicts, marks and corrections go
            to the new name, unless the task's own files use the old one: then that name is right,
            and the model gave it to the wrong step.
    """
    before, method = path.read_bytes(), load_method(path)
    if not isinstance(method, DiscoveredSteps):
        raise InputError(f"The steps of {path.stem!r} come from marks. Rename them on Mark.")
    changed, review = edit(method), Review(store.task, store.workspace)
    read_review(review.path)  # A damaged file stops the change before it begins.
    changed.save(path, force=True)
    labels = zip(*(each.state().values["names"] for each in (method, changed)), strict=False)
    new = next((new for old, new in labels if step and old == step), step)
    renamed, marks = {}, None
    if new != step and step not in (*store.task.steps, *store.task.order):
        review.rename({step: new})
        renamed = {} if new in method.steps else {step: new}
        try:
            marks = rename_step(store, step, new)
        except FormatError:
            raise
        except InputError:
            pass  # No mark has that name.
    return Change(path, before, path.read_bytes(), review, renamed, marks)
