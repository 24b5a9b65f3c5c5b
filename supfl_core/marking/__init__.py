"""The user's own marks, boundaries and idle time: storing them, editing them, putting them to use.

Start with `with_marks`, which gives a task the marks made in the app, and `corrected`, which makes
a summary agree with them. Both are in `overlay`, and rest on `meaning`.

To edit, pass an `Edit`, such as `Add` or `Undo`, to `MarkStore.apply`. The store keeps a `Sheet`
for each video. A sheet holds pins: marks under keys that never change. What a step is called is
kept once, in `steps`, so `rename_step` reaches all videos. `lost_marks` lists the marks whose video
is gone.
"""

from supfl_core.base.annotations import BOUNDARY, IDLE, IDLE_ENDS, NOT_MARKED
from supfl_core.marking.overlay import corrected, marks_csv, with_marks
from supfl_core.marking.sheet import (
    Add,
    Clear,
    ConflictError,
    Edit,
    Finish,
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
    "BOUNDARY",
    "IDLE",
    "IDLE_ENDS",
    "NOT_MARKED",
    "Add",
    "Clear",
    "ConflictError",
    "Edit",
    "Finish",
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
    "with_marks",
]
