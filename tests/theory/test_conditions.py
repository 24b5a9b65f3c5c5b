import tracemalloc

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from supfl_core.base.errors import InputError
from supfl_core.selection import admm_iterates, distances, select
from supfl_core.theory import Cluster, check_conditions
from tests.theory.oracles import brute_force, clustered, cost, inequalities


def on_a_line(*places):
    return np.abs(np.subtract.outer(places, places))


def test_a_case_worked_on_paper():
    c = check_conditions(on_a_line(0, 1, 2, 9, 10, 12), [4, 1], lam=4.5)
    assert c.clusters == (Cluster(1, 3, 1.5, 1, 6), Cluster(4, 3, 1.5, 2, 6))
    assert (c.medoid, c.inter, c.intra, c.holds) == (True, True, False, False)
    assert c.lam_window == (6, 18)
    assert c.intra_slack.tolist() == [0.5, 1.5, 0.5, 0.5, 1.5, -0.5]
    assert c.inter_slack.tolist() == [6.5, 6.5, 4.5, 4.5, 6.5, 6.5]
    assert c.medoid_slack * 3 == pytest.approx([1, 1, 1, 1, 1, 2])
    assert c.violated["intra"] == 2 / 12
    assert c.offenders("intra") == [5] and c.offenders("inter") == []
    assert "6.00 ≤ λ ≤ 17.99" in c._repr_html_()


@given(st.integers(0, 10**6), st.integers(1, 9), st.floats(0, 4))
def test_agrees_with_the_printed_inequalities(seed, n, lam):
    rng = np.random.default_rng(seed)
    D = rng.random((n, n)) * (1 - np.eye(n))
    picks = sorted(rng.choice(n, rng.integers(1, n + 1), replace=False).tolist())
    c = check_conditions(D, picks, lam)
    for name, cases in inequalities(D, picks, lam).items():
        failures = [point for holds, point in cases if not holds]
        assert c.violated[name] == pytest.approx(len(failures) / max(len(cases), 1))
        assert getattr(c, name) == (not failures)
        beaten = set(c.assignment[failures]) if name == "medoid" else set()
        assert set(np.flatnonzero(c.broken(name))) == set(failures) | beaten
        assert set(c.assignment[c.offenders(name, n)]) == set(c.assignment[failures])
        assert (name in c.witnesses) == bool(cases)
    assert np.isfinite(c.slack).all()


@given(clustered(sizes=(3, 4), spread=1.5), st.floats(0, 3))
def test_each_witness_is_the_tightest_inequality(problem, lam):
    D, picks = problem
    c = check_conditions(D, picks, lam * D.max())
    for name, w in c.witnesses.items():
        if name == "medoid":
            G = c.assignment == w.representative
            assert (w.own, w.other) == pytest.approx(D[[w.representative, w.rival]][:, G].sum(1))
            assert (w.other - w.own) / G.sum() == pytest.approx(c.medoid_slack.min())
        else:
            assert (w.own, w.other) == (D[w.representative, w.point], D[w.rival, w.point])
            room = (w.other - w.own - w.margin) * (1 if name == "inter" else -1)
            rivals = c.assignment != np.arange(len(D))
            tightest = c.inter_slack.min() if name == "inter" else c.intra_slack[rivals].min()
            assert room == pytest.approx(tightest, abs=1e-5 * D.max())


@given(clustered(), st.floats(0.02, 0.98))
def test_when_the_conditions_hold_admm_returns_the_brute_force_optimum(problem, position):
    D, picks = problem
    low, high = check_conditions(D, picks, 0).lam_bounds
    high = min(high, low + 10 * D.max() + 1)
    lam = low + position * (high - low)
    c = check_conditions(D, picks, max(lam, 0))
    assume(c.slack.min() > 1e-3 * cost(D, picks, lam))
    assert c.holds
    assert list(brute_force(D, lam)) == picks
    found = select(D, lam=lam)
    assert found.representatives.tolist() == picks and found.integral
    assert found.assignment.tolist() == c.assignment.tolist()
    assert found.lower_bound == pytest.approx(cost(D, picks, lam), rel=2e-4)
    # The plain ADMM has no rounding and no local search to lean on.
    *_, last = admm_iterates(D, lam, tolerance=1e-6)
    assert np.abs(last.Z - np.eye(len(D))[c.assignment].T).max() < 1e-2


