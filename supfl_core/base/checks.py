"""Checks on plain numbers that several layers share."""

import math
from numbers import Integral
from typing import TypeGuard

from supfl_core.base.errors import InputError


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
