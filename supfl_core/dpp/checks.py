"""What a kernel, a subset and the margin's settings must be."""

import math
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from supfl_core.base.arrays import Bools, Floats
from supfl_core.base.errors import InputError

NOT_SEMIDEFINITE = "The kernel L must be positive semidefinite, such as B @ B.T."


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


def check_margin(omega: object, tradeoff: object) -> None:
    if not isinstance(omega, Real) or not 0 < float(omega) < math.inf:
        raise InputError(f"omega must be a positive number, not {omega!r}.")
    if not isinstance(tradeoff, Real) or not 0 <= float(tradeoff) < math.inf:
        raise InputError(f"tradeoff must be a number from 0 up, not {tradeoff!r}.")
