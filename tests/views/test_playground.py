import re
from dataclasses import replace

import pytest

from supfl_core.base.errors import InputError
from supfl_core.teaching.plane import TOUR
from supfl_core.theory.conditions import window_words
from supfl_core.views.playground import PlaygroundService, band


def as_drawn(points, lam):
    return "_".join([str(lam), *(f"{p['name']}{'*' * p['star']}{p['x']}x{p['y']}" for p in points)])


def test_the_playground_keeps_names_and_refuses_what_it_cannot_judge():
    playground = PlaygroundService(TOUR["holds"])
    assert playground.on_check("0_K*1x1")["clusters"][0]["members"] == ["K"]
    assert playground.on_recovery("0_K*1x1")["ends"] == [0, None]
    for drawn in ("1_K*1x1_K*1x1", "1_K1x1", "1_K*nullx1", "1"):
        with pytest.raises(InputError):
            playground.on_check(drawn)
    assert playground.arrangement.names == "K"


def test_the_conditions_hold_at_both_stated_ends_of_a_window():
    checked = 0
    for scene in TOUR.values():
        if window := scene.arrangement.conditions.lam_window:
            for end in re.findall(r"\d[\d.]*", f"{band(window)['text']} {window_words(*window)}"):
                conditions = replace(scene.arrangement, lam=float(end)).conditions
                assert conditions.inter and conditions.intra, (scene.title, end)
                checked += 1
    assert checked > 10
    assert band((1.0, 2.0))["text"] == "1.0 to 1.9" and band((1.01, 1.04))["text"] == "1.01 to 1.03"


def test_a_link_holds_the_points_and_a_damaged_one_changes_nothing():
    for scene in TOUR.values():
        edited, other = PlaygroundService(scene), PlaygroundService(TOUR["holds"])
        assert edited.link is None
        points = edited.view().data["start"]["points"]
        assert edited.on_check(as_drawn(points, scene.arrangement.lam))["link"] is None
        other.on_check(edited.on_check(as_drawn(points[::-1], 7.3))["link"])
        assert other.arrangement.points == scene.arrangement.points[::-1]
        assert other.arrangement == edited.arrangement
    for link in ("", "1", "1_A1x1", "1_A*1x1_A2x2", "1_A*99x1", "99_A*1x1", "nan_A*1x1", "1_G*1x1"):
        with pytest.raises(InputError):
            other.on_check(link)
    assert other.arrangement == edited.arrangement
