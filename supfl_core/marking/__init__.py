"""The user's own marks and corrected chapters: storing them, editing them, putting them to use."""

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
