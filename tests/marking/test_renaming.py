import pytest

import supfl_core as sf
from supfl_core.marking import Add, MarkStore, Move, Rename, rename_step, revision, standing
from tests.marking.clips import correct, frames


@pytest.fixture
def store():
    """Video "a" has an unfinished mark and corrections; "b" came with marks, "c" with labels."""
    marks = {"b": [sf.Mark(3, "pour"), sf.Mark(12, "stir")]}
    labels = {"c": ["pour"] * 40 + ["stir"] * 40}
    task = sf.Task.from_arrays(dict.fromkeys("abc", frames()), labels, fps=4, marks=marks)
    store = MarkStore(task)
    store.apply("a", Add({"x": sf.Mark(1, "POUR")}))
    correct(store, Rename("cut-0.000", "stir"))
    return store


def names(store):
    return {*sf.with_marks(store.task).steps, *standing(store).names}


def test_a_step_is_renamed_everywhere_and_again(store):
    for old, new in [("pour", "Pour"), ("Pour", "fill"), ("fill", "tip")]:
        before = revision(store.task)
        rename_step(store, old, new)
        assert names(store) == {new, "stir"} and revision(store.task) != before


def test_a_merge_can_be_undone(store):
    before = names(store)
    merge = rename_step(store, "pour", "stir")
    assert names(store) == {"stir"}
    assert merge.undo() == [] and names(store) == before
    assert sf.with_marks(store.task).video("c").representative_names == ("pour", "stir")

    merge = rename_step(store, "pour", "stir")
    store.apply("a", Move("x", 2))
    assert merge.undo() == ["a"]


@pytest.mark.parametrize(("old", "new"), [("whisk", "x"), ("pour", " "), ("pour", "(Idle)")])
def test_a_bad_name_changes_nothing(store, old, new):
    before = names(store)
    with pytest.raises(sf.InputError):
        rename_step(store, old, new)
    assert names(store) == before
