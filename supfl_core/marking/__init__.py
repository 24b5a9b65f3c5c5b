"""The user's own marks and corrected chapters: storing them, editing them, putting them to use.

Start with `with_marks`, which gives a task the marks made in the app, and `corrected`, which gives
a summary the user's chapters. Both are in `overlay`.

To edit, pass an `Edit`, such as `Add` or `Undo`, to `MarkStore.apply`. The store keeps a `Sheet`
for each video's marks, and another for its chapters. A sheet holds pins: a pin is a mark or a
chapter's start, under a key that never changes. `standing` tells which videos are finished.
`rename_step` edits all videos at once, and `lost_marks` lists the marks whose video is gone.
"""

from supfl_core.base.special_marks import IDLE, IDLE_ENDS, NOT_MARKED
from supfl_core.marking.edits import Add, Clear, Edit, Finish, Move, Redo, Remove, Rename, Undo
from supfl_core.marking.lost import LostMarks, lost_marks, reattach
from supfl_core.marking.overlay import (
    chapter_pins,
    corrected,
    marks_csv,
    revision,
    step_pins,
    with_marks,
)
from supfl_core.marking.renaming import Renaming, rename_step
from supfl_core.marking.sheet import ConflictError, Layer, Sheet
from supfl_core.marking.standing import Standing, standing
from supfl_core.marking.store import MarkStore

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
    "Standing",
    "Undo",
    "chapter_pins",
    "corrected",
    "lost_marks",
    "marks_csv",
    "reattach",
    "rename_step",
    "revision",
    "standing",
    "step_pins",
    "with_marks",
]
