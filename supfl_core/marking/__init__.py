"""The user's own marks and corrected chapters: storing them, editing them, putting them to use.

Start with `with_marks`, which gives a task the marks made in the app, and `corrected`, which gives
a summary the user's chapters. Both are in `overlay`.

To edit, pass an `Edit`, such as `Add` or `Undo`, to `MarkStore.apply`. The store keeps a `Sheet`
for each video's marks, and another for its chapters. A sheet holds pins: a pin is a mark or a
chapter's start, under a key that never changes. What a step is called is kept once, in `steps`, so
`rename_step` reaches all videos. `lost_marks` lists the marks whose video is gone.
"""

from supfl_core.base.special_marks import IDLE, IDLE_ENDS, NOT_MARKED
from supfl_core.marking.overlay import corrected, marks_csv, step_pins, with_marks
from supfl_core.marking.sheet import (
    Add,
    Clear,
    ConflictError,
    Edit,
    Finish,
    Layer,
    Move,
    Redo,
    Remove,
    Rename,
    Sheet,
    Undo,
)
from supfl_core.marking.store import (
    LostMarks,
    MarkStore,
    Renaming,
    lost_marks,
    reattach,
    rename_step,
)

__all__ = [
    "IDLE",
    "IDLE_ENDS",
    "NOT_MARKED",
    "Add",
    "Clear",
    "ConflictError",
    "Edit",
    "Finish",
    "Layer",
    "LostMarks",
    "MarkStore",
    "Move",
    "Redo",
    "Remove",
    "Rename",
    "Renaming",
    "Sheet",
    "Undo",
    "corrected",
    "lost_marks",
    "marks_csv",
    "reattach",
    "rename_step",
    "step_pins",
    "with_marks",
]
