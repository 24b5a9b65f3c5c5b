"""The user's own marks and corrected chapters: storing them, editing them, putting them to use.

Start with `with_marks`, which gives a task the marks made in the app, and `corrected`, which gives
a summary the user's chapters. Both are in `overlay`.

To edit, pass an `Edit`, such as `Add` or `Undo`, to `MarkStore.apply`. The store keeps a `Sheet`
for each video's marks, and another for its chapters. A sheet holds pins: a pin is a mark or a
chapter's start, under a key that never changes. `standing` tells which videos are finished.
"""

from supfl_core.marking.edits import Add, Clear, Edit, Finish, Move, Redo, Remove, Rename, Undo
from supfl_core.marking.overlay import chapter_pins, corrected, revision, with_marks
from supfl_core.marking.sheet import ConflictError, Layer, Sheet
from supfl_core.marking.standing import Standing, standing
from supfl_core.marking.store import MarkStore, marks_csv

__all__ = [
    "Add",
    "Clear",
    "ConflictError",
    "Edit",
    "Finish",
    "Layer",
    "MarkStore",
    "Move",
    "Redo",
    "Remove",
    "Rename",
    "Sheet",
    "Standing",
    "Undo",
    "chapter_pins",
    "corrected",
    "marks_csv",
    "revision",
    "standing",
    "with_marks",
]
