"""The probabilities that a kernel L gives to subsets and to single items."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from supfl_core.base.arrays import Floats
from supfl_core.base.errors import InputError
from supfl_core.dpp.checks import NOT_SEMIDEFINITE, as_kernel, as_mask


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
