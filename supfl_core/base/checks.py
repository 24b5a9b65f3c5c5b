"""Checks on plain numbers that several layers share."""

import math
from numbers import Integral

from supfl_core.base.errors import InputError


def as_whole(value: object, what: str, least: int = 1, most: float = math.inf) -> int:
    """Return `value` as an int, if it is a whole number in range. `what` names it in the error."""
    if isinstance(value, Integral) and not isinstance(value, bool) and least <= int(value) <= most:
        return int(value)
    end = "up" if most == math.inf else f"to {most}"
    raise InputError(f"{what} must be a whole number from {least} {end}, not {value!r}.")
