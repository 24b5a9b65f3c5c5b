"""Names for the array types, and the checks that arrays and whole numbers pass."""

import math
import reprlib
from contextlib import suppress
from numbers import Integral
from typing import Any, TypeAlias, TypeGuard

import numpy as np
from numpy.typing import ArrayLike, NDArray

from supfl_core.base.errors import InputError

Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Bools: TypeAlias = NDArray[np.bool_]
Names: TypeAlias = NDArray[np.str_]


def as_float32(values: ArrayLike, refusal: str) -> Floats:
    """Return `values` as float32. If they are no real numbers, the error starts with `refusal`."""
    try:
        raw = np.asarray(values)
        if raw.dtype.kind == "c":
            raise TypeError("complex numbers have no order")
        with np.errstate(over="ignore"):
            return raw.astype(np.float32, copy=False)
    except (TypeError, ValueError) as error:
        raise InputError(f"{refusal}: {error}.") from error


def as_features(values: ArrayLike, what: str) -> Floats:
    """Return `values` as a finite float32 table of shape (rows, dimensions).

    `what` names the array in error messages, as in "The features of video 'a'".
    """
    table = as_float32(values, f"{what} are not a table of real numbers")
    if table.ndim != 2 or 0 in table.shape:
        raise InputError(f"{what} must have shape (rows, dimensions), not {table.shape}.")
    broken = np.flatnonzero(~np.isfinite(table).all(axis=1))
    if broken.size:
        raise InputError(
            f"{what} hold NaN or infinite values in {broken.size} of {len(table)} rows, "
            f"first in row {broken[0]}. Fill those rows in or compute them again."
        )
    return table


def is_whole(value: object, least: int = 1, most: float = math.inf) -> TypeGuard[int]:
    """Whether `value` is an integer in range, of Python or NumPy. True and False are not."""
    if isinstance(value, bool) or not isinstance(value, Integral):
        return False
    return least <= int(value) <= most


def as_whole(value: object, what: str, least: int = 1, most: float = math.inf) -> int:
    """Return `value` as an int, if it is a whole number in range. `what` names it in the error."""
    if is_whole(value, least, most):
        return int(value)
    end = "up" if most == math.inf else f"to {most}"
    raise InputError(f"{what} must be a whole number from {least} {end}, not {value!r}.")


def as_indices(values: Any, n: int, what: str) -> Ints:
    """Return `values` as an array, if they are whole numbers from 0 to n − 1. There may be none."""
    with suppress(TypeError, ValueError):
        indices = np.array(list(values))
        whole = indices.dtype.kind in "iu" and np.all((indices >= 0) & (indices < n))
        if indices.ndim == 1 and (whole or not indices.size):
            return indices.astype(np.int64)
    raise InputError(
        f"{what} must be a list of whole numbers from 0 to {n - 1}, not {reprlib.repr(values)}."
    )
