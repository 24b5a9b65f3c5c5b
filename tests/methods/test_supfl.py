import subprocess
import sys

import numpy as np
import pytest
import torch

from supfl_core.base.errors import InputError
from supfl_core.datasets import load_task
from supfl_core.learning.algorithm import algorithm_one
from supfl_core.learning.pointwise import Projection
from supfl_core.learning.settings import Settings
from supfl_core.methods.registry import load_method, make_method
from supfl_core.scores.picks import benchmark_k, score
from supfl_core.selection import distances, select
from tests.methods.marks import marks_only
from tests.toy import toy_task

PAPERS = ("supfl-linear", "supfl-net")


def misleading_points(seed):
    """Three clusters along one axis, hidden by wider noise along the other."""
    rng = np.random.default_rng(seed)
    points = np.column_stack([np.repeat([0.0, 3, 6], 9) + rng.normal(0, 0.1, 27), np.zeros(27)])
    points[:, 1] = rng.uniform(-6, 6, 27)
    return points.astype(np.float32), np.array([4, 13, 22])


def test_algorithm_one_uncovers_the_clusters_of_a_new_dataset():
    datasets, marks = zip(*(misleading_points(seed) for seed in range(8)), strict=True)
    rounds = list(algorithm_one(datasets, marks, Settings(epochs=40, learning_rate=0.02)))
    new, _ = misleading_points(99)

    def mixed(state):
        assignment = select(distances(state.transformation(new)), k=3).assignment
        return np.count_nonzero(assignment // 9 != np.arange(27) // 9)

    assert mixed(rounds[0]) > 3
    assert mixed(rounds[-1]) == 0
    assert rounds[-1].violated["inter"] < rounds[0].violated["inter"]


@pytest.mark.parametrize("network", [False, True])
def test_training_starts_at_the_identity(network):
    points, marks = misleading_points(0)
    first = next(algorithm_one([points], [marks], network=network))
    before, after = distances(points), distances(first.transformation(points))
    np.testing.assert_allclose(after / after.max(), before / before.max(), atol=1e-5)


def test_with_all_weights_at_zero_nothing_moves():
    points, marks = misleading_points(0)
    settings = Settings(epochs=2, rho_medoid=0, rho_inter=0, rho_intra=0, weight_decay=0)
    first, *_, last = algorithm_one([points], [marks], settings)
    np.testing.assert_array_equal(first.transformation(points), last.transformation(points))


@pytest.mark.parametrize("size", [20, 600])
def test_narrowing_keeps_the_distances_of_low_rank_features(size):
    rng = np.random.default_rng(0)
    points = (rng.normal(size=(50, 5)) @ rng.normal(size=(5, size)) + 100).astype(np.float32)
    narrow = Projection.fit([points], 8)(points)
    assert narrow.shape == (50, 8)
    before, after = distances(points), distances(narrow)
    np.testing.assert_allclose(after / after.max(), before / before.max(), atol=1e-4)


def test_the_paper_preset_has_the_papers_settings():
    plan = Settings(preset="paper").resolved(4096, 40)
    assert (plan.learning_rate, plan.weight_decay, plan.batch_videos) == (1e-4, 5e-4, 5)
    assert (plan.epochs, plan.samples, plan.hidden, plan.width) == (50, 10, 1000, 1000)


@pytest.mark.parametrize("name", PAPERS)
@pytest.mark.parametrize("preset", ["default", "paper"])
def test_a_saved_model_embeds_as_before(name, preset, tmp_path):
    train, validation, test = toy_task(noise=2.5).split()
    method = make_method(name, preset=preset, epochs=4).fit(train, validation)
    loaded = load_method(method.save(tmp_path / "model.supfl"))
    np.testing.assert_array_equal(loaded.embed(test[0]), method.embed(test[0]))
    assert loaded.lam == method.lam > 0


@pytest.mark.parametrize("name", PAPERS)
def test_seeds_reproduce_and_leave_the_global_generators_alone(name):
    train, validation, test = toy_task(noise=1.5).split()

    def embeddings(seed):
        method, seen = make_method(name, seed, epochs=2), []
        method.fit(train, validation, on_epoch=lambda _: seen.append(method.embed(test[0])))
        return seen

    before = torch.get_rng_state(), np.random.get_state()[1].copy()
    first, again, other = embeddings(0), embeddings(0), embeddings(1)
    np.testing.assert_array_equal(first, again)
    assert not np.allclose(first[2], other[2])
    assert not np.allclose(first[1], first[2])
    assert torch.equal(before[0], torch.get_rng_state())
    np.testing.assert_array_equal(before[1], np.random.get_state()[1])


def test_epochs_carry_the_curves_and_training_can_be_stopped():
    train, validation, _ = toy_task().split()
    method = make_method("supfl-net").fit(train, validation, on_epoch=lambda e: e.number == 3)
    assert [epoch.number for epoch in method.history] == [0, 1, 2, 3]
    last = method.history[-1]
    assert list(last.losses) == list(last.violated) == ["medoid", "inter", "intra"]
    assert 0.5 < last.validation["f1"] <= 1


def test_without_validation_all_videos_are_fitted_again_for_the_best_number_of_epochs():
    *train, new = load_task("demo").videos[:5]
    settings = {"epochs": 4, "min_gain": 0.0}
    method = make_method("supfl-linear", **settings).fit(train)
    refit = [epoch.number for epoch in method.history if epoch.stage == "refit"]
    assert method.best_epoch > 0 and refit == list(range(method.best_epoch + 1))
    datasets, marks = zip(*((v.features, v.representatives) for v in train), strict=True)
    *_, last = algorithm_one(datasets, marks, Settings(epochs=method.best_epoch))
    np.testing.assert_array_equal(method.embed(new), last.transformation(new.features))

    stopped = make_method("supfl-linear", **settings).fit(train, on_epoch=lambda e: e.run == 1)
    assert stopped.best_epoch == method.best_epoch
    assert not np.allclose(stopped.embed(new), method.embed(new))


def test_raw_features_stay_when_training_only_harms():
    train, validation, test = toy_task(noise=0.05).split()
    method = make_method(
        "supfl-linear", rho_medoid=0, rho_inter=0, lam=0, learning_rate=1, patience=2
    )
    method.fit(train, validation)
    assert (method.best_epoch, len(method.history)) == (0, 3)
    raw = make_method("ufl").summarize(test[0], k=4)
    np.testing.assert_array_equal(method.summarize(test[0], k=4).assignment, raw.assignment)


@pytest.mark.parametrize("n_videos", [1, 3])
def test_a_few_unnamed_marks_are_enough(n_videos):
    videos = toy_task().videos
    method = make_method("supfl-net", epochs=4).fit([marks_only(v) for v in videos[:n_videos]])
    assert "mark_f1" in method.history[0].validation
    assert method.summarize(videos[-1]).k == 4


def test_applying_a_model_needs_no_pytorch(tmp_path):
    train, validation, _ = toy_task().split()
    path = (
        make_method("supfl-net", preset="paper", epochs=1)
        .fit(train, validation)
        .save(tmp_path / "m")
    )
    script = (
        "import sys; from supfl_core.methods.registry import load_method;"
        "from tests.toy import toy_task;"
        f"load_method({str(path)!r}).embed(toy_task().videos[0]); sys.exit('torch' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize(
    "settings",
    [
        {"epochs": -1},
        {"epochs": None},
        {"lam": float("nan")},
        {"learning_rate": 0},
        {"preset": "x"},
        {"samples": True},
        {"width": 2.5},
        {"rho_inter": "1"},
    ],
)
def test_bad_settings_are_named(settings):
    with pytest.raises(InputError, match=next(iter(settings))):
        make_method("supfl-linear", **settings)


def test_numbers_of_numpy_are_stored_as_plain_ones():
    settings = make_method(
        "supfl-linear", epochs=np.int64(3), lam=np.float32(2), rho_inter=1
    ).settings
    values = settings.epochs, settings.lam, settings.rho_inter
    assert values == (3, 2, 1) and [type(value) for value in values] == [int, float, float]


@pytest.mark.parametrize("name", PAPERS)
def test_defaults_beat_raw_features_on_the_demo(name):
    train, validation, test = load_task("demo").split()

    def f1(method):
        k = benchmark_k(train)
        return np.mean([score(video, method.summarize(video, k=k)).f1 for video in test])

    assert f1(make_method(name).fit(train, validation)) > f1(make_method("ufl")) + 0.05
