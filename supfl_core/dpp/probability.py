"""The probabilities that a kernel L gives to subsets and items, and exact samples from them."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from supfl_core.base.arrays import Bools, Floats, Ints
from supfl_core.base.checks import as_whole
from supfl_core.base.errors import InputError

NOT_SEMIDEFINITE = "The kernel L must be positive semidefinite, such as B @ B.T."


def log_probability(L: ArrayLike, subset: Any) -> float:
    """Compute log P(y) = log det L_y − log det(L + I), eq. (25).

    Args:
        L: (n, n) a positive semidefinite kernel.
        subset: The distinct items of y, or n booleans.

    Returns:
        The natural logarithm, which is −∞ where L_y is singular.

    Raises:
        InputError: L is no kernel, or the subset does not fit it.
    """
    kernel = as_kernel(L)
    mask = as_mask(subset, len(kernel))
    sign, inside = np.linalg.slogdet(kernel[np.ix_(mask, mask)])
    return float(inside - log_determinant(_shifted(kernel))) if sign > 0 else -np.inf


def marginals(L: ArrayLike) -> Floats:
    """Compute each item's chance of being in a sample: the diagonal of L(L + I)⁻¹, eq. (24).

    Args:
        L: (n, n) a positive semidefinite kernel.

    Returns:
        (n,) probabilities. Their sum is the expected size of a sample.

    Raises:
        InputError: L is no kernel.

    Examples:
        >>> marginals([[1, 0], [0, 3]]).tolist()
        [0.5, 0.75]
    """
    kernel = as_kernel(L)
    shifted = _shifted(kernel)
    log_determinant(shifted)  # Only a factorisation shows that L is no kernel.
    return np.asarray(np.clip(np.sum(kernel * np.linalg.inv(shifted), axis=1), 0, 1))


def log_determinant(matrices: Floats) -> Floats:
    """log det of positive definite matrices (..., n, n). Plain determinants would underflow."""
    try:
        factors = np.linalg.cholesky(matrices)
    except np.linalg.LinAlgError as error:
        raise InputError(NOT_SEMIDEFINITE) from error
    return np.asarray(2 * np.log(np.einsum("...ii->...i", factors)).sum(axis=-1))


def _shifted(kernel: Floats) -> Floats:
    return kernel + np.eye(len(kernel))


def sample(L: ArrayLike, n_samples: int = 1, seed: int = 0) -> list[Ints]:
    """Draw subsets y with probability det L_y / det(L + I), by the spectral method.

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


def as_kernel(L: ArrayLike) -> Floats:
    """Return `L` as a finite, symmetric float64 matrix with no negative diagonal."""
    try:
        kernel = np.asarray(L, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"The kernel L is not a matrix of numbers: {error}.") from error
    if kernel.ndim != 2 or kernel.shape[0] != kernel.shape[1] or not kernel.size:
        raise InputError(f"The kernel L must have shape (n, n), not {kernel.shape}.")
    if not np.isfinite(kernel).all():
        raise InputError("The kernel L holds NaN or infinite values.")
    # Loose enough for float32 rounding, and for a finite difference in one entry.
    if np.abs(kernel - kernel.T).max() > 1e-3 * np.abs(kernel).max():
        raise InputError("The kernel L must be symmetric.")
    if kernel.diagonal().min() < 0:
        raise InputError(NOT_SEMIDEFINITE)
    return (kernel + kernel.T) / 2


def as_mask(subset: Any, n: int) -> Bools:
    """Turn distinct item numbers, or n booleans, into a mask of shape (n,)."""
    try:
        items = np.asarray(subset.tolist() if hasattr(subset, "tolist") else list(subset))
    except (TypeError, ValueError) as error:
        raise InputError(f"A subset is a list of item numbers, not {subset!r}.") from error
    if items.dtype == bool and items.shape == (n,):
        return items
    numbers = items.dtype.kind in "iu" and np.all((items >= 0) & (items < n))
    if items.ndim != 1 or (items.size and not numbers):
        raise InputError(f"A subset holds whole numbers from 0 to {n - 1}, or {n} booleans.")
    counts = np.bincount(items.astype(np.int64), minlength=n)
    if counts.max() > 1:
        raise InputError(f"The subset holds item {counts.argmax()} more than once.")
    return np.asarray(counts == 1)
