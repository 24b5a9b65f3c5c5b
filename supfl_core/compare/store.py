"""Runs on disk. A record lists a run's plan, and each finished cell is a file beside it.

runs/benchmark-1f3a….json     design, folds, fingerprints, versions, the cells' settings
runs/cells/9c0e….json         one outcome, shared by every run that has that cell
"""

import json
import platform
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from datetime import datetime
from functools import cache
from importlib import metadata
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

import supfl_core
from supfl_core.base.content import fingerprint
from supfl_core.base.errors import FormatError, SupFLError
from supfl_core.base.task import Task
from supfl_core.base.text import counted
from supfl_core.compare.cells import Cell, Outcome
from supfl_core.compare.design import Design, Fold
from supfl_core.compare.studies import ALWAYS
from supfl_core.system.storage import read_document, write_document
from supfl_core.system.workspace import Workspace

VERSION = 2
"""Version 2 added fields, whose defaults are right for version 1."""
_LIBRARIES = ("numpy", "scipy", "numba", "scikit-learn", "torch")


@dataclass(frozen=True)
class RunRecord:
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
    def read(cls, path: Path) -> "RunRecord":
        try:
            return TypeAdapter(cls).validate_python(read_document(path, "run", VERSION))
        except ValidationError as error:
            place = ".".join(map(str, error.errors()[0]["loc"]))
            raise FormatError(f"{path} is damaged at {place}. Run the experiment again.") from error


def write_outcome(folder: Path, cell: Cell, outcome: Outcome) -> None:
    content = asdict(outcome)
    document = {"method": cell.method, "outcome": content, "checksum": _checksum(cell, content)}
    write_document(cell_path(folder, cell), "cell", VERSION, document)


def read_outcomes(folder: Path, record: RunRecord) -> dict[str, Outcome]:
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
    files = sorted(Path(supfl_core.__file__).parent.rglob("*.py"))
    return fingerprint(*(file.read_bytes() for file in files))


def _checksum(cell: Cell, outcome: object) -> str:
    return fingerprint(cell.key, json.dumps(outcome))


@dataclass(frozen=True)
class StoredRun:
    """A run as a list shows it. `Results.load(path)` gives its scores."""

    path: Path
    record: RunRecord
    started: float
    finished: bool

    @property
    def title(self) -> str:
        methods, design = dict.fromkeys(c.method for c in self.record.cells), self.record.design
        splits = {fold.name for fold in self.record.folds}
        parts = (
            f"{datetime.fromtimestamp(self.started):%Y-%m-%d %H:%M:%S}",
            "" if self.finished else "unfinished",
            ", ".join(name for name in methods if name not in ALWAYS) or "baselines",
            counted(len(splits), self.record.folds[0].kind),
            f"by {design.hold_out}" if design.hold_out else "",
            "loose marks" if design.loose_marks else "",
            counted(len(design.seeds), "seed"),
        )
        return " · ".join(filter(None, parts))


def stored_runs(study: str, task: Task, workspace: Workspace) -> list[StoredRun]:
    """The runs of `study` on some of the task's videos, newest first. Damaged ones are left out."""
    names, runs = {video.name for video in task.videos}, []
    for path in workspace.runs.glob(f"{study}-*.json"):
        with suppress(FormatError, OSError):
            record = RunRecord.read(path)
            called = _name_in(record, task, workspace)
            if any(fold.task == called and names & set(fold.test) for fold in record.folds):
                finished = all(cell_path(path.parent, cell).exists() for cell in record.cells)
                runs.append(StoredRun(path, record, path.stat().st_mtime, finished))
    return sorted(runs, key=lambda run: run.started, reverse=True)


def as_named_in(record: RunRecord, task: Task, workspace: Workspace) -> Task:
    """The task under the name that a run has for it, which is another if it was renamed since."""
    return replace(task, name=_name_in(record, task, workspace))


def _name_in(record: RunRecord, task: Task, workspace: Workspace) -> str:
    names = (task.name, *workspace.work(task).catalogue.earlier_names)
    return next((name for name in names if name in record.credits), task.name)
