"""Slow, plain versions of what the library computes, and problems to try them on."""

from itertools import combinations

import numpy as np
from hypothesis import strategies as st
from scipy.optimize import linprog


def inequalities(D, representatives, lam):
    """Every inequality of Theorem 1, as printed: name -> [(holds, the point it is charged to)]."""
    n = len(D)
    owner = [
        j if j in representatives else min(representatives, key=lambda i: D[i][j]) for j in range(n)
    ]
    found = {"medoid": [], "inter": [], "intra": []}
    for i in representatives:
        G = [j for j in range(n) if owner[j] == i]
        for rival in range(n):
            if rival not in G:
                found["inter"] += [(lam / len(G) + D[i][j] < D[rival][j], j) for j in G]
            elif rival != i:
                found["medoid"] += [(sum(D[i][G]) <= sum(D[rival][G]), rival)]
                found["intra"] += [(D[rival][j] <= lam / len(G) + D[i][j], rival) for j in G]
    return found


def cost(D, picks, lam):
    return lam * len(picks) + D[list(picks)].min(axis=0).sum(dtype=float)


def brute_force(D, lam):
    subsets = (S for k in range(1, len(D) + 1) for S in combinations(range(len(D)), k))
    return min(subsets, key=lambda S: cost(D, S, lam))


def relaxed_optimum(D, lam):
    """Eq. (3) for p = ∞ as a linear programme, in z and a bound t on each row."""
    n = len(D)
    below = np.hstack([np.eye(n * n), -np.repeat(np.eye(n), n, axis=0)])
    columns = np.hstack([np.tile(np.eye(n), n), np.zeros((n, n))])
    prices = np.concatenate([np.ravel(D), np.full(n, lam)])
    return linprog(prices, below, np.zeros(n * n), columns, np.ones(n)).fun


@st.composite
def clustered(draw, sizes=(1, 3, 4), spread=0.3):
    """Up to three far clusters and their medoids. Half of the matrices are no metric."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32 - 1)))
    counts = draw(st.lists(st.sampled_from(sizes), min_size=1, max_size=3))
    cluster = rng.permutation(np.repeat(np.arange(len(counts)), counts))
    points = 5 * np.eye(3)[cluster] + rng.normal(0, spread, (len(cluster), 3))
    D = np.linalg.norm(points[:, None] - points, axis=2)
    if draw(st.booleans()):
        D *= rng.uniform(0.8, 1.25, D.shape)
    D *= draw(st.sampled_from([1e-3, 1.0, 1e3]))
    groups = [np.flatnonzero(cluster == c) for c in range(len(counts))]
    return D, sorted(int(G[D[np.ix_(G, G)].sum(axis=1).argmin()]) for G in groups)
