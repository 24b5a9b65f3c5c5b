"""How every kernel is compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

# Serial and without the GIL, since Numba's parallel mode can abort when two threads enter it.
# The fast-math flags let sums and minima vectorise, and leave infinities their meaning.
_OPTIONS = {
    "nogil": True,
    "fastmath": {"reassoc", "nsz", "nnan"},
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
}


def kernel(function: Function) -> Function:
    """Compile on first call, and keep the machine code on disk where that is possible."""
    try:
        return cast(Function, numba.njit(cache=True, **_OPTIONS)(function))
    except RuntimeError:
        # Numba found no folder to write to, as in a read-only container.
        return cast(Function, numba.njit(**_OPTIONS)(function))


def inner(function: Function) -> Function:
    """A part of a kernel. Python cannot call it, which spares the compiler a wrapper."""
    return cast(Function, numba.njit(no_cpython_wrapper=True, **_OPTIONS)(function))
