from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import supfl_core as sf
from supfl_core.base.annotations import Mark
from supfl_core.datasets import load_task
from supfl_core.marking import (
    BOUNDARY,
    IDLE,
    IDLE_ENDS,
    Add,
    Finish,
    MarkStore,
    Undo,
    corrected,
    with_marks,
)
from supfl_core.marking.meaning import honouring
from supfl_core.marking.overlay import revision
from supfl_core.marking.sheet import Sheet
from supfl_core.scores.picks import score_marks
from supfl_core.system.bundled import DEMO_MODEL
from supfl_core.system.workspace import Workspace
from supfl_core.task import Task
from tests.datasets.folders import load, noted, task_folder
from tests.marking.clips import frames, put, sheet_path, three_chapters


def trainable(task, workspace=None):
    return [video.name for video in with_marks(task, workspace).annotated]


def test_only_finished_videos_are_annotated(store, task):
    store.apply("a", Add({"x": Mark(7.0, "pour")}))
    partial = with_marks(task).video("a")
    assert (partial.marks, partial.exhaustive) == ((Mark(7.0, "pour"),), False)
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
    put(store, (3, ""), (12, ""), marks_at="start")
    store.apply("a", Finish())
    video = with_marks(task).video("a")
    assert (video.marks, video.marks_at) == ((Mark(3), Mark(12)), "start")
    assert video.centres[video.representatives].tolist() == [7.5, 16.0]


def test_training_is_exact_where_the_user_was_and_loose_elsewhere(store, task):
    put(store, (1, "wait"), 4, (6, "pour"), 9, (11, "stir"), (15, IDLE), (17, IDLE_ENDS))
    video = with_marks(task).video("a")
    assert [mark.time for mark in video.marks] == [1, 6, 11] and video.idle == ((15, 17),)
    assert (video.boundaries, video.fixed) == ((4, 9), (sf.Step("pour", 4, 9),))


def test_a_few_marks_do_not_displace_the_tasks_own_labels():
    task = Task.from_arrays({"a": frames()}, {"a": ["cut"] * 40 + ["mix"] * 40}, fps=4)
    put(MarkStore(task), (3, "cut"))
    assert with_marks(task).annotated[0].representative_names == ("cut", "mix")


def sure_of_three(video):
    summary = three_chapters(video)
    steps = (replace(s, confidence=c) for s, c in zip(summary.steps, (0.3, 0.5, 0.7), strict=True))
    return replace(summary, steps=tuple(steps))


def told(task, summary, **options):
    steps = corrected(task, task.video("a"), summary, **options).steps
    return [(step.name, step.start, step.end, step.source, step.confidence) for step in steps]


def test_an_edit_vouches_only_for_what_it_touched(store, task):
    summary = sure_of_three(task.video("a"))
    assert corrected(task, task.video("a"), summary) is summary
    put(store, (13, "serve"), (18, "serve"))
    assert told(task, summary) == [
        ("Chapter 1", 0, 5, "model", 0.3),
        ("pour", 5, 12, "model", 0.5),
        ("serve", 12, 20, "person", 1),
    ]
    put(store, 4.2)
    assert [step[1:] for step in told(task, summary)[:2]] == [
        (0, 4.2, "model", None),
        (4.2, 12, "model", None),
    ]
    assert not corrected(task, task.video("a"), summary).finished


def test_finishing_keeps_the_steps_that_were_seen_but_trains_on_no_boundary_of_the_models(
    store, task
):
    video = task.video("a")
    before = put(store, (6, ""), (7, "pour"), 12, (15, IDLE), (17, IDLE_ENDS))
    seen = corrected(task, video, sure_of_three(video))
    store.apply("a", Finish(steps=seen.steps))
    expected = [(step.start, step.end, "person", 1) for step in seen.steps]
    for method in (sf.make_method("chapters"), sf.make_method("even")):
        other = method.summarize(video, k=5)
        assert [step[1:] for step in told(task, other, method=method)] == expected
        assert corrected(task, video, other).finished
    trains = with_marks(task).video("a")
    assert trains.representative_names == ("", "pour", "", "")
    assert (trains.boundaries, trains.fixed, trains.idle) == ((12,), (), ((15, 17),))
    assert store.apply("a", Finish(False)).pins.keys() == before.pins.keys()
    assert store.apply("a", Undo()).finished


