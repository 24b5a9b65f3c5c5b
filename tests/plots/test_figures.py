import numpy as np
import pytest

import supfl_core as sf
from supfl_core.workflow.explore import Constraints, Exploration
from tests.toy import toy_task

TASK = toy_task(2)
VIDEO = TASK.videos[0]
SUMMARY = sf.make_method("ufl").summarize(VIDEO, k=4)


def trace(figure, meta):
    return next(figure.select_traces({"meta": meta}))


def test_a_step_has_one_colour_in_truth_and_chapters():
    figure = sf.plots.timeline(VIDEO, SUMMARY, steps=TASK.steps[::-1])
    colours = sf.plots.step_colours(TASK.steps[::-1])
    expected = tuple(colours[name] for name in TASK.steps)
    assert trace(figure, "truth").marker.color == trace(figure, "chapters").marker.color == expected


def test_hollow_points_are_those_that_break_condition_3():
    conditions = sf.check_conditions(sf.distances(VIDEO.features), SUMMARY.representatives, lam=7.0)
    figure = sf.plots.embedding_map(VIDEO, VIDEO.features, SUMMARY, lam=7.0)
    hollow = np.array(trace(figure, "segments").marker.symbol) > 0
    assert 0 < hollow.sum() < len(hollow)
    assert hollow.tolist() == (conditions.intra_slack < 0).tolist()


def test_a_long_video_is_drawn_with_webgl():
    video = sf.Task.from_arrays({"a": np.random.default_rng(0).random((1500, 3))}, fps=1).videos[0]
    assert trace(sf.plots.embedding_map(video, video.features), "segments").type == "scattergl"


def test_pca_keeps_the_distances_of_a_plane():
    rng = np.random.default_rng(0)
    plane = rng.normal(size=(20, 2))
    tilted = plane @ np.linalg.qr(rng.normal(size=(5, 2)))[0].T + 3
    np.testing.assert_allclose(
        sf.distances(sf.plots.project(tilted)), sf.distances(plane), atol=1e-5
    )


@pytest.mark.parametrize("shape", [(1, 1), (3, 1), (40, 4)])
def test_tiny_and_constant_inputs_get_a_map(shape):
    assert sf.plots.project(np.ones(shape), "umap").tolist() == [[0, 0]] * shape[0]


def test_a_skipped_step_is_crossed_out_in_the_grid():
    orders = {"a": [0, 1, 2], "b": [0, 1, 2], "c": [0, 1, 2], "skips": [0, 2]}
    features = {name: np.repeat(np.eye(3)[order], 10, axis=0) for name, order in orders.items()}
    videos, method = sf.Task.from_arrays(features, fps=1).videos, sf.make_method("chapters")
    grid = sf.group_steps(method, videos, [method.summarize(video, lam=1) for video in videos])
    (crosses,) = sf.plots.step_grid(grid).select_traces({"name": "Skipped"})
    assert (crosses.x, crosses.y) == ((1,), (3,))


@pytest.mark.parametrize("name", ["ufl", "chapters", "even"])
@pytest.mark.parametrize("frames", [np.ones((1, 2)), np.ones((9, 2)), VIDEO.features])
def test_both_answers_of_an_exploration_have_as_many_picks(name, frames):
    video = sf.Task.from_arrays({"a": frames}, fps=1).videos[0]
    exploration = Exploration(video, sf.make_method(name))
    for lead in exploration.leads:
        answer = exploration.first_answer(lead, Constraints(pinned=(0,)))
        assert answer.summary.k == answer.clusters.k
        assert 0 in answer.clusters.representatives
        assert exploration.along_path(lead, Constraints())[0].summary.k == 1
        assert len(exploration.conditions(answer).clusters) == answer.clusters.k


@pytest.mark.parametrize(
    "draw",
    [
        sf.plots.timeline,
        sf.plots.timelines,
        lambda x: sf.plots.embedding_map(x, x),
        lambda x: sf.plots.strip(x, SUMMARY),
        lambda x: sf.plots.path_picture(sf.lam_path(sf.distances(x[:6])), x),
        lambda x: sf.plots.slack_per_segment(x, sf.check_conditions(sf.distances(x), [0], lam=1)),
    ],
)
def test_an_array_in_place_of_a_video_is_refused(draw):
    with pytest.raises(sf.InputError, match="from_arrays"):
        draw(VIDEO.features)
