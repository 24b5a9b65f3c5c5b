"""A program written against a release keeps working: its names, arguments, flags and routes stay.

`python -m tests.test_public_names` adds today's names to the record, and changes none in it.
"""

import inspect
import json
import pkgutil
import subprocess
import sys
from dataclasses import fields, is_dataclass
from importlib import import_module
from pathlib import Path
from typing import get_args

import pytest
import typer

import supfl_core as sf
from supfl_core import export
from supfl_core.cli.main import app
from supfl_ui.frame.navigation import LOAD_OPTIONS, PAGES
from supfl_ui.server.routes import ROUTES

RECORD = Path(__file__).parent / "fixtures" / "public_names.json"
PACKAGES = ("plots", "export", "marking", "video", "selection", "theory", "dpp", "datasets")
WHOLE_MODULES = ("methods.protocol", "methods.facility", "base.annotations", "base.limits")
SINGLE_PATHS = (
    "learning.algorithm.algorithm_one",
    "learning.settings.Settings",
    "datasets.demo.build_demo",
    "datasets.formats.FORMATS",
    "datasets.formats.Format",
    "datasets.formats.Source",
    "datasets.formats.source.Annotation",
    "datasets.formats.source.Format",
    "datasets.formats.source.Source",
)
HOOKS = ("_fit", "_embed", "_summarize", "_usual_k")  # What subclasses of Method write or call.


def parameters(thing):
    """As in a signature: `a`, `b=1`, `*`, `c=…`, `**d`. None for what is not our own callable."""
    thing = thing.__init__ if inspect.isclass(thing) else thing
    if not (inspect.isfunction(thing) or inspect.ismethod(thing)):
        return None
    written = []
    for p in inspect.signature(thing).parameters.values():
        if p.kind is p.KEYWORD_ONLY and not any(word.startswith("*") for word in written):
            written.append("*")
        plain = isinstance(p.default, bool | int | float | str | None)
        default = "" if p.default is p.empty else f"={p.default!r}" if plain else "=…"
        stars = {p.VAR_POSITIONAL: "*", p.VAR_KEYWORD: "**"}.get(p.kind, "")
        written.append(stars + p.name + default)
    return written


def accepts(today, released):
    """Whether every call that suited the `released` parameters means the same `today`."""

    def positional(written):
        return written[: next((i for i, w in enumerate(written) if w[0] == "*"), len(written))]

    def names(written):
        return [word.partition("=")[0] for word in written]

    kept = all(word == "*" or word in (names(today) + today) for word in released)
    added = [word for word in today if word.partition("=")[0] not in names(released)]
    in_place = names(positional(today))[: len(positional(released))] == names(positional(released))
    return kept and in_place and all("=" in word or word[0] == "*" for word in added)


def members(cls):
    own = {name for base in cls.__mro__ if "supfl" in base.__module__ for name in vars(base)}
    own |= {field.name for field in fields(cls)} if is_dataclass(cls) else set()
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


def public_paths():
    yield from (f"supfl_core.{name}" for name in (*sf.__all__, *SINGLE_PATHS))
    for package in PACKAGES:
        module = import_module(f"supfl_core.{package}")
        yield from (f"{module.__name__}.{name}" for name in module.__all__)
    for path in WHOLE_MODULES:
        module = import_module(f"supfl_core.{path}")
        for name, thing in vars(module).items():
            own = getattr(thing, "__module__", "typing") in (module.__name__, "typing")
            if own and not name.startswith("_") and not hasattr(import_module("typing"), name):
                yield from () if inspect.ismodule(thing) else [f"{module.__name__}.{name}"]


def resolve(path):
    module, _, name = path.rpartition(".")
    return getattr(pkgutil.resolve_name(f"{module}:"), name)


