from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest

import supfl_core as sf
from supfl_core.base.summary import FoundStep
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


def with_steps(*confidences):
    times = [(2.0, 5.0), (7.0, 9.0)]
    steps = zip(TASK.steps, times, confidences, SUMMARY.representatives, strict=False)
    return replace(SUMMARY, steps=tuple(FoundStep(n, *t, c, int(r)) for n, t, c, r in steps))


def test_a_timeline_shows_steps_idle_time_and_confidence():
    figure = sf.plots.timeline(VIDEO, with_steps(0.998, 0.42))
    assert (trace(figure, "chapters").base, trace(figure, "chapters").x) == ((2, 7), (3, 2))
    assert trace(figure, "idle").base == (0, 5, 9)
    assert trace(figure, "confidence").text == ("99", "42")
    assert trace(sf.plots.timeline(VIDEO, with_steps(None, None)), "confidence").text == (
        "not measured",
    )
    assert trace(sf.plots.timeline(VIDEO, with_steps()), "idle").x == (VIDEO.duration,)


def test_a_strip_fills_a_step_up_to_its_confidence():
    boxes = ElementTree.fromstring(sf.plots.strip(VIDEO, with_steps(None, 0.25)))[
        len(VIDEO.steps) :
    ]
    shown = [(float(box.get("height")), box.get("opacity")) for box in boxes]
    assert shown == [(14, "1"), (10.5, "0.3"), (3.5, "1")]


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
