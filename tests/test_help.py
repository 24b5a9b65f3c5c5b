"""`help()` is a manual: every public name explains its parameters, its fields and its result.

`python -m tests.test_help [PART_OF_A_MODULE_NAME ...]` lists what is missing.
"""

import ast
import inspect
import re
import sys
import textwrap
from dataclasses import dataclass, fields, is_dataclass
from functools import cached_property
from typing import get_args

import pytest

from docs.reference import public_paths, resolve

LONGEST_ANNOTATION = 160  # ArrayLike, when Python spells it out, takes several hundred characters.
HOOKS = ("_fit", "_embed", "_summarize")  # What subclasses of Method write.


def members(cls):
    own = {name for base in cls.__mro__ if "supfl" in base.__module__ for name in vars(base)}
    return sorted(name for name in own if not name.startswith("_") or name in HOOKS)


def returned_classes(annotation):
    if inspect.isclass(annotation) and annotation.__module__.startswith("supfl"):
        yield annotation
    for part in get_args(annotation):
        yield from returned_classes(part)


def results(thing):
    """Our classes among what a function returns, also where its annotations are kept as text."""
    result = getattr(thing, "__annotations__", {}).get("return")
    if isinstance(result, str):
        result = eval(result, vars(inspect.getmodule(thing)))
    return list(returned_classes(result))


def public_things():
    """Each public module, class, function and property, under the name of its definition."""
    things = [resolve(path) for path in public_paths()]
    things += [cls for thing in things for cls in results(thing)]
    for cls in list(filter(inspect.isclass, things)):
        for name in members(cls):
            member = inspect.getattr_static(cls, name, None)
            wrapped = isinstance(member, property | cached_property | classmethod | staticmethod)
            if wrapped or inspect.isfunction(member):
                things.append(member)
    found = {}
    for thing in things:
        code = unwrapped(thing)
        if inspect.ismodule(code):
            found[code.__name__] = thing
        elif hasattr(code, "__qualname__") and code.__module__.startswith("supfl"):
            found[f"{code.__module__}.{code.__qualname__}"] = thing
    return found


def unwrapped(thing):
    for attribute in ("fget", "func", "__func__"):
        thing = thing if inspect.isclass(thing) else getattr(thing, attribute, thing)
    return thing


def entries(doc, *sections):
    """The names that have an entry, such as `name: text`, in these sections of a docstring."""
    bodies = re.findall(rf"^(?:{'|'.join(sections)}):\n((?:    .*\n|\n)+)", doc + "\n", re.M)
    heads = re.findall(r"^    ([*\w, ]+?)(?: \(.*?\))?:\s", "".join(bodies), re.M)
    return {name.strip("* ") for head in heads for name in head.split(",")}


def gaps(thing):
    """What `help(thing)` fails to say."""
    code = unwrapped(thing)
    doc = inspect.getdoc(code) or ""
    # A dataclass without a docstring is given its signature as one.
    made_up = inspect.isclass(code) and (not code.__doc__ or doc.startswith(f"{code.__name__}("))
    if not doc or made_up:
        return ["no docstring"]
    if inspect.ismodule(code):
        return []
    function = code.__init__ if inspect.isclass(code) else code
    if not inspect.isfunction(inspect.unwrap(function)):
        return []
    signature = inspect.signature(function)
    names = [name for name in signature.parameters if name not in ("self", "cls")]
    found = [
        f"the annotation of {name} is spelled out: add `from __future__ import annotations`"
        for name, annotation in function.__annotations__.items()
        if len(inspect.formatannotation(annotation)) > LONGEST_ANNOTATION
    ]
    if inspect.isclass(code):
        # help() of a class also shows its __init__, and names its bases.
        docs = [inspect.getdoc(owner) or "" for owner in (*code.__mro__, function)]
        names += [field.name for field in fields(code)] if is_dataclass(code) else []
        told = entries("\n\n".join(docs), "Args", "Attributes")
        missing = [name for name in dict.fromkeys(names) if name not in told and name[0] != "_"]
        return found + [f"Attributes or Args lacks {name}" for name in missing]
    told = entries(doc, "Args")
    found += [f"Args lacks {name}" for name in names if name not in told]
    if not any(p.kind is p.VAR_KEYWORD for p in signature.parameters.values()):
        found += [f"Args names {name}, which is no parameter" for name in told - set(names)]
    # Without parameters, the summary line says what the result is.
    gives = signature.return_annotation not in (None, "None", signature.empty)
    if gives and names and not re.search(r"^(Returns|Yields):$", doc, re.M):
        found.append("no Returns or Yields")
    tree = ast.parse(textwrap.dedent(inspect.getsource(code)))
    raised = [ast.unparse(node) for node in ast.walk(tree) if isinstance(node, ast.Raise)]
    if any("NotImplemented" not in line for line in raised) and "\nRaises:\n" not in doc:
        found.append("no Raises")
    return found


def report():
    things = sorted(public_things().items())
    return [f"{name}: {'; '.join(found)}" for name, thing in things if (found := gaps(thing))]


def test_every_public_name_explains_itself():
    assert "supfl_core.base.video.Video.duration" in public_things()
    assert not (lines := report()), "\n".join(lines)


def _bare(points): ...


def _terse(points: tuple[(float,) * 100], k: int) -> int:
    """Count.

    Args:
        points: (N, d) coordinates.
        size: How many.
    """
    raise ValueError


@dataclass
class _Record:
    """A record.

    Attributes:
        start: In seconds.
    """

    start: float
    end: float


@pytest.mark.parametrize(
    ("thing", "expected"),
    [
        (_bare, ["no docstring"]),
        (_terse, ["points is spelled out", "lacks k", "names size", "no Returns", "no Raises"]),
        (_Record, ["lacks end"]),
    ],
)
def test_each_kind_of_gap_is_seen(thing, expected):
    assert all(words in gap for words, gap in zip(expected, gaps(thing), strict=True))


if __name__ == "__main__":
    parts = sys.argv[1:] or [""]
    print("\n".join(line for line in report() if any(p in line.split(":")[0] for p in parts)))
