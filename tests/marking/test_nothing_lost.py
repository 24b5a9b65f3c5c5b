import json
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from supfl_core.base.annotations import Mark
from supfl_core.base.errors import FormatError, StorageError
from supfl_core.marking import Add, Finish, MarkStore, corrected, with_marks
from supfl_core.task import Task
from tests.marking.clips import frames, sheet_path, three_chapters

TESTS = Path(__file__).parents[1]
PRELUDE = """
import resource, signal, sys
from supfl_core.base.annotations import Mark
from supfl_core.task import Task
from supfl_core.marking import Add, MarkStore
from tests.marking.clips import frames
store = MarkStore(Task.from_arrays({"a": frames()}, fps=4, name="clips"))
"""


def writer(script):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    return subprocess.Popen([sys.executable, "-c", PRELUDE + script], cwd=TESTS.parent, **pipes)


def test_a_kill_in_the_middle_of_a_write(store):
    store.apply("a", Add({"x": Mark(1.0)}))
    # The kernel kills the process as its write passes the hundredth byte, with the lock held.
    script = """
store.apply("a", Add({"y": Mark(2.0)}))
signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
store.apply("a", Add({"torn": Mark(3.0)}))
"""
    with writer(script) as process:
        assert process.wait() == -signal.SIGXFSZ
    assert [draft.stat().st_size for draft in store.folder.glob(".draft-*")] == [100]
    assert set(store.sheet("a").pins) == {"x", "y"}
    assert len(store.apply("a", Add({"z": Mark(4.0)})).pins) == 3


def test_a_full_disk(store, monkeypatch):
    store.apply("a", Add({"x": Mark(1.0)}))
    before = sheet_path(store, "a").read_bytes()
    monkeypatch.setattr("supfl_core.system.storage.draft_name", lambda _: ".draft-next.json")
    (store.folder / ".draft-next.json").symlink_to("/dev/full")
    with pytest.raises(StorageError, match="No space left"):
        store.apply("a", Add({"y": Mark(2.0)}), receipt="r")
    assert sheet_path(store, "a").read_bytes() == before
    assert len(store.apply("a", Add({"y": Mark(2.0)}), receipt="r").pins) == 2


def test_two_processes_and_two_threads_mark_one_video(store):
    script = """
print(flush=True)
who = input()
for i in range(30):
    store.apply("a", Add({f"{who}{i}": Mark(i / 2)}), author=who)
"""

    def mark(who):
        for i in range(30):
            store.apply("a", Add({f"{who}{i}": Mark(i / 2)}), author=who)

    with writer(script) as p, writer(script) as q, ThreadPoolExecutor() as threads:
        assert p.stdout.readline() and q.stdout.readline()
        jobs = [threads.submit(process.communicate, who) for process, who in [(p, b"p"), (q, b"q")]]
        for job in [*jobs, threads.submit(mark, "r"), threads.submit(mark, "s")]:
            job.result()
    assert set(store.sheet("a").pins) == {f"{who}{i}" for who in "pqrs" for i in range(30)}


def with_entry(**entries):
    return lambda text: json.dumps(json.loads(text) | entries)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda text: text[:40], "damaged"),
        (lambda text: "", "damaged"),
        (lambda text: "[1]", "not a SupFL sheet file"),
        (with_entry(version=5), "newer SupFL"),
        (with_entry(pins={"x": {"time": "soon", "name": ""}}), "damaged"),
        (with_entry(pins={"x": {"time": float("nan"), "name": ""}}), "damaged"),
        (with_entry(pins=[]), "damaged"),
        (with_entry(undos=[{}]), "damaged"),
    ],
)
def test_a_file_that_cannot_be_read_is_refused_and_kept(store, task, spoil, cause):
    store.apply("b", Add({"x": Mark(1.0)}))
    path = sheet_path(store, "b")
    spoiled = spoil(path.read_text())
    path.write_text(spoiled)
    with pytest.raises(FormatError, match=cause):
        store.apply("b", Add({"y": Mark(2.0)}))
    assert path.read_text() == spoiled

    marked = with_marks(task)
    assert not marked.annotated and str(path) in marked.notes[0]
    assert store.work.set_aside(path).read_text() == spoiled
    assert store.sheet("b").marks == task.video("b").marks


def test_damaged_corrections_are_not_passed_over(store, task):
    store.folder.mkdir(parents=True)
    sheet_path(store, "a").with_name("a-c4a2267106.chapters.json").write_text("{")
    with pytest.raises(FormatError, match="marks of video 'a' cannot be read"):
        corrected(task, task.video("a"), three_chapters(task.video("a")))


def test_videos_with_awkward_names_keep_their_own_marks():
    names = ["a b", "a_b", "A_B", "../a_b", "長" * 120]
    store = MarkStore(Task.from_arrays(dict.fromkeys(names, frames()), fps=4))
    for i, name in enumerate(names):
        store.apply(name, Add({"x": Mark(i, "half an emoji \ud83d")}))
        store.apply(name, Finish())
    assert [video.marks[0].time for video in with_marks(store.task).videos] == [0, 1, 2, 3, 4]
    assert len(list(store.folder.glob("*.json"))) == len(names)
