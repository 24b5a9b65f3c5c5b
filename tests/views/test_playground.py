import pytest

from supfl_core.base.errors import InputError
from supfl_core.teaching.tour import TOUR
from supfl_core.views.playground.service import PlaygroundService


def test_the_playground_keeps_names_and_refuses_what_it_cannot_judge():
    playground = PlaygroundService(TOUR["holds"])
    lone = {"name": "K", "x": 1, "y": 1, "star": True}
    assert playground.on_check([lone], 0)["owners"] == {"K": "K"}
    assert playground.on_recovery([lone], 0)["ends"] == [0, None]
    for points in ([lone, lone], [lone | {"star": False}], [lone | {"x": None}], []):
        with pytest.raises(InputError):
            playground.on_check(points, 1)
    assert playground.state[1] == ["K"]
