import re

import numpy as np
import pytest

import supfl_core as sf
from supfl_core.views.common import curve_choices, curves


def recording(fps=1, **signals):
    return sf.Task.from_arrays({"a": signals}, fps=fps).videos[0]


def pieces(path):
    """The (x, y) points of each unbroken line."""
    lines = (re.findall(r"(-?[\d.]+) (-?[\d.]+)", line) for line in path.split("M")[1:])
    return [np.array(line, float).tolist() for line in lines]


def test_a_lane_has_its_own_scale_and_breaks_at_gaps():
    nan = np.nan
    video = recording(arm=[[10, 7, nan], [30, 7, nan], [nan, 7, nan], [20, 7, nan]])
    moving, still, empty = curves(video, 0)
    assert moving["title"] == "channel 0: 10 to 30"
    assert pieces(*moving["paths"]) == [[[0, 100], [1, 0]], [[3, 50]]]
    assert pieces(*still["paths"]) == [[[time, 50] for time in range(4)]]
    assert empty == {"title": "channel 2: no values", "paths": [""]}


def test_every_channel_is_offered_and_many_share_a_scale():
    video = recording(arm=np.outer([-1, 1], [2, 1, 0, 0, 0, 0, 0]), wide=np.ones((2, 100)))
    offered = ["all 7 channels, on one scale", "channel 0 to channel 5", "channel 6"]
    assert curve_choices(video) == [f"arm: {title}" for title in offered]
    (lane,) = curves(video, 0)
    assert [pieces(path)[0][1][1] for path in lane["paths"][:3]] == [0, 25, 50]
    with pytest.raises(sf.InputError, match="no such channels"):
        curves(video, 3)


def test_a_long_signal_is_thinned_and_keeps_its_spikes():
    values = np.zeros(100_000)
    values[[12_345, 77_777]] = 1, -1
    (lane,) = curves(recording(100, arm=values), 0)
    (line,) = map(np.array, pieces(*lane["paths"]))
    assert len(line) < 3100
    assert line[line[:, 1] != 50] == pytest.approx(np.array([[123.45, 0], [777.77, 100]]), abs=0.7)
