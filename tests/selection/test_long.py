"""The solver without a matrix, against the exact one with it."""

import numpy as np
import pytest

from supfl_core.base.errors import InputError
from supfl_core.selection import distances, select
from supfl_core.selection.long import REACH, LongCuts


def recording(seed, lengths):
    rng = np.random.default_rng(seed)
    points = np.repeat(rng.normal(size=(len(lengths), 6)), lengths, axis=0)
    return (points + 0.3 * rng.normal(size=points.shape)).astype(np.float32)


def cost_of(cut, D, opening=0):
    picks, segments = cut.representatives, np.arange(len(D))
    assert np.all(np.diff(cut.assignment) >= 0)
    assert np.array_equal(np.unique(cut.assignment), picks)
    assert np.array_equal(cut.assignment[picks], picks)
    return D[cut.assignment, segments].sum(dtype=float) + np.full(len(D), opening)[picks].sum()


@pytest.mark.parametrize("seed", range(8))
def test_it_is_exact_while_chapters_are_within_reach(seed):
    rng = np.random.default_rng(seed)
    points = recording(seed, rng.integers(2, 20, 40))
    chosen = rng.choice(len(points), 30, replace=False)
    options = {
        "opening": rng.random(len(points)),
        "pinned": chosen[: seed % 3],
        "forbidden": chosen[3:],
        "min_size": seed // 2 * 2,
        "sizes": rng.uniform(0.5, 1.5, len(points)),
    }
    exact = select(distances(points), lam=2, solver="intervals", **options)
    assert np.abs(exact.assignment - np.arange(len(points))).max() <= REACH
    found = LongCuts(points, **options).select(lam=2)
    assert np.array_equal(found.assignment, exact.assignment)
    assert found.cost == pytest.approx(exact.cost)


def test_a_short_step_survives_between_long_ones_and_nothing_is_claimed():
    points = recording(0, [900, 4, 300, 40, 700])
    D, found = distances(points), LongCuts(points).select(k=5)
    assert np.flatnonzero(np.diff(found.assignment)).tolist() == [899, 903, 1203, 1243]
    assert found.cost == pytest.approx(cost_of(found, D))
    assert found.cost <= 1.03 * select(D, k=5, solver="intervals").cost
    assert found.lower_bound == 0
    assert not found.converged


@pytest.mark.parametrize("still", [False, True])
@pytest.mark.parametrize("min_size", [0, 4])
def test_every_k_is_met_also_where_no_lam_gives_it(still, min_size):
    points = recording(1, [30, 5, 50, 15]) * (not still)
    D, opening = distances(points), np.linspace(0, 2, 100) * (not still)
    options = {"opening": opening, "pinned": [50], "min_size": min_size}
    cuts = LongCuts(points, **options)
    for k in range(1, 100 // max(min_size, 1) + 1):
        found = cuts.select(k=k)
        assert found.k == k
        assert 50 in found.representatives
        assert np.unique(found.assignment, return_counts=True)[1].min() >= min_size
        assert found.cost == pytest.approx(cost_of(found, D, opening))
        assert found.cost <= 1.05 * select(D, k=k, solver="intervals", **options).cost
    with pytest.raises(InputError, match="leave possible"):
        cuts.select(k=k + 1)


def test_the_path_holds_what_its_values_of_lam_give():
    cuts = LongCuts(recording(2, [200, 30, 90, 300, 60]))
    pieces = cuts.path(20).pieces
    assert pieces[0].k == 1
    (five,) = (piece for piece in pieces if piece.k == 5)
    assert np.array_equal(
        cuts.select(lam=(five.low * five.high) ** 0.5).assignment, five.assignment
    )
