"""The marks and the corrected chapters of earlier releases become one sheet."""

import json
import shutil
from pathlib import Path

import pytest

import supfl_core as sf
from supfl_core.marking import IDLE, Clear, Finish, Redo, Undo
from tests.marking.clips import put, sheet_path

FIRST_RELEASE = Path(__file__).parents[1] / "fixtures/v1/marking"
CHAPTERS = [(0, IDLE), (2, ""), (5.05, "pour"), (5.1, "pour"), (9, IDLE), (12, "stir")]
STEPS = [("Chapter 1", 2, 5.05), ("pour", 5.05, 5.1), ("pour", 5.1, 9), ("stir", 12, 20)]


def write(store, kind, marks, finished, **history):
    """As the second release did."""
    pins = {f"{kind}-{i}": {"time": time, "name": name} for i, (time, name) in enumerate(marks)}
    content = {"format": f"supfl-{kind}", "version": 2, "video": "a", "pins": pins}
    path = sheet_path(store, "a").with_name(f"a-c4a2267106.{kind}.json")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(content | {"finished": finished} | history))
    return path


def steps(task, solved=True):
    video, method = task.video("a"), sf.make_method("chapters")
    summary = method.summarize(video, k=7)
    summary = sf.corrected(task, video, summary, method=method if solved else None)
    return [(step.name, step.start, step.end) for step in summary.steps]


@pytest.mark.parametrize("finished", [False, True])
def test_corrections_keep_their_steps_and_train_only_once_they_are_finished(store, task, finished):
    path = write(store, "chapters", CHAPTERS, finished)
    before = path.read_bytes()
    assert steps(task) == steps(task, solved=False) == STEPS
    assert bool(sf.with_marks(task).video("a").marks) == finished

    store.apply("a", Finish())
    video = sf.with_marks(task).video("a")
    assert [(mark.time, mark.name) for mark in video.marks] == [c for c in CHAPTERS if c[1] != IDLE]
    assert (video.marks_at, video.idle, video.boundaries) == ("start", ((0, 2), (9, 12)), ())
    assert steps(task) == STEPS and path.read_bytes() == before


def test_marks_beside_corrections_train_as_before_and_change_none_of_their_steps(store, task):
    marks = [(3, "wait"), (7, "pour"), (10, "rest"), (12.001, "pour"), (19, "serve")]
    write(store, "chapters", CHAPTERS, False)
    write(store, "marks", marks, True)
    video = sf.with_marks(task).video("a")
    assert [(mark.time, mark.name) for mark in video.marks] == marks and not video.boundaries
    assert steps(task) == steps(task, solved=False) == [("wait", 2, 5.05), *STEPS[1:]]

    store.apply("a", Clear(), "chapters")
    assert [name for name, _, _ in steps(task)] == [name for _, name in marks]


def test_one_undo_brings_back_the_marks_that_finished_corrections_hid(store, task):
    marks = [(3, "wait"), (19, "serve")]
    write(store, "marks", marks, True)
    write(store, "chapters", CHAPTERS, True)
    assert steps(task) == STEPS

    store.apply("a", Undo())
    assert [(mark.time, mark.name) for mark in sf.with_marks(task).video("a").marks] == marks
    assert steps(task)[:3] == [("wait", 2, 5.05), *STEPS[1:3]]
    assert store.apply("a", Undo()).marks == tuple(sf.Mark(*mark) for mark in marks)
    for _ in range(2):
        store.apply("a", Redo())
    assert steps(task) == STEPS


def test_corrections_are_undone_and_redone_one_by_one(store, task):
    def change(key, before, after):
        pins = ({key: {"time": time, "name": name}} for time, name in (before, after))
        return dict(zip(("before", "after"), pins, strict=True)) | {"author": "an old tab"}

    undos = [
        change("chapters-1", (8, "pour"), (7, "pour")),
        change("chapters-1", (8, "mix"), (8, "pour")),
    ]
    redos = [change("chapters-0", (0, "cut"), (0, "peel"))]
    write(store, "chapters", [(0, "cut"), (8, "mix")], False, undos=undos, redos=redos)
    for edit, first, cut, second in [
        (Redo(), "peel", 8, "mix"),
        (Undo(), "cut", 8, "mix"),
        (Undo(), "cut", 8, "pour"),
        (Undo(), "cut", 7, "pour"),
    ]:
        store.apply("a", edit)
        assert steps(task) == [(first, 0, cut), (second, cut, 20)]
    assert not store.apply("a", Undo()).pins


def test_the_first_releases_marks_of_starts_open_with_their_history(store, task):
    shutil.copytree(FIRST_RELEASE, store.folder)

    def trains():
        video = sf.with_marks(task).video("a")
        return [(mark.time, mark.name) for mark in video.marks], video.marks_at

    assert trains() == ([(1.5, "crème"), (9, "")], "start")
    assert {0, 4.2, 12} <= {start for _, start, _ in steps(task)}
    put(store, (15, "later"))
    assert trains() == ([(1.5, "crème"), (9, ""), (15, "later")], "start")
    store.apply("a", Undo())
    (store.folder / "a-c4a2267106.chapters.json").unlink()
    sheet_path(store, "a").unlink()
    store.apply("a", Redo(), author="tab")
    assert trains() == ([(1.5, "crème"), (11, "")], "start")
