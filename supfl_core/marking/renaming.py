"""Renaming a step in all videos of a task at once."""

import secrets
from collections.abc import Mapping
from dataclasses import dataclass
from typing import get_args

from supfl_core.base.annotations import Mark
from supfl_core.base.errors import InputError
from supfl_core.base.special_marks import is_step
from supfl_core.marking.edits import RenameAll, Undo
from supfl_core.marking.sheet import ConflictError, Layer, tidy_name
from supfl_core.marking.store import MarkStore


@dataclass(frozen=True)
class Renaming:
    """What `rename_step` changed.

    Attributes:
        store: The task's marks.
        sheets: The video and layer of each sheet that held the name.
        author: Under which the sheets' histories have the change.
        earlier: `store.new_names()` as it was.
    """

    store: MarkStore
    sheets: tuple[tuple[str, Layer], ...]
    author: str
    earlier: Mapping[str, str]

    def undo(self) -> list[str]:
        """Bring the old name back. This also parts two steps that were merged.

        Returns:
            The videos that keep the new name, because a mark of it was edited since.
        """
        self.store.set_new_names(self.earlier)
        kept = []
        for video, layer in self.sheets:
            try:
                self.store.apply(video, Undo(), layer, author=self.author)
            except ConflictError:
                kept.append(video)
        return kept


def rename_step(store: MarkStore, old: str, new: str) -> Renaming:
    """Rename a step in all marks, corrected chapters and labels. The task's files stay as they are.

    Args:
        store: The task's marks.
        old: The step's name, in any letter case.
        new: Its new name. That of another step merges the two.

    Returns:
        What was changed, with a way to undo it.

    Raises:
        InputError: No step has the old name, or the new one is empty or reserved.
        FormatError: One of the stored files cannot be read. Nothing was renamed.
        StorageError: A change could not be saved.
    """
    new, wanted = tidy_name(new), old.casefold()
    if not new or not is_step(Mark(0, new)):
        raise InputError(f"A step needs a name, and cannot be called {new!r}.")
    sheets = tuple(
        (video.name, layer)
        for video in store.in_use()
        for layer in get_args(Layer)
        if any(pin.name.casefold() == wanted for pin in store.sheet(video.name, layer).marks)
    )
    earlier = store.new_names()
    given = [name for name in store.task.steps if earlier.get(name, name).casefold() == wanted]
    if not (wanted and (sheets or given)):
        raise InputError(f"No step of task {store.task.name!r} is called {old!r}.")
    author = f"renaming-{secrets.token_hex(4)}"
    for video, layer in sheets:
        store.apply(video, RenameAll(old, new), layer, author=author)
    store.set_new_names({**earlier, **dict.fromkeys(given, new)})
    return Renaming(store, sheets, author, earlier)
