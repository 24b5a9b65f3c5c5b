"""Small problems, and their answers by brute force."""

from itertools import combinations, pairwise, product

import numpy as np
from hypothesis import strategies as st

from supfl_core.selection import distances

KINDS = {
    "plane": lambda rng, n: distances(rng.normal(size=(n, 2))),
    "walk": lambda rng, n: distances(rng.normal(size=(n, 5)).cumsum(axis=0)),
    "asymmetric": lambda rng, n: rng.random((n, n)),
    "ties": lambda rng, n: rng.integers(0, 4, (n, n)),
    "duplicates": lambda rng, n: distances(rng.integers(0, 2, (n, 2))),
    "constant": lambda rng, n: distances(np.ones((n, 3))),
    "heavy tails": lambda rng, n: np.exp(2 * rng.normal(size=(n, n))),
}

# Each segment is near the next one only. At λ = 5, two picks cost 11, and opening all by half 9.
CYCLE = np.array([[0, 1, 9], [9, 0, 1], [1, 9, 0]], np.float32)


def matrix(kind, n, seed=0):
    return KINDS[kind](np.random.default_rng(seed), n)


@st.composite
def problems(draw, max_n=8):
    """A matrix and the keywords of `select`, with any mix of λ or k, opening costs and pins."""
    n, seed = draw(st.integers(1, max_n)), draw(st.integers(0, 10_000))
    rng, scale = np.random.default_rng(seed), draw(st.sampled_from([1, 1e-6, 1e6]))
    D = matrix(draw(st.sampled_from(sorted(KINDS))), n, seed) * scale
    order = rng.permutation(n).tolist()
    pinned = order[: draw(st.integers(0, min(n, 2)))]
    forbidden = order[max(n - draw(st.integers(0, 2)), len(pinned), 1) :]
    options = {"pinned": pinned, "forbidden": forbidden}
    if draw(st.booleans()):
        options["opening"] = 2 * scale * rng.random(n)
    if draw(st.booleans()):
        options["k"] = draw(st.integers(max(len(pinned), 1), n - len(forbidden)))
    else:
        options["lam"] = scale * draw(st.sampled_from([0.7, 0, 0.1, 3, 1e4]))
    return D, options


def nearest_cost(D, picks):
    return np.asarray(D, float)[list(picks)].min(axis=0).sum()


def interval_cost(D, picks):
    """Tries every place for every cut."""
    D, totals = np.asarray(D, float), []
    for cuts in product(*(range(a + 1, b + 1) for a, b in pairwise(picks))):
        stretches = pairwise([0, *cuts, len(D)])
        totals.append(sum(D[i, a:b].sum() for i, (a, b) in zip(picks, stretches, strict=True)))
    return min(totals)


def cost_of(D, picks, encode=nearest_cost, lam=0, opening=None, **_):
    opened = 0 if opening is None else opening[list(picks)].sum()
    return encode(D, picks) + opened + lam * len(picks)


def brute_force(D, encode=nearest_cost, k=None, pinned=(), forbidden=(), **prices):
    allowed = [i for i in range(len(D)) if i not in forbidden]
    return min(
        cost_of(D, picks, encode, **prices)
        for size in ([k] if k else range(1, len(allowed) + 1))
        for picks in combinations(allowed, size)
        if set(pinned) <= set(picks)
    )


def assert_valid(selection, D, options, encode=nearest_cost):
    picks = selection.representatives.tolist()
    assert picks == sorted(set(picks))
    assert len(picks) == options.get("k", len(picks))
    assert set(options.get("pinned", ())) <= set(picks)
    assert not set(options.get("forbidden", ())) & set(picks)
    assert set(selection.assignment) <= set(picks)
    served = np.asarray(D, float)[selection.assignment, np.arange(len(D))].sum()
    assert np.isclose(served, encode(D, picks), rtol=1e-12, atol=0)
    assert np.isclose(selection.cost, cost_of(D, picks, encode, **options), rtol=1e-12, atol=0)
    assert 0 <= selection.lower_bound <= selection.relaxed_cost
    assert type(selection.lam) is float
    assert 0 <= selection.lam < np.inf
