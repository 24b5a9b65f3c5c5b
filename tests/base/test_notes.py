"""Notes are text to users, and have kinds for code."""

import copy
import json
import pickle
from dataclasses import replace

from supfl_core.base.notes import Note, Notes
from supfl_core.datasets import load_task
from supfl_core.datasets.labels import with_notes_on_marks


def test_a_note_is_text_and_keeps_its_kind():
    notes = Notes()
    notes.add("Skipped", "a", kind="broken")
    notes.add("Assumed")
    notes.add("Skipped", "b", "a", kind="broken")
    made = notes.sentences()
    assert json.dumps(made) == '["Skipped: a, b.", "Assumed."]'
    for same in (made, pickle.loads(pickle.dumps(made)), copy.deepcopy(made)):
        assert same == made and [note.kind for note in same] == ["broken", "decision"]


def test_notes_are_renewed_by_kind_and_not_by_wording():
    own = "No video has steps or marks, so none can be trained on or scored yet."
    earlier = (own, Note("In other words.", "unmarked"))
    task = replace(load_task("demo"), notes=earlier)
    assert with_notes_on_marks(task, loaded=True).notes == (own,)
