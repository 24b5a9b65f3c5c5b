import numpy as np
import pytest

from supfl_core.base.errors import InputError, LimitError
from supfl_core.plots.theory import (
    admm_steps,
    distance_picture,
    margins_in_plane,
    slack_per_segment,
)
from supfl_core.selection import distances
from supfl_core.teaching.plane import NAMES, TOUR
from supfl_core.theory import check_conditions
from tests.toy import toy_task

SCENE = TOUR["holds"].arrangement


def test_margins_are_drawn_to_scale_and_only_in_the_plane():
    figure = margins_in_plane(SCENE.points, SCENE.conditions, NAMES)
    for disc, star, size in zip(figure.data, (0, 6), (6, 5), strict=False):
        radii = np.linalg.norm(np.column_stack([disc.x, disc.y]) - SCENE.points[star], axis=1)
        assert radii == pytest.approx(SCENE.lam / size, abs=1e-5)
    assert figure.layout.yaxis.scaleanchor == "x"
    with pytest.raises(InputError, match="two dimensions"):
        margins_in_plane(np.zeros((11, 3)), SCENE.conditions)


def test_rows_die_out_for_p_infinity_and_stay_fractional_for_p_2():
    frames = admm_steps(SCENE.D, SCENE.lam, NAMES).frames
    assert [frame.name for frame in frames] == [str(i + 1) for i in range(len(frames))]
    Z, bounds, Z2, bounds2 = frames[-1].data
    assert (frames[0].data[0].z.max(axis=1) > 0.01).all()
    assert np.flatnonzero(Z.z.max(axis=1) > 0.01).tolist() == list(SCENE.representatives)
    assert bounds.y == pytest.approx([SCENE.recovery.cost] * 2, rel=1e-3)
    assert bounds2.y[0] == pytest.approx(bounds2.y[1], rel=1e-3)
    assert np.abs(Z.z - Z.z.round()).max() < 0.01 < np.abs(Z2.z - Z2.z.round()).max()
    with pytest.raises(LimitError, match="part of D"):
        admm_steps(np.zeros((101, 101)), 1)


def test_the_slack_plot_shows_the_exact_slack_of_every_segment():
    video = toy_task().videos[0]
    conditions = check_conditions(distances(video.features), video.representatives, 8)
    figure = slack_per_segment(video, conditions)
    for axis, slack in zip(("y", "y2", "y3"), conditions.slacks.values(), strict=True):
        holds, broken, _ = figure.select_traces({"yaxis": axis})
        order = np.argsort([*holds.x, *broken.x])
        assert np.array_equal(np.array([*holds.y, *broken.y])[order], slack)
        assert all(y <= 0 for y in broken.y) and all(y >= 0 for y in holds.y)
    with pytest.raises(InputError, match="checked on 11 points"):
        slack_per_segment(video, SCENE.conditions)


def test_a_long_video_is_thinned_for_its_picture():
    (picture,) = distance_picture(np.arange(1000.0)[:, None]).data
    assert len(picture.z) <= 400 and picture.z[0].tolist() == picture.x.tolist()
