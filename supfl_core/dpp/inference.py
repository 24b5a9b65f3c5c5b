"""Choosing one subset from a DPP: the likeliest, or the one most like its samples."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from supfl_core.base.arrays import Bools, Floats, Ints
from supfl_core.base.checks import as_whole
from supfl_core.base.errors import LimitError
from supfl_core.dpp.probability import as_kernel, sample

MAX_EXHAUSTIVE = 20
_DEPENDENT = 1e-10
"""An item with less than this share of its Lᵢᵢ left lies in the span of the chosen ones."""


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
    if k is None:
        return np.sort(_greedy_round(kernel, np.ones(n, dtype=bool), n, least_gain=1))
    as_whole(k, "k", most=n)
    free = np.ones(n, dtype=bool)
    while missing := k - int(np.count_nonzero(~free)):
        picks = _greedy_round(kernel, free, missing, least_gain=0)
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


def _greedy_round(L: Floats, free: Bools, most: int, least_gain: float) -> Ints:
    floor = np.maximum(_DEPENDENT * L.diagonal(), least_gain)
    gains = np.where(free, L.diagonal(), 0)
    factor = np.empty((most, len(L)))
    picks = []
    for step in range(most):
        gains[gains <= floor] = 0
        item = int(gains.argmax())
        if not gains[item]:
            break
        factor[step] = (L[item] - factor[:step, item] @ factor[:step]) / np.sqrt(gains[item])
        gains -= factor[step] ** 2
        gains[item] = 0
        picks.append(item)
    return np.array(picks, dtype=np.int64)