def signatures(paths):
    """The parameters of each thing and of its members, and the members of what it returns."""
    found = {}
    for path in paths:
        thing = resolve(path)
        found[path] = parameters(thing)
        owners = [(f"{path}.", thing)] if inspect.isclass(thing) else []
        owners += [(f"{path}().", cls) for cls in results(thing)]
        for prefix, cls in owners:
            found |= {prefix + name: parameters(getattr(cls, name, None)) for name in members(cls)}
    return found


def choices():
    """Sets that may only grow: pages, routes, formats, settings and flags."""
    found = {
        "pages": list(PAGES),
        "options in a page's address": list(LOAD_OPTIONS),
        "routes": [route.path for route in ROUTES],
        "export formats": list(export.FORMATS),
        "supfl_core": list(sf.__all__),
    }
    found |= {name: list(import_module(f"supfl_core.{name}").__all__) for name in PACKAGES}
    for name in sf.METHODS:
        method = sf.make_method(name)
        found[f"method {name}"] = [field.name for field in fields(method.settings)]
        found[f"attributes of {name}"] = [n for n in dir(method) if n[0] != "_"]
    for name, command in typer.main.get_command(app).commands.items():
        flags = [flag for option in command.params for flag in option.opts + option.secondary_opts]
        found[f"supfl {name}"] = flags
    return found


def released():
    return json.loads(RECORD.read_text())


def test_released_calls_still_mean_the_same():
    record = released()
    today = signatures(record["paths"])
    for name, written in record["signatures"].items():
        assert name in today, f"{name} is gone"
        assert written is None or accepts(today[name], written), (name, written, today[name])


def test_released_pages_routes_formats_settings_and_flags_stay():
    today = choices()
    for name, values in released()["choices"].items():
        assert set(values) <= set(today[name]), name


def test_a_released_subclass_of_method_has_nothing_new_to_write():
    record, today = released()["signatures"], signatures(["supfl_core.Method"])
    assert sf.Method.__abstractmethods__ == {"_summarize"}
    for hook in HOOKS:
        assert today[f"supfl_core.Method.{hook}"] == record[f"supfl_core.Method.{hook}"]


@pytest.mark.parametrize(
    ("today", "fine"),
    [
        ("a b=1 * c=2", True),
        ("a=0 b=1 d=3 * e=4 c=2", True),
        ("a b=1 c=2", True),
        ("a d=3 b=1 * c=2", False),
        ("b=1 a * c=2", False),
        ("a * b=1 c=2", False),
        ("a b * c=2", False),
        ("a b=5 * c=2", False),
        ("a b=1", False),
        ("a b=1 * c=2 d", False),
    ],
)
def test_the_comparison_of_signatures_sees_each_kind_of_break(today, fine):
    assert accepts(today.split(), ["a", "b=1", "*", "c=2"]) == fine


def test_the_everyday_path_loads_no_heavy_library():
    script = """
import sys, supfl_core as sf
from supfl_core.system.bundled import DEMO_MODEL
video = sf.load_task("demo").videos[0]
sf.plots.timeline(video, sf.load_method(DEMO_MODEL).summarize(video))
print(sorted({"torch", "umap", "transformers", "streamlit"} & sys.modules.keys()))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"


def _lines(entries):
    lines = (f"    {json.dumps(k)}: {json.dumps(v, ensure_ascii=False)}" for k, v in entries)
    return "{\n" + ",\n".join(lines) + "\n  }"


if __name__ == "__main__":
    record = released() if RECORD.exists() else {"paths": [], "signatures": {}, "choices": {}}
    paths = sorted({*record["paths"], *public_paths()})
    calls = signatures(paths) | record["signatures"]
    sets = {k: sorted({*v, *record["choices"].get(k, ())}) for k, v in choices().items()}
    RECORD.write_text(
        f'{{\n  "paths": {json.dumps(paths)},\n  "signatures": {_lines(sorted(calls.items()))},\n'
        f'  "choices": {_lines(sorted(sets.items()))}\n}}\n'
    )
