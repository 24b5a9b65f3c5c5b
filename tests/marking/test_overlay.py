from dataclasses import replace

import numpy as np
import pytest

import supfl_core as sf
from supfl_core.base.annotations import Mark
from supfl_core.base.task import Task
from supfl_core.datasets import load_task
from supfl_core.marking import (
    Add,
    Clear,
    Finish,
    MarkStore,
    Move,
    Remove,
    Rename,
    Undo,
    corrected,
    with_marks,
)
from supfl_core.marking.overlay import revision
from supfl_core.scores.picks import score_marks
from supfl_core.system.workspace import Workspace
from tests.datasets.folders import load, noted, task_folder
from tests.marking.clips import correct, frames, three_chapters


def spans(summary):
    return [(chapter.start, chapter.end, chapter.name) for chapter in summary.chapters]


def trainable(task, workspace=None):
    return [video.name for video in with_marks(task, workspace).annotated]


def test_only_finished_videos_train(store, task):
    store.apply("a", Add({"x": Mark(7.0, "pour")}))
    assert trainable(task) == ["b"]
    store.apply("a", Finish())
    store.apply("b", Finish(False))
    assert trainable(task) == ["a"]
    assert with_marks(task).steps == ("pour",)


def test_visitors_do_not_see_each_others_marks(store, task):
    store.apply("a", Add({"x": Mark(7.0)}))
    store.apply("a", Finish())
    assert trainable(task, Workspace.default().for_visitor("other")) == ["b"]


def test_marks_of_starts_train_on_the_middles_between_them(store, task):
    store.set_marks_at("start")
    video = with_marks(task).video("b")
    assert video.centres[video.representatives].tolist() == [7.5, 16.0]


def test_corrections_reach_the_summary(store, task):
    video = task.video("a")
    summary = three_chapters(video)
    assert corrected(task, video, summary) is summary
    correct(store, Move("cut-5.000", 4.2))
    correct(store, Add({"x": Mark(2.0)}))
    correct(store, Remove("cut-12.000"))
    correct(store, Rename("cut-0.000", "wait"))
    result = corrected(task, video, summary)
    assert spans(result) == [(0, 2, "wait"), (2, 4.2, "Chapter 2"), (4.2, 20, "pour")]
    # The first and last keep a pick of the model's; the second holds none and takes its middle.
    assert video.centres[result.representatives].tolist() == [1.0, 3.0, 6.0]
    for chapter in result.chapters:
        inside = (chapter.start <= video.centres) & (video.centres < chapter.end)
        assert set(result.assignment[inside]) == {chapter.representative}
    correct(store, Clear())
    assert corrected(task, video, summary) is summary


def sure_of_three(video):
    summary = three_chapters(video)
    steps = (replace(s, confidence=c) for s, c in zip(summary.steps, (0.3, 0.5, 0.7), strict=True))
    return replace(summary, steps=tuple(steps))


def vouched(task, summary):
    result = corrected(task, task.video("a"), summary)
    return [(step.source, step.confidence) for step in result.steps], result.finished


def test_an_edit_vouches_for_what_it_touched_and_finished_for_all(store, task):
    summary, person = sure_of_three(task.video("a")), ("person", 1)
    correct(store, Move("cut-5.000", 5.1))
    assert vouched(task, summary) == ([person, person, ("model", 0.7)], False)
    correct(store, Finish())
    assert vouched(task, summary) == ([person] * 3, True)
    correct(store, Finish(False))
    correct(store, Rename("cut-12.000", "serve"))
    correct(store, Move("cut-5.000", 5))
    assert vouched(task, summary) == ([("model", 0.3), ("model", 0.5), person], False)
    # Another model never said what the first one did, so it lends those steps no confidence.
    other = replace(summary, steps=(replace(summary.steps[1], start=0.0, end=20.0),))
    assert vouched(task, other) == ([("model", None), ("model", None), person], False)


@pytest.mark.parametrize(
    "edits", [(Finish(), Finish(False)), (Move("cut-5.000", 5.1), Move("cut-5.000", 5))]
)
def test_an_edit_that_is_taken_back_leaves_no_trace(store, task, edits):
    summary = sure_of_three(task.video("a"))
    first, _ = (correct(store, edit) for edit in edits)
    assert corrected(task, task.video("a"), summary) is summary
    again = correct(store, Undo())
    assert (again.pins, again.finished, again.shown) == (first.pins, first.finished, first.shown)


