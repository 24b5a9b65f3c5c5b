"""The alignment: against every chain written out, and on real recordings."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest

import supfl_core as sf
from supfl_core.methods.supfl_time import alignment
from supfl_core.methods.supfl_time.network import (
    CostWeights,
    TimeSettings,
    forward,
    initial_weights,
)
from supfl_core.methods.supfl_time.training import Course
from tests.methods.marks import marks_only
from tests.methods.supfl_time.test_steps import recording


def test_forward_backward_sums_over_every_chain():
    rng, n, marks = np.random.default_rng(0), 9, np.array([2, 6])
    said = marks, ("a", "b"), np.full((2, 2), np.nan), np.zeros(n, bool), []
    marked = alignment.Marked(np.zeros((2, n)), np.array([0, 1]), *said)
    belief = alignment._Belief(3, np.ones(2))
    evidence = rng.normal(size=(n, 2)), rng.random((n, 2)) + 0.1, marked.steps
    points, pauses = rng.normal(size=(n, 3)), alignment.Pauses(0.3, 2)
    chain = alignment._Chain(marked, points, belief, *evidence, alignment.PLACINGS)
    links, sums, total = chain.forward(pauses, 0)[1], np.zeros((2, n)), 0
    for a, b, c, d in product(range(3), range(4), range(4), range(3)):
        path = (0, a, b, c, d, 0)
        chance = np.exp(sum(link[path[i], path[i + 1]] for i, link in enumerate(links)))
        sums[0, a : 3 + b] += chance
        sums[1, 3 + c : 7 + d] += chance
        total += chance
    np.testing.assert_allclose(chain.membership(pauses, 0), sums / total, atol=1e-5)


def taught(videos):
    """For each video, the name that each segment is taught to have."""
    course = Course(videos, TimeSettings(), CostWeights())
    names = np.array([*course.names, "background"])
    return [names[course.labels(video)] for video in videos]


def test_true_steps_train_as_they_are_with_a_long_tail_of_idle_time():
    labels = np.repeat(["background", "cut", "mix", "background"], [3, 4, 9, 200])
    videos = sf.Task.from_arrays({"a": np.zeros((216, 2))}, {"a": labels}, fps=1).videos
    assert taught(videos)[0].tolist() == labels.tolist()
    assert sf.make_method("supfl-time", epochs=0).fit(videos)._ensemble.usual_size == 216


def test_a_boundary_and_a_fixed_step_hold_among_loose_marks():
    marks = {"a": [sf.Mark(5, "a"), sf.Mark(25, "b"), sf.Mark(45, "c")]}
    (video,) = sf.Task.from_arrays({"a": np.zeros((60, 2))}, marks=marks, fps=1).videos
    (names,) = taught(
        [replace(video, has_idle=False, boundaries=(8.0,), fixed=(sf.Step("c", 44, 58),))]
    )
    assert (names[7], names[8]) == ("a", "b")
    assert np.flatnonzero(names == "c").tolist() == list(range(44, 58))


@pytest.mark.parametrize(
    ("kept", "places"), [(None, (0, 1)), (None, (2 / 3, 1)), (("cut_tomato", "add_oil"), (0, 1))]
)
def test_loose_marks_outline_real_steps_however_much_is_idle(data, kept, places):
    rng, videos = np.random.default_rng(0), sf.load_task(data / "salads-video-1").split()[0][:5]
    true = [
        replace(v, steps=tuple(s for s in v.steps if s.name in (kept or [s.name]))) for v in videos
    ]
    marked = [
        replace(
            video,
            steps=None,
            marks=tuple(
                sf.Mark(s.start + rng.uniform(*places) * (s.end - s.start), s.name)
                for s in video.steps
            ),
        )
        for video in true
    ]
    found, truth = np.concatenate(taught(marked)), np.concatenate([v.labels for v in true])
    assert np.mean(found == truth) > 0.8
    assert 0.6 < np.sum(found != "background") / np.sum(truth != "background") < 2


def test_a_step_that_was_forgotten_in_one_recording_is_taught_and_a_skipped_one_is_not():
    videos = [marks_only(recording(seed), named=True) for seed in range(4)]
    forgot = replace(videos[0], marks=tuple(m for m in videos[0].marks if m.name != "whisk"))
    skipped = marks_only(recording(5, ("crack", "pour", "flip")), named=True)
    first, *_, last = taught([forgot, *videos[1:], skipped])
    assert np.mean(first[recording(0).labels == "whisk"] == "whisk") > 0.8
    assert "whisk" not in last


def test_videos_in_a_batch_do_not_see_one_another():
    rng = np.random.default_rng(0)
    weights, inputs = initial_weights(3, 2, rng), rng.normal(size=(30, 3))
    together = forward(weights, inputs, [12, 18], context=True).steps
    np.testing.assert_allclose(together[12:], forward(weights, inputs[12:], [18], True).steps)
