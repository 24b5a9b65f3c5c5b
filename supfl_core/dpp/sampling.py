"""Exact samples from a DPP, by the spectral method."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from supfl_core.base.arrays import Floats, Ints
from supfl_core.base.checks import as_whole
from supfl_core.base.errors import InputError
from supfl_core.dpp.checks import NOT_SEMIDEFINITE, as_kernel


def sample(L: ArrayLike, n_samples: int = 1, seed: int = 0) -> list[Ints]:
    """Draw subsets y with probability det L_y / det(L + I).

    Args:
        L: (n, n) a positive semidefinite kernel.
        n_samples: How many subsets to draw.
        seed: The same seed gives the same subsets.

    Returns:
        The items of each subset, sorted. A subset may be empty.

    Raises:
        InputError: L is no kernel, `n_samples` is below 1, or `seed` is negative.
    """
    as_whole(n_samples, "n_samples")
    as_whole(seed, "seed", least=0)
    values, vectors = np.linalg.eigh(as_kernel(L))
    if values[0] < -1e-4 * values[-1]:
        raise InputError(NOT_SEMIDEFINITE)
    values = np.maximum(values, 0)
    rng = np.random.default_rng(seed)
    kept = rng.random((n_samples, len(values))) < values / (values + 1)
    return [_sample_projection(vectors[:, columns], rng) for columns in kept]


def _sample_projection(V: Floats, rng: np.random.Generator) -> Ints:
    """Draw from the DPP whose marginal kernel is VVᵀ, for orthonormal V (n, k), in O(nk²)."""
    n, k = V.shape
    remaining = np.sum(V**2, axis=1)
    factor = np.empty((k, n))
    items = np.empty(k, dtype=np.int64)
    for step in range(k):
        total = np.cumsum(remaining)
        items[step] = item = np.searchsorted(total, rng.random() * total[-1], side="right")
        column = V @ V[item] - factor[:step, item] @ factor[:step]
        factor[step] = column / np.sqrt(remaining[item])
        remaining = np.maximum(remaining - factor[step] ** 2, 0)
        remaining[item] = 0
    return np.sort(items)
