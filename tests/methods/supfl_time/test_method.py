from dataclasses import replace

import numpy as np
import pytest
import torch

import supfl_core as sf
from supfl_core.base.annotations import Mark
from supfl_core.base.errors import InputError
from supfl_core.datasets import load_task
from supfl_core.methods.problems import Problem
from supfl_core.methods.registry import load_method, make_method
from supfl_core.project.explore import Choices, Exploration
from supfl_core.scores.picks import score
from supfl_core.selection import distances
from supfl_core.system.bundled import DEMO_MODEL
from supfl_core.task import Task
from tests.methods.marks import marks_only
from tests.toy import STEPS, toy_task

PARTS = ("time_clusters", "context", "opening", "intervals")


def quick(**settings):
    return make_method("supfl-time", **{"epochs": 2, **settings})


@pytest.fixture(scope="module")
def demo():
    train, validation, test = load_task("demo").split()
    return make_method("supfl-time", epochs=10).fit(train, validation), test


def test_it_beats_the_same_solver_on_raw_features(demo):
    method, test = demo

    def f1(candidate):
        return np.mean([score(video, candidate.summarize(video, k=6)).f1 for video in test])

    assert f1(method) > f1(make_method("chapters")) + 0.05


def test_new_videos_get_their_own_number_of_named_chapters(demo):
    method, test = demo
    for video in test:
        chapters = method.summarize(replace(video, steps=None)).chapters
        assert abs(len(chapters) - len(video.steps)) <= 1
        right = [chapter.name == video.labels[chapter.representative] for chapter in chapters]
        assert sum(right) >= len(video.steps) - 1


def test_the_problem_is_the_embedding_with_opening_costs(demo):
    method, (video, *_) = demo
    problem = method.problem(video)
    np.testing.assert_array_equal(problem.D, distances(method.embed(video)))
    assert problem.opening.min() == 0
    assert problem.opening[video.representatives].mean() < problem.opening.mean() / 2
    counts = [problem.solve(lam=factor * method.lam).k for factor in (0, 1, 30)]
    assert counts[0] > counts[1] > counts[2]


def test_a_saved_model_is_small_and_the_same(demo, tmp_path):
    method, (video, *_) = demo
    path = method.save(tmp_path / "demo.supfl")
    assert path.stat().st_size < 1_000_000
    loaded = load_method(path)
    np.testing.assert_array_equal(loaded.embed(video), method.embed(video))
    assert loaded.summarize(video).chapters == method.summarize(video).chapters


def test_seeds_reproduce_and_leave_the_global_generator_alone():
    video, other = toy_task(2).videos
    before = torch.get_rng_state()
    first, again, third = (quick(seed=seed).fit([video]).embed(other) for seed in (0, 0, 1))
    np.testing.assert_array_equal(first, again)
    assert not np.allclose(first, third)
    assert torch.equal(before, torch.get_rng_state())


def test_each_switch_changes_its_part():
    video, other = toy_task(2, noise=1.5).videos
    whole = quick().fit([video])
    without = {part: quick(**{part: False}).fit([video]) for part in PARTS}
    assert not without["opening"].problem(other).opening.any()
    assert without["intervals"].problem(other).solver == "admm"
    assert not np.allclose(without["time_clusters"].read(other).steps, whole.read(other).steps)

    def ignores_order(method):
        backwards = method._ensemble.predict(method._ensemble.inputs(other)[::-1]).steps[::-1]
        return np.allclose(backwards, method.read(other).steps, atol=1e-5)

    assert ignores_order(without["context"])
    assert not ignores_order(whole)


