"""What a kernel L says of subsets: their probabilities, exact samples, and which one to choose."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from supfl_core.base.arrays import Bools, Floats, Ints, as_indices, as_whole
from supfl_core.base.errors import InputError, LimitError

NOT_SEMIDEFINITE = "The kernel L must be positive semidefinite, such as B @ B.T."
MAX_EXHAUSTIVE = 20
_DEPENDENT = 1e-10
"""An item with less than this share of its Lᵢᵢ left lies in the span of the chosen ones."""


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
    shifted = kernel + np.eye(len(kernel))
    sign, inside = np.linalg.slogdet(kernel[np.ix_(mask, mask)])
    return float(inside - log_determinant(shifted)) if sign > 0 else -np.inf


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
    shifted = kernel + np.eye(len(kernel))
    log_determinant(shifted)  # Only a factorisation shows that L is no kernel.
    return np.asarray(np.clip(np.sum(kernel * np.linalg.inv(shifted), axis=1), 0, 1))


def log_determinant(matrices: Floats) -> Floats:
    """log det of positive definite matrices (..., n, n). Plain determinants would underflow."""
    try:
        factors = np.linalg.cholesky(matrices)
    except np.linalg.LinAlgError as error:
        raise InputError(NOT_SEMIDEFINITE) from error
    return np.asarray(2 * np.log(np.einsum("...ii->...i", factors)).sum(axis=-1))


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

    def at_random(gains: Floats) -> Any:
        total = np.cumsum(gains)
        return np.searchsorted(total, rng.random() * total[-1], side="right")

    def draw(V: Floats) -> Ints:
        """From the DPP whose marginal kernel is VVᵀ, for orthonormal V (n, k)."""
        return _one_by_one(lambda i: V @ V[i], np.sum(V**2, axis=1), 0.0, V.shape[1], at_random)

    return [draw(vectors[:, columns]) for columns in kept]


def exhaustive_map(L: ArrayLike) -> Ints:
    """Find the likeliest subset by trying all 2ⁿ.

    Args:
        L: (n, n) a positive semidefinite kernel, with n up to 20.

    Returns:
        The subset's items, sorted. It may be empty.

    Raises:
        InputError: L is not square, finite and symmetric, or has a negative diagonal entry.
        LimitError: There are more than 20 items.
    """
    kernel = as_kernel(L)
    if len(kernel) > MAX_EXHAUSTIVE:
        raise LimitError(
            f"Trying every subset takes at most {MAX_EXHAUSTIVE} items, and there are "
            f"{len(kernel)}. Use greedy_map or minimum_bayes_risk."
        )
    return np.flatnonzero(likeliest(kernel))


def likeliest(L: Floats) -> Bools:
    """(..., n) the subset y with the largest det L_y, from a list of all 2ⁿ.

    Each item doubles the list: without it the rest of the kernel is unchanged, and with it the
    rest is its Schur complement. That takes O(2ⁿ) in all. Bit i of a place says if y holds item i.
    """
    logs, rest = np.zeros((*L.shape[:-2], 1)), L[..., None, :, :]
    for item in range(L.shape[-1]):
        independent = rest[..., 0, 0] > _DEPENDENT * L[..., item, item, None]
        pivot = np.where(independent, rest[..., 0, 0], 1)
        explained = rest[..., 1:, :1] * rest[..., :1, 1:] / pivot[..., None, None]
        logs = np.concatenate([logs, np.where(independent, logs + np.log(pivot), -np.inf)], -1)
        rest = np.concatenate([rest[..., 1:, 1:], rest[..., 1:, 1:] - explained], -3)
    return np.asarray(logs.argmax(axis=-1)[..., None] >> np.arange(L.shape[-1]) & 1 > 0)


def greedy_map(L: ArrayLike, k: int | None = None) -> Ints:
    """Keep adding the item that raises det L_y most, by incremental Cholesky in O(nk²).

    Args:
        L: (n, n) a positive semidefinite kernel.
        k: Gives exactly this many distinct items: when those chosen span the kernel, a new round
            starts among the others. By default it stops when no item makes the subset likelier.

    Returns:
        The subset's items, sorted.

    Raises:
        InputError: L is not square, finite and symmetric, or `k` is not from 1 to n.

    Examples:
        Items 0 and 1 are nearly the same, so only one of them is chosen.

        >>> greedy_map([[4, 3.8, 0], [3.8, 3.9, 0], [0, 0, 2]]).tolist()
        [0, 2]
    """
    kernel = as_kernel(L)
    n = len(kernel)
    free = np.ones(n, dtype=bool)

    def greedy(most: int, least_gain: float) -> Ints:
        floor = np.maximum(_DEPENDENT * kernel.diagonal(), least_gain)
        return _one_by_one(kernel.__getitem__, free * kernel.diagonal(), floor, most, np.argmax)

    if k is None:
        return greedy(n, least_gain=1)
    as_whole(k, "k", most=n)
    while missing := k - int(np.count_nonzero(~free)):
        picks = greedy(missing, least_gain=0)
        free[picks if picks.size else np.flatnonzero(free)[:missing]] = False
    return np.flatnonzero(~free)


def minimum_bayes_risk(L: ArrayLike, n_samples: int = 200, seed: int = 0) -> Ints:
    """Draw samples, and return the one with the best mean F-score against the others.

    Args:
        L: (n, n) a positive semidefinite kernel.
        n_samples: How many subsets to draw.
        seed: The same seed gives the same answer.

    Returns:
        The subset's items, sorted. It may be empty.

    Raises:
        InputError: As for `sample`.
    """
    return most_typical(sample(L, n_samples, seed))


def most_typical(samples: Sequence[Ints]) -> Ints:
    """The subset with the best mean F-score against the others."""
    masks = np.zeros((len(samples), 1 + max(items.max(initial=0) for items in samples)))
    for mask, items in zip(masks, samples, strict=True):
        mask[items] = 1
    sizes = masks.sum(axis=1)
    # Every sample scores 1 against itself, which changes no rank.
    agreement = f_score(masks @ masks.T, sizes[:, None], sizes)
    return samples[int(agreement.sum(axis=1).argmax())]


def f_score(shared: ArrayLike, size: ArrayLike, other_size: ArrayLike) -> Floats:
    """The F-score of two subsets, from their sizes. Two empty subsets agree fully."""
    total = np.add(size, other_size)
    return np.where(total > 0, 2 * np.asarray(shared) / np.maximum(total, 1), 1.0)


def _one_by_one(
    row: Callable[[int], Floats],
    gains: Floats,
    floor: Floats | float,
    most: int,
    choose: Callable[[Floats], Any],
) -> Ints:
    """Up to `most` items, sorted, from a kernel with these rows: incremental Cholesky in O(nk²).

    An item's gain is the factor by which it would raise the determinant, at first its diagonal
    entry. `choose` takes the next item by the gains, among those above `floor`.
    """
    factor, picks = np.empty((most, len(gains))), []
    for step in range(most):
        gains[gains <= floor] = 0
        if not gains.any():
            break
        picks.append(item := int(choose(gains)))
        factor[step] = (row(item) - factor[:step, item] @ factor[:step]) / np.sqrt(gains[item])
        gains -= factor[step] ** 2
        gains[item] = 0
    return np.sort(np.array(picks, dtype=np.int64))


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
    subset = subset.tolist() if hasattr(subset, "tolist") else subset  # A tensor may be on a GPU.
    with suppress(ValueError):
        if (mask := np.asarray(subset)).dtype == bool and mask.shape == (n,):
            return mask
    counts = np.bincount(as_indices(subset, n, f"A subset that is not {n} booleans"), minlength=n)
    if counts.max() > 1:
        raise InputError(f"The subset holds item {counts.argmax()} more than once.")
    return np.asarray(counts == 1)
