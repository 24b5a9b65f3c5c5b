"""Segments follow the length of the steps, unless something states them."""

from unittest.mock import Mock

import numpy as np
import pytest

import supfl_core as sf
from supfl_core.datasets import pending
from supfl_core.marking import Add, Finish, MarkStore
from supfl_core.project import targets
from supfl_core.signals.sources import recut
from tests.datasets.folders import frames, noted, write


def marks(gap, video="a"):
    return "video,time,marks\n" + "".join(f"{video},{0.5 + gap * i},middle\n" for i in range(4))


def cut(task):
    return task.spec.fps, task.spec.segment_frames, task.spec.stride_frames


@pytest.fixture
def arrays(tmp_path):
    files = {f"features/{name}.npy": frames(n) for name, n in {"a": 900, "b": 800}.items()}
    return write(tmp_path / "arrays", files | {"task.toml": "fps = 10"})


@pytest.mark.parametrize("gap, stride", [(25, 8), (9, 8), (5, 4), (3, 2), (1.5, 1), (0.2, 1)])
def test_a_step_gets_ten_strides_where_the_frames_allow(arrays, gap, stride):
    assert cut(sf.load_task(write(arrays, {"marks.csv": marks(gap)}))) == (10, 2 * stride, stride)


def test_true_steps_count_by_their_own_length(arrays):
    write(arrays, {"steps.csv": "video,start,end,step\na,1,4,x\na,50,53,y"})
    assert cut(sf.load_task(arrays)) == (10, 4, 2)


def test_stated_segments_stay(arrays):
    write(arrays, {"marks.csv": marks(1)})
    assert cut(sf.load_task(arrays, segment_frames=12)) == (10, 12, 6)
    assert cut(sf.load_task(arrays, spec=sf.FeatureSpec(10))) == (10, 16, 8)
    write(arrays, {"task.toml": "fps = 10\nstride_frames = 5"})
    assert cut(sf.load_task(arrays)) == (10, 16, 5)


def test_test_videos_have_no_say(arrays):
    splits = {"splits/train.split1.bundle": "a", "splits/test.split1.bundle": "b"}
    assert cut(sf.load_task(write(arrays, splits | {"marks.csv": marks(1, "b")}))) == (10, 16, 8)


def test_segments_stay_within_what_training_takes(arrays):
    write(arrays, {"features/a.npy": frames(50_000), "marks.csv": marks(1)})
    assert cut(sf.load_task(arrays)) == (10, 8, 4)


def test_marks_that_the_fitted_segments_part_are_not_reported_as_one(arrays):
    assert not noted(sf.load_task(write(arrays, {"marks.csv": marks(0.3)})), "one segment")
    assert noted(sf.load_task(arrays, segment_frames=16), "one segment")


def test_marks_from_the_app_count_once_they_are_finished(arrays):
    store = MarkStore(task := sf.load_task(arrays))
    store.apply("a", Add({f"m{i}": sf.Mark(3.0 * i + 1, "x") for i in range(4)}))
    assert cut(sf.with_marks(task)) == (10, 16, 8)
    store.apply("a", Finish())
    assert cut(task) == (10, 16, 8) and cut(sf.with_marks(task)) == (10, 4, 2)


def test_the_apps_extraction_is_at_the_rate_of_its_marks(folder):
    task = sf.load_task(write(folder, {"task.toml": 'backbone = "quick"'}))
    store = MarkStore(task)
    store.apply("a", Add({f"m{i}": sf.Mark(0.3 * i + 1, "x") for i in range(4)}))
    store.apply("a", Finish())
    context = Mock(workspace=store.workspace)
    targets.extract(context, {"path": str(folder)})
    assert sf.with_marks(task).spec.fps == 10 and not pending(sf.with_marks(task))


def test_short_steps_raise_the_rate_of_motion_and_not_the_backbones(folder):
    plain = sf.prepare(sf.load_task(write(folder, {"task.toml": 'backbone = "quick"'})))
    task = sf.load_task(write(folder, {"marks.csv": marks(0.3)}))
    assert cut(plain) == (6, 2, 1) and cut(task) == (10, 2, 1)  # The clips have 10 frames a second.
    assert len(pending(task)) == 2 and not pending(sf.load_task(folder, signals="video"))
    fine, coarse = task.video("a"), plain.video("a")
    between = np.interp(fine.centres, coarse.centres, coarse.signals["video"][:, 0])
    assert np.corrcoef(fine.signals["video"][:, 0], between)[0, 1] > 0.9

    (folder / "marks.csv").unlink()
    for video in (recut(coarse, task.spec), sf.load_task(folder, spec=task.spec).video("a")):
        assert video.spec == task.spec and np.array_equal(video.features, fine.features)
