import numpy as np
import pytest

from supfl_core.base.errors import InputError
from supfl_core.plots.path import path_curves, path_picture
from supfl_core.selection import distances, lam_path
from supfl_core.task import Task


@pytest.fixture
def video():
    """The long step gets the first pick, then the far one, and the near one last."""
    places, names, lengths = [1, 0, 10], ["near", "<b>long</b>", "far"], [2, 9, 3]
    frames, labels = np.repeat(places, lengths)[:, None], np.repeat(names, lengths)
    return Task.from_arrays({"a": frames}, {"a": labels}, fps=1).videos[0]


@pytest.fixture
def path(video):
    return lam_path(distances(video.features))


def test_the_curves_step_where_the_pieces_meet(path):
    picks, scores = path_curves(path, [0.5, 0.8, 1.0]).data
    assert (picks.x, picks.y) == ((60, 30, 2, 1), (1, 2, 3, 3))
    assert scores.y == (50, 80, 100, 100)
    with pytest.raises(InputError, match="3 pieces and 1 scores"):
        path_curves(path, [0.5])


def test_the_picture_lists_steps_as_they_appear_under_their_own_numbers(path, video):
    traces = path_picture(path, video, colours={"far": "#123456"}).data
    assert [trace.name for trace in traces] == ["3 &lt;b&gt;long&lt;/b&gt;", "1 far", "2 near"]
    assert [tuple(trace.y[:2]) for trace in traces] == [(60, 1), (30, 1), (2, 1)]
    assert traces[1].line.color == "#123456"
    assert 11 < traces[1].x[0] < 14


def test_the_picture_needs_no_video_and_refuses_the_wrong_one(path, video):
    assert len(path_picture(path).data[0].x) == 3 * 3
    with pytest.raises(InputError, match="has 14"):
        path_picture(lam_path([[0]]), video)
