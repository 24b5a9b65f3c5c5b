import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from supfl_core.base.annotations import Mark
from supfl_core.base.errors import InputError
from supfl_core.marking import (
    BOUNDARY,
    Add,
    Clear,
    ConflictError,
    Finish,
    MarkStore,
    Move,
    Redo,
    Remove,
    Rename,
    Sheet,
    Undo,
)
from supfl_core.marking.sheet import edited
from tests.marking.clips import put, sheet_path


def test_edits_are_saved_at_once(store, task):
    store.apply("a", Add({"x": Mark(9.0), "y": Mark(2.00049, "crack"), "z": Mark(4.0)}))
    store.apply("a", Move("x", 1.5))
    store.apply("a", Rename("x", "  take\n bowl "))
    store.apply("a", Remove("z"))
    assert MarkStore(task).sheet("a").marks == (Mark(1.5, "take bowl"), Mark(2.0, "crack"))


def test_editing_starts_from_the_marks_that_came_with_the_task(store):
    first, _ = store.sheet("b").pins
    sheet = store.apply("b", Move(first, 4.0))
    assert sheet.marks == (Mark(4.0), Mark(12.0)) and sheet.finished
    assert store.apply("b", Clear()).marks == store.sheet("b").marks == ()
    assert store.apply("b", Undo()).marks == (Mark(4.0), Mark(12.0))


@pytest.mark.parametrize("time", [-0.1, 25, math.nan, math.inf])
def test_a_time_outside_the_video_is_refused(store, time):
    with pytest.raises(InputError, match="lasts 20 s"):
        store.apply("a", Add({"x": Mark(time)}))
    assert not sheet_path(store, "a").exists()


def test_a_mark_on_the_last_frame_stays_inside_the_video(store):
    assert store.apply("a", Add({"x": Mark(20.04)})).marks == (Mark(19.999),)


def test_a_video_without_marks_is_never_finished(store):
    with pytest.raises(InputError, match="at least one mark"):
        store.apply("a", Finish())
    store.apply("a", Add({"x": Mark(1.0)}))
    assert store.apply("a", Finish()).finished
    assert not store.apply("a", Remove("x")).finished


def test_an_edit_that_is_sent_twice_counts_once(store):
    store.apply("a", Add({"x": Mark(1.0)}))
    store.apply("a", Add({"y": Mark(2.0)}))
    for _ in range(2):
        assert store.apply("a", Undo(), receipt="r").marks == (Mark(1.0),)


def test_undo_and_redo_survive_reopening(store, task):
    store.apply("a", Add({"x": Mark(1.0)}))
    store.apply("a", Move("x", 2.0))
    assert MarkStore(task).apply("a", Undo()).marks == (Mark(1.0),)
    assert MarkStore(task).apply("a", Redo()).marks == (Mark(2.0),)
    store.apply("a", Undo())
    store.apply("a", Move("x", 3.0))
    assert store.apply("a", Redo()).marks == (Mark(3.0),)


def test_one_author_moves_while_another_renames(store):
    store.apply("a", Add({"x": Mark(1.0)}))
    store.apply("a", Rename("x", "pour"), author="left")
    assert store.apply("a", Move("x", 2.0), author="right").marks == (Mark(2.0, "pour"),)
    store.apply("a", Remove("x"), author="left")
    with pytest.raises(ConflictError, match="removed in another tab"):
        store.apply("a", Move("x", 3.0), author="right")


def test_undo_leaves_the_other_authors_work(store):
    store.apply("a", Add({"x": Mark(1.0)}), author="left")
    store.apply("a", Add({"y": Mark(2.0)}), author="left")
    store.apply("a", Add({"z": Mark(3.0)}), author="right")
    store.apply("a", Rename("y", "pour"), author="right")
    with pytest.raises(ConflictError):
        store.apply("a", Undo(), author="left")
    assert store.apply("a", Undo(), author="left").marks == (Mark(2.0, "pour"), Mark(3.0))


def test_pins_are_replaced_in_one_edit_that_one_undo_takes_back(store):
    before = store.apply("a", Add({"x": Mark(1.0), "y": Mark(2.0)})).pins
    sheet = store.apply("a", Add({"x": Mark(3.0), "z": Mark(4.0)}, replacing=("x", "y")))
    assert sheet.pins == {"x": Mark(3.0), "z": Mark(4.0)}
    assert store.apply("a", Undo()).pins == before


def test_a_mark_of_a_start_takes_its_boundary_along(store):
    store.apply("a", Add({"x": Mark(1.0, "cut")}, marks_at="start"))
    assert store.apply("a", Move("x", 2)).marks == (Mark(2, BOUNDARY), Mark(2, "cut"))
    assert store.apply("a", Remove("x")).marks == ()


def test_clearing_the_chapters_leaves_the_marks(store):
    put(store, (3, "cut"), 5)
    assert store.apply("a", Clear(), "chapters").marks == (Mark(3, "cut"),)
    with pytest.raises(InputError, match="Corrections are marks now"):
        store.apply("a", Move("cut@3", 4), "chapters")


def edits_of(keys):
    key, time = st.sampled_from(keys), st.integers(0, 19)
    return st.one_of(
        st.builds(lambda k, t: Add({k: Mark(t)}), key, time),
        st.builds(Move, key, time),
        st.builds(Rename, key, st.sampled_from(["", "pour", "flip"])),
        st.builds(Remove, key),
    )


@given(
    st.lists(
        st.tuples(st.just("left"), edits_of("ab")) | st.tuples(st.just("right"), edits_of("cd")),
        max_size=30,
    )
)
def test_undo_retraces_one_authors_states_and_leaves_the_others(script):
    def part(sheet, keys):
        return {key: pin for key, pin in sheet.pins.items() if key in keys}

    sheet, states = Sheet({}), [{}]
    for author, edit in script:
        if isinstance(edit, Move | Rename) and edit.key not in sheet.pins:
            continue
        sheet = edited(sheet, edit, author, 20)
        if part(sheet, "ab") != states[-1]:
            states.append(part(sheet, "ab"))
    theirs = part(sheet, "cd")
    for edit, expected in [(Undo(), states[-2::-1]), (Redo(), states[1:])]:
        for state in expected:
            sheet = edited(sheet, edit, "left", 20)
            assert sheet.pins == state | theirs


def test_undo_and_redo_cover_finished(store):
    def state(edit):
        sheet = store.apply("a", edit)
        return len(sheet.pins), sheet.finished

    edits = [Add({"x": Mark(1.0)}), Finish(), Finish(False), Finish(), Clear()]
    states = [(0, False), *map(state, edits)]
    assert states[1:] == [(1, False), (1, True), (1, False), (1, True), (0, False)]
    assert [state(Undo()) for _ in edits] == states[-2::-1]
    assert [state(Redo()) for _ in edits] == states[1:]


def test_an_edit_that_could_not_be_read_back_is_not_stored(store):
    with pytest.raises(InputError, match="plain text"):
        store.apply("a", Add({"x": Mark(1.0)}), author=5)
    assert not sheet_path(store, "a").exists()
