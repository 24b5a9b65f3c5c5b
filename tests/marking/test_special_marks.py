from dataclasses import replace

import numpy as np
import pytest

import supfl_core as sf
from supfl_core.base.annotations import Mark
from supfl_core.base.summary import FoundStep
from supfl_core.marking import (
    IDLE,
    IDLE_ENDS,
    NOT_MARKED,
    Add,
    Finish,
    MarkStore,
    Rename,
    marks_csv,
    step_pins,
)
from tests.marking.clips import correct, three_chapters
from tests.marking.folders import recordings


def finish(store, video, *marks):
    store.apply(video, Add({str(time): Mark(time, name) for time, name in marks}))
    store.apply(video, Finish())


def trains(task):
    return {v.name: (v.marks, v.marks_at, v.idle, v.marked_until) for v in task.annotated}


def test_what_trains_survives_marks_csv_and_further_editing(tmp_path):
    store = MarkStore(sf.load_task(recordings(tmp_path)))
    finish(store, "a", (3, "overridden"))
    correct(store, Rename("cut-12.000", IDLE))
    correct(store, Finish())
    finish(store, "b", (0, "(Idle)"), (2, IDLE_ENDS), (4, "cut"), (6, IDLE), (9, NOT_MARKED))
    store.apply("c", Add({"x": Mark(1.0, "unfinished")}))
    expected = {
        "a": ((Mark(0), Mark(5, "pour")), "start", ((12, 20),), None),
        "b": ((Mark(4, "cut"),), "middle", ((0, 2), (6, 9)), 9),
    }
    assert trains(sf.with_marks(store.task)) == expected
    assert not {IDLE, IDLE_ENDS, NOT_MARKED} & set(store.step_names())

    (tmp_path / "marks.csv").write_text(marks_csv(store))
    elsewhere = MarkStore(sf.load_task(tmp_path), sf.Workspace(tmp_path / ".elsewhere"))
    assert trains(elsewhere.task) == expected
    for video in "ab":
        elsewhere.apply(video, Finish(False))
        elsewhere.apply(video, Finish())
    elsewhere.set_marks_at("middle")
    assert trains(sf.with_marks(elsewhere.task, elsewhere.workspace)) == expected


def test_a_step_that_is_marked_by_its_start_ends_at_idle_time(store, task):
    store.set_marks_at("start")
    finish(store, "a", (0, "cut"), (4, IDLE), (10, "mix"), (14, NOT_MARKED))
    video = sf.with_marks(task).video("a")
    assert video.centres[video.representatives].tolist() == [2, 12]


def test_idle_time_alone_cannot_be_finished(store):
    with pytest.raises(sf.InputError, match="one mark of a step"):
        finish(store, "a", (1, IDLE))


@pytest.mark.parametrize(
    ("idle", "steps", "chapters"),
    [
        (["cut-0.000"], [(5, 12), (12, 20)], [(0, 12), (12, 20)]),
        (["cut-5.000"], [(0, 5), (12, 20)], [(0, 12), (12, 20)]),
        (["cut-0.000", "cut-5.000", "cut-12.000"], [], [(0, 20)]),
    ],
)
def test_an_idle_chapter_is_a_gap_in_the_steps(store, task, idle, steps, chapters):
    for key in idle:
        correct(store, Rename(key, IDLE))
    video = task.video("a")
    result = sf.corrected(task, video, replace(three_chapters(video), familiar=False))
    assert [(step.start, step.end) for step in result.steps] == steps
    assert [(chapter.start, chapter.end) for chapter in result.chapters] == chapters
    assert not result.familiar
    assert np.array_equal(np.unique(result.assignment), result.representatives)


def test_a_first_correction_keeps_the_models_idle_time(store, task):
    video = task.video("a")
    found = (FoundStep("cut", 2, 6, 0.4, 6), FoundStep("mix", 9, 17, 0.9, 24))
    summary = replace(three_chapters(video), steps=found)
    store.apply("a", Rename("cut-2.000", "peel"), "chapters", shown=step_pins(summary))
    result = sf.corrected(task, video, summary)
    assert result.idle == summary.idle == ((0, 2), (6, 9), (17, 20))
    assert [step.name for step in result.steps] == ["peel", "mix"]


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