def test_corrections_survive_other_feature_settings(store):
    correct(store, Move("cut-5.000", 4.2))
    coarse = Task.from_arrays({"a": frames()}, fps=4, segment_frames=12, name="clips")
    video = coarse.video("a")
    result = corrected(coarse, video, three_chapters(video))
    assert spans(result) == [(0, 4.2, "Chapter 1"), (4.2, 12, "pour"), (12, 20, "Chapter 3")]
    assert len(result.assignment) == video.n_segments == 12


def test_chapters_shorter_than_a_segment_still_give_a_valid_summary(store, task):
    correct(store, Add({"x": Mark(5.05), "y": Mark(5.1), "twin": Mark(5.1), "z": Mark(5.15)}))
    video = task.video("a")
    result = corrected(task, video, three_chapters(video))
    assert [chapter.start for chapter in result.chapters] == [0, 5, 5.05, 5.1, 5.15, 12]
    assert np.array_equal(np.unique(result.assignment), result.representatives)
    assert np.array_equal(result.assignment[result.representatives], result.representatives)


def test_corrections_train_only_when_offered(store, task):
    correct(store, Move("cut-5.000", 4.0))
    assert trainable(task) == ["b"]
    correct(store, Finish())
    video = with_marks(task).video("a")
    assert video.centres[video.representatives].tolist() == [2.0, 8.0, 16.0]
    assert video.representative_names == ("", "pour", "")
    correct(store, Clear())
    assert trainable(task) == ["b"]


@pytest.mark.parametrize(
    ("change", "matters"),
    [
        (lambda store: store.apply("a", Add({"x": Mark(1.0)})), False),
        (lambda store: store.apply("b", Add({"x": Mark(1.0)})), True),
        (lambda store: store.apply("b", Finish(False)), True),
        (lambda store: store.set_marks_at("start"), True),
        (lambda store: correct(store, Move("cut-5.000", 4.0)), True),
    ],
)
def test_the_revision_follows_what_others_can_see(store, task, change, matters):
    before = revision(store, with_marks(task))
    change(store)
    assert (revision(store, with_marks(task)) != before) == matters


def test_names_that_differ_in_case_are_one_step(store, task):
    store.apply("a", Add({"x": Mark(7.0, "Pour milk")}))
    store.apply("a", Finish())
    store.apply("b", Add({"x": Mark(7.0, "pour milk")}))
    assert with_marks(task).steps == ("Pour milk",)


def test_the_stages_follow_the_work(store):
    assert store.stages() == {"a": "unmarked", "b": "finished"}
    store.apply("a", Add({"x": Mark(7.0, "crack")}))
    store.path("b").write_text("")
    assert store.stages() == {"a": "started", "b": "unreadable"}
    correct(store, Finish())
    assert store.stages()["a"] == "finished"
    assert store.step_names() == ("crack", "pour")


def test_corrections_hold_however_the_video_is_opened(tmp_path):
    folder = task_folder(tmp_path / "kitchen")
    task_folder(tmp_path / "garage")
    task = load_task(folder)
    MarkStore(task).apply("a", Add({"x": Mark(7.0, "pour")}))
    MarkStore(task).apply("a", Finish())
    for opened in (load_task(folder / "features" / "a.npy"), load_task(tmp_path, "kitchen")):
        assert with_marks(opened).video("a").marks == (Mark(7.0, "pour"),)
    assert trainable(load_task(tmp_path, "garage")) == []
    assert noted(task, "No video has") and not noted(with_marks(task), "No video has")
    assert noted(with_marks(task), "no steps or marks", ": b.")


def test_edited_marks_are_scored_in_place_of_the_peoples(tmp_path):
    task = load(tmp_path, {"marks.csv": "video,time,user\na,10,ann\na,11,ben\nb,5,ann\nb,6,ben"})
    MarkStore(task).apply("a", Add({"x": Mark(80.0)}))
    MarkStore(task).apply("a", Finish())
    edited, untouched = with_marks(task).videos
    assert score_marks(edited, np.full(edited.n_segments, 12)).recall == 0.5
    assert list(untouched.user_marks) == ["ann", "ben"]


def test_an_array_in_place_of_the_video_is_refused():
    task = load_task("demo")
    summary = sf.make_method("even").summarize(task.videos[0], k=3)
    with pytest.raises(sf.InputError, match="Expected one Video"):
        sf.corrected(task, task.videos[0].features, summary)
