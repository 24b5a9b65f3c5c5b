import numpy as np
import pytest

import supfl_core as sf
from supfl_core.base.annotations import Mark
from supfl_core.marking import IDLE, IDLE_ENDS, NOT_MARKED, Add, Finish, MarkStore, marks_csv
from tests.marking.clips import put, three_chapters
from tests.marking.folders import recordings


def finish(store, video, *marks, marks_at=None):
    put(store, *marks, video=video, marks_at=marks_at)
    store.apply(video, Finish())


def trains(task):
    return {v.name: (v.marks, v.marks_at, v.idle, v.marked_until, v.fixed) for v in task.annotated}


def test_what_trains_survives_marks_csv_and_further_editing(tmp_path):
    store = MarkStore(sf.load_task(recordings(tmp_path)))
    finish(store, "a", (0, ""), (5, "pour"), (12, IDLE), marks_at="start")
    finish(store, "b", (0, "(Idle)"), (2, IDLE_ENDS), 3, (4, "cut"), 6, (6, IDLE), (9, NOT_MARKED))
    store.apply("c", Add({"x": Mark(1.0, "unfinished")}))
    expected = {
        "a": ((Mark(0), Mark(5, "pour")), "start", ((12, 20),), None, ()),
        "b": ((Mark(4, "cut"),), "middle", ((0, 2), (6, 9)), 9, (sf.Step("cut", 3, 6),)),
    }
    assert trains(sf.with_marks(store.task)) == expected
    assert not {IDLE, IDLE_ENDS, NOT_MARKED} & set(store.step_names())

    (tmp_path / "marks.csv").write_text(marks_csv(store))
    elsewhere = MarkStore(sf.load_task(tmp_path), sf.Workspace(tmp_path / ".elsewhere"))
    assert trains(sf.with_marks(elsewhere.task, elsewhere.workspace)) == expected
    for video in "ab":
        elsewhere.apply(video, Finish(False))
        elsewhere.apply(video, Finish())
    assert trains(sf.with_marks(elsewhere.task, elsewhere.workspace)) == expected


def test_a_step_that_is_marked_by_its_start_ends_at_idle_time(store, task):
    finish(store, "a", (0, "cut"), (4, IDLE), (10, "mix"), (14, NOT_MARKED), marks_at="start")
    video = sf.with_marks(task).video("a")
    assert video.centres[video.representatives].tolist() == [2, 12]


def test_idle_time_alone_cannot_be_finished(store):
    with pytest.raises(sf.InputError, match="one mark of a step"):
        finish(store, "a", (1, IDLE))


def test_idle_time_is_a_gap_in_the_steps(store, task):
    put(store, (5, IDLE), (12, IDLE_ENDS))
    result = sf.corrected(task, task.video("a"), three_chapters(task.video("a")))
    assert [(step.start, step.end) for step in result.steps] == [(0, 5), (12, 20)]
    assert [(chapter.start, chapter.end) for chapter in result.chapters] == [(0, 12), (12, 20)]


def test_a_long_unmarked_tail_is_noted_until_the_user_explains_it(tmp_path):
    def tails(task):
        return [note.partition(": ")[2] for note in task.notes if note.kind == "tail"]

    marks = {"a": [2, 6, 10, 14, 18], "b": [2, 4]}
    rows = "".join(f"{video},{time}\n" for video in marks for time in marks[video])
    (recordings(tmp_path, "ab") / "marks.csv").write_text(f"video,time\n{rows}")
    in_memory = sf.Task.from_arrays(dict.fromkeys(marks, np.ones((80, 2))), fps=4, marks=marks)
    for task, name in [(sf.load_task(tmp_path), IDLE), (in_memory, NOT_MARKED)]:
        store = MarkStore(task)
        store.apply("b", Add({"more": Mark(6.0)}))
        assert (tails(task), tails(sf.with_marks(task))) == (["b from 0:05."], ["b from 0:07."])
        store.apply("b", Add({"x": Mark(8.0, name)}))
        assert tails(sf.with_marks(task)) == []
