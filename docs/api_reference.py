"""Build the API reference from the docstrings: `make docs`, then open build/api/index.html."""

import pkgutil
import shutil
import sys
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import Any

import pdoc

FOLDER = Path(__file__).parents[1] / "build" / "api"
# The modules whose `__all__` is public.
PACKAGES = ("plots", "export", "marking", "video", "selection", "theory", "dpp", "datasets")
# What public calls return, and what someone needs who adds a method or a format.
OTHER_NAMES = (
    "supfl_core.scores.picks.Score",
    "supfl_core.scores.picks.MarkScore",
    "supfl_core.scores.segmentation.StepScores",
    "supfl_core.methods.discovery.method.DiscoveredSteps",
    "supfl_core.methods.facility.FacilityMethod",
    "supfl_core.methods.protocol.State",
    "supfl_core.learning.algorithm.algorithm_one",
    "supfl_core.learning.settings.Settings",
    "supfl_core.datasets.formats.Format",
    "supfl_core.datasets.formats.Source",
    "supfl_core.datasets.formats.source.Annotation",
)


def public_paths() -> Iterator[str]:
    """The dotted path of each name in the reference."""
    for module in ("supfl_core", *(f"supfl_core.{package}" for package in PACKAGES)):
        yield from (f"{module}.{name}" for name in import_module(module).__all__)
    yield from OTHER_NAMES


def resolve(path: str) -> Any:
    """The thing at a dotted path, also where a module has the name of its function."""
    module, _, name = path.rpartition(".")
    return getattr(pkgutil.resolve_name(f"{module}:"), name)


def main() -> None:
    """Write a page for each public module, and fail if a public name is not on its page."""
    public: dict[str, list[str]] = {}
    for path in public_paths():
        module, _, name = path.rpartition(".")
        public.setdefault(module, []).append(name)
    for module, names in public.items():
        # pdoc looks `__all__` up in a module's dictionary, which lacks names that load lazily.
        owner = import_module(module)
        vars(owner).update({name: getattr(owner, name) for name in names}, __all__=names)
    # pdoc evaluates annotations, and would spell ArrayLike out. A class of that name stays short.
    for name, loaded in list(sys.modules.items()):
        if name.startswith("supfl_core") and "ArrayLike" in vars(loaded):
            vars(loaded)["ArrayLike"] = type("ArrayLike", (), {"__module__": "builtins"})

    shutil.rmtree(FOLDER, ignore_errors=True)
    pdoc.render.configure(docformat="google")
    # A package brings in the public modules below it, and pdoc warns of repeats.
    below = {sub for module in public for sub in pdoc.extract.walk_specs([module])[1:]}
    pdoc.pdoc(*(module for module in public if module not in below), output_directory=FOLDER)

    for module, names in public.items():
        page = (FOLDER / f"{module.replace('.', '/')}.html").read_text(encoding="utf-8")
        absent = [n for n in names if f'id="{n}"' not in page and f"{module}.{n}" not in public]
        if absent:
            sys.exit(f"The page of {module} lacks {', '.join(absent)}.")
    print(f"{sum(map(len, public.values()))} names are in {FOLDER / 'index.html'}")


if __name__ == "__main__":
    main()
