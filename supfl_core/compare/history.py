"""The stored runs of a task, whether the app, the command line or a notebook made them."""

from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from supfl_core.base.errors import FormatError
from supfl_core.base.task import Task
from supfl_core.base.text import counted
from supfl_core.compare.store import Record, cell_path
from supfl_core.compare.studies import ALWAYS
from supfl_core.system.workspace import Workspace


@dataclass(frozen=True)
class StoredRun:
    """A run as a list shows it. `Results.load(path)` gives its scores."""

    path: Path
    record: Record
    started: float
    finished: bool

    @property
    def title(self) -> str:
        methods = dict.fromkeys(cell.method for cell in self.record.cells)
        splits = {fold.name for fold in self.record.folds}
        parts = (
            f"{datetime.fromtimestamp(self.started):%Y-%m-%d %H:%M:%S}",
            "" if self.finished else "unfinished",
            ", ".join(name for name in methods if name not in ALWAYS) or "baselines",
            counted(len(splits), self.record.folds[0].name.split()[0]),
            counted(len(self.record.design.seeds), "seed"),
        )
        return " · ".join(filter(None, parts))


def stored_runs(study: str, task: Task, workspace: Workspace) -> list[StoredRun]:
    """The runs of `study` on some of the task's videos, newest first. Damaged ones are left out."""
    names, runs = {video.name for video in task.videos}, []
    for path in workspace.runs.glob(f"{study}-*.json"):
        with suppress(FormatError, OSError):
            record = Record.read(path)
            called = _name_in(record, task, workspace)
            if any(fold.task == called and names & set(fold.test) for fold in record.folds):
                finished = all(cell_path(path.parent, cell).exists() for cell in record.cells)
                runs.append(StoredRun(path, record, path.stat().st_mtime, finished))
    return sorted(runs, key=lambda run: run.started, reverse=True)


def as_named_in(record: Record, task: Task, workspace: Workspace) -> Task:
    """The task under the name that a run has for it, which is another if it was renamed since."""
    return replace(task, name=_name_in(record, task, workspace))


def _name_in(record: Record, task: Task, workspace: Workspace) -> str:
    names = (task.name, *workspace.work(task).record.earlier_names)
    return next((name for name in names if name in record.credits), task.name)