@given(clustered(sizes=(2, 3, 7), spread=0.1), st.sampled_from([np.float32, np.float64]))
def test_the_ends_of_the_window_are_exact(problem, precision):
    D, picks = problem[0].astype(precision), problem[1]
    window = check_conditions(D, picks, 0).lam_window
    assume(window and len(picks) > 1)
    low, high = window

    def verdict(lam):
        c = check_conditions(D, picks, lam)
        return c.inter, c.intra

    assert verdict(np.nextafter(low, 0)) == (True, False)
    assert verdict(low) == verdict(np.nextafter(high, 0)) == (True, True)
    assert verdict(high) == (False, True)
    for end, name in [(low, "intra"), (high, "inter")]:
        sides = [inequalities(D.astype(float), picks, end * f)[name] for f in (1 - 1e-9, 1 + 1e-9)]
        assert {all(holds for holds, _ in cases) for cases in sides} == {True, False}


def test_rounding_does_not_turn_a_tie_into_a_violation():
    rng = np.random.default_rng(0)
    for _ in range(50):
        # Of four points on a line, the middle two always tie.
        D = distances(np.sort(rng.random(4))[:, None] * [0.6, 0.8])
        for star, rival in [(1, 2), (2, 1)]:
            c = check_conditions(D, [star], lam=9)
            assert c.holds and c.ties == ((star, rival),)


def test_duplicates_leave_no_cluster_empty():
    c = check_conditions(np.zeros((4, 4)), [1, 3], lam=0)
    assert c.assignment.tolist() == [1, 1, 1, 3]
    assert c.medoid and c.intra and not c.inter and c.lam_window is None


def test_one_cluster_has_no_ceiling_and_one_point_holds():
    assert check_conditions(on_a_line(0, 1, 2), [1], 1).lam_window == (3, np.inf)
    assert check_conditions([[0]], [0], 2).holds


def test_given_clusters_replace_the_nearest():
    c = check_conditions(on_a_line(0, 1, 9, 10), [0, 3], 1, assignment=[0, 0, 0, 3])
    assert [cluster.size for cluster in c.clusters] == [3, 1] and not c.inter


def test_works_in_a_fraction_of_the_matrix():
    D = distances(np.random.default_rng(0).normal(size=(2000, 3)))
    tracemalloc.start()
    c = check_conditions(D, [0, 1], 500)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < D.nbytes / 4
    expected = 500 / np.bincount(c.assignment)[c.assignment] - D[c.assignment, range(2000)]
    assert c.intra_slack == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"D": np.ones((2, 3))}, "square"),
        ({"D": np.full((3, 3), np.nan)}, "NaN"),
        ({"D": -np.ones((3, 3))}, "negative"),
        ({"representatives": []}, "at least one"),
        ({"representatives": [0.5]}, "whole number"),
        ({"representatives": [[0], [1, 2]]}, "whole number"),
        ({"representatives": [-1]}, "from 0 to 2"),
        ({"representatives": [3]}, "from 0 to 2"),
        ({"lam": -1}, "0 or more"),
        ({"lam": None}, "0 or more"),
        ({"assignment": [0, 1, 2]}, "one of the representatives"),
        ({"assignment": [2, 2, 2]}, "itself"),
        ({"assignment": [0, 2]}, "each of the 3"),
    ],
)
def test_bad_input_names_its_cause(changes, message):
    arguments = {"D": on_a_line(0, 1, 2), "representatives": [0, 2], "lam": 1} | changes
    with pytest.raises(InputError, match=message):
        check_conditions(**arguments)
