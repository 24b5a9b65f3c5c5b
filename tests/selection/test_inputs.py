import subprocess
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from supfl_core.base.errors import InputError, LimitError
from supfl_core.selection import (
    admm_iterates,
    assign,
    assign_intervals,
    distances,
    kernels,
    lam_path,
    select,
    select_many,
    suggest_k,
    warm_up,
)
from tests.selection.cases import CYCLE, matrix


def read_only(D):
    D = D.copy()
    D.flags.writeable = False
    return D


@pytest.mark.parametrize(
    "form",
    [
        np.ndarray.tolist,
        np.asfortranarray,
        read_only,
        lambda D: D.astype(np.uint8),
        lambda D: D.astype(np.float16),
        lambda D: D.astype(">f4"),
        lambda D: np.repeat(D.astype(float), 2, axis=1)[:, ::2],
    ],
)
@pytest.mark.parametrize("solver", ["admm", "intervals"])
def test_the_form_of_the_matrix_does_not_matter(form, solver):
    D = np.random.default_rng(0).integers(0, 200, (15, 15))
    assert select(form(D), k=4, solver=solver).cost == select(D, k=4, solver=solver).cost


@pytest.mark.parametrize("scale", [1e-6, 1e6])
def test_scaling_the_costs_and_lam_together_keeps_the_picks(scale):
    D = matrix("walk", 80)
    scaled = select(D * scale, lam=15 * scale)
    assert np.array_equal(scaled.representatives, select(D, lam=15).representatives)
    assert scaled.converged


def test_opening_costs_alone_mean_that_lam_is_zero():
    selection = select(CYCLE, opening=[0, 0, 50])
    assert (selection.representatives.tolist(), selection.cost, selection.lam) == ([0, 1], 1, 0)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: select(CYCLE), "Give lam"),
        (lambda: select(CYCLE, lam=1, k=1), "not both"),
        (lambda: select(CYCLE, lam=-1), "lam must be a finite number"),
        (lambda: select(CYCLE, lam=np.nan), "lam must be a finite number"),
        (lambda: select(CYCLE, lam="1"), "lam must be a finite number"),
        (lambda: select(CYCLE, lam=1e308), "too large"),
        (lambda: select(CYCLE, k=0), "k must be a whole number"),
        (lambda: select(CYCLE, k=1.5), "k must be a whole number"),
        (lambda: select(CYCLE, k=4), "1 to 3, not 4.* 3 candidates"),
        (lambda: select(CYCLE, k=1, pinned=[0, 1]), "2 to 3, not 1.* 2 pinned"),
        (lambda: select(CYCLE, k=3, forbidden=[0]), "1 to 2, not 3.* 1 forbidden"),
        (lambda: select(CYCLE, k=1, p=2), "p=2 needs lam"),
        (lambda: select(CYCLE, lam=1, p=1), "p is 2 or infinity"),
        (lambda: select(CYCLE, lam=1, p=2, solver="greedy"), "has no norm"),
        (lambda: select(CYCLE, k=1, solver="double-greedy"), "needs lam"),
        (lambda: select(CYCLE, k=1, solver="simplex"), "no solver 'simplex'"),
        (lambda: select(CYCLE, k=1, pinned=[3]), "pinned must be.* from 0 to 2"),
        (lambda: select(CYCLE, k=1, pinned=[True, False]), "pinned must be.* from 0 to 2"),
        (lambda: select(CYCLE, k=1, pinned=1), "list of whole numbers"),
        (lambda: select(CYCLE, k=1, pinned=[1], forbidden=[1]), "both pinned and forbidden"),
        (lambda: select(CYCLE, lam=1, forbidden=[0, 1, 2]), "Every pick is forbidden"),
        (lambda: select(CYCLE, opening=[1, 2]), "a number for each of 3"),
        (lambda: select(CYCLE, opening=[1, 2, -1]), "opening holds negative"),
        (lambda: select(CYCLE, k=1, max_iterations=0), "max_iterations must"),
        (lambda: select(CYCLE, k=1, start=select([[0]], k=1)), "on costs of shape"),
        (lambda: select(CYCLE[:2], k=1, solver="intervals"), "square matrix"),
        (lambda: select(np.empty((0, 0)), k=1), "at least one row"),
        (lambda: select([[0, 1], [1]], k=1), "not an array"),
        (lambda: select(CYCLE * 1j, k=1), "real numbers"),
        (lambda: select(CYCLE * np.nan, k=1), "NaN or infinite"),
        (lambda: select(-CYCLE, k=1), "D holds negative"),
        (lambda: select_many(CYCLE, 1.0), "list of values"),
        (lambda: lam_path(CYCLE, max_k=0), "max_k must"),
        (lambda: admm_iterates(CYCLE, 1, mu=0), "mu must be above 0"),
        (lambda: assign(CYCLE, [0, 1]), "a row of costs for each"),
        (lambda: assign_intervals(CYCLE[:2], [1, 0]), "sorted, distinct"),
        (lambda: distances([[np.nan]]), "NaN or infinite"),
        (lambda: distances([[1e30], [-1e30]], "sqeuclidean"), "too large for float32"),
        (lambda: distances(CYCLE, "hamming"), "no metric 'hamming'"),
        (lambda: distances(CYCLE, to=[[1]]), "3 dimensions"),
    ],
)
def test_bad_arguments_are_named(call, cause):
    with pytest.raises(InputError, match=cause):
        call()


@pytest.mark.parametrize(
    "call",
    [lambda D: select(D, k=3), lambda D: admm_iterates(D, 1), lam_path, suggest_k, distances],
)
def test_too_many_segments_are_refused_before_anything_is_allocated(call):
    D = np.broadcast_to(0, (50_000, 50_000))
    tracemalloc.start()
    try:
        with pytest.raises(LimitError, match="stride 3 times as long"):
            call(D)
        assert tracemalloc.get_traced_memory()[1] < 1e6
    finally:
        tracemalloc.stop()


def test_many_threads_get_the_answers_of_one():
    D, lams = matrix("walk", 150), np.geomspace(5, 100, 24)
    with ThreadPoolExecutor(8) as pool:
        costs = list(pool.map(lambda lam: select(D, lam).cost, lams))
    assert costs == [select(D, lam).cost for lam in lams]


def test_warm_up_calls_every_kernel(monkeypatch):
    called = set()
    for name in kernels.__all__:
        kernel = getattr(kernels, name)

        def spy(*arguments, name=name, kernel=kernel):
            called.add(name)
            return kernel(*arguments)

        if callable(kernel):
            monkeypatch.setattr(kernels, name, spy)
    warm_up()
    assert called == {name for name in kernels.__all__ if callable(getattr(kernels, name))}


def test_importing_does_not_load_numba():
    code = "import sys, supfl_core.selection; sys.exit('numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
