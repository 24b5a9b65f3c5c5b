"""Mechanics on a synthetic task. `benchmarks/steps.py` measures quality on real ones."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

import supfl_core as sf
from supfl_core.base.video import FeatureSource
from supfl_core.methods.protocol import capabilities
from supfl_core.methods.supfl_time import confidence
from supfl_core.methods.supfl_time.ensemble import Ensemble
from supfl_core.methods.supfl_time.inputs import Inputs
from supfl_core.methods.supfl_time.settings import TimeSettings
from supfl_core.methods.supfl_time.targets import align_videos
from tests.methods.marks import marks_only

NAMES = ("crack", "whisk", "pour", "flip")
LOOKS = dict(zip(("", *NAMES), np.random.default_rng(0).normal(size=(5, 8)), strict=True))


def recording(seed, names=NAMES, pace=1, change=lambda frames: frames):
    """Steps with idle time before each."""
    rng = np.random.default_rng(seed)
    order = [part for name in names for part in ("", name)]
    sizes = rng.integers([5, 12] * len(names), [9, 18] * len(names))
    labels = np.repeat(order, (pace * sizes).astype(int))
    frames = np.array([LOOKS[name] for name in labels]) + rng.normal(0, 0.3, (len(labels), 8))
    key = f"v{seed}"
    return sf.Task.from_arrays({key: change(frames)}, {key: labels}, fps=1).videos[0]


def fitted(videos, **keywords):
    method = sf.make_method("supfl-time", epochs=6, loss_weight=1)
    return method.fit([marks_only(video, named=True) for video in videos], **keywords)


def accuracy(method, video):
    return sf.score_steps([video], [method.summarize(video)]).accuracy


@pytest.fixture(scope="module")
def method():
    return fitted(map(recording, range(3)))


def test_steps_leave_out_idle_time_and_chapters_cover_it(method):
    video = recording(9)
    for summary in (method.summarize(video), method.summarize(video, k=4)):
        assert tuple(step.name for step in summary.steps) == NAMES
        assert sf.score_steps([video], [summary]).accuracy > 0.9
        assert len(summary.idle) >= 4
        assert (summary.chapters[0].start, summary.chapters[-1].end) == (0, video.duration)
        for step, chapter in zip(summary.steps, summary.chapters, strict=True):
            assert chapter.start <= step.start < video.centres[step.representative] < step.end
            assert (step.end <= chapter.end, step.name) == (True, chapter.name)


def test_a_step_that_looks_like_two_is_less_sure(method):
    video = recording(9)
    features = video.features.copy()
    features[video.labels == "pour"] += (LOOKS["crack"] - LOOKS["pour"]) / 2
    steps = method.summarize(replace(video, source=FeatureSource(features))).steps
    assert min(steps, key=lambda step: step.confidence) is steps[2]
    assert steps[0].confidence > 0.8


def test_calibration_is_logistic_regression():
    rng = np.random.default_rng(0)
    rows = np.column_stack([np.ones(5000), rng.normal(0, 2, 5000)])
    right = rng.random(5000) < 1 / (1 + np.exp(-rows @ [-0.5, 0.6]))
    peer = LogisticRegression(C=1e6, fit_intercept=False).fit(rows, right)
    np.testing.assert_allclose(confidence.calibrate(rows, right), peer.coef_[0], atol=0.01)


@pytest.mark.parametrize(
    "change", [lambda x: 0 * x, lambda x: 0 * x + x[10], lambda x: 3 * x[:, ::-1] + 2]
)
def test_black_frozen_and_foreign_videos_are_unfamiliar(method, change, tmp_path):
    loaded = sf.load_method(method.save(tmp_path / "m.supfl"))
    assert loaded.summarize(recording(9)).steps == method.summarize(recording(9)).steps
    assert loaded.summarize(recording(9)).familiar
    for k in (None, 3):
        summary = loaded.summarize(recording(9, change=change), k=k)
        assert not summary.familiar
        assert not any(step.confidence for step in summary.steps)


@pytest.mark.parametrize("pace", [0.4, 3])
def test_another_pace_gives_the_same_steps(method, pace):
    assert tuple(step.name for step in method.summarize(recording(9, pace=pace)).steps) == NAMES


def test_a_procedure_that_repeats_is_found_each_time(method):
    assert tuple(step.name for step in method.summarize(recording(9, 8 * NAMES)).steps) == 8 * NAMES


def test_a_fixed_order_gives_each_of_its_steps_once(method):
    order = ("Crack", "whisk", "new", "pour", "flip")
    video = replace(recording(9, (*NAMES, "crack")), order=order)
    for each in (method, sf.make_method("chapters")):
        assert tuple(step.name for step in each.summarize(video).steps) == order
    assert method.summarize(video).steps[2].confidence is None


def test_a_spike_and_a_loud_channel_do_no_harm():
    def spoiled(frames):
        frames[len(frames) // 2, 0] = 1e30
        return np.column_stack(
            [frames, np.random.default_rng(len(frames)).normal(0, 1e4, len(frames))]
        )

    method = fitted(recording(seed, change=spoiled) for seed in range(3))
    assert accuracy(method, recording(9, change=spoiled)) > 0.85


def test_a_partly_marked_video_does_not_teach_that_steps_are_idle():
    whole, other = (marks_only(recording(seed, 4 * NAMES), named=True) for seed in (0, 1))
    method = sf.make_method("supfl-time", epochs=6, loss_weight=1)
    method.fit([whole, replace(other, marks=other.marks[:3])])
    assert method.k == 16
    assert accuracy(method, recording(9, 4 * NAMES)) > 0.85


@pytest.mark.parametrize("marks_at", ["middle", "start"])
def test_time_that_the_user_marked_idle_is_taught_as_idle(marks_at):
    frames = {"a": np.zeros((60, 2))}
    (video,) = sf.Task.from_arrays(frames, marks={"a": [10, 40]}, fps=1, marks_at=marks_at).videos
    videos = [replace(video, idle=((14.0, 38.0),))]
    ensemble = Ensemble(Inputs.fit(videos), 20, 1, True)
    idle = align_videos(videos, ensemble, TimeSettings())[0][0].alignment.idle
    assert idle[14:38].min() > 0.99 > 0.01 > idle[[10, 40]].max()


def test_validation_decides_on_unmarked_videos_and_never_reads_their_labels():
    others = [recording(5), recording(6)]
    wrong = [replace(video, steps=(sf.Step("junk", 0, 30),)) for video in others]
    method = sf.make_method("supfl-time", epochs=1)
    first = method.fit([recording(0), recording(1)], unmarked=others).embed(others[0])
    assert len(method.validation.accuracy) == 4
    assert {epoch.run for epoch in method.history} == set(range(method.history[0].runs))
    second = method.fit([recording(0), recording(1)], unmarked=wrong).embed(others[0])
    np.testing.assert_array_equal(first, second)


def test_a_signal_of_noise_is_worth_little():
    def with_noise(frames):
        return {
            "hands": frames,
            "hum": np.random.default_rng(len(frames)).normal(0, 99, frames.shape),
        }

    method = fitted(recording(seed, change=with_noise) for seed in range(3))
    worth = capabilities(method).signal_worth
    assert worth["hands"][0] > worth["hum"][0] + 0.1
    assert accuracy(method, recording(9, change=with_noise)) > 0.85
