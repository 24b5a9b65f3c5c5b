"""Each scene shows what its text says, and its task can be done."""

from dataclasses import replace

import numpy as np
import pytest

from supfl_core.teaching.plane import HEIGHT, MAX_LAM, NAMES, TOUR, WIDTH
from supfl_core.theory import recovery_range
from supfl_core.views import playground
from tests.theory.oracles import brute_force, cost, relaxed_optimum

SHOWN = {
    "holds": ("", "ADMM picks your stars"),
    "margin": ("", "ADMM picks your stars"),
    "medoid": ("medoid", "ADMM picks A and H instead"),
    "inter": ("inter", "ADMM picks C instead"),
    "intra": ("intra", "ADMM picks A, C and H instead"),
    "small": ("inter", "ADMM picks A instead"),
    "sufficient": ("intra", "ADMM picks your stars anyway"),
    "fractional": ("inter intra", "ADMM's answer is fractional"),
    "tie": ("", "Your stars tie for the best choice"),
}


def scene(name):
    return TOUR[name].arrangement


def moved(arrangement, **places):
    points = [places.get(NAMES[i], point) for i, point in enumerate(arrangement.points)]
    return replace(arrangement, points=tuple(points))


def with_more(arrangement, *points):
    return replace(arrangement, points=arrangement.points + points)


@pytest.mark.parametrize("name", TOUR)
def test_the_verdict_is_the_one_that_the_text_gives(name):
    shown = scene(name)
    verdict = playground.verdict(shown)
    broken = " ".join(card["name"] for card in verdict["conditions"] if not card["holds"])
    assert (broken, verdict["outcome"]["title"]) == SHOWN[name]
    best = cost(shown.D, brute_force(shown.D, shown.lam), shown.lam)
    assert shown.recovery.selection.cost == pytest.approx(best, rel=1e-4)
    assert all(0 < x < WIDTH and 0 < y < HEIGHT for x, y in shown.points) and shown.lam < MAX_LAM


@pytest.mark.parametrize("name", TOUR)
def test_every_inequality_shown_is_true_as_written(name):
    signs = {
        "≤": np.less_equal,
        "≥": np.greater_equal,
        "<": np.less,
        ">": np.greater,
        "=": np.equal,
    }
    for card in playground.verdict(scene(name))["conditions"]:
        written = " ".join(value for value, _ in card["terms"])
        (sign,) = set(written) & signs.keys()
        left, right = (sum(map(float, side.split("+"))) for side in written.split(sign))
        assert signs[sign](left, right), written
        assert (sign in "≤<=") == card["holds"]


def test_dragging_b_to_the_left_breaks_a_condition():
    assert not moved(scene("holds"), B=(2.0, 4.0)).conditions.holds


def test_each_budget_reaches_its_cluster_and_no_one_else():
    shown = scene("margin")
    owner = shown.conditions.assignment
    budgets = shown.D[owner, range(len(owner))] + shown.lam / np.bincount(owner)[owner]
    assert np.array_equal(budgets >= shown.D, owner[:, None] == owner)
    assert budgets.sum() == pytest.approx(shown.recovery.cost)
    assert NAMES.index(TOUR["margin"].focus) not in shown.representatives


def test_no_lam_mends_the_medoid_but_moving_the_star_does():
    shown = scene("medoid")
    witness = shown.conditions.witnesses["medoid"]
    assert (NAMES[witness.representative], NAMES[witness.rival]) == ("B", "A")
    assert recovery_range(shown.D, shown.representatives) is None
    assert replace(shown, representatives=(0, 6)).conditions.holds


def test_a_lower_lam_mends_condition_2():
    assert replace(scene("inter"), lam=7).conditions.holds


def test_the_stray_point_is_c_and_its_spoke_is_longer_than_lam():
    shown = scene("intra")
    assert np.flatnonzero(shown.conditions.broken("intra")).tolist() == [NAMES.index("C")]
    assert shown.D[0, 2] > shown.lam
    assert moved(shown, C=(7.3, 5.7)).conditions.holds


def test_only_the_small_cluster_breaks_and_more_points_mend_it():
    large, small = scene("small").conditions.clusters
    assert (large.size, small.size, NAMES[small.representative]) == (9, 3, "L")
    assert small.margin == pytest.approx(3 * large.margin)
    assert large.margin < large.gap and small.margin > small.gap
    assert with_more(scene("small"), (10.4, 4.4), (9.5, 4.8), (10.2, 5.0)).conditions.holds


def test_the_band_of_recovery_is_wider_than_the_window():
    shown = scene("sufficient")
    low, high = recovery_range(shown.D, shown.representatives)
    floor, ceiling = shown.conditions.lam_window
    assert low < shown.lam < floor < ceiling < high < MAX_LAM


def test_the_pentagon_takes_a_third_of_each_corner_until_it_is_grouped():
    shown = scene("fractional")
    assert shown.openness == pytest.approx(1 / 3, abs=1e-2)
    found = shown.recovery.selection
    assert found.relaxed_cost == pytest.approx(relaxed_optimum(shown.D, shown.lam), rel=1e-4)
    assert found.cost - found.relaxed_cost > 1 and not found.integral
    grouped = moved(shown, A=(10.5, 3.0), C=(11.2, 4.7), E=(5.8, 6.6))
    assert grouped.conditions.holds and not grouped.recovery.fractional


def test_the_pair_ties_until_a_third_point_joins():
    shown = scene("tie")
    assert [(NAMES[i], NAMES[j]) for i, j in shown.conditions.ties] == [("H", "J")]
    assert cost(shown.D, (0, 7), shown.lam) == cost(shown.D, (0, 6), shown.lam)
    untied = with_more(shown, (10.9, 4.4))
    assert untied.conditions.holds and not untied.conditions.ties
