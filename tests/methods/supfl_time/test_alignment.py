from dataclasses import replace
from itertools import combinations_with_replacement

import numpy as np
import pytest

from supfl_core.base.annotations import Mark
from supfl_core.base.task import Task
from supfl_core.datasets import load_task
from supfl_core.methods.supfl_time.alignment import (
    MUCH,
    PRIORS,
    REDUCED_EVIDENCE,
    Chain,
    likeliest_prior,
)
from supfl_core.methods.supfl_time.ensemble import Ensemble
from supfl_core.methods.supfl_time.inputs import Inputs
from supfl_core.methods.supfl_time.network import forward, initial_weights
from supfl_core.methods.supfl_time.settings import TimeSettings
from supfl_core.methods.supfl_time.targets import align_videos


def procedure(noise):
    """Six videos of five steps of very uneven lengths."""
    rng = np.random.default_rng(0)
    looks, features, labels = rng.normal(size=(6, 8)), {}, {}
    for name in "abcdef":
        steps = np.repeat([1, 2, 3, 4, 5], rng.integers(4, 30, 5))
        features[name] = looks[steps] + rng.normal(0, noise, (len(steps), 8))
        labels[name] = steps.astype(str)
    return Task.from_arrays(features, labels, fps=1).videos


def marked_anywhere(videos):
    rng = np.random.default_rng(1)
    return [
        replace(video, marks=tuple(Mark(rng.uniform(s.start, s.end)) for s in video.steps))
        for video in videos
    ]


def step_length(videos):
    return np.median([video.n_segments / len(video.representatives) for video in videos])


def prior(videos):
    features, marks = zip(*((v.features, v.representatives) for v in videos), strict=True)
    return likeliest_prior(features, marks, step_length(videos))


def share_aligned(videos):
    length = step_length(videos)
    ensemble = Ensemble(Inputs.fit(videos), length, 1, True)
    aligned, names = align_videos(videos, ensemble, TimeSettings())
    owners = np.concatenate([video.targets(len(names), length).owners for video in aligned])
    return np.mean(owners == np.concatenate([video.occurrences for video in videos]))


@pytest.mark.parametrize("prior", [PRIORS[0], PRIORS[5], PRIORS[-1]])
def test_forward_backward_matches_enumeration(prior):
    n, marks = 9, np.array([2, 6])
    chain = Chain(np.random.default_rng(0).normal(size=(n, 2)), marks, length=4.0)
    links = chain._links(prior, chain._neutral_statistics(prior), REDUCED_EVIDENCE)
    total, membership = 0.0, np.zeros((2, n))
    for a, b, c, d in combinations_with_replacement(range(n + 1), 4):
        if a <= marks[0] < b and c <= marks[1] < d:
            places = [0, a, b - 3, c - 3, d - 7, 0]
            weight = np.exp(sum(link[places[i], places[i + 1]] for i, link in enumerate(links)))
            total += weight
            membership[0, a:b] += weight
            membership[1, c:d] += weight
    alignment = chain.align(prior, reduced=True)
    assert alignment.evidence == pytest.approx(np.log(total))
    np.testing.assert_allclose(alignment.membership, membership / total, atol=1e-9)


def test_the_way_of_marking_is_recognised():
    assert prior(procedure(0.5)) == PRIORS[0]
    assert prior(marked_anywhere(procedure(0.5))).spread is None


def test_steps_are_found_around_marks_anywhere_in_them():
    assert share_aligned(marked_anywhere(procedure(0.5))) > 0.97


def test_unmarked_time_between_steps_is_recognised_and_left_out(data):
    task = load_task(data / "salads-video-1")
    kept = sorted(task.steps)[::2]
    videos = [
        replace(video, steps=tuple(step for step in video.steps if step.name in kept))
        for video in task.split()[0][:10]
    ]
    assert np.mean(np.concatenate([video.occurrences for video in videos]) < 0) > 0.5
    assert prior(videos).idle_chance == MUCH[0]
    assert share_aligned(videos) > 0.85


def test_a_scene_that_drifts_does_not_even_out_steps_marked_in_their_middles(data):
    videos = load_task(data / "breakfast-coffee").videos
    assert prior(videos).spread == 0
    assert share_aligned(videos) > 0.88


def test_start_marks_give_the_boundaries_even_where_the_features_cannot():
    videos = [
        replace(video, marks=tuple(Mark(step.start) for step in video.steps), marks_at="start")
        for video in procedure(noise=50)
    ]
    assert share_aligned(videos) == 1


def test_videos_in_a_batch_do_not_see_each_other():
    rng = np.random.default_rng(0)
    weights, inputs = initial_weights(3, 2, rng), rng.normal(size=(30, 3))
    together = forward(weights, inputs, [12, 18], context=True).steps
    np.testing.assert_allclose(together[12:], forward(weights, inputs[12:], [18], True).steps)
