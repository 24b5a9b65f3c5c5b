"""A fingerprint of a user's own method, so that editing it never brings back stale results.

A class in a notebook has no source file, so this hashes the code that is loaded: the class, its
bases, and the functions, classes and values that they refer to. Libraries count by name only.
"""

import dis
import inspect
import sys
import sysconfig
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import joblib

from supfl_core.base.content import fingerprint

_WRAPPED = ("__func__", "__wrapped__", "fget", "func")


def code_fingerprint(cls: type) -> str:
    """A hash that changes with the code of `cls`, and is the same in the next process."""
    own_package = cls.__module__.partition(".")[0]
    seen: dict[int, object] = {}  # Holding each object keeps its id from being used again.

    def is_own(module: str) -> bool:
        package = module.partition(".")[0]
        file = getattr(sys.modules.get(module), "__file__", None) or ""
        library = _is_installed(file) or package in ("supfl_core", *sys.builtin_module_names)
        return package == own_package or not library

    def walk(thing: Any, names: tuple[str, ...] = ()) -> object:
        """`names` are those that the referring code uses, which tell what it takes of a module."""
        if isinstance(thing, str | bytes | int | float | None):
            return thing
        if isinstance(thing, tuple | list):
            return [walk(item, names) for item in thing]
        if isinstance(thing, set | frozenset):
            return sorted(repr(walk(item)) for item in thing)
        if isinstance(thing, Mapping):
            return [(walk(key), walk(value, names)) for key, value in thing.items()]
        if isinstance(thing, CodeType):
            return thing.co_code, thing.co_names, walk(thing.co_consts)
        if isinstance(thing, ModuleType):
            used = {name: vars(thing)[name] for name in names if name in vars(thing)}
            rest = tuple(name for name in names if name not in used)
            return thing.__name__, walk(used, rest) if is_own(thing.__name__) else None
        defined = isinstance(thing, type | FunctionType)
        if id(thing) in seen or (defined and not is_own(thing.__module__ or "")):
            return getattr(thing, "__module__", None), getattr(thing, "__qualname__", None)
        seen[id(thing)] = thing
        attributes = _names(thing.__code__, "LOAD_") if inspect.isfunction(thing) else ()
        return walk(_parts(thing), tuple(attributes))

    return fingerprint(walk(cls))


def _parts(thing: Any) -> list[object]:
    """What decides how a class, a function or any other object behaves."""
    if isinstance(thing, type):
        # From Python 3.14 a function gives the annotations, and it holds the class's line number.
        members = [(n, v) for n, v in vars(thing).items() if not n.startswith("__annotate")]
        # The rest is Python's bookkeeping, such as line numbers and caches.
        kept = [
            (n, v) for n, v in members if inspect.isfunction(v) or not n.startswith(("__", "_abc"))
        ]
        return [thing.__bases__, kept]
    if inspect.isfunction(thing):
        used = [thing.__globals__.get(name) for name in _names(thing.__code__, "LOAD_GLOBAL")]
        used += map(_own_source, _names(thing.__code__, "IMPORT_NAME"))
        cells = [cell.cell_contents for cell in thing.__closure__ or ()]
        return [thing.__code__, thing.__defaults__, thing.__kwdefaults__, used, cells]
    parts = [type(thing), *(getattr(thing, name, None) for name in _WRAPPED)]
    if isinstance(thing, partial):
        parts += [thing.args, thing.keywords]
    with suppress(Exception):  # What cannot be pickled, such as an open file, counts by its type.
        parts.append(joblib.hash(thing))
    return parts


def _names(code: CodeType, operation: str) -> Iterator[str]:
    """The names in the instructions of one kind, those of inner functions included."""
    for step in dis.get_instructions(code):
        if step.opname.startswith(operation) and step.opcode in dis.hasname:
            yield step.argval
    for inner in filter(inspect.iscode, code.co_consts):
        yield from _names(inner, operation)


def _own_source(module: str) -> bytes:
    """The file of a user's module that a function imports, which may not be loaded yet."""
    with suppress(ImportError, ValueError, OSError):
        spec = find_spec(module)
        if spec and spec.origin and not _is_installed(spec.origin):
            return Path(spec.origin).read_bytes()
    return b""


def _is_installed(file: str) -> bool:
    return file.startswith(sysconfig.get_path("stdlib")) or "-packages" in file