@pytest.mark.parametrize("opening", [True, False])
def test_the_folds_and_the_choice_of_pace_go_by_the_switch_for_opening_costs(opening, monkeypatch):
    charged, make = [], Problem.__init__

    def spy(problem, D, solver, costs):
        charged.append(bool(costs.any()))
        make(problem, D, solver, costs)

    monkeypatch.setattr(Problem, "__init__", spy)
    *videos, new = toy_task(3).videos
    method = quick(opening=opening).fit(videos)
    assert method.verdict and set(charged) == {opening}
    charged.clear()
    slow = {"slow": np.repeat(new.features, 4, axis=0)}
    method.read(Task.from_arrays(slow, fps=4, segment_frames=4, stride_frames=2).videos[0])
    assert charged == [opening] * 2  # It was decoded at each pace.


@pytest.mark.parametrize("n_videos", [1, 2])
def test_few_unnamed_marks_are_enough(n_videos):
    videos = toy_task().videos
    method = quick(epochs=6).fit([marks_only(video) for video in videos[:n_videos]])
    summary = method.summarize(videos[-1])
    assert score(videos[-1], summary).recall == 1
    assert summary.k in (4, 5)
    assert summary.chapters[1].name == "Step 2"
    assert {step.naming for step in summary.steps} == {"numbered"}


def test_names_from_one_video_reach_the_unnamed_marks_of_others():
    *videos, new = toy_task(4).videos
    marked = [marks_only(video, named=i == 0) for i, video in enumerate(videos)]
    chapters = quick(epochs=4).fit(marked).summarize(new, k=4).chapters
    assert tuple(chapter.name for chapter in chapters) == STEPS


@pytest.mark.parametrize("stage", ["network 1 of 3", "network 2 of 3", "fold 2 of 3"])
def test_a_stopped_fit_leaves_a_usable_model(stage):
    *videos, new = toy_task(4).videos
    method, seen = quick(), []

    def watch(epoch):
        seen.append(method.embed(new))
        return (epoch.stage, epoch.number) == (stage, 1)

    method.fit(videos, on_epoch=watch)
    last = method.history[-1]
    assert (last.stage, last.number) == (stage, 1)
    assert list(last.losses) == list(last.violated) == ["medoid", "inter", "intra"]
    assert bool(last.validation) == bool(method.verdict) == stage.startswith("fold")
    assert not np.allclose(seen[0], seen[1])
    assert method.summarize(new).k >= 1


def test_long_steps_are_read_at_a_coarser_pace():
    rng = np.random.default_rng(0)
    looks = rng.normal(size=(3, 2))
    labels = {name: np.repeat([0, 1, 2], rng.integers(350, 600, 3)) for name in "ab"}
    frames = {name: looks[s] + rng.normal(0, 0.2, (len(s), 2)) for name, s in labels.items()}
    video, new = Task.from_arrays(frames, labels, fps=1).videos
    method = quick(epochs=5).fit([video])
    assert method._ensemble.stride > 5
    summary = method.summarize(new)
    assert summary.k == 3
    assert score(new, summary).f1 > 0.97


@pytest.mark.parametrize("n", [1, 2, 5])
@pytest.mark.parametrize("scale", [0, 1e6])
def test_tiny_and_blank_videos_get_a_summary(n, scale):
    frames = {name: scale * np.random.default_rng(0).normal(size=(n, 3)) for name in "ab"}
    marks = {"a": [Mark(0.0, "x"), Mark(n - 0.5, "y")], "b": [0.0]}
    videos = Task.from_arrays(frames, marks=marks, fps=1).videos
    method = quick(epochs=1).fit(videos)
    assert np.isfinite(method.embed(videos[0])).all()
    assert method.summarize(videos[0]).chapters[-1].end == n


def test_bad_settings_are_named():
    with pytest.raises(InputError, match="context should be a valid boolean"):
        make_method("supfl-time", context="no")


def test_chapters_keep_their_names_along_the_path():
    video, model = sf.load_task("demo").videos[0], sf.load_method(DEMO_MODEL)
    exploration, own = Exploration(video, model), Choices("intervals")
    for piece in exploration.path(own).pieces[:8]:
        summary = exploration.summary(own, piece, piece.high)
        assert summary.chapters == model.summarize(video, k=summary.k).chapters
