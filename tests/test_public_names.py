"""Whatever was released stays: names, arguments, fields, flags and pages.

`python -m tests.test_public_names` adds today's names to the record, and removes none.
"""

import inspect
import json
import subprocess
import sys
from dataclasses import fields, is_dataclass
from pathlib import Path

import typer

import supfl_core as sf
from supfl_core import export
from supfl_core.cli.main import app
from supfl_core.methods.registry import method_class
from supfl_ui.navigation import PAGES

RECORD = Path(__file__).parent / "fixtures" / "public_names.json"


def parameters(thing):
    thing = thing.__init__ if inspect.isclass(thing) else thing
    is_function = inspect.isfunction(thing) or inspect.ismethod(thing)
    return list(inspect.signature(thing).parameters) if is_function else []


def members(cls):
    own = {name for base in cls.__mro__ if "supfl" in base.__module__ for name in vars(base)}
    declared = [field.name for field in fields(cls)] if is_dataclass(cls) else []
    return declared + sorted(name for name in own - set(declared) if not name.startswith("_"))


def surface():
    """Each public thing, with its parameters, members, settings or flags."""
    names = {"pages": list(PAGES), "export formats": list(export.FORMATS)}
    for module in (sf, sf.plots, export):
        for name in module.__all__:
            thing, path = getattr(module, name), f"{module.__name__}.{name}"
            names[path] = parameters(thing)
            for member in members(thing) if inspect.isclass(thing) else ():
                names[f"{path}.{member}"] = parameters(getattr(thing, member, None))
    for name in sf.METHODS:
        names[f"method {name}"] = [field.name for field in fields(method_class(name).settings_type)]
    for name, command in typer.main.get_command(app).commands.items():
        names[f"supfl {name}"] = [flag for option in command.params for flag in option.opts]
    return names


def test_nothing_that_was_released_is_gone_or_reordered():
    today = surface()
    for name, released in json.loads(RECORD.read_text()).items():
        assert name in today
        assert [part for part in today[name] if part in released] == released, name


def test_the_everyday_path_loads_no_heavy_library():
    script = """
import sys, supfl_core as sf
from supfl_core.base.bundled import DEMO_MODEL
video = sf.load_task("demo").videos[0]
sf.plots.timeline(video, sf.load_method(DEMO_MODEL).summarize(video))
print(sorted({"torch", "umap", "transformers", "streamlit"} & sys.modules.keys()))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"


if __name__ == "__main__":
    record = json.loads(RECORD.read_text()) if RECORD.exists() else {}
    for name, parts in surface().items():
        record[name] = [part for part in record.get(name, []) if part not in parts] + parts
    lines = (f"  {json.dumps(name)}: {json.dumps(parts)}" for name, parts in sorted(record.items()))
    RECORD.write_text("{\n" + ",\n".join(lines) + "\n}\n")
