"""The marks and the corrected chapters of earlier releases become one sheet."""

import json
import shutil
from pathlib import Path

import pytest

import supfl_core as sf
from supfl_core.marking import IDLE, Finish, Redo, Undo
from tests.marking.clips import put

FIRST_RELEASE = Path(__file__).parents[1] / "fixtures/v1/marking"
CHAPTERS = [(0, IDLE), (2, ""), (5.05, "pour"), (5.1, "pour"), (9, IDLE), (12, "stir")]
STEPS = [("Chapter 1", 2, 5.05), ("pour", 5.05, 5.1), ("pour", 5.1, 9), ("stir", 12, 20)]


def write(store, kind, marks, finished):
    """As the second release did."""
    pins = {f"{kind}-{i}": {"time": time, "name": name} for i, (time, name) in enumerate(marks)}
    content = {"format": f"supfl-{kind}", "version": 2, "video": "a", "pins": pins}
    path = store.path("a").with_name(f"a-c4a2267106.{kind}.json")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(content | {"finished": finished}))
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


def test_marks_beside_corrections_train_as_before_and_hold_in_the_steps(store, task):
    marks = [(3, "wait"), (7, "pour"), (19, "serve")]
    write(store, "chapters", CHAPTERS, False)
    write(store, "marks", marks, True)
    video = sf.with_marks(task).video("a")
    assert [(mark.time, mark.name) for mark in video.marks] == marks and not video.boundaries
    found = steps(task)
    assert found[:3] == [("wait", 2, 5.05), *STEPS[1:3]]
    assert [name for name, _, _ in found[3:]] == ["stir", "serve"]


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
    store.path("a").unlink()
    store.apply("a", Redo(), author="tab")
    assert trains() == ([(1.5, "crème"), (11, "")], "start")
