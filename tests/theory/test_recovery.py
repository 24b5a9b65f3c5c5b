import numpy as np
import pytest
from hypothesis import given, settings

from supfl_core.plots.theory import phase_diagram
from supfl_core.selection import distances, select
from supfl_core.theory import check_conditions, recovery_phases, recovery_range
from supfl_core.theory.recovery import two_clusters
from tests.theory.oracles import clustered, cost, relaxed_optimum


def optimal(D, picks, lam, within):
    return cost(D, picks, lam) <= relaxed_optimum(D, lam) * (1 + within)


@settings(max_examples=30)
@given(clustered(sizes=(3, 4), spread=1.2))
def test_the_range_is_where_a_linear_programme_finds_the_picks_optimal(problem):
    D, picks = problem[0] / problem[0].max(), problem[1]
    found = recovery_range(D, picks)
    if found is None:
        assert not any(optimal(D, picks, lam, 1e-9) for lam in np.linspace(0.1, 4, 12))
        return
    low, high = found
    assert optimal(D, picks, low, 1e-4) and not optimal(D, picks, 0.99 * low, 1e-9)
    if len(picks) == 1:
        assert high == np.inf
    else:
        assert optimal(D, picks, high, 1e-4) and not optimal(D, picks, 1.01 * high, 1e-9)


@given(clustered())
def test_the_range_contains_the_window(problem):
    c = check_conditions(*problem, lam=0)
    if c.medoid and c.lam_window:
        low, high = recovery_range(*problem)
        assert low <= c.lam_window[0] * 1.001 and c.lam_window[1] <= high * 1.001


def test_a_wrong_medoid_is_recovered_at_no_lam():
    D = distances(two_clusters((6, 6), 8))
    assert recovery_range(D, [5, 6]) is None and recovery_range(D[:6, :6], [5]) is None


def test_phases_show_a_guarantee_inside_a_wider_recovery():
    phases = recovery_phases((10, 4), [1.0, 3.0, 6.0])
    assert np.isnan(phases.guaranteed[:2]).all() and np.isfinite(phases.recovered[1:]).all()
    (low, high), (floor, ceiling) = phases.recovered[2], phases.guaranteed[2]
    assert low < floor < ceiling < high
    assert floor == pytest.approx(10 * 1.0)  # The larger cluster's size, times its radius.
    D = distances(two_clusters((10, 4), 6))
    assert [select(D, lam=lam).k for lam in (1.02 * low, 0.98 * high, 1.02 * high)] == [2, 2, 1]
    assert not optimal(D, [0, 10], 0.98 * low, 1e-6)
    assert set(phase_diagram(phases).data[1].y) == {floor, ceiling, None}
