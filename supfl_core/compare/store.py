"""Runs on disk. A record lists a run's plan, and each finished cell is a file beside it.

runs/benchmark-1f3a….json     design, folds, fingerprints, versions, the cells' settings
runs/cells/9c0e….json         one outcome, shared by every run that has that cell
"""

import json
import platform
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from functools import cache, cached_property
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import TypeAdapter, ValidationError

import supfl_core
from supfl_core.base.arrays import Ints
from supfl_core.base.content import fingerprint
from supfl_core.base.errors import FormatError, SupFLError
from supfl_core.scores.segmentation import Ratios, Tally, contributions
from supfl_core.system.storage import read_document, write_document
from supfl_core.system.workspace import Workspace
from supfl_core.task import Task

VERSION = 2
"""Version 2 added fields, whose defaults are right for version 1."""
DEFAULT_TUNING = 2
_LIBRARIES = ("numpy", "scipy", "numba", "scikit-learn", "torch")


@dataclass(frozen=True)
class Design:
    """The rules of a comparison. `Experiment` documents the fields."""

    seeds: tuple[int, ...] = (0,)
    splits: tuple[int, ...] | None = None
    folds: int | None = None
    fractions: tuple[float, ...] | None = None
    tuning: int = DEFAULT_TUNING
    settings: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    hold_out: str | None = None
    loose_marks: bool = False

    def arguments(self) -> dict[str, Any]:
        """The keywords with which `Experiment` has this design."""
        arguments = asdict(self)
        arguments["split"] = arguments.pop("splits")
        return arguments


@dataclass(frozen=True)
class Fold:
    """One division of a task's annotated videos, and the k at which its test videos are scored.

    Attributes:
        task: The task's name.
        name: As in "split 1", "fold 2", or "group B" for the videos that are held out together.
        k: The number of picks, chosen without the test videos.
        train, validation, test: The names of the videos in each role.
        fingerprint: A hash of those videos' features, times, annotations and roles.
    """

    task: str
    name: str
    k: int
    train: tuple[str, ...]
    validation: tuple[str, ...]
    test: tuple[str, ...]
    fingerprint: str

    @property
    def kind(self) -> str:
        """What it is one of: "split", "fold" or "group"."""
        return self.name.partition(" ")[0]


@dataclass(frozen=True)
class Outcome:
    """What a cell gave, or in `error` why it gave nothing.

    `test` has each test video's scores, and `stretches` its assignment as (pick, length) pairs.
    `curve` has the mean test scores of a watched cell, with their "epoch". `seconds` is CPU time.
    `ratios` has what each test video adds to the field's scores, which are taken with no k given.
    `remark` says how the steps got their names, or why there are no such scores. `tallies` has
    those videos' counts by step.
    """

    validation: Mapping[str, float] = field(default_factory=dict)
    test: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    stretches: Mapping[str, list[list[int]]] = field(default_factory=dict)
    curve: Sequence[Mapping[str, float]] = ()
    seconds: float = 0.0
    error: str = ""
    ratios: Mapping[str, Ratios] = field(default_factory=dict)
    remark: str = ""
    tallies: Sequence[Tally] = ()

    @cached_property
    def per_video(self) -> dict[str, dict[str, float]]:
        """`test` with the videos' `contributions` to the field's scores."""
        pooled = contributions(self.ratios)
        return {video: {**pooled.get(video, {}), **own} for video, own in self.test.items()}

    def assignment(self, video: str) -> Ints:
        picks, lengths = np.transpose(self.stretches[video])
        return np.asarray(np.repeat(picks, lengths))


@dataclass(frozen=True)
class Cell:
    """One fit to make, on one fold.

    Attributes:
        task, fold: Their names.
        variant: The name of its row in the tables.
        method: The method's name.
        seed: The method's seed.
        changes: The settings that differ from the method's defaults.
        settings: All of its settings.
        watched: Whether the test videos are scored during training too.
        key: A hash of all that decides the outcome. Cells with one key have one outcome.
        loose: Whether it learns from loose marks in place of the true steps.
        supervision: What it learns from, in words.
    """

    task: str
    fold: str
    variant: str
    method: str
    seed: int
    changes: Mapping[str, Any]
    settings: Mapping[str, Any]
    watched: bool
    key: str
    loose: bool = False
    supervision: str = "not recorded"

    def path(self, folder: Path) -> Path:
        return folder / "cells" / f"{self.key}.json"

    def write(self, folder: Path, outcome: Outcome) -> None:
        content = asdict(outcome)
        document = {"method": self.method, "outcome": content, "checksum": self._checksum(content)}
        write_document(self.path(folder), "cell", VERSION, document)

    def read(self, folder: Path) -> Outcome | None:
        """The stored outcome. One that is damaged counts as not computed."""
        with suppress(SupFLError, LookupError, TypeError):
            document = read_document(self.path(folder), "cell", VERSION)
            if document["checksum"] == self._checksum(document["outcome"]):
                return Outcome(**document["outcome"])
        return None

    def _checksum(self, outcome: object) -> str:
        return fingerprint(self.key, json.dumps(outcome))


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

    def outcomes(self, folder: Path) -> dict[str, Outcome]:
        """Those that are stored, by their cells' keys."""
        return {cell.key: outcome for cell in self.cells if (outcome := cell.read(folder))}

    def name_of(self, task: Task, workspace: Workspace) -> str:
        """What this run calls a task, which may have been renamed since."""
        names = (task.name, *workspace.work(task).catalogue.earlier_names)
        return next((name for name in names if name in self.credits), task.name)


def stored_runs(study: str, task: Task, workspace: Workspace) -> dict[Path, RunRecord]:
    """The runs of `study` on some of the task's videos. Damaged ones are left out."""
    names, runs = {video.name for video in task.videos}, {}
    for path in workspace.runs.glob(f"{study}-*.json"):
        with suppress(FormatError, OSError):
            record = RunRecord.read(path)
            called = record.name_of(task, workspace)
            if any(fold.task == called and names & set(fold.test) for fold in record.folds):
                runs[path] = record
    return runs


@cache
def _source_fingerprint() -> str:
    """The version number stays the same while someone edits a method, and this does not."""
    files = sorted(Path(supfl_core.__file__).parent.rglob("*.py"))
    return fingerprint(*(file.read_bytes() for file in files))


def versions(code: str | None = None) -> dict[str, str]:
    return {
        "supfl": supfl_core.__version__,
        "code": code or _source_fingerprint(),
        "python": platform.python_version(),
        **{library: metadata.version(library) for library in _LIBRARIES},
    }
