"""Gather the manual's pages, and write the references from the code. `make docs` builds the site.

The pages keep the places that they have in the repository, so that the same links work in both.
"""

import inspect
import pkgutil
import shutil
from collections.abc import Iterable, Iterator
from dataclasses import fields
from importlib import import_module
from itertools import groupby
from pathlib import Path
from typing import Any

import typer

import supfl_core as sf
from supfl_core import export
from supfl_core.cli.main import app
from supfl_core.datasets import formats
from supfl_core.datasets.options import LOAD_OPTIONS, SignalSettings, TaskFile

ROOT = Path(__file__).parents[1]
PAGES = ROOT / "build" / "pages"
WRITTEN = ("README.md", "CHANGELOG.md", "LICENSE", "docs/*.md", "docs/*.png", "benchmarks/*.md")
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


def table(header: Iterable[str], rows: Iterable[Iterable[object]]) -> str:
    titles = list(header)
    lines = [titles, ["---"] * len(titles), *rows]
    cells = [[" ".join(str(cell).split()).replace("|", r"\|") for cell in line] for line in lines]
    return "\n".join(f"| {' | '.join(line)} |" for line in cells)


def docstring_of(thing: Any, heading: str) -> str:
    """What has mkdocstrings show a class or function, which it finds where that is defined."""
    options = f'heading: "{heading}", toc_label: "{heading}"'
    return f"::: {thing.__module__}.{thing.__qualname__}\n    options: {{{options}}}"


def library() -> Iterator[str]:
    yield "# Library"
    shown: dict[int, str] = {}
    for module, paths in groupby(public_paths(), lambda path: path.rpartition(".")[0]):
        yield f"## {module}"
        for path in paths:
            thing, name = resolve(path), path.rpartition(".")[2]
            if not (inspect.isclass(thing) or inspect.isfunction(thing)):
                kind = "module" if inspect.ismodule(thing) else type(thing).__name__
                yield f"### {name}\n\nA {kind}."
            elif (first := shown.setdefault(id(thing), path)) != path:
                yield f"### {name}\n\nThe same as `{first}`."
            else:
                yield docstring_of(thing, name)


def command_line() -> Iterator[str]:
    yield "# Command line"
    for name, command in typer.main.get_command(app).commands.items():
        yield f"## supfl {name}\n\n{inspect.cleandoc(command.help)}"
        rows = [
            (f"`{' '.join(one.opts + one.secondary_opts)}`", one.help or "", default(one.default))
            for one in command.params
        ]
        yield table(("Argument", "Meaning", "Default"), rows)


def default(value: object) -> str:
    return "" if value is None or value is False or value == "" else f"`{value}`"


def settings() -> Iterator[str]:
    yield "# Settings"
    for title, keys in ("task.toml", TaskFile), ("A signal's table in task.toml", SignalSettings):
        yield f"## {title}"
        rows = [
            (
                f"`{key.name}`",
                key.metadata["help"],
                default(key.default),
                "yes" if keys is TaskFile and key.name in LOAD_OPTIONS else "",
            )
            for key in fields(keys)
            if "help" in key.metadata
        ]
        yield table(("Key", "Meaning", "Default", "Also a flag and a keyword"), rows)
    yield "## Methods"
    for name, entry in sf.METHODS.items():
        yield f"### {name}\n\n{entry.about}."
        own = sf.make_method(name).settings
        if values := vars(own):
            yield table(("Setting", "Default"), ((f"`{k}`", f"`{v}`") for k, v in values.items()))
            texts = [cls.__doc__ for cls in type(own).__mro__[:-1]]
            yield "```text\n" + "\n\n".join(map(inspect.cleandoc, texts)) + "\n```"


def file_formats() -> Iterator[str]:
    yield "# Formats\n\n[Rules for files](../docs/formats.md) says how each is read."
    yield "## Annotations\n\nThe first of these that recognises a file reads it."
    yield "\n".join(f"1. {name}" for name in dict.fromkeys(one.title for one in formats.FORMATS))
    yield "## Exports"
    flags = {
        "holds_many": "Many videos in one file",
        "needs_video": "Needs the video",
        "needs_step": "Needs `--step`",
        "covers_video": "Has chapters",
    }
    rows = [
        (f"`{key}`", default(one.suffix), one.title, *("yes" * getattr(one, f) for f in flags))
        for key, one in export.FORMATS.items()
    ]
    yield table(("`--format`", "Ending", "Is", *flags.values()), rows)


def main() -> None:
    shutil.rmtree(PAGES, ignore_errors=True)
    for folder in "docs", "benchmarks", "reference":
        (PAGES / folder).mkdir(parents=True)
    for pattern in WRITTEN:
        for file in ROOT.glob(pattern):
            shutil.copy(file, PAGES / file.relative_to(ROOT))
    for page in library, command_line, settings, file_formats:
        text = "\n\n".join(page()) + "\n"
        (PAGES / "reference" / f"{page.__name__}.md").write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main()
