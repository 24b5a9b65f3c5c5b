import numpy as np
import pytest

import supfl_core as sf
from benchmarks.selection_programs import Programme
from supfl_core.selection import distances, lam_path, select, solvers
from tests.selection.cases import KINDS, assert_valid, matrix


@pytest.mark.parametrize("solver", ["admm", "greedy", "intervals"])
@pytest.mark.parametrize("kind", ["plane", "duplicates", "constant"])
def test_every_k_gives_k_picks_that_each_keep_themselves(kind, solver):
    D = matrix(kind, 25)
    for k in range(1, 26):
        selection = select(D, k=k, solver=solver)
        assert np.array_equal(np.unique(selection.assignment), selection.representatives)
        assert selection.k == k


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("k", [2, 5, 12])
def test_reaches_the_integer_optimum(kind, k):
    D = matrix(kind, 24, seed=2)
    selection = select(D, k=k)
    assert_valid(selection, D, {"k": k})
    assert selection.cost == pytest.approx(Programme(D, k=k).exact(), rel=1e-7, abs=1e-9)


def test_a_k_that_no_lam_gives():
    # A star: its hub is the best single pick. The best 1, 2 and 3 picks cost 9, 6 and 1.
    D = np.full((4, 4), 6.0)
    D[0], D[:, 0] = 3, 1
    np.fill_diagonal(D, 0)
    assert [piece.k for piece in lam_path(D).pieces] == [1, 3, 4]
    selection = select(D, k=2)
    assert (selection.k, selection.cost) == (2, 6)
    assert selection.lower_bound == pytest.approx(Programme(D, k=2).relaxed(), rel=1e-4)
    assert select(D, selection.lam).k in (1, 3)


@pytest.mark.parametrize("solver", ["admm", "intervals"])
def test_lam_gives_k_back_or_the_nearest_k_that_any_lam_gives(solver):
    D = matrix("walk", 70, seed=3)
    possible = np.array([piece.k for piece in lam_path(D, solver=solver, max_k=70).pieces])
    for k in [*range(1, 21), 70]:
        lam = select(D, k=k, solver=solver).lam
        assert abs(select(D, lam, solver=solver).k - k) == np.abs(possible - k).min()


def test_a_real_video_against_the_linear_programme(data):
    videos = sf.load_task(data / "salads-video-1").videos
    D = distances(min(videos, key=lambda video: video.n_segments).features[::2])
    for options in ({"k": 17}, {"lam": 0.02 * float(D.sum(axis=1).min())}):
        selection, programme = select(D, **options), Programme(D, **options)
        optimum = programme.relaxed()
        assert optimum * (1 - 1e-4) <= selection.lower_bound <= optimum * (1 + 1e-9)
        assert selection.cost <= programme.exact() * (1 + 1e-4)


@pytest.mark.parametrize("k", [3, 8, 14])
def test_the_unchecked_lam_of_a_large_problem_is_near_the_checked_one(k, monkeypatch):
    D = matrix("walk", 600)
    checked = select(D, k=k)
    monkeypatch.setattr(solvers, "MAX_PROVEN", 0)
    unchecked = select(D, k=k)
    assert unchecked.cost == checked.cost
    assert select(D, unchecked.lam).k == select(D, checked.lam).k
