import json
import random
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest
import torch

import supfl_core as sf
from supfl_core.dpp import log_probability
from supfl_core.methods.baselines.common import near_marks
from supfl_core.methods.baselines.networks import low_rank_surprise, peaks
from supfl_core.methods.baselines.submodmix import Terms
from tests.toy import toy_task

VIDEOS = list(toy_task().videos)
every_method = pytest.mark.parametrize(
    "name", ["submodmix", "dpplstm", "fcsn", "dpp-mle", "dpp-lme"]
)


def quick(name, seed=0, **settings):
    if name == "dpplstm":
        settings["importance_epochs"] = 1
    return sf.make_method(name, seed, **{"epochs": 2, **settings})


@cache
def trained(name):
    return quick(name, epochs=6).fit(VIDEOS[:5])


def same_weights(a, b):
    return all(np.array_equal(a.weights[key], b.weights[key]) for key in a.weights)


@every_method
def test_training_lowers_the_loss_and_finds_the_steps(name):
    method = trained(name)
    assert [epoch.number for epoch in method.history] == list(range(7))
    assert sum(method.history[-1].losses.values()) < sum(method.history[0].losses.values())
    assert np.mean([sf.score(v, method.summarize(v, 4)).recall for v in VIDEOS[5:]]) > 0.9
    assert 2 <= method.summarize(VIDEOS[7]).k <= 6


@every_method
def test_every_k_gives_exactly_k_picks(name):
    video = VIDEOS[7]
    ks = range(1, video.n_segments + 1)
    assert [trained(name).summarize(video, k).k for k in ks] == list(ks)


@every_method
def test_a_saved_model_makes_the_same_picks(name, tmp_path):
    method = trained(name)
    loaded = sf.load_method(method.save(tmp_path / "model.supfl"))
    assert same_weights(method, loaded) and loaded.settings == method.settings
    for k in (None, 7):
        before, after = method.summarize(VIDEOS[6], k), loaded.summarize(VIDEOS[6], k)
        assert before.assignment.tolist() == after.assignment.tolist()


@every_method
def test_the_seed_alone_decides_and_global_generators_are_untouched(name):
    def states():
        return torch.get_rng_state().tolist(), np.random.get_state()[1].tolist(), random.getstate()

    before = states()
    first = quick(name, seed=1).fit(VIDEOS[:3])
    first.summarize(VIDEOS[4])
    assert states() == before
    second = quick(name, seed=1).fit(VIDEOS[:3], on_epoch=lambda _: torch.rand(1) > 1)
    assert same_weights(first, second)


@every_method
def test_on_epoch_stops_training(name):
    stopped = quick(name, epochs=9).fit(VIDEOS[:3], on_epoch=lambda epoch: epoch.number == 2)
    assert len(stopped.history) == 3 and same_weights(stopped, quick(name).fit(VIDEOS[:3]))


@every_method
def test_validation_keeps_the_best_epoch_and_stops_after_the_patience(name):
    videos = toy_task(noise=2).videos
    method = quick(name, epochs=40, patience=2).fit(videos[:3], videos[3:5])
    scores = [epoch.validation["f1"] for epoch in method.history]
    first = 2 if name == "dpplstm" else 1
    best = first + int(np.argmax(scores[first:]))
    assert len(scores) == best + 3
    assert same_weights(method, quick(name, epochs=best).fit(videos[:3]))


@every_method
@pytest.mark.parametrize("fill", [np.ones, np.random.default_rng(0).random])
def test_marks_alone_on_constant_features_and_very_short_videos(name, fill):
    features = {key: fill((n, 3)) for key, n in {"a": 1, "b": 2, "c": 9}.items()}
    marks = {"a": [0.5], "b": [0.5, 1.5], "c": [1, 6]}
    videos = sf.Task.from_arrays(features, marks=marks, fps=1).videos
    for train in (videos[:1], videos):
        method = quick(name).fit(train, videos[1:])
        assert 0 < method.history[-1].validation["mark_f1"] <= 1
        assert [method.summarize(videos[2], k).k for k in (1, 4, 8)] == [1, 4, 8]
        assert all(method.summarize(video).k >= 1 for video in videos)


@every_method
def test_a_long_video_is_thinned_and_not_refused(name):
    frames = np.repeat(VIDEOS[0].features, 60, axis=0)
    (video,) = sf.Task.from_arrays({"long": frames}, fps=1).videos
    assert video.n_segments > 2000
    picks = trained(name).summarize(video, 6).representatives
    assert len(picks) == 6 and picks[-1] > video.n_segments / 2


@every_method
def test_tuning_offers_three_changes_and_bad_settings_are_refused(name):
    method = sf.make_method(name)
    assert len({method.settings, *(replace(method.settings, **c) for c in method.tuning)}) == 4
    with pytest.raises(sf.InputError, match="epochs"):
        sf.make_method(name, epochs=-1)


def test_the_lstm_does_not_learn_five_videos_by_heart():
    videos = sf.load_task("demo").videos
    method = sf.make_method("dpplstm").fit(videos[:5])
    picked = [method.summarize(video).k / len(video.representatives) for video in videos[5:]]
    assert np.mean(picked) == pytest.approx(1, abs=0.3)


def test_a_larger_omega_makes_more_picks():
    fits = [quick("dpp-lme", epochs=4, omega=omega).fit(VIDEOS[:5]) for omega in (1 / 8, 8)]
    assert fits[0].summarize(VIDEOS[7]).k < fits[1].summarize(VIDEOS[7]).k


def test_the_low_rank_likelihood_equals_the_plain_one():
    B = np.random.default_rng(0).normal(size=(2, 9, 4))
    subsets = np.array([np.isin(range(9), [1, 5, 6]), np.zeros(9, bool)])
    expected = -sum(log_probability(b @ b.T, y) for b, y in zip(B, subsets, strict=True))
    assert low_rank_surprise(torch.tensor(B), torch.tensor(subsets)).item() == pytest.approx(
        expected
    )


def test_the_mixture_is_maximised_greedily():
    rng = np.random.default_rng(0)
    terms = Terms.of(rng.normal(size=(12, 3)), rng.normal(size=12), np.arange(12), k=4)
    mixture, chosen = np.array([1.0, 0.5, 0.2]), []

    def value(picks):
        return mixture @ (terms.values(picks) * [1, 1, len(picks) / 4])

    for _ in range(4):
        chosen.append(max(set(range(12)) - set(chosen), key=lambda i: value([*chosen, i])))
    assert terms.greedy(mixture, 4).tolist() == sorted(chosen)


def test_targets_and_peaks_by_hand():
    assert np.flatnonzero(near_marks(np.array([4, 14]), 17, 0.21)).tolist() == [
        3,
        4,
        5,
        6,
        12,
        13,
        14,
        15,
    ]
    assert peaks(np.array([0, 8, 9, 7, 0, 0, 0, 3, 1, 0.0]), 2, spacing=0.4).tolist() == [2, 7]


@every_method
def test_a_model_stored_in_version_1_still_makes_its_picks(name):
    folder = Path(__file__).parents[2] / "fixtures" / "v1" / "baselines"
    picks = sf.load_method(folder / f"{name}.supfl").summarize(VIDEOS[7], 4).representatives
    assert picks.tolist() == json.loads((folder / "picks.json").read_text())[name]
