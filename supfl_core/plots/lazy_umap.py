"""Importing umap-learn without compiling the many functions that a map never calls.

Numba compiles a function as soon as it is defined if it is given signatures, and umap-learn and
PyNNDescent give them to most of theirs. Here those signatures are compiled at the first call, so
the machine code, its cache and the results are the ones that a plain import gives.
"""

import threading
from collections.abc import Callable
from functools import cache
from typing import Any
from unittest.mock import patch

import numba
from numba.core.compiler_lock import global_compiler_lock
from numba.core.typeinfer import register_dispatcher

_importing = threading.Lock()


@cache
def umap_class() -> Any:
    """The class `umap.UMAP`."""
    with _importing, patch.object(numba, "njit", _deferring(numba.njit)):
        from umap import UMAP
    return UMAP


def _deferring(njit: Callable[..., Any]) -> Callable[..., Any]:
    """`numba.njit`, but for signatures being compiled on first use."""

    def decorator(signatures: Any = None, **options: Any) -> Any:
        if signatures is None or numba.config.DISABLE_JIT or hasattr(signatures, "__code__"):
            return njit(signatures, **options)
        declared = signatures if isinstance(signatures, list) else [signatures]
        return lambda function: _compile_on_first_use(njit(**options)(function), declared)

    return decorator


def _compile_on_first_use(dispatcher: Any, signatures: list[Any]) -> Any:
    waiting = list(signatures)
    template = dispatcher.get_call_template

    def compile_declared() -> None:
        with global_compiler_lock, register_dispatcher(dispatcher):
            if waiting:
                declared, waiting[:] = waiting[:], []
                for signature in declared:
                    dispatcher.compile(signature)
                dispatcher.disable_compile()

    def called_from_python(*_args: Any, **_keywords: Any) -> Any:
        compile_declared()
        return dispatcher

    def called_from_compiled_code(*args: Any) -> Any:
        compile_declared()
        return template(*args)

    dispatcher._compile_for_args = called_from_python
    dispatcher.get_call_template = called_from_compiled_code
    return dispatcher
