"""The one place where SupFL stores things. Task folders are never written to."""

import os
import re
import zipfile
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from platformdirs import user_data_path

from supfl_core.base.arrays import Floats
from supfl_core.base.errors import InputError
from supfl_core.base.storage import atomic_path, fingerprint
from supfl_core.base.task import Task


@dataclass(frozen=True)
class Workspace:
    """A folder of caches and downloads, which all visitors share, and of one person's own work."""

    root: Path
    visitor: str | None = None

    @classmethod
    def default(cls) -> "Workspace":
        """The folder named by `SUPFL_HOME`, or else the user's data directory."""
        home = os.environ.get("SUPFL_HOME")
        return cls(Path(home).expanduser().absolute() if home else user_data_path("supfl"))

    def for_visitor(self, visitor: str) -> "Workspace":
        """The same caches, with marks, models, jobs, runs and uploads kept apart."""
        if not re.fullmatch(r"[A-Za-z0-9_-]{1,64}", visitor):
            raise InputError("A visitor's key holds only letters, digits, '-' and '_'.")
        return replace(self, visitor=visitor)

    @property
    def own(self) -> Path:
        return self.root / "visitors" / self.visitor if self.visitor else self.root

    @property
    def downloads(self) -> Path:
        return self.root / "downloads"

    @property
    def uploads(self) -> Path:
        return self.own / "uploads"

    @property
    def jobs(self) -> Path:
        return self.own / "jobs"

    @property
    def runs(self) -> Path:
        return self.own / "runs"

    def models(self, task: Task) -> Path:
        own = task.path if _is_one_video(task) else task.folder or task.path
        return self._task_folder(task.name, own) / "models"

    def marks(self, task: Task) -> Path:
        """A video has the same marks and corrections, opened alone or with its folder."""
        return self._shared_with_folder(task) / "marks"

    def folder_models(self, task: Task) -> Path:
        """For a lone video, the models of the folder that it lies in. Otherwise its `models`."""
        return self._shared_with_folder(task) / "models"

    def cache_path(self, kind: str, key: str, suffix: str = "") -> Path:
        """Where to keep something that can be made again. `key` is a `fingerprint`."""
        return self.root / "cache" / kind / f"{key}{suffix}"

    def read_array(self, kind: str, key: str) -> Floats | None:
        """A cached array, or None if it is absent or fails its checksum."""
        try:
            with self.cache_path(kind, key, ".npz").open("rb") as file:
                return np.asarray(np.load(file, allow_pickle=False)["array"])
        except (OSError, ValueError, LookupError, EOFError, RuntimeError, zipfile.BadZipFile):
            return None

    def write_array(self, kind: str, key: str, array: Floats) -> None:
        with atomic_path(self.cache_path(kind, key, ".npz")) as draft:
            np.savez(draft, array=array)

    def _shared_with_folder(self, task: Task) -> Path:
        name = task.folder.name if task.folder and _is_one_video(task) else task.name
        return self._task_folder(name, task.folder or task.path)

    def _task_folder(self, name: str, path: Path | None) -> Path:
        key = fingerprint(name, str(path.resolve()) if path else "")
        return self.own / "tasks" / f"{safe_name(name)[:40]}-{key[:10]}"


def _is_one_video(task: Task) -> bool:
    return bool(task.path and task.folder and task.folder in task.path.parents)


def safe_name(text: str) -> str:
    """Make text usable as a file name on every system."""
    return re.sub(r"[^\w.+-]+", "_", text).strip("._")[:100] or "_"
