"""Extracting features ahead of their use."""

import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from supfl_core.base.errors import FormatError, InputError, NetworkError
from supfl_core.datasets import load_task, pending, prepare
from supfl_core.datasets.extraction import ready_to_train
from supfl_core.system.workspace import Workspace
from supfl_core.video import decode
from tests.datasets.folders import noted, write
from tests.video.clips import write_clip


def test_prepare_extracts_only_what_is_due(folder):
    task, reports = load_task(folder), []
    prepare(task, [task.video("b")])
    assert [video.name for video in pending(task)] == ["a"]
    prepare(task, progress=lambda done, total, what: reports.append((done, total, what)))
    assert reports == sorted(reports) and reports[-1] == (10, 10, "a")
    assert pending(load_task(folder)) == []
    assert all(len(video.features) == video.n_segments for video in task.videos)


def test_a_workers_features_land_in_the_callers_workspace(folder, tmp_path_factory):
    mine = Workspace(tmp_path_factory.mktemp("mine"))
    with ThreadPoolExecutor(1) as executor:
        prepare(load_task(folder), executor=executor, workspace=mine)
    assert pending(load_task(folder, workspace=mine)) == []


def test_a_worker_that_cannot_see_a_video_is_an_error(folder):
    task = load_task(folder)
    (folder / "videos/a.mp4").unlink()
    with ThreadPoolExecutor(1) as executor, pytest.raises(InputError, match="cannot see"):
        prepare(task, executor=executor)


def test_broken_videos_are_named_and_skipped(folder):
    task = load_task(write(folder, {"videos/c.mp4": b"junk"}))
    assert len(task.videos) == 2 and noted(task, "Broken", "c.mp4")
    write(folder, {"videos/b.MOV": b"junk"})
    ready = prepare(task)
    assert [video.name for video in ready.videos] == ["a"] and noted(ready, "Broken", "b.MOV")
    assert [note.kind for note in ready.notes if "b.MOV" in note] == ["broken"]
    write(folder, {"videos/a.mp4": b"junk"})
    with pytest.raises(FormatError, match=r"a\.mp4"):
        load_task(folder)


@pytest.mark.parametrize(
    ("placement", "expected"),
    [
        ({}, []),
        ({"workers": None}, []),  # 13 s of video do not pay for a process.
        ({"workers": 2}, [(2, None)]),
        ({"scheduler": "cluster"}, [(None, "cluster")]),
    ],
)
def test_where_the_work_runs(folder, monkeypatch, placement, expected):
    asked = []

    def executor(workers, scheduler):
        asked.append((workers, scheduler))
        return ThreadPoolExecutor(1)

    monkeypatch.setattr("supfl_core.system.executors.executor", executor)
    task = prepare(load_task(folder), **placement)
    assert pending(task) == []
    prepare(task, **placement)  # With nothing due, no worker starts.
    assert asked == expected


@pytest.mark.parametrize("placement", [{"workers": 0}, {"workers": 2, "scheduler": "cluster"}])
def test_a_bad_placement_is_refused(folder, placement):
    with pytest.raises(InputError, match="workers"):
        prepare(load_task(folder), **placement)


@pytest.mark.parametrize("pooled", [False, True])
def test_a_video_that_is_wanted_meanwhile_passes_those_that_wait(folder, pooled):
    for seconds, name in enumerate("cde"):
        write_clip(folder / f"videos/{name}.mp4", seconds=2 - seconds / 2)
    ended, reordered = [], threading.Event()

    class Paced(ThreadPoolExecutor):
        """Holds back all but the first video until one has been put in the queue again."""

        submitted = 0

        def submit(self, work, *arguments):
            self.submitted += 1
            is_first = self.submitted == 1
            if self.submitted > 6:
                reordered.set()
            return super().submit(lambda: (is_first or reordered.wait(60)) and work(*arguments))

    with Paced(1) as pool:
        prepare(
            load_task(folder),
            executor=pool if pooled else None,
            progress=lambda done, total, name: ended.append(name),
            first=lambda: ["b", "e"] if ended else ["b"],
        )
    order = list(dict.fromkeys(ended))
    assert order[0] == "b" and order.index("e") < order.index("c") and sorted(order) == [*"abcde"]


def test_motion_is_there_to_train_on_when_the_backbone_cannot_be_had(folder, monkeypatch):
    def offline(spec):
        raise NetworkError("No network.")

    write(folder, {"marks.csv": "video,time\na,1\na,8", "task.toml": "fps = 2"})
    monkeypatch.setattr("supfl_core.video.backbones.fetched_weights", offline)
    with pytest.raises(NetworkError):
        prepare(task := load_task(folder))
    ready = ready_to_train(task)
    assert ready.spec.signals == ("motion",) and not pending(ready) and len(pending(task)) == 2
    assert ready.video("a").features.shape[1] == 48
    monkeypatch.setattr("supfl_core.video.backbones.fetched_weights", lambda spec: None)
    whole = prepare(load_task(folder, backbone="quick"))
    assert ready_to_train(whole) is whole


@pytest.mark.parametrize("cache_gb, passes", [("20", 2), ("0.0001", 4)])
def test_a_video_is_decoded_once_if_its_pictures_fit_the_cache(
    folder, tmp_path_factory, monkeypatch, cache_gb, passes
):
    other = Workspace(tmp_path_factory.mktemp("other"))
    alone = load_task(folder, signals="video", fps=15, workspace=other).video("a").signals["video"]
    decoded, timed_frames = [], decode.timed_frames
    monkeypatch.setattr(decode, "timed_frames", lambda *a: decoded.append(a) or timed_frames(*a))
    monkeypatch.setenv("SUPFL_CACHE_GB", cache_gb)
    task = prepare(load_task(folder, fps=15))
    assert len(decoded) == passes and np.array_equal(task.video("a").signals["video"], alone)
    assert not list(Workspace.default().cache.folder.glob("video-pictures/*"))