def test_finished_marks_are_all_the_steps_unless_they_stop_early(store, task):
    video, method = task.video("a"), sf.make_method("even")
    summary = method.summarize(video, k=6)
    put(store, (1, "cut"), (2, "mix"))
    store.apply("a", Finish())
    early = corrected(task, video, summary, method=method)
    assert not early.finished and early.steps[-1].source == "model"
    put(store, (15, "fry"))
    for given_method in (None, method):
        whole = corrected(task, video, summary, method=given_method)
        assert whole.finished and [step.name for step in whole.steps] == ["cut", "mix", "fry"]


def test_finishing_with_no_model_fixes_the_steps_and_only_the_boundaries_that_were_set():
    """Nobody has looked at the other boundaries, so each later model may place them better."""
    task, method = load_task("demo"), sf.load_method(DEMO_MODEL)
    video, store = task.video("pancakes-03"), MarkStore(task)
    put(store, *((s.start + 0.3, s.name) for s in video.steps), video=video.name)
    put(store, cut := round(video.steps[1].start, 3), video=video.name)
    store.apply(video.name, Finish())

    def error(method):
        summary = corrected(task, video, method.summarize(video), method=method)
        assert summary.finished and cut in [t for s in summary.steps for t in (s.start, s.end)]
        assert [step.name for step in summary.steps] == [step.name for step in video.steps]
        return sum(abs(a.end - b.end) for a, b in zip(summary.steps, video.steps, strict=True))

    assert error(method) < error(sf.make_method("even"))
    assert with_marks(task).video(video.name).boundaries == (cut,)


@given(
    st.dictionaries(
        st.integers(1, 199), st.sampled_from(["cut", "mix", BOUNDARY, IDLE]), min_size=1, max_size=9
    ),
    st.booleans(),
)
def test_every_mark_holds_in_a_summary_that_no_model_solves_again(names, finished):
    video = Task.from_arrays({"a": frames()}, fps=4).videos[0]
    sheet = Sheet({str(i): Mark(i / 10, name) for i, name in names.items()}, finished)
    result = honouring(sheet, video, None, three_chapters(video))
    times = [time for step in result.steps for time in (step.start, step.end)]
    assert times == sorted(times) and len(result.assignment) == video.n_segments
    for mark in sheet.marks:
        holding = [step for step in result.steps if step.start <= mark.time < step.end]
        if mark.name == BOUNDARY:
            assert all(step.start == mark.time for step in holding)
        else:
            assert [step.name for step in holding] == [mark.name] * (mark.name != IDLE)


def test_the_revision_follows_every_mark(store, task):
    before = revision(store, with_marks(task))
    put(store, 4.0)
    assert revision(store, with_marks(task)) != before


def test_names_that_differ_in_case_are_one_step(store, task):
    store.apply("a", Add({"x": Mark(7.0, "Pour milk")}))
    store.apply("a", Finish())
    store.apply("b", Add({"x": Mark(7.0, "pour milk")}))
    assert with_marks(task).steps == ("Pour milk",)


def test_the_stages_follow_the_work(store):
    assert store.stages() == {"a": "unmarked", "b": "finished"}
    store.apply("a", Add({"x": Mark(2.0, "crack")}))
    sheet_path(store, "b").write_text("")
    assert store.stages() == {"a": "started", "b": "unreadable"}
    store.apply("a", Finish(steps=three_chapters(store.task.video("a")).steps[1:2]))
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
