"""Mechanics on a synthetic task. `benchmarks/steps.py` measures quality on real ones."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit

import supfl_core as sf
from supfl_core.base.video import FeatureSource
from supfl_core.learning.validation import folds_by_person
from supfl_core.methods import verdict
from supfl_core.methods.protocol import capabilities
from supfl_core.methods.supfl_time.network import CostWeights, TimeSettings
from supfl_core.methods.supfl_time.training import Course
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
    steps = method.summarize(
        replace(video, source=FeatureSource(features, unrest=video.source.unrest()))
    ).steps
    assert min(steps, key=lambda step: step.confidence) is steps[2]
    assert steps[0].confidence > 0.8


def test_calibration_sets_the_level_and_can_never_turn_the_ranking_round():
    rng = np.random.default_rng(0)
    rows = np.column_stack([np.ones(5000), rng.normal(0, 1, (5000, len(verdict.USUAL) - 1))])
    usual = expit(rows @ verdict.USUAL)
    right = rng.random(5000) > usual
    calibrated = expit(rows @ verdict.calibrate(rows, right))
    assert calibrated.mean() == pytest.approx(right.mean(), abs=0.01)
    assert np.all(np.diff(calibrated[np.argsort(usual + rows @ verdict.USUAL)]) >= 0)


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


@pytest.mark.parametrize("frames", [1, 8])
def test_a_video_that_was_opened_in_other_segments_gets_the_same_steps(frames):
    def opened(seed, segment):
        own = recording(seed)
        rows, labels = (np.repeat(x, 2, axis=0) for x in (own.features, own.labels))
        cut = {"segment_frames": segment, "stride_frames": segment}
        return sf.Task.from_arrays({own.name: rows}, {own.name: labels}, fps=2, **cut).videos[0]

    method = sf.make_method("supfl-time", epochs=3).fit([opened(0, 2)])
    usual, other = opened(9, 2), opened(9, frames)
    expected, found = (method.summarize(video).steps for video in (usual, other))
    assert [(s.name, s.start, s.end) for s in found] == [(s.name, s.start, s.end) for s in expected]
    assert all(s.start - 4 < other.centres[s.representative] < s.end + 4 for s in found)
    assert len(method.embed(other)) == len(method.read(other).steps) == other.n_segments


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
    idle = 1 - Course(videos, TimeSettings(), CostWeights()).lessons[0].membership.sum(axis=0)
    assert idle[14:38].min() > 0.99 > 0.01 > idle[[10, 40]].max()


def test_a_few_answers_train_and_the_rest_of_their_recording_does_not():
    def odd(frames):
        return np.where(np.abs(frames - LOOKS["pour"]).max(axis=1)[:, None] < 1.2, -frames, frames)

    other = recording(5, change=odd)
    middle = next(sf.Mark((s.start + s.end) / 2, s.name) for s in other.steps if s.name == "pour")
    answered = replace(other, steps=(sf.Step("junk", 0, 30),), marks=(middle,), exhaustive=False)
    new = recording(9, change=odd)
    before, after = (
        fitted(map(recording, range(2)), unmarked=more).read(new).steps[new.labels == "pour", 2]
        for more in ([], [answered])
    )
    assert not answered.annotated and after.mean() > before.mean() + 0.15


def test_the_verdict_is_of_marks_that_no_fold_has_seen():
    """With names dealt at random there is nothing to learn, however well they are remembered."""
    rng = np.random.default_rng(0)
    videos = [marks_only(recording(seed, 3 * NAMES)) for seed in range(3)]
    dealt = [
        replace(video, marks=tuple(sf.Mark(m.time, rng.choice(NAMES)) for m in video.marks))
        for video in videos
    ]
    verdict = sf.make_method("supfl-time", epochs=6, loss_weight=0).fit(dealt).verdict
    assert verdict.low < 0.3 and verdict.named_right < 0.45
    assert verdict.steps["marks"].sum() == 36 and verdict.boundary_error is None


def test_the_verdict_follows_the_steps_names_and_is_saved(method, tmp_path):
    verdict = sf.load_method(method.save(tmp_path / "m.supfl")).verdict
    assert verdict.low < verdict.named_right == method.verdict.named_right <= verdict.high
    assert verdict.named_right > 0.9 and tuple(verdict.steps["step"]) == NAMES
    merged = method.with_names({"crack": "whisk", "flip": None}).verdict.steps
    assert merged[["step", "marks"]].to_numpy().tolist() == [["whisk", 6], ["pour", 3]]


def test_people_are_held_out_whole():
    videos = [replace(recording(i), attributes={"person": "AABBCCD"[i]}) for i in range(7)]
    folds = folds_by_person(videos, seed=0)
    assert sorted(v.name for _, held_out in folds for v in held_out) == [v.name for v in videos]
    for pair in folds:
        learned, held_out = ({video.attributes["person"] for video in some} for some in pair)
        assert not learned & held_out


def test_too_many_names_are_refused_at_once():
    marks = {"a": [sf.Mark(i, f"step {i}") for i in range(500)]}
    videos = sf.Task.from_arrays({"a": np.zeros((500, 2))}, marks=marks, fps=1).videos
    with pytest.raises(sf.LimitError, match="500 different names"):
        sf.make_method("supfl-time").fit(videos)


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
