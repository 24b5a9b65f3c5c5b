"""Named signals in `Task.from_arrays`: one grid, gaps, lengths and the join."""

import pickle

import numpy as np
import pytest

import supfl_core as sf
from supfl_core.base.errors import InputError
from supfl_core.signals.sources import in_memory
from tests.datasets.folders import frames, noted

FPS = {"video": 3, "joints": 30}


def task_of(labels=None, fps=FPS, **signals):
    signals = {"video": frames(60, 8), "joints": frames(600, 2, seed=1)} | signals
    return sf.Task.from_arrays({"a": signals}, labels and {"a": labels}, fps=fps)


def test_each_signal_is_averaged_over_the_segments_of_the_slowest():
    task = task_of()
    video, alone = task.videos[0], sf.Task.from_arrays({"a": frames(60, 8)}, fps=3).videos[0]
    assert task.spec.signals == ("joints", "video") and task.notes == ()
    np.testing.assert_array_equal(video.times, alone.times)
    np.testing.assert_allclose(video.signals["video"], alone.features, atol=1e-6)
    joints = [frames(600, 2, seed=1)[10 * i : 10 * i + 30].mean(axis=0) for i in range(58)]
    np.testing.assert_allclose(video.signals["joints"], joints, atol=1e-6)


def test_the_join_ignores_units_and_gives_each_signal_the_same_variance():
    features = task_of().videos[0].features
    loud = task_of(joints=frames(600, 2, seed=1) * [1e6, 1e-4] + [5e6, 0]).videos[0].features
    np.testing.assert_allclose(loud, features, atol=1e-4)
    assert [features[:, :2].var(axis=0).sum(), features[:, 2:].var(axis=0).sum()] == pytest.approx(
        [1, 1], abs=1e-4
    )
    assert not task_of(joints=np.full(600, 0.1)).videos[0].features[:, 0].any()


def test_gaps_are_filled_along_a_line_and_noted():
    ramp = np.arange(600.0)[:, None] * [1, 1, 1]
    whole = task_of(joints=ramp).videos[0].signals["joints"]
    ramp[200:400, 0], ramp[7, 1], ramp[:, 2] = np.nan, np.inf, np.nan
    task = task_of(joints=ramp)
    filled = task.videos[0].signals["joints"]
    np.testing.assert_allclose(filled[20:38, 0], whole[20:38, 0], atol=1e-3)
    np.testing.assert_allclose(filled[:, 1], whole[:, 1], atol=0.5)
    assert not filled[:, 2].any()
    assert noted(task, "Gaps", "joints in a", "201 of 600") and noted(task, "no value", "(2)")


@pytest.mark.parametrize(("rows", "word"), [(590, "shorter"), (610, "longer")])
def test_a_slightly_different_length_keeps_the_grid_and_is_noted(rows, word):
    task = task_of(joints=frames(rows, 2))
    assert task.videos[0].duration == 20 and noted(task, word, "joints in a")


def test_a_slow_signal_does_not_set_the_grid_nor_a_fast_one_make_it_tiny():
    task = task_of(heat=np.array([0.0, 10.0]), fps=FPS | {"heat": 0.1})
    heat = task.videos[0].signals["heat"][:, 0]
    assert task.spec.fps == 3 and (heat[0], heat[-1]) == (0, 10) and 4 < heat[29] < 6
    fast = sf.Task.from_arrays({"a": {"imu": frames(5000)}}, fps=1000)
    assert fast.videos[0].times[1].tolist() == [0.25, 0.75]


@pytest.mark.parametrize("rate", FPS.values())
def test_labels_may_count_the_frames_of_any_signal(rate):
    steps = task_of(["cut"] * 5 * rate + ["mix"] * 15 * rate).videos[0].steps
    assert [(step.name, step.end) for step in steps] == [("cut", 5), ("mix", 20)]


def test_signals_travel_to_workers():
    task = task_of(["cut"] * 60)
    for video in (task.videos[0], in_memory(task.videos[0])):
        copy = pickle.loads(pickle.dumps(video))
        assert list(copy.signals) == ["joints", "video"]
        np.testing.assert_array_equal(copy.features, task.videos[0].features)


@pytest.mark.parametrize(
    ("features", "fps", "words"),
    [
        ({"a": {"x": frames(30), "y": frames(300)}}, 3, "'x'.*'y' ends at 100 s.*`fps`"),
        ({"a": {"x": frames(30), "y": frames(30)}}, {"x": 3}, "no rate for the signal 'y'"),
        ({"a": {"x": frames(30), "y": frames(30)}, "b": {"x": frames(30)}}, 3, "'b' lacks.*'y'"),
        ({"a": {"x": frames(30)}, "b": frames(30)}, 3, "'b' lacks.*'x'"),
        ({"a": {"x": frames(30)}, "b": {"x": frames(30, 5)}}, 3, "channels of signal 'x'"),
        ({"a": {"x": [["up"]]}}, 3, "'x' of video 'a' is not a table"),
        ({"a": {"x": frames(30)}}, {"x": 0}, "positive"),
        ({"a": {}}, 3, "needs a name"),
        ({"a": frames(30)}, {"x": 3}, "videos have none"),
    ],
)
def test_signals_that_do_not_fit_are_refused(features, fps, words):
    with pytest.raises(InputError, match=words):
        sf.Task.from_arrays(features, fps=fps)
