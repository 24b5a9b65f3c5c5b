"""Runs on disk. A record lists a run's plan, and each finished cell is a file beside it.

runs/benchmark-1f3a….json     design, folds, fingerprints, versions, the cells' settings
runs/cells/9c0e….json         one outcome, shared by every run that has that cell
"""

import inspect
import json
import platform
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

import supfl_core
from supfl_core import base, dpp, learning, methods, procedure, scores, selection, theory
from supfl_core.base.content import fingerprint
from supfl_core.base.errors import FormatError, SupFLError
from supfl_core.compare import cells, design
from supfl_core.compare.cells import Cell, Outcome
from supfl_core.compare.design import Design, Fold
from supfl_core.system.storage import read_document, write_document

VERSION = 1
_LIBRARIES = ("numpy", "scipy", "numba", "scikit-learn", "torch")
DECIDING_CODE = (base, dpp, learning, methods, procedure, scores, selection, theory, cells, design)
"""The code that a cell's outcome depends on. It is imported, so a move cannot go unnoticed."""


@dataclass(frozen=True)
class Record:
    """All that is needed to repeat a run. `credits` has each task's credit, by name."""

    study: str
    design: Design
    credits: Mapping[str, str]
    folds: tuple[Fold, ...]
    cells: tuple[Cell, ...]
    versions: Mapping[str, str]

    def write(self, folder: Path) -> Path:
        plan = [(cell.task, cell.variant, cell.key) for cell in self.cells]
        path = folder / f"{self.study}-{fingerprint(plan)[:12]}.json"
        return write_document(path, "run", VERSION, asdict(self))

    @classmethod
    def read(cls, path: Path) -> "Record":
        document = read_document(path, "run", VERSION)
        try:
            return cls(
                document["study"],
                Design(**_with_tuples(document["design"])),
                dict(document["credits"]),
                tuple(Fold(**_with_tuples(fold)) for fold in document["folds"]),
                tuple(Cell(**cell) for cell in document["cells"]),
                dict(document["versions"]),
            )
        except (LookupError, TypeError, ValueError, AttributeError) as error:
            raise FormatError(f"{path} is damaged ({error}). Run the experiment again.") from error


def write_outcome(folder: Path, cell: Cell, outcome: Outcome) -> None:
    content = asdict(outcome)
    document = {"method": cell.method, "outcome": content, "checksum": _checksum(cell, content)}
    write_document(cell_path(folder, cell), "cell", VERSION, document)


def read_outcomes(folder: Path, record: Record) -> dict[str, Outcome]:
    """The stored outcomes by key. One that is damaged counts as not computed."""
    outcomes = {}
    for cell in record.cells:
        try:
            document = read_document(cell_path(folder, cell), "cell", VERSION)
            if document["checksum"] == _checksum(cell, document["outcome"]):
                outcomes[cell.key] = Outcome(**document["outcome"])
        except (SupFLError, LookupError, TypeError):
            continue
    return outcomes


def cell_path(folder: Path, cell: Cell) -> Path:
    return folder / "cells" / f"{cell.key}.json"


def versions(code: str | None = None) -> dict[str, str]:
    return {
        "supfl": supfl_core.__version__,
        "code": code or _code_fingerprint(),
        "python": platform.python_version(),
        **{library: metadata.version(library) for library in _LIBRARIES},
    }


@cache
def _code_fingerprint() -> str:
    """The version number stays the same while someone edits a method, and this does not."""
    return fingerprint(*(file.read_bytes() for file in deciding_files()))


def deciding_files() -> list[Path]:
    """The source files of `DECIDING_CODE`."""
    files = []
    for module in DECIDING_CODE:
        path = Path(inspect.getfile(module))
        files += sorted(path.parent.rglob("*.py")) if path.stem == "__init__" else [path]
    return files


def _checksum(cell: Cell, outcome: object) -> str:
    return fingerprint(cell.key, json.dumps(outcome))


def _with_tuples(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {name: tuple(v) if isinstance(v, list) else v for name, v in fields.items()}
